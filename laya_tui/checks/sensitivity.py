"""Remove one sentence or field at a time, and measure how far the answer moves."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from laya_runtime.answer import Answer
from laya_runtime.questions import State, state_text
from laya_tui.answering.outcome import Asker

MAX_PARTS = 48
_BREAK = re.compile(r"(?<=[.!?])\s+(?=\S)|(?<=[。！？])(?=\S)|(?<=\n)(?=\S)")


@dataclass(frozen=True)
class Part:
    field: str
    """The field that the part comes from. It is empty when the state is plain text."""
    text: str
    without: State


@dataclass(frozen=True)
class Effect:
    field: str
    text: str
    support: float
    """How much the winning option's probability falls without this part; negative if it rises."""
    winner: int
    """The option that wins without this part."""


def effects(asker: Asker, answer: Answer) -> Iterator[Effect]:
    for part in parts(asker.document.state_as_read):
        (other,) = asker.ask(part.without, [answer.question])
        yield Effect(part.field, part.text, answer.top - other.probabilities[answer.winner], other.winner)


def parts(state: Any) -> Iterator[Part]:
    """Split the state into at most about `MAX_PARTS` parts, joining neighbours if there are more."""
    if isinstance(state, str):
        yield from (Part("", text, rest) for text, rest in _sentences(state, MAX_PARTS))
        return
    keys = list(state) if isinstance(state, dict) else list(range(len(state)))
    for group in _groups(keys, MAX_PARTS):
        key, value = group[0], state[group[0]]
        name = str(key) if isinstance(state, dict) else f"turn {key + 1}"
        if len(group) == 1 and isinstance(value, str) and _BREAK.search(value.strip()):
            for text, rest in _sentences(value, max(MAX_PARTS // len(keys), 1)):
                changed = state.copy()
                changed[key] = rest
                yield Part(name, text, changed)
        else:
            changed = state.copy()
            for gone in reversed(group):
                del changed[gone]
            text = " ".join("null" if state[k] is None else state_text(state[k]) for k in group)
            if len(group) > 1:
                name += f" and {len(group) - 1} more"
            yield Part(name, text, changed)


def _sentences(text: str, most: int) -> Iterator[tuple[str, str]]:
    """Yield each sentence, and the text without it."""
    edges = sorted({0, *(found.end() for found in _BREAK.finditer(text)), len(text)})
    for group in _groups(list(range(len(edges) - 1)), most):
        start, end = edges[group[0]], edges[group[-1] + 1]
        yield text[start:end], (text[:start] + text[end:]).strip()


def _groups(items: list[Any], most: int) -> list[list[Any]]:
    size = max(math.ceil(len(items) / most), 1)
    return [items[start : start + size] for start in range(0, len(items), size)]
