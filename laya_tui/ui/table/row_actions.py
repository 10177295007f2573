"""Take labelled rows out of the open table: one as a pinned case, or all as a new file."""

import os
from functools import partial
from pathlib import Path

from laya_runtime.errors import InputError
from laya_runtime.specification.settings import Case
from laya_tui.data.write import export_labels
from laya_tui.evaluation.cases import with_case
from laya_tui.table.labels import LOCK
from laya_tui.ui.dialogs import PathPrompt
from laya_tui.ui.workspace import Workspace


def pin_row(workspace: Workspace) -> None:
    """A case from a row expects that row's labels, and no answer that nobody has looked at."""
    live, document = workspace.table, workspace.document
    row = live.listing.cursor if live else None
    example = live.example(row) if live and row is not None else None
    if example is None:
        raise InputError("A row is pinned with its labels, and this one has none. Press enter to label it.")
    questions = {str(question.id): question for question in document.questions}
    expect = {id: document.case_label(questions[id], option) for id, option in example.truth.items()}
    workspace.edit(with_case(document, Case(example.state, expect)), undoable=True)
    workspace.tell("Pinned with " + ", ".join(f"{id}: {label}" for id, label in expect.items()) + ".")


def export(workspace: Workspace) -> None:
    if workspace.table is None:
        return
    table = workspace.table.table

    def write(path: Path) -> None:
        if os.path.lexists(path):
            raise InputError(f"{path} already exists. Choose another name.")
        with LOCK:
            count = export_labels(table.dataset, table.saved, table.label_columns, path)
        workspace.tell(f"Wrote {path.name}, with your labels on {count:,} of its rows.")

    data = table.dataset.path
    suggested = data.with_name(f"{data.name.partition('.')[0]}-labelled.csv")
    prompt = PathPrompt(
        "Write the table with its labels: .csv, .tsv or .jsonl",
        str(suggested),
        suffixes=(".csv", ".tsv", ".jsonl"),
    )
    prompt.ask(workspace.app, lambda path: workspace.attempt(partial(write, path)))
