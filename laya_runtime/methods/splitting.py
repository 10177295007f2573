"""Split a long state into overlapping windows, each a state of the same shape that fits in one pass."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from laya_runtime.methods.rounds import Window
from laya_runtime.questions import State

_SENTENCES = re.compile(r".+?(?:[.!?]\s+|[。！？]|\n+|\Z)", re.DOTALL)
_WORDS = re.compile(r"\S+\s*|\s+")


@dataclass(frozen=True)
class _Place:
    """Where in the state a value lies."""

    path: tuple[str | int, ...] = ()
    embed: Callable[[Any], Any] = lambda value: value
    """This function builds a whole state that has the given value in this place."""
    offset: int = 0
    """When the value is part of a longer text, this many characters come before it."""

    def inside(self, key: str | int, wrap: Callable[[Any], Any]) -> "_Place":
        return _Place((*self.path, key), lambda value: self.embed(wrap(value)))


def split_state(state: State, room: int, count_tokens: Callable[[State], int]) -> list[Window]:
    """Return windows of at most `room` tokens that together hold all of the state."""
    tokens = count_tokens(state)
    if tokens <= room:
        return [Window(state, (), 0, _length(state), state_tokens=tokens)]
    windows = list(_Splitter(room, count_tokens).split(state, _Place()))
    return [
        window._replace(number=number, total=len(windows), state_tokens=tokens)
        for number, window in enumerate(windows)
    ]


@dataclass(frozen=True)
class _Splitter:
    room: int
    count_tokens: Callable[[State], int]

    def split(self, value: Any, place: _Place) -> Iterator[Window]:
        """Split a value that is too long to fit in its place."""
        empty = _emptied(value)
        if empty is None or _length(value) == 0 or self.count_tokens(place.embed(empty)) >= self.room:
            return self._whole(value, place)
        if isinstance(value, str):
            return self._text(value, place)
        return self._object(value, place) if isinstance(value, Mapping) else self._list(value, place)

    def _whole(self, value: Any, place: _Place) -> Iterator[Window]:
        """Keep a value that cannot be split in one window. Its pass then reports the cut."""
        yield Window(place.embed(value), place.path, place.offset, place.offset + _length(value))

    def _text(self, text: str, place: _Place) -> Iterator[Window]:
        """Text splits between sentences, or failing that between words, or between characters."""
        if len(text) == 1:
            yield from self._whole(text, place)
            return
        parts: Sequence[str] = _SENTENCES.findall(text)
        if len(parts) == 1:
            parts = _WORDS.findall(text)
        if len(parts) == 1:
            parts = text
        edges = list(accumulate(map(len, parts), initial=place.offset))
        for start, stop, fits in self._runs(parts, lambda run: place.embed("".join(run))):
            if fits:
                yield Window(place.embed("".join(parts[start:stop])), place.path, edges[start], edges[stop])
            else:
                yield from self._text(parts[start], replace(place, offset=edges[start]))

    def _list(self, items: Sequence[Any], place: _Place) -> Iterator[Window]:
        """A conversation splits between turns. A turn that is too long by itself is split further."""
        for start, stop, fits in self._runs(items, lambda run: place.embed(list(run))):
            if fits:
                yield Window(place.embed(list(items[start:stop])), place.path, start, stop)
            else:
                yield from self.split(items[start], place.inside(start, lambda part: [part]))

    def _object(self, fields: Mapping[Any, Any], place: _Place) -> Iterator[Window]:
        """Every window has all the keys and the short fields. The long fields are read one at a time."""
        frame = self._frame(fields, place)
        if frame is None:
            yield from self._many_fields(list(fields.items()), place)
            return
        for key, value in fields.items():
            if frame[key] is not value:
                inner = place.inside(key, lambda part, key=key: {**frame, key: part})  # type: ignore[misc]
                fits = self.count_tokens(inner.embed(value)) <= self.room
                yield from self._whole(value, inner) if fits else self.split(value, inner)

    def _frame(self, fields: Mapping[Any, Any], place: _Place) -> dict[Any, Any] | None:
        """Empty the object's longest fields, until what remains leaves half of the room for them."""
        allowed = (self.room + self.count_tokens(place.embed({}))) // 2
        keys = [key for key, value in fields.items() if _emptied(value) is not None]
        keys.sort(key=lambda key: len(str(fields[key])), reverse=True)

        def without(count: int) -> dict[Any, Any]:
            return {**fields, **{key: _emptied(fields[key]) for key in keys[:count]}}

        def is_small(count: int) -> bool:
            return self.count_tokens(place.embed(without(count))) <= allowed

        emptied = bisect_right(range(len(keys) + 1), False, key=is_small)
        return without(emptied) if emptied <= len(keys) else None

    def _many_fields(self, pairs: list[tuple[Any, Any]], place: _Place) -> Iterator[Window]:
        """An object whose keys alone would crowd a window splits between its fields."""
        for start, stop, fits in self._runs(pairs, lambda run: place.embed(dict(run))):
            if fits:
                yield Window(place.embed(dict(pairs[start:stop])), place.path, start, stop)
            else:
                key, value = pairs[start]
                yield from self.split(value, place.inside(key, lambda part, key=key: {key: part}))  # type: ignore[misc]

    def _runs(
        self, parts: Sequence[Any], as_state: Callable[[Sequence[Any]], State]
    ) -> Iterator[tuple[int, int, bool]]:
        """Yield the longest runs of parts that fit, each starting halfway through the one before.

        A part that does not fit even alone is a run of its own, marked False.
        """
        start = covered = 0
        while covered < len(parts):
            stop = start + self._longest_run(parts, start, as_state)
            if stop > covered:
                yield start, stop, True
                start, covered = (start + stop + 1) // 2, stop
            elif start < covered:  # the next part leaves no room for this much overlap
                start = (start + covered + 1) // 2
            else:
                yield start, start + 1, False
                start = covered = start + 1

    def _longest_run(
        self, parts: Sequence[Any], start: int, as_state: Callable[[Sequence[Any]], State]
    ) -> int:
        def tokens(length: int) -> int:
            return self.count_tokens(as_state(parts[start : start + length]))

        left, fitting, tried = len(parts) - start, 0, 1
        while tried <= left and tokens(tried) <= self.room:  # doubling never measures much more than a window
            fitting, tried = tried, 2 * tried
        return fitting + bisect_right(range(fitting + 1, min(tried, left + 1)), self.room, key=tokens)


def _emptied(value: Any) -> Any:
    """Return an empty value of the same kind, or None for a number, a boolean or null."""
    if isinstance(value, str):
        return ""
    if isinstance(value, Mapping):
        return {}
    return [] if isinstance(value, list | tuple) else None


def _length(value: Any) -> int:
    return 0 if _emptied(value) is None else len(value)
