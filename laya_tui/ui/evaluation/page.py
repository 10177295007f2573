"""What a page of the report is made from, and what it gives the screen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.console import RenderableType
from rich.text import Text

from laya_tui.document.document import Document
from laya_tui.reports.blocks import Block
from laya_tui.reports.terminal import drawn
from laya_tui.runs.figures import Figures
from laya_tui.table.results import Results
from laya_tui.terminal.palette import Palette
from laya_tui.ui.table.live_table import LiveTable


class Item(NamedTuple):
    """A line that enter acts on."""

    text: Text
    open: Callable[[], object]


class Offer(NamedTuple):
    """A change to the workbench file, which `a` adopts."""

    applied: Callable[[], Document]
    confirmation: str


class Page(NamedTuple):
    above: RenderableType | None
    items: Sequence[Item] = ()
    below: RenderableType | None = None
    offer: Offer | None = None


@dataclass(frozen=True)
class Context:
    live: LiveTable
    document: Document
    results: Results
    figures: Figures | None
    is_adoptable: bool
    """Whether the figures are whole, and come from the very request that the document holds now."""
    target: float | None
    """The accuracy that a threshold is to promise. None until the user sets one."""
    highlighted: int
    """The index among the page's items."""
    width: int
    height: int
    palette: Palette

    @property
    def id(self) -> str:
        return self.results.run.setup.id

    def drawn(self, *blocks: Block, width: int | None = None) -> RenderableType:
        return drawn(blocks, width or self.width, self.palette)
