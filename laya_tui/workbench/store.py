"""What the app keeps for itself: settings, drafts and history, as versioned JSON in one folder.

Each draft and history entry is a file of its own, so two instances never write the same one,
and a damaged file costs only itself.
"""

import json
import os
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import platformdirs

from laya_runtime.errors import InputError
from laya_tui.workbench import file_format
from laya_tui.workbench.document import Document
from laya_tui.workbench.files import write_text

VERSION = 1
DAMAGE = (OSError, ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError)
"""What reading a damaged record can raise."""


def home() -> Path:
    return Path(os.environ.get("LAYA_TUI_HOME") or platformdirs.user_state_dir("laya-tui", appauthor=False))


def new_path(kind: str) -> Path:
    """Names sort by age."""
    return home() / kind / f"{time.time_ns()}-{os.getpid()}.json"


def newest_first(kind: str) -> list[Path]:
    return sorted((home() / kind).glob("[0-9]*.json"), reverse=True)


def make_folder(path: Path) -> None:
    try:
        path.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror}. Set LAYA_TUI_HOME.") from None


def write(path: Path, record: dict[str, Any]) -> None:
    make_folder(path.parent)
    write_text(path, json.dumps({"version": VERSION, **record}))


def read(path: Path) -> dict[str, Any]:
    record = dict(json.loads(path.read_bytes()))
    if record["version"] != VERSION:
        raise ValueError(f"{path} is of another version")
    return record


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


def saved_theme() -> str | None:
    """Raises `InputError` if the settings are damaged."""
    path = home() / "settings.json"
    try:
        return str(read(path)["theme"])
    except (FileNotFoundError, NotADirectoryError):
        return None
    except DAMAGE:
        raise InputError(f"{path} is damaged, so the default settings are used.") from None


def save_theme(theme: str) -> None:
    write(home() / "settings.json", {"theme": theme})
