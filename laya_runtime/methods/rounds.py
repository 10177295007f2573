"""Run methods side by side, so that each round of all their requests goes to the backend at once.

A method is a generator. It yields the requests that it needs now, is sent their replies, and in the end
returns what they add up to. It never calls a backend, which is what lets methods share packs.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from laya_runtime.backends.backend import Reply, Request
from laya_runtime.questions import State

T = TypeVar("T")


class Window(NamedTuple):
    """A part of a state that fits in one pass."""

    state: State
    path: tuple[str | int, ...]
    """The keys and list places that lead to the value that was split. Empty for the state itself."""
    start: int
    end: int
    """`start` and `end` slice that value: in characters of a text, or in items of a list or an object."""
    number: int = 0
    """The window's place among the `total` windows, counted from 0."""
    total: int = 1
    state_tokens: int = 0
    """The length of the whole state, in tokens."""

    def as_json(self) -> dict[str, Any]:
        place = {"path": list(self.path), "start": self.start, "end": self.end}
        return {"index": self.number, "count": self.total, **place}


class Merged(NamedTuple):
    """The combined result of a method's passes, before the user's bias, temperature and threshold."""

    logits: Sequence[float]
    deciding: Reply
    """The pass that decided the answer. Its temperature is the one that suits `logits`."""
    passes: Sequence[Reply]
    window: Window | None = None


Rounds: TypeAlias = Generator[list[Request], list[Reply], T]
AskFunction: TypeAlias = Callable[[Request], Rounds[Merged]]
"""A function that answers one request. Each method wraps such a function, which is how methods combine."""


def one_pass(request: Request) -> Rounds[Merged]:
    replies = yield [request]
    return Merged(replies[0].logits, replies[0], replies)


class _SideBySide(Generic[T]):
    def __init__(self, methods: Sequence[Rounds[T]]) -> None:
        self._methods = methods
        self._asked = dict(enumerate(map(next, methods)))
        self._finished: dict[int, T] = {}
        self._next_to_give = 0

    def requests(self) -> list[Request]:
        """All that the methods need now. It is empty once they have finished."""
        return [request for requests in self._asked.values() for request in requests]

    def advance(self, replies: Iterable[Reply]) -> Iterator[T]:
        """Send each method its replies, and give each result once all those before it have been given."""
        unread, asked, self._asked = iter(replies), self._asked, {}
        for index, requests in asked.items():
            own = list(islice(unread, len(requests)))
            try:
                self._asked[index] = self._methods[index].send(own)
            except StopIteration as finished:
                self._finished[index] = finished.value
            while self._next_to_give in self._finished:
                yield self._finished.pop(self._next_to_give)
                self._next_to_give += 1


def together(methods: Sequence[Rounds[T]]) -> Rounds[list[T]]:
    """Make one method of several, which returns their results in order."""
    running, results = _SideBySide(methods), list[T]()
    while requests := running.requests():
        results += running.advance((yield requests))
    return results


def run(methods: Sequence[Rounds[T]], ask: Callable[[list[Request]], Iterable[Reply]]) -> Iterator[T]:
    """Give the methods' results in order. The caller can use one while a GPU works on the next."""
    running = _SideBySide(methods)
    while requests := running.requests():
        yield from running.advance(ask(requests))


def all_passes(results: Sequence[Merged]) -> list[Reply]:
    return [reply for merged in results for reply in merged.passes]
