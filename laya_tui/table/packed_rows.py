"""All of a data set's rows in memory, as compressed pages that are unpacked when a row is needed."""

import pickle
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from laya_runtime.errors import InputError
from laya_tui.data.rows import MAX_LOADED_ROWS, Dataset, Row

_PAGE_ROWS = 64
_PAGES_UNPACKED = 32


class PackedRows:
    def __init__(self, dataset: Dataset) -> None:
        self._pages: list[bytes] = []
        self._count = 0
        self._page = lru_cache(_PAGES_UNPACKED)(self._unpack)
        rows = dataset.read()
        while page := list(map(tuple, islice(rows, _PAGE_ROWS))):
            self._pages.append(zlib.compress(pickle.dumps(page), zlib.Z_BEST_SPEED))
            self._count += len(page)
            if self._count > MAX_LOADED_ROWS:
                raise InputError(f"{dataset.path} is past the limit of {MAX_LOADED_ROWS:,} rows. Split it.")
        if not self._count:
            raise InputError(f"{dataset.path} has no rows.")

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> Row:
        page, at = divmod(index, _PAGE_ROWS)
        return self._page(page)[at]

    def __iter__(self) -> Iterator[Row]:
        for page in range(len(self._pages)):
            yield from self._unpack(page)

    def on_line(self, line: int) -> int:
        """The index of the row on this line, or of the next one, or of the last."""
        return min(bisect_left(self, line, key=lambda row: row.line), self._count - 1)

    def _unpack(self, page: int) -> list[Row]:
        return list(map(Row._make, pickle.loads(zlib.decompress(self._pages[page]))))
