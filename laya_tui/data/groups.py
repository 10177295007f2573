"""Rows grouped by meaning, and the edits that a person makes to the groups.

Only a sample is clustered. Every other row follows the sample's row that is nearest to it, so an edit takes
the same short time however many rows there are.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from laya_runtime.errors import InputError
from laya_runtime.learning.embedder import unit_length
from laya_runtime.learning.words import folded
from laya_runtime.methods import tournament
from laya_tui.data.arrays import Ints
from laya_tui.data.clustering import Vectors, clusters, direction
from laya_tui.data.group_names import Namer
from laya_tui.document.document import Document

SAMPLE_ROWS = 2_000
MOST_GROUPS = 200
QUESTION_ID = "category"
_FEWEST_TEXTS = 8
_ROWS_TO_LABEL = 20
_ROWS_AT_ONCE = 1_024
_TEXT_CHARACTERS = 1_000


class Embedded(NamedTuple):
    """Some rows of a sheet, each with the start of its text and its vector."""

    rows: Ints
    texts: Sequence[str]
    hashes: Ints
    """Rows whose whole texts differ only in letter case and spacing share theirs."""
    vectors: Vectors

    @classmethod
    def of(cls, rows: Ints, texts: Sequence[str], vectors: Vectors) -> Self:
        starts = [" ".join(text[:_TEXT_CHARACTERS].split()) for text in texts]
        return cls(rows, starts, np.array([hash(folded(text)) for text in texts]), vectors)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        rows, texts, hashes, vectors = zip(*parts, strict=True)
        return cls(np.hstack(rows), list(chain(*texts)), np.hstack(hashes), np.vstack(vectors))

    def take(self, places: Ints) -> "Embedded":
        texts = [self.texts[at] for at in places.tolist()]
        return Embedded(self.rows[places], texts, self.hashes[places], self.vectors[places])

    def distinct(self, among: int) -> "Embedded":
        """Give the first rows, less those that repeat an earlier one."""
        return self.take(np.sort(np.unique(self.hashes[:among], return_index=True)[1]))


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that are clustered. No two have the same text."""

    rows: Ints
    texts: Sequence[str]
    centre: Vectors
    vectors: Vectors
    """They are measured from the centre, and have length 1."""
    namer: Namer

    @classmethod
    def of(cls, embedded: Embedded) -> Self:
        rows, texts, _, vectors = embedded.distinct(SAMPLE_ROWS)
        centre = vectors.mean(axis=0)
        return cls(rows, texts, centre, unit_length(vectors - centre), Namer(texts))

    def nearest(self, vectors: Vectors) -> Ints:
        parts = (vectors[start : start + _ROWS_AT_ONCE] for start in range(0, len(vectors), _ROWS_AT_ONCE))
        return np.concatenate([((part - self.centre) @ self.vectors.T).argmax(axis=1) for part in parts])


@dataclass(frozen=True, eq=False)
class Group:
    name: str
    members: Ints
    """Its places in the sample, the most typical first."""
    centre: Vectors
    is_named_by_user: bool = False


@dataclass(frozen=True, eq=False)
class Grouping:
    """Each edit gives a new grouping. A row is in one group, unless its group was dropped."""

    sample: Sample
    groups: tuple[Group, ...]
    rows: Ints
    """All the rows that have been placed, the sample's among them."""
    follows: Ints
    """For each of those, the place of the nearest row in the sample."""

    @classmethod
    def of(cls, embedded: Embedded, count: int | None = None) -> "Grouping":
        """The first rows are the sample, so they must be in a random order. The largest group comes first."""
        sample = Sample.of(embedded)
        check_enough_texts(len(embedded.rows), len(sample.rows), count)
        placed = cls(sample, (), embedded.rows, sample.nearest(embedded.vectors))
        parts = sorted(clusters(sample.vectors, count), key=lambda part: -placed._weights[part].sum())
        return placed._replacing([], parts)

    def with_rows(self, more: Embedded) -> "Grouping":
        follows = np.append(self.follows, self.sample.nearest(more.vectors))
        return replace(self, rows=np.append(self.rows, more.rows), follows=follows)

    # Reading

    @cached_property
    def _weights(self) -> Ints:
        """How many rows follow each row of the sample."""
        return np.bincount(self.follows, minlength=len(self.sample.rows))

    def size(self, group: Group) -> int:
        return int(self._weights[group.members].sum())

    def rows_of(self, group: Group) -> Ints:
        return np.sort(self.rows[np.isin(self.follows, group.members)])

    def typical(self, group: Group, most: int) -> list[tuple[int, str]]:
        """Give its most typical rows, each with its text."""
        return [(int(self.sample.rows[at]), self.sample.texts[at]) for at in group.members[:most].tolist()]

    def rows_to_label(self) -> dict[int, int]:
        """Give a typical row of each group with that group's place, and with few groups several."""
        rounds = math.ceil(_ROWS_TO_LABEL / len(self.groups))
        typical = [self.typical(group, rounds) for group in self.groups]
        return {
            rows[turn][0]: at for turn in range(rounds) for at, rows in enumerate(typical) if turn < len(rows)
        }

    def others_like(self, group: Group) -> list[Group]:
        """Give the other groups, the most similar first."""
        others = (each for each in self.groups if each is not group)
        return sorted(others, key=lambda each: -float(each.centre @ group.centre))

    # Editing

    def renamed(self, group: Group, name: str) -> "Grouping":
        """A name that another group has already merges the two."""
        name = " ".join(name.split())
        if not name:
            raise InputError("A group needs a name.")
        for other in self.others_like(group):
            if other.name.casefold() == name.casefold():
                merged = self.merged(other, group)
                return merged.renamed(merged.holding(group), name)
        named = replace(group, name=name, is_named_by_user=True)
        return replace(self, groups=tuple(named if each is group else each for each in self.groups))

    def dropped(self, group: Group) -> "Grouping":
        if len(self.groups) == 1:
            raise InputError("This is the last group.")
        return self._replacing([group], [])

    def merged(self, group: Group, other: Group) -> "Grouping":
        """The new group takes the place of the first, and keeps a name that the user gave to either."""
        merged = self._replacing([group, other], [np.append(group.members, other.members)])
        named = next((each for each in (group, other) if each.is_named_by_user), None)
        return merged.renamed(merged.holding(group), named.name) if named else merged

    def split(self, group: Group) -> "Grouping":
        if len(group.members) < 2:
            raise InputError("This group has too few different texts to split.")
        halves = sorted(clusters(self.sample.vectors[group.members], 2), key=len, reverse=True)
        return self._replacing([group], [group.members[half] for half in halves])

    def with_more(self, count: int) -> "Grouping":
        """Split those groups whose rows are the most spread out, of the ones that the user has not named."""
        free = [each for each in self.groups if not each.is_named_by_user and len(each.members) > 1]
        if not free or len(self.groups) >= MOST_GROUPS:
            raise InputError("No more groups can be split off.")
        free.sort(key=lambda each: -np.sum(1 - self.sample.vectors[each.members] @ each.centre))
        return reduce(Grouping.split, free[:count], self)

    def with_fewer(self, count: int) -> "Grouping":
        """Merge the most similar pairs of groups, but never two that the user has named."""
        if len(self.groups) <= 2 or all(each.is_named_by_user for each in self.groups):
            raise InputError("No more groups can be merged.")
        centres = np.array([each.centre for each in self.groups])
        is_named = np.array([each.is_named_by_user for each in self.groups])
        is_pair = np.triu(~np.outer(is_named, is_named), 1)
        first, second = divmod(int(np.where(is_pair, centres @ centres.T, -np.inf).argmax()), len(centres))
        merged = self.merged(self.groups[first], self.groups[second])
        can_go_on = not all(each.is_named_by_user for each in merged.groups)
        return merged.with_fewer(count - 1) if count > 1 and can_go_on else merged

    def holding(self, earlier: Group) -> Group:
        """Give the group that now has the most typical row of a group from before an edit."""
        return next(each for each in self.groups if earlier.members[0] in each.members)

    def _replacing(self, old: Sequence[Group], parts: Iterable[Ints]) -> "Grouping":
        """Put a new group for each part where the first of the old groups was."""
        kept = [each for each in self.groups if each not in old]
        at = sum(each not in old for each in self.groups[: self.groups.index(old[0])]) if old else 0
        new: list[Group] = []
        for members in parts:
            vectors = self.sample.vectors[members]
            centre = direction(vectors)
            name = self.sample.namer.name(members, [each.name for each in (*kept, *new)])
            new.append(Group(name, members[np.argsort(-vectors @ centre, kind="stable")], centre))
        return replace(self, groups=(*kept[:at], *new, *kept[at:]))


def with_group_question(document: Document, grouping: Grouping, id: str = QUESTION_ID) -> Document:
    """Add a choice between the groups' names. No row gets a label."""
    names = [group.name for group in grouping.groups]
    if len(names) < 2:
        raise InputError("A choice needs at least two groups.")
    if id in document.raw_questions:
        raise InputError(f"There is a question called {id!r} already. Give another name.")
    question = {"type": "choice", "instructions": "What is this about?", "criteria": names}
    return document.with_question(id, question).with_method(id, tournament=tournament.usual_size(len(names)))


def check_enough_texts(rows: int, distinct: int, count: int | None = None) -> None:
    if not rows:
        raise InputError("No row has any text, so there is nothing to group.")
    if distinct == 1 < rows:
        raise InputError("These rows all have the same text, so there is nothing to group.")
    if distinct < (least := max(_FEWEST_TEXTS, count or 0)):
        groups = f"{count:,} groups" if count else "groups"
        raise InputError(
            f"Finding {groups} takes {least:,} different texts, and these rows have {distinct:,}."
        )
