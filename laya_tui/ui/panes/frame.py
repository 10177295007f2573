"""The captions on a pane's border, and the note at its foot."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Static


class Captions:
    """A pane's title and subtitle. Setting either repaints the whole pane, so only changes are set."""

    def __init__(self, pane: Widget) -> None:
        self._pane = pane
        self._shown: tuple[Text, Text] | None = None

    def show(self, title: Text, subtitle: Text) -> None:
        if (title, subtitle) != self._shown:
            self._shown = self._pane.border_title, self._pane.border_subtitle = title, subtitle


class Note(VerticalScroll, can_focus=False):
    """A message at the foot of a pane. It takes no room while it is empty."""

    def __init__(self) -> None:
        super().__init__(classes="note")
        self._words = Static(Text())

    def compose(self) -> ComposeResult:
        yield self._words

    def show(self, text: Text) -> None:
        if text != self._words.content:
            self._words.update(text)
            self.display = bool(text)
