"""What learning gained on one question."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from laya_runtime.learning.review import CurvePoint
from laya_tui.data.labels import Labels
from laya_tui.runs.diff import Diff, Gain
from laya_tui.runs.figures import Mistake
from laya_tui.runs.filling import Pause
from laya_tui.runs.learning import LearnedAnswers
from laya_tui.runs.score import Score
from laya_tui.runs.thresholds import Promise


@dataclass(frozen=True, eq=False)
class Lesson:
    """Both scores are of the same rows: the labelled ones that were asked."""

    labels: Labels
    answers: LearnedAnswers
    curve: Sequence[CurvePoint] = ()
    promise: Promise | None = None

    @classmethod
    def with_curve(cls, labels: Labels, answers: LearnedAnswers, pause: Pause) -> Self:
        return cls(labels, answers, answers.curve(labels, pause))

    @cached_property
    def asked(self) -> Score:
        return Score(self.labels, self.answers.without_learning).among(self.answers.is_measured)

    @cached_property
    def learned(self) -> Score:
        return Score(self.labels, self.answers).among(self.asked.is_scored)

    @cached_property
    def gain(self) -> Gain:
        return Diff.of(self.labels, self.answers.without_learning, self.answers).gain

    @property
    def share_asked(self) -> float:
        """The share of the rows that the checkpoint is still asked about."""
        return 1 - float(self.answers.skips[self.learned.rows].mean())

    @cached_property
    def contradicted(self) -> list[Mistake]:
        score = Score(self.labels, self.answers)
        return [
            Mistake.of(score, row)
            for row in self.answers.contradicted(self.labels).tolist()
            if score.is_wrong[row]
        ]
