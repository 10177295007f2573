"""Lint's findings, and their fixes."""

from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from laya_tui.checks.findings import Finding
from laya_tui.terminal.text import printable
from laya_tui.ui.views.view import View


class LintView(View):
    TITLE = "Lint"
    PURPOSE = "Known failures"
    HELP = (
        "The ways in which requests are known to go wrong. `laya-tui lint FILE` makes the same checks in CI."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f", "fix", "Fix", tooltip="Apply the finding's fix (enter does too)"),
        Binding("b", "fix(True)", "Apply the second fix, where there are two", show=False),
        Binding("u", "undo", "Undo"),
    ]

    def nothing(self) -> str:
        if self.workspace.servers.pinned:
            return "No problems found. Token budgets are not checked, as a server shows no tokens."
        return "No problems found."

    def _colour(self, finding: Finding) -> str:
        colours = self.workspace.palette
        return {"error": colours.bad, "warning": colours.warning, "note": colours.muted}[finding.severity]

    def items(self) -> list[Text]:
        return [
            Text.assemble(
                (f"{finding.severity:8}", self._colour(finding)),
                f"{finding.code}  ",
                (printable(finding.question[:80]), "bold"),
            )
            for finding in self.workspace.live.findings
        ]

    def detail(self, index: int, width: int) -> list[Text]:
        finding, colours = self.workspace.live.findings[index], self.workspace.palette
        subject = f"{finding.question}: " if finding.question else ""
        message = Text.assemble(
            (printable(subject), f"bold {self._colour(finding)}"), printable(finding.message)
        )
        fixes = [
            Text.assemble(
                (f" {key} ", f"bold reverse {colours.good}"), (f" {printable(fix.label)}", colours.good)
            )
            for key, fix in (("f", finding.fix), ("b", finding.other_fix))
            if fix
        ]
        return [message, Text(), *fixes]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        findings = self.workspace.live.findings
        return action != "fix" or (self.index < len(findings) and findings[self.index].fix is not None)

    def on_option_list_option_selected(self) -> None:
        self.action_fix()

    def action_fix(self, other: bool = False) -> None:
        workspace, findings = self.workspace, self.workspace.live.findings
        if self.index >= len(findings):
            return
        finding = findings[self.index]
        if fix := finding.other_fix if other else finding.fix:
            workspace.attempt(lambda: workspace.edit(fix.apply(workspace.document), undoable=True))
        else:
            workspace.tell("This one has no automatic fix.")

    def action_undo(self) -> None:
        self.workspace.undo()
