"""Take a choice's labels and descriptions in bulk, from a paste or a file."""

import csv
import io
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from laya_runtime.errors import InputError
from laya_runtime.questions import MAX_OPTIONS
from laya_runtime.specification.data import Source
from laya_runtime.specification.syntax import load, looks_like_json
from laya_runtime.text_files import read_text
from laya_tui.data.suffixes import DATA_SUFFIXES
from laya_tui.document.option_lines import as_text

_MAPPING_SUFFIXES = (".yaml", ".yml", ".json")
SUFFIXES = (*_MAPPING_SUFFIXES, *DATA_SUFFIXES)
_SECOND_HEADINGS = ("description", "descriptions", "meaning", "definition")


def from_paste(text: str, labels: Collection[str]) -> dict[str, str] | None:
    """Read cells from a spreadsheet, or a JSON object. Other text gives None, and is pasted as it is."""
    if looks_like_json(text):
        return _from_mapping(text)
    if not any("\t" in line.strip() for line in text.splitlines()):
        return None
    try:
        return _from_cells(list(csv.reader(io.StringIO(text, newline=""), "excel-tab", strict=True)), labels)
    except csv.Error:  # a cell starts with a quotation mark that is part of its text
        return _from_cells([line.split("\t") for line in text.splitlines()], labels)


def from_file(path: Path, labels: Collection[str]) -> dict[str, str]:
    """Read a YAML or JSON mapping, or a table of two columns of any kind that a data set may be."""
    from laya_tui.data.read import open_dataset

    if path.suffix.lower() in _MAPPING_SUFFIXES:
        return _from_mapping(read_text(path))
    rows = list(islice(open_dataset(Source(path, header=False)).read(), MAX_OPTIONS + 2))
    if bad := next((row for row in rows if row.problem), None):
        raise InputError(f"{path}, line {bad.line}: {bad.problem}.")
    return _from_cells([[as_text(value) for value in row.values] for row in rows], labels)


def labels_of(criteria: Any) -> list[str]:
    return [as_text(label) for label in criteria] if isinstance(criteria, dict | list) else []


def merged(criteria: Any, descriptions: Mapping[str, str]) -> dict[str, Any]:
    """Merge in the descriptions. New labels follow the old ones, and an empty description changes nothing."""
    options = dict(criteria) if isinstance(criteria, dict) else dict.fromkeys(labels_of(criteria))
    return options | {label: text or options.get(label) for label, text in descriptions.items()}


def report(labels: Collection[str], descriptions: Mapping[str, str]) -> str:
    added = sum(label not in labels for label in descriptions)
    return f"Options described: {len(descriptions) - added:,}. Added: {added:,}."


def _from_mapping(text: str) -> dict[str, str]:
    mapping = load(text, lambda path: True)
    if not isinstance(mapping, dict) or not all(isinstance(each, str | None) for each in mapping.values()):
        raise InputError("Expected a mapping from each option's label to its description.")
    return {str(label): description or "" for label, description in mapping.items()}


def _from_cells(lines: Sequence[Sequence[str]], labels: Collection[str]) -> dict[str, str]:
    pairs = []
    for line in lines:
        label, description, *more = [*(" ".join(cell.split()) for cell in line), "", ""]
        if any(more) or (description and not label):
            raise InputError("Expected two columns: each option's label, then its description.")
        if label:
            pairs.append((label, description))
    if pairs and _is_header(pairs, labels):
        del pairs[0]
    descriptions = dict(pairs)
    if len(descriptions) < len(pairs):
        twice = next(label for label, text in pairs if [each for each, _ in pairs].count(label) > 1)
        raise InputError(f"The label {twice!r} appears twice.")
    if not 0 < len(descriptions) <= MAX_OPTIONS:
        raise InputError(f"Expected from 1 to {MAX_OPTIONS:,} options.")
    return descriptions


def _is_header(pairs: Sequence[tuple[str, str]], labels: Collection[str]) -> bool:
    """Recognise a header by its second cell, or by its being the only line that names no option."""
    (label, description), *below = pairs
    if label in labels:
        return False
    is_only_stranger = len(below) > 1 and all(each in labels for each, _ in below)
    return description.casefold() in _SECOND_HEADINGS or (is_only_stranger and " " not in description)
