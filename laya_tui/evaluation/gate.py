"""Hold today's results against a baseline's. A case may never break; a data set may not be worse."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_tui.evaluation.metrics import PairedTest, paired_test
from laya_tui.evaluation.report import Mistake
from laya_tui.evaluation.results import CASE, Results

SIGNIFICANCE = 0.05

Verdicts: TypeAlias = Mapping[str, Mapping[int, bool]]
"""By question id and then by today's line, whether the baseline got the row right."""


@dataclass(frozen=True)
class WrongRow:
    line: int
    text: str
    """Its state, or why it can no longer be used."""
    expected: str | None = None
    answer: str | None = None

    @classmethod
    def of(cls, question: Question, mistake: Mistake) -> "WrongRow":
        expected, answer = (question.answer_label(index) for index in (mistake.truth, mistake.answer))
        return cls(mistake.example.line, mistake.text, expected, answer)


@dataclass(frozen=True)
class Comparison:
    id: str
    unit: str
    test: PairedTest
    """The baseline is the first of the pair, and this run the second."""
    broken: Sequence[WrongRow]
    """The baseline got these right."""

    @property
    def failed(self) -> bool:
        if self.unit == CASE:
            return bool(self.broken)
        return self.test.only_first > self.test.only_second and self.test.p_value < SIGNIFICANCE


@dataclass(frozen=True)
class Gate:
    comparisons: Sequence[Comparison]
    notes: Sequence[str]

    @property
    def failed(self) -> bool:
        return any(comparison.failed for comparison in self.comparisons)

    def with_note(self, note: str) -> "Gate":
        return Gate(self.comparisons, [*self.notes, note])


def gate_of(pairs: Sequence[tuple[Results, Verdicts]], baseline: object) -> Gate:
    """A gate that compared nothing would pass whatever happened, so that is an error."""
    comparisons: list[Comparison] = []
    notes = []
    for results, verdicts in pairs:
        found = {each.id: each for each in _comparisons(results, verdicts)}
        comparisons += found.values()
        for id, report in results.reports.items():
            compared = found[id].test.rows if id in found else 0
            if compared < report.rows:
                notes.append(
                    f"{id}: the baseline has no result for {report.rows - compared:,} of "
                    f"{report.rows:,} {results.noun}s."
                )
        gone = (id for id in verdicts if id not in results.reports)
        notes += [f"{id}: the baseline has {results.noun}s for it, and this run has none." for id in gone]
    if not comparisons:
        raise InputError(f"{baseline} has no question and row in common with this run, so nothing is gated.")
    return Gate(comparisons, notes)


def _comparisons(results: Results, verdicts: Verdicts) -> Iterator[Comparison]:
    """A row that has become unusable, as when its option was removed, counts as wrong."""
    unusable = {bad.line: bad.reason for bad in (*results.examples.bad, *results.examples.bad_labels)}
    for id, report in results.reports.items():
        before = verdicts.get(id, {})
        now = dict.fromkeys(unusable, False) | report.right_by_line
        lines = sorted(before.keys() & now.keys())
        if not lines:
            continue
        wrong = {line: WrongRow(line, reason) for line, reason in unusable.items()}
        wrong |= {each.example.line: WrongRow.of(report.question, each) for each in report.all_mistakes}
        test = paired_test(
            np.array([before[line] for line in lines]), np.array([now[line] for line in lines])
        )
        yield Comparison(
            id, results.unit, test, [wrong[line] for line in lines if before[line] and not now[line]]
        )


def as_json(gate: Gate) -> dict[str, Any]:
    return {
        "passed": not gate.failed,
        "comparisons": [
            {
                "id": each.id,
                "unit": each.unit,
                "passed": not each.failed,
                "rows": each.test.rows,
                "before": each.test.first_accuracy,
                "after": each.test.second_accuracy,
                "p_value": each.test.p_value,
                "fixed": each.test.only_second,
                "broken": [
                    {"line": row.line, "expected": row.expected, "answer": row.answer} for row in each.broken
                ],
            }
            for each in gate.comparisons
        ],
        "notes": gate.notes,
    }
