"""The state, in an editor or as a transcript, with each cut and the deciding window marked in it."""

from dataclasses import replace
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.message import Message
from textual.widgets import Static

from laya_runtime.methods.rounds import Window
from laya_runtime.specification.syntax import TextError
from laya_tui.answering.outcome import DocumentOutcome
from laya_tui.document.state import kind_of
from laya_tui.render.transcript import is_conversation, transcript
from laya_tui.terminal.text import printable
from laya_tui.ui.fields import Editor
from laya_tui.ui.panes.frame import Captions, Note
from laya_tui.ui.panes.state_marks import Marks, location, unread_start
from laya_tui.ui.workspace import Workspace

# Past these sizes a text area makes every key wait, so the state is shown in part and edited elsewhere.
EDITABLE_CHARACTERS = 100_000
EDITABLE_LINE = 20_000
_PREVIEW_CHARACTERS = 6_000
_SHORT_CHARACTERS = 1_000
_EDITING_KEYS = {"backspace": "delete_left", "ctrl+z": "undo", "ctrl+y": "redo", "f7": "select_all"}


def editable(text: str) -> bool:
    return len(text) <= EDITABLE_CHARACTERS and max(map(len, text.split("\n"))) <= EDITABLE_LINE


class StateEditor(Editor):
    keys_typed = 0
    """The letters that were typed since the pane last took the text."""

    class Overflowed(Message):
        def __init__(self, text: str) -> None:
            super().__init__()
            self.text = text

    def on_key(self, event: events.Key) -> None:
        self.keys_typed += event.is_printable

    def on_paste(self, event: events.Paste) -> None:
        event.prevent_default().stop()
        self.type_in(event.text)

    def type_in(self, text: str) -> None:
        """Put the text in place of the selection. If it is too long for an editor, the pane is told."""
        if self.read_only:
            return
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        start, end = sorted(self.selection)
        if editable(text):
            self.replace(text, start, end, maintain_selection_offset=False)
        else:
            before, after = self.get_text_range((0, 0), start), self.get_text_range(end, self.document.end)
            self.post_message(self.Overflowed(before + text + after))


class Transcript(VerticalScroll):
    """A read-only view of a conversation. Enter or any typing switches to its JSON, which can be edited."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "edit", "Edit as JSON")]

    def __init__(self, pane: "StatePane") -> None:
        super().__init__()
        self._pane, self._turns, self._shown = pane, Static(), Text()

    def compose(self) -> ComposeResult:
        yield self._turns

    def show(self, text: Text) -> None:
        if text != self._shown:
            if text.plain.replace("▌", "") != self._shown.plain.replace("▌", ""):
                self.scroll_end(animate=False)
            self._shown = text
            self._turns.update(text)

    def action_edit(self) -> None:
        self._pane.edit_as_json()

    async def on_key(self, event: events.Key) -> None:
        if event.is_printable and event.character:
            event.stop()
            self._pane.edit_as_json().type_in(event.character)
        elif action := _EDITING_KEYS.get(event.key):
            event.stop()
            await self._pane.edit_as_json().run_action(action)

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        self._pane.edit_as_json().type_in(event.text)


class StatePane(Vertical):
    ALLOW_MAXIMIZE = True
    HELP = (
        "What the questions are about: plain text, a JSON object, or a conversation (a JSON list), which is "
        "shown as a transcript until you type. Answers follow as you type. Where the model stops reading, a "
        "block marks each question's cut, and text that no question reads is struck out. The window that "
        "decides the focused question is coloured. ctrl+p converts between the kinds."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "escape", "show_transcript", "Transcript", tooltip="Show a conversation as a transcript again"
        )
    ]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(classes="pane")
        self._workspace, self._captions = workspace, Captions(self)
        self._editor = StateEditor(placeholder="Type or paste the text or JSON to ask about.")
        self._transcript = Transcript(self)
        self._transcript.display = self._transcript.can_focus = False
        self._note = Note()
        self._shown: str | None = None

    def compose(self) -> ComposeResult:
        yield from (self._editor, self._transcript, self._note)

    def on_mount(self) -> None:
        self._workspace.edited.subscribe(self, self._follow)
        self._workspace.live.changed.subscribe(self, self._annotate)
        self._workspace.selection_changed.subscribe(self, self._annotate)
        self._follow()

    def on_editor_edited(self) -> None:
        self._shown = self._editor.text
        keys_typed, self._editor.keys_typed = self._editor.keys_typed, 0
        self._workspace.edit(replace(self._workspace.document, state_text=self._shown), keys_typed=keys_typed)

    def on_state_editor_overflowed(self, event: StateEditor.Overflowed) -> None:
        self._workspace.edit(replace(self._workspace.document, state_text=event.text))

    def on_descendant_blur(self) -> None:
        if self.screen.focused not in (self._editor, self._transcript, None):
            self.action_show_transcript()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "show_transcript" or (self._editor.display and self._holds_conversation())

    def action_show_transcript(self) -> None:
        self._switch(to_transcript=self._holds_conversation())
        self._annotate()

    def edit_as_json(self) -> StateEditor:
        self._switch(to_transcript=False)
        self._annotate()
        return self._editor

    def _holds_conversation(self) -> bool:
        try:
            return is_conversation(self._workspace.document.state)
        except TextError:
            return False

    def _switch(self, *, to_transcript: bool) -> None:
        if to_transcript != self._transcript.display:
            had_focus = self.has_focus_within
            self._transcript.display = self._transcript.can_focus = to_transcript
            self._editor.display = self._editor.can_focus = not to_transcript
            if had_focus:
                self.screen.set_focus(self._transcript if to_transcript else self._editor)

    def _follow(self, _: None = None) -> None:
        editor, text = self._editor, self._workspace.document.state_text
        if text != self._shown:
            is_row = self._workspace.shows_row
            can_undo = self._shown is not None and not editor.read_only and not is_row
            self._shown, editor.read_only = text, not editable(text)
            is_transcript = self._holds_conversation()
            if editor.read_only:
                editor.show(text[:_PREVIEW_CHARACTERS])
            else:
                editor.show(text, undoable=can_undo)
            opens_at_end = is_transcript or (len(text) < _SHORT_CHARACTERS and not is_row)
            if opens_at_end and not editor.read_only:
                editor.move_cursor(location(text, _end_of_words(text)))
            else:
                editor.move_cursor((0, 0))
            self._switch(to_transcript=is_transcript)
        self._annotate()

    def _annotate(self, _: None = None) -> None:
        workspace, editor, colours = self._workspace, self._editor, self._workspace.palette
        document, outcome = workspace.document, None if workspace.live.error else workspace.live.outcome
        marks = Marks(outcome.document.state_text if outcome else "", editor.document.line_count)
        window, notes = self._deciding_window(outcome), self._notes()
        try:
            kind: str = kind_of(document.state)
        except TextError as error:
            kind = "JSON"
            notes.insert(0, Text(printable(error), colours.bad))
            columns = max(error.column - 2, 0), error.column
            marks.by_line[error.line - 1].append((*columns, f"reverse {colours.bad}"))

        leaves_turns_out = outcome is not None and outcome.document.state_as_read != outcome.document.state
        if leaves_turns_out:
            notes.append(
                Text(printable(f"Only the turns of {', '.join(document.roles)} are read."), colours.muted)
            )
        if self._transcript.display and self._holds_conversation():
            is_current = outcome is not None and outcome.document.state_text == document.state_text
            unread = unread_start(outcome) if outcome and is_current else 0
            turns = _turns_in(window) if window and is_current else range(0)
            shown = outcome.document.state_as_read if outcome and is_current else document.state
            self._transcript.show(transcript(list(shown), colours, unread, turns))
        elif outcome and not leaves_turns_out:  # A cut's place is known only in the text that was read.
            if window:
                marks.add_window(window, colours)
            marks.add_cuts(outcome, colours)
        editor.keys = kind != "text"
        editor.mark(dict(marks.by_line))
        self._captions.show(Text(f"State · {kind}"), self._subtitle(outcome, window))
        self._note.show(Text("\n").join(notes))

    def _deciding_window(self, outcome: DocumentOutcome | None) -> Window | None:
        """Find the window that decided the focused question, or else the first question that has one."""
        windows = {
            answer.id: answer.window
            for answer in (outcome.answers if outcome else ())
            if answer.window and answer.window.total > 1
        }
        return windows.get(self._workspace.selected) or next(iter(windows.values()), None)

    def _subtitle(self, outcome: DocumentOutcome | None, window: Window | None) -> Text:
        colours, answers = self._workspace.palette, outcome.answers if outcome else ()
        if cut := sum(bool(answer.reading.state_cut) for answer in answers):
            whom = "question" if len(answers) == 1 else "questions"
            return Text(f"cut for {cut} of {len(answers)} {whom}", f"bold {colours.bad}")
        if window:
            return Text(f"window {window.number + 1} of {window.total} decides", colours.accent)
        return Text()

    def _notes(self) -> list[Text]:
        workspace, colours = self._workspace, self._workspace.palette
        notes = []
        if self._editor.read_only and self._editor.display:
            count = f"{len(workspace.document.state_text):,} characters"
            notes.append(
                Text(f"Only the start of {count} is shown. ctrl+g edits; ctrl+p clears.", colours.warning)
            )
        for removed in workspace.open_file.removed:
            text = printable(" ".join(removed.text[:2000].split()))
            notes.append(
                Text.assemble((f"Removed {removed.reason}: ", colours.warning), (text, colours.muted))
            )
        return notes


def _end_of_words(text: str) -> int:
    """Find where typing should continue: at the end, or in JSON inside its last string."""
    if text.startswith(("{", "[")):
        return len(text.rstrip("]} \n").removesuffix('"'))
    return len(text)


def _turns_in(window: Window) -> range:
    if window.path and isinstance(turn := window.path[0], int):  # one long turn was split
        return range(turn, turn + 1)
    return range(window.start, window.end)
