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
from laya_tui.terminal import console

if TYPE_CHECKING:  # the workbench takes these flags too, and must not wait for the readers
    from laya_tui.data.examples import Labelled
    from laya_tui.data.labels_file import LabelsFile
    from laya_tui.data.rows import BadRow, Dataset

KINDS = "CSV, TSV, JSON Lines, JSON, Excel, Parquet, or one state a line"
SHOWN_BAD_ROWS = 20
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


def read_labelled(path: Path, document: Document | None, flags: Mapping[str, Any]) -> Labelled:
    """Say how the file was read, and account for every row."""
    from laya_tui.data.examples import load_examples

    if path.suffix.lower() in (".yaml", ".yml"):
        raise InputError(f"{path} is not a data set. To check its own cases, give no other questions.")
    source = read_source(path, document, flags)
    labelled = load_examples(source, document, limit=flags.get("limit"), sample=flags.get("sample"))
    table, examples = labelled.table, labelled.examples
    own = ", and each row's own questions" if examples.rows[0].own_questions else ""
    console.say(table.description + own)
    console.say(f"{examples.account}.")
    _say_bad_rows(examples.bad, "left out")
    _say_bad_rows(examples.bad_labels, "used for the other questions", "label")
    say_lost_labels(table.dataset, table.saved)
    if examples.stopped_at_limit:
        console.say(
            f"--limit takes the first rows, which can mislead in a sorted file. "
            f"--sample {len(examples.rows)} draws them at random."
        )
    return labelled


def say_lost_labels(dataset: Dataset, saved: LabelsFile) -> None:
    if saved.damaged_lines:
        lines = ", ".join(map(str, saved.damaged_lines[:SHOWN_BAD_ROWS]))
        console.say(f"{saved.path.name} has lines that are not labels, which were skipped: {lines}.")
    if unmatched := saved.count_unmatched(dataset.read()):
        console.say(f"{saved.path.name} has labels of rows that were since edited or removed: {unmatched:,}.")


def _say_bad_rows(bad: Sequence[BadRow], fate: str, noun: str = "row") -> None:
    from laya_tui.render.report_text import bad_rows, counted

    if bad:
        console.say(
            "\n  ".join([f"{counted(len(bad), f'bad {noun}')}, {fate}:", *bad_rows(bad, SHOWN_BAD_ROWS)])
        )
