"""Frames as an asciicast, version 2."""

import json
from collections.abc import Iterable, Iterator

from rich.style import Style

from laya_snake.picture.lines import Block
from laya_snake.picture.palette import paint_of


def _ansi(text: str, ink: str) -> str:
    paint = paint_of(ink)
    return Style(color=paint.colour, bgcolor=paint.background, bold=paint.bold).render(text)


def cast(frames: Iterable[Block], times: list[float], size: tuple[int, int], title: str) -> Iterator[bytes]:
    """`times` has each frame's start, and then the end. A frame writes only the lines that changed."""

    def record(value: object) -> bytes:
        return json.dumps(value, ensure_ascii=False).encode() + b"\n"

    yield record({"version": 2, "width": size[0], "height": size[1], "title": title})
    yield record([0.0, "o", "\x1b[?25l\x1b[2J"])
    shown: Block = ()
    for time, lines in zip(times, frames, strict=False):
        changes = (
            f"\x1b[{row + 1};1H" + "".join(_ansi(*run) for run in line)
            for row, line in enumerate(lines)
            if not shown or line != shown[row]
        )
        yield record([round(time, 4), "o", "".join(changes)])
        shown = lines
    yield record([round(times[-1], 4), "o", "\x1b[?25h"])
