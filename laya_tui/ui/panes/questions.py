"""The questions, as a list with a form behind each, or as their YAML or JSON text."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, Literal

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.lazy import Lazy
from textual.message import Message

from laya_tui.checks.findings import tally
from laya_tui.terminal.text import printable
from laya_tui.ui.fields import Editor
from laya_tui.ui.panes.frame import Captions, Note
from laya_tui.ui.panes.question_list import QuestionList
from laya_tui.ui.workspace import Workspace

if TYPE_CHECKING:
    from laya_tui.ui.panes.form import QuestionForm

Mode = Literal["list", "form", "text"]


class QuestionsPane(Vertical):
    ALLOW_MAXIMIZE = True
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "leave_form", "Done", tooltip="Go back to the list")
    ]
    HELP = (
        "A choice picks one label, a score places the state on ordered levels, and a noul is true or false. "
        "Enter opens the form, where tab moves between fields and the arrows change the type. "
        "“act at” is a threshold, and the fields under it are methods: ways of asking that the file keeps. "
        "The last line explains the focused field. F2 shows the same questions as text."
    )

    class ModeChanged(Message):
        pass

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(classes="pane")
        self._workspace, self._captions = workspace, Captions(self)
        self.mode: Mode = "list"
        self.list = QuestionList(workspace)
        self._form: QuestionForm | None = None
        self._text = Editor(
            keys=True, tab_behavior="focus", placeholder="my_question:\n  type: noul\n  instructions: …"
        )
        self._note = Note()
        self._shown: str | None = None

    def compose(self) -> ComposeResult:
        yield self.list
        yield Lazy(self._text)  # hidden at first, so not worth a wait
        yield self._note

    def on_mount(self) -> None:
        workspace = self._workspace
        for signal in (workspace.edited, workspace.live.changed, workspace.selection_changed):
            signal.subscribe(self, self._follow)
        self.show("list", focus=False)

    def show(self, mode: Mode, *, focus: bool = True) -> None:
        if mode != "list":
            self._workspace.mark_undo()
        self.mode = mode
        self.list.display = mode == "list"
        if self._form is not None:
            self._form.display = mode == "form"
        self._text.display = mode == "text"
        self._follow()
        self.post_message(self.ModeChanged())
        if focus:
            first_field = None if self._form is None else self._form.first_field
            self.screen.set_focus({"list": self.list, "form": first_field, "text": self._text}[mode])

    def add(self) -> None:
        self.show("list")
        self.list.action_add()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "leave_form" or self.mode != "list"

    def action_leave_form(self) -> None:
        self.show("list")

    async def on_option_list_option_selected(self) -> None:
        form = self._form or await self._mount_form()
        if (entry := self.list.entry) is None:
            self.list.action_add()
        elif all(each.parses for each in self._workspace.document.entries):
            form.load(entry)
            self.show("form")
        else:
            self.show("text")
            self._text.move_cursor((entry.line - 1, 0))

    async def _mount_form(self) -> QuestionForm:
        """Build the form on first use, because its many fields would delay the first paint."""
        from laya_tui.ui.panes.form import QuestionForm

        form = QuestionForm(self._workspace)
        form.display = False
        await self.mount(form, after=self.list)
        self._form = form
        return form

    def on_editor_edited(self) -> None:
        self._shown = self._text.text
        self._workspace.edit(replace(self._workspace.document, questions_text=self._shown))

    def _follow(self, _: None = None) -> None:
        document, colours = self._workspace.document, self._workspace.palette
        if self.mode == "form" and self._form is not None and not self._form.is_current:
            self.show("list", focus=self.has_focus_within)
            return
        faulty = [entry for entry in document.entries if entry.error] if self.mode == "text" else []
        if self.mode == "list":
            self.list.redraw()
        elif self.mode == "text":
            if document.questions_text != self._shown:
                self._shown = document.questions_text
                self._text.show(self._shown)
            self._text.mark({entry.line - 1: [(0, None, f"underline {colours.bad}")] for entry in faulty})
        self._note.show(Text("\n".join(printable(entry.error) for entry in faulty[:5]), colours.bad))
        has_noul = any(question.type == "noul" for question in document.questions)
        self._captions.show(self._title(), Text("noul: a yes-or-no question" if has_noul else ""))

    def _title(self) -> Text:
        """Return the title, with the number of lint errors, or of warnings if there are no errors."""
        colours, findings = self._workspace.palette, self._workspace.live.findings
        for severity, colour in (("error", colours.bad), ("warning", colours.warning)):
            found = [each for each in findings if each.severity == severity and each.code != "no-questions"]
            if found:
                return Text.assemble("Questions", (f" · {tally(found)} ^l", colour))
        return Text("Questions")
