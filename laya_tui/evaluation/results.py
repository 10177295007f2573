"""Everything that one `eval` found about a data set or about pinned cases, and its JSON form."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from laya_runtime.kinds import Question
from laya_runtime.questions import state_text
from laya_tui.data.examples import Example, Examples
from laya_tui.data.fairness import FairShare, fair_share
from laya_tui.data.rows import BadRow
from laya_tui.document.document import Document
from laya_tui.evaluation import report as reports
from laya_tui.evaluation.metrics import Errors, wilson_interval
from laya_tui.evaluation.report import Report
from laya_tui.evaluation.scoring import Tally
from laya_tui.evaluation.slices import Slice, slices

CASE = "case"
REPORT_VERSION = 1


@dataclass(frozen=True)
class Results:
    examples: Examples
    unit: str
    """What a row's number counts: `CASE`, or a data set's lines or rows."""
    done: int
    reports: Mapping[str, Report]
    by: Sequence[str] = ()
    """The columns to slice by."""

    @classmethod
    def of(
        cls, examples: Examples, unit: str, done: int, tallies: Sequence[Tally], document: Document
    ) -> "Results":
        scored = [tally for tally in tallies if tally.scored]
        return cls(
            examples, unit, done, {str(t.question.id): reports.build_report(t, document) for t in scored}
        )

    @property
    def complete(self) -> bool:
        return self.done == len(self.examples.rows)

    @property
    def noun(self) -> str:
        return CASE if self.unit == CASE else "row"

    def fair(self, id: str) -> FairShare | None:
        return fair_share(self.examples, id, self.reports[id].right_by_line)

    def slices(self, id: str) -> dict[str, list[Slice]]:
        return {column: slices(self.reports[id], self.examples.rows, column) for column in self.by}

    def digests(self, id: str) -> dict[int, str]:
        """By line, what a saved report calls each row. That holds no text, and survives a reorder."""
        report = self.reports[id]
        scored = (each for each in self.examples.rows if each.line in report.right_by_line)
        return {each.line: self._digest(each, report.question) for each in scored}

    def _digest(self, example: Example, question: Question) -> str:
        """A row with another label is another row, but a case stays itself whatever it expects."""
        label = "" if self.unit == CASE else question.answer_label(example.truth[str(question.id)])
        named = f"{label}\n{state_text(example.state)}"
        return hashlib.sha256(named.encode(errors="surrogatepass")).hexdigest()[:16]


def as_json(results: Results) -> dict[str, Any]:
    examples = results.examples
    return {
        "version": REPORT_VERSION,
        "rows": results.done,
        "complete": results.complete,
        "unit": results.unit,
        "total_rows": examples.total,
        "unlabelled": examples.unlabelled,
        "not_sampled": examples.not_sampled,
        "bad_rows": _bad_json(examples.bad),
        "bad_labels": _bad_json(examples.bad_labels),
        "questions": {id: _question_json(results, id) for id in results.reports},
    }


def _question_json(results: Results, id: str) -> dict[str, Any]:
    report, digests = results.reports[id], results.digests(id)
    return reports.as_json(report) | {
        "fair": _fair_json(results.fair(id)),
        "slices": {column: list(map(_slice_json, found)) for column, found in results.slices(id).items()},
        "right": {digest: line for line, digest in digests.items() if report.right_by_line[line]},
        "wrong": {digest: line for line, digest in digests.items() if not report.right_by_line[line]},
    }


def _bad_json(bad: Sequence[BadRow]) -> list[dict[str, Any]]:
    return [{"line": row.line, "reason": row.reason} for row in bad]


def _slice_json(one: Slice) -> dict[str, Any]:
    fields = asdict(one)
    del fields["errors"]
    return fields | asdict(one.errors or Errors(None, None))


def _fair_json(fair: FairShare | None) -> dict[str, Any] | None:
    if fair is None:
        return None
    interval = wilson_interval(fair.right, fair.audited) if fair.audited else None
    return {"rows": fair.audited, "accuracy": fair.accuracy, "accuracy_interval": interval}
