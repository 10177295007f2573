"""Cluster vectors of length 1: Ward's method makes the clusters, and k-means tidies their edges.

SciPy and scikit-learn are slow to import, so that waits until they are needed.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from laya_tui.data.arrays import Ints

Vectors: TypeAlias = NDArray[np.float32]

_MOST_UNASKED = 60
_COUNTS_TRIED = 20
_NEARLY_BEST = 0.02
_TIDYING_ROUNDS = 5


def clusters(vectors: Vectors, count: int | None = None) -> list[Ints]:
    """Give the places of each cluster's vectors. With no count, there must be at least four.

    It then takes the fewest clusters whose silhouette is nearly the best.
    """
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import squareform

    distances = np.maximum(1 - vectors @ vectors.T, 0)
    np.fill_diagonal(distances, 0)
    tree = ward(np.sqrt(2 * squareform(distances, checks=False)))
    tree[:, 2] = np.arange(len(tree))  # With no ties among the heights, a cut gives exactly its count.
    labels = fcluster(tree, count or _best_count(tree, distances), "maxclust") - 1
    labels = _tidied(vectors, labels)
    return [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]


def direction(vectors: Vectors) -> Vectors:
    """Give the mean of the vectors, scaled to length 1."""
    mean = vectors.mean(axis=0)
    return np.asarray(mean / max(np.linalg.norm(mean), 1e-12))


def _best_count(tree: Vectors, distances: Vectors) -> int:
    from scipy.cluster.hierarchy import fcluster
    from sklearn.metrics import silhouette_score

    rows = len(distances)
    most = min(_MOST_UNASKED, round(2 * math.sqrt(rows)), rows // 2)
    counts = np.unique(np.linspace(2, most, _COUNTS_TRIED).round().astype(int))
    scores = np.array(
        [
            silhouette_score(distances, fcluster(tree, each, "maxclust"), metric="precomputed")
            for each in counts
        ]
    )
    return int(counts[np.argmax(scores >= scores.max() - _NEARLY_BEST * abs(scores.max()))])


def _tidied(vectors: Vectors, labels: Ints) -> Ints:
    """Move each vector to the nearest centre, for a few rounds, but never empty a cluster."""
    count = labels.max() + 1
    for _ in range(_TIDYING_ROUNDS):
        centres = np.array([direction(vectors[labels == label]) for label in range(count)])
        moved = (vectors @ centres.T).argmax(axis=1)
        if len(np.unique(moved)) < count:
            break
        labels = moved
    return labels
