"""Lay rows end to end, so that no arithmetic is spent on padding."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from laya_runtime.errors import CheckpointError
from laya_runtime.network import Inputs
from laya_runtime.prompt import Row
from laya_runtime.questions import TYPES
from laya_runtime.weights import Array, as_floats


def packs(rows: Sequence[Row], max_rows: int, max_tokens: int) -> Iterator[Sequence[Row]]:
    """Consecutive runs of rows within both limits. A longer row is a pack of its own."""
    start = tokens = 0
    for index, row in enumerate(rows):
        if index > start and (index - start == max_rows or tokens + len(row.ids) > max_tokens):
            yield rows[start:index]
            start, tokens = index, 0
        tokens += len(row.ids)
    if rows:
        yield rows[start:]


def pack_inputs(pack: Sequence[Row], table: Array) -> Inputs[Array]:
    lengths = np.array([len(row.ids) for row in pack])
    starts = (np.cumsum(lengths) - lengths).tolist()
    ids = np.fromiter(chain.from_iterable(row.ids for row in pack), np.intp)
    if ids.max() >= len(table):
        raise CheckpointError(
            f"The tokenizer gave id {ids.max()}, but the encoder's vocab_size is {len(table)}."
        )
    reads = [start + place for start, row in zip(starts, pack, strict=True) for place in (0, *row.markers)]
    return Inputs(
        embeddings=as_floats(table[ids]),
        rows=np.repeat(np.arange(len(pack), dtype=np.int32), lengths),
        positions=(np.arange(len(ids)) - np.repeat(starts, lengths)).astype(np.int32),
        types=np.repeat(np.array([TYPES.index(row.question.type) for row in pack], np.int32), lengths),
        reads=np.array(reads, np.int32),
    )
