"""The report on several labels a row. The table answers one noul at a time, so this screen asks them all."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

import numpy as np
from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer, OptionList, Static

from laya_runtime.errors import LayaError
from laya_tui.answering.worker import Slot
from laya_tui.data.selection import MAX_ROWS, select_labelled
from laya_tui.render.words import counted
from laya_tui.reports import label_set as report
from laya_tui.reports.terminal import drawn
from laya_tui.runs.evaluation import scored
from laya_tui.runs.filling import fill
from laya_tui.runs.label_set import LabelSet, nouls_in_set
from laya_tui.runs.run import Run
from laya_tui.runs.setup import Setup
from laya_tui.storage.answer_cache import with_cache
from laya_tui.terminal.text import fit, printable
from laya_tui.ui.panes.bands import destination_label
from laya_tui.ui.table.live_table import LiveTable
from laya_tui.ui.workspace import Workspace

_REDRAW_SECONDS = 1.0
_FIGURE_CELLS = 10


class LabelSetScreen(Screen[None]):
    TITLE = "Evaluation"
    HELP = (
        "Every label of the rows is a noul. Micro-F1 counts all their answers together, and macro-F1 gives "
        "each label the same weight. A row is wholly right when every one of its labels is. Rows are "
        "answered in random order, so the figures so far are a fair sample."
    )
    DEFAULT_CSS = """
    LabelSetScreen {
        #subject { height: 1; padding: 0 1; margin-bottom: 1; background: $surface; }
        #summary { padding: 0 2 1 2; }
        #headings { padding: 0 2; color: $text-muted; }
        #labels, #labels:focus { height: 1fr; max-height: 100%; padding: 0 1 0 2; background: $background; }
        #subject, #headings, #labels { text-wrap: nowrap; text-overflow: ellipsis; }
        #labels:focus { background-tint: $foreground 0%; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "app.pop_screen", "Back", tooltip="Go back to the table"),
        Binding("enter", "open", "Open", tooltip="Open the full report on this label", priority=True),
        Binding("r,ctrl+r", "run", "Run again", key_display="r", tooltip="Score the file as it is now"),
        Binding("f1,question_mark", "app.help", "Help"),
    ]

    def __init__(self, workspace: Workspace, live: LiveTable, open_report: Callable[[], object]) -> None:
        """`open_report` shows the report on the selected question."""
        super().__init__()
        self._workspace, self._live, self._open_report = workspace, live, open_report
        self._labels: LabelSet | None = None
        self._ids = [str(each.id) for each in nouls_in_set(live.sheet, workspace.document.questions)]
        self._total, self._is_away = 0, False
        self._status = Text("Press r to send the rows to the server.")

    def compose(self) -> ComposeResult:
        yield Static(id="subject")
        yield Static(id="summary")
        yield Static(id="headings")
        yield OptionList(id="labels", compact=True)
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.action_run()

    def on_unmount(self) -> None:
        self._workspace.live.worker.cancel(Slot.LABEL_SET)

    def on_screen_resume(self) -> None:
        """The file may have changed meanwhile. A server on another machine waits for r."""
        if self._is_away and self.is_current and not self._workspace.models.leaves_this_machine:
            self._start()
        self._is_away = False

    def on_resize(self) -> None:
        self._draw()

    def on_option_list_option_selected(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        """The label's own report needs the model, so the others wait until the user is back."""
        self._workspace.selected = self._ids[self.query_one(OptionList).highlighted or 0]
        self._workspace.live.worker.cancel(Slot.LABEL_SET)
        self._is_away = True
        self._open_report()

    def action_run(self) -> None:
        servers, name = self._workspace.servers, self._live.sheet.dataset.path.name
        servers.confirm_rows(
            servers.pinned, f"The labelled rows of {name}, with every label's noul,", self._start
        )

    def _start(self) -> None:
        live, document, sheet = self._workspace.live, self._workspace.open_file.document, self._live.sheet
        models, nouls = with_cache(self._workspace.models), nouls_in_set(sheet, document.questions)

        def work() -> None:
            selection = select_labelled(sheet, nouls, sample=MAX_ROWS, pause=live.worker.pause)
            part, shown_at = selection.sheet, 0.0
            runs = {id: Run(Setup.of(document, each.question), part) for id, each in selection.labels.items()}

            def show() -> None:
                live.post(
                    self._take, LabelSet(scored(selection, runs, document).scores), selection.account.used
                )

            order = np.random.default_rng(0).permutation(len(part))
            for _ in fill(models, list(runs.values()), order, live.worker.pause):
                for run in runs.values():
                    run.check_measurable()
                if time.monotonic() - shown_at > _REDRAW_SECONDS and _are_level(runs.values()):
                    show()
                    shown_at = time.monotonic()
            show()

        def work_or_fail() -> None:
            try:
                work()
            except LayaError as error:
                live.post(self._fail, error)

        self._status = Text("No answers yet.", self._workspace.palette.muted)
        live.worker.submit(Slot.LABEL_SET, work_or_fail)
        self._draw()

    def _take(self, labels: LabelSet, total: int) -> None:
        self._labels, self._total = labels, total
        self._ids = [id for id, _ in report.commonest_first(labels)]
        self._draw()

    def _fail(self, error: LayaError) -> None:
        self._labels, self._status = None, Text(printable(error), self._workspace.palette.bad)
        self._draw()

    def _draw(self) -> None:
        if not self.is_attached:
            return
        labels, width, palette = self._labels, max(self.size.width - 4, 30), self._workspace.palette
        names = [self._live.sheet.dataset.path.name, counted(len(self._ids), "label")]
        figures: dict[str, Sequence[str]] = dict.fromkeys(self._ids, ())
        if labels:
            is_busy = any(score.waiting for score in labels.scores.values())
            names.append(
                f"{labels.count:,} of {self._total:,} rows so far"
                if is_busy
                else counted(labels.count, "row")
            )
            figures = {id: report.figures(labels.counts[id]) for id in self._ids}
        subject = Content.assemble(("Evaluate ", "bold $accent"), printable(" · ".join(names)), "  ")
        self.query_one("#subject", Static).update(
            subject + Content.from_text(destination_label(self._workspace))
        )
        self.query_one("#summary", Static).update(
            drawn(report.summary(labels), width, palette) if labels else self._status
        )

        room = width - 2 - _FIGURE_CELLS * len(report.HEADINGS[1:])
        name_width = max(min(max(map(cell_len, self._ids)), room), len(report.HEADINGS[0]))

        def line(name: str, cells: Sequence[str]) -> Text:
            return Text(fit(name, name_width) + "".join(cell.rjust(_FIGURE_CELLS) for cell in cells))

        self.query_one("#headings", Static).update(line(report.HEADINGS[0], report.HEADINGS[1:]))
        options = self.query_one(OptionList)
        highlighted, scroll = options.highlighted or 0, options.scroll_y
        options.set_options([line(id, cells) for id, cells in figures.items()])
        options.highlighted = min(highlighted, len(figures) - 1)
        options.scroll_to(y=scroll, animate=False)


def _are_level(runs: Iterable[Run]) -> bool:
    """Whether every noul has answered as many rows, so that their figures can be set side by side."""
    return len({int(run.asked.sum()) for run in runs}) == 1
