"""Choose which rows the table lists."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.widgets import OptionList

from laya_tui.render.words import short
from laya_tui.table.memory import Filter
from laya_tui.table.results import KINDS
from laya_tui.terminal import theme
from laya_tui.ui.dialogs import Choice, Dialog, Prompt
from laya_tui.ui.table.live_table import LiveTable

_LETTERS = {"unfamiliar": "m", "cut": "t", "bad": "x"}
"""The other kinds go by their first letter."""
_VALUES_LISTED = 300


class _Item(NamedTuple):
    letter: str
    name: str
    meaning: str
    choose: Callable[[], None]
    rows: int | None = None


class _Menu(Dialog[_Item]):
    def __init__(self, items: Sequence[_Item]) -> None:
        super().__init__()
        self._items = items

    def compose(self) -> ComposeResult:
        palette = theme.palette(self.app.current_theme.dark)
        lines = [
            Text.assemble(
                (f" {item.letter}  ", f"bold {palette.accent}"),
                (f"{item.name:11}", "bold"),
                ("" if item.rows is None else f"{item.rows:,}").rjust(7),
                (f"  {item.meaning}", palette.muted),
            )
            for item in self._items
        ]
        with self.box("Show rows", "press a letter · esc cancels"):
            yield OptionList(*lines, compact=True)

    def on_key(self, event: events.Key) -> None:
        if item := next((each for each in self._items if each.letter == event.character), None):
            event.stop()
            self.dismiss(item)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._items[event.option_index])


class FilterMenu:
    """Each choice narrows what is listed already."""

    def __init__(self, app: App[Any], live: LiveTable) -> None:
        self._app, self._live = app, live

    def ask(self) -> None:
        live = self._live
        items = [
            _Item("a", "all", "clear every filter", partial(live.list_only, Filter()), len(live.sheet.rows))
        ]
        if results := live.results:
            for kind, meaning in KINDS.items():
                letter, rows = _LETTERS.get(kind, kind[0]), int(results.of_kind(kind).sum())
                items.append(_Item(letter, kind, meaning, partial(self._narrow, kind=kind), rows))
            items.append(_Item("n", "answer…", "rows with one answer", self._ask_answer))
        items.append(_Item("v", "value…", "rows with one value in a column", self._ask_column))
        items.append(_Item("/", "text…", "rows with some text in any column", self.ask_text))
        _Menu(items).ask(self._app, lambda item: item.choose())

    def ask_text(self) -> None:
        prompt = Prompt("Show rows with this text", self._live.listing.filter.text, "in any column")
        prompt.ask(self._app, lambda text: self._narrow(text=text))

    def _narrow(self, **parts: Any) -> None:
        self._live.list_only(replace(self._live.listing.filter, **parts))

    def _ask_answer(self) -> None:
        if results := self._live.results:
            question, counts = results.run.question, results.answers.counts
            names = [_with_count(question.display_name(option), rows) for option, rows in counts]
            labels = [str(question.options[option].label) for option, _ in counts]
            Choice("Show rows", f"Those whose answer to {question.id} is:", names).ask(
                self._app, lambda at: self._narrow(answer=labels[at])
            )

    def _ask_column(self) -> None:
        columns = self._live.sheet.dataset.columns
        Choice("Show rows", "By which column?", columns).ask(
            self._app, lambda at: self._ask_value(columns[at])
        )

    def _ask_value(self, column: str) -> None:
        counts = Counter(row.text(column) for row in self._live.sheet.rows)
        listed = counts.most_common(_VALUES_LISTED)
        message = f"Those whose {column} is:"
        if len(counts) > len(listed):
            message = f"The commonest of the {len(counts):,} values of {column}. Find any other with /."
        names = [_with_count(value or "(empty)", count) for value, count in listed]
        Choice("Show rows", message, names).ask(
            self._app, lambda at: self._narrow(column=column, value=listed[at][0])
        )


def _with_count(name: str, count: int) -> str:
    return f"{count:7,}  {short(name, 200)}"
