"""The evaluation screen: read the report on the open table, and act on it."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, OptionList, Static

from laya_tui.runs.setup import Setup
from laya_tui.terminal.text import printable
from laya_tui.ui.dialogs import Choice
from laya_tui.ui.evaluation import report_pages, run_pages
from laya_tui.ui.evaluation.compare_dialog import CompareDialog
from laya_tui.ui.evaluation.drift_page import DriftPage
from laya_tui.ui.evaluation.heading import Heading
from laya_tui.ui.evaluation.learning_page import learning_page
from laya_tui.ui.evaluation.live_report import LiveReport
from laya_tui.ui.evaluation.page import Context, Offer, Page
from laya_tui.ui.panes.bands import destination_label
from laya_tui.ui.table.data_actions import DataActions
from laya_tui.ui.table.live_table import LiveTable
from laya_tui.ui.workspace import Workspace

_REPORT_PAGES = {
    "summary": report_pages.summary,
    "confusion": report_pages.confusion,
    "calibration": report_pages.calibration,
    "threshold": report_pages.threshold,
    "mistakes": report_pages.mistakes,
}
_RUN_PAGES = {"compare": run_pages.comparison, "runs": run_pages.runs}
PAGES = [*_REPORT_PAGES, *_RUN_PAGES, "learning", "drift"]


class EvaluationScreen(Screen[None]):
    TITLE = "Evaluation"
    HELP = (
        "The table's question, scored on its labelled rows. They are answered in random order, so a run that "
        "you stop early is still a fair sample. A question is calibrated when answers given at 0.9 are right "
        "nine times in ten. Enter on a listed line opens its rows in the table."
    )
    DEFAULT_CSS = """
    EvaluationScreen {
        #body { height: 1fr; padding: 0 1 0 2; scrollbar-gutter: stable; }
        #items, #items:focus { height: 1fr; max-height: 100%; padding: 0 1 0 2; background: $background; }
        #items, #items:focus { text-wrap: nowrap; text-overflow: ellipsis; background-tint: $foreground 0%; }
        #below { height: 1fr; padding: 1 1 0 2; }
        &.-has-items #body, &.-has-below #body { height: auto; max-height: 60%; }
        &.-has-below #items { height: auto; max-height: 40%; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "stop", "Stop", tooltip="During a run: stop it, and keep the rows so far"),
        Binding("escape", "back", "Back", tooltip="Go back to the table"),
        Binding(
            "enter", "open", "Open", tooltip="Open the line's rows, or compare with its run", priority=True
        ),
        Binding("a", "adopt", "Adopt", tooltip="Put the page's temperature, threshold or run in the file"),
        Binding("+,=", "target(1)", "Target", key_display="+ -", tooltip="Raise the threshold's target"),
        Binding("-", "target(-1)", "Lower the threshold's target", show=False),
        Binding("c", "compare", "Compare", tooltip="Compare with another wording or checkpoint"),
        Binding("r,ctrl+r", "resume", "Resume", key_display="r", tooltip="Go on with a stopped run"),
        Binding("o", "choose", "Data", tooltip="Choose other data, columns or another question"),
        Binding("left", "turn(-1)", "Previous page", show=False, priority=True),
        Binding("right", "turn(1)", "Next page", show=False, priority=True),
        *(Binding(str(number), f"page('{page}')", show=False) for number, page in enumerate(PAGES, 1)),
        Binding("f1,question_mark", "app.help", "Help"),
    ]

    def __init__(self, workspace: Workspace, live: LiveTable, data: DataActions, page: str) -> None:
        super().__init__()
        self._workspace, self._live, self._data, self._page = workspace, live, data, page
        self._reporting = LiveReport(workspace, live, self._follow)
        self._target: float | None = None
        self._list = OptionList(id="items", compact=True)
        self._shown = Page(None)
        self._enabled_keys: list[bool] = []

    def compose(self) -> ComposeResult:
        yield Heading(destination_label(self._workspace))
        yield VerticalScroll(Static(id="page"), id="body")
        yield self._list
        yield VerticalScroll(Static(id="detail"), id="below")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self._live.changed.subscribe(self, self._follow)
        self._live.follow()
        self._follow()
        # The drift page asks for consent itself, for both of its files at once.
        if self._live.is_held and self._page != "drift":
            self.call_after_refresh(self.action_resume)

    def on_unmount(self) -> None:
        self._live.changed.unsubscribe(self)

    def on_resize(self) -> None:
        self._draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        page, is_busy, results = self._page, self._reporting.is_busy, self._live.results
        rules: dict[str, Callable[[], object]] = {
            "stop": lambda: is_busy,
            "back": lambda: not is_busy,
            "open": lambda: self._shown.items,
            "adopt": lambda: self._shown.offer,
            "target": lambda: page == "threshold",
            "compare": lambda: self._live.is_current,
            "resume": lambda: self._live.paused or (results and results.error),
        }
        return bool(rules[action]()) if action in rules else True

    # Running

    def action_stop(self) -> None:
        self._live.set_paused(True)

    def action_resume(self) -> None:
        self._live.set_paused(False)

    def action_compare(self) -> None:
        def run(trial: Setup) -> None:
            self._live.compare_with(trial, is_trial=True)
            self.action_page("compare")

        if results := self._live.results:
            server = self._workspace.servers.pinned
            server_model = server.model if server else None
            CompareDialog(self._workspace.document, results.run.setup, server_model).ask(self.app, run)

    def action_choose(self) -> None:
        choices: dict[str, Callable[[], None]] = {
            "Another data set…": partial(
                self._data.choose, partial(self.app.call_later, self.app.run_action, "evaluate")
            ),
            "Other columns, or a question built from the labels…": self._data.choose_columns,
        }
        choices |= {f"The question {id}": partial(self._select, id) for id in self._workspace.document.ids}
        calls = list(choices.values())
        Choice("Evaluate", self._live.sheet.description, list(choices)).ask(self.app, lambda at: calls[at]())

    def _select(self, id: str) -> None:
        self._workspace.selected = id
        self._live.follow()

    # Acting on the report

    def action_adopt(self) -> None:
        """The page is made again, as the document may have changed since it was drawn."""
        if offer := self._present_page().offer:
            self._workspace.attempt(partial(self._adopt, offer))

    def _adopt(self, offer: Offer) -> None:
        self._workspace.edit(offer.applied(), undoable=True)
        self._workspace.tell(offer.confirmation)
        self._live.follow()

    def action_target(self, step: int) -> None:
        if (context := self._page_context()) and context.figures:
            target = report_pages.promise_of(context, context.figures).target
            self._target = min(max(round(target + step / 100, 2), 0.01), 0.99)
            self._draw()

    def action_open(self) -> None:
        self._shown.items[self._list.highlighted or 0].open()
        if self._page == "runs" and self.is_current:
            self.action_page("compare")

    def on_click(self, event: events.Click) -> None:
        if (cell := event.style.meta.get("cell")) and self._live.question:
            self._live.show_confused(str(self._live.question.id), *cell)

    def on_option_list_option_selected(self) -> None:
        self.action_open()

    def on_option_list_option_highlighted(self) -> None:
        self._draw()

    # Moving about

    def action_back(self) -> None:
        self.app.pop_screen()

    def action_page(self, page: str) -> None:
        self._page, self._shown = page, Page(None)
        self._list.clear_options()
        self.query_one("#body").scroll_home(animate=False)
        self._draw()

    def action_turn(self, step: int) -> None:
        self.action_page(PAGES[(PAGES.index(self._page) + step) % len(PAGES)])

    # Drawing

    def _follow(self, _: None = None) -> None:
        if self.is_attached:
            self._reporting.follow()
            self._draw()

    def _page_context(self) -> Context | None:
        if self._live.results is None:
            return None
        return Context(
            self._live,
            self._workspace.document,
            self._live.results,
            self._reporting.figures,
            self._reporting.is_adoptable,
            self._target,
            highlighted=self._list.highlighted or 0,
            width=max(self.size.width - 4, 30),
            height=max(self.size.height - 4, 8),
            palette=self._workspace.palette,
        )

    def _present_page(self) -> Page:
        context, palette = self._page_context(), self._workspace.palette
        if context is None or not self._live.is_current:
            problem = "That question is missing or has an error. Press o to choose another."
            return Page(Text(problem, palette.bad))
        if error := context.results.error or context.results.labels.problem:
            return Page(Text(printable(error), palette.bad))
        if self._page in _RUN_PAGES:
            return _RUN_PAGES[self._page](context)
        if self._page == "drift":
            return DriftPage(self._workspace, self._data).page(context)
        if self._page == "learning":
            return learning_page(context, self._reporting.lesson())
        if context.figures:
            return _REPORT_PAGES[self._page](context, context.figures)
        if context.results.labels.is_labelled.any() or not context.results.labels.is_complete:
            held = " Press r to send the rows to the server." if self._live.is_held else ""
            return Page(Text(f"No answers yet.{held}", palette.muted))
        return report_pages.unlabelled(context)

    def _draw(self) -> None:
        before, page = self._shown, self._present_page()
        self._shown = page
        self.query_one("#page", Static).update(page.above or "")
        self.query_one("#detail", Static).update(page.below or "")
        self.query_one("#body").display = page.above is not None
        self.query_one("#below").display = page.below is not None
        self._list.display = bool(page.items)
        self.set_class(bool(page.items), "-has-items")
        self.set_class(page.below is not None, "-has-below")
        if (lines := [item.text for item in page.items]) != [item.text for item in before.items]:
            highlighted = self._list.highlighted or 0
            self._list.set_options(lines)
            self._list.highlighted = min(highlighted, len(lines) - 1) if lines else None
        self.set_focus(self._list if lines else self.query_one("#body"))
        self.query_one(Heading).show_run(self._live, is_busy=self._reporting.is_busy)
        self.query_one(Heading).show_tabs(PAGES, self._page)
        self._update_footer()

    def _update_footer(self) -> None:
        """Rebuilding the footer is slow, so it is done only when a key comes or goes."""
        actions = [each.action.partition("(")[0] for each in Binding.make_bindings(self.BINDINGS)]
        enabled = [self.check_action(action, ()) for action in actions]
        if enabled != self._enabled_keys:
            self._enabled_keys = enabled
            self.refresh_bindings()
