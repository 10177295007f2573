"""Draw in square pixels on a terminal. A character is one pixel wide and two high."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise

from laya_snake.picture.lines import Line, Run

Place = tuple[int, int]  # a character's column and row

_BACKGROUNDS = ("surface", "trap")  # drawn as spaces, so that a terminal with no colour leaves them blank
_CORNERS = {
    frozenset({(0, 1), (1, 0)}): "╭",
    frozenset({(0, 1), (-1, 0)}): "╮",
    frozenset({(0, -1), (1, 0)}): "╰",
    frozenset({(0, -1), (-1, 0)}): "╯",
}


@dataclass(frozen=True, slots=True)
class Canvas:
    """Rows of coloured pixels, under rows of characters. Whatever falls outside the canvas is left out."""

    pixels: list[list[str]]
    characters: list[list[Run | None]]

    @classmethod
    def blank(cls, width: int, height: int) -> "Canvas":
        """Make a canvas of that many pixels. An odd height leaves half a row of the page's colour."""
        pixels = [["surface"] * width for _ in range(height)]
        if height % 2:
            pixels.append(["background"] * width)
        return cls(pixels, [[None] * width for _ in range(len(pixels) // 2)])

    def copy(self) -> "Canvas":
        return Canvas([row.copy() for row in self.pixels], [row.copy() for row in self.characters])

    def fill(self, x: int, y: int, width: int, height: int, colour: str) -> None:
        """Colour a rectangle of pixels, and erase the characters over it."""
        left, right = max(x, 0), min(x + width, len(self.pixels[0]))
        if left < right:
            for row in range(max(y, 0), min(y + height, len(self.pixels))):
                self.pixels[row][left:right] = [colour] * (right - left)
                self.characters[row // 2][left:right] = [None] * (right - left)

    def write(self, place: Place, text: str, colour: str) -> None:
        start, row = place
        if 0 <= row < len(self.characters):
            for column, character in enumerate(text, start):
                if 0 <= column < len(self.pixels[0]):
                    self.characters[row][column] = character, colour

    def trace(self, places: Sequence[Place], colour: str) -> None:
        """Draw a thin line through the places, each of which shares a row or a column with the next."""
        for (x, y), (next_x, next_y) in pairwise(places):
            if y == next_y:
                self.write((min(x, next_x), y), "─" * (abs(next_x - x) + 1), colour)
            else:
                for row in range(min(y, next_y), max(y, next_y) + 1):
                    self.write((x, row), "│", colour)
        for before, place, after in zip(places, places[1:], places[2:], strict=False):
            if corner := _CORNERS.get(frozenset({_towards(place, before), _towards(place, after)})):
                self.write(place, corner, colour)

    def lines(self) -> list[Line]:
        rows = zip(self.pixels[::2], self.pixels[1::2], self.characters, strict=True)
        return [_line(tuple(upper), tuple(lower), tuple(characters)) for upper, lower, characters in rows]


def _towards(start: Place, end: Place) -> tuple[int, int]:
    (x, y), (end_x, end_y) = start, end
    return (end_x > x) - (end_x < x), (end_y > y) - (end_y < y)


@lru_cache(maxsize=512)
def _line(upper: tuple[str, ...], lower: tuple[str, ...], characters: tuple[Run | None, ...]) -> Line:
    """Join a row into as few runs as possible, since every run costs the terminal an escape sequence."""
    runs: list[Run] = []
    for (text, ink), same in groupby(map(_character, upper, lower, characters)):
        text *= len(list(same))
        if runs and _background(runs[-1][1]) == _background(ink):
            last_text, last_ink = runs[-1]
            if text.isspace() or last_text.isspace() or ink == last_ink:
                runs[-1] = last_text + text, last_ink if text.isspace() else ink
                continue
        runs.append((text, ink))
    return tuple(runs)


def _background(ink: str) -> str:
    return ink.partition(" on ")[2]


@lru_cache(maxsize=1024)
def _character(upper: str, lower: str, written: Run | None) -> Run:
    if written:
        text, colour = written
        return text, f"{colour} on {upper}"
    if upper == lower:
        return (" ", f"text on {upper}") if upper in _BACKGROUNDS else ("█", f"{upper} on surface")
    if upper in _BACKGROUNDS and lower != "background":
        return "▄", f"{lower} on {upper}"
    return "▀", f"{upper} on {lower}"
