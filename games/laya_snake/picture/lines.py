"""Lines of text in named styles, called inks. Plain tuples are cheap to compare and cache."""

import textwrap
from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest

from rich.cells import cell_len

from laya_tui.terminal.text import fit

Run = tuple[str, str]  # text, and an ink such as "muted" or "bold background on warning"
Line = tuple[Run, ...]
Block = Sequence[Line]


@lru_cache(maxsize=1024)
def width_of(line: Line) -> int:
    return sum(cell_len(text) for text, _ in line)


def gap(width: int) -> Line:
    return ((" " * width, "text"),) if width > 0 else ()


def exactly(line: Line, width: int) -> Line:
    """Pad the line, or cut it with an ellipsis."""
    if (spare := width - width_of(line)) >= 0:
        return line + gap(spare)
    kept: list[Run] = []
    for text, ink in line:
        if cell_len(text) >= width:
            return (*kept, (fit(text + "…", width), ink))
        kept.append((text, ink))
        width -= cell_len(text)
    return tuple(kept)


@lru_cache(maxsize=256)
def wrapped(text: str, width: int, ink: str) -> tuple[Line, ...]:
    return tuple(((part, ink),) for part in textwrap.wrap(text, max(1, width)))


def spread(left: Line, right: Line, width: int) -> Line:
    """Put the two at the ends of one line. If both do not fit, `left` is cut."""
    room = width - width_of(right)
    return exactly(left, room) + right if room >= 0 else exactly(right, width)


def centred(line: Line, width: int) -> Line:
    return exactly(gap((width - width_of(line)) // 2) + line, width)


def beside(left: Block, left_width: int, right: Block, right_width: int) -> list[Line]:
    """Join two blocks of those widths, one space apart."""
    return [
        (one or gap(left_width)) + gap(1) + (other or gap(right_width))
        for one, other in zip_longest(left, right, fillvalue=())
    ]


def rule(ends: str, title: Line, note: Line, width: int, ink: str) -> Line:
    """Draw a box's top or bottom edge. The note is left out if both do not fit."""
    left = (("─ ", ink), *title, (" ", ink)) if title else ()
    right = ((" ", ink), *note, (" ─", ink)) if note else ()
    if width_of(left) + width_of(right) > width - 2:
        left, right = exactly(left, min(width_of(left), width - 2)), ()
    fill = "─" * (width - 2 - width_of(left) - width_of(right))
    return ((ends[0], ink), *left, (fill, ink), *right, (ends[1], ink))


def box(title: Line, note: Line, rows: Block, width: int, ink: str = "border") -> list[Line]:
    """Draw a rounded box whose rows have `width - 4` cells."""
    return [
        rule("╭╮", title, note, width, ink),
        *((("│ ", ink), *exactly(row, width - 4), (" │", ink)) for row in rows),
        rule("╰╯", (), (), width, ink),
    ]
