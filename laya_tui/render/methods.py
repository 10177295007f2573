"""Say in a few words how a question is asked, and which part of a long state decided."""

from typing import Any

from laya_runtime.methods.method import Method
from laya_runtime.methods.rounds import Window
from laya_runtime.questions import State


def method_words(method: Method) -> str:
    """Describe a method, as in "tournament of 10 · 2 orders". With no method the text is empty."""
    words = []
    if method.tournament:
        words.append(f"tournament of {method.tournament}")
    if method.windows:
        words.append("windows")
    if method.orders > 1:
        words.append(f"{method.orders} orders")
    if method.spelling:
        words.append("as words")
    if method.bias:
        words.append("bias")
    return " · ".join(words)


def window_value(window: Window) -> State:
    """Return the window's part of the value that was split, without the fields kept around it."""
    value: Any = window.state
    for step in window.path:
        value = value[0] if isinstance(value, list) else value[step]
    part: State = value
    return part


def window_place(window: Window) -> str:
    """Say where a window lies in its state, as in "turns 12–18" or "body, characters 1–1,400"."""
    value = window_value(window)
    unit = "characters" if isinstance(value, str) else "turns" if isinstance(value, list) else "fields"
    path = [f"turn {step + 1}" if isinstance(step, int) else step for step in window.path]
    return ", ".join([*path, f"{unit} {window.start + 1:,}–{window.end:,}"])


def deciding_window(window: Window | None) -> str:
    """Say which window decided. The text is empty if the state was read in one piece."""
    if window is None or window.total == 1:
        return ""
    return f"window {window.number + 1} of {window.total} decides: {window_place(window)}"
