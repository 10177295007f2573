"""The part of the question form that says how the question is asked, and when its answer is acted on."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Label

from laya_runtime.errors import InputError
from laya_runtime.methods.method import PLAIN, parse_method
from laya_tui.document.document import Document
from laya_tui.ui.fields import Field

_BIAS = re.compile(r"\s*(.+?):\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?:,|$)")


class Tick(Widget, can_focus=True):
    """A box to tick. Textual's Checkbox always shows an X, and tells on from off only by colour."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "flip", "Turn on or off"),
        Binding("enter", "app.focus_next", "Next field", show=False),
    ]
    value = False

    @dataclass
    class Flipped(Message):
        tick: "Tick"

    def __init__(self, label: str, tooltip: str) -> None:
        super().__init__()
        self._label, self.tooltip = label, tooltip

    def render(self) -> Text:
        return Text(f"[{'✓' if self.value else ' '}] {self._label}")

    def on_click(self) -> None:
        self.action_flip()

    def action_flip(self) -> None:
        self.value = not self.value
        self.refresh()
        self.post_message(self.Flipped(self))


class MethodFields(Vertical):
    """The fields for methods and the threshold. The focused one's tooltip is shown as the form's hint."""

    def __init__(self) -> None:
        super().__init__()
        self._threshold = Field(
            placeholder="any probability",
            restrict=r"[0-9.]*",
            tooltip="A threshold, such as 0.8. Below it the answer reads escalate.",
        )
        self._tournament = Field(
            placeholder="off",
            restrict=r"[0-9]{0,5}",
            classes="number",
            tooltip="Ask in groups of at most this many, then their winners.",
        )
        self._orders = Field(
            placeholder="1",
            restrict=r"[0-9]{0,3}",
            classes="number",
            tooltip="Average over this many orders of the options.",
        )
        self._windows = Tick("windows", "Read a long state whole, in overlapping windows.")
        self._spelling = Tick("spelling", "The model reads card_arrival and GetWeather as words.")
        self._bias = Field(
            placeholder="none", tooltip="Added to these options' logits. Write refund: 0.4, other: -1"
        )

    def compose(self) -> ComposeResult:
        yield Horizontal(Label("act at"), self._threshold)
        yield Horizontal(Label("tournament", classes="long"), self._tournament, Label("orders"), self._orders)
        yield Horizontal(self._windows, self._spelling)
        yield Horizontal(Label("bias"), self._bias)

    def load(self, document: Document, id: str) -> None:
        method, threshold = document.methods.get(id, PLAIN), document.thresholds.get(id)
        self._threshold.value = "" if threshold is None else str(threshold)
        self._tournament.value = str(method.tournament or "")
        self._orders.value = str(method.orders) if method.orders > 1 else ""
        self._windows.value, self._spelling.value = method.windows, bool(method.spelling)
        self._bias.value = _bias_text(method.bias)
        self._windows.refresh()
        self._spelling.refresh()

    def suit(self, type: str) -> None:
        """Methods that are only for a choice are greyed out, unless they are set and so must be cleared."""
        for field in (self._tournament, self._spelling):
            field.disabled = type != "choice" and not field.value

    def applied(self, field: Input | Tick, document: Document, id: str) -> Document:
        """Return the document with this field's value. This raises `InputError` if the value is invalid."""
        if field is self._threshold:
            return document.with_threshold(id, _threshold(self._threshold.value))
        setting: dict[str, Any]
        if field is self._tournament:
            setting = {"tournament": int(field.value) if field.value else None}
        elif field is self._orders:
            setting = {"orders": int(field.value or 1)}
        elif field is self._windows:
            setting = {"windows": field.value}
        elif field is self._spelling:
            setting = {"spelling": "words" if field.value else None}
        elif self._bias.value == _bias_text(document.methods.get(id, PLAIN).bias):
            return document
        else:
            setting = {"bias": _bias(self._bias.value)}
        parse_method(setting)
        return document.with_method(id, **setting)


def _threshold(typed: str) -> float | None:
    if not typed:
        return None
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", typed) or float(typed) > 1:
        raise InputError("A threshold is a probability from 0 to 1.")
    return float(typed)


def _bias_text(bias: Mapping[str, float]) -> str:
    return ", ".join(f"{label}: {value}" for label, value in bias.items())


def _bias(typed: str) -> dict[str, float]:
    bias, rest = {}, typed.strip()
    while rest:
        if not (found := _BIAS.match(rest)):
            raise InputError("Write each bias as label: number, with commas between.")
        bias[found[1]], rest = float(found[2]), rest[found.end() :]
    return bias
