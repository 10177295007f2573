"""Read a state from a file: text, JSON, or an email."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from laya_runtime.text_files import read_text
from laya_tui.document.document import Document

if TYPE_CHECKING:
    from laya_runtime.email import Removed


def with_state_file(
    document: Document, path: Path, encoding: str | None = None
) -> tuple[Document, tuple["Removed", ...]]:
    """Return the document with the file as its state, and what cleaning removed if it is an email."""
    if path.suffix.lower() != ".eml":
        return replace(document, state_text=read_text(path, encoding).removesuffix("\n"), plain=False), ()

    from laya_tui.document.eml import read_email

    state, removed = read_email(path, encoding)
    return document.with_state(state), removed
