"""The parts that a report is made of. They say what is shown, and each writer decides how."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from laya_runtime.checkpoints.catalog import STARTER
from laya_tui.render.words import model_name, short

Tone: TypeAlias = Literal["text", "muted", "accent", "good", "warning", "bad"]
_LONGEST_QUOTE = 160


@dataclass(frozen=True)
class Span:
    text: str
    tone: Tone | None = None
    bold: bool = False
    is_quote: bool = False
    """Whether this is a user's text, which no format may treat as markup."""


Line: TypeAlias = str | Span | Sequence[str | Span]


def quote(text: object, tone: Tone | None = None, *, bold: bool = False, most: int = _LONGEST_QUOTE) -> Span:
    """A user's text, on one line."""
    return Span(short(" ".join(str(text)[: 4 * most].split()), most), tone, bold, is_quote=True)


def named_model(model: str) -> Span:
    return Span(model_name(model)) if model == STARTER else quote(model)


def spans(line: Line) -> list[Span]:
    parts = [line] if isinstance(line, str | Span) else line
    return [Span(part) if isinstance(part, str) else part for part in parts]


@dataclass(frozen=True)
class Heading:
    title: Line
    note: str = ""


@dataclass(frozen=True)
class Paragraph:
    line: Line
    tone: Tone | None = None


@dataclass(frozen=True)
class Fact:
    name: str
    """An empty name carries on the fact above."""
    value: Line
    tone: Tone | None = None


@dataclass(frozen=True)
class Facts:
    facts: Sequence[Fact]


@dataclass(frozen=True)
class Meter:
    name: str
    share: float
    note: Line = ""
    is_baseline: bool = False
    """A baseline belongs to the figure above it."""


@dataclass(frozen=True)
class Meters:
    meters: Sequence[Meter]


@dataclass(frozen=True)
class Table:
    """Each row has a name, and then figures."""

    headings: Sequence[Line]
    rows: Sequence[Sequence[Line]]


@dataclass(frozen=True)
class Item:
    line: Line
    detail: Line = ""


@dataclass(frozen=True)
class Items:
    """A list whose lines may be cut to fit."""

    items: Sequence[Item]


@dataclass(frozen=True)
class Check:
    """Something that passes or fails. JUnit has a test for each, and nothing else."""

    suite: str
    id: str
    name: str
    outcome: Literal["passed", "failed", "skipped", "error"]
    message: Line
    details: Sequence[Line] = ()
    readers: Literal["all", "people", "junit"] = "all"
    """People are spared what other blocks tell them, and JUnit a summary of its other tests."""


Block: TypeAlias = Heading | Paragraph | Facts | Meters | Table | Items | Check
