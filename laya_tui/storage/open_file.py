"""The open document: its file, whether it is saved, and its draft."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from laya_runtime.errors import InputError
from laya_runtime.specification.data import Source
from laya_runtime.specification.file import NotAWorkbenchFile
from laya_runtime.text_files import read_bytes
from laya_tui.document.document import Document
from laya_tui.document.file_format import read_document, write_document
from laya_tui.document.learned import beside, with_learned
from laya_tui.document.state_files import with_state_file
from laya_tui.storage import drafts

if TYPE_CHECKING:
    from laya_runtime.email import Removed

DOCUMENT_SUFFIXES = (".yaml", ".yml", ".json")


class ChangedOnDisk(InputError):
    """Saving would overwrite something that was written since the file was opened."""


class OpenFile:
    def __init__(self, document: Document, path: Path | None = None, encoding: str | None = None) -> None:
        if document.learned:  # a save deletes the file that undo may bring back
            with suppress(InputError):  # the answers show this error
                document = replace(document, learned=document.learned.in_memory())
        self.document = document
        self.path = path and path.absolute()
        self.removed: tuple[Removed, ...] = ()
        """These are the parts that cleaning took out of an opened email."""
        self.restored = False
        self._saved: Document | None = document
        self._learned_on_disk = document.learned
        self._fingerprint = _fingerprint(path)
        self._draft = drafts.DraftFile()
        self._encoding = encoding
        self._flags: dict[str, tuple[Any, Any]] = {}
        """For each setting that a flag overrides: the flag's value, and the document's own."""

    @classmethod
    def open(cls, path: Path, current: Document, encoding: str | None = None) -> "OpenFile":
        """Open a workbench file, new or not. A file of only questions, or a state, joins `current`."""
        if path.suffix.lower() in DOCUMENT_SUFFIXES:
            if _fingerprint(path) is None:
                return cls(Document(), path)
            try:
                document = read_document(path, encoding)
            except NotAWorkbenchFile:
                if path.suffix.lower() != ".json":
                    raise
            else:
                if document.layout:
                    return cls(document, path, encoding)
                return cls(replace(document, state_text=current.state_text, plain=current.plain))
        open_file = cls(current)
        open_file.read_state(path, encoding)
        return open_file

    @classmethod
    def restore(cls, draft: drafts.Draft) -> "OpenFile":
        open_file = cls(draft.document, draft.path)
        open_file._saved, open_file._fingerprint, open_file.restored = None, draft.fingerprint, True
        with suppress(InputError):  # If no new draft can be kept, the old one stays.
            open_file.keep_draft()
            drafts.discard(draft.place)
        return open_file

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.document.title or "untitled"

    @property
    def is_draft(self) -> bool:
        """Whether it was restored from a draft, and has not been saved since."""
        return self._saved is None

    @property
    def unsaved(self) -> bool:
        return self._without_flags() != self._saved

    @property
    def needs_draft(self) -> bool:
        return self._drafted() != self._saved

    def override(self, **flags: Any) -> None:
        """Apply command-line flags. They hold for this run only, and are never stored."""
        self._flags = {name: (value, getattr(self.document, name)) for name, value in flags.items()}
        self.document = replace(self.document, **flags)

    def read_state(self, path: Path, encoding: str | None = None) -> None:
        self.document, self.removed = with_state_file(self.document, path, encoding)

    def save(self, path: Path, *, overwrite: bool = False) -> None:
        """Save the document. In another folder, its data set's path is adjusted to lead to the same file."""
        path = path.absolute()
        found = _fingerprint(path)
        is_as_opened = found is not None and (path, found) == (self.path, self._fingerprint)
        if found is not None and not is_as_opened and not overwrite:
            problem = "has changed on disk since it was opened" if path == self.path else "already exists"
            raise ChangedOnDisk(f"{path} {problem}.")
        data = self._data_seen_from(path.parent)
        saved = beside(replace(self._without_flags(), data=data), path)
        if self.unsaved or not is_as_opened:
            write_document(path, saved, self._encoding)
        if data != self.document.data or self.document.learned is not saved.learned:
            self.document = replace(self.document, data=data, learned=saved.learned)
        self.path, self._saved, self._fingerprint = path, saved, _fingerprint(path)
        self._learned_on_disk = saved.learned
        self._draft.remove()

    def abandon_changes(self) -> None:
        """Let the file be closed without a draft."""
        self._saved = self._drafted()

    def keep_draft(self, *, closed: bool = False) -> Path | None:
        """Return where the draft is, if there is unsaved work.

        `closed` is for a file that is closed on purpose: its draft is then offered later, not reopened.
        """
        if not self.needs_draft:
            self._draft.remove()
            return None
        try:
            self._write(self._draft, closed=closed)
        except drafts.DraftsAreOff:
            self._draft.remove()
            raise
        return self._draft.place

    def set_draft_aside(self) -> drafts.DraftFile:
        """Write a draft even if all is saved, and hand it over. Later changes go to a new one."""
        self._write(self._draft, closed=False)
        aside, self._draft = self._draft, drafts.DraftFile()
        return aside

    def close_draft(self, aside: drafts.DraftFile) -> None:
        self._write(aside, closed=True)

    def _write(self, draft: drafts.DraftFile, *, closed: bool) -> None:
        draft.write(self._drafted(), self.path, self._fingerprint, closed=closed)

    def _drafted(self) -> Document:
        """A draft names only a learned file that is on disk. The table's labels teach the rest again."""
        document = self._without_flags()
        learned, on_disk = document.learned, self._learned_on_disk
        if learned is None:
            return document
        if on_disk and on_disk.sha256 == learned.sha256:
            on_disk = on_disk.for_ids(learned.questions)
        return with_learned(document, on_disk)

    def _without_flags(self) -> Document:
        """Return the document without the flags' values. A setting that was since edited in the app stays."""
        own = {name: was for name, (flag, was) in self._flags.items() if getattr(self.document, name) == flag}
        return replace(self.document, **own) if own else self.document

    def _data_seen_from(self, folder: Path) -> Source | None:
        data = self.document.data
        if data is None or (self.path and (self.path.parent == folder or data.path.is_absolute())):
            return data
        return data.found_from(self.path.parent if self.path else Path.cwd()).relative_to(folder)


def _fingerprint(path: Path | None) -> str | None:
    """Return a digest of the file, or None where there is no file."""
    if path is None:
        return None
    try:
        return hashlib.sha256(read_bytes(path)).hexdigest() if path.exists() else None
    except (InputError, OSError):
        return "unreadable"
