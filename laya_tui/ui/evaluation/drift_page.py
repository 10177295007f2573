"""The page on how the table's rows differ from earlier ones."""

from collections.abc import Iterator
from functools import partial

from rich.text import Text

from laya_runtime.specification.data import Source
from laya_tui.data.suffixes import DATA_SUFFIXES
from laya_tui.render.words import counted
from laya_tui.reports import blocks
from laya_tui.reports import drift as report
from laya_tui.reports.terminal import item_lines, text_of
from laya_tui.runs.drift import Drift
from laya_tui.table.memory import Filter
from laya_tui.terminal.text import printable
from laya_tui.ui.dialogs import PathPrompt
from laya_tui.ui.evaluation.page import Context, Item, Page
from laya_tui.ui.table.data_actions import DataActions
from laya_tui.ui.table.live_drift import MOST_ROWS, LiveDrift
from laya_tui.ui.workspace import Workspace

_SUFFIXES = (*DATA_SUFFIXES, ".json", ".txt")
_ABOUT = (
    "Drift needs no labels. It compares the answers to newer rows with those to earlier ones, "
    "and finds the rows that are of a new kind.\n"
)


class DriftPage:
    """The table always holds the newer rows, so that they can be labelled."""

    def __init__(self, workspace: Workspace, data: DataActions) -> None:
        self._workspace, self._data = workspace, data

    def page(self, context: Context) -> Page:
        live, palette = context.live.drift, context.palette
        starts = [
            Item(Text("Open newer rows, and compare them with these…", palette.accent), self._ask_for_newer),
            Item(Text("Compare these rows with earlier ones…", palette.accent), self._ask_for_earlier),
        ]
        if live is None:
            return Page(Text(_ABOUT), starts)
        if live.error:
            return Page(Text(f"{printable(live.error)}\n", palette.bad), starts)
        if live.drift is None:
            return Page(Text(f"{printable(live.progress)}…", palette.muted))

        drift = live.drift
        checks = (
            check
            for each in drift.questions
            for check in report.question_checks(drift, each, with_options=False)
        )
        above = context.drawn(*report.heading(drift), report.rows_check(drift), *checks)
        return Page(above, [*_findings(context, drift), *starts])

    def _ask_for_earlier(self) -> None:
        prompt = PathPrompt("The earlier rows", suffixes=_SUFFIXES)
        prompt.ask(self._workspace.app, lambda path: self._compare_with(Source(path.absolute())))

    def _ask_for_newer(self) -> None:
        def opened(reference: Source) -> None:
            app.call_later(app.run_action, "evaluate('drift')")
            app.call_later(self._compare_with, reference)

        app, table = self._workspace.app, self._workspace.table
        if table:
            then = partial(opened, table.sheet.source)
            PathPrompt("The newer rows", suffixes=_SUFFIXES).ask(
                app, lambda path: self._data.open_path(path, then)
            )

    def _compare_with(self, reference: Source) -> None:
        workspace, table = self._workspace, self._workspace.table
        if table is None:
            return

        def start() -> None:
            table.drift = LiveDrift(workspace, table.sheet, reference, partial(table.changed.publish, None))
            table.changed.publish(None)

        names = f"{table.sheet.dataset.path.name} and of {reference.path.name}"
        what = f"Up to {MOST_ROWS:,} rows each of {names}, with every question,"
        workspace.servers.confirm_rows(workspace.servers.pinned, what, start)


def _findings(context: Context, drift: Drift) -> Iterator[Item]:
    """List what opens in the table: the new topics, all the unfamiliar rows, and the answers that moved."""
    live, palette, lines = context.live, context.palette, drift.new.sheet.rows.lines
    for topic in drift.novelty.topics:
        item = blocks.Item(report.topic_words(topic), blocks.quote(topic.examples[0][1], "muted"))
        words = Text("\n").join(item_lines(item, context.width, palette))
        yield Item(words, partial(live.show_rows, lines[topic.rows].tolist(), topic.name))
    if len(rows := drift.novelty.rows):
        words = Text(f"All {counted(len(rows), 'row')} that are unlike the reference")
        yield Item(words, partial(live.show_rows, lines[rows].tolist(), "unlike the reference"))
    for each in drift.questions:
        id = str(each.question.id)
        for option in report.moved_options(drift, each):
            words = text_of([blocks.quote(id, "muted"), "  ", *report.option_words(each, option)], palette)
            yield Item(
                words, partial(live.open_rows, Filter(answer=str(each.question.options[option].label)), id)
            )
