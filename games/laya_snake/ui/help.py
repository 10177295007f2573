"""The keys and what the screen shows, over the game."""

from collections.abc import Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

_ABOUT = (
    "The model picks a move from the words under each bar. If the shield refuses it, the model's best "
    "permitted move is played: an intervention. The loop shield asks for a free path from the head to the "
    "tail. The cycle shield keeps to one fixed cycle through every cell."
)


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,question_mark,space,enter,q,Q", "close"),
    ]
    DEFAULT_CSS = """
    Help { align: center middle; }
    Help > VerticalScroll {
        width: 78; max-width: 100%; height: auto; max-height: 100%; padding: 0 1;
        border: round $accent; background: $background; scrollbar-size-vertical: 1;
    }
    Help #about { margin-top: 1; color: $text-muted; }
    """

    def __init__(self, keys: Iterable[Binding]) -> None:
        super().__init__()
        self._keys = [(binding.key_display or binding.key, binding.tooltip) for binding in keys]

    def action_close(self) -> None:
        if self.is_active:  # a burst of keys can ask twice
            self.dismiss()

    def compose(self) -> ComposeResult:
        rows = (Content.assemble((f"{key:>10}  ", "bold $accent"), does) for key, does in self._keys if does)
        with VerticalScroll() as page:
            page.border_title, page.border_subtitle = "Keys", "esc closes"
            yield Static(Content("\n").join(rows))
            yield Static(Content(_ABOUT), id="about")
