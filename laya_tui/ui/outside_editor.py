"""Edit the state or the questions in `$EDITOR`. Whatever the editor saves is kept, however it ends."""

import os
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from laya_runtime.errors import InputError
from laya_runtime.text_files import read_text
from laya_tui.document.document import Document
from laya_tui.files import write_text
from laya_tui.storage import drafts
from laya_tui.ui.workspace import Workspace


def edit_outside(workspace: Workspace, *, questions: bool) -> None:
    document, open_file = workspace.document, workspace.open_file
    name = drafts.QUESTIONS_FILE if questions else drafts.STATE_FILE
    text = document.questions_text if questions else document.state_text + "\n"
    try:
        draft = open_file.set_draft_aside()
        path = draft.editor_folder() / name
    except InputError:
        _edit_without_a_draft(workspace, document, name, text)
        return

    try:
        write_text(path, text, private=True)
        failure = _run_editor(workspace.app, path)
        edited = read_text(path) if os.path.exists(path) else text  # noqa: PTH110 - never raises
    except InputError as error:
        failure, edited = str(error), None
    if not failure and edited is not None:
        workspace.edit(drafts.with_editors_text(document, name, edited), undoable=True)
    workspace.keep_draft()
    if failure and edited != text:
        open_file.close_draft(draft)
        raise InputError(f"{failure} What it saved is kept as a draft, under ctrl+o.")
    draft.remove()
    if failure:
        raise InputError(f"{failure} It made no change. Check $EDITOR.")


def _edit_without_a_draft(workspace: Workspace, document: Document, name: str, text: str) -> None:
    """With drafts off, take the editor's text even if it failed, as it would be lost. It can be undone."""
    with tempfile.TemporaryDirectory(prefix="laya-") as folder:
        write_text(path := Path(folder, name), text, private=True)
        failure = _run_editor(workspace.app, path)
        edited = read_text(path)
    workspace.edit(drafts.with_editors_text(document, name, edited), undoable=True)
    if failure:
        outcome = "It made no change. Check $EDITOR." if edited == text else "What it saved is on screen."
        raise InputError(f"{failure} {outcome}")


def _run_editor(app: App[Any], path: Path) -> str:
    """Run the editor, and return a sentence that says why it failed, or nothing if it did not."""
    default = "notepad" if os.name == "nt" else "vi"
    command = os.environ.get("VISUAL") or os.environ.get("EDITOR") or default
    on_interrupt = signal.signal(signal.SIGINT, lambda *_: None)  # ctrl+c is for the editor alone.
    on_kill = signal.signal(signal.SIGTERM, lambda *_: app.exit())  # It takes effect once the text is kept.
    try:
        with app.suspend():
            try:  # An error that left this block would leave the app suspended.
                code = subprocess.call([*shlex.split(command, posix=os.name != "nt"), str(path)])
                cause = f"it exited with {code}" if code else ""
            except (OSError, ValueError) as error:
                cause = str(error)
    except SuspendNotSupported:
        cause = "this terminal cannot be handed over"
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
        signal.signal(signal.SIGTERM, on_kill)
    return f"The editor {command!r} failed: {cause}." if cause else ""
