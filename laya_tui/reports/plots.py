"""A report's charts, as lines of Rich text that fit a given size."""

import math
from bisect import bisect_left
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from laya_tui.runs.calibration import BINS
from laya_tui.runs.figures import Figures
from laya_tui.runs.thresholds import Cutoff
from laya_tui.terminal.palette import Palette
from laya_tui.terminal.text import fit

_RISING = " ▁▂▃▄▅▆▇█"
_AXIS = 8


@dataclass(frozen=True)
class _Column:
    value: float = 0.0
    style: str = ""
    mark: float | None = None
    """A level to compare the value with."""


def reliability(figures: Figures, width: int, height: int, palette: Palette) -> list[Text]:
    """Accuracy by top probability. A calibrated question's bars end at their marks."""
    each = max(min((width - _AXIS) // BINS, 10), 2)
    columns, counts = [_Column()] * (each * BINS), [" " * each] * BINS
    for found in figures.bins:
        number = round(found.low * BINS)
        style = palette.warning if found.confidence - found.accuracy > 0.1 else palette.primary
        columns[number * each : (number + 1) * each - 1] = [
            _Column(found.accuracy, style, found.confidence)
        ] * (each - 1)
        counts[number] = _short(found.rows).center(each - 1)[: each - 1] + " "
    ticks = {number * each: f"{number / BINS:.1f}" for number in range(0, BINS, 1 if each > 3 else 2)}
    return [
        _title("Accuracy by top probability", "╌ if calibrated", palette),
        *_chart(columns, height - 4, 0.0, ticks, palette),
        _axis("", ticks, palette),
        Text("rows".ljust(_AXIS) + "".join(counts), palette.muted),
    ]


def coverage(
    figures: Figures, chosen: Cutoff | None, target: float, width: int, height: int, palette: Palette
) -> list[Text]:
    """Accuracy of the rows acted on, as a falling threshold lets ever more in. An arrow marks `chosen`."""
    cells = max(min(width - _AXIS - 1, 140), 10)
    covered = [cutoff.coverage for cutoff in figures.curve]
    cutoffs: list[Cutoff | None] = []
    for cell in range(cells):
        at = bisect_left(covered, (cell + 0.5) / cells)
        cutoffs.append(figures.curve[at] if at < len(covered) else None)  # cut rows are never acted on
    cursor = max(round(chosen.coverage * cells) - 1, 0) if chosen else None
    if cursor is not None:
        cutoffs[cursor] = chosen
    columns = []
    for cell, cutoff in enumerate(cutoffs):
        style = palette.muted
        if cursor is not None and cell <= cursor:
            style = palette.text if cell == cursor else palette.accent
        columns.append(_Column(cutoff.accuracy, style, target) if cutoff else _Column(mark=target))
    lowest = min([target, *(cutoff.accuracy for cutoff in cutoffs if cutoff)])
    floor = max(0.0, math.floor(lowest * 5 - 0.25) / 5)

    ticks = range(0, cells - 5, max(cells // 8, 8))
    thresholds = {cell: _tick(cutoff.threshold) for cell in ticks if (cutoff := cutoffs[cell])}
    chart = _chart(columns, height - 5, floor, thresholds, palette, labelled=target)
    pointer = Text()
    if chosen and cursor is not None:
        name = f"{chosen.threshold:g}"
        fits_after = cursor + len(name) + 2 <= cells
        before = cursor if fits_after else max(cursor - len(name) - 1, 0)
        pointer = Text(" " * (_AXIS + before) + (f"▲ {name}" if fits_after else f"{name} ▲"), "bold")
    return [
        _title("Accuracy by threshold", f"╌ target {target:.0%}", palette),
        *chart,
        pointer,
        _axis("act at", thresholds, palette),
        _axis(
            "rows", {cell: f"{cutoff.coverage:.0%}" for cell in ticks if (cutoff := cutoffs[cell])}, palette
        ),
    ]


def confusion(
    figures: Figures, marked: tuple[int, int], most: int, width: int, palette: Palette
) -> list[Text]:
    """The matrix, for `most` options at most: those of the marked cell, and then the most confused.

    Each cell that holds rows has its label and answer in its style's `meta`, for a click to find.
    """
    matrix = figures.score.confusion
    names = [figures.score.question.display_name(option)[:200] for option in range(len(matrix))]
    errors = matrix - np.diag(matrix.diagonal())
    most_confused = np.argsort(-(errors.sum(axis=0) + errors.sum(axis=1)), kind="stable").tolist()

    name_width = min(max(map(cell_len, names)), max(width // 3, 8))
    room = width - name_width - 16
    each = max(len(str(matrix.sum(axis=1).max())) + 2, 4)
    count = min(most, max(room // each - 1, 2))
    shown = sorted(list(dict.fromkeys([*marked, *most_confused]))[:count])
    headings = [str(number) for number in range(1, len(shown) + 1)]
    is_partial = len(shown) < len(matrix)
    if is_partial:
        headings.append("rest")
    else:
        each = min(room // len(shown), 8)

    note = f"{len(shown)} of {len(matrix)} options" if is_partial else ""
    across = "".join(heading.center(each) for heading in headings)
    lines = [
        _title("Labels down, answers across", note, palette),
        Text(" " * (name_width + 4) + across + "  recall", palette.muted),
    ]
    for number, label in enumerate(shown, 1):
        total = int(matrix[label].sum())
        line = Text.assemble((f"{number:2} ", palette.muted), fit(names[label], name_width), " ")
        for answer in shown:
            style = Style.parse(palette.muted)
            if rows := int(matrix[label, answer]):
                style = Style.parse(palette.good if answer == label else palette.bad)
                style += Style(reverse=(label, answer) == marked, meta={"cell": (label, answer)})
            line.append(str(rows or "·").center(each), style)
        if is_partial:
            line.append(str(total - matrix[label, shown].sum() or "·").center(each), palette.muted)
        line.append(f"{matrix[label, label] / total:8.0%}" if total else "", palette.muted)
        lines.append(line)
    for line in lines:
        line.truncate(width)
    return lines


def _chart(
    columns: Sequence[_Column],
    height: int,
    floor: float,
    marks: Container[int],
    palette: Palette,
    labelled: float | None = None,
) -> list[Text]:
    """`height` lines of columns from `floor` to 1, then an axis with a tick under each of `marks`.

    The level `labelled` gets a tick of its own.
    """
    height = max(height // 4, 1) * 4  # so that the ticks fall on round numbers

    def level(value: float) -> float:
        return round((value - floor) / (1 - floor) * height, 6)

    def line_of(value: float) -> int:
        """A line stands for the values up to and including its tick."""
        return max(math.ceil(level(value)) - 1, 0)

    ticks = {line_of(value): value for value in np.linspace(floor, 1, 5)[1:]}
    if labelled is not None:
        ticks[line_of(labelled)] = labelled
    lines = []
    for at in reversed(range(height)):
        edge = f"{ticks[at]:.0%} ┤" if at in ticks else "│"
        line = Text.assemble((edge.rjust(_AXIS), palette.muted))
        for column in columns:
            eighths = round(min(max(level(column.value) - at, 0), 1) * 8)
            if column.mark is not None and at == line_of(column.mark):
                reaches_it = column.value >= column.mark
                line.append("╌", f"{column.style} reverse" if reaches_it else palette.text)
            else:
                line.append(_RISING[eighths], column.style)
        lines.append(line)
    axis = "".join("┬" if at in marks else "─" for at in range(len(columns)))
    return [*lines, Text(f"{floor:.0%} └".rjust(_AXIS) + axis, palette.muted)]


def _axis(name: str, ticks: Mapping[int, str], palette: Palette) -> Text:
    axis = ""
    for at, tick in sorted(ticks.items()):
        axis = axis.ljust(at) + tick
    return Text(name.ljust(_AXIS) + axis, palette.muted)


def _title(title: str, note: str, palette: Palette) -> Text:
    return Text.assemble((title, f"bold {palette.text}"), (f"   {note}", palette.muted))


def _tick(threshold: float) -> str:
    """Sure models crowd just below 1, where two decimals would tell no thresholds apart."""
    return f"{threshold:.2f}" if threshold < 0.99 else f"{threshold:g}"


def _short(count: int) -> str:
    return str(count) if count < 10_000 else f"{count // 1000}k"
