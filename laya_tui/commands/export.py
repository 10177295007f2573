"""`laya-tui export`."""

from pathlib import Path
from typing import Annotated

import typer

from laya_tui.commands import common, data
from laya_tui.data.export import export_columns, export_labels
from laya_tui.data.labels_file import LabelsFile
from laya_tui.data.read import open_dataset
from laya_tui.data.rows import BAD_COLUMN
from laya_tui.document.document import Document
from laya_tui.terminal import console


def export(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="The data set that was labelled.", metavar="DATA")],
    output: Annotated[
        Path, typer.Option(help="A .csv, .tsv or .jsonl file; - for JSON Lines on stdout.", metavar="OUT")
    ],
    questions: common.QuestionsFile = None,
    preset: common.Preset = None,
    label_column: data.LabelColumn = None,
    sheet: data.Sheet = None,
    header: data.Header = None,
    encoding: common.Encoding = None,
) -> None:
    """Write a copy of a data set with the labels that were given in the workbench merged in."""
    document = common.read_questions(questions, preset, encoding) if questions or preset else Document()
    source = data.read_source(file, document, context.params)
    dataset = open_dataset(source, document.ids)
    saved = LabelsFile(file, dataset.columns).saved
    columns, tagged_ids = export_columns(dataset, saved, source, document.questions)
    labelled, bad = export_labels(dataset, saved, columns, tagged_ids, output)
    data.say_bad_rows(bad, f"kept and marked in {BAD_COLUMN}")
    for loss in saved.losses(dataset.read()):
        console.say(loss)
    console.say(f"{file.name} ({dataset.description}): merged the saved labels of {labelled:,} rows.")
