"""This machine against a server, on every row of the open table."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from laya_runtime.backends.http.remote import Remote
from laya_runtime.questions import State
from laya_tui.data.rows import BadRow
from laya_tui.evaluation.agreement import Agreement, Side
from laya_tui.render import agreement_text
from laya_tui.render.report_text import counted
from laya_tui.ui.table.live_table import LiveTable
from laya_tui.ui.views.view import View
from laya_tui.ui.workspace import Workspace


class AgreementView(View):
    TITLE = "Router"
    PURPOSE = "This machine and a server, on the table"
    HELP = (
        "Both answer every row afresh, with the questions as they stood when the comparison began. A row "
        "differs if the winner does, or if only one of them escalates it. Closing the view stops it."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open_rows", "Rows", tooltip="List the rows that differ in the table"),
        Binding("r", "resume", "Resume", tooltip="Go on after a failure"),
    ]

    def __init__(
        self, workspace: Workspace, tabs: Sequence[str], table: LiveTable, local: Side, server: Side
    ) -> None:
        super().__init__(workspace, tabs)
        self._table, self._ids = table, [str(question.id) for question in local.document.questions]
        self._agreement = Agreement(local, server)
        self._remote: Remote | None = server.models.remote

    def on_mount(self) -> None:
        self.workspace.servers.set_compared(self, self._remote)
        self.action_resume()

    def retire(self) -> None:
        super().retire()
        self.workspace.servers.set_compared(self, None)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.failure) if action == "resume" else True

    def action_resume(self) -> None:
        live, agreement = self.workspace.live, self._agreement

        def job() -> None:
            for _ in agreement.add_rows(islice(self._states(), agreement.rows, None), live.worker.pause):
                live.post(self.redraw)
            self.busy = False

        self.busy = True
        self.work(job)
        self.redraw()

    def _states(self) -> Iterator[tuple[int, State]]:
        table = self._table.table
        for row in self._table.records:
            if self.workspace.table is not self._table:  # it was closed
                return
            if not isinstance(state := table.state(row), BadRow):
                yield row.line, state

    def redraw(self) -> None:
        super().redraw()
        self.refresh_bindings()

    def nothing(self) -> str:
        return (
            f"Asking about {counted(len(self._table.records), 'row')}…"
            if self.busy
            else "No row has a state."
        )

    def items(self) -> list[Text]:
        agreement, colours = self._agreement, self.workspace.palette
        if not agreement.rows:
            return []
        return [agreement_text.question_line(agreement, id, self._unit, colours) for id in self._ids]

    def detail(self, index: int, width: int) -> list[Text]:
        agreement, colours = self._agreement, self.workspace.palette
        lines = agreement_text.overview_lines(agreement, self._unit, colours)
        if self.busy:
            lines[0].append(f" So far, of {len(self._table.records):,}.", f"not bold {colours.muted}")
        if self.workspace.document.questions_text != agreement.local.document.questions_text:
            lines.insert(0, Text("The questions have changed since this began.", colours.warning))
        differing = agreement.questions[self._ids[index]].disagreements
        for row in differing[: agreement_text.SHOWN_ROWS]:
            lines += agreement_text.disagreement_lines(row, self._unit, width, colours)
        if len(differing) > agreement_text.SHOWN_ROWS:
            lines.append(Text(f"  enter lists all {len(differing):,} in the table.", colours.muted))
        return lines

    @property
    def _unit(self) -> str:
        return self._table.table.dataset.unit

    def action_open_rows(self) -> None:
        if not self._agreement.rows or self.workspace.table is not self._table:
            return
        id = self._ids[self.index]
        if lines := [row.line for row in self._agreement.questions[id].disagreements]:
            self._table.show_rows(lines, "the server differs", id)
