"""What the table knows about the focused question at one moment."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from laya_tui.data.arrays import Flags
from laya_tui.data.labels import Labels
from laya_tui.runs.diff import Diff, changed_answers
from laya_tui.runs.run import Answers, Run
from laya_tui.runs.score import Score

if TYPE_CHECKING:  # a table with no labels never needs it
    from laya_tui.runs.learning import LearnedAnswers

KINDS = {
    "wrong": "the answer is not the label",
    "doubtful": "a label that the other labels contradict",
    "broken": "right before the last change, wrong now",
    "fixed": "wrong before the last change, right now",
    "changed": "a different answer since the last change",
    "unlabelled": "no label yet",
    "labelled": "with a label",
    "unfamiliar": "unlike all the labelled rows",
    "escalated": "below the question's threshold",
    "cut": "not read in full",
    "bad": "no text, or a label that is not an option",
}


@dataclass(frozen=True, eq=False)
class Results:
    labels: Labels
    asked: Answers
    other: Answers | None = None
    """Those of the run that it is compared with."""
    other_is_trial: bool = False
    """Whether `other` is of a setup that is being tried out. If not, it is of an earlier one."""
    learned: "LearnedAnswers | None" = None

    @property
    def answers(self) -> Answers:
        """The final ones. Runs are compared on `asked`, as a wording changes nothing else."""
        return self.learned if self.learned and self.learned.learner.helps else self.asked

    @property
    def run(self) -> Run:
        return self.asked.run

    @property
    def runs(self) -> list[Run]:
        return [each.run for each in (self.asked, self.other) if each]

    @property
    def error(self) -> str:
        return next((str(run.error) for run in self.runs if run.error), "")

    @cached_property
    def score(self) -> Score:
        """A row counts once it is asked, as the easy rows that are learned sooner would flatter the score."""
        if self.learned is None or self.answers is self.asked:
            return self.asked_score
        return Score(
            self.labels, self.learned, self.learned.without_learning.asked | ~self.labels.is_labelled
        )

    @cached_property
    def asked_score(self) -> Score:
        return Score(self.labels, self.asked)

    @cached_property
    def doubtful(self) -> Flags:
        flags = self._no_rows
        if self.learned and self.learned.learner.helps:
            flags[self.learned.contradicted(self.labels)] = True
        return flags

    @property
    def unfamiliar(self) -> Flags:
        """These are known even while the labels improve no answer."""
        return (self.learned or self.asked).unfamiliar

    @property
    def pair(self) -> tuple[Answers, Answers] | None:
        """The answers before and after the change, where two runs are compared."""
        if self.other is None:
            return None
        return (self.asked, self.other) if self.other_is_trial else (self.other, self.asked)

    @cached_property
    def diff(self) -> Diff | None:
        return self.pair and Diff.of(self.labels, *self.pair)

    @cached_property
    def changed(self) -> Flags:
        return changed_answers(*self.pair) if self.pair else self._no_rows

    @cached_property
    def waiting(self) -> int:
        """How many labelled rows either run has still to answer."""
        done = self.asked.asked & self.other.asked if self.other else self.asked.asked
        return int((self.labels.is_labelled & ~done).sum())

    def of_kind(self, kind: str) -> Flags:
        """The rows of one of `KINDS`, or else all."""
        kinds: dict[str, Callable[[], Flags]] = {
            "wrong": lambda: self.score.is_wrong,
            "doubtful": lambda: self.doubtful,
            "broken": lambda: self.diff.broken if self.diff else self._no_rows,
            "fixed": lambda: self.diff.fixed if self.diff else self._no_rows,
            "changed": lambda: self.changed,
            "unlabelled": lambda: self.labels.is_unlabelled,
            "labelled": lambda: self.labels.is_labelled,
            "unfamiliar": lambda: self.unfamiliar,
            "escalated": lambda: self.answers.escalated,
            "cut": lambda: self.answers.cut,
            "bad": lambda: self.labels.is_bad,
        }
        return kinds[kind]() if kind in kinds else ~self._no_rows

    @property
    def _no_rows(self) -> Flags:
        return np.zeros(len(self.answers.asked), bool)
