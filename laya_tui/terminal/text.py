"""Draw text and bars in terminal cells. Users' text always goes through `printable`."""

import json
import re
from typing import Any

from rich.cells import cell_len, set_cell_size

# C0 and C1 controls, bidi controls, line separators and lone surrogates.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_EIGHTHS = " ▏▎▍▌▋▊▉"


def printable(text: object, keep: str = "") -> str:
    """Swap each character that a terminal would obey, except those in `keep`, for one visible cell."""

    def picture(match: re.Match[str]) -> str:
        char = match.group()
        if char in keep:
            return char
        return chr(0x2400 + ord(char)) if char < " " else "\ufffd"

    return UNSAFE.sub(picture, str(text))


def dump_json(value: Any, indent: int | None = 2) -> str:
    """Write readable JSON, with every character that a terminal would obey escaped."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return UNSAFE.sub(lambda found: "\n" if found[0] == "\n" else f"\\u{ord(found[0]):04x}", text)


def fit(text: object, width: int) -> str:
    """Make text printable and exactly `width` cells wide, by padding it or cutting it with an ellipsis."""
    shown = printable(str(text)[: 4 * max(width, 0) + 4])
    if cell_len(shown) > width > 0:
        return set_cell_size(shown, width - 1) + "…"
    return set_cell_size(shown, max(width, 0))


def bar(fraction: float, width: int) -> str:
    """Draw a bar in exactly `width` cells, to an eighth of a cell. Give it a background for the track."""
    full, part = divmod(round(min(max(fraction, 0.0), 1.0) * width * 8), 8)
    return ("█" * full + _EIGHTHS[part]).ljust(width)[:width]


def megabytes(size: float) -> str:
    return f"{size / 1e9:.2f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
