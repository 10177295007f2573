"""Two runs on the same rows: which answers changed, and which of those were fixed or broken."""

from dataclasses import dataclass

import numpy as np

from laya_runtime.kinds import Question
from laya_tui.evaluation.metrics import Flags, Ints
from laya_tui.table.run import NONE, Run

_GONE = -2
"""An answer that is no longer an option."""


def matching_options(old: Question, new: Question) -> list[int | None]:
    """For each old option, the new one with its label, or else the one that took its place by a renaming."""
    old_labels = [str(option.label) for option in old.options]
    places = {str(option.label): index for index, option in enumerate(new.options)}
    added = {index for label, index in places.items() if label not in old_labels}
    may_be_renamed = added if len(old_labels) == len(places) and old.type == new.type else set()
    return [places.get(label, at if at in may_be_renamed else None) for at, label in enumerate(old_labels)]


@dataclass(frozen=True)
class Comparison:
    before: Run
    after: Run
    compared: Flags
    """The rows that both have answered."""
    changed: Flags
    right_before: Flags
    right_after: Flags

    @classmethod
    def of(cls, before: Run, after: Run, question: Question, labels: Ints) -> "Comparison":
        """`labels` are options of `question`."""
        first, second = (_answers_as_options_of(question, run) for run in (before, after))
        compared = (first != NONE) & (second != NONE)
        return cls(
            before,
            after,
            compared,
            changed=compared & (first != second),
            right_before=compared & (first == labels),
            right_after=compared & (second == labels),
        )

    @property
    def fixed(self) -> Flags:
        return self.right_after & ~self.right_before

    @property
    def broken(self) -> Flags:
        return self.right_before & ~self.right_after


def _answers_as_options_of(question: Question, run: Run) -> Ints:
    options = np.array([_GONE if each is None else each for each in matching_options(run.question, question)])
    return np.where(run.answer == NONE, NONE, options[run.answer])
