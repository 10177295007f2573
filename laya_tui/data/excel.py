"""Read a sheet of an Excel workbook."""

import io
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import IO, Any

import openpyxl
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from laya_runtime.errors import InputError
from laya_tui.data.header import TITLE_ROWS, Cells, find_layout
from laya_tui.data.names import KnownNames
from laya_tui.data.rows import MAX_COLUMNS, SAMPLE_ROWS, Dataset, check_width, fold
from laya_tui.data.textfile import check_size
from laya_tui.data.unclear import SheetUnclear

_STRICT_NAMESPACE = re.compile(rb'="http://purl\.oclc\.org/ooxml/(spreadsheetml|officeDocument)/')
_USUAL_NAMESPACE = rb'="http://schemas.openxmlformats.org/\1/2006/'
_MERGED_RANGE = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def read_workbook(path: Path, sheet: str | None, known: KnownNames, has_header: bool | None) -> Dataset:
    try:
        # The warnings are about styles and other parts that are not read.
        with warnings.catch_warnings(action="ignore"), _opened(path) as file:
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            with closing(workbook):
                sheets = {each.title: each for each in workbook.worksheets}
                name = (
                    _only_sheet(path, sheets, known) if sheet is None else _named_sheet(path, sheets, sheet)
                )
                grid = list(_grid(path, sheets[name]))
                _fill_merged_cells(path, sheets[name], grid)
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


def _opened(path: Path) -> IO[bytes]:
    """A Strict Open XML workbook is given the usual namespaces, as openpyxl knows no others."""
    with zipfile.ZipFile(path) as archive:
        check_size(path, sum(member.file_size for member in archive.infolist()))
        if not _STRICT_NAMESPACE.search(archive.read("_rels/.rels")):
            return path.open("rb")
        usual = io.BytesIO()
        with zipfile.ZipFile(usual, "w") as copy:
            for name in archive.namelist():
                copy.writestr(name, _STRICT_NAMESPACE.sub(_USUAL_NAMESPACE, archive.read(name)))
    return usual


def _fill_merged_cells(path: Path, sheet: Any, grid: list[Cells]) -> None:
    """A cell that is merged down over several rows holds its value only in the first."""
    with sheet._get_source() as source:  # a sheet that is streamed does not list its merged cells
        ranges = _MERGED_RANGE.findall(source.read())
    lines, size = [row.line for row in grid], 0
    for column, top, _, bottom in (range_boundaries(each.decode()) for each in ranges):
        first, *below = grid[bisect_left(lines, top) : bisect_right(lines, bottom)] or [Cells(0, [])]
        if first.line == top and column <= len(first.values):
            size += len(below) * (column + len(first.values[column - 1]))
            check_size(path, size)
            for row in below:
                row.values.extend([""] * (column - len(row.values)))
                row.values[column - 1] = first.values[column - 1]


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
