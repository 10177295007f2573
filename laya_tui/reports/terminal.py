"""Draw a report's blocks with Rich, for a command's output and for the screens."""

import sys
from collections.abc import Iterable, Iterator
from typing import assert_never

from rich import table
from rich.console import Console, Group, RenderableType
from rich.text import Text

from laya_tui.reports.blocks import (
    Block,
    Check,
    Facts,
    Heading,
    Item,
    Items,
    Line,
    Meter,
    Meters,
    Paragraph,
    Table,
    Tone,
    spans,
)
from laya_tui.terminal.palette import Palette
from laya_tui.terminal.text import bar, printable

_WIDEST = 100
_NAME_CELLS = 13
_CELLS_BESIDE_A_BAR = 34


def print_report(blocks: Iterable[Block]) -> None:
    screen = Console(highlight=False, file=sys.stdout)
    screen.width = min(screen.width, _WIDEST)
    screen.print(drawn(blocks, screen.width, Palette()))


def drawn(blocks: Iterable[Block], width: int, palette: Palette) -> Group:
    """A blank line parts the blocks, except after a heading and between checks."""
    parts: list[RenderableType] = []
    before: Block | None = None
    for block in blocks:
        if own := list(_parts(block, width, palette)):
            is_joined = isinstance(before, Heading) or (
                isinstance(before, Check) and isinstance(block, Check)
            )
            parts += own if before is None or is_joined else [Text(), *own]
            before = block
    return Group(*parts)


def text_of(line: Line, palette: Palette, tone: Tone | None = None) -> Text:
    text = Text()
    for span in spans(line):
        colour = getattr(palette, shade) if (shade := span.tone or tone) else ""
        text.append(printable(span.text), f"bold {colour}" if span.bold else colour)
    return text


def item_lines(item: Item, width: int, palette: Palette) -> list[Text]:
    lines = [text_of(item.line, palette)]
    if item.detail:
        lines.append(Text("     ") + text_of(item.detail, palette))
    return [_cut(line, width) for line in lines]


def _parts(block: Block, width: int, palette: Palette) -> Iterator[RenderableType]:
    match block:
        case Heading(title, note):
            heading = text_of(title, palette)
            heading.stylize("bold")
            yield heading.append(f"  {note}" if note else "", palette.muted)
        case Paragraph(line, tone):
            yield text_of(line, palette, tone)
        case Facts(facts):
            grid = table.Table.grid()
            grid.add_column(width=_NAME_CELLS, style=palette.muted, no_wrap=True)
            grid.add_column(overflow="fold")
            for fact in facts:
                grid.add_row(Text(fact.name), text_of(fact.value, palette, fact.tone))
            yield from [grid] if facts else []
        case Meters(meters):
            yield from (_meter(meter, width, palette) for meter in meters)
        case Table():
            yield _table(block, palette)
        case Items(items):
            yield from (line for item in items for line in item_lines(item, width, palette))
        case Check(readers="all" | "people"):
            mark = ("✓ ", palette.good) if block.outcome == "passed" else ("✗ ", palette.bad)
            yield Text.assemble(mark, (printable(block.id), "bold"), "  ", text_of(block.message, palette))
            yield from (_cut(Text("    ") + text_of(line, palette), width) for line in block.details)
        case Check():
            pass
        case _:
            assert_never(block)


def _meter(meter: Meter, width: int, palette: Palette) -> Text:
    style = palette.muted if meter.is_baseline else f"bold {palette.text}"
    colour = palette.muted if meter.is_baseline else palette.accent
    cells = max(min(width - _NAME_CELLS - _CELLS_BESIDE_A_BAR, 44), 8)
    name = f"  {meter.name}" if meter.is_baseline else meter.name
    line = Text.assemble(
        (name.ljust(_NAME_CELLS), style),
        (bar(meter.share, cells), f"{colour} on {palette.track}"),
        (f" {meter.share:6.1%}  ", style),
        text_of(meter.note, palette, "muted"),
    )
    return _cut(line, width)


def _table(block: Table, palette: Palette) -> table.Table:
    grid = table.Table(box=None, pad_edge=False, header_style=palette.muted)
    grid.add_column(text_of(block.headings[0], palette), overflow="fold")
    for heading in block.headings[1:]:
        grid.add_column(text_of(heading, palette), justify="right", no_wrap=True)
    for row in block.rows:
        grid.add_row(*(text_of(cell, palette) for cell in row))
    return grid


def _cut(line: Text, width: int) -> Text:
    line.truncate(width, overflow="ellipsis")
    return line
