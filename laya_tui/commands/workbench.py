"""`laya-tui [FILE]`: open the workbench."""

import os
import sys
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from laya_runtime.backends.http.remote import Remote
from laya_runtime.errors import InputError
from laya_tui.answering.models import Models
from laya_tui.commands import common, data
from laya_tui.data.suffixes import is_dataset_name
from laya_tui.document.document import Document
from laya_tui.document.file_format import read_preset
from laya_tui.storage import drafts
from laya_tui.storage.open_file import OpenFile
from laya_tui.storage.sample import sample_inbox as copy_of_sample
from laya_tui.terminal import console, options


def open_workbench(
    context: typer.Context,
    file: Annotated[
        Path | None,
        typer.Argument(
            help="A workbench file (made if new), only questions, a data set, or a state: text, JSON, .eml, "
            "- for stdin."
        ),
    ] = None,
    preset: common.Preset = None,
    questions: Annotated[
        Path | None, typer.Option(help="The workbench file for a data set or a state.", metavar="FILE")
    ] = None,
    table: Annotated[
        bool | None,
        typer.Option(
            "--table/--no-table", help="Open FILE as rows, or as one state; by its name unless given."
        ),
    ] = None,
    sample_inbox: Annotated[
        bool, typer.Option("--sample-inbox", help="Try the table on sixty tickets.")
    ] = False,
    text_column: data.TextColumn = None,
    state_columns: data.StateColumns = None,
    label_column: data.LabelColumn = None,
    sheet: data.Sheet = None,
    header: data.Header = None,
    encoding: common.Encoding = None,
    model: options.Model = None,
    endpoint: options.Endpoint = None,
    engine: options.Engine = None,
    dtype: options.Dtype = None,
    device: options.Device = None,
    quantize: options.Quantize = None,
    max_len: options.MaxLen = None,
    head_max_len: options.HeadMaxLen = None,
) -> None:
    """Open the workbench. This is the default command."""
    server = None if endpoint is None else Remote.at(endpoint, model)
    piped = sys.stdin is not None and not sys.stdin.isatty() and sys.stdout.isatty()
    if not piped:
        console.require_terminal("laya-tui predict")
    warned: list[object] = []  # The screen would cover a printed warning, so it shows them itself.
    warnings.showwarning = lambda message, *_, **__: warned.append(message)
    if questions and preset:
        raise InputError("Give either --questions FILE or --preset NAME.")
    if sample_inbox and file:
        raise InputError("Give either FILE or --sample-inbox.")
    file, source = copy_of_sample() if sample_inbox else file, None
    if table is None and file:
        flags = (text_column, state_columns, label_column, sheet, header)
        table = is_dataset_name(file) or any(flag is not None for flag in flags)
    if file and table:
        open_file = file_for_table(file, questions, preset, is_sample=sample_inbox)
        file_flags = context.params | {"questions": open_file.path}
        source = data.read_source(file, open_file.document, file_flags)
    else:
        data.refuse_data_flags(context.params, "a data set")
        open_file = first_file(questions or file, preset, encoding, piped=piped)
        if questions and file:
            open_file.read_state(file, encoding)
    if piped:
        with suppress(OSError):  # the keyboard, now that the pipe is read
            os.dup2(os.open("CONIN$" if os.name == "nt" else "/dev/tty", os.O_RDWR), 0)
        console.require_terminal("laya-tui predict")
    open_file.override(
        **options.given(model=None if server else model, max_len=max_len, head_max_len=head_max_len)
    )
    # The app pins the server itself, as it may have to ask first.
    models = Models(interactive=True, **options.load_options(context.params | {"endpoint": None}))
    if server and _is_as_named(open_file, questions or (None if source else file)):
        models.consent.give_for_command(server.endpoint, source.path if source else None)

    from laya_tui.ui.app import WorkbenchApp
    from laya_tui.ui.running import run

    sys.setswitchinterval(0.001)  # the inference thread waits this long whenever drawing holds the GIL
    run(WorkbenchApp(open_file, models, source, server), warned)


def _is_as_named(open_file: OpenFile, named: Path | None) -> bool:
    """A command does not name a draft, nor the workbench file that a data set was last open in."""
    return not open_file.is_draft and open_file.path in (None, named and named.absolute())


def file_for_table(
    data_set: Path, questions: Path | None, preset: str | None, *, is_sample: bool = False
) -> OpenFile:
    """The same command, or the data set's name alone, opens the questions as they were left."""
    from laya_tui.table import reopening  # only a table needs it, and it would delay the first paint

    if not os.path.exists(data_set):  # noqa: PTH110 - never raises
        raise InputError(f"There is no file {data_set}.")
    path = questions or (None if preset else reopening.last_file(data_set))
    start = read_preset(preset or "triage") if preset or is_sample else Document()
    fresh = OpenFile.open(path, start) if path else OpenFile(start)
    return reopening.as_it_was_left(fresh, data_set, any_title=not (questions or preset))


def first_file(
    file: Path | None, preset: str | None, encoding: str | None = None, *, piped: bool = False
) -> OpenFile:
    """Open the file that the command names, or its draft if the last run crashed."""
    is_email = file is not None and file.suffix.lower() == ".eml"
    sample = read_preset(preset or ("email" if is_email else "triage"))
    open_file = OpenFile.open(file, sample, encoding) if file else OpenFile(sample)
    if preset and not open_file.document.entries:
        open_file.document = replace(sample, layout=open_file.document.layout or sample.layout)
    if piped and str(file) != "-":
        open_file.read_state(Path("-"), encoding)
    elif open_file.path or not file:
        for draft in drafts.left_behind():
            same = draft.path == open_file.path and (not preset or draft.document.title == sample.title)
            if draft.crashed and same:
                return OpenFile.restore(draft)
    return open_file
