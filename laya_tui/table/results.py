"""What the table knows about the focused question at one moment."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from laya_tui.data.arrays import Flags
from laya_tui.data.labels import Labels
from laya_tui.runs.diff import Diff, changed_answers
from laya_tui.runs.run import Answers, Run
from laya_tui.runs.score import Score

KINDS = {
    "wrong": "the answer is not the label",
    "broken": "right before the last change, wrong now",
    "fixed": "wrong before the last change, right now",
    "changed": "a different answer since the last change",
    "unlabelled": "no label yet",
    "labelled": "with a label",
    "escalated": "below the question's threshold",
    "cut": "not read in full",
    "bad": "no text, or a label that is not an option",
}


@dataclass(frozen=True, eq=False)
class Results:
    labels: Labels
    answers: Answers
    other: Answers | None = None
    """Those of the run that it is compared with."""
    other_is_trial: bool = False
    """Whether `other` is of a setup that is being tried out. If not, it is of an earlier one."""

    @property
    def run(self) -> Run:
        return self.answers.run

    @property
    def runs(self) -> list[Run]:
        return [each.run for each in (self.answers, self.other) if each]

    @property
    def error(self) -> str:
        return next((str(run.error) for run in self.runs if run.error), "")

    @cached_property
    def score(self) -> Score:
        return Score(self.labels, self.answers)

    @property
    def pair(self) -> tuple[Answers, Answers] | None:
        """The answers before and after the change, where two runs are compared."""
        if self.other is None:
            return None
        return (self.answers, self.other) if self.other_is_trial else (self.other, self.answers)

    @cached_property
    def diff(self) -> Diff | None:
        return self.pair and Diff.of(self.labels, *self.pair)

    @cached_property
    def changed(self) -> Flags:
        return changed_answers(*self.pair) if self.pair else self._no_rows

    @cached_property
    def waiting(self) -> int:
        """How many labelled rows either run has still to answer."""
        done = self.answers.asked & self.other.asked if self.other else self.answers.asked
        return int((self.labels.is_labelled & ~done).sum())

    def of_kind(self, kind: str) -> Flags:
        """The rows of one of `KINDS`, or else all."""
        kinds: dict[str, Callable[[], Flags]] = {
            "wrong": lambda: self.score.is_wrong,
            "broken": lambda: self.diff.broken if self.diff else self._no_rows,
            "fixed": lambda: self.diff.fixed if self.diff else self._no_rows,
            "changed": lambda: self.changed,
            "unlabelled": lambda: self.labels.is_unlabelled,
            "labelled": lambda: self.labels.is_labelled,
            "escalated": lambda: self.answers.escalated,
            "cut": lambda: self.answers.cut,
            "bad": lambda: self.labels.is_bad,
        }
        return kinds[kind]() if kind in kinds else ~self._no_rows

    @property
    def _no_rows(self) -> Flags:
        return np.zeros(len(self.answers.asked), bool)
