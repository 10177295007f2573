"""Read an mbox, or a folder of .eml files, with a row for each mail."""

import codecs
import io
import os
import re
from collections.abc import Iterator
from email.parser import BytesHeaderParser
from pathlib import Path
from typing import Any, cast

from laya_runtime.errors import InputError
from laya_runtime.text_files import MAX_FILE_BYTES, read_bytes
from laya_tui.data.rows import Dataset, Row
from laya_tui.data.textfile import MAX_BYTES, check_size, opened
from laya_tui.document.eml import parse_email
from laya_tui.document.eml_decoding import Decoder

_STATE = ("subject", "body", "from")
_HEADERS = {"to": "to", "date": "date", "tags": "x-gmail-labels"}
_NAMES = (*_STATE, *_HEADERS)
_ESCAPED_FROM = re.compile(rb">+From ")
# Not every program escapes a line of the body that starts with "From ", so an envelope is known by its date.
# Thunderbird may write nothing after the word.
_ENVELOPE = re.compile(
    rb"From (?:-?\s*$|.{0,300}\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(?:\w{3} +\d+|\d+ \w{3} \d+) +\d+:\d\d)"
)
_MAILDIR = ("cur", "new")


def read_mail(path: Path, encoding: str | None) -> Dataset:
    """The path is a folder, an .eml file or an mbox."""
    if path.is_dir() and not (path / "mbox").is_file():  # Apple Mail exports a folder with that file in it
        return _read_folder(path, encoding)
    file = path / "mbox" if path.is_dir() else path
    with opened(file) as raw:
        start = raw.read(MAX_BYTES + 1)
    check_size(path, len(start))
    if not start.strip():
        raise InputError(f"{path} is empty.")
    if b"\0" in start[:4] and file.suffix.lower() != ".eml":
        raise InputError(f"{path} was saved as UTF-16, which no mbox is. Export it again.")

    def read() -> Iterator[Row]:
        return (_row(line, data, path, encoding) for line, data in _mails(file))

    return Dataset(path, _NAMES, "mail", read, state_columns=_STATE, bookkeeping=("to", "date"))


def _mails(path: Path) -> Iterator[tuple[int, bytes]]:
    """Each mail of an mbox, with its first line. An .eml file has one, and escapes nothing."""
    start, lines = 1, list[bytes]()
    with opened(path) as raw:
        if path.suffix.lower() == ".eml":
            yield 1, raw.read()
            return
        # Latin-1 leaves every byte as it is, as each mail names its own encoding.
        for number, text in enumerate(io.TextIOWrapper(raw, "latin-1"), 1):
            line = text.encode("latin-1")
            if _ENVELOPE.match(line.removeprefix(codecs.BOM_UTF8)):
                if any(map(bytes.strip, lines)):
                    yield start, b"".join(lines)
                start, lines = number, []
            else:
                lines.append(line[1:] if _ESCAPED_FROM.match(line) else line)
    yield start, b"".join(lines)


def _read_folder(path: Path, encoding: str | None) -> Dataset:
    """People sort mail into subfolders, so the name of one is its mails' `category`."""
    files = list(_files(path))
    if not files:
        raise InputError(f"{path} is a folder with no .eml files. Any other data set must be a file.")
    categories = [_category(file.relative_to(path)) for file in files]
    added = ("file", "category") if any(categories) else ("file",)

    def read() -> Iterator[Row]:
        for number, (file, category) in enumerate(zip(files, categories, strict=True), 1):
            try:
                row = _row(number, read_bytes(file), file, encoding)
            except InputError as error:
                row = _bad_row(number, error)
            yield row.with_cells(
                dict(zip(added, (file.relative_to(path).as_posix(), category), strict=False))
            )

    bookkeeping = ("to", "date", "file")
    return Dataset(
        path,
        (*_NAMES, *added),
        "a folder of mail",
        read,
        "row",
        state_columns=_STATE,
        bookkeeping=bookkeeping,
    )


def _category(file: Path) -> str:
    return "/".join(part for part in file.parent.parts if part not in _MAILDIR)


def _files(path: Path) -> Iterator[Path]:
    """In the order of their names. Hidden files are not mail, and every file of a Maildir is."""
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        is_maildir = Path(folder).name in _MAILDIR and Path(folder).with_name("cur").is_dir()
        for name in sorted(names):
            file = Path(folder, name)
            if not name.startswith(".") and (is_maildir or file.suffix.lower() == ".eml") and file.is_file():
                yield file


def _row(line: int, data: bytes, path: Path, encoding: str | None) -> Row:
    try:
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"The mail is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")
        state = cast(dict[str, Any], parse_email(data, path, encoding)[0])
        head, decoder = BytesHeaderParser().parsebytes(data), Decoder(path, encoding)
        headers = [decoder.header(head, name) for name in _HEADERS.values()]
    except InputError as error:
        return _bad_row(line, error)
    return Row(line, _NAMES, (*(state.get(name, "") for name in _STATE), *headers))


def _bad_row(line: int, error: InputError) -> Row:
    return Row(line, _NAMES, ("",) * len(_NAMES), str(error).removesuffix("."))
