"""The labelled rows that are nearest to the state, which are the reason for a learned answer."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from rich.text import Text
from textual.binding import Binding, BindingType

from laya_runtime.questions import State, state_text
from laya_tui.render.transcript import readable
from laya_tui.render.words import short
from laya_tui.terminal.text import fit
from laya_tui.ui.views.view import View
from laya_tui.ui.workspace import Workspace

_NEIGHBOURS = 8
_MOST_LABEL_CELLS = 18


class _Neighbour(NamedTuple):
    row: int
    cosine: float
    label: str
    state: State


class SimilarView(View):
    TITLE = "Similar"
    PURPOSE = "The nearest labelled rows"
    HELP = (
        "A learned answer leans on the labelled rows that are most like the state. Each is listed with its "
        "similarity (a cosine) and its label for the focused question. If one is labelled wrongly, enter "
        "goes to it in the table."
    )
    ITEM_ACTIONS = ("go",)
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "go", "Go to row", priority=True)]

    def __init__(self, workspace: Workspace, tabs: Sequence[str]) -> None:
        super().__init__(workspace, tabs)
        self._found: list[_Neighbour] = []
        self._basis: object = None

    def redraw(self) -> None:
        self._follow()
        super().redraw()

    def nothing(self) -> str:
        return (
            "Looking…"
            if self.busy
            else "Open a data set and label some rows. The nearest are then listed here."
        )

    def items(self) -> list[Text]:
        colours = self.workspace.palette
        cells = min(max((cell_len(each.label) for each in self._found), default=0), _MOST_LABEL_CELLS)
        return [
            Text.assemble(
                (f"{each.cosine:.2f} ", colours.muted),
                (fit(each.label, cells), colours.good),
                "  " + short(" ".join(_plain(each.state)[:400].split()), 200),
            )
            for each in self._found
        ]

    def detail(self, index: int, width: int) -> list[Text]:
        return [readable(self._found[index].state, self.workspace.palette)]

    def action_go(self) -> None:
        if (table := self.workspace.table) and self._found:
            table.go_to_row(self._found[self.index].row)
            table.wanted_in_front.publish(None)

    def _follow(self) -> None:
        workspace, outcome = self.workspace, self.workspace.live.outcome
        results = workspace.table.results if workspace.table else None
        taught = workspace.table.learning.taught if workspace.table else None
        if not (outcome and results and taught):
            self._found, self._basis = [], None
            return
        pool, labels, document = taught.answers.pool, results.labels, outcome.document
        if (pool, labels, document.state_text) == self._basis:
            return
        self._basis = basis = pool, labels, document.state_text
        models = workspace.models

        def job() -> None:
            found = []
            for row, cosine in pool.nearest(models, document.state_as_read, labels, _NEIGHBOURS):
                state = labels.sheet.shape.state(labels.sheet.rows[row])
                found.append(
                    _Neighbour(row, cosine, labels.question.display_name(int(labels.option[row])), state)
                )
            workspace.live.post(self._take, basis, found)

        self.busy = True
        self.work(job)

    def _take(self, basis: object, found: list[_Neighbour]) -> None:
        if basis == self._basis:
            self._found, self.busy = found, False


def _plain(state: State) -> str:
    return " · ".join(map(state_text, state.values())) if isinstance(state, dict) else state_text(state)
