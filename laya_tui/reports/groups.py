"""The report of `groups`."""

from collections.abc import Iterator
from typing import Any

from laya_tui.data.groups import Group, Grouping
from laya_tui.data.sheet import Sheet
from laya_tui.render.words import counted
from laya_tui.reports.blocks import Block, Heading, Item, Items, Span, quote

_EXAMPLES = 3


def blocks(grouping: Grouping, embedder: str) -> Iterator[Block]:
    note = f"of {counted(len(grouping.rows), 'row')}, by {embedder}"
    yield Heading(counted(len(grouping.groups), "group"), note)
    items = []
    for group in _largest_first(grouping):
        size, (_, typical) = grouping.size(group), grouping.typical(group, 1)[0]
        share = Span(f"  {counted(size, 'row')}, {size / len(grouping.rows):.0%}", "accent")
        items.append(Item([quote(group.name, bold=True), share], quote(typical, "muted")))
    yield Items(items)


def as_json(grouping: Grouping, sheet: Sheet, embedder: str) -> dict[str, Any]:
    lines = sheet.rows.lines
    groups = [
        {
            "name": group.name,
            "rows": grouping.size(group),
            "lines": lines[grouping.rows_of(group)].tolist(),
            "typical_lines": [int(lines[row]) for row, _ in grouping.typical(group, _EXAMPLES)],
        }
        for group in _largest_first(grouping)
    ]
    return {"embedder": embedder, "rows": len(grouping.rows), "groups": groups}


def _largest_first(grouping: Grouping) -> list[Group]:
    return sorted(grouping.groups, key=grouping.size, reverse=True)
