"""The names of data sets. This imports no reader, so the workbench can use it before its first paint."""

import os
from pathlib import Path

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
DATA_SUFFIXES = (*TABLE_SUFFIXES, *JSON_LINES_SUFFIXES, ".xlsx", ".xlsm", ".parquet", ".mbox", ".gz")
"""Those that only a data set has. A .txt or .json file may be one too."""


def is_dataset_name(path: Path) -> bool:
    """A folder can only be one of mail."""
    return path.suffix.lower() in DATA_SUFFIXES or os.path.isdir(path)  # noqa: PTH112 - never raises
