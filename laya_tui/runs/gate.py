"""Pass or fail an evaluation: against a minimum accuracy, and against a baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from laya_tui.data.sheet import CASE
from laya_tui.runs.diff import Diff, Gain, Marks
from laya_tui.runs.evaluation import Evaluation
from laya_tui.runs.score import Score
from laya_tui.runs.statistics import share

FEWEST_FAIR_ROWS = 10
"""A fair score on fewer rows is too rough to gate on."""


@dataclass(frozen=True)
class Minimum:
    id: str
    whole: Score
    least: float

    @property
    def judged(self) -> Score:
        fair = self.whole.fair
        return fair if fair and fair.count + fair.left_out >= FEWEST_FAIR_ROWS else self.whole

    @property
    def failed(self) -> bool:
        return self.judged.strict_accuracy < self.least


class Earlier(NamedTuple):
    """How the baseline did on one question."""

    marks: Marks
    has_threshold: bool


@dataclass(frozen=True)
class Comparison:
    id: str
    score: Score
    earlier: Earlier

    @cached_property
    def diff(self) -> Diff:
        return Diff(self.score.labels, self.earlier.marks, Marks.of(self.score))

    @property
    def is_of_cases(self) -> bool:
        return self.score.labels.sheet.unit == CASE

    @property
    def may_escalate(self) -> bool:
        return self.earlier.has_threshold or self.score.answers.may_escalate

    @property
    def coverages(self) -> tuple[float, float]:
        return self.diff.shares(self.diff.before.acted_on, self.diff.after.acted_on)

    @property
    def acted_accuracies(self) -> tuple[float | None, float | None]:
        before, after = (
            side.right[side.acted_on & self.diff.compared] for side in (self.diff.before, self.diff.after)
        )
        return share(int(before.sum()), len(before)), share(int(after.sum()), len(after))

    @property
    def answers_worse(self) -> bool:
        """A pinned case may never break."""
        return self.diff.gain.broken > 0 if self.is_of_cases else self.diff.gain.is_worse

    @property
    def acts_less(self) -> bool:
        """A first threshold is meant to act on fewer rows, so it fails only by acting on none."""
        before, after = self.coverages
        if before and not after:
            return True
        return self.earlier.has_threshold and self._gain_in_rows_acted_on.is_worse

    @property
    def acts_wrongly(self) -> bool:
        """Whether it acts on more wrong answers, and on a larger share of them."""
        before, after = self.acted_accuracies
        harmless = (side.right | ~side.acted_on for side in (self.diff.before, self.diff.after))
        is_less_accurate = before is not None and after is not None and after < before
        return self.may_escalate and is_less_accurate and self.diff.gain_in(*harmless).is_worse

    @property
    def failed(self) -> bool:
        return self.answers_worse or self.acts_less or self.acts_wrongly

    @property
    def _gain_in_rows_acted_on(self) -> Gain:
        return self.diff.gain_in(self.diff.before.acted_on, self.diff.after.acted_on)


@dataclass(frozen=True)
class Gate:
    minimums: Sequence[Minimum] = ()
    comparisons: Sequence[Comparison] = ()
    """These are empty without a baseline."""
    notes: Sequence[str] = ()

    @property
    def is_worse(self) -> bool:
        return any(each.failed for each in self.comparisons)

    @property
    def failed(self) -> bool:
        return self.is_worse or any(each.failed for each in self.minimums)


def compare(
    evaluation: Evaluation, baseline: Mapping[str, Earlier | None]
) -> tuple[list[Comparison], list[str]]:
    """The comparisons that have any rows, and a note on each thing that only one side has."""
    comparisons, notes, noun = [], [], evaluation.sheet.noun
    for id, score in evaluation.scores.items():
        missing = score.count
        if earlier := baseline.get(id):
            comparison = Comparison(id, score, earlier)
            comparisons += [comparison] if comparison.diff.gain.rows else []
            missing = int((score.is_scored & ~comparison.diff.compared).sum())
        if missing:
            notes.append(f"{id}: the baseline has no result for {missing:,} of {score.count:,} {noun}s.")
    gone = (id for id in baseline if id not in evaluation.scores)
    return comparisons, notes + [
        f"{id}: the baseline has it, and this run has no {noun}s for it." for id in gone
    ]
