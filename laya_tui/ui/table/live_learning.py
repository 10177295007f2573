"""Learn from the open table's labels in the background, and keep the document's `learned` following."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from laya_runtime.checkpoints import hub
from laya_runtime.errors import LayaError
from laya_runtime.policy import Policy
from laya_runtime.specification.learned import LearnedFile
from laya_tui.answering.worker import Slot
from laya_tui.data.labels import Labels
from laya_tui.document.document import Document
from laya_tui.runs.run import Answers, Run
from laya_tui.runs.score import Score
from laya_tui.storage.answer_cache import with_cache
from laya_tui.ui.live_document import LiveDocument

if TYPE_CHECKING:  # a table with no labels never needs it
    from laya_tui.table.teacher import Taught, Teacher

FEWEST_LABELS = 8
_ASKED_ROWS_TO_START = 100
_NEXT_ROW_SECONDS = 0.03
"""After a label, the screen has this long to itself to draw the next row."""
_REST_FACTOR = 4
"""While rows are still being answered, the next round waits this many times as long as the last took."""


class _Basis(NamedTuple):
    """A change to any of these is followed at once."""

    labels: Labels
    run: Run
    policies: tuple[Policy, ...]
    has_all_answers: bool
    learned: LearnedFile | None


class LiveLearning:
    def __init__(self, workspace: LiveDocument, changed: Callable[[], None], *, is_on: bool) -> None:
        self._workspace, self._changed, self.is_on = workspace, changed, is_on
        self.start_over()

    def start_over(self) -> None:
        self._workspace.live.worker.cancel(Slot.LEARNING)
        self.taught: Taught | None = None
        self.error = self.progress = ""
        self.is_refitting = self.is_busy = False
        self._teacher: Teacher | None = None
        self._file = self._workspace.open_file
        self._urgent: _Basis | None = None
        self._routine: object = None
        self._rest_seconds = 0.0

    def turn(self, *, on: bool) -> None:
        """Either way the file forgets what it had learned. When on, this table teaches it again."""
        self.is_on = on
        self.start_over()
        self._workspace.edit(replace(self._workspace.document, learned=None), undoable=True)
        self._changed()

    @property
    def embedder_to_get(self) -> str | None:
        """The one that the file needs and this machine lacks, or else a better one than the starter's."""
        from laya_runtime.learning.file import unpack

        if self.error and (learned := self._workspace.document.learned):
            with suppress(LayaError):
                return name if not hub.cached(name := unpack(learned).embedder) else None
        return self.taught.better_embedder if self.taught else None

    def take_up_embedder(self) -> None:
        if self.error:
            self.start_over()
            self._workspace.run_again()
            self._changed()
        else:
            self.turn(on=True)

    def follow(self, labels: Labels, asked: Answers, in_view: Sequence[int]) -> Taught | None:
        """Start on whatever is new, and give the latest that was learned for these answers' run."""
        if self._file is not self._workspace.open_file:
            self.start_over()
        document, score = self._workspace.open_file.document, Score(labels, asked)
        is_shipped = bool(document.learned and asked.run.setup.id in document.learned.questions)
        has_labels = labels.is_labelled.sum() >= FEWEST_LABELS
        if self.taught and self.taught.answers.run is not asked.run:
            self.taught = None
        is_ready = (
            asked.routes and labels.is_complete and (not score.waiting or score.count >= _ASKED_ROWS_TO_START)
        )
        if not (is_shipped or (self.is_on and has_labels)):
            self._workspace.live.worker.cancel(Slot.LEARNING)
            self.taught, self._urgent, self.progress = None, None, ""
            self.is_refitting = self.is_busy = False
        elif is_ready:
            urgent = _Basis(labels, asked.run, asked.policies, score.waiting == 0, document.learned)
            routine = asked, tuple(in_view)
            if urgent != self._urgent or (routine != self._routine and not self.is_busy):
                delay = _NEXT_ROW_SECONDS if urgent != self._urgent else self._rest_seconds
                self.is_refitting = urgent != self._urgent
                self._urgent, self._routine = urgent, routine
                self._submit(document, labels, asked, in_view, delay)
        return self.taught

    def _submit(
        self, document: Document, labels: Labels, asked: Answers, in_view: Sequence[int], delay: float
    ) -> None:
        from laya_tui.table.teacher import Teacher

        teacher = self._teacher = self._teacher or Teacher()
        live, models, basis = self._workspace.live, with_cache(self._workspace.models), self._urgent

        def pause(progress: str) -> None:
            if progress != self.progress:
                live.post(self._show, basis, progress)
            live.worker.pause()

        def work() -> None:
            started = time.monotonic()
            try:
                news: Taught | LayaError = teacher.teach(models, document, labels, asked, in_view, pause)
            except LayaError as error:
                news = error
            live.post(self._take, basis, news, time.monotonic() - started)

        self.is_busy = True
        live.worker.submit(Slot.LEARNING, work, delay)

    def _show(self, basis: _Basis | None, progress: str) -> None:
        if basis is self._urgent and self.is_busy and progress != self.progress:
            self.progress = progress
            self._changed()

    def _take(self, basis: _Basis | None, news: Taught | LayaError, seconds: float) -> None:
        if basis is None or basis is not self._urgent:  # newer work has been submitted
            return
        self._rest_seconds = 0.0 if self.is_refitting else _REST_FACTOR * seconds
        self.is_refitting = self.is_busy = False
        self.progress = ""
        if isinstance(news, LayaError):
            self.taught, self.error = None, str(news)
        else:
            self.taught, self.error = news, ""
            self._workspace.take_learned(news.learned)
            self._urgent = basis._replace(learned=self._workspace.document.learned)
        self._changed()
