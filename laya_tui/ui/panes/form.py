"""The form for one question. Every keystroke goes straight into the document."""

from collections.abc import Callable
from typing import Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Label, Static

from laya_runtime.errors import InputError
from laya_runtime.kinds import TYPES
from laya_runtime.specification.entries import Entry
from laya_tui.checks.wording import without_id
from laya_tui.document.document import Document
from laya_tui.document.option_lines import as_text, carried_over, from_lines, to_lines
from laya_tui.terminal.text import printable
from laya_tui.ui.fields import Editor, Field
from laya_tui.ui.panes import descriptions
from laya_tui.ui.panes.method_fields import MethodFields, Tick
from laya_tui.ui.workspace import Workspace

_OPTION_HINTS = {
    "choice": "Write one on each line, or paste two spreadsheet columns.",
    "score": "Each line is a level, such as calm.",
    "noul": "Describe each in a few words, or leave them empty.",
}
_HEADINGS = {
    "choice": "Options, as label: description",
    "score": "Levels, one a line, lowest first",
    "noul": "What true and false mean",
}


class TypeSwitch(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "step(-1)", "Previous type", show=False),
        Binding("right,space", "step(1)", "Next type", show=False),
        Binding("enter", "app.focus_next", "Next field", show=False),
    ]
    value = ""

    class Switched(Message):
        pass

    def render(self) -> Text:
        names = (Text(f" {type} ", "bold reverse" if type == self.value else "dim") for type in TYPES)
        return Text.assemble(*names, ("←→" if self.has_focus else "", "dim"))

    def action_step(self, step: int) -> None:
        at = TYPES.index(self.value) + step if self.value in TYPES else 0
        self._choose(TYPES[at % len(TYPES)])

    def on_click(self, event: events.Click) -> None:
        type_at_column = [type for type in TYPES for _ in f" {type} "]
        self._choose(type_at_column[min(event.x, len(type_at_column) - 1)])

    def _choose(self, type: str) -> None:
        self.value = type
        self.refresh()
        self.post_message(self.Switched())


class Instructions(Editor):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "app.focus_next", "Next field", show=False, priority=True)
    ]


class Options(Editor):
    """The editor for options. The form sees each paste first, as it may be a table of descriptions."""

    def __init__(self, take_paste: Callable[[str], bool]) -> None:
        super().__init__(keys=True, id="options")
        self._take_paste = take_paste

    def on_paste(self, event: events.Paste) -> None:
        if self._take_paste(event.text):
            event.prevent_default().stop()


class QuestionForm(VerticalScroll, can_focus=False):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.question_id = ""
        self.wrote: Document | None = None
        """The document as this form last saw it."""
        self._id_field = Field(
            placeholder="a name for the answer", tooltip="The answer's name in results. Enter moves on."
        )
        self._type = TypeSwitch()
        self._type.tooltip = "One label, a level on a scale, or true or false."
        self._instructions = Instructions(
            placeholder="What should the model answer?",
            tooltip="The question. It can name a field of the state, as `field`.",
        )
        self._options = Options(self._take_descriptions)
        self._methods = MethodFields()
        self._heading, self._hint = Label(classes="heading"), Static(classes="hint")
        self._problem = ""
        """Why a field's value is invalid. Such a value is not written to the document."""
        self._criteria: dict[str, Any] = {}
        """The criteria typed for each type of question, so that switching type and back loses nothing."""

    def compose(self) -> ComposeResult:
        for label, field in (("id", self._id_field), ("type", self._type), ("ask", self._instructions)):
            yield Horizontal(Label(label), field)
        yield from (self._heading, self._options, self._methods, self._hint)

    def load(self, entry: Entry) -> None:
        self.question_id, self.wrote = entry.id, self._workspace.document
        raw = self._raw()
        self._type.value = type = as_text(raw.get("type"))
        self._criteria = {type: raw.get("criteria")}
        self._id_field.value = entry.id
        self._id_field.select_all()
        self._methods.load(self.wrote, entry.id)
        self._instructions.show(as_text(raw.get("instructions")))
        self._instructions.move_cursor(self._instructions.document.end)
        self._show_options()
        self._explain()
        self._type.refresh()

    @property
    def first_field(self) -> Widget:
        """Start a new question at its id. Skip an old one's, as renaming would part it from its labels."""
        return self._instructions if self._instructions.text else self._id_field

    @property
    def is_current(self) -> bool:
        """Whether nothing that the form shows has been changed from elsewhere."""
        now, then = self._workspace.document, self.wrote
        shown = ("questions_text", "methods", "thresholds")
        return then is not None and all(getattr(now, name) == getattr(then, name) for name in shown)

    def _raw(self) -> dict[str, Any]:
        raw = self._workspace.document.raw_questions[self.question_id]
        return dict(raw) if isinstance(raw, dict) else {}

    def _show_options(self) -> None:
        type = self._type.value
        self._heading.update(_HEADINGS.get(type, "Options"))
        self._options.tooltip = _OPTION_HINTS.get(type)
        self._options.show(to_lines(type, self._criteria[type]))
        self._options.move_cursor((0, len(self._options.document.get_line(0))))
        self._methods.suit(type)

    def _write(self, document: Document) -> None:
        self.wrote = document
        self._workspace.edit(document)
        self._explain()

    def _write_fields(self, **fields: Any) -> None:
        raw = {key: value for key, value in (self._raw() | fields).items() if value is not None}
        self._write(self._workspace.document.with_question(self.question_id, raw))

    def _explain(self, problem: str = "") -> None:
        """Show what is wrong, or else a hint about the focused field. An unfinished question is not wrong."""
        self._problem, focused = problem, self.screen.focused
        errors = {entry.id: without_id(entry.error, entry.id) for entry in self._workspace.document.entries}
        if not problem and self._instructions.text and self._options.text:
            problem = errors.get(self.question_id, "")
        if problem:
            self._hint.update(Text(printable(problem), self._workspace.palette.bad))
        else:
            self._hint.update(Text(str(focused.tooltip or "") if focused else ""))

    def on_descendant_focus(self) -> None:
        self._explain(self._problem)

    def on_input_changed(self, event: Input.Changed) -> None:
        if not self.is_current:  # mounting reports a change too, and a late one may follow an undo
            return
        if event.input is self._id_field:
            self._rename(event.input.value)
        else:
            self._set_method(event.input)

    def on_tick_flipped(self, event: Tick.Flipped) -> None:
        if self.is_current:
            self._set_method(event.tick)

    def _set_method(self, field: Input | Tick) -> None:
        try:
            self._write(self._methods.applied(field, self._workspace.document, self.question_id))
        except InputError as error:
            self._explain(str(error))

    def _rename(self, typed: str) -> None:
        document, old, new = self._workspace.document, self.question_id, typed.strip()
        if old in (typed, new):
            self._explain()
        elif not new or new in document.raw_questions:
            self._explain(f"An id must be new and not blank, so this is still {old!r}.")
        else:
            self.question_id = self._workspace.selected = new
            self._write(document.renamed(old, new))

    def _take_descriptions(self, pasted: str) -> bool:
        """A pasted table describes the options that it names, and adds the others."""
        if self._type.value != "choice" or not self.is_current:
            return False
        options = self._options
        criteria = None if options.selected_text == options.text else self._raw().get("criteria")
        labels = descriptions.labels_of(criteria)
        try:
            found = descriptions.from_paste(pasted, labels)
        except InputError as error:
            self._explain(str(error))
            return True
        if found is None:
            return False
        self._criteria["choice"] = descriptions.merged(criteria, found)
        options.show(to_lines("choice", self._criteria["choice"]), undoable=True)
        self._write_options()
        self._workspace.tell(descriptions.report(labels, found))
        return True

    def on_input_submitted(self) -> None:
        self.screen.focus_next()

    def on_type_switch_switched(self) -> None:
        if not self.is_current:
            return
        type, raw = self._type.value, self._raw()
        if type == raw.get("type"):
            return
        self._criteria[as_text(raw.get("type"))] = raw.get("criteria")
        if type not in self._criteria:
            others = (criteria for kind, criteria in self._criteria.items() if kind != "noul")
            self._criteria[type] = carried_over(next(others, None), type)
        self._show_options()
        self._write_fields(type=type, criteria=self._criteria[type], labels=None, option_order=None)

    def on_editor_edited(self, event: Editor.Edited) -> None:
        event.stop()
        if not self.is_current:
            return
        if event.editor is self._instructions:
            self._write_fields(instructions=self._instructions.text)
        else:
            self._write_options()

    def _write_options(self) -> None:
        type = self._type.value
        try:
            criteria = from_lines(type, self._options.text, self._criteria[type])
        except InputError as error:
            self._explain(str(error))
            return
        order, count = self._raw().get("option_order"), 2 if type == "noul" else len(criteria or ())
        still_fits = isinstance(order, list) and len(order) == count
        self._write_fields(criteria=criteria, option_order=order if still_fits else None)
