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
    "The model proposes a move. The shield permits only moves that keep the body in order along a cycle "
    "through every cell, and plays the model's best permitted move. Playing another than the proposed one "
    "is an intervention."
)


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,question_mark,space,enter,q,Q", "dismiss"),
    ]
    DEFAULT_CSS = """
    Help { align: center middle; }
    Help > VerticalScroll {
        width: 72; max-width: 100%; height: auto; max-height: 100%; padding: 0 1;
        border: round $accent; background: $background; scrollbar-size-vertical: 1;
    }
    Help #about { margin-top: 1; color: $text-muted; }
    """

    def __init__(self, keys: Iterable[Binding]) -> None:
        super().__init__()
        self._keys = [(binding.key_display or binding.key, binding.tooltip) for binding in keys]

    def compose(self) -> ComposeResult:
        rows = (Content.assemble((f"{key:>10}  ", "bold $accent"), does) for key, does in self._keys if does)
        with VerticalScroll() as page:
            page.border_title, page.border_subtitle = "Keys", "esc closes"
            yield Static(Content("\n").join(rows))
            yield Static(Content(_ABOUT), id="about")
