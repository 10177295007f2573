"""The captions on a pane's border."""

from rich.text import Text
from textual.widget import Widget


class Captions:
    """Setting a border's title repaints the whole pane, so this sets only what changed."""

    def __init__(self, pane: Widget) -> None:
        self._pane = pane
        self._shown: tuple[Text, Text] | None = None

    def show(self, title: Text, subtitle: Text) -> None:
        if (title, subtitle) != self._shown:
            self._shown = self._pane.border_title, self._pane.border_subtitle = title, subtitle
