"""A sheet's rows in memory, as compressed pages that are unpacked when a row is needed."""

import pickle
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

import numpy as np

from laya_runtime.errors import InputError
from laya_tui.data.arrays import Ints
from laya_tui.data.rows import Row

MAX_ROWS = 1_000_000
_PAGE_ROWS = 64
_PAGES_UNPACKED = 32


class Pages:
    """The rows are loaded when they are first counted or indexed. Until then, iterating streams the file."""

    def __init__(self, read: Callable[[], Iterable[Row]], path: Path) -> None:
        self._read, self._path = read, path
        self._page = lru_cache(_PAGES_UNPACKED)(self._unpack)

    @cached_property
    def _loaded(self) -> tuple[list[bytes], Ints]:
        pages: list[bytes] = []
        lines = [np.empty(0, np.int32)]
        rows = iter(self._read())
        while page := list(islice(rows, _PAGE_ROWS)):
            if len(pages) * _PAGE_ROWS + len(page) > MAX_ROWS:
                raise InputError(f"{self._path} is past the limit of {MAX_ROWS:,} rows. Split it.")
            pages.append(zlib.compress(pickle.dumps(list(map(tuple, page))), zlib.Z_BEST_SPEED))
            lines.append(np.array([row.line for row in page], np.int32))
        self._read = tuple  # this frees any list that the rows came from
        return pages, np.concatenate(lines)

    @property
    def lines(self) -> Ints:
        """Each row's line in the file. They rise."""
        return self._loaded[1]

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, index: int) -> Row:
        page, at = divmod(int(index), _PAGE_ROWS)
        return self._page(page)[at]

    def __iter__(self) -> Iterator[Row]:
        if "_loaded" not in vars(self):
            return iter(self._read())
        return (row for page in range(len(self._loaded[0])) for row in self._unpack(page))

    def on_line(self, line: int) -> int:
        """The index of the row on this line, or of the next one, or of the last."""
        return min(int(np.searchsorted(self.lines, line)), len(self) - 1)

    def _unpack(self, page: int) -> list[Row]:
        return list(map(Row._make, pickle.loads(zlib.decompress(self._loaded[0][page]))))
