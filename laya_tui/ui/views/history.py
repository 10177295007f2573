"""Earlier runs, how each differs from the present one, and restoring one."""

import difflib
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from laya_tui.document.document import Document
from laya_tui.document.file_format import settings
from laya_tui.document.writing import dump_yaml
from laya_tui.storage import history
from laya_tui.terminal import preferences
from laya_tui.terminal.text import fit, printable
from laya_tui.ui.keeping import ask_to_clear
from laya_tui.ui.views.view import View
from laya_tui.ui.workspace import Workspace

_DIFF_LINES = 60
_DIFF_WIDTH = 600
_COMPARED_LINES = 2000


class HistoryView(View):
    TITLE = "History"
    PURPOSE = "Then and now"
    HELP = (
        f"A run is kept when typing pauses, the last {history.KEPT} in all. "
        "Enter restores its request; pinned cases stay as they are now. ctrl+p can turn history off."
    )
    ITEM_ACTIONS = ("restore",)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "restore", "Restore", priority=True),
        Binding("c", "clear", "Clear history"),
    ]

    def __init__(self, workspace: Workspace, tabs: Sequence[str]) -> None:
        super().__init__(workspace, tabs)
        self._past, damaged = history.recall()
        if damaged:
            self.failure = f"{damaged} damaged {'entry was' if damaged == 1 else 'entries were'} left out."

    def nothing(self) -> str:
        return (
            "No earlier runs yet." if preferences.keeps("history") else "History is off. ctrl+p turns it on."
        )

    def first_index(self) -> int:
        now = history.request_of(self.workspace.document)
        return next((index for index, past in enumerate(self._past) if past.document != now), 0)

    def items(self) -> list[Text]:
        return [
            Text.assemble(
                (time.strftime("%d %b %H:%M:%S ", past.at), self.workspace.palette.muted),
                printable(" ".join(past.document.state_text[:200].split())),
            )
            for past in self._past
        ]

    def detail(self, index: int, width: int) -> list[Text]:
        past, outcome, colours = self._past[index], self.workspace.live.outcome, self.workspace.palette
        now = history.by_label(outcome) if outcome else {}
        column = (width - 2) // 3
        headings = ("", "then", "now")
        if outcome and outcome.model != past.model:
            headings = ("", f"then, {past.model}", f"now, {outcome.model}")
        lines = [Text(" ".join(fit(heading, column) for heading in headings), colours.muted)]
        for id in {**past.answers, **now}:
            then, present = past.answers.get(id), now.get(id)
            agree = then and present and _winner(then) == _winner(present)
            line = f"{fit(id, column)} {_answer(then, column)} {_answer(present, column)}"
            lines.append(Text(line, colours.text if agree else colours.warning))
        changes = list(self._changes(past.document, self.workspace.document))
        return [*lines, Text(), *(changes[:_DIFF_LINES] or [Text("The request is the same.", colours.muted)])]

    def _changes(self, then: Document, now: Document) -> Iterator[Text]:
        colours = self.workspace.palette

        def parts(document: Document) -> dict[str, list[str]]:
            options = dump_yaml(settings(history.request_of(document)))
            texts = {"state": document.state_text, "questions": document.questions_text, "settings": options}
            return {name: text.split("\n")[:_COMPARED_LINES] for name, text in texts.items()}

        for (name, old), new in zip(parts(then).items(), parts(now).values(), strict=True):
            if old != new:
                yield Text(name, "bold")
                for line in list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:]:
                    if colour := {"+": colours.good, "-": colours.bad}.get(line[0]):
                        yield Text(printable(f"{line[0]} {line[1:_DIFF_WIDTH]}"), colour)

    def action_restore(self) -> None:
        if self._past:
            self.workspace.edit(
                history.restored(self._past[self.index], self.workspace.document),
                undoable=True,
                from_file=True,
            )
            self.close()

    def action_clear(self) -> None:
        def cleared() -> None:
            self._past, self.failure = [], ""
            self.redraw()

        ask_to_clear(self.workspace, "history", cleared)


def _winner(probabilities: Mapping[str, float]) -> str:
    return max(probabilities, key=lambda label: probabilities[label])


def _answer(probabilities: Mapping[str, float] | None, width: int) -> str:
    if not probabilities:
        return fit("–", width)
    label = _winner(probabilities)
    name, value = label, probabilities[label]
    if probabilities.keys() == {"false", "true"}:
        name, value = "P(true)", probabilities["true"]
    figure = f" {value:.2f}"
    return fit(fit(name, width - len(figure)).rstrip() + figure, width)
