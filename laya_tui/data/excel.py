"""Read a sheet of an Excel workbook."""

import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from laya_runtime.errors import InputError
from laya_tui.data.header import TITLE_ROWS, Cells, find_layout
from laya_tui.data.names import KnownNames
from laya_tui.data.rows import MAX_COLUMNS, SAMPLE_ROWS, Dataset, check_width, fold
from laya_tui.data.textfile import check_size
from laya_tui.data.unclear import SheetUnclear


def read_workbook(path: Path, sheet: str | None, known: KnownNames, has_header: bool | None) -> Dataset:
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
        # The warnings are about styles and other parts that are not read.
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            with closing(workbook):
                sheets = {each.title: each for each in workbook.worksheets}
                name = (
                    _only_sheet(path, sheets, known) if sheet is None else _named_sheet(path, sheets, sheet)
                )
                grid = list(_grid(path, sheets[name]))
    except InputError:
        raise
    except Exception as error:  # noqa: BLE001 - openpyxl passes on whatever its zip and XML readers raise
        raise InputError(f"{path} is damaged, or is not an .xlsx workbook ({error}).") from None
    if not grid:
        raise SheetUnclear(f"Sheet {name!r} of {path} is empty.", list(sheets))

    layout = find_layout(path, grid[:SAMPLE_ROWS], known, has_header)
    return Dataset(
        path,
        layout.names,
        f"Excel, sheet {name!r}{layout.remark('row')}",
        lambda: layout.rows(grid),
        unit="row",
        header_line=layout.header_line,
        is_headerless=layout.header_line is None,
        sheets=tuple(sheets),
    )


def _named_sheet(path: Path, sheets: Mapping[str, Any], wanted: str) -> str:
    if wanted in sheets:
        return wanted
    for name in sheets:
        if fold(name) == fold(wanted):
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(sheets):
        return list(sheets)[int(wanted) - 1]
    raise SheetUnclear(f"{path} has no sheet called {wanted!r}.", list(sheets))


def _only_sheet(path: Path, sheets: Mapping[str, Any], known: KnownNames) -> str:
    """The only visible sheet with any cells, or else the only one whose header has a known name."""
    tops = {
        name: top
        for name, sheet in sheets.items()
        if sheet.sheet_state == "visible" and (top := list(islice(_grid(path, sheet), TITLE_ROWS)))
    }
    if not tops:
        raise InputError(f"{path} is empty.")
    named = [name for name, top in tops.items() if any(known.among(row.texts) for row in top)]
    candidates = named or list(tops)
    if len(candidates) > 1:
        raise SheetUnclear(f"{path} has {len(tops)} sheets with data.", list(tops))
    return candidates[0]


def _grid(path: Path, sheet: Any) -> Iterator[Cells]:
    """The rows that are not blank. Cells can share one long text, so their size is counted too."""
    sheet.reset_dimensions()  # some programs write a wrong size
    size = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if len(values) > MAX_COLUMNS:  # cells that only have a format do not count
            values = values[: max((n for n, value in enumerate(values, 1) if value is not None), default=0)]
            check_width(path, len(values))
        texts = [_text(value) for value in values]
        size += len(texts) + sum(map(len, texts))
        check_size(path, size)
        if any(map(str.strip, texts)):
            yield Cells(number, texts)


def _text(value: object) -> str:
    """As the cell would be saved in a CSV file."""
    if value is None:
        return ""
    if isinstance(value, str):
        return str(unescape(value)).replace("\r\n", "\n")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)
