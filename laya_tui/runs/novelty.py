"""Find the rows that are unlike a reference, and say what they are about. No question is needed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from laya_runtime.errors import InputError
from laya_runtime.learning.embedder import unit_length
from laya_runtime.learning.familiarity import crowding_of, familiarity, least_familiar
from laya_tui.data.arrays import Flags, Floats, Ints
from laya_tui.data.groups import Embedded, Grouping

_MOST_KNOWN_ROWS = 5_000
_FEWEST_ROWS_OF_A_TOPIC = 4
_LEAST_SHARE_OF_A_GROUP = 0.25
_EXAMPLES = 3


class Topic(NamedTuple):
    """Unfamiliar rows that are about the same thing."""

    name: str
    rows: Ints
    examples: Sequence[tuple[int, str]]
    """The most typical rows, each with its text."""


@dataclass(frozen=True, eq=False)
class Novelty:
    rows: Ints
    """The unfamiliar rows of the new sheet."""
    in_reference: int
    """How many of the reference's rows are as unlike its other rows."""
    topics: Sequence[Topic]
    """The largest comes first. Scattered rows are in none."""

    @classmethod
    def of(cls, new: Embedded, reference: Embedded) -> Self:
        """Each has its rows in a random order."""
        is_new, is_odd = unfamiliar(new, reference)
        topics: list[Topic] = []
        with suppress(InputError):  # there may be too few different texts to group
            topics = _topics(Grouping.of(new), new.rows[is_new])
        return cls(np.sort(new.rows[is_new]), int(is_odd.sum()), topics)


def unfamiliar(new: Embedded, reference: Embedded) -> tuple[Flags, Flags]:
    """Mark the rows of each that are unlike the reference. A row of the reference is left out of it.

    Both are measured in the same way, so that without any drift the same share of each is marked.
    """
    centre = (new.vectors.sum(axis=0) + reference.vectors.sum(axis=0)) / (len(new.rows) + len(reference.rows))
    known = unit_length(reference.distinct(_MOST_KNOWN_ROWS).vectors - centre)
    crowding = crowding_of(known)

    def measured(rows: Embedded, has_twin: Flags) -> Floats:
        """A row whose text another row of the reference has too is as familiar as can be."""
        values = familiarity(unit_length(rows.vectors - centre), known, crowding, leave_out=True)
        return np.where(has_twin, np.inf, values)

    hashes, repeats = np.unique(reference.hashes, return_counts=True)
    of_new = measured(new, np.isin(new.hashes, hashes))
    of_reference = measured(reference, np.isin(reference.hashes, hashes[repeats > 1]))
    least = least_familiar(of_reference)
    return of_new < least, of_reference < least


def _topics(grouping: Grouping, unfamiliar_rows: Ints) -> list[Topic]:
    """All the new rows are grouped, so that a topic's name sets it apart from the familiar rows too."""
    sample, topics = grouping.sample, list[Topic]()
    for group in grouping.groups:
        rows = np.intersect1d(grouping.rows_of(group), unfamiliar_rows)
        members = group.members[np.isin(sample.rows[group.members], rows)]
        least = max(_FEWEST_ROWS_OF_A_TOPIC, _LEAST_SHARE_OF_A_GROUP * grouping.size(group))
        if len(rows) >= least and len(members):
            name = sample.namer.name(members, [topic.name for topic in topics])
            topics.append(Topic(name, rows, grouping.typical(replace(group, members=members), _EXAMPLES)))
    return sorted(topics, key=lambda topic: -len(topic.rows))
