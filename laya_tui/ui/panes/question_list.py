"""The list of questions, where they are added, copied, moved and deleted."""

from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.widgets import OptionList

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.methods.method import PLAIN
from laya_runtime.specification.entries import Entry
from laya_tui.checks.wording import without_id
from laya_tui.render.methods import method_words
from laya_tui.terminal.text import fit, printable
from laya_tui.ui.dialogs import PathPrompt
from laya_tui.ui.panes import descriptions
from laya_tui.ui.workspace import Workspace

_NO_QUESTIONS = "No questions yet. Press ctrl+n to add one."
_TYPE_CELLS = 7
_MOST_LISTED = 40


class QuestionList(OptionList):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "select", "Edit", tooltip="Edit the question in a form"),
        Binding("a", "add", "Add", tooltip="Add a question", id="question.add"),
        Binding("x,delete", "delete", "Delete", tooltip="Delete it", id="question.delete"),
        Binding("d", "duplicate", "Duplicate", tooltip="Duplicate it", id="question.duplicate"),
        Binding("i", "import", "Import options", tooltip="Import a choice's descriptions from a file"),
        Binding("u,ctrl+z", "undo", "Undo", show=False, id="question.undo"),
        Binding("shift+up,K", "move(-1)", "Move it up", show=False, id="question.up"),
        Binding("shift+down,J", "move(1)", "Move it down", show=False, id="question.down"),
    ]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(compact=True)
        self._workspace = workspace
        self._drawn_from: object = None
        self._followed: tuple[str, str] | None = None
        """The questions and the selection. While they stay, a move that is not yet announced stands."""

    @property
    def entry(self) -> Entry | None:
        entries = self._workspace.document.entries
        return entries[min(self.highlighted or 0, len(entries) - 1)] if entries else None

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        workspace, width = self._workspace, max(self.size.width - 1, 20)
        document, outcome, colours = workspace.document, workspace.live.outcome, workspace.palette
        entries, errors = document.entries, outcome.errors if outcome else {}
        at = min(self.highlighted or 0, max(len(entries) - 1, 0))
        drawn_from = document.questions_text, document.methods, errors, self.size, colours
        if drawn_from != self._drawn_from:
            self._drawn_from = drawn_from
            prompts = [
                self._prompt(entry, width, entry.error or errors.get(entry.id, "")) for entry in entries
            ]
            self.set_options(prompts or [Text(_NO_QUESTIONS, colours.muted)])
        followed, self._followed = self._followed, (document.questions_text, workspace.selected)
        is_there = entries and entries[at].id == workspace.selected  # two entries may have one id
        if followed != self._followed and not is_there:
            at = next((n for n, entry in enumerate(entries) if entry.id == workspace.selected), at)
        self.highlighted = at

    def _prompt(self, entry: Entry, width: int, error: str) -> Text:
        colours = self._workspace.palette
        type = entry.question.type if entry.question else "error"
        line = Text.assemble((printable(entry.id[:200]), "bold"))
        if method := method_words(self._workspace.document.methods.get(entry.id, PLAIN)):
            line.append(f"  {method}", f"italic {colours.muted}")
        line.truncate(width - _TYPE_CELLS, overflow="ellipsis", pad=True)
        line.append(type.rjust(_TYPE_CELLS), colours.primary if entry.question else colours.bad)
        if error:
            line.append("\n" + printable(without_id(error, entry.id)), colours.bad)
        elif question := entry.question:
            more = [(question.instructions, colours.text), (_options_line(question), colours.muted)]
            spare_lines = self.size.height // len(self._workspace.document.entries) - 1
            for text, style in more[: max(spare_lines, 0)]:
                if text:
                    line.append("\n" + fit("  " + text, width), style)
        return line

    def on_option_list_option_highlighted(self) -> None:
        self._workspace.selected = self.entry.id if self.entry else ""
        self._followed = self._workspace.document.questions_text, self._workspace.selected

    def _rearrange(self, id: str, raw: Any, at: int) -> None:
        """Put a question at a place, moving it if it exists."""
        others = [pair for pair in self._workspace.document.raw_questions.items() if pair[0] != id]
        others.insert(max(at, 0), (id, raw))
        self._workspace.selected = id
        self._workspace.edit(self._workspace.document.with_questions(dict(others)), undoable=True)

    def _fresh(self, stem: str) -> str:
        taken = {entry.id for entry in self._workspace.document.entries}
        return next(id for n in count(1) if (id := f"{stem}_{n}") not in taken)

    def parses(self) -> bool:
        try:
            self._workspace.document.raw_questions  # noqa: B018
        except InputError as error:
            self._workspace.tell(InputError(f"{error} Fix the text first (F2)."))
            return False
        return True

    def action_add(self) -> None:
        if self.parses():
            raw = {"type": "choice", "instructions": "", "criteria": []}
            self._rearrange(self._fresh("question"), raw, len(self._workspace.document.entries))
            self.redraw()
            self.action_select()

    def action_duplicate(self) -> None:
        if self.parses() and (entry := self.entry):
            self._rearrange(self._fresh(entry.id), entry.raw, (self.highlighted or 0) + 1)

    def action_move(self, step: int) -> None:
        if self.parses() and (entry := self.entry):
            self._rearrange(entry.id, entry.raw, (self.highlighted or 0) + step)

    def action_delete(self) -> None:
        if self.parses() and (entry := self.entry):
            self._workspace.edit(self._workspace.document.renamed(entry.id, None), undoable=True)
            self._workspace.tell(f"Deleted {entry.id}. Press u to undo.")

    def action_import(self) -> None:
        if not (self.parses() and (entry := self.entry)):
            return
        if not isinstance(entry.raw, dict) or entry.raw.get("type") != "choice":
            self._workspace.tell(
                InputError(f"Only a choice takes a file of options, and {entry.id} is not one.")
            )
            return
        prompt = PathPrompt(f"Import labels and descriptions for {entry.id}", suffixes=descriptions.SUFFIXES)
        prompt.ask(self.app, lambda path: self._workspace.attempt(partial(self._import, entry, path)))

    def _import(self, entry: Entry, path: Path) -> None:
        workspace, criteria = self._workspace, entry.raw.get("criteria")
        labels = descriptions.labels_of(criteria)
        found = descriptions.from_file(path, labels)
        raw = entry.raw | {"criteria": descriptions.merged(criteria, found)}
        if len(raw["criteria"]) != len(labels):
            raw.pop("option_order", None)
        workspace.edit(workspace.document.with_question(entry.id, raw), undoable=True, from_file=True)
        workspace.tell(f"{descriptions.report(labels, found)} Press u to undo.")

    def action_undo(self) -> None:
        self._workspace.undo()


def _options_line(question: Question) -> str:
    """Every noul has the same two options, so only what they mean is worth a line."""
    if question.type == "noul":
        described = (each for each in reversed(question.options) if each.description)
        return " · ".join(f"{each.label}: {each.description}" for each in described)
    return " · ".join(question.display_name(n) for n in range(min(len(question.options), _MOST_LISTED)))
