"""`laya-tui compare`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from laya_runtime.backends.http.checkpoints import checkpoint_name
from laya_runtime.errors import InputError
from laya_runtime.specification.settings import Case
from laya_tui.answering.models import Models
from laya_tui.commands import common, data
from laya_tui.commands.progress import status_line
from laya_tui.data.rows import BadRow, Row
from laya_tui.data.sheet import Sheet, open_sheet, sheet_of_cases
from laya_tui.reports import agreement as report
from laya_tui.reports.terminal import print_report
from laya_tui.runs.agreement import Side, compare_sides
from laya_tui.terminal import console, options


def compare(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(help=f"{data.KINDS}. It needs no labels.", metavar="[DATA]")
    ] = None,
    state: common.StateText = None,
    state_file: common.StateFile = None,
    questions: common.QuestionsFile = None,
    preset: common.Preset = None,
    text_column: data.TextColumn = None,
    state_columns: data.StateColumns = None,
    sheet: data.Sheet = None,
    header: data.Header = None,
    encoding: common.Encoding = None,
    limit: Annotated[int | None, typer.Option(help="Use only the first N rows.", metavar="N", min=1)] = None,
    json: options.Json = False,
    endpoint: options.Endpoint = None,
    model: Annotated[
        str | None, options.model_option("The server's model. A Laya checkpoint's name holds here too.")
    ] = None,
    local_model: Annotated[str | None, options.model_option("The checkpoint on this machine.")] = None,
    engine: options.Engine = None,
    dtype: options.Dtype = None,
    device: options.Device = None,
    quantize: options.Quantize = None,
    max_len: options.MaxLen = None,
    head_max_len: options.HeadMaxLen = None,
) -> None:
    """Ask this machine and a server about one state or a data set. Exit 1 if they decide differently."""
    if endpoint is None:
        raise InputError("Name the server to compare with: --endpoint URL.")
    document = common.read_questions(questions, preset, encoding)
    document.checked_questions()
    document = replace(document, **options.given(max_len=max_len, head_max_len=head_max_len))
    has_state = state is not None or state_file is not None
    if file is None:
        data.refuse_data_flags(context.params, "a data set")
        if not has_state and (preset or not document.layout):
            raise InputError("Give a data set, or a state: --state TEXT or --state-file FILE.")
        rows = sheet_of_cases(
            [Case(common.with_state(document, state, state_file, encoding).state, {})], document
        )
    elif has_state:
        raise InputError("Give either a data set or one state, not both.")
    else:
        rows = _first_rows(open_sheet(data.read_source(file, document, context.params), document, ()), limit)

    models = Models(interactive=False, **options.load_options(context.params))
    here = local_model or checkpoint_name(model or "") or document.model
    local = Side(models.using(None), replace(document, model=here), rows)
    server = Side(models, replace(document, model=model or document.model), rows)
    with status_line(wanted=file is not None) as show:
        for agreement in compare_sides(rows, local, server):
            show(f"{agreement.rows:,} of {len(rows):,} rows")

    if json:
        console.print_json(report.as_json(agreement))
    else:
        print_report(report.blocks(agreement))
    if agreement.disagreeing_rows:
        raise typer.Exit(1)


def _first_rows(sheet: Sheet, limit: int | None) -> Sheet:
    """The rows that have a state. It says how the file was read, and which rows are bad."""
    bad = []

    def sound_rows() -> Iterator[Row]:
        for row in sheet.rows:
            if isinstance(state := sheet.state(row), BadRow):
                bad.append(state)
            else:
                yield row

    console.say(sheet.description)
    first = sheet.only(islice(sound_rows(), limit))
    data.say_bad_rows(bad, "left out")
    if not len(first):
        raise InputError(f"{sheet.dataset.path} has no row with a state.")
    return first
