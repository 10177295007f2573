"""Show a person what lies behind a learner: similar rows, doubtful labels, and whether more labels pay."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from laya_runtime.checkpoints.weights import Array
from laya_runtime.kinds import Question
from laya_runtime.learning.features import Features
from laya_runtime.learning.fitting import UNLABELLED, fit
from laya_runtime.learning.learner import Answers

_ROWS_AT_ONCE = 256
_CONTRADICTING_ODDS = 10
_SMALLEST_FIT = 10
_MOST_SCORED = 2_000


class Neighbours(NamedTuple):
    """Both are [row, neighbour], nearest first. Where too few rows qualify, the rest are -1 and -inf."""

    rows: Array
    cosines: Array


class CurvePoint(NamedTuple):
    labels: int
    accuracy: float


def nearest(queries: Features, features: Features, among: Array, count: int = 5) -> Neighbours:
    """Find, for each query, the most similar of the rows `among` in `features`, other than its duplicates.

    For the reason behind a row's answer, pass `features.take([row])` and the numbers of the labelled rows.
    """
    found = Neighbours(np.full((len(queries), count), -1), np.full((len(queries), count), -np.inf))
    vectors, hashes, kept = features.vectors[among], features.hashes[among], min(count, len(among))
    for start in range(0, len(queries) if kept else 0, _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        cosines = queries.vectors[part] @ vectors.T
        cosines[queries.hashes[part, None] == hashes] = -np.inf
        best = np.argpartition(-cosines, kept - 1, axis=1)[:, :kept]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(cosines, best, 1), axis=1), 1)
        found.rows[part, :kept] = among[best]
        found.cosines[part, :kept] = np.take_along_axis(cosines, best, 1)
    found.rows[np.isinf(found.cosines)] = -1
    return found


def contradicted(answers: Answers, labels: Array) -> Array:
    """List the rows whose labels the other labels contradict, the most doubtful first.

    Their left-out answer is likelier than not, and ten times as likely as their label. An option's only
    label is never listed, as the others know nothing of that option.
    """
    rows = np.flatnonzero(labels != UNLABELLED)
    rows = rows[np.bincount(labels[rows])[labels[rows]] > 1]
    top = answers.learned[rows].max(axis=1)
    lead = top - answers.learned[rows, labels[rows]]
    is_contradicted = (lead >= np.log(_CONTRADICTING_ODDS)) & (top > np.log(0.5))
    return np.asarray(rows[is_contradicted][np.argsort(-lead[is_contradicted])])


def learning_curve(
    features: Features,
    question: Question,
    labels: Array,
    asked: Array | None = None,
    *,
    groups: Array | None = None,
    pause: Callable[[], None] = lambda: None,
) -> list[CurvePoint]:
    """Give the accuracy from all the labels, a half, a quarter and so on, with the fewest first.

    The arguments are those of `fit`, and it costs about two fits. Every point scores the same labelled rows,
    each left out. With `asked`, those are rows that were asked, and the first point is asking alone.
    """
    # Rows are drawn in the order of their hashes, and a row's duplicates are drawn with it.
    labelled = np.flatnonzero(labels != UNLABELLED)
    labelled = labelled[np.argsort(features.hashes[labelled], kind="stable")]
    scored = labelled if asked is None else labelled[~np.isnan(asked[labelled]).any(axis=1)]
    scored = scored[:: 1 + len(scored) // _MOST_SCORED]
    if not len(scored):
        return []
    keys = features.hashes if groups is None else groups
    points: list[CurvePoint] = []
    size = len(labelled)
    while not points or size >= _SMALLEST_FIT:
        rows = np.sort(labelled[np.isin(keys[labelled], keys[labelled[:size]])])
        some_asked, some_groups = (None if each is None else each[rows] for each in (asked, groups))
        learner = fit(
            features.take(rows), question, labels[rows], some_asked, groups=some_groups, pause=pause
        )
        answers = learner.answer(features.take(scored), None if asked is None else asked[scored])
        logits = answers.learned if asked is None else answers.logits
        points.append(CurvePoint(len(rows), _accuracy(logits, labels[scored])))
        size //= 2
    if asked is not None:
        points.append(CurvePoint(0, _accuracy(asked[scored], labels[scored])))
    return sorted(set(points))


def _accuracy(logits: Array, labels: Array) -> float:
    return float(np.mean(logits.argmax(axis=1) == labels))
