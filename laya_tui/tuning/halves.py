"""Divide a question's labelled rows between the search and the proof."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from laya_tui.data.arrays import Ints
from laya_tui.data.labels import Labels

FEWEST_IN_A_HALF = 15


@dataclass(frozen=True, eq=False)
class Halves:
    """Each half is in a random order, so its first rows are a fair sample of it."""

    labels: Labels
    search: Ints
    """It has no duplicates, as they would only slow the search."""
    held_out: Ints

    @classmethod
    def of(cls, labels: Labels) -> Self:
        """A row's text alone decides its half, so it stays held out when rows are added or reordered."""
        rows = np.flatnonzero(labels.is_labelled)
        rows = rows[np.argsort(labels.group[rows], kind="stable")]
        is_held_out = labels.group[rows] % 2 == 1
        return cls(labels, rows[~is_held_out & labels.is_first[rows]], rows[is_held_out])

    @property
    def id(self) -> str:
        return str(self.labels.question.id)

    @property
    def distinct(self) -> int:
        return int((self.labels.is_labelled & self.labels.is_first).sum())

    @property
    def repeats(self) -> int:
        return int(self.labels.is_labelled.sum()) - self.distinct

    @property
    def too_few(self) -> bool:
        return min(len(self.search), self.distinct - len(self.search)) < FEWEST_IN_A_HALF
