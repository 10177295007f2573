"""The footer: the keys of the focused pane, the next useful steps, and the keys that work everywhere."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text
from textual import events

from laya_tui.ui.panes.bands import Band
from laya_tui.ui.panes.layout import Panes
from laya_tui.ui.workspace import Workspace

_GAP = "  "
_GAP_BETWEEN_SIDES = 4
_MOST_STEPS = 2
_LABELS_TO_TUNE_ON = 30


class Offer(NamedTuple):
    keys: str
    label: str
    action: str
    """The action that a click on this offer runs."""


_HELP = Offer("F1", "Help", "app.help")
_GO_TO = Offer("^j", "Go to", "screen.jump")
_TEXT = Offer("F2", "Text", "screen.toggle_text")
_INSPECT = Offer("F3", "Inspect", "screen.inspect")
_OPEN = Offer("^o", "Open", "screen.open")
_SAVE = Offer("^s", "Save", "screen.save")
_COMMANDS = Offer("^p", "Commands", "app.command_palette")
_QUIT = Offer("^q", "Quit", "app.quit")
_EVERYWHERE = (_HELP, _GO_TO, _TEXT, _INSPECT, _OPEN, _SAVE, _COMMANDS, _QUIT)
"""The keys that work everywhere. They are shown on the right, in this order."""


class KeyBand(Band):
    def __init__(self, workspace: Workspace, panes: Panes) -> None:
        super().__init__(workspace)
        self._panes = panes
        self._pane_keys: list[Offer] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._read_bindings)
        self._read_bindings()

    async def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("action"):
            await self.run_action(action)

    def _read_bindings(self, _: object = None) -> None:
        """Where several keys do the same, the first is offered."""
        by_action: dict[str, Offer] = {}
        for _node, binding, is_enabled, _tooltip in self.screen.active_bindings.values():
            if binding.show and is_enabled and binding.action != _HELP.action:
                keys, press = self.app.get_key_display(binding), f"app.simulate_key({binding.key!r})"
                by_action.setdefault(binding.action, Offer(keys, binding.description, press))
        self._pane_keys = list(by_action.values())
        self.follow()

    def follow(self, _: object = None) -> None:
        """This runs twice for each typed key, so it compares the offers without drawing them."""
        if (shown := (self._offers_here(), self.workspace.palette)) != self._shown:
            self._shown = shown
            self.refresh()

    def _offers_here(self) -> list[Offer]:
        panes = self._panes
        if panes.questions.mode != "list" or self.screen.focused is panes.view:
            return self._pane_keys
        return [*self._pane_keys, *islice(self._next_steps(), _MOST_STEPS)]

    def render(self) -> Text:
        """Where the line is too short for all the offers, the least needed are left out."""
        here = self._offers_here()
        most_needed_first = [_HELP, _GO_TO, *here, _QUIT, _INSPECT, _SAVE, _OPEN, _COMMANDS, _TEXT]
        shown, room = [], self.size.width + len(_GAP)
        for offer in most_needed_first:
            room -= cell_len(f"{offer.keys} {offer.label}{_GAP}")
            if room >= (0 if offer in here else _GAP_BETWEEN_SIDES):
                shown.append(offer)
        colours = self.workspace.palette
        left = (_drawn(each, colours.accent, colours.text) for each in here if each in shown)
        right = (_drawn(each, colours.primary, colours.muted) for each in _EVERYWHERE if each in shown)
        return self.spread(Text(_GAP).join(left), Text(_GAP).join(right))

    def _next_steps(self) -> Iterator[Offer]:
        """Suggest what to do next, the most pressing step first."""
        workspace = self.workspace
        document, outcome = workspace.document, workspace.live.outcome
        if not document.entries:
            yield Offer("^n", "Add a question", "screen.add")
        elif any(finding.severity != "note" for finding in workspace.live.findings):
            yield Offer("^l", "Lint", "screen.view('Lint')")
        if table := self._panes.table:
            results = workspace.table.results if workspace.table else None
            if not table.has_focus_within:  # it has a key of its own for that
                yield Offer("^j e", "Evaluate", "app.evaluate")
            elif results and results.score.count >= _LABELS_TO_TUNE_ON and not self._takes_letters():
                yield Offer("t", "Tune", "app.tune")
            return
        yield Offer("^j d", "Open data", "screen.data")
        if outcome and outcome.answers and not document.cases:
            yield Offer("^t", "Pin a case", "screen.pin_case")

    def _takes_letters(self) -> bool:
        focused = self.screen.focused
        return focused is not None and focused.check_consume_key("t", "t")


def _drawn(offer: Offer, key_colour: str, label_colour: str) -> Text:
    text = Text.assemble((offer.keys, f"bold {key_colour}"), (f" {offer.label}", label_colour))
    text.stylize(Style.from_meta({"action": offer.action}))
    return text
