"""The questions that a data set opens with: as they were left the last time, saved or not."""

import os
import time
from pathlib import Path

from laya_tui.storage import drafts
from laya_tui.storage.open_file import OpenFile
from laya_tui.table.memory import recall


def last_file(data: Path) -> Path | None:
    """The workbench file that the data set was last open in, if that still exists."""
    file = recall(data).file
    return file if file and os.path.isfile(file) else None  # noqa: PTH113 - never raises


def as_it_was_left(fresh: OpenFile, data: Path, *, any_title: bool) -> OpenFile:
    """The draft of `fresh` that was left with this data set, if there is one and its file has not changed."""
    for draft in drafts.left_behind():
        own = draft.document.data
        if own is None or draft.path != fresh.path:
            continue
        folder = draft.path.parent if draft.path else Path.cwd()
        if os.path.realpath(folder / own.path) != os.path.realpath(data):
            continue
        if draft.path:
            is_wanted = not draft.path.exists() or time.localtime(draft.path.stat().st_mtime) <= draft.at
        else:
            is_wanted = any_title or (
                fresh.document.title is not None and fresh.document.title == draft.document.title
            )
        if is_wanted:
            restored = OpenFile.restore(draft)
            restored.restored = draft.crashed  # only a crash is news
            return restored
    return fresh
