"""The public data sets: a folder each, of gzip JSON Lines with `text` and `label`."""

import gzip
import json
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

Split = Literal["train", "dev", "test"]


@dataclass(frozen=True, slots=True)
class Record:
    text: str
    label: str
    labels: tuple[str, ...]  # more than one only in the multi-label sets


@cache
def read(data: Path, name: str, split: Split) -> tuple[Record, ...]:
    """One split of a set. `dev` is a twentieth of the published training split, and `train` the rest."""
    file = data / name / ("test.jsonl.gz" if split == "test" else "train.jsonl.gz")
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return tuple(
        Record(row["text"], row["label"], tuple(row.get("labels", [row["label"]])))
        for row in rows
        if split == "test" or (zlib.crc32(row["text"].encode()) % 20 == 0) == (split == "dev")
    )


def read_all(data: Path, name: str) -> tuple[Record, ...]:
    """Every row of a set that is never trained on."""
    return read(data, name, "train") + read(data, name, "dev") + read(data, name, "test")
