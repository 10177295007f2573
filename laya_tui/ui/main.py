"""The first screen: its keys and commands. `panes/layout.py` arranges what is on it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from laya_runtime.errors import InputError
from laya_runtime.specification.syntax import looks_like_json
from laya_tui.checks.wording import named_fields
from laya_tui.document import export
from laya_tui.document.cases import case_of, with_case
from laya_tui.document.state import Kind, as_kind
from laya_tui.document.writing import dump_yaml
from laya_tui.terminal.text import dump_json
from laya_tui.ui import help_text, keeping
from laya_tui.ui.dialogs import Prompt
from laya_tui.ui.file_actions import FileActions
from laya_tui.ui.jump import JumpMenu
from laya_tui.ui.panes.bands import StatusBand, TitleBand
from laya_tui.ui.panes.keys import KeyBand
from laya_tui.ui.panes.layout import Panes
from laya_tui.ui.table.data_actions import DataActions
from laya_tui.ui.workspace import Workspace


def _key(keys: str, action: str, label: str, meaning: str) -> Binding:
    return Binding(keys, action, label, show=False, tooltip=meaning, priority=True, id=f"workbench.{keys}")


class MainScreen(Screen[None]):
    AUTO_FOCUS = "StateEditor, Transcript"
    ALLOW_IN_MAXIMIZED_VIEW = "Band"
    TITLE = "Everywhere on this screen"
    HELP = (
        "tab and shift+tab, or the mouse, move between panes. ctrl+p lists every command, export among them."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        _key("f1", "app.help", "Help", "Help for the focused pane"),
        _key("ctrl+j", "jump", "Go to", "Go to a pane or a view by its letter, with no F-key"),
        _key("f2", "toggle_text", "Text", "Questions as a form or as text"),
        _key("f3", "inspect", "Inspect", "Open the deeper views, or close them"),
        _key("f4", "view('Router')", "Router", "Pin and compare checkpoints and servers"),
        _key("ctrl+l", "view('Lint')", "Lint", "Known failures, with their fixes"),
        _key("f8", "view('History')", "History", "Earlier requests"),
        _key("f9", "app.evaluate", "Evaluate", "Evaluate a question on labelled data"),
        _key("ctrl+n", "add", "Add", "Add a question"),
        _key("ctrl+t", "pin_case", "Pin", "Pin this state and its answers as a case"),
        _key("ctrl+r", "run", "Run", "Run now"),
        _key("ctrl+g", "edit_outside", "Editor", "Edit the state, or the focused questions, in $EDITOR"),
        _key("ctrl+f", "zoom", "Zoom", "Zoom the focused pane, and back"),
        _key("ctrl+o", "open", "Open", "Open a file, a preset or a draft"),
        _key("ctrl+s", "save", "Save", "Save"),
        _key("ctrl+q", "app.quit", "Quit", "Quit; unsaved changes are kept as a draft"),
        Binding("escape", "close_view", show=False),
    ]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self.panes = workspace, Panes(workspace)
        self.data = DataActions(workspace, self.panes)
        self._files = FileActions(workspace, self.data)
        self._questions = self.panes.questions
        self._last_view = "Read"

    def compose(self) -> ComposeResult:
        workspace = self._workspace
        yield TitleBand(workspace)
        yield self.panes
        yield StatusBand(workspace)
        yield KeyBand(workspace, self.panes)

    def commands(self) -> Iterator[tuple[str, str, Callable[[], object]]]:
        """List the palette's commands that have no key of their own."""
        files, document = self._files, self._workspace.document
        yield "New file", "Start empty", files.new
        yield "Save as", "YAML, or JSON if the name ends in .json", files.save_as
        yield "Open a state", "Text, JSON or .eml; the questions stay", files.open_state
        yield from self.data.commands()
        for format in export.FORMATS:
            yield f"Export as {format}", "To a file that runs as it is", partial(files.export, format)
            yield f"Copy as {format}", "To the clipboard", partial(files.copy, format)
        for kind in ("text", "JSON", "conversation"):
            yield (
                f"Convert the state to {kind}",
                "The same words, another shape",
                partial(self._convert, kind),
            )
        if document.plain or looks_like_json(document.state_text):
            reading = "JSON where it is JSON" if document.plain else "plain text"
            yield (
                f"Read the state as {reading}",
                "",
                lambda: self._workspace.edit(replace(document, plain=not document.plain)),
            )
        yield "Clear the state", "", lambda: self._workspace.edit(document.with_state(""))
        syntax = "YAML" if looks_like_json(document.questions_text) else "JSON"
        yield f"Write the questions as {syntax}", "", partial(self._rewrite_questions, syntax)
        yield "Set max_len", "Tokens for a question and its state", partial(self._ask_budget, "max_len")
        yield (
            "Set head_max_len",
            "Tokens for an instruction and its options",
            partial(self._ask_budget, "head_max_len"),
        )
        yield (
            "Tune",
            "Search for a better way to ask",
            partial(self.app.call_later, self.run_action, "app.tune"),
        )
        yield "Undo", "The last change to questions, settings or cases", self._workspace.undo
        yield from keeping.commands(self._workspace)

    def action_jump(self) -> None:
        direct_keys = {each.action: help_text.key_names(each) for each in help_text.own_bindings(self)}
        self.app.push_screen(JumpMenu(direct_keys))

    def action_focus_pane(self, name: str) -> None:
        self.panes.focus_pane(getattr(self.panes, name))

    def action_data(self) -> None:
        self.data.reach()

    async def action_view(self, name: str) -> None:
        from laya_tui.ui.views.catalogue import VIEWS

        if name not in ("Router", "History", "Lint"):  # those have keys of their own
            self._last_view = name
        await self.panes.show_view(VIEWS[name](self._workspace, list(VIEWS)))

    async def action_inspect(self) -> None:
        view = self.panes.view
        if view is None:
            await self.action_view(self._last_view)
        elif view.has_focus:
            self.panes.close_view()
        else:
            self.panes.focus_pane(view)

    def action_close_view(self) -> None:
        self.panes.close_view()

    def action_toggle_text(self) -> None:
        self.minimize()
        self._questions.show("list" if self._questions.mode == "text" else "text")

    def action_add(self) -> None:
        self.minimize()
        self._questions.add()

    def action_run(self) -> None:
        self._workspace.servers.confirm_open_text(self._workspace.run_again)

    def action_zoom(self) -> None:
        pane = next((pane for pane in self.query(".pane") if pane.has_focus_within), None)
        if self.maximized or pane is None:
            self.minimize()
        else:
            self.maximize(pane, container=False)

    def action_open(self) -> None:
        self._files.open()

    def action_save(self) -> None:
        self._files.save()

    def action_edit_outside(self) -> None:
        from laya_tui.ui.outside_editor import edit_outside

        self._workspace.attempt(
            partial(edit_outside, self._workspace, questions=self._questions.has_focus_within)
        )

    def action_pin_case(self) -> None:
        workspace, outcome = self._workspace, self._workspace.live.outcome
        if workspace.shows_row:
            workspace.attempt(self.data.pin_row)
            return
        if outcome is None or not outcome.answers or outcome.document != workspace.document:
            workspace.tell(
                InputError("A case is pinned with its answers, and there are none yet for this state.")
            )
            return
        case = case_of(
            outcome.document,
            outcome.document.state,
            ((each.question, each.winner) for each in outcome.final_answers),
        )
        workspace.edit(with_case(workspace.document, case), undoable=True)
        workspace.tell("Pinned with these answers. To correct one, open Cases: ctrl+j, then c.")

    def _convert(self, kind: Kind) -> None:
        document = self._workspace.document
        field = next((name for question in document.questions for name in named_fields(question)), "text")
        self._workspace.edit(document.with_state(as_kind(document.state, kind, field)))

    def _rewrite_questions(self, syntax: str) -> None:
        document = self._workspace.document
        text = (
            dump_yaml(document.raw_questions)
            if syntax == "YAML"
            else dump_json(document.raw_questions) + "\n"
        )
        self._workspace.edit(replace(document, questions_text=text), undoable=True)
        self._questions.show("text")

    def _ask_budget(self, name: str) -> None:
        def set_budget(typed: str) -> None:
            if typed and not (typed.isdecimal() and len(typed) < 9 and int(typed)):
                self._workspace.tell(InputError(f"{name} must be a whole number above zero."))
                return
            budget: dict[str, Any] = {name: int(typed) if typed else None}
            self._workspace.edit(replace(self._workspace.document, **budget), undoable=True)

        current = getattr(self._workspace.document, name)
        Prompt(name, str(current or ""), "empty for the checkpoint's own").ask(self.app, set_budget)
