"""`laya-tui compare`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from laya_runtime.backends.http.checkpoints import checkpoint_name
from laya_runtime.errors import InputError
from laya_runtime.questions import State
from laya_tui.answering.models import Models
from laya_tui.commands import common, data, label
from laya_tui.data.rows import BadRow
from laya_tui.data.table import Table, open_table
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
    from laya_tui.evaluation.agreement import Agreement, Side, as_json
    from laya_tui.render.agreement_text import agreement_lines
    from laya_tui.render.printing import printer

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
        rows, unit = iter([(1, common.with_state(document, state, state_file, encoding).state)]), None
    elif has_state:
        raise InputError("Give either a data set or one state, not both.")
    else:
        table = open_table(data.read_source(file, document, context.params), document, ())
        console.say(table.description)
        rows, unit = _states(table), table.dataset.unit

    models = Models(interactive=False, **options.load_options(context.params))
    here = local_model or checkpoint_name(model or "") or document.model
    agreement = Agreement(
        Side(models.using(None), replace(document, model=here)),
        Side(models, replace(document, model=model or document.model)),
    )
    with label.progress(None, wanted=file is not None) as show:
        for done in agreement.add_rows(islice(rows, limit)):
            show(done)
    if not agreement.rows:
        raise InputError(f"{file} has no row with a state.")

    if json:
        console.print_json(as_json(agreement))
    else:
        screen, palette = printer()
        screen.print(*agreement_lines(agreement, unit, screen.width, palette), sep="\n")
    if agreement.disagreeing_rows:
        raise typer.Exit(1)


def _states(table: Table) -> Iterator[tuple[int, State]]:
    bad = 0
    for row in table.dataset.read():
        state = table.state(row)
        if not isinstance(state, BadRow):
            yield row.line, state
        elif (bad := bad + 1) <= data.SHOWN_BAD_ROWS:
            console.say(f"Left out: {state}")
    if bad > data.SHOWN_BAD_ROWS:
        console.say(f"In all, {bad:,} bad rows were left out.")
