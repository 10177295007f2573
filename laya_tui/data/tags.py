"""A cell that says which of several labels apply to its row: a list of them, or an object of 1s and 0s."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from laya_runtime.specification.syntax import TextError, load_json
from laya_tui.data.json_rows import as_object
from laya_tui.data.rows import cell_text, fold

_SEPARATOR = re.compile(r"[,;|\n]|(?<=\w)#(?=\w)")  # doccano joins labels with #
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_MAY_BE_ONE_LABEL = re.compile(r", |#|\n|\d,\d")


class Tags(NamedTuple):
    """Each mapping gives a label as it is written, by its `tag_name`."""

    applying: Mapping[str, str]
    ruled_out: Mapping[str, str]
    is_list: bool
    """A list rules out every label that it lacks. An object says nothing about those that it lacks."""

    def applies(self, label: str) -> bool | None:
        name = tag_name(label)
        is_judged = self.is_list or name in self.applying or name in self.ruled_out
        return name in self.applying if is_judged else None


def tag_name(label: str) -> str:
    """A label is matched with a noul's id as a column's name is, and a final full stop is ignored."""
    return fold(label).removesuffix(".")


def tags_in(cell: Any, known: frozenset[str] = frozenset()) -> Tags | None:
    """None for an empty cell, or another kind of object. No label in `known` is split at its commas."""
    if (listed := as_list(cell)) is not None:
        return Tags(_by_name(listed), {}, is_list=True)
    if (flags := as_object(cell)) is not None:
        if not all(flag in (0, 1, None) for flag in flags.values()):
            return None
        applying, ruled_out = ([label for label in flags if flags[label] == flag] for flag in (1, 0))
        return Tags(_by_name(applying), _by_name(ruled_out), is_list=False)
    text = cell_text(cell)
    return Tags(_by_name(_split(text.strip("[]"), known)), {}, is_list=True) if text else None


def as_list(cell: Any) -> list[Any] | None:
    """The list that a cell is, or that it holds as JSON, as pandas saves it, or as Label Studio does."""
    if isinstance(cell, str) and cell.startswith("[") and cell.endswith("]"):
        with suppress(TextError):
            return list(load_json(cell))
        if quoted := _QUOTED.findall(cell):
            return [single or double for single, double in quoted]
        return cell[1:-1].split(",") if "," in cell else None  # a label may be called [spam]
    if (wrapper := as_object(cell)) and wrapper.keys() == {"choices"}:
        cell = wrapper["choices"]
    return cell if isinstance(cell, list) else None


def with_tag(cell: Any, label: str, applies: bool, known: frozenset[str]) -> Any:
    """The cell in the same form, with one label changed. An empty cell must not rule out the others."""
    tags = tags_in(cell, known)
    if tags is None or not tags.is_list:
        flags = as_object(cell) or {}
        key = next((each for each in flags if tag_name(each) == tag_name(label)), label)
        return flags | {key: float(applies) if isinstance(flags.get(key), float) else applies}
    others = [each for name, each in tags.applying.items() if name != tag_name(label)]
    labels = list(({tag_name(label): label} | dict(tags.applying)).values()) if applies else others
    if as_list(cell) is not None or not labels:
        return labels
    return next((mark for mark in "|;#" if mark in cell_text(cell)), ",").join(labels)


def are_joined(texts: Iterable[str]) -> bool:
    """Whether the different texts of a column join labels, as opposed to "Yes, please" and "Yes, later"."""
    parts = {text: set(map(tag_name, _split(text, frozenset()))) for text in texts}
    seen: set[str] = set()
    recurring: set[str] = set()
    for names in parts.values():
        recurring |= seen & names
        seen |= names
    return any(
        len(names & recurring) > 1 or not _MAY_BE_ONE_LABEL.search(text)
        for text, names in parts.items()
        if len(names) > 1
    )


def _split(text: str, known: frozenset[str]) -> list[str]:
    whole = _with_separators(known)
    parts = whole.findall(text) if whole else []
    parts += _SEPARATOR.split(whole.sub(",", text) if whole else text)
    return [part.strip() for part in parts if part.strip()]


@lru_cache(maxsize=16)
def _with_separators(labels: frozenset[str]) -> re.Pattern[str] | None:
    found = sorted(filter(_SEPARATOR.search, labels), key=len, reverse=True)
    return re.compile("|".join(map(re.escape, found)), re.IGNORECASE) if found else None


def _by_name(labels: Iterable[Any]) -> dict[str, str]:
    return {tag_name(text): text for text in map(cell_text, labels) if text}
