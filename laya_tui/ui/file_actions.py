"""Open, save, export and copy, with the dialogs that each needs."""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from laya_runtime.errors import InputError, LayaError
from laya_runtime.presets import PRESETS
from laya_runtime.specification.learned import save_pair
from laya_runtime.text_files import EncodingUnclear
from laya_tui.data.suffixes import DATA_SUFFIXES, is_dataset_name
from laya_tui.document import export
from laya_tui.document.document import Document
from laya_tui.document.file_format import read_preset
from laya_tui.document.learned import beside
from laya_tui.document.state_files import with_state_file
from laya_tui.files import write_text
from laya_tui.render.words import some_of
from laya_tui.storage import drafts
from laya_tui.storage.open_file import DOCUMENT_SUFFIXES, ChangedOnDisk, OpenFile
from laya_tui.terminal import clipboard
from laya_tui.ui.dialogs import Choice, PathPrompt
from laya_tui.ui.table.data_actions import DataActions
from laya_tui.ui.workspace import Workspace

_STATE_SUFFIXES = (".txt", ".text", ".md", ".log", ".eml", ".json")
"""The pickers list these. Any other text file opens too, when its name is typed."""


class FileActions:
    def __init__(self, workspace: Workspace, data: DataActions) -> None:
        self._workspace, self._app, self._data = workspace, workspace.app, data

    def _ask_path(self, prompt: PathPrompt, then: Callable[[Path], None]) -> None:
        prompt.ask(self._app, lambda path: self._attempt(partial(then, path)))

    def _attempt(self, action: Callable[..., None]) -> None:
        """Run an action. If it needs a choice, such as an `encoding`, ask the user and run it again."""

        def abandon_changes() -> None:
            self._workspace.open_file.abandon_changes()
            action()

        try:
            action()
        except drafts.DraftsAreOff as error:
            self._choose("Not saved", str(error), {"Go back": lambda: None, "Lose them": abandon_changes})
        except EncodingUnclear as error:
            choices = {name: partial(action, encoding=codec) for name, codec in error.choices.items()}
            self._choose(error.question, error.problem, choices)
        except LayaError as error:
            self._workspace.tell(error)

    def _switch(self, make: Callable[[], OpenFile]) -> None:
        self._attempt(lambda: self._workspace.switch(make()))

    def new(self) -> None:
        self._switch(lambda: OpenFile(Document()))

    def open(self) -> None:
        shortcuts: list[tuple[str, Callable[[], None]]] = []
        for draft in drafts.left_behind():
            name = draft.path.name if draft.path else draft.document.title or "untitled"
            label = f"draft of {name}, {time.strftime('%d %b %H:%M', draft.at)}"
            shortcuts.append((label, partial(self._switch, partial(OpenFile.restore, draft))))
        shortcuts += [("new empty file", self.new), ("sample inbox", self._data.open_sample)]
        shortcuts += [(f"preset {name}", partial(self._open_preset, name)) for name in PRESETS]
        title = "Open a workbench file, questions, a data set or a state"
        suffixes = (*DOCUMENT_SUFFIXES, *DATA_SUFFIXES, *_STATE_SUFFIXES)
        self._ask_path(PathPrompt(title, "", shortcuts, suffixes=suffixes), self._open)

    def _open_preset(self, name: str) -> None:
        """Open a preset. An open table stays open, and is asked the preset's questions."""
        table = self._workspace.table
        self._switch(lambda: OpenFile(replace(read_preset(name), data=table.sheet.source if table else None)))

    def _open(self, path: Path, encoding: str | None = None) -> None:
        _require_file(path)
        if is_dataset_name(path):
            self._data.open_path(path)
            return
        open_file = OpenFile.open(path, self._workspace.open_file.document, encoding)
        if open_file.path or open_file.document.questions_text != self._workspace.document.questions_text:
            self._workspace.switch(open_file)
        else:
            self._open_state(path, encoding)

    def open_state(self) -> None:
        self._ask_path(
            PathPrompt("Open a state: text, JSON or .eml", suffixes=_STATE_SUFFIXES), self._open_state
        )

    def _open_state(self, path: Path, encoding: str | None = None) -> None:
        _require_file(path)
        document, self._workspace.open_file.removed = with_state_file(
            self._workspace.document, path, encoding
        )
        self._workspace.edit(document, from_file=True)

    def save(self) -> None:
        if path := self._workspace.open_file.path:
            self._workspace.attempt(partial(self._save, path))
        else:
            self.save_as()

    def save_as(self) -> None:
        name = str(self._workspace.open_file.path or "questions.yaml")
        self._ask_path(PathPrompt("Save as", name, suffixes=DOCUMENT_SUFFIXES), self._save)

    def _save(self, path: Path, overwrite: bool = False) -> None:
        if path.suffix.lower() not in DOCUMENT_SUFFIXES:
            path = Path(f"{path}.yaml")
        data, stand_in = self._workspace.document.data, self._name_the_stand_in()
        try:
            self._workspace.open_file.save(path, overwrite=overwrite)
        except ChangedOnDisk as error:
            choices: dict[str, Callable[[], None]] = {
                "Save under another name": self.save_as,
                "Overwrite it": partial(self._save, path, True),
                "Open the file on disk, and keep mine as a draft": partial(self._open, path),
            }
            self._choose("Not saved", str(error), choices)
            return
        if self._workspace.document.data != data:
            self._workspace.live.request(self._workspace.document, is_row=self._workspace.shows_row)
            self._workspace.edited.publish(None)
        self._workspace.live.accept_cases()
        learned = self._workspace.document.learned
        lessons = f", with what {some_of(list(learned.questions), 3)} learned" if learned else ""
        named = f". It now names {stand_in}, which that was blended with." if stand_in else ""
        self._workspace.tell(f"Saved {path.name}{lessons}{named}")

    def _name_the_stand_in(self) -> str | None:
        """Elsewhere the routed checkpoint would answer, and what was learned is not blended with that one."""
        document, live = self._workspace.document, self._workspace.live
        if not (document.learned and live.decision and live.notice) or document.model:
            return None
        model = self._workspace.models.answering_model(live.decision)
        self._workspace.edit(replace(document, model=model), undoable=True)
        return model

    def _choose(self, title: str, message: str, choices: Mapping[str, Callable[[], None]]) -> None:
        calls = list(choices.values())
        Choice(title, message, list(choices)).ask(self._app, lambda at: self._attempt(calls[at]))

    def _request(self, format: str, document: Document) -> str:
        """Build the export. It names the checkpoint that answered on screen, so that its answers match."""
        live = self._workspace.live
        if live.outcome is None or live.error:
            raise InputError(f"There is no answered request to export. {live.error}")
        return export.FORMATS[format][0](document, live.outcome.asked_model)

    def copy(self, format: str) -> None:
        document = self._workspace.document
        if document.learned and self._workspace.open_file.unsaved:
            raise InputError("A copy only names the learned file, so save first (ctrl+s), or export it.")
        request = self._request(format, document)
        if clipboard.copy(request):
            self._workspace.tell(f"Copied as {format}.")
        else:
            self._app.copy_to_clipboard(request)
            self._workspace.tell("Asked the terminal to copy it. If nothing arrives, export it to a file.")

    def export(self, format: str) -> None:
        def write(path: Path, overwrite: bool = False) -> None:
            if os.path.exists(path) and not overwrite:  # noqa: PTH110 - never raises
                choices = {
                    "Choose another name": partial(self.export, format),
                    "Overwrite it": partial(write, path, True),
                }
                self._choose("Not exported", f"{path} already exists.", choices)
                return
            document = beside(self._workspace.document, path)
            save_pair(path, document.learned, partial(write_text, path, self._request(format, document)))
            self._workspace.tell(f"Exported {path.name}")

        name = export.FORMATS[format][1]
        self._ask_path(PathPrompt(f"Export as {format}", name, suffixes=[Path(name).suffix]), write)


def _require_file(path: Path) -> None:
    """Reading a pipe or a device, or `-`, would hang the screen."""
    if not os.path.isfile(path) or str(path) == "-":  # noqa: PTH113 - never raises
        raise InputError(f"There is no file {path}.")
