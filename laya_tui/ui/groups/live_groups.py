"""Group some rows of the open table on the worker, and keep the user's edits while more rows arrive."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from laya_runtime.errors import LayaError
from laya_tui.answering.worker import Slot
from laya_tui.data.arrays import Ints
from laya_tui.data.sheet import Sheet
from laya_tui.storage.answer_cache import with_cache
from laya_tui.ui.live_document import LiveDocument

if TYPE_CHECKING:  # most tables are never grouped
    from laya_tui.data.groups import Group, Grouping

_REDRAW_SECONDS = 0.5


class LiveGroups:
    """The worker changes nothing here. It posts each more complete grouping."""

    def __init__(self, workspace: LiveDocument, sheet: Sheet, rows: Ints) -> None:
        self._workspace, self.sheet, self.rows = workspace, sheet, rows
        self.changed: Callable[[], None] = lambda: None
        self.grouping: Grouping | None = None
        self.error = ""
        self.total = len(rows)
        """How many of the rows have a text."""
        self.embedder = self.suited_embedder = ""
        self.cursor = 0
        self._earlier: list[tuple[Group, ...]] = []
        self._is_held = False
        self._job: object = None

    @property
    def is_complete(self) -> bool:
        return self.grouping is not None and len(self.grouping.rows) == self.total

    def go_on(self) -> None:
        """Groups that are held stay as they are, and only gain rows."""
        live, sheet, document = self._workspace.live, self.sheet, self._workspace.open_file.document
        models, job = with_cache(self._workspace.models), object()
        held, embedder = (self.grouping, self.embedder) if self._is_held else (None, "")

        def work() -> None:
            from laya_tui.runs.grouping import RowEmbedder, in_fair_order
            from laya_tui.runs.learning import at_hand, suited_embedder

            try:
                order = in_fair_order(sheet, self.rows, live.worker.pause)
                suited = suited_embedder(sheet, document, order)
                rows = RowEmbedder(models, embedder or at_hand(suited), document, live.worker.pause)
                posted_at = 0.0
                for each in rows.with_the_rest(held, sheet, order) if held else rows.groupings(sheet, order):
                    if len(each.rows) == len(order) or time.monotonic() - posted_at > _REDRAW_SECONDS:
                        live.post(self._take, job, each, len(order), rows.name, suited)
                        posted_at = time.monotonic()
            except LayaError as error:
                live.post(self._fail, job, error)

        if not self.is_complete:
            self._job, self.error = job, ""
            live.worker.submit(Slot.GROUPS, work)

    def stop(self) -> None:
        self._job = None
        self._workspace.live.worker.cancel(Slot.GROUPS)

    def start_over(self) -> None:
        self.grouping, self._earlier, self._is_held, self.cursor = None, [], False, 0
        self.go_on()
        self.changed()

    def hold(self) -> None:
        """Stop grouping afresh as the sample grows, which would undo what the user does."""
        if not self._is_held:
            self._is_held = True
            self.go_on()

    def edit(self, edited: "Grouping") -> None:
        assert self.grouping
        self.hold()
        self._earlier.append(self.grouping.groups)
        self.grouping = edited
        self.changed()

    def undo(self) -> bool:
        """Say whether there was an edit to undo."""
        if not (self.grouping and self._earlier):
            return False
        self.grouping = replace(self.grouping, groups=self._earlier.pop())
        self.changed()
        return True

    def _take(self, job: object, grouping: "Grouping", total: int, embedder: str, suited: str) -> None:
        if job is not self._job:
            return
        if self.grouping and self.grouping.sample is grouping.sample:
            grouping = replace(grouping, groups=self.grouping.groups)
        self.grouping, self.total, self.embedder, self.suited_embedder = grouping, total, embedder, suited
        self.changed()

    def _fail(self, job: object, error: LayaError) -> None:
        if job is self._job:
            self.error = str(error)
            self.changed()
