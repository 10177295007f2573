"""Open a data set of any kind. What a file holds counts for more than its name."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from laya_runtime.errors import InputError
from laya_runtime.specification.data import Source
from laya_runtime.specification.file import NotAWorkbenchFile, parse_text
from laya_runtime.text_files import MAX_FILE_BYTES
from laya_tui.data.json_rows import COMMENTS, read_json, read_json_lines
from laya_tui.data.names import KnownNames
from laya_tui.data.parquet import read_parquet
from laya_tui.data.rows import BAD_COLUMN, Dataset, Row
from laya_tui.data.suffixes import JSON_LINES_SUFFIXES
from laya_tui.data.text_tables import read_text_table
from laya_tui.data.textfile import open_text, opened
from laya_tui.data.tools import with_tool_labels

_START_CHARACTERS = 100_000
_HEAD_BYTES = 1_000
_MBOX = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*From (?:.*\d:\d\d.*|-? ?\r?)[\r\n][\w-]+:"
)  # an envelope, and then a header
_ARRAY = re.compile(COMMENTS + r'\[\s*(?:[{\]]|"(?:[^"\\\n]|\\.)*+"\s*(?:,|\]\s*\Z))')
_ROWS = re.compile(r"\s*(?:\[|\{.*\}[ \t]*\n\s*\{)")  # an array, or an object on each line
_INDENTED_OBJECT = re.compile(COMMENTS + r"\{[ \t]*\n")
_OBJECT = re.compile(COMMENTS + r'\{\s*["}]')


def open_dataset(source: Source, likely_names: Iterable[str] = ()) -> Dataset:
    """Work out a file's form. `likely_names` of columns help to tell its header from a title."""
    dataset = with_tool_labels(_open(source, KnownNames.of(source.named_columns, likely_names)))
    if BAD_COLUMN not in dataset.columns:
        return dataset
    return replace(dataset, read=lambda: map(_still_bad, dataset.read()))


def _still_bad(row: Row) -> Row:
    if reason := row.text(BAD_COLUMN):
        return row._replace(problem=f"it was exported as bad ({reason}); mend it, and empty {BAD_COLUMN}")
    return row


def _open(source: Source, known: KnownNames) -> Dataset:
    path, head = source.path, b""
    if not (is_folder := os.path.isdir(path)):  # noqa: PTH112 - never raises
        with opened(path) as raw:
            head = raw.read(_HEAD_BYTES)
    magic = head[:4]
    if magic == b"PK\x03\x04":
        from laya_tui.data.excel import read_workbook

        return read_workbook(path, source.sheet, known, source.header)
    if magic == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path} is an old or password-protected Excel file. Save it as .xlsx or CSV.")
    if source.sheet is not None:
        raise InputError(f"{path} is not an Excel workbook, so it has no sheet {source.sheet!r}.")
    if magic == b"PAR1":
        return read_parquet(path)
    if is_folder or path.suffix.lower() in (".eml", ".mbox") or _MBOX.match(head):
        from laya_tui.data.mail import read_mail

        return read_mail(path, source.encoding)

    file = open_text(path, source.encoding)
    start = file.read(_START_CHARACTERS)
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    if not start:
        raise InputError(f"{path} is empty.")
    is_one_value = ".json" in suffixes and (start.lstrip().startswith("[") or "\n" not in start.strip())
    if _ARRAY.match(start) or _INDENTED_OBJECT.match(start) or is_one_value:
        return read_json(file, known)
    if _OBJECT.match(start) or suffixes & {".json", *JSON_LINES_SUFFIXES}:
        return read_json_lines(file)
    return read_text_table(file, known, source.header)


def holds_rows(path: Path, encoding: str | None = None) -> bool:
    """Whether a file is a data set, as opposed to a workbench file or a file of questions."""
    if path.suffix.lower() != ".json":
        return path.suffix.lower() not in (".yaml", ".yml")
    text = open_text(path, encoding).read(MAX_FILE_BYTES)
    if _ROWS.match(text):
        return True
    try:
        parse_text(text)
    except InputError as error:  # any other error is in a workbench file, and is for its reader to report
        return isinstance(error, NotAWorkbenchFile)
    return False
