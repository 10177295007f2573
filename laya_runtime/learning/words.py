"""Count a text's words, pairs of words and runs of letters, by their hashes. NumPy alone is used.

Learned files depend on every detail of this hashing, so a change to it needs a new version of that format.
"""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from laya_runtime.checkpoints.weights import Array

BUCKETS = 2**15
"""Words and their pairs fall in the lower half of the buckets, and runs of letters in the upper half."""
_HALF = BUCKETS // 2
_RUN_LENGTHS = (3, 4, 5)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_TEXTS_AT_ONCE = 512
_WORD = re.compile(r"\w+")


class SparseRows(NamedTuple):
    """A matrix of [row, bucket], in compressed sparse row form."""

    values: Array
    buckets: Array
    bounds: Array

    def take(self, rows: Array) -> "SparseRows":
        lengths = np.diff(self.bounds)[rows]
        bounds = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
        cells = np.arange(bounds[-1]) + np.repeat(self.bounds[rows] - bounds[:-1], lengths)
        return SparseRows(self.values[cells], self.buckets[cells], bounds)

    def joined(self, more: "SparseRows") -> "SparseRows":
        bounds = np.append(self.bounds, more.bounds[1:] + self.bounds[-1])
        return SparseRows(np.append(self.values, more.values), np.append(self.buckets, more.buckets), bounds)

    def times(self, weights: Array) -> Array:
        """Multiply by a dense matrix of [bucket, column]."""
        product = np.zeros((len(self.bounds) - 1, weights.shape[1]), np.float32)
        for row, (start, stop) in enumerate(pairwise(self.bounds.tolist())):
            product[row] = self.values[start:stop] @ weights.take(self.buckets[start:stop], axis=0)
        return product


def folded(text: str) -> str:
    """Remove differences of letter case, spacing and Unicode form. Texts that fold alike are duplicates."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def count_terms(texts: Sequence[str]) -> SparseRows:
    """Count how often each bucket occurs in each folded text."""
    counts, buckets, lengths = [np.zeros(0, np.float32)], [np.zeros(0, np.int32)], [np.zeros(1, np.int64)]
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        some = texts[start : start + _TEXTS_AT_ONCE]
        cells, repeats = np.unique(np.concatenate([_word_cells(some), *_run_cells(some)]), return_counts=True)
        counts.append(repeats.astype(np.float32))
        buckets.append((cells % BUCKETS).astype(np.int32))
        lengths.append(np.bincount(cells // BUCKETS, minlength=len(some)))
    bounds = np.concatenate(lengths).cumsum(dtype=np.int32)
    return SparseRows(np.concatenate(counts), np.concatenate(buckets), bounds)


def inverse_frequencies(counts: SparseRows) -> Array:
    """Give the smoothed inverse document frequency (IDF) of each bucket."""
    texts_with_term = np.bincount(counts.buckets, minlength=BUCKETS)
    return np.asarray(1 + np.log(len(counts.bounds) / (1 + texts_with_term)))


def tf_idf(counts: SparseRows, idf: Array) -> SparseRows:
    """Weigh the counts, and scale each row so that its words and its letters each make up half of it."""
    values = (1 + np.log(counts.values)) * idf[counts.buckets]
    rows = np.repeat(np.arange(len(counts.bounds) - 1, dtype=np.int32), np.diff(counts.bounds))
    halves = 2 * rows + counts.buckets // _HALF
    values /= np.sqrt(2 * np.bincount(halves, values**2), dtype=np.float32)[halves]
    return counts._replace(values=values)


def _word_cells(texts: Sequence[str]) -> Array:
    """A cell is a row's number times `BUCKETS`, plus a bucket."""
    cells: list[int] = []
    for row, text in enumerate(texts):
        words = _WORD.findall(text)
        terms = [*words, *map(" ".join, pairwise(words))]
        cells += [row * BUCKETS + zlib.crc32(term.encode()) % _HALF for term in terms]
    return np.array(cells, np.int64)


def _run_cells(texts: Sequence[str]) -> list[Array]:
    """Hash every run of letters in all the texts at once, lengthening the runs by a letter at each step."""
    joined = "".join(f" {text} " for text in texts)
    letters = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint64)
    rows = np.repeat(np.arange(len(texts)), [len(text) + 2 for text in texts])
    cells, hashes = [], letters * _MIXER
    for length in range(2, max(_RUN_LENGTHS) + 1):
        hashes = (hashes[:-1] + letters[length - 1 :]) * _MIXER
        if length in _RUN_LENGTHS:
            first_rows = rows[: len(hashes)]
            buckets = _HALF + (hashes >> np.uint64(40)).astype(np.int64) % _HALF
            cells.append((first_rows * BUCKETS + buckets)[first_rows == rows[length - 1 :]])
    return cells
