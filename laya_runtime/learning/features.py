"""What a learner reads of a state, and the kernel that says how alike two states are."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from laya_runtime.checkpoints.weights import Array
from laya_runtime.errors import InputError
from laya_runtime.learning import words
from laya_runtime.learning.embedder import unit_length
from laya_runtime.questions import State, state_text

WORDS_SHARE = 0.15
"""The kernel is this much the cosine of two rows' TF-IDF, and for the rest `vector_kernel`."""
_SHARPNESS = 1.5


@dataclass(frozen=True, eq=False)
class Space:
    """The statistics that features are measured against. They come from rows alone, never from labels."""

    centre: Array
    """The mean of the rows' vectors, which all point much the same way until it is subtracted."""
    idf: Array


@dataclass(frozen=True, eq=False)
class Features:
    """The features of many rows. Make them once for a table, and use them for every question and refit."""

    space: Space
    vectors: Array
    """[row, width], centred and of length 1, so that the product of two is their cosine."""
    terms: words.SparseRows
    hashes: Array
    """A 64-bit hash of each row. Rows that differ only in letter case and spacing share theirs."""
    memo: dict[str, Any] = field(default_factory=dict, repr=False)
    """A fit leaves its kernel and its scores here for reuse, so fit on one thread at a time."""

    @classmethod
    def of(cls, states: Sequence[State], vectors: Array, space: Space | None = None) -> Self:
        """`vectors` is `Embedder.embed(states)`. Give all of a table's rows, labelled or not.

        The states must be as they will be answered, so pass each through `Settings.as_read` first.
        For other rows that a learner is to answer, pass that learner's `space`.
        """
        if len(states) != len(vectors) or (space is None and not len(states)):
            raise InputError(f"Features need a vector for each row, not {len(vectors)} for {len(states)}.")
        texts = [words.folded(state_text(state)) for state in states]
        counts = words.count_terms(texts)
        if space is None:
            space = Space(as_stored(vectors.mean(axis=0)), as_stored(words.inverse_frequencies(counts)))
        centred = as_stored(unit_length(vectors - space.centre))
        return cls(space, centred, words.tf_idf(counts, space.idf), np.fromiter(map(_hash, texts), np.uint64))

    def __len__(self) -> int:
        return len(self.hashes)

    def take(self, rows: Array) -> "Features":
        """Give the features of some of the rows, by their numbers."""
        return Features(self.space, self.vectors[rows], self.terms.take(rows), self.hashes[rows])

    def joined(self, more: "Features") -> "Features":
        """Add the features of more rows, which are in the same space."""
        vectors, hashes = np.concatenate([self.vectors, more.vectors]), np.append(self.hashes, more.hashes)
        return Features(self.space, vectors, self.terms.joined(more.terms), hashes)


def vector_kernel(rows: Array, columns: Array) -> Array:
    """Give the vectors' part of the kernel, as [row, column]."""
    kernel: Array = rows @ columns.T
    kernel -= 1
    kernel *= _SHARPNESS
    np.exp(kernel, out=kernel)
    kernel *= 1 - WORDS_SHARE
    return kernel


def as_stored(values: Array) -> Array:
    """Round to float16, as the learned file does, so that a learner answers alike before and after saving."""
    return values.astype(np.float16).astype(np.float32)


def _hash(text: str) -> int:
    digest = hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little")
