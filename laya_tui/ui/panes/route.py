"""Say which model answered and why, in plain words. The Router view has the figures."""

from collections.abc import Iterator

from rich.text import Text
from textual.widget import Widget

from laya_runtime.routing.decision import RouteDecision
from laya_tui.terminal.text import printable
from laya_tui.ui import evidence
from laya_tui.ui.workspace import Workspace


class RoutePane(Widget):
    """This pane fills the place of the deeper views while none of them is open."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(classes="pane")
        self._workspace = workspace
        self._text = Text()

    def on_mount(self) -> None:
        self.border_title = Text("Router")
        self.border_subtitle = Text("F3 opens Read, Stability, Lint and more")
        self._workspace.live.changed.subscribe(self, self._follow)

    def render(self) -> Text:
        return self._text

    async def on_click(self) -> None:
        await self.run_action("screen.view('Router')")

    def _follow(self, _: None) -> None:
        if (decision := self._workspace.live.decision) is None:
            return
        text = Text("\n").join(self._lines(decision))
        if text != self._text:
            self._text = text
            self.refresh()

    def _lines(self, decision: RouteDecision) -> Iterator[Text]:
        """Only a model that has answered is named in bold."""
        outcome, colours = self._workspace.live.outcome, self._workspace.palette
        remote, reason = self._workspace.servers.pinned, evidence.plain_reason(decision)

        def answered(model: str, remark: str) -> Text:
            return Text.assemble((printable(model), f"bold {colours.accent}"), f"  {printable(remark)}")

        def muted(line: str) -> Text:
            return Text(printable(line), colours.muted)

        routed = muted(f"Routed to {decision.model}: {reason}")
        if outcome is None or (outcome.decision.model, outcome.decision.rule) != (
            decision.model,
            decision.rule,
        ):
            yield routed
        elif note := evidence.stand_in_note(outcome):
            until_downloaded = f"until you download {decision.model} (F4)"
            yield answered(outcome.model, f"answers {note if remote else until_downloaded}")
            yield routed
        else:
            yield answered(outcome.model, reason)
        if remote:
            yield muted(f"The server at {remote.endpoint} answers. F4 unpins it.")
        if quote := evidence.deciding_text(decision):
            yield muted(quote)
