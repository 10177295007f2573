"""Write a report's blocks as Markdown, for a pull request.

Every text of the user's stands in a code span, the one place where a forge makes no link, mention or markup.
"""

import re
from collections.abc import Iterable, Sequence
from typing import assert_never

from laya_tui.reports.blocks import (
    Block,
    Check,
    Facts,
    Heading,
    Items,
    Line,
    Meters,
    Paragraph,
    Table,
    quote,
    spans,
)
from laya_tui.terminal.text import printable


def markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def _block(block: Block) -> str:
    match block:
        case Heading(title, note):
            return f"### {_line(title)} {note}".strip()
        case Paragraph(line):
            return _line(line)
        case Facts(facts):
            return "\n".join(
                f"- {each.name}: {_line(each.value)}" if each.name else f"  - {_line(each.value)}"
                for each in facts
            )
        case Meters(meters):
            return "\n".join(
                f"{'  ' if each.is_baseline else ''}- {each.name}: {each.share:.1%}"
                + (f" ({_line(each.note)})" if each.note else "")
                for each in meters
            )
        case Table(headings, rows):
            rule = "|---|" + "--:|" * (len(headings) - 1)
            return "\n".join([_row(headings), rule, *map(_row, rows)])
        case Items(items):
            return "\n".join(
                "- " + ": ".join(filter(None, map(_line, (each.line, each.detail)))) for each in items
            )
        case Check(readers="all" | "people"):
            mark = "✅" if block.outcome == "passed" else "❌"
            details = "".join(f"\n- {_line(line)}" for line in block.details)
            return f"{mark} {_line(quote(block.id))}, {_line(block.message)}\n{details}".strip()
        case Check():
            return ""
        case _:
            assert_never(block)


def _line(line: Line) -> str:
    return "".join(_code(span.text) if span.is_quote else printable(span.text) for span in spans(line))


def _code(text: str) -> str:
    """The fence is longer than any run of backticks in the text."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"{fence}{text or ' '}{fence}"


def _row(cells: Sequence[Line]) -> str:
    """A bar would end the cell even inside a code span."""
    return "| " + " | ".join(_line(cell).replace("|", "\\|") for cell in cells) + " |"
