"""Where the panes stand, and which of them fold to their title when there is no room for all."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.geometry import Size
from textual.widget import Widget

from laya_tui.ui.panes.answers import AnswersPane
from laya_tui.ui.panes.questions import QuestionsPane
from laya_tui.ui.panes.route import RoutePane
from laya_tui.ui.panes.state import StatePane
from laya_tui.ui.workspace import Workspace

if TYPE_CHECKING:
    from laya_tui.ui.views.view import View

TWO_COLUMNS_FROM = 68
TALL_FROM = 34


class Panes(Vertical):
    """The request is on the left, what the model made of it on the right, and the table underneath.

    A folded pane keeps its place in the tab order, and unfolds when it gets the focus.
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.state, self.questions = StatePane(workspace), QuestionsPane(workspace)
        self.answers, self._route = AnswersPane(workspace), RoutePane(workspace)
        self.view: View | None = None
        self.table: Widget | None = None
        self._results = Vertical(self.answers, self._route, id="results")
        self._focus_before_view: Widget | None = None
        self._left_field: Widget | None = None
        """The field of the question form that last had the focus, and gets it back."""
        self._prefers_questions = False
        self._sizes: dict[int, Size] = {}

    def compose(self) -> ComposeResult:
        yield Container(Vertical(self.state, self.questions, id="request"), self._results, id="columns")

    async def show_table(self, table: Widget | None) -> None:
        """Put a pane under the others, in place of any that is there. None leaves the place empty."""
        old, self.table = self.table, table
        if old is not None:
            if old.has_focus_within:
                self.focus_pane(self.state)
            await old.remove()
        if table is not None:
            table.add_class("table")
            await self.mount(table)
        self._fold()

    async def show_view(self, view: View) -> None:
        """Open a view in place of any that is open, and give it the focus."""
        self.screen.minimize()
        old, self.view = self.view, view
        if old is None or not old.has_focus:
            self._focus_before_view = self.screen.focused
        with self.app.batch_update():
            if old is not None:
                old.retire()
            await self._results.mount(view)
            if self.view is view:
                self.focus_pane(view)
            if old is not None:
                old.remove()

    def close_view(self) -> None:
        view, self.view = self.view, None
        if view is None:
            return
        self.screen.minimize()
        if view.has_focus:
            before = self._focus_before_view
            if before is not None and before in self.screen.focus_chain:
                self.screen.set_focus(before)
            else:
                self.focus_pane(self.state)
        view.retire()
        view.remove()
        self._fold()

    def on_view_closed(self) -> None:
        self.close_view()

    def focus_pane(self, pane: Widget) -> None:
        self.screen.minimize()
        inside = [widget for widget in self.screen.focus_chain if pane in widget.ancestors_with_self]
        left_at = self._left_field if self._left_field in inside else None
        self.screen.set_focus(left_at or next(iter(inside), None))
        self._fold()

    def on_click(self, event: events.Click) -> None:
        if event.widget is not None and event.widget.has_class("-folded"):
            self.focus_pane(event.widget)

    def on_mount(self) -> None:
        self.screen.screen_layout_refresh_signal.subscribe(self, self._report_new_sizes)
        self._fold()

    def _report_new_sizes(self, _: object) -> None:
        """Textual can lose a resize while a pane is hidden, and text then stays wrapped for the old width."""
        before, self._sizes = self._sizes, {id(each): each.outer_size for each in self.walk_children(Widget)}
        for widget in self.walk_children(Widget):
            if widget.outer_size != before.get(id(widget)):
                widget.post_message(
                    events.Resize(widget.outer_size, widget.virtual_size, widget.container_size)
                )

    def on_resize(self) -> None:
        self._fold()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if self.questions in event.widget.ancestors:
            self._left_field = event.widget
        self._fold()

    def on_questions_pane_mode_changed(self) -> None:
        self._fold()

    def _fold(self) -> None:
        width, height = self.app.size
        one_column, short = width < TWO_COLUMNS_FROM, height < TALL_FROM
        composing, viewing = self.questions.mode != "list", self.view is not None
        in_table = self.table is not None and self.table.has_focus_within
        focused = self.screen.focused
        if focused not in (self.answers, self.view, None):
            self._prefers_questions = self.questions.has_focus_within

        folded: list[Widget | None] = []
        table_has_room = self.table is not None and (in_table or not (short and (composing or viewing)))
        if not table_has_room:
            folded.append(self.table)
        if short and (one_column or table_has_room or composing):
            folded.append(self.state if self._prefers_questions else self.questions)
        if viewing and (short or one_column):
            folded.append(self.view if focused is self.answers else self.answers)

        for pane in (self.state, self.questions, self.answers, self.view, self.table):
            if pane is not None:
                pane.set_class(pane in folded, "-folded")
        self._route.display = not (short or one_column or viewing)
        self.set_class(composing and self.questions not in folded, "-composing")
        self.set_class(viewing, "-viewing")
