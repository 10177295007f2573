"""Text inputs that show control characters as pictures and never send them to the terminal."""

import re
from dataclasses import dataclass
from typing import Any, Self

from rich.highlighter import Highlighter
from rich.text import Text
from textual.geometry import Offset, Region
from textual.message import Message
from textual.widgets import Input, TextArea
from textual.widgets.text_area import Edit, EditResult

from laya_tui.terminal import theme
from laya_tui.terminal.text import printable

_KEY = re.compile(r'"(?:[^"\\]|\\.){0,80}"(?=:)|^\s*[\w-]+(?=:(?: |$))')
_COMMENT = re.compile(r"^\s*#.*")


class _Pictures(Highlighter):
    def highlight(self, text: Text) -> None:
        text.plain = printable(text.plain)


class Field(Input):
    def __init__(self, value: str = "", **options: Any) -> None:
        super().__init__(value, highlighter=_Pictures(), compact=True, **options)


class Editor(TextArea):
    """A text area that posts `Edited` for the user's edits only.

    Textual's `prevent` cannot do that job: it is shared between widgets, and can swallow a real edit.
    """

    _is_editing = False

    @dataclass
    class Edited(Message):
        editor: "Editor"

    def __init__(self, *, keys: bool = False, **options: Any) -> None:
        self.keys = keys
        """Whether to colour YAML and JSON keys."""
        self._marks: dict[int, list[tuple[int, int | None, str]]] = {}
        super().__init__(compact=True, highlight_cursor_line=False, **options)
        self.cursor_blink = self.match_cursor_bracket = False
        self._known = self.text

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        event.stop()
        if self.text != self._known:
            self._known = self.text
            self.post_message(self.Edited(self))

    def on_resize(self) -> None:
        """Textual wraps the text again, but repaints it only if that changes the number of rows."""
        self.refresh()

    def scroll_cursor_visible(self, center: bool = False, animate: bool = False) -> Offset:
        """Undo and redo call this before they move the cursor, whose line they may have removed."""
        row, _ = self.cursor_location
        if row >= self.document.line_count:
            return Offset()
        return super().scroll_cursor_visible(center, animate)

    def edit(self, edit: Edit) -> EditResult:
        """Repaint only the rows that have or had text. Textual would also repaint the empty ones below."""
        rows_before = self.wrapped_document.height
        was_empty = self._is_empty
        self._is_editing = True
        try:
            result = super().edit(edit)
        finally:
            self._is_editing = False
        if was_empty or self._is_empty:  # the placeholder comes or goes
            self.refresh()
        else:
            self.refresh_lines(0, max(rows_before, self.wrapped_document.height))
        return result

    @property
    def _is_empty(self) -> bool:
        return self.document.end == self.document.start

    def refresh(self, *regions: Region, repaint: bool = True, **options: Any) -> Self:
        return super().refresh(*regions, repaint=repaint and not self._is_editing, **options)

    def show(self, text: str, *, undoable: bool = False) -> None:
        """Set the text without reporting an edit."""
        if undoable:
            self.history.checkpoint()
            self.replace(text, (0, 0), self.document.end)
        else:
            self.load_text(text)
        self._known = self.text

    def mark(self, marks: dict[int, list[tuple[int, int | None, str]]]) -> None:
        """Style parts of the text. `marks` gives, for each line, the start column, end column and style."""
        if marks != self._marks:
            self._marks = marks
            self.notify_style_update()
            self.refresh()

    def get_line(self, line_index: int) -> Text:
        line = Text(printable(self.document.get_line(line_index), keep="\t"), end="", no_wrap=True)
        if self.keys:
            colours = theme.palette(self.app.current_theme.dark)
            line.highlight_regex(_KEY, colours.primary)
            line.highlight_regex(_COMMENT, colours.muted)
        for start, end, style in self._marks.get(line_index, ()):
            line.stylize(style, start, end)
        return line
