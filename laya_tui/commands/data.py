"""The flags that say how to read a data set, and what a command says about the rows that it read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from laya_runtime.errors import InputError
from laya_runtime.specification.data import Source
from laya_tui.document.document import Document
from laya_tui.render.words import counted, some_of
from laya_tui.terminal import console
from laya_tui.terminal.text import printable

if TYPE_CHECKING:  # the workbench takes these flags too, and must not wait for the readers
    from laya_tui.data.arrays import Ints
    from laya_tui.data.rows import BadRow
    from laya_tui.data.selection import Selection
    from laya_tui.data.sheet import Sheet as DataSheet

KINDS = "CSV, TSV, JSON Lines, JSON, Excel, Parquet, fastText, mail, or one state a line"
SHOWN_BAD_ROWS = 20
_SHOWN_LABELS = 10
_SETTINGS = [field.name for field in fields(Source) if field.name != "path"]


def _option(help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Data set", show_default=False, **more)


TextColumn = Annotated[str | None, _option("The column of states; guessed when plain.", metavar="NAME")]
StateColumns = Annotated[
    str | None, _option("Build each state from these columns: subject,body or message=text.", metavar="A,B")
]
LabelColumn = Annotated[
    str | None,
    _option("The column of right answers, or ID=NAME,… by question; guessed when plain.", metavar="NAME"),
]
Sheet = Annotated[str | None, _option("The sheet of an Excel workbook.", metavar="NAME")]
Header = Annotated[
    bool | None, _option("Whether a row names the columns; guessed when plain.", "--header/--no-header")
]
Limit = Annotated[int | None, _option("Use only the first N labelled rows.", metavar="N", min=1)]
Sample = Annotated[
    int | None, _option("Use N labelled rows drawn at random, the same each time.", metavar="N", min=1)
]


def read_source(path: Path, document: Document | None, flags: Mapping[str, Any]) -> Source:
    """`flags` are a command's parameters. The file that `--questions` names may remember the rest."""
    settings = {name: flags[name] for name in _SETTINGS if flags.get(name) is not None}
    if "state_columns" in settings:
        settings["state_columns"] = tuple(filter(None, map(str.strip, settings["state_columns"].split(","))))
        if not settings["state_columns"]:
            raise InputError("--state-columns needs the names of columns, such as subject,body.")
    folder = Path(flags.get("questions") or "").parent
    return Source(path, **settings).with_remembered(document.data if document else None, folder)


def refuse_data_flags(flags: Mapping[str, Any], need: str) -> None:
    """For a command that has no data set to read this time."""
    for name in _SETTINGS:
        if name != "encoding" and flags.get(name) is not None:
            flag = "no-header" if flags[name] is False else name.replace("_", "-")
            raise InputError(f"--{flag} needs {need}.")


def read_labelled(
    path: Path, document: Document | None, flags: Mapping[str, Any]
) -> tuple[Document, Selection]:
    """Say how the file was read, and account for every row. With no document, one is made for the data."""
    from laya_tui.data.label_question import open_without_questions
    from laya_tui.data.selection import select_labelled
    from laya_tui.data.sheet import open_sheet

    if path.suffix.lower() in (".yaml", ".yml"):
        raise InputError(f"{path} is not a data set. To check its own cases, give no other questions.")
    source = read_source(path, document, flags)
    if document is None:
        sheet, document = open_without_questions(source)
    else:
        sheet = open_sheet(source, document, document.checked_questions())
    console.say(sheet.description)
    say_if_model_is_replaced(sheet, flags.get("model") or document.model)
    if unasked := sheet.labels_without_nouls:
        console.say(f"No noul asks about these labels: {some_of(unasked, _SHOWN_LABELS)}.")
    for loss in sheet.saved.losses(sheet.rows):
        console.say(loss)
    for id in (each.id for each in document.questions if sheet.saved.places_on(each)):
        console.say(
            f"{sheet.saved.name} gives the levels of {id} by place, so they would not follow a change of its "
            "scale. Open the data set in the workbench once, which saves them by name."
        )
    selection = select_labelled(
        sheet, document.questions, limit=flags.get("limit"), sample=flags.get("sample")
    )
    account = selection.account
    console.say(f"{account}.")
    say_bad_rows(account.bad, "left out")
    say_bad_rows(account.bad_labels, "used for the other questions", "label")
    if account.stopped_at_limit:
        console.say(
            f"--limit takes the first rows, which can mislead in a sorted file. "
            f"--sample {account.used} draws them at random."
        )
    return document, selection


def read_unlabelled(sheet: DataSheet) -> Ints:
    """Say how the file was read and which rows are bad, and give the other rows `in_fair_order`."""
    import numpy as np

    from laya_tui.data.rows import BadRow
    from laya_tui.runs.grouping import in_fair_order

    console.say(sheet.description)
    every = np.arange(len(sheet))
    order = in_fair_order(sheet, every)
    states = (sheet.state(sheet.rows[row]) for row in np.setdiff1d(every, order).tolist())
    say_bad_rows([state for state in states if isinstance(state, BadRow)], "left out")
    return order


def say_if_model_is_replaced(sheet: DataSheet, model: str | None) -> None:
    if model and any(sheet.own_model(row) not in (None, model) for row in sheet.dataset.sample):
        console.say(f"{model} answers in place of each row's own model.")


def say_bad_rows(bad: Sequence[BadRow], fate: str, noun: str = "row") -> None:
    if bad:
        more = [f"and {len(bad) - SHOWN_BAD_ROWS:,} more"] if len(bad) > SHOWN_BAD_ROWS else []
        lines = [f"{counted(len(bad), f'bad {noun}')}, {fate}:", *map(printable, bad[:SHOWN_BAD_ROWS]), *more]
        console.say("\n  ".join(lines))
