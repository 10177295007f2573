"""`laya-tui drift`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from laya_tui.answering.models import Models
from laya_tui.commands import common, data, fitting, formats
from laya_tui.commands.progress import status_line
from laya_tui.data.sheet import open_sheet
from laya_tui.reports import drift as report
from laya_tui.runs.drift import FEWEST_ROWS, LEAST_SHIFT, Side, embedder_of_file, measure_drift
from laya_tui.runs.grouping import RowEmbedder
from laya_tui.runs.learning import suited_embedder
from laya_tui.storage.answer_cache import with_cache
from laya_tui.terminal import console, options


def drift(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help=f"{data.KINDS}. It needs no labels.", metavar="NEW")],
    reference: Annotated[
        Path, typer.Option(help="Earlier rows, such as those that were learned from.", metavar="OLD")
    ],
    questions: common.QuestionsFile = None,
    preset: common.Preset = None,
    min_shift: Annotated[
        float,
        typer.Option(
            help="A change matters once it is this share of the rows.",
            metavar="0..1",
            callback=common.fraction,
        ),
    ] = LEAST_SHIFT,
    sample: Annotated[
        int, typer.Option(help="Use at most N random rows of each file.", metavar="N", min=FEWEST_ROWS)
    ] = 10_000,
    format: formats.FormatOption = None,
    json: options.Json = False,
    embedder: fitting.EmbedderName = None,
    text_column: data.TextColumn = None,
    state_columns: data.StateColumns = None,
    sheet: data.Sheet = None,
    header: data.Header = None,
    encoding: common.Encoding = None,
    model: options.Model = None,
    endpoint: options.Endpoint = None,
    engine: options.Engine = None,
    dtype: options.Dtype = None,
    device: options.Device = None,
    quantize: options.Quantize = None,
    batch_size: options.BatchSize = None,
    subfolder: options.Subfolder = None,
    revision: options.Revision = None,
    max_len: options.MaxLen = None,
    head_max_len: options.HeadMaxLen = None,
) -> None:
    """Compare new rows with earlier ones, with no labels. Exit 1 if the traffic has changed."""
    format = formats.chosen(format, json=json)
    document = common.read_questions(questions, preset, encoding)
    document.checked_questions()
    document = replace(document, **options.given(model=model, max_len=max_len, head_max_len=head_max_len))
    sheets = [
        open_sheet(data.read_source(path, document, context.params), document, ())
        for path in (file, reference)
    ]
    new, old = (Side.of(each, data.read_unlabelled(each), sample) for each in sheets)

    models = with_cache(Models(interactive=False, **options.load_options(context.params)))
    name = embedder or embedder_of_file(document) or suited_embedder(new.sheet, document, new.rows)
    with status_line() as show:
        found = measure_drift(RowEmbedder(models, name, document), document, new, old, show)
    found = replace(found, least_shift=min_shift)
    formats.print_as(format, report.blocks(found), lambda: report.as_json(found), "laya-tui drift")
    if found.has_drifted:
        sys.stdout.flush()
        console.say(f"{file} has drifted from {reference}.")
        raise typer.Exit(1)
