"""A diff holds two runs on the same rows against each other, with the one test of significance."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from laya_runtime.kinds import Question, matching_options
from laya_tui.data.arrays import NONE, Flags, Ints
from laya_tui.data.labels import Labels
from laya_tui.runs.run import Answers
from laya_tui.runs.score import Score
from laya_tui.runs.statistics import Z_95, at_most

SIGNIFICANCE = 0.05
_GONE = -2
"""This stands for an answer that is no longer an option."""


@dataclass(frozen=True)
class Gain:
    """How many rows a change fixed and broke, and whether that is more than chance."""

    rows: int
    fixed: int
    broken: int
    distinct: "Gain | None" = None
    """The same without duplicate rows, where there are any. The test uses this."""

    @classmethod
    def between(cls, before: Flags, after: Flags, rows: Flags, is_first: Flags) -> Self:
        def counts(some: Flags) -> tuple[int, int, int]:
            return int(some.sum()), int((some & after & ~before).sum()), int((some & before & ~after).sum())

        return cls(*counts(rows), cls(*counts(rows & is_first)) if (rows & ~is_first).any() else None)

    @property
    def size(self) -> float:
        return (self.fixed - self.broken) / max(self.rows, 1)

    @cached_property
    def p_value(self) -> float:
        """McNemar's exact test: could the rows that changed have split this unevenly by chance?"""
        tested = self.distinct or self
        return min(1.0, 2 * at_most(min(tested.fixed, tested.broken), tested.fixed + tested.broken, 0.5))

    @property
    def is_better(self) -> bool:
        return self.p_value < SIGNIFICANCE and (self.distinct or self).size > 0

    @property
    def is_worse(self) -> bool:
        return self.p_value < SIGNIFICANCE and (self.distinct or self).size < 0

    @property
    def interval(self) -> tuple[float, float]:
        """Bonett and Price's 95% interval of the gain, widened to hold zero wherever the test finds none."""
        tested = self.distinct or self
        rows = tested.rows + 2
        fixed, broken = (tested.fixed + 1) / rows, (tested.broken + 1) / rows
        reach = Z_95 * math.sqrt((fixed + broken - (fixed - broken) ** 2) / rows)
        ends = [max(-1.0, fixed - broken - reach), min(1.0, fixed - broken + reach), self.size]
        if self.p_value >= SIGNIFICANCE:
            ends.append(0.0)
        return min(ends), max(ends)

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("size", "interval", "fixed", "broken", "p_value")}


class Marks(NamedTuple):
    """How one side of a diff did on each row."""

    known: Flags
    """The rows that it has a result for. One that it could not answer is known, and wrong."""
    scored: Flags
    right: Flags
    acted_on: Flags

    @classmethod
    def of(cls, score: Score) -> Self:
        return cls(score.is_scored | score.is_left_out, score.is_scored, score.is_right, score.is_acted_on)

    @classmethod
    def of_wording(cls, labels: Labels, answers: Answers) -> Self:
        """For any wording of the labels' question. A label that only this wording has counts too."""
        own = Score(labels.for_question(answers.question), answers)
        is_matched = labels.is_labelled & answers.is_measured
        right = np.where(is_matched, options_of(labels.question, answers) == labels.option, own.is_right)
        scored = is_matched | own.is_scored
        is_settled = answers.asked | (labels.is_bad & own.labels.is_bad)
        return cls(labels.has_label & is_settled, scored, right, scored & ~answers.escalated)


@dataclass(frozen=True, eq=False)
class Diff:
    labels: Labels
    before: Marks
    after: Marks

    @classmethod
    def of(cls, labels: Labels, before: Answers, after: Answers) -> Self:
        return cls(labels, Marks.of_wording(labels, before), Marks.of_wording(labels, after))

    @cached_property
    def compared(self) -> Flags:
        return self.before.known & self.after.known & (self.before.scored | self.after.scored)

    @cached_property
    def fixed(self) -> Flags:
        return self.compared & self.after.right & ~self.before.right

    @cached_property
    def broken(self) -> Flags:
        return self.compared & self.before.right & ~self.after.right

    @cached_property
    def gain(self) -> Gain:
        return self.gain_in(self.before.right, self.after.right)

    def gain_in(self, before: Flags, after: Flags) -> Gain:
        """The same test, on anything else that is good for a row to have."""
        return Gain.between(before, after, self.compared, self.labels.is_first)

    def shares(self, before: Flags, after: Flags) -> tuple[float, float]:
        """Of the compared rows, the share that has each side's flag."""
        return float(before[self.compared].mean()), float(after[self.compared].mean())

    @property
    def accuracies(self) -> tuple[float, float]:
        return self.shares(self.before.right, self.after.right)


def changed_answers(before: Answers, after: Answers) -> Flags:
    """The rows, labelled or not, that both have answered, and differently."""
    return np.asarray(before.asked & after.asked & (options_of(after.question, before) != after.option))


def options_of(question: Question, answers: Answers) -> Ints:
    """The answers, as options of another wording of their question."""
    if answers.question == question:
        return answers.option
    matched = [_GONE if each is None else each for each in matching_options(answers.question, question)]
    return np.array([*matched, NONE], np.int16)[answers.option]
