"""Run methods side by side, so that each round of all their requests goes to the backend at once.

A method is a generator. It yields the requests that it needs now, is sent their replies, and in the end
returns what they add up to. It never calls a backend, which is what lets methods share packs.
"""

from collections.abc import Callable, Generator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeAlias, TypeVar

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


def together(methods: Sequence[Rounds[T]]) -> Rounds[list[T]]:
    """Advance all the methods by a round at a time, and return their results in order."""
    results: list[Any] = [None] * len(methods)
    to_send: dict[int, Any] = dict.fromkeys(range(len(methods)))  # None starts a generator
    while True:
        asked = {}
        for index, replies in to_send.items():
            try:
                asked[index] = methods[index].send(replies)
            except StopIteration as finished:
                results[index] = finished.value
        if not asked:
            return results
        answered = iter((yield [request for requests in asked.values() for request in requests]))
        to_send = {index: list(islice(answered, len(requests))) for index, requests in asked.items()}


def run(method: Rounds[T], ask: Callable[[list[Request]], list[Reply]]) -> T:
    try:
        requests = next(method)
        while True:
            requests = method.send(ask(requests))
    except StopIteration as finished:
        result: T = finished.value
        return result


def all_passes(results: Sequence[Merged]) -> list[Reply]:
    return [reply for merged in results for reply in merged.passes]
