"""The "Go to" menu: ctrl+j and a letter reach everything that has an F-key, which a laptop hides."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import OptionList

from laya_tui.terminal import theme
from laya_tui.ui.dialogs import Dialog


class Destination(NamedTuple):
    letter: str
    action: str
    """The action that the main screen runs for this letter."""
    title: str
    meaning: str


DESTINATIONS = (
    Destination("s", "focus_pane('state')", "State", "the text to ask about"),
    Destination("q", "focus_pane('questions')", "Questions", "what is asked"),
    Destination("a", "focus_pane('answers')", "Answers", "the bars"),
    Destination("d", "data", "Data", "the table, or open a file of rows"),
    Destination("t", "toggle_text", "Text", "the questions as text, and back"),
    Destination("i", "inspect", "Inspect", "what the model read, and why it answered so"),
    Destination("n", "view('Similar')", "Similar", "the nearest labelled rows"),
    Destination("r", "view('Router')", "Router", "pin and compare checkpoints and servers"),
    Destination("l", "view('Lint')", "Lint", "known failures, with their fixes"),
    Destination("c", "view('Cases')", "Cases", "pinned states, checked after each edit"),
    Destination("h", "view('History')", "History", "earlier requests"),
    Destination("e", "app.evaluate", "Evaluate", "measure a question on labelled data"),
    Destination("u", "app.tune", "Tune", "search for a better way to ask"),
    Destination("?", "app.help", "Help", "for the focused pane"),
)


class JumpMenu(Dialog[None]):
    # With priority, the letter is handled before any key that follows it, even if the menu is not drawn yet.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(each.letter, f"go({index})", priority=True) for index, each in enumerate(DESTINATIONS)
    ]

    def __init__(self, direct_keys: Mapping[str, str]) -> None:
        """`direct_keys` gives, by action, the key that does the same without this menu."""
        super().__init__()
        self._direct_keys = direct_keys

    def compose(self) -> ComposeResult:
        colours = theme.palette(self.app.current_theme.dark)
        lines = [
            Text.assemble(
                (f" {each.letter}  ", f"bold {colours.accent}"),
                (f"{each.title:11}", "bold"),
                (f"{each.meaning:45}", colours.muted),
                (self._direct_keys.get(each.action, ""), colours.primary),
            )
            for each in DESTINATIONS
        ]
        with self.box("Go to", "press a letter · esc cancels"):
            yield OptionList(*lines, compact=True)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.app.call_next(self.action_go, event.option_index)

    async def action_go(self, index: int) -> None:
        if self.is_active:
            self.dismiss(None)
            await self.app.run_action(DESTINATIONS[index].action, self.app.screen)
