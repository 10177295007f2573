"""Open, save, export, and edit in `$EDITOR`: each a short conversation through dialogs."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from textual.app import SuspendNotSupported

from laya_runtime.errors import InputError, LayaError
from laya_runtime.presets import PRESETS
from laya_tui.ui.bench import Bench
from laya_tui.ui.dialogs import Choice, PathPrompt
from laya_tui.workbench import drafts, export
from laya_tui.workbench.document import Document
from laya_tui.workbench.file_format import read_preset
from laya_tui.workbench.files import read_text, write_text
from laya_tui.workbench.session import DOCUMENT_SUFFIXES, ChangedOnDisk, Session
from laya_tui.workbench.state_files import with_state_file


class FileActions:
    def __init__(self, bench: Bench) -> None:
        self._bench, self._app = bench, bench.app

    def _ask_path(self, prompt: PathPrompt, then: Callable[[Path], None]) -> None:
        prompt.ask(self._app, lambda path: self._bench.attempt(partial(then, path)))

    def _switch(self, make: Callable[[], Session]) -> None:
        self._bench.attempt(lambda: self._bench.switch(make()))

    def new(self) -> None:
        self._switch(lambda: Session(Document()))

    def open(self) -> None:
        shortcuts: list[tuple[str, Callable[[], None]]] = []
        for draft in drafts.left_behind():
            name = draft.path.name if draft.path else draft.document.title or "untitled"
            label = f"draft of {name}, {time.strftime('%d %b %H:%M', draft.at)}"
            shortcuts.append((label, partial(self._switch, partial(Session.restore, draft))))
        shortcuts.append(("new empty file", self.new))
        shortcuts += [(f"preset {name}", partial(self._open_preset, name)) for name in PRESETS]
        self._ask_path(PathPrompt("Open a workbench file, questions, or a state", "", shortcuts), self._open)

    def _open_preset(self, name: str) -> None:
        self._switch(lambda: Session(read_preset(name)))

    def _open(self, path: Path) -> None:
        if not os.path.exists(path):  # noqa: PTH110 - never raises
            raise InputError(f"There is no file {path}.")
        session = Session.open(path, self._bench.document)
        if session.path or session.document.questions_text != self._bench.document.questions_text:
            self._bench.switch(session)
        else:
            self._open_state(path)

    def open_state(self) -> None:
        self._ask_path(PathPrompt("Open a state: text, JSON or .eml"), self._open_state)

    def _open_state(self, path: Path) -> None:
        document, self._bench.session.removed = with_state_file(self._bench.document, path)
        self._bench.edit(document)

    def save(self) -> None:
        if path := self._bench.session.path:
            self._bench.attempt(partial(self._save, path))
        else:
            self.save_as()

    def save_as(self) -> None:
        self._ask_path(PathPrompt("Save as", str(self._bench.session.path or "questions.yaml")), self._save)

    def _save(self, path: Path, overwrite: bool = False) -> None:
        if path.suffix.lower() not in DOCUMENT_SUFFIXES:
            path = Path(f"{path}.yaml")
        try:
            self._bench.session.save(path, overwrite=overwrite)
        except ChangedOnDisk as error:
            choices: dict[str, Callable[[], None]] = {
                "Save under another name": self.save_as,
                "Overwrite it": partial(self._save, path, True),
                "Open the file on disk, and keep mine as a draft": partial(self._open, path),
            }
            self._choose("Not saved", str(error), choices)
            return
        self._bench.live.accept_cases()
        self._bench.tell(f"Saved {path.name}")

    def _choose(self, title: str, message: str, choices: dict[str, Callable[[], None]]) -> None:
        calls = list(choices.values())
        Choice(title, message, list(choices)).ask(self._app, lambda at: self._bench.attempt(calls[at]))

    def _request(self, format: str) -> str:
        """On the checkpoint that gave the answers on screen, so that it gives the same."""
        live = self._bench.live
        if live.run is None or live.error:
            raise InputError(f"There is no answered request to export. {live.error}")
        return export.FORMATS[format][0](self._bench.document, live.run.model)

    def copy(self, format: str) -> None:
        try:
            self._app.copy_to_clipboard(self._request(format))
        except LayaError as error:
            self._bench.tell(error)
        else:
            self._bench.tell(f"Copied as {format}, if the terminal allows it. Export writes a file.")

    def export(self, format: str) -> None:
        def write(path: Path, overwrite: bool = False) -> None:
            if os.path.exists(path) and not overwrite:  # noqa: PTH110 - never raises
                choices = {
                    "Choose another name": partial(self.export, format),
                    "Overwrite it": partial(write, path, True),
                }
                self._choose("Not exported", f"{path} already exists.", dict(choices))
                return
            write_text(path, self._request(format))
            self._bench.tell(f"Exported {path.name}")

        self._ask_path(PathPrompt(f"Export as {format}", export.FORMATS[format][1]), write)

    def edit_outside(self, *, questions: bool) -> None:
        document = self._bench.document
        command = (
            os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
        )
        with tempfile.TemporaryDirectory(prefix="laya-") as folder:
            path = Path(folder, "questions.yaml" if questions else "state.txt")
            write_text(path, document.questions_text if questions else document.state_text + "\n")
            try:
                with self._app.suspend():
                    failure = _run_editor(command, path)
            except SuspendNotSupported:
                failure = "this terminal cannot be handed over"
            if failure:
                raise InputError(f"The editor {command!r} made no change: {failure}. Check $EDITOR.")
            text = read_text(path)
        edited = (
            replace(document, questions_text=text)
            if questions
            else replace(document, state_text=text.removesuffix("\n"))
        )
        self._bench.edit(edited, undoable=True)


def _run_editor(command: str, path: Path) -> str:
    """Why it failed, if it did. Raising inside `suspend` would leave the app suspended."""
    try:
        code = subprocess.call([*shlex.split(command, posix=os.name != "nt"), str(path)])
    except (OSError, ValueError, KeyboardInterrupt) as error:
        return str(error) or "it was interrupted"
    return f"it exited with {code}" if code else ""
