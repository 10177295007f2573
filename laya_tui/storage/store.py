"""What drafts and history share: a file for each record, and a document as JSON.

Each draft and history entry is a file of its own, so two instances never write the same one,
and a damaged file costs only itself.
"""

import os
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from laya_tui.document import file_format
from laya_tui.document.document import Document
from laya_tui.terminal import home


def new_path(kind: str) -> Path:
    """Name a new record. The names sort by age."""
    return home.folder() / kind / f"{time.time_ns()}-{os.getpid()}.json"


def newest_first(kind: str) -> list[Path]:
    return sorted((home.folder() / kind).glob("[0-9]*.json"), reverse=True)


def remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def pack(document: Document) -> dict[str, Any]:
    return {
        "settings": file_format.settings(document),
        "state": document.state_text,
        "plain": document.plain,
        "questions": document.questions_text,
        "layout": document.layout,
    }


def unpack(packed: dict[str, Any]) -> Document:
    return replace(
        file_format.from_data(packed["settings"]),
        state_text=str(packed["state"]),
        plain=bool(packed["plain"]),
        questions_text=str(packed["questions"]),
        layout=str(packed["layout"]),
    )
