"""This machine against a server, on every row of the open table."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from laya_tui.render.words import counted
from laya_tui.reports import agreement as report
from laya_tui.reports.terminal import item_lines, text_of
from laya_tui.runs.agreement import Agreement, Side, compare_sides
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
        self._table, self._local, self._server = table, local, server
        self._ids, self._sheet = list(local.runs), table.sheet
        self._agreement: Agreement | None = None

    def on_mount(self) -> None:
        self.workspace.servers.set_compared(self, self._server.models.remote)
        self.action_resume()

    def retire(self) -> None:
        super().retire()
        self.workspace.servers.set_compared(self, None)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.failure) if action == "resume" else True

    def action_resume(self) -> None:
        live = self.workspace.live

        def job() -> None:
            for agreement in compare_sides(self._sheet, self._local, self._server, live.worker.pause):
                if self.workspace.table is not self._table:  # it was closed
                    break
                live.post(self._take, agreement)
            self.busy = False

        self.busy = True
        self.work(job)
        self.redraw()

    def _take(self, agreement: Agreement) -> None:
        self._agreement = agreement if agreement.rows else None
        self.redraw()

    def redraw(self) -> None:
        super().redraw()
        self.refresh_bindings()

    def nothing(self) -> str:
        return (
            f"Asking about {counted(len(self._table.sheet.rows), 'row')}…"
            if self.busy
            else "No row has a state."
        )

    def items(self) -> list[Text]:
        if self._agreement is None:
            return []
        return [
            text_of(report.question_line(self._agreement, id), self.workspace.palette) for id in self._ids
        ]

    def detail(self, index: int, width: int) -> list[Text]:
        agreement, colours, id = self._agreement, self.workspace.palette, self._ids[index]
        if agreement is None:
            return []
        lines = [text_of(report.verdict(agreement), colours)]
        if self.busy:
            lines[0].append(f" So far, of {len(self._sheet):,}.", colours.muted)
        if self.workspace.document.questions_text != self._local.document.questions_text:
            lines.insert(0, Text("The questions have changed since this began.", colours.warning))
        lines += [line for item in report.sides(agreement) for line in item_lines(item, width, colours)]
        lines.append(Text())
        lines += [
            line for item in report.disagreements(agreement, id) for line in item_lines(item, width, colours)
        ]
        if (differing := int(agreement.questions[id].differs.sum())) > report.SHOWN_ROWS:
            lines.append(Text(f"  enter lists all {differing:,} in the table.", colours.muted))
        return lines

    def action_open_rows(self) -> None:
        if self._agreement and self.workspace.table is self._table:
            id = self._ids[self.index]
            if lines := self._sheet.rows.lines[self._agreement.questions[id].differs].tolist():
                self._table.show_rows(lines, "the server differs", id)
