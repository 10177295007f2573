"""Read a Parquet file. It needs the `parquet` extra."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from laya_runtime.errors import InputError
from laya_tui.data.rows import Dataset, Row, distinct
from laya_tui.data.textfile import check_size

_BATCH_ROWS = 256


def read_parquet(path: Path) -> Dataset:
    with _opened(path) as file:
        names, classes = tuple(file.schema_arrow.names), _class_names(file.schema_arrow.metadata)
        size = 0
        for batch in file.iter_batches(_BATCH_ROWS):  # the sizes that the file states are of packed values
            size += batch.nbytes + batch.num_rows * batch.num_columns
            check_size(path, size)
    columns = distinct(names)

    def read() -> Iterator[Row]:
        with _opened(path) as file:
            number = 0
            for batch in file.iter_batches(_BATCH_ROWS):
                cells = [
                    [classes.get(name, {}).get(value, value) for value in column.to_pylist()]
                    if name in classes
                    else map(_plain, column.to_pylist(maps_as_pydicts="lossy"))
                    for name, column in zip(names, batch.columns, strict=True)
                ]
                for values in zip(*cells, strict=True):
                    number += 1
                    yield Row(number, columns, values)

    return Dataset(path, names, "Parquet", read, unit="row")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        import pyarrow.parquet
    except ImportError:
        advice = 'Install the parquet extra: in a clone of laya-tui, pip install ".[parquet]"'
        raise InputError(f"{path} is a Parquet file. {advice}") from None
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            yield file
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is a damaged Parquet file ({error}).") from None


def _class_names(metadata: dict[bytes, bytes] | None) -> dict[str, dict[int, str | None]]:
    """Hugging Face data sets store labels as numbers, with -1 for none, and their names beside them."""
    try:
        features = json.loads((metadata or {})[b"huggingface"])["info"]["features"]
        return {
            column: {-1: None, **dict(enumerate(feature["names"]))}
            for column, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    except (KeyError, TypeError, ValueError, AttributeError):
        return {}


def _plain(value: Any) -> Any:
    """The same as a JSON value."""
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value if value is None or isinstance(value, str | int) else str(value)
