"""Keep unsaved work. A running instance holds a lock on its draft, and a crash releases the lock."""

import shutil
import time
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from laya_runtime.errors import InputError
from laya_tui.document.document import Document
from laya_tui.files import OWNER_ONLY
from laya_tui.storage import store
from laya_tui.terminal import home, preferences

if TYPE_CHECKING:
    from filelock import BaseFileLock

KEPT = 50
STATE_FILE, QUESTIONS_FILE = "state.txt", "questions.yaml"
"""An outside editor is given a file with one of these names."""


class DraftsAreOff(InputError):
    """There is unsaved work, and the user has asked that no drafts be stored."""


@dataclass(frozen=True)
class Draft:
    place: Path
    document: Document
    path: Path | None
    fingerprint: str | None
    """The digest of the file at `path`, when it was opened or last saved."""
    at: time.struct_time
    crashed: bool


class DraftFile:
    def __init__(self) -> None:
        self.place = store.new_path("drafts")

    @cached_property
    def _lock(self) -> "BaseFileLock":
        return _lock(self.place)

    def write(self, document: Document, path: Path | None, fingerprint: str | None, *, closed: bool) -> None:
        if not preferences.keeps("drafts"):
            raise DraftsAreOff("Drafts are turned off, so unsaved changes cannot be kept.")
        home.make_folder(self.place.parent)
        if not self._lock.is_locked:
            try:
                self._lock.acquire()
            except OSError as error:
                raise InputError(f"Cannot keep a draft in {self.place.parent}: {error.strerror}.") from None
        record = {"path": path and str(path), "fingerprint": fingerprint, "at": time.time(), "closed": closed}
        home.write(self.place, record | {"document": store.pack(document)})
        if closed:
            self._lock.release()
            for old in filter(_is_free, store.newest_first("drafts")[KEPT:]):
                discard(old)

    def editor_folder(self) -> Path:
        """Return a folder for `$EDITOR`. What it saves there joins the draft, even after the app ends."""
        home.make_folder(folder := _editor_folder(self.place))
        return folder

    def remove(self) -> None:
        self._lock.release()
        discard(self.place)


def with_editors_text(document: Document, file_name: str, text: str) -> Document:
    if file_name == QUESTIONS_FILE:
        return replace(document, questions_text=text)
    return replace(document, state_text=text.removesuffix("\n"))


def discard(place: Path) -> None:
    store.remove(place)
    store.remove(place.with_suffix(".lock"))
    shutil.rmtree(_editor_folder(place), ignore_errors=True)


def clear() -> None:
    """Delete every draft but those of running instances."""
    for place in filter(_is_free, store.newest_first("drafts")):
        discard(place)
    for unfinished in (home.folder() / "drafts").glob(".laya-*.tmp"):
        store.remove(unfinished)


def left_behind() -> list[Draft]:
    """Return the readable drafts that no running instance owns, newest first."""
    drafts = []
    for place in filter(_is_free, store.newest_first("drafts")):
        try:
            drafts.append(_read(place))
        except home.DAMAGE:
            continue
    return drafts


def _read(place: Path) -> Draft:
    record = home.read(place)
    document = store.unpack(record["document"])
    for name in (STATE_FILE, QUESTIONS_FILE):
        if (edited := _editor_folder(place) / name).is_file():
            document = with_editors_text(document, name, edited.read_text("utf-8-sig", "replace"))
    path = Path(record["path"]) if record["path"] else None
    if path and document.learned:
        document = replace(document, learned=replace(document.learned, folder=path.resolve().parent))
    at = time.localtime(record["at"])
    return Draft(place, document, path, record["fingerprint"], at, crashed=not record["closed"])


def _editor_folder(place: Path) -> Path:
    return place.with_suffix(".editor")


def _lock(place: Path) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(place.with_suffix(".lock"), timeout=0, mode=OWNER_ONLY)


def _is_free(place: Path) -> bool:
    try:
        with _lock(place):
            return True
    except OSError:
        return False
