"""`laya-tui groups`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from laya_tui.answering.models import Models
from laya_tui.commands import common, data, fitting
from laya_tui.commands.progress import status_line
from laya_tui.data.groups import MOST_GROUPS, Grouping, with_group_question
from laya_tui.data.sheet import open_sheet
from laya_tui.document.document import Document
from laya_tui.reports import groups as report
from laya_tui.reports.terminal import print_report
from laya_tui.runs.grouping import RowEmbedder
from laya_tui.runs.learning import suited_embedder
from laya_tui.storage.answer_cache import with_cache
from laya_tui.terminal import console, options


def groups(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help=f"{data.KINDS}. It needs no labels.", metavar="DATA")],
    count: Annotated[
        int | None,
        typer.Option(
            help="How many groups; found from the rows by default.", metavar="N", min=2, max=MOST_GROUPS
        ),
    ] = None,
    output: fitting.Output = None,
    json: options.Json = False,
    embedder: fitting.EmbedderName = None,
    text_column: data.TextColumn = None,
    state_columns: data.StateColumns = None,
    sheet: data.Sheet = None,
    header: data.Header = None,
    encoding: common.Encoding = None,
    engine: options.Engine = None,
    dtype: options.Dtype = None,
    device: options.Device = None,
) -> None:
    """Group unlabelled rows by meaning, and make a choice question of the groups."""
    if output:
        fitting.check_free(output)
    document = Document()
    rows = open_sheet(data.read_source(file, None, context.params), document)
    order = data.read_unlabelled(rows)
    models = with_cache(Models(interactive=False, **options.load_options(context.params)))
    name = embedder or suited_embedder(rows, document, order)
    grouping: Grouping | None = None
    with status_line() as show:
        try:
            for grouping in RowEmbedder(models, name, document).groupings(rows, order, count):
                show(f"{len(grouping.rows):,} of {len(order):,} rows; ctrl+c keeps the groups so far")
        except KeyboardInterrupt:
            if grouping is None:
                raise
    assert grouping

    if json:
        console.print_json(report.as_json(grouping, rows, name))
    else:
        print()
        print_report(report.blocks(grouping, name))
    sys.stdout.flush()
    if output:
        document = replace(document, data=rows.remembered(output.parent))
        fitting.write_new(output, with_group_question(document, grouping), None)
        console.say(f"Wrote {output}. No row has a label yet. To label some, open it: laya-tui {output}")
    if len(grouping.rows) < len(order):
        console.say(f"Stopped after {len(grouping.rows):,} of {len(order):,} rows, which are a fair sample.")
        raise typer.Exit(130)
