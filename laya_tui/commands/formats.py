"""The four formats in which `eval` and `drift` print a report."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Annotated

import typer

from laya_runtime.errors import InputError
from laya_tui.reports.blocks import Block
from laya_tui.reports.junit import junit
from laya_tui.reports.markdown import markdown
from laya_tui.reports.terminal import print_report
from laya_tui.terminal import console


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    JUNIT = "junit"


FormatOption = Annotated[Format | None, typer.Option(help="The report's format; text by default.")]


def chosen(format: Format | None, *, json: bool) -> Format:
    if json and format not in (None, Format.JSON):
        raise InputError("Give either --json or --format, not both.")
    return Format.JSON if json else format or Format.TEXT


def print_as(format: Format, blocks: Iterable[Block], as_json: Callable[[], object], command: str) -> None:
    if format is Format.JSON:
        console.print_json(as_json())
    elif format is Format.MARKDOWN:
        print(markdown(blocks))
    elif format is Format.JUNIT:
        print(junit(blocks, command))
    else:
        print()
        print_report(blocks)
