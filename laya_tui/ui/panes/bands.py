"""The lines above and below the panes: what is open, who answers, and how fast."""

from rich.text import Text
from textual.widget import Widget

from laya_runtime.checkpoints.catalog import STARTER
from laya_tui.checks.cases import summary
from laya_tui.render.server_text import spent
from laya_tui.terminal.text import printable
from laya_tui.ui import evidence
from laya_tui.ui.workspace import Workspace

_LEAST_NAME_CELLS = 16


class Band(Widget):
    """One line, whose left part gives way to its right part. It is painted only when it changes."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self._shown: object = None

    def on_mount(self) -> None:
        for signal in (self.workspace.edited, self.workspace.live.changed):
            signal.subscribe(self, self.follow)

    def follow(self, _: object = None) -> None:
        if (text := self.render()) != self._shown:
            self._shown = text
            self.refresh()

    def spread(self, left: Text, right: Text) -> Text:
        right = Text(" ") + right if right else right
        left.truncate(max(self.size.width - right.cell_len, 0), overflow="ellipsis", pad=True)
        return Text.assemble(left, right, no_wrap=True)


def destination_label(workspace: Workspace) -> Text:
    """Every screen's top line shows this. It is empty while all text stays on this machine."""
    hosts = " and ".join(map(str, workspace.servers.destinations))
    return Text(f" text goes to {hosts} ", f"bold reverse {workspace.palette.warning}") if hosts else Text()


class TitleBand(Band):
    def render(self) -> Text:
        open_file, colours = self.workspace.open_file, self.workspace.palette
        left = Text.assemble(
            ("laya ", f"bold {colours.accent}"),
            printable(open_file.name),
            (" •" if open_file.unsaved else "", colours.warning),
        )
        notice, advice = self._notice()
        if destination := destination_label(self.workspace):
            has_room = len(notice) + destination.cell_len + _LEAST_NAME_CELLS <= self.size.width
            before = f"{printable(notice)}  " if has_room else ""
            return self.spread(left, Text.assemble((before, colours.warning), destination))
        if advice and self.size.width >= 60:
            notice = f"{notice} · {advice}"
        return self.spread(left, Text(printable(notice), colours.warning))

    def _notice(self) -> tuple[str, str]:
        """Return a warning about the model that answers, and what the user can do about it."""
        outcome = self.workspace.live.outcome
        if outcome and outcome.model == STARTER:
            return "starter model, not Laya's weights", "" if outcome.remote else "F4 gets them"
        if outcome and outcome.remote and outcome.model != outcome.asked_model:
            return f"{outcome.model} answers for {outcome.asked_model}", ""
        if outcome and outcome.model != outcome.decision.model:
            return f"{outcome.model} stands in for {outcome.decision.model}", "F4"
        return "", ""


class StatusBand(Band):
    def render(self) -> Text:
        live, colours = self.workspace.live, self.workspace.palette
        cases = summary(live.checks, live.baseline)
        right = Text(cases, colours.good if all(check.passed for check in live.checks) else colours.bad)
        if (outcome := live.outcome) is None:
            return self.spread(Text("no answer yet", colours.muted), right)

        tokens = sum(answer.reading.input_tokens for answer in outcome.answers)
        facts = f" · {tokens:,} tokens · {outcome.timings.total_ms:,.0f} ms"
        if outcome.remote:
            facts = f" at {outcome.remote.endpoint} · {' · '.join(spent(outcome))}"
        elif self.screen.has_class("-short"):  # the router's pane has no room
            facts += f" · {evidence.plain_reason(outcome.decision)}"
            if note := evidence.stand_in_note(outcome):
                facts = f", {note}{facts}"
        name = outcome.model if len(outcome.model) <= 24 else "…" + outcome.model[-23:]
        return self.spread(Text.assemble((printable(name), "bold"), (printable(facts), colours.muted)), right)
