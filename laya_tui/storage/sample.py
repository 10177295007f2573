"""The sample inbox, whose tickets and labels were written by a model."""

from pathlib import Path

from laya_tui.files import write_text
from laya_tui.terminal import home

BUNDLED = Path(__file__).with_name("sample-inbox.csv")


def sample_inbox() -> Path:
    """Return a copy of the sample in the app's own folder, because labels are saved beside their data."""
    path = home.folder() / "sample" / BUNDLED.name
    if not path.is_file():
        home.make_folder(path.parent)
        write_text(path, BUNDLED.read_text(encoding="utf-8"))
    return path
