"""The pinned cases: which pass, what they expect, and loading one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from laya_runtime.kinds import Question
from laya_runtime.questions import state_text
from laya_runtime.specification.settings import Case
from laya_tui.checks.cases import Check, CheckKey
from laya_tui.document.cases import with_case
from laya_tui.render.transcript import readable
from laya_tui.terminal.text import fit, printable
from laya_tui.ui.dialogs import Choice
from laya_tui.ui.views.view import View
from laya_tui.ui.workspace import Workspace

_TICK_AND_FIGURE_CELLS = 9
_WIDEST_COLUMN = 24


class CasesView(View):
    TITLE = "Cases"
    PURPOSE = "Expected and given"
    HELP = (
        "ctrl+t pins the state with its answers; e corrects an expected answer. "
        "Cases are checked again after every edit. Fixed and broken count from the last open or save."
    )
    ITEM_ACTIONS = ("load", "expect", "delete")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "load", "Load", tooltip="Put the case's state in the editor", priority=True),
        Binding("e", "expect", "Correct", tooltip="Correct an expected answer"),
        Binding("x,delete", "delete", "Delete"),
        Binding("u", "undo", "Undo"),
    ]

    def __init__(self, workspace: Workspace, tabs: Sequence[str]) -> None:
        super().__init__(workspace, tabs)
        self._indexed: list[Check] = []
        self._by_key: dict[CheckKey, Check] = {}

    def nothing(self) -> str:
        return "No cases yet. ctrl+t pins the state with its answers."

    def _checks(self, case: Case) -> dict[str, Check]:
        """Return the case's checks so far, by question id."""
        if self._indexed is not self.workspace.live.checks:
            self._indexed = self.workspace.live.checks
            self._by_key = {check.key: check for check in self._indexed}
        text = state_text(case.state)
        keys = {id: (text, id, label) for id, label in case.expect.items()}
        return {id: self._by_key[key] for id, key in keys.items() if key in self._by_key}

    def _mark(self, checks: list[Check]) -> Text:
        colours, baseline = self.workspace.palette, self.workspace.live.baseline
        if not checks:
            return Text("…       ", colours.muted)
        passed_before = all(baseline.get(check.key, check.passed) for check in checks)
        if all(check.passed for check in checks):
            return Text("✓ passes" if passed_before else "✓ fixed ", colours.good)
        return Text("✗ broken" if passed_before else "✗ fails ", colours.bad)

    def items(self) -> list[Text]:
        return [
            Text.assemble(
                self._mark(list(self._checks(case).values())), " ", printable(state_text(case.state)[:200])
            )
            for case in self.workspace.document.cases
        ]

    def detail(self, index: int, width: int) -> list[Text]:
        case, colours = self.workspace.document.cases[index], self.workspace.palette
        checks, questions = self._checks(case), {str(q.id): q for q in self.workspace.document.questions}
        column = min((width - _TICK_AND_FIGURE_CELLS) // 3, _WIDEST_COLUMN)
        lines = [Text(f"  {fit('question', column)} {fit('expected', column)} given", colours.muted)]
        for id, expected in case.expect.items():
            check, given = checks.get(id), ""
            if id in questions:
                option = self.workspace.document.expected_option(questions[id], expected)
                expected = expected if option is None else questions[id].display_name(option)
            if check and check.given:
                figure = "" if check.probability is None else f" {check.probability:.2f}"
                given = fit(check.given, column).rstrip() + figure
            tick = self._mark([check] if check else [])[:1]
            lines.append(Text.assemble(tick, f" {fit(id, column)} {fit(expected, column)} {given}"))
        return [*lines, Text(), readable(case.state, colours)]

    def action_load(self) -> None:
        if cases := self.workspace.document.cases:
            self.workspace.edit(self.workspace.document.with_state(cases[self.index].state))
            self.close()

    def action_delete(self) -> None:
        cases = self.workspace.document.cases
        self.workspace.edit(
            replace(self.workspace.document, cases=cases[: self.index] + cases[self.index + 1 :]),
            undoable=True,
        )

    def action_undo(self) -> None:
        self.workspace.undo()

    def action_expect(self) -> None:
        if self.workspace.document.cases and (questions := self.workspace.document.questions):
            choice = Choice(
                "Change an expected answer", "For which question?", [str(q.id) for q in questions]
            )
            choice.ask(self.app, lambda at: self._ask_answer(questions[at]))

    def _ask_answer(self, question: Question) -> None:
        case, id, count = self.workspace.document.cases[self.index], str(question.id), len(question.options)

        def expect(at: int) -> None:
            answers = dict(case.expect)
            if at < count:
                answers[id] = self.workspace.document.case_label(question, at)
            else:
                answers.pop(id, None)
            self.workspace.edit(with_case(self.workspace.document, Case(case.state, answers)), undoable=True)

        names = [*(question.display_name(n) for n in range(count)), "(do not check it)"]
        Choice(id, "The right answer is:", names).ask(self.app, expect)
