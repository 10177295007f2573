"""Small modal questions: a line of text, a path, one of a few choices; and help."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from rich.table import Table
from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from laya_tui.terminal import theme
from laya_tui.terminal.text import printable
from laya_tui.ui.fields import Field

T = TypeVar("T")
_LISTED_FILES = 300


class Dialog(ModalScreen[T | None]):
    """The base of every dialog. Escape dismisses it, with None as its result."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)", "Cancel")]
    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        background: $background 65%;
        & > .box {
            width: 72; max-width: 100%; height: auto; max-height: 100%;
            padding: 0 1; background: $surface; border: round $primary;
            border-title-style: bold; border-subtitle-color: $text-muted;
        }
        Input { margin: 1 0; background: $panel; }
        OptionList {
            height: auto; max-height: 14; background: $surface;
            text-wrap: nowrap; text-overflow: ellipsis;
        }
        .words { margin: 1 0; }
    }
    """

    def ask(self, app: App[Any], then: Callable[[T], object]) -> None:
        """Show the dialog, and call `then` unless it is cancelled."""

        def answered(value: T | None) -> None:
            if value is not None:
                then(value)

        app.push_screen(self, answered)

    def box(self, title: str, keys: str) -> Vertical:
        box = Vertical(classes="box")
        box.border_title, box.border_subtitle = Text(printable(title)), Text(keys)
        return box


class Prompt(Dialog[str]):
    def __init__(self, title: str, value: str = "", hint: str = "") -> None:
        super().__init__()
        self._title, self._value, self._hint = title, value, hint

    def compose(self) -> ComposeResult:
        with self.box(self._title, "enter accepts · esc cancels"):
            yield Field(self._value, placeholder=self._hint)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip())


class Choice(Dialog[int]):
    """A dialog whose result is the index of the chosen item. Typing narrows the list."""

    def __init__(self, title: str, message: str, choices: Sequence[str]) -> None:
        super().__init__()
        self._title, self._message, self._choices = title, message, choices
        self._typed = ""
        self._listed = list(range(len(choices)))

    def compose(self) -> ComposeResult:
        with self.box(self._title, self._keys()):
            yield Static(Text(printable(self._message)), classes="words")
            yield OptionList(*(Text(printable(choice)) for choice in self._choices), compact=True)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._listed[event.option_index])

    def on_key(self, event: events.Key) -> None:
        if event.key == "backspace":
            self._narrow(self._typed[:-1])
        elif event.is_printable and event.character:
            self._narrow(self._typed + event.character)

    def _narrow(self, typed: str) -> None:
        """Filter the list. An exact match comes first, then the items that start with what was typed."""
        self._typed, wanted = typed, typed.casefold()
        names = [choice.casefold() for choice in self._choices]
        self._listed = [at for at, name in enumerate(names) if wanted in name]
        self._listed.sort(key=lambda at: (names[at] != wanted, not names[at].startswith(wanted)))
        listing = self.query_one(OptionList)
        listing.set_options(Text(printable(self._choices[at])) for at in self._listed)
        listing.highlighted = 0 if self._listed else None
        self.query_one(".box").border_subtitle = Text(self._keys())

    def _keys(self) -> str:
        if not self._typed:
            return "type to filter · enter chooses · esc cancels"
        found = "enter chooses" if self._listed else "no match"
        return f"“{printable(self._typed)}” · {found} · esc cancels"


class PathPrompt(Dialog[Path]):
    """A dialog for a path, typed or picked from its folder. Picking one of `shortcuts` calls that instead.

    With `suffixes`, only folders and files that end in one of them are listed.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "next", "Next"),
        Binding("up", "previous", "Previous"),
        Binding("tab", "complete", "Complete", priority=True),
    ]

    def __init__(
        self,
        title: str,
        value: str = "",
        shortcuts: Sequence[tuple[str, Callable[[], None]]] = (),
        *,
        suffixes: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self._title, self._value, self._shortcuts = title, value, shortcuts
        self._suffixes = tuple(suffixes)
        self._listed: list[str | Callable[[], None]] = []

    def compose(self) -> ComposeResult:
        with self.box(self._title, "↑↓ pick · tab completes · enter accepts · esc cancels"):
            yield Field(self._value, placeholder="Type a path")
            listing = OptionList(compact=True)
            listing.can_focus = False
            yield listing

    def on_mount(self) -> None:
        self._list(self._value)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._list(event.value)

    def _list(self, typed: str) -> None:
        folder, start = os.path.split(typed)
        names = self._names(folder, start)
        shortcuts = [(label, call) for label, call in self._shortcuts if typed.lower() in label.lower()]
        accent = theme.palette(self.app.current_theme.dark).accent
        self._listed = [
            *(call for _, call in shortcuts),
            *(typed.removesuffix(start) + name for name in names),
        ]
        labels = [
            *(Text(printable(label), accent) for label, _ in shortcuts),
            *(Text(printable(name)) for name in names),
        ]
        self.query_one(OptionList).set_options(labels).highlighted = None

    def _names(self, folder: str, start: str) -> list[str]:
        """List a folder. Subfolders end in a separator, and hidden files show once their dot is typed."""
        names = []
        with suppress(OSError, RuntimeError, ValueError), os.scandir(Path(folder).expanduser()) as found:
            for entry in found:
                if not entry.name.startswith(start) or (entry.name.startswith(".") and not start):
                    continue
                if entry.is_dir():
                    names.append(entry.name + os.sep)
                elif not self._suffixes or entry.name.lower().endswith(self._suffixes):
                    names.append(entry.name)
        return sorted(names)[:_LISTED_FILES]

    def action_next(self) -> None:
        self.query_one(OptionList).action_cursor_down()

    def action_previous(self) -> None:
        self.query_one(OptionList).action_cursor_up()

    def action_complete(self) -> None:
        at = self.query_one(OptionList).highlighted or 0
        if path := next((item for item in self._listed[at:] if isinstance(item, str)), None):
            self._type(path)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if (at := self.query_one(OptionList).highlighted) is not None:
            self._pick(self._listed[at])
        elif event.value.strip():
            self._pick(event.value.strip())

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._pick(self._listed[event.option_index])

    def _pick(self, item: str | Callable[[], None]) -> None:
        if not isinstance(item, str):
            self.dismiss(None)
            self.app.call_later(item)
        elif os.path.isdir(path := os.path.expanduser(item)):  # noqa: PTH111, PTH112 - these never raise
            self._type(item.rstrip(os.sep) + os.sep)
        else:
            self.dismiss(Path(path))

    def _type(self, text: str) -> None:
        field = self.query_one(Field)
        field.value, field.cursor_position = text, len(text)


class Help(Dialog[None]):
    """The help dialog. Each section is a title, some prose, and pairs of keys and their meaning."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("f1,q", "dismiss(None)", "Close")]
    DEFAULT_CSS = "Help > .box { width: 80; height: 100%; max-height: 44; }"

    def __init__(self, sections: Sequence[tuple[str, str, Sequence[tuple[str, str]]]]) -> None:
        super().__init__()
        self._sections = sections

    def compose(self) -> ComposeResult:
        colours = theme.palette(self.app.current_theme.dark)
        with self.box("Help", "↑↓ scroll · esc closes"), VerticalScroll():
            for title, prose, keys in self._sections:
                yield Static(Text.assemble((title, f"bold {colours.accent}"), f"\n{prose}" if prose else ""))
                table = Table.grid(padding=(0, 2))
                table.add_column(style=f"bold {colours.primary}", width=16)
                for key, meaning in keys:
                    table.add_row(Text(key), Text(meaning))
                table.add_row("", "")
                yield Static(table)
