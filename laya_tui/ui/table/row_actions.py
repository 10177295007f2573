"""Take labelled rows out of the open table: one as a pinned case, or all as a new file."""

import os
from functools import partial
from pathlib import Path

from laya_runtime.errors import InputError
from laya_tui.data.export import export_labels
from laya_tui.data.labels import label_of
from laya_tui.document.cases import case_of, with_case
from laya_tui.render.words import counted
from laya_tui.ui.dialogs import PathPrompt
from laya_tui.ui.workspace import Workspace


def pin_row(workspace: Workspace) -> None:
    """A case from a row expects that row's labels, and no answer that nobody has looked at."""
    live, document, expected = workspace.table, workspace.document, []
    if live and live.listing.cursor is not None:
        row = live.sheet.rows[live.listing.cursor]
        labels = ((question, label_of(live.sheet, row, question)) for question in document.questions)
        options = ((question, label.option_of(question)) for question, label in labels if label)
        expected = [(question, option) for question, option in options if option is not None]
    if not expected or not document.state:
        raise InputError("A row is pinned with its labels, and this one has none. Press enter to label it.")
    case = case_of(document, document.state, expected)
    workspace.edit(with_case(document, case), undoable=True)
    workspace.tell("Pinned with " + ", ".join(f"{id}: {label}" for id, label in case.expect.items()) + ".")


def export(workspace: Workspace) -> None:
    if workspace.table is None:
        return
    sheet = workspace.table.sheet

    def write(path: Path) -> None:
        if os.path.lexists(path):
            raise InputError(f"{path} already exists. Choose another name.")
        count, bad = export_labels(sheet.dataset, sheet.saved, sheet.label_columns, sheet.tagged_ids, path)
        marked = f" It marks {counted(len(bad), 'bad row')}, such as {bad[0]}." if bad else ""
        workspace.tell(f"Wrote {path.name}, with your labels on {count:,} of its rows.{marked}")

    data = sheet.dataset.path
    suggested = data.with_name(f"{data.name.partition('.')[0]}-labelled.csv")
    prompt = PathPrompt(
        "Write the table with its labels: .csv, .tsv or .jsonl",
        str(suggested),
        suffixes=(".csv", ".tsv", ".jsonl"),
    )
    prompt.ask(workspace.app, lambda path: workspace.attempt(partial(write, path)))
