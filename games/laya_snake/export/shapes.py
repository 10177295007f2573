"""Block and box characters as geometry, so that a picture has no seams whatever the font."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rich.cells import cell_len

from laya_snake.picture.lines import Line
from laya_snake.picture.palette import Paint, colours, paint_of

CELL_WIDTH, CELL_HEIGHT, MARGIN = 8, 16, 12
FONT_SIZE, BASELINE = 13.3, 12
PAGE = colours(dark=True)["background"]

Rect = tuple[int, int, int, int]  # x, y, width, height

_LEFT, _RIGHT, _UP, _DOWN = (0, 8, 5, 1), (4, 8, 4, 1), (4, 0, 1, 9), (4, 8, 1, 8)
_SHAPES: dict[str, tuple[Rect, ...]] = {
    **{block: ((0, 16 - 2 * eighths, 8, 2 * eighths),) for eighths, block in enumerate("▁▂▃▄▅▆▇█", 1)},
    "▌": ((0, 0, 4, 16),),
    "▀": ((0, 0, 8, 8),),
    "▖": ((0, 8, 4, 8),),
    "▟": ((4, 0, 4, 8), (0, 8, 8, 8)),
    "▙": ((0, 0, 4, 8), (0, 8, 8, 8)),
    "▜": ((0, 0, 8, 8), (4, 8, 4, 8)),
    "▛": ((0, 0, 8, 8), (0, 8, 4, 8)),
    "─": ((0, 8, 8, 1),),
    "━": ((0, 7, 8, 3),),
    "╸": ((0, 7, 4, 3),),
    "│": (_UP, _DOWN),
    "├": (_UP, _DOWN, _RIGHT),
    "┤": (_UP, _DOWN, _LEFT),
    "╭": ((6, 8, 2, 1), (5, 9, 1, 1), (4, 10, 1, 6)),
    "╮": ((0, 8, 3, 1), (3, 9, 1, 1), (4, 10, 1, 6)),
    "╰": ((6, 8, 2, 1), (5, 7, 1, 1), (4, 0, 1, 7)),
    "╯": ((0, 8, 3, 1), (3, 7, 1, 1), (4, 0, 1, 7)),
    "·": ((3, 7, 2, 2),),
    "˙": ((3, 3, 2, 2),),
}
_PIECES = re.compile(f"[^ {''.join(_SHAPES)}]+|.")


@dataclass(frozen=True, slots=True)
class Fill:
    rect: Rect
    colour: str


@dataclass(frozen=True, slots=True)
class Word:
    x: int
    text: str
    paint: Paint


def page_size(columns: int, rows: int) -> tuple[int, int]:
    return columns * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN


def of(line: Line) -> Iterator[Fill | Word]:
    """Yield the line's shapes in drawing order, measured from its top left corner."""
    x = 0
    for text, ink in line:
        paint = paint_of(ink)
        if text and paint.background != PAGE:
            yield Fill((x, 0, cell_len(text) * CELL_WIDTH, CELL_HEIGHT), paint.background)
        for piece in _PIECES.findall(text):
            for left, top, width, height in _SHAPES.get(piece, ()):
                yield Fill((x + left, top, width, height), paint.colour)
            if piece not in _SHAPES and piece != " ":
                yield Word(x, piece, paint)
            x += cell_len(piece) * CELL_WIDTH
