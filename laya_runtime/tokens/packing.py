"""Lay rows end to end, so that no arithmetic is spent on padding."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice
from typing import NamedTuple, TypeVar

import numpy as np

from laya_runtime.checkpoints.weights import Array, as_floats
from laya_runtime.errors import CheckpointError
from laya_runtime.kinds import TYPES
from laya_runtime.tokens.prompt import TokenRow


class Piece(NamedTuple):
    """An embedder's token row: a state, or a part of a long one, between the two special tokens."""

    ids: tuple[int, ...]


Row = TypeVar("Row", TokenRow, Piece)


@dataclass(frozen=True)
class Pack:
    """The input of one forward pass. `tokens`, `starts`, `stops` and `types` have an entry per token."""

    embeddings: Array
    """One for each distinct token: rows repeat their state, and these may have to travel to a GPU."""
    tokens: Array
    """Indices into `embeddings`."""
    starts: Array
    """With `stops`, the span of the token's row."""
    stops: Array
    types: Array
    reads: Array
    """The tokens whose outputs are wanted: every row's first, then every row's markers."""
    marker_counts: list[int]

    @classmethod
    def of(cls, rows: Sequence[TokenRow], table: Array) -> "Pack":
        types = [TYPES.index(row.question.type) for row in rows]
        return cls._laid_out(rows, types, [row.markers for row in rows], table)

    @classmethod
    def of_pieces(cls, pieces: Sequence[Piece], table: Array) -> "Pack":
        """An embedder's rows have no question, so they have no markers and their `types` mean nothing."""
        return cls._laid_out(pieces, [0] * len(pieces), [()] * len(pieces), table)

    @classmethod
    def _laid_out(
        cls,
        rows: Sequence[TokenRow | Piece],
        row_types: list[int],
        row_markers: Sequence[Sequence[int]],
        table: Array,
    ) -> "Pack":
        lengths = [len(row.ids) for row in rows]
        *starts, total = bounds = [0, *accumulate(lengths)]
        ids = np.fromiter(chain.from_iterable(row.ids for row in rows), np.int32, total)
        distinct = _distinct(ids)
        if distinct[-1] >= len(table):
            raise CheckpointError(
                f"The tokenizer gave id {distinct[-1]}, but the encoder's vocab_size is {len(table)}."
            )
        by_row = np.array([starts, bounds[1:], row_types], np.int32)
        first, last, types = by_row.repeat(lengths, axis=1)
        markers = [start + marker for start, row in zip(starts, row_markers, strict=True) for marker in row]
        reads, counts = np.array(starts + markers, np.int32), list(map(len, row_markers))
        embeddings = as_floats(table[distinct])
        return cls(embeddings, distinct.searchsorted(ids), first, last, types, reads, counts)

    def by_row(self, at_markers: Iterable[float]) -> list[tuple[float, ...]]:
        """Share out a value for each marker among the rows."""
        values = iter(at_markers)
        return [tuple(islice(values, count)) for count in self.marker_counts]

    def indices(self, length: int, reads: int) -> Array:
        """Give `tokens`, `starts`, `stops` and `types` at `length`, and then `reads`, as one int32 array.

        Filler tokens repeat the last token, so they attend to its row and stay as tame as a real token.
        No real token sees them, but attention may multiply them by zero, and zero times an overflow is NaN.
        """
        used = len(self.tokens)
        indices = np.zeros(4 * length + reads, np.int32)
        per_token = indices[: 4 * length].reshape(4, length)
        per_token[:, :used] = self.tokens, self.starts, self.stops, self.types
        per_token[:, used:] = per_token[:, used - 1 : used]
        indices[4 * length : 4 * length + len(self.reads)] = self.reads
        return indices


def _distinct(ids: Array) -> Array:
    """`np.unique` takes twice as long, and its import of `numpy.ma` delays the first answer by 10 ms."""
    ordered, is_new = np.sort(ids), np.ones(len(ids), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_new]


def round_up(count: int, multiple: int) -> int:
    return math.ceil(count / multiple) * multiple


def power_of_two(count: int) -> int:
    """Round up to a power of two, and to 32 at least."""
    return max(32, 2 ** (count - 1).bit_length())


def bucket(length: int) -> int:
    """Round a pack's length up to a multiple of 16, and to one of eight steps in each doubling."""
    step = max(16, power_of_two(length) // 16)
    return round_up(length, step)


def split(rows: Sequence[Row], max_rows: int, max_tokens: int) -> Iterator[Sequence[Row]]:
    """Cut the rows into consecutive runs within both limits. A longer row is a run of its own."""
    start = tokens = 0
    for index, row in enumerate(rows):
        if index > start and (index - start == max_rows or tokens + len(row.ids) > max_tokens):
            yield rows[start:index]
            start, tokens = index, 0
        tokens += len(row.ids)
    if rows:
        yield rows[start:]
