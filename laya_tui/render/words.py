"""Counts, shares and names, worded alike on every screen and in every report."""

from collections.abc import Sequence

from laya_runtime.checkpoints.catalog import STARTER
from laya_tui.terminal.text import printable


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def some_of(items: Sequence[object], most: int, separator: str = ", ") -> str:
    shown = separator.join(map(str, items[:most]))
    return f"{shown}{separator}…" if len(items) > most else shown


def short(text: str, most: int) -> str:
    return printable(text if len(text) <= most else text[: most - 1] + "…")


def model_name(model: str) -> str:
    return f"{STARTER} (not Laya's weights)" if model == STARTER else printable(model)
