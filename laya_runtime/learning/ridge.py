"""Kernel ridge regression, which gives each row's leave-one-out answer with no further fit."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import blas, cho_solve, cholesky, lapack
from threadpoolctl import ThreadpoolController

from laya_runtime.checkpoints.weights import Array
from laya_runtime.learning.features import WORDS_SHARE, Features, as_stored, vector_kernel
from laya_runtime.learning.words import BUCKETS

MOST_EXACT = 10_240
"""An exact fit takes cubic time and square memory, so a larger one goes through `LANDMARKS` rows."""
LANDMARKS = 4_096
_MOST_FOR_ONE_THREAD = 2_000
_PENALTY = 0.05
_JITTER = 1e-3
_ROWS_AT_ONCE = 1_024
_MOST_KEPT_CELLS = 25_000_000


class Solution(NamedTuple):
    landmarks: Array
    """The rows that a new row is compared with."""
    weights: Array
    """[landmark, option]"""
    term_weights: Array
    """[bucket, option]. The words' part of the kernel is linear, so it needs no landmarks."""
    left_out: Callable[[Array, Array], Array]
    """Given rows to drop and rows to score, it scores each of those under a fit to all the rest.

    A fit through landmarks drops only the row that is scored. Among so many, the others change too little.
    """


def threads_for(labels: int) -> AbstractContextManager[object]:
    """Keep a small fit on one thread. NumPy and SciPy each have a pool, whose threads spin while they wait.

    Over many short steps they take the cores from each other, and from a screen.
    """
    return _pools().limit(limits=1, user_api="blas") if labels <= _MOST_FOR_ONE_THREAD else nullcontext()


_pools = cache(ThreadpoolController)


def solve(features: Features, rows: Array, targets: Array, pause: Callable[[], None]) -> Solution:
    """Fit `targets`, as [row, option], on these rows of `features`, which are in rising order."""
    if len(rows) <= MOST_EXACT:
        landmarks = rows
        inverse = _inverse_kernel(features, rows, pause)
        weights = blas.ssymm(1, inverse, targets, lower=True)
        left_out: Callable[[Array, Array], Array] = partial(_left_out_without, inverse, weights, targets)
    else:
        # The hashes make a random choice in which no label has a say.
        landmarks = np.sort(rows[np.argsort(features.hashes[rows])[:LANDMARKS]])
        weights, scores = _through_landmarks(features, rows, landmarks, targets, pause)

        def left_out(dropped: Array, scored: Array) -> Array:
            return np.asarray(scores[scored])

    weights = np.ascontiguousarray(weights)
    if kept := _KeptKernel.with_rows(features, landmarks, pause):
        features.memo["scores"] = weights, kept.scores(landmarks, weights)
    term_weights = as_stored(WORDS_SHARE * (_terms(features, landmarks).T @ weights))
    return Solution(landmarks, weights, term_weights, left_out)


def _inverse_kernel(features: Features, rows: Array, pause: Callable[[], None]) -> Array:
    """Give the lower triangle of the penalised kernel's inverse. Questions on the same rows share it."""
    kept_rows, inverse = features.memo.pop("inverse", (None, None))
    if not np.array_equal(kept_rows, rows):
        inverse = None  # The old one's memory is freed first.
        lower = _factorised(_own_kernel(features, rows, pause), _PENALTY)
        pause()
        inverse, _ = lapack.spotri(lower, lower=True, overwrite_c=True)
    features.memo["inverse"] = rows, inverse
    return np.asarray(inverse)


def _left_out_without(inverse: Array, weights: Array, targets: Array, dropped: Array, rows: Array) -> Array:
    """Dropping rows from a fit changes the kernel's inverse by a Schur complement, so nothing is refitted."""
    diagonal, own_weights = inverse.diagonal()[rows], weights[rows]
    if len(dropped):
        columns = inverse.T[dropped]
        lower = cholesky(columns[:, dropped].T, lower=True, check_finite=False)
        between = columns[:, rows] + inverse[dropped][:, rows]  # Each entry is in one triangle or the other.
        links = blas.strsm(1, lower, between, lower=True)
        diagonal = diagonal - np.einsum("ij,ij->j", links, links)
        own_weights = own_weights - links.T @ blas.strsm(1, lower, weights[dropped], lower=True)
    return np.asarray(targets[rows] - own_weights / diagonal[:, None])


def _own_kernel(features: Features, rows: Array, pause: Callable[[], None]) -> Array:
    if kept := _KeptKernel.with_rows(features, rows, pause):
        return np.asarray(kept.values[kept.slots[rows]].take(rows, axis=1))
    kernel = np.empty((len(rows), len(rows)), np.float32)
    for part, block in _kernel_blocks(features, rows, rows, pause):
        kernel[part] = block
    return kernel


class _KeptKernel:
    """The kernel of labelled rows with all the rows of a small table. One more label adds one line to it."""

    def __init__(self, rows: int) -> None:
        self.values = np.empty((min(rows, _MOST_KEPT_CELLS // rows), rows), np.float32)
        self.slots = np.full(rows, -1)
        self.used = 0

    @classmethod
    def with_rows(cls, features: Features, rows: Array, pause: Callable[[], None]) -> "_KeptKernel | None":
        if len(rows) * len(features) > _MOST_KEPT_CELLS:
            return None
        kept: _KeptKernel | None = features.memo.get("kernel")
        if kept is None or kept.used + np.sum(kept.slots[rows] < 0) > len(kept.values):
            kept = features.memo["kernel"] = cls(len(features))
        new = rows[kept.slots[rows] < 0]
        if len(new):
            lines = slice(kept.used, kept.used + len(new))
            for part, block in _kernel_blocks(features, np.arange(len(features)), new, pause):
                kept.values[lines, part] = block.T
            kept.slots[new], kept.used = np.arange(lines.start, lines.stop), lines.stop
        return kept

    def scores(self, rows: Array, weights: Array) -> Array:
        by_slot = np.zeros((self.used, weights.shape[1]), np.float32)
        by_slot[self.slots[rows]] = weights
        return np.asarray(self.values[: self.used].T @ by_slot)


def _through_landmarks(
    features: Features, rows: Array, landmarks: Array, targets: Array, pause: Callable[[], None]
) -> tuple[Array, Array]:
    """Nyström's method: plain ridge regression on each row's whitened kernel with the landmarks."""
    features.memo.clear()
    lower = _factorised(_own_kernel(features, landmarks, pause), _JITTER)
    whitening, _ = lapack.strtri(lower, lower=True, overwrite_c=True)
    covariance = np.zeros((len(landmarks), len(landmarks)), np.float32, order="F")
    moments = np.zeros((len(landmarks), targets.shape[1]), np.float32)
    for part, block in _kernel_blocks(features, rows, landmarks, pause):
        whitened = blas.strmm(1, whitening, block.T, lower=True, overwrite_b=True)
        covariance = blas.ssyrk(1, whitened, 1, covariance, lower=True, overwrite_c=True)
        moments += whitened @ targets[part]
    lower = _factorised(covariance.T, _PENALTY)
    weights = whitening.T @ cho_solve((lower, True), moments)

    # A row's leverage is the share of its fitted scores that comes from its own label.
    to_leverage = blas.strsm(1, lower, whitening, lower=True, overwrite_b=True)
    left_out = np.empty_like(targets)
    for part, block in _kernel_blocks(features, rows, landmarks, pause):
        residuals = targets[part] - block @ weights
        projected = blas.strmm(1, to_leverage, block.T, lower=True, overwrite_b=True)
        leverage = np.einsum("ij,ij->j", projected, projected)
        left_out[part] = targets[part] - residuals / (1 - leverage[:, None])
    return weights, left_out


def _factorised(kernel: Array, penalty: float) -> Array:
    """Add to the diagonal and give the lower Cholesky factor in place. Only the upper triangle is read."""
    kernel[np.diag_indices_from(kernel)] += penalty
    return np.asarray(cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False))


def _kernel_blocks(
    features: Features, rows: Array, columns: Array, pause: Callable[[], None]
) -> Iterator[tuple[slice, Array]]:
    column_vectors, column_terms = features.vectors[columns], _terms(features, columns).T.tocsr()
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        pause()
        part = slice(start, start + _ROWS_AT_ONCE)
        block = vector_kernel(features.vectors[rows[part]], column_vectors)
        block += (WORDS_SHARE * _terms(features, rows[part]) @ column_terms).toarray()
        yield part, block


def _terms(features: Features, rows: Array) -> sparse.csr_array:
    return sparse.csr_array(tuple(features.terms.take(rows)), shape=(len(rows), BUCKETS))
