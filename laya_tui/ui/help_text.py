"""What F1 says. Help belongs to the widgets: each has its `HELP` and its keys."""

import re
from collections.abc import Iterator
from typing import Any

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import format_key
from textual.screen import Screen

from laya_tui.ui.jump import DESTINATIONS

KeyLine = tuple[str, str]
"""The keys, and what they do."""


def sections(screen: Screen[Any]) -> Iterator[tuple[str, str, list[KeyLine]]]:
    """Yield a title, some prose and the keys, for the focused pane and then for its screen."""
    path: list[DOMNode] = screen.focused.ancestors_with_self[:-1] if screen.focused else [screen]
    keys: list[KeyLine] = []
    for node in path:
        keys += _key_lines(node)
        if node.HELP:
            yield getattr(node, "TITLE", None) or type(node).__name__.removesuffix("Pane"), node.HELP, keys
            keys = []


def own_bindings(node: DOMNode) -> list[Binding]:
    """List the keys that this project gave a widget, without those that it inherits from Textual."""
    own = [kind for kind in type(node).__mro__ if kind.__module__.startswith("laya_tui")]
    return [
        each
        for kind in own
        for each in vars(kind).get("BINDINGS", ())
        if isinstance(each, Binding) and each.description
    ]


def key_name(key: str) -> str:
    """Spell a key as the manual does: `question_mark` is ?, and `f1` is F1."""
    *modifiers, name = key.split("+")
    if re.fullmatch(r"f\d+", name):
        name = name.upper()
    elif name != "enter":
        name = format_key(name)
    return "+".join([*modifiers, name])


def key_names(binding: Binding) -> str:
    return ", ".join(map(key_name, binding.key.split(",")))


def _key_lines(node: DOMNode) -> Iterator[KeyLine]:
    """List a widget's keys, each with the letter that does the same in the "Go to" menu, if any."""
    bindings = own_bindings(node)
    has_menu = any(each.action == "jump" for each in bindings)
    in_menu = {each.action: each for each in DESTINATIONS if has_menu}
    for binding in bindings:
        keys = key_names(binding)
        if same := in_menu.pop(binding.action, None):
            keys += f", ctrl+j {same.letter}"
        yield keys, binding.tooltip or binding.description
    for each in in_menu.values():
        yield f"ctrl+j {each.letter}", f"{each.title}: {each.meaning}"
