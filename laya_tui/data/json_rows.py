"""Read JSON Lines, or one JSON array, as rows."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from laya_runtime.errors import InputError
from laya_tui.data.names import KnownNames
from laya_tui.data.rows import Dataset, Row, check_width, fold
from laya_tui.data.textfile import TextFile

MAX_DEPTH = 50
_TOO_DEEP = f"it nests more than {MAX_DEPTH} deep"
_COMMENT = ("#", "//")
COMMENTS = r"\s*(?:(?:#|//).*\s*)*+"
"""The pattern of blank lines and comments, which may stand between values."""
_GAP = re.compile(COMMENTS)
_TRAILING_COMMA = re.compile(r",\s*[\]}]$")


class _RepeatedKey(dict[str, Any]):
    """An object that has a key twice, so that one of its values is lost."""

    key: str


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(value := dict(pairs)) == len(pairs):
        return value
    damaged = _RepeatedKey(value)
    damaged.key = Counter(key for key, _ in pairs).most_common(1)[0][0]
    return damaged


# NaN is how pandas and Python write a missing value.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None)


def read_json_lines(file: TextFile) -> Dataset:
    def read() -> Iterator[Row]:
        for number, line in _written_lines(file):
            try:
                value = _DECODER.decode(line)
            except (ValueError, RecursionError) as error:
                yield Row(number, (), (), _reason(error))
            else:
                yield _row(number, value, file.undecoded(line))

    def objects() -> Iterator[Any]:
        for _, line in _written_lines(file):
            with suppress(ValueError, RecursionError):
                yield json.loads(line)

    if not (names := _names(file.path, objects())):
        first = next(read(), None)
        cause = f"line {first.line}: {first.problem}" if first and first.problem else "it has none"
        raise InputError(f"{file.path} is not JSON Lines with named fields: {cause}.")
    return Dataset(file.path, names, f"JSON Lines, {file.encoding}", read)


def read_json(file: TextFile, known: KnownNames) -> Dataset:
    """An array of objects or of texts, an object round one such array, or objects one after another."""
    text = file.read()
    if problem := file.undecoded(text):
        raise InputError(f"{file.path} cannot be read: {problem}.")
    items, where = _values(file.path, text), ""
    if len(items) == 1 and isinstance(items[0], list):
        items = items[0]
    elif len(items) == 1 and (key := _wrapped_array(items[0], known)) is not None:
        items, where = items[0][key], f" under {key!r}"
    if all(isinstance(item, str) or _is_array_of_objects(item) for item in items):  # texts or conversations
        items = [{"text": item} for item in items]
    if not (names := _names(file.path, items)):
        raise InputError(f"{file.path} has no rows: expected a JSON array of objects with named fields.")
    rows = [_row(number, item) for number, item in enumerate(items, 1)]
    return Dataset(file.path, names, f"a JSON array{where}, {file.encoding}", lambda: iter(rows), unit="row")


def as_object(value: Any) -> dict[str, Any] | None:
    """The object that a cell is, or that it holds as JSON text."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            value = _DECODER.decode(value)
    return value if isinstance(value, dict) and not _fault(value) else None


def _written_lines(file: TextFile) -> Iterator[tuple[int, str]]:
    with closing(file.lines()) as lines:
        for number, line in enumerate(lines, 1):
            if (text := line.strip()) and not text.startswith(_COMMENT):
                yield number, text


def _values(path: Path, text: str) -> list[Any]:
    values, place = [], 0
    try:
        while (gap := _GAP.match(text, place)) and gap.end() < len(text):
            value, place = _DECODER.raw_decode(text, gap.end())
            values.append(value)
    except (ValueError, RecursionError) as error:
        where = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"{path}{where}: {_reason(error)}.") from None
    return values


def _wrapped_array(value: Any, known: KnownNames) -> str | None:
    """The key of the only array of objects, in an object that is not itself a row."""
    if not isinstance(value, dict) or known.among(value):
        return None
    keys = [key for key, each in value.items() if _is_array_of_objects(each)]
    return keys[0] if len(keys) == 1 else None


def _is_array_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _names(path: Path, values: Iterable[Any]) -> tuple[str, ...]:
    """Every key in the file. Two spellings of a name are one column, unless a row has both."""
    names: dict[str, None] = {}
    first_spelling: dict[str, str] = {}
    for value in values:
        if isinstance(value, dict) and not value.keys() <= names.keys():
            for key in value:
                if first_spelling.setdefault(fold(key), key) in value:
                    names[key] = None
            check_width(path, len(names))
    return tuple(names)


def _row(number: int, value: Any, problem: str = "") -> Row:
    if not isinstance(value, dict):
        return Row(number, (), (), "it is not a JSON object")
    fault = _fault(value)
    if fault == _TOO_DEEP:
        return Row(number, (), (), fault)
    return Row(number, _shared(tuple(value)), tuple(value.values()), problem or fault)


@lru_cache(maxsize=256)
def _shared(names: tuple[str, ...]) -> tuple[str, ...]:
    """Equal tuples become one, so that rows do not each keep a copy of the keys."""
    return names


def _fault(value: dict[str, Any]) -> str:
    """What is wrong inside an object; empty if nothing is."""
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        inner = []
        for each in level:
            if isinstance(each, _RepeatedKey):
                return f"the key {each.key[:40]!r} appears twice"
            children = each.values() if isinstance(each, dict) else each
            inner += [child for child in children if isinstance(child, (dict, list))]
        if not (level := inner):
            return ""
    return _TOO_DEEP


def _reason(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        # Python names this cause by itself only from 3.13 on.
        is_comma = _TRAILING_COMMA.search(error.doc, max(error.pos - 200, 0), error.pos + 1)
        cause = "Illegal trailing comma" if is_comma else error.msg
        return f"it is not valid JSON ({cause}, column {error.colno})"
    return _TOO_DEEP if isinstance(error, RecursionError) else "a number has too many digits"
