"""The two lines above the report: what is being scored and how far that has got, and the pages."""

from collections.abc import Sequence

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalGroup
from textual.content import Content
from textual.widgets import Static

from laya_tui.render.words import counted, model_name
from laya_tui.terminal.text import bar, printable
from laya_tui.ui.table.live_table import LiveTable

_ROOMY_FROM = 114
_SHORT_NAMES = {
    "confusion": "Matrix",
    "calibration": "Calib.",
    "threshold": "Thresh.",
    "mistakes": "Wrong",
    "learning": "Learn",
}


class Heading(VerticalGroup):
    DEFAULT_CSS = """
    Heading {
        margin-bottom: 1;
        Horizontal { height: 1; padding: 0 1; background: $surface; }
        #subject { width: 1fr; }
        #subject, #tabs { text-wrap: nowrap; text-overflow: ellipsis; }
        #progress, #destination { width: auto; padding-left: 2; }
        #tabs { height: 1; margin-left: 1; link-style: none; link-color: $text-muted; }
    }
    """

    def __init__(self, destination: Text) -> None:
        """`destination` says where the rows are sent, if that is a server."""
        super().__init__()
        self._destination = destination

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield Static(id="subject")
            yield Static(id="progress")
            if self._destination:
                yield Static(self._destination, id="destination")
        yield Static(id="tabs")

    def show_run(self, live: LiveTable, *, is_busy: bool) -> None:
        results, names, progress = live.results, [live.sheet.dataset.path.name], Content()
        if results:
            names += [results.run.setup.id, *map(model_name, results.run.models)]
            total = int(results.labels.is_labelled.sum())
            done, progress = total - results.waiting, Content(counted(total, "label"))
            if is_busy:
                meter = bar(done / max(total, 1), 10)
                progress = Content.assemble((meter, "$accent on $panel"), f" {done:,}/{total:,}")
            elif done < total:
                progress = Content.styled(f"stopped at {done:,}/{total:,}", "$warning")
        subject = Content.assemble(("Evaluate ", "bold $accent"), printable(" · ".join(names)))
        self.query_one("#subject", Static).update(subject)
        self.query_one("#progress", Static).update(progress)

    def show_tabs(self, pages: Sequence[str], present: str) -> None:
        is_roomy, tabs = self.app.size.width >= _ROOMY_FROM, []
        for number, page in enumerate(pages, 1):
            name = page.title() if is_roomy else _SHORT_NAMES.get(page, page.title())
            if page == present:
                tabs.append(f"[$accent bold underline]{number} {name}[/]")
            else:
                tabs.append(f"[$primary bold]{number}[/] [@click=screen.page('{page}')]{name}[/]")
        self.query_one("#tabs", Static).update(("   " if is_roomy else " ").join(tabs))
