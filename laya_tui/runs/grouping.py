"""Embed a sheet's rows in a random order, and group them as they arrive."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from laya_runtime.errors import InputError
from laya_runtime.learning.embedder import unit_length
from laya_runtime.learning.words import folded
from laya_runtime.routing.dispatch import Dispatcher
from laya_runtime.specification.settings import Settings
from laya_tui.data.arrays import Ints
from laya_tui.data.groups import SAMPLE_ROWS, Embedded, Grouping, check_enough_texts
from laya_tui.data.rows import BadRow
from laya_tui.data.sheet import Sheet
from laya_tui.runs.filling import Pause
from laya_tui.runs.learning import states_of

_STEP_ROWS = 250
_NEIGHBOURING_ROWS = 64


def in_fair_order(sheet: Sheet, rows: Ints, pause: Pause = lambda: None) -> Ints:
    """Give those of the rows that have a state, in a random order that is the same each time.

    After the sample, neighbouring rows stay together, as they are far quicker to read that way.
    """
    kept = []
    for count, row in enumerate(np.sort(rows).tolist()):
        if count % _STEP_ROWS == 0:
            pause()
        if not isinstance(sheet.state(sheet.rows[row]), BadRow):
            kept.append(row)
    random = np.random.default_rng(0)
    sample, rest = np.split(random.permutation(np.array(kept, int)), [SAMPLE_ROWS])
    turns = random.permutation(len(sheet) // _NEIGHBOURING_ROWS + 1)
    return np.append(sample, rest[np.argsort(turns[rest // _NEIGHBOURING_ROWS])])


def text_of_row(sheet: Sheet, row: int) -> str:
    """Give the cells that make the row's state, as one text."""
    return " · ".join(filter(None, map(sheet.rows[row].text, sheet.shape.columns)))


@dataclass(frozen=True)
class RowEmbedder:
    models: Dispatcher
    name: str
    """The embedder's. It is loaded, and downloaded if need be, when the first row needs it."""
    settings: Settings
    pause: Pause | None = None

    def steps(self, sheet: Sheet, rows: Ints) -> Iterator[Embedded]:
        for start in range(0, len(rows), _STEP_ROWS):
            some = rows[start : start + _STEP_ROWS]
            embedder, states = self.models.embedder(self.name), states_of(sheet, some, self.settings)
            vectors = self.models.vectors(embedder, states, self.pause)
            yield Embedded.of(some, [text_of_row(sheet, row) for row in some.tolist()], vectors)

    def groupings(self, sheet: Sheet, order: Ints, count: int | None = None) -> Iterator[Grouping]:
        """Give ever more complete groupings of rows that are `in_fair_order`. The last has them all.

        Until the sample is whole, its rows are grouped afresh each time that their number doubles.
        """
        sample = order[:SAMPLE_ROWS]
        check_enough_texts(
            len(sample), len({folded(text_of_row(sheet, row)) for row in sample.tolist()}), count
        )
        parts: list[Embedded] = []
        for part in self.steps(sheet, sample):
            parts.append(part)
            if len(parts).bit_count() == 1 and part.rows[-1] != sample[-1]:
                with suppress(InputError):  # so far there may be too few different texts
                    yield Grouping.of(Embedded.joined(parts), count)
        yield (grouping := Grouping.of(Embedded.joined(parts), count))
        yield from self.with_the_rest(grouping, sheet, order)

    def with_the_rest(self, grouping: Grouping, sheet: Sheet, order: Ints) -> Iterator[Grouping]:
        """Place the rows that the grouping lacks, and leave its groups as they are."""
        for part in self.steps(sheet, order[len(grouping.rows) :]):
            yield (grouping := grouping.with_rows(part))

    def most_like(self, sheet: Sheet, row: int, order: Ints, seconds: float) -> Ints:
        """Rank as many of the rows as can be embedded in that time, with `row` itself first."""
        parts = list(self.steps(sheet, np.array([row])))
        deadline = time.monotonic() + seconds
        for part in self.steps(sheet, order[order != row]):
            parts.append(part)
            if time.monotonic() > deadline:
                break
        rows, _, _, vectors = Embedded.joined(parts)
        centred = unit_length(vectors - vectors.mean(axis=0))
        return np.append(row, rows[1:][np.argsort(-centred[1:] @ centred[0], kind="stable")])
