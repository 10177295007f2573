"""Tune the open table's questions on the app's worker, and keep the latest result."""

from collections.abc import Callable
from dataclasses import dataclass

from laya_runtime.errors import InputError, LayaError
from laya_tui.answering.worker import Slot
from laya_tui.data.selection import select_labelled
from laya_tui.data.sheet import Sheet
from laya_tui.document.document import Document
from laya_tui.runs.learning import suited_embedder
from laya_tui.storage.answer_cache import with_cache
from laya_tui.table.teacher import embedder_at_hand
from laya_tui.tuning.clock import Clock, Progress
from laya_tui.tuning.result import Goals, Tuned
from laya_tui.tuning.tuner import Alternatives, Tried, downloaded_checkpoints, tune
from laya_tui.ui.table.live_table import LiveTable
from laya_tui.ui.workspace import Workspace


@dataclass(frozen=True)
class _Finished:
    tuned: Tuned
    inputs: object
    """What it came from besides the document: the labelled rows, the goals and the models."""


class TuningJob:
    """It is running while it has `progress`. After that it has either `tuned` or `error`."""

    def __init__(self, workspace: Workspace, changed: Callable[[], None]) -> None:
        self._workspace, self._changed = workspace, changed
        self._clock = Clock()
        self._table: LiveTable | None = None
        self._finished: _Finished | None = None
        self.goals = Goals()
        self.progress: Progress | None = None
        self.error = ""

    @property
    def tuned(self) -> Tuned | None:
        return self._finished.tuned if self._finished and not (self.progress or self.error) else None

    @property
    def stops(self) -> int:
        return self._clock.stops

    def start(self, table: LiveTable, *, afresh: bool = False) -> None:
        """The last result is shown again if nothing that it came from has changed, unless `afresh`."""
        live, document = self._workspace.live, self._workspace.open_file.document
        tried = {id: [setup.raw for setup in table.memory.setups(id)] for id in document.ids}
        if table is not self._table:
            self._table, self._finished, self.goals = table, None, Goals()
        last, sheet = None if afresh else self._finished, table.sheet

        def show(progress: Progress) -> None:
            live.post(self._take, clock, progress)

        def work() -> None:
            try:
                live.post(self._take, clock, self._run(sheet, document, tried, clock, last))
            except LayaError as error:
                live.post(self._take, clock, error)

        clock = self._clock = Clock(None, show, live.worker.pause)
        self._take(clock, Progress("Reading the labels"))
        live.worker.submit(Slot.TUNING, work)

    def stop(self) -> None:
        self._clock.stop()
        self._changed()

    def abandon(self) -> None:
        self._workspace.live.worker.cancel(Slot.TUNING)
        self._clock, self.progress = Clock(), None

    def _run(
        self, sheet: Sheet, document: Document, tried: Tried, clock: Clock, last: _Finished | None
    ) -> _Finished:
        server = self._workspace.models.remote
        checkpoints = [] if server else downloaded_checkpoints()
        learns = self._table is not None and self._table.learning.is_on
        inputs = sheet.saved, sheet.label_columns, self.goals, checkpoints, server, learns
        if (
            last
            and last.inputs == inputs
            and (last.tuned.fits(document) or last.tuned.undoing.fits(document))
        ):
            return last
        if not sheet.label_columns and not sheet.saved.ids:
            raise InputError("No row has a label yet. Label about a hundred in the table, then tune.")
        selection = select_labelled(sheet, document.questions, pause=self._workspace.live.worker.pause)
        models = with_cache(self._workspace.models)
        embedder = embedder_at_hand(models, document, suited_embedder(sheet, document)) if learns else None
        alternatives = Alternatives(checkpoints, tried, embedder)
        return _Finished(tune(models, document, selection, self.goals, alternatives, clock), inputs)

    def _take(self, clock: Clock, news: Progress | _Finished | LayaError) -> None:
        """News of a run that was replaced is dropped."""
        if clock is not self._clock:
            return
        self.progress = news if isinstance(news, Progress) else None
        self.error = str(news) if isinstance(news, LayaError) else ""
        if isinstance(news, _Finished):
            self._finished = news
        self._changed()
