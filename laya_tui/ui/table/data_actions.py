"""Open and close the data set, and choose its columns. The open table is the document's `data`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from laya_runtime.errors import InputError, LayaError, Unclear
from laya_runtime.specification.data import Source
from laya_tui.answering.worker import Slot
from laya_tui.data.suffixes import DATA_SUFFIXES
from laya_tui.ui.dialogs import Choice, PathPrompt
from laya_tui.ui.panes.layout import Panes
from laya_tui.ui.workspace import Workspace

if TYPE_CHECKING:
    from laya_tui.data.sheet import Sheet
    from laya_tui.ui.table.columns import ColumnChoice

Then = Callable[[], object] | None
"""What to do once the table is open."""
_SLOW_SECONDS = 1.5
_LISTED_SUFFIXES = (*DATA_SUFFIXES, ".json", ".txt", ".eml")


class DataActions:
    """Nothing that reads or draws a table is imported until one is opened."""

    def __init__(self, workspace: Workspace, panes: Panes) -> None:
        self._workspace, self._app, self._panes = workspace, workspace.app, panes
        self._followed: object = (workspace.open_file, workspace.document.data)
        self._reading: Source | None = None

    def commands(self) -> Iterator[tuple[str, str, Callable[[], object]]]:
        yield "Open a data set", "Any file of rows, as a table below the panes", self.choose
        yield "Open the sample inbox", "Sixty support tickets to try the table on", self.open_sample
        if self._workspace.table:
            yield "Export the labels", "A copy of the table, with the labels merged in", self.export
        if self._workspace.document.data:
            yield "Close the data set", "Its labels stay beside it", self.close

    def start(self, source: Source | None) -> None:
        """Open the data set that the command named, or else the one that the document remembers."""
        self._workspace.edited.subscribe(self._panes, self._follow)
        data = self._workspace.document.data
        if first := source or (data and data.found_from(self._folder)):
            self.open(first)

    def reach(self) -> None:
        """Go to the table, or ask for one."""
        if self._panes.table:
            self._panes.focus_pane(self._panes.table)
        else:
            self.choose()

    def choose(self, then: Then = None) -> None:
        def chosen(path: Path) -> None:
            is_mail = path.suffix.lower() == ".eml"  # the prompt enters a folder, so a mail stands for it
            self.open_path(path.absolute().parent if is_mail else path, then)

        shortcuts = [("the sample inbox", partial(self.open_sample, then))]
        prompt = PathPrompt(
            "Open a data set: a table, JSON, lines, an mbox, or an .eml's folder",
            "",
            shortcuts,
            suffixes=_LISTED_SUFFIXES,
        )
        prompt.ask(self._app, chosen)

    def open_sample(self, then: Then = None) -> None:
        from laya_tui.storage.sample import sample_inbox

        self._workspace.attempt(lambda: self.open_path(sample_inbox(), then))

    def close(self) -> None:
        self._workspace.edit(replace(self._workspace.document, data=None), undoable=True)

    def _follow(self, _: None) -> None:
        """Open or close the table when the document names another data set, as after an undo or ctrl+o."""
        workspace = self._workspace
        data = workspace.open_file.document.data
        if (workspace.open_file, data) == self._followed:
            return
        self._followed = workspace.open_file, data
        source = data and data.found_from(self._folder)
        if (
            source is None
            or workspace.table is None
            or not _reads_alike(source, workspace.table.sheet.source)
        ):
            self._take_down()
            if source:
                self.open(source)

    @property
    def _folder(self) -> Path:
        path = self._workspace.open_file.path
        return path.parent if path else Path.cwd()

    # Opening

    def open_path(self, path: Path, then: Then = None) -> None:
        """If the document remembers this data set, it is read as before."""
        self.open(Source(path).with_remembered(self._workspace.document.data, self._folder), then)

    def open(self, source: Source, then: Then = None) -> None:
        """Read the file on the worker, asking about whatever is not plain."""
        live, document = self._workspace.live, self._workspace.open_file.document

        def read() -> None:
            from laya_tui.data.sheet import open_sheet

            try:
                sheet = open_sheet(source, document)
                if not len(sheet):
                    raise InputError(f"{source.path} has no rows.")
            except LayaError as error:
                live.post(self._not_opened, source, error, then)
            else:
                import_module("laya_tui.ui.table.pane")  # now, before a model's loading competes with it
                live.post(self._opened, source, sheet, then)

        def say_if_slow() -> None:
            if source is self._reading:
                self._workspace.tell(f"Reading {source.path.name}…")

        source = self._reading = replace(source, path=source.path.absolute())
        live.worker.submit(Slot.DATA, read)
        self._app.set_timer(_SLOW_SECONDS, say_if_slow)

    def _not_opened(self, source: Source, error: LayaError, then: Then) -> None:
        from laya_tui.data.rows import MissingColumn

        if source is not self._reading:
            return
        self._reading = None
        if isinstance(error, Unclear):
            choices = list(error.choices)
            Choice(error.question, error.problem, choices).ask(
                self._app, lambda at: self.open(source.with_choice(error, choices[at]), then)
            )
        elif isinstance(error, MissingColumn):
            guessed = replace(source, text_column=None, state_columns=(), label_column=None)
            Choice("A column is missing", str(error), ["Choose the columns again"]).ask(
                self._app, lambda _: self.open(guessed, self.choose_columns)
            )
        else:
            self._workspace.tell(error)

    async def _opened(self, source: Source, sheet: Sheet, then: Then) -> None:
        from laya_tui.ui.table.label_upkeep import report_lost_labels
        from laya_tui.ui.table.live_table import LiveTable
        from laya_tui.ui.table.pane import TablePane

        if source is not self._reading:
            return
        self._take_down()
        workspace = self._workspace
        try:
            live = workspace.table = LiveTable(workspace, workspace.servers, sheet)
        except InputError as error:  # the labels file has changed since the rows were read
            workspace.tell(error)
            return
        data = workspace.document.data
        if data is None or _absolute(data.found_from(self._folder)) != _absolute(sheet.source):
            self._remember(sheet)
            workspace.tell(sheet.description)
        if live.memory.place.question in workspace.document.ids:
            workspace.selected = live.memory.place.question
        pane = TablePane(workspace, live, self.choose_columns)
        await self._panes.show_table(pane)
        if not self._panes.questions.has_focus_within:
            self._panes.focus_pane(pane)
        report_lost_labels(self._workspace, live.sheet)
        if then:
            then()

    def _remember(self, sheet: Sheet) -> None:
        """A document with no file has no folder for the path to be relative to."""
        workspace = self._workspace
        data = sheet.remembered(self._folder)
        if workspace.open_file.path is None:
            data = replace(data, path=sheet.source.path)
        workspace.edit(replace(workspace.document, data=data), undoable=True)

    def _take_down(self) -> None:
        workspace, self._reading = self._workspace, None
        if workspace.table:
            while len(self._app.screen_stack) > 1:  # any other screen is about this table
                self._app.pop_screen()
            workspace.table.close()
            workspace.table = None
            workspace.show_row(None)
            self._app.call_later(self._remove_pane)

    async def _remove_pane(self) -> None:
        if self._workspace.table is None:
            await self._panes.show_table(None)

    # The open table

    def choose_columns(self) -> None:
        from laya_tui.ui.table.columns import ColumnsDialog

        if live := self._workspace.table:
            ColumnsDialog(live.sheet, live.question).ask(
                self._app, lambda choice: self._workspace.attempt(partial(self._remap, live.sheet, choice))
            )

    def _remap(self, sheet: Sheet, choice: ColumnChoice) -> None:
        from laya_tui.data.label_question import with_label_questions

        workspace, source = self._workspace, choice.source
        if not _reads_alike(source, sheet.source):
            self.open(source)
            return
        if choice.question_from is not None:
            document, (id, *_) = with_label_questions(workspace.document, sheet, choice.question_from)
            source = replace(source, label_column=f"{id}={choice.question_from}")
            workspace.selected = id
            workspace.edit(document, undoable=True)
        document = workspace.open_file.document
        self._remember(sheet.remapped(source, document, document.questions))
        if workspace.table:
            workspace.table.follow()

    def pin_row(self) -> None:
        from laya_tui.ui.table import row_actions

        row_actions.pin_row(self._workspace)

    def export(self) -> None:
        from laya_tui.ui.table import row_actions

        row_actions.export(self._workspace)


def _absolute(source: Source) -> Source:
    return replace(source, path=Path(os.path.realpath(source.path)))


def _reads_alike(one: Source, other: Source) -> bool:
    """Whether both give the same rows, whichever columns they then use."""
    first, second = (
        (each.path, each.encoding, each.sheet, each.header) for each in map(_absolute, (one, other))
    )
    return first == second
