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
                    _cells(column, classes.get(name))
                    for name, column in zip(names, batch.columns, strict=True)
                ]
                for values in zip(*cells, strict=True):
                    number += 1
                    yield Row(number, columns, values)

    return Dataset(path, names, "Parquet", read, unit="row")


def _cells(column: Any, classes: dict[int, str | None] | None) -> list[Any]:
    if (kind := _with_plain_times(column.type)) != column.type:
        column = column.cast(kind, safe=False)
    values = list(map(_plain, column.to_pylist(maps_as_pydicts="lossy")))
    if classes is None:
        return values
    return [
        [classes.get(each, each) for each in value] if isinstance(value, list) else classes.get(value, value)
        for value in values
    ]


def _with_plain_times(kind: Any) -> Any:
    """The type with its times in microseconds and UTC. Others need pandas or a time-zone database."""
    import pyarrow

    def plain(field: Any) -> Any:
        return field.with_type(_with_plain_times(field.type))

    match kind:
        case pyarrow.TimestampType():
            return pyarrow.timestamp("us", kind.tz and "+00:00")
        case pyarrow.Time64Type():
            return pyarrow.time64("us")
        case pyarrow.DurationType():
            return pyarrow.duration("us")
        case pyarrow.StructType():
            return pyarrow.struct(map(plain, kind))
        case pyarrow.MapType():
            return pyarrow.map_(plain(kind.key_field), plain(kind.item_field))
        case pyarrow.ListType():
            return pyarrow.list_(plain(kind.value_field))
        case pyarrow.LargeListType():
            return pyarrow.large_list(plain(kind.value_field))
    return kind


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
    except OverflowError as error:
        raise InputError(f"{path} has a date or a duration that is out of range ({error}).") from None
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path} is a damaged Parquet file ({error}).") from None


def _class_names(metadata: dict[bytes, bytes] | None) -> dict[str, dict[int, str | None]]:
    """Hugging Face data sets store labels as numbers, with -1 for none, and their names beside them."""
    try:
        features = json.loads((metadata or {})[b"huggingface"])["info"]["features"]
        items = {column: _item_feature(feature) for column, feature in features.items()}
        return {
            column: {-1: None, **dict(enumerate(feature["names"]))}
            for column, feature in items.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    except (KeyError, TypeError, ValueError, AttributeError):
        return {}


def _item_feature(feature: Any) -> Any:
    """That of the items, for a column of lists."""
    return next(iter(feature), None) if isinstance(feature, list) else feature.get("feature", feature)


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
