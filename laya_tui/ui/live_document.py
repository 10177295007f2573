"""The open file, its undo stack, and its live answers."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from textual.app import App
from textual.signal import Signal
from textual.timer import Timer

from laya_runtime.backends.http.remote import Remote
from laya_runtime.errors import InputError, LayaError
from laya_runtime.kinds import Question
from laya_runtime.questions import State
from laya_runtime.specification.learned import LearnedFile
from laya_tui.answering.models import Models
from laya_tui.document.document import Document
from laya_tui.document.learned import with_learned
from laya_tui.document.renaming import LabelTracker
from laya_tui.storage.drafts import DraftsAreOff
from laya_tui.storage.open_file import OpenFile
from laya_tui.terminal import theme
from laya_tui.terminal.palette import Palette
from laya_tui.terminal.text import printable
from laya_tui.ui.live import LiveAnswers

_DRAFT_SECONDS = 0.4


class LiveDocument:
    """Panes call `edit`, and redraw on the signals here and in `live`. They never talk to each other."""

    def __init__(self, app: App[Any], open_file: OpenFile, models: Models) -> None:
        self.app, self.open_file, self.models = app, open_file, models
        self.edited: Signal[None] = Signal(app, "edited")
        self.live = LiveAnswers(app, models, self.complain_once, lambda: self.selected)
        self.selection_changed: Signal[None] = Signal(app, "selection")
        self._labels = LabelTracker(open_file.document)
        self._selected = ""
        self._row_state: State | None = None
        self._with_row: tuple[Document, Document] | None = None
        """The file's document, and the same with the row's state."""
        self._undo: list[Document] = []
        self._draft_timer: Timer | None = None
        self._complaints: set[str] = set()

    @property
    def document(self) -> Document:
        """As it is on screen. A data row's state lies over the file's own, and is never saved in it."""
        own = self.open_file.document
        if self._row_state is None:
            return own
        if self._with_row is None or self._with_row[0] is not own:
            self._with_row = own, own.with_state(self._row_state)
        return self._with_row[1]

    @property
    def shows_row(self) -> bool:
        return self._row_state is not None

    def show_row(self, state: State | None, *, is_blind: bool = False) -> None:
        """None brings the file's own state back. A row that `is_blind` is shown with no answers."""
        self._row_state, self._with_row, self.live.is_blind = state, None, is_blind
        self.live.request(self.document, is_row=self.shows_row)
        self.edited.publish(None)

    @property
    def selected(self) -> str:
        """The id of the focused question, which the views and the table are about."""
        return self._selected

    @selected.setter
    def selected(self, id: str) -> None:
        if id != self._selected:
            self._selected = id
            self.selection_changed.publish(None)

    @property
    def palette(self) -> Palette:
        return theme.palette(self.app.current_theme.dark)

    def edit(
        self, document: Document, *, undoable: bool = False, from_file: bool = False, keys_typed: int = 0
    ) -> None:
        if document == self.document:
            return
        if from_file:
            self.models.consent.text_arrived()
        self.models.consent.edited(self.document, document, keys_typed)
        if undoable:
            self.mark_undo()
        shown, own = self.document, self.open_file.document
        if (document.state_text, document.plain) == (shown.state_text, shown.plain):
            document = replace(document, state_text=own.state_text, plain=own.plain)
        else:
            self._row_state = None  # what is typed over a row becomes the file's state
            self.live.is_blind = False
        self.open_file.document = self._labels.follow(document, self.labels_in_data)
        self.live.request(self.document, is_row=self.shows_row)
        self.edited.publish(None)
        if self._draft_timer is None:  # not restarted by each key, or steady typing would never be kept
            self._draft_timer = self.app.set_timer(_DRAFT_SECONDS, self.keep_draft)

    def take_learned(self, learned: LearnedFile | None) -> None:
        """It comes from the labels and not from an edit, so undo does not take it back."""
        before = self.document.learned
        self._undo = [with_learned(each, learned) if each.learned == before else each for each in self._undo]
        self.edit(with_learned(self.document, learned))

    def labels_in_data(self, question: Question) -> Iterable[str]:
        """The labels, besides those in the file, that must follow the question's options."""
        return ()

    def mark_undo(self) -> None:
        self._undo = [*self._undo[-99:], self.document]

    def undo(self) -> None:
        """Undo the last change to anything but the state, whose editor has an undo of its own."""
        while self._undo:
            earlier = replace(
                self._undo.pop(), state_text=self.document.state_text, plain=self.document.plain
            )
            if earlier != self.document:
                self.edit(earlier)
                return
        self.tell("Nothing to undo.")

    def switch(self, open_file: OpenFile) -> None:
        """Unsaved work is put away as a draft first. If that fails, this raises and nothing changes."""
        self.open_file.keep_draft(closed=True)
        if self.open_file.needs_draft:
            self.tell(f"Unsaved changes to {self.open_file.name} are kept as a draft, under ctrl+o.")
        self.models.consent.text_arrived()
        self.open_file, self._undo, self._row_state = open_file, [], None
        self._labels, self.live.is_blind = LabelTracker(open_file.document), False
        self.live.start_over(open_file.document)
        self.edited.publish(None)

    def run_again(self) -> None:
        self.models.forget_server()
        self.live.request(self.document, now=True, is_row=self.shows_row)

    def answer_with(self, remote: Remote | None) -> None:
        """From now on this server answers, or with None this machine. Go through `servers` to call it."""
        self.models = self.models.using(remote)
        self.live.use(self.models, self.document, is_row=self.shows_row)

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except LayaError as error:
            self.tell(error)

    def tell(self, message: object) -> None:
        if isinstance(message, LayaError):
            self.app.notify(printable(message), severity="error", timeout=8, markup=False)
        else:
            self.app.notify(printable(message), timeout=3, markup=False)

    def complain_once(self, error: LayaError) -> None:
        if str(error) not in self._complaints:
            self._complaints.add(str(error))
            self.tell(error)

    def keep_draft(self) -> None:
        self._draft_timer = None
        try:
            with suppress(DraftsAreOff):
                self.open_file.keep_draft()
        except InputError as error:
            self.complain_once(InputError(f"No draft is being kept. {error}"))
