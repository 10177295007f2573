"""How like some known rows a state is, and below what it counts as unfamiliar. NumPy alone is used.

Vectors are centred and of length 1, so that the product of two is their cosine.
"""

from typing import NamedTuple

import numpy as np

from laya_runtime.checkpoints.weights import Array

ORDINARY_SHARE = 0.03
"""At most this share of ordinary rows is marked as unfamiliar."""
_NEIGHBOURS = 2
_CROWD = 5
_CROWDING_WEIGHT = 0.4
_MANY_OPTIONS = 10
_SCORE_WEIGHT = 0.4
_PARAPHRASE = 0.8
"""A close paraphrase of a labelled row has about this cosine to it, and about this score."""
_MARKS_NOTHING = -10.0
_SAME_ROW = 0.999
_ROWS_AT_ONCE = 512


class Cutoff(NamedTuple):
    """Where a learner draws the line between familiar and unfamiliar rows."""

    least: float = _MARKS_NOTHING
    score_weight: float = 0.0

    @classmethod
    def for_rows(cls, nearness: Array, scores: Array) -> "Cutoff":
        """Fit it to ordinary rows, from their `familiarity` and a learner's scores.

        A choice between many options names the kinds of row itself, so its best score is evidence too.
        """
        has_many_options = np.sum(~np.isnan(scores).all(axis=0)) >= _MANY_OPTIONS
        weight = _SCORE_WEIGHT if has_many_options else 0.0
        return cls(least_familiar(cls(0.0, weight).margins(nearness, scores), weight), weight)

    def margins(self, nearness: Array, scores: Array) -> Array:
        """Give how far each row is above the line."""
        return np.asarray(nearness + self.score_weight * np.nan_to_num(scores).max(axis=1) - self.least)


def crowding_of(known: Array) -> Array:
    """Give each known row's mean cosine to the few others that are nearest to it."""
    return _mean_of_nearest(known, known, 0.0, _CROWD, leave_out=True)


def familiarity(vectors: Array, known: Array, crowding: Array, *, leave_out: bool = False) -> Array:
    """Give each row's mean cosine to its two nearest known rows, less a part of their `crowding_of`.

    A kind of row that is always worded alike thus needs a closer match than one that varies.
    With `leave_out`, a row that is itself among the known ones is compared with the others alone.
    """
    return _mean_of_nearest(vectors, known, _CROWDING_WEIGHT * crowding, _NEIGHBOURS, leave_out=leave_out)


def least_familiar(ordinary: Array, score_weight: float = 0.0) -> float:
    """Give a value that at most `ORDINARY_SHARE` of further rows like these fall below.

    It is a conformal quantile, so with fewer than 33 rows nothing falls below it. Where the rows are all
    much alike, it is kept low enough that a close paraphrase of one is still familiar.
    """
    rank = int(ORDINARY_SHARE * (len(ordinary) + 1))
    of_a_paraphrase = _PARAPHRASE * (1 + score_weight) - _CROWDING_WEIGHT
    return min(float(np.sort(ordinary)[rank - 1]), of_a_paraphrase) if rank else _MARKS_NOTHING


def _mean_of_nearest(
    vectors: Array, known: Array, penalty: Array | float, count: int, *, leave_out: bool
) -> Array:
    means = np.zeros(len(vectors), np.float32)
    count = max(min(count, len(known) - 1), 1)
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        cosines = vectors[start : start + _ROWS_AT_ONCE] @ known.T
        rows = np.arange(len(cosines))
        if leave_out:
            cosines[cosines > _SAME_ROW] = -1
        cosines -= penalty
        for _ in range(count):  # For so few, this is several times as fast as a partition.
            nearest = cosines.argmax(axis=1)
            means[start + rows] += cosines[rows, nearest] / count
            cosines[rows, nearest] = -np.inf
    return means
