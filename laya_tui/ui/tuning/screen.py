"""The tuning screen: its progress, then the report, and the rows that are worth a look."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, OptionList, Static

from laya_tui.reports import tuning as report
from laya_tui.reports.blocks import Span, quote
from laya_tui.reports.terminal import drawn, text_of
from laya_tui.terminal.text import bar, printable
from laya_tui.tuning.clock import Progress
from laya_tui.tuning.result import Goals, Tuned
from laya_tui.ui.dialogs import Choice
from laya_tui.ui.panes.bands import TitleBand
from laya_tui.ui.tuning.job import TuningJob
from laya_tui.ui.workspace import Workspace

_TARGETS = (0.9, 0.95, 0.99)
_BAR_CELLS = 40
_INDENT = " " * len("Check label  ")
_ABOUT = (
    "Tuning tries other ways to ask on half of the labelled rows, and measures the best on the other half. "
    "It offers a change only if that half proves a gain."
)
_ESCAPE_HINTS = (
    "esc stops the search, and checks the best so far.",
    "Checking the best so far. esc again judges it on the rows done.",
    "Finishing. esc again leaves without a result.",
)


class _Suspect(NamedTuple):
    """An entry of the list: some rows that are worth a look, which open in the table."""

    words: Text
    title: str
    id: str
    lines: list[int]


class TuningScreen(Screen[None]):
    TITLE = "Tuning"
    HELP = (
        f"{_ABOUT} The list under the report has what no setting can fix: tab moves there, and enter opens "
        "the rows in the table."
    )
    AUTO_FOCUS = "#report"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "accept", "Accept", tooltip="Put the changes in the open file"),
        Binding("u", "undo", "Undo", tooltip="Take the changes back"),
        Binding("p", "promise", "Promise", tooltip="Choose what the threshold or the cut point promises"),
        Binding("r", "again", "Tune again"),
        Binding("escape", "stop", "Stop", tooltip="Stop, and keep the best so far"),
        Binding("escape", "back", "Back", tooltip="Back to the table"),
        Binding("f1,question_mark", "app.help", "Help", key_display="?"),
    ]
    CSS = """
    TuningScreen {
        #parts { height: 1fr; }
        #report.pane { height: 1fr; padding: 0 1; }
        #suspects.pane { height: 1fr; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
        #suspects.pane:focus { background-tint: $foreground 0%; }
        .-has-suspects #report.pane { height: auto; max-height: 72%; }
        #outcome { height: auto; padding: 0 1; }
    }
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._job = workspace, TuningJob(workspace, self._redraw)
        self._suspects: list[_Suspect] = []
        self._listed: Tuned | None = None

    def compose(self) -> ComposeResult:
        yield TitleBand(self._workspace)
        with Container(id="parts"):
            with VerticalScroll(id="report", classes="pane") as pane:
                pane.border_title = "Tuning"
                yield Static(id="words")
            suspects = OptionList(id="suspects", classes="pane")
            suspects.border_title, suspects.border_subtitle = (
                "What no setting can fix",
                "tab, then enter opens",
            )
            yield suspects
        yield Static(id="outcome")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self._redraw()

    def start(self, *, afresh: bool = False) -> None:
        if table := self._workspace.table:
            self._job.start(table, afresh=afresh)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        tuned, document, is_running = self._job.tuned, self._workspace.document, bool(self._job.progress)
        if action in ("accept", "undo"):
            wanted = tuned and (tuned if action == "accept" else tuned.undoing)
            return bool(wanted and wanted.changed_keys and wanted.fits(document))
        if action in ("promise", "again", "back"):
            return not is_running
        return is_running if action == "stop" else True

    def action_accept(self) -> None:
        if tuned := self._job.tuned:
            self._apply(tuned)

    def action_undo(self) -> None:
        if tuned := self._job.tuned:
            self._apply(tuned.undoing)

    def action_again(self) -> None:
        self.start(afresh=True)

    def action_stop(self) -> None:
        if self._job.stops < len(_ESCAPE_HINTS) - 1:
            self._job.stop()
        else:
            self._job.abandon()
            self.action_back()

    def action_back(self) -> None:
        if self.is_active:
            self.app.pop_screen()

    def action_promise(self) -> None:
        goals = {f"At least {each:.0%} right on what is acted on": Goals(right=each) for each in _TARGETS}
        if any(question.type == "noul" for question in self._workspace.document.questions):
            goals |= {
                f"A noul catches at least {each:.0%} of true rows": Goals(catch=each) for each in _TARGETS
            }
        goals["The default: 95% right, but only where tuning finds a gain"] = Goals()

        def chosen(index: int) -> None:
            self._job.goals = list(goals.values())[index]
            self.start()

        about = "It is made only if held-out rows show it with 95% confidence."
        Choice("Promise", about, list(goals)).ask(self.app, chosen)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        if table := self._workspace.table:
            suspect = self._suspects[event.option_index]
            is_waiting = self.check_action("accept", ())
            title = f"{suspect.title} (answers from before tuning)" if is_waiting else suspect.title
            table.show_rows(suspect.lines, title, suspect.id)

    def _apply(self, tuned: Tuned) -> None:
        workspace = self._workspace
        workspace.attempt(lambda: workspace.edit(tuned.applied_to(workspace.document), undoable=True))
        self._redraw()

    def _redraw(self) -> None:
        if not self.children:  # the first run starts before the screen is composed
            return
        job, colours = self._job, self._workspace.palette
        words: RenderableType = Text(printable(job.error), colours.bad)
        if job.progress:
            words = self._progress(job.progress)
        elif job.tuned:
            words = drawn(report.blocks(job.tuned, with_doubts=False), self.size.width, colours)
        self.query_one("#words", Static).update(words)
        self.query_one("#outcome", Static).update(self._outcome())
        self._list_suspects(job.tuned)
        self.refresh_bindings()

    def _progress(self, progress: Progress) -> Text:
        colours = self._workspace.palette
        return Text.assemble(
            (f"\n{printable(progress.doing)}\n\n", "bold"),
            (bar(progress.share, _BAR_CELLS), f"{colours.accent} on {colours.track}"),
            (f"  {report.time_words(progress)}\n\n", colours.muted),
            ("Best so far  " if progress.best else "", colours.muted),
            printable(progress.best),
            (f"\n\n{_ABOUT}", colours.muted),
        )

    def _outcome(self) -> Text:
        job, colours = self._job, self._workspace.palette
        if job.progress:
            return Text(_ESCAPE_HINTS[job.stops], colours.muted)
        if not job.tuned or not job.tuned.changed_keys:
            hint = (
                " To set a threshold all the same, press p."
                if job.tuned and job.tuned.has_unwritten_promise
                else ""
            )
            return Text(f"Nothing changes.{hint}", colours.muted)
        keys = ", ".join(job.tuned.changed_keys)
        if job.tuned.fits(self._workspace.document):
            return Text.assemble(("a", f"bold {colours.accent}"), f" accepts the changes to {keys}.")
        return Text(f"Accepted: {keys}. Go back, and save with ctrl+s.", colours.good)

    def _list_suspects(self, tuned: Tuned | None) -> None:
        listing = self.query_one("#suspects", OptionList)
        if tuned and tuned is not self._listed:
            self._listed, self._suspects = tuned, list(self._suspects_of(tuned))
            listing.set_options([suspect.words for suspect in self._suspects])
            listing.highlighted = 0 if self._suspects else None
        listing.display = bool(tuned and self._suspects)
        self.query_one("#parts").set_class(listing.display, "-has-suspects")

    def _suspects_of(self, tuned: Tuned) -> Iterator[_Suspect]:
        palette = self._workspace.palette
        for finding in tuned.findings:
            question, id = finding.question, finding.id
            prefix = f"{id}: " if len(tuned.findings) > 1 else ""
            confused, check = Span(f"Confused     {prefix}", "muted"), Span(f"Check label  {prefix}", "muted")
            for pair in finding.confused:
                yield _Suspect(
                    text_of([confused, *report.pair_words(question, pair)], palette),
                    "confused",
                    id,
                    pair.lines,
                )
            lines = [mistake.line for mistake in finding.doubtful]
            if len(lines) > 1:
                yield _Suspect(
                    text_of([check, f"all {len(lines)} that look wrong"], palette),
                    "doubtful labels",
                    id,
                    lines,
                )
            for mistake in finding.doubtful:
                words = text_of([check, *report.doubt_words(question, mistake)], palette)
                words.append(f"\n{_INDENT}{quote(mistake.text).text}", palette.muted)
                yield _Suspect(words, "doubtful label", id, [mistake.line])
