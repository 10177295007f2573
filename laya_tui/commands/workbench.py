"""`laya-tui [FILE]`: open the workbench."""

import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from laya_runtime.errors import InputError
from laya_tui.commands import common
from laya_tui.workbench import drafts
from laya_tui.workbench.file_format import read_preset
from laya_tui.workbench.models import Models
from laya_tui.workbench.session import Session


def open_workbench(
    context: typer.Context,
    file: Annotated[
        Path | None,
        typer.Argument(
            help="A workbench file (made if new), bare questions, or a state: text, JSON, .eml, - for stdin."
        ),
    ] = None,
    preset: common.Preset = None,
    model: common.Model = None,
    engine: common.Engine = None,
    dtype: common.Dtype = None,
    device: common.Device = None,
    quantize: common.Quantize = None,
    max_len: common.MaxLen = None,
    head_max_len: common.HeadMaxLen = None,
) -> None:
    """Open the workbench. This is the default command."""
    piped = sys.stdin is not None and not sys.stdin.isatty() and sys.stdout.isatty()
    if not piped:
        common.require_terminal("laya-tui predict")
    session = start_session(file, preset, piped=piped)
    if piped:
        with suppress(OSError):  # the keyboard, now that the pipe is read
            os.dup2(os.open("CONIN$" if os.name == "nt" else "/dev/tty", os.O_RDWR), 0)
        common.require_terminal("laya-tui predict")
    session.override(**common.given(model=model, max_len=max_len, head_max_len=head_max_len))
    models = Models(interactive=True, **common.load_options(context.params))

    from laya_tui.ui.app import Workbench

    sys.setswitchinterval(0.001)  # the inference thread waits this long whenever drawing holds the GIL
    app = Workbench(session, models)
    with suppress(KeyboardInterrupt):
        app.run()
    try:
        app.bench.session.keep_draft(closed=not app.return_code)
        if app.bench.session.unsaved:
            common.say("Your unsaved changes are kept as a draft: ctrl+o lists it next time.")
    except InputError as error:
        common.say(f"Your unsaved changes could not be kept. {error}")
    common.leave(app.return_code or 0)


def start_session(file: Path | None, preset: str | None, *, piped: bool = False) -> Session:
    """After a crash, the same command opens the draft."""
    is_email = file is not None and file.suffix.lower() == ".eml"
    sample = read_preset(preset or ("email" if is_email else "triage"))
    session = Session.open(file, sample) if file else Session(sample)
    if preset and not session.document.entries:
        session.document = replace(sample, layout=session.document.layout or sample.layout)
    if piped and str(file) != "-":
        session.read_state(Path("-"))
    elif session.path or not file:
        for draft in drafts.left_behind():
            same = draft.path == session.path and (not preset or draft.document.title == sample.title)
            if draft.crashed and same:
                return Session.restore(draft)
    return session
