"""Keep a report's figures following the table's results, off the UI thread."""

import time
from collections.abc import Callable
from typing import NamedTuple

from laya_runtime.policy import Policy
from laya_tui.answering.worker import Slot
from laya_tui.data.labels import Labels
from laya_tui.runs.figures import Figures
from laya_tui.runs.lesson import Lesson
from laya_tui.runs.run import Run
from laya_tui.ui.table.live_table import LiveTable
from laya_tui.ui.workspace import Workspace

_REST_FACTOR = 5
"""While rows are still being answered, the next figures wait this many times as long as the last took."""


class _Basis(NamedTuple):
    """All that the figures depend on. Answers to unlabelled rows are no part of it."""

    run: Run
    labels: Labels
    policies: tuple[Policy, ...]
    rows: int
    is_final: bool
    learner: object


class LiveReport:
    def __init__(self, workspace: Workspace, live: LiveTable, changed: Callable[[], None]) -> None:
        self._workspace, self._live, self._changed = workspace, live, changed
        self._figures: Figures | None = None
        self._lesson: Lesson | None = None
        self._basis: _Basis | None = None
        self._is_working = False
        self._rest_seconds = 0.0

    @property
    def is_busy(self) -> bool:
        """Whether labelled rows are still being read or answered."""
        results = self._live.results
        if results is None or self._live.paused or results.error:
            return False
        return results.waiting > 0 or not results.labels.is_complete

    def lesson(self) -> Lesson | None:
        """What learning gained. Its curve takes a few more fits, so the first call only starts on that."""
        results, live = self._live.results, self._workspace.live
        if results is None or (answers := results.learned) is None:
            return None
        if self._lesson is None or self._lesson.answers.learner is not answers.learner:
            self._lesson = lesson = Lesson(results.labels, answers)

            def work() -> None:
                live.post(self._take_lesson, Lesson.with_curve(lesson.labels, answers, live.worker.pause))

            live.worker.submit(Slot.CURVE, work)
        return self._lesson

    def _take_lesson(self, lesson: Lesson) -> None:
        if self._lesson and self._lesson.answers.learner is lesson.answers.learner:
            self._lesson = lesson
            self._changed()

    @property
    def figures(self) -> Figures | None:
        """They may lag behind the table, but they are never another run's."""
        results = self._live.results
        return self._figures if results and self._basis and self._basis.run is results.run else None

    @property
    def is_adoptable(self) -> bool:
        """Whether the figures are whole, and come from the very request that the document holds now."""
        is_settled = self._basis is not None and self._basis.is_final and self._basis == self._present_basis()
        return is_settled and self._live.is_current and not self._live.learning.is_refitting

    def follow(self) -> None:
        basis, results, live = self._present_basis(), self._live.results, self._workspace.live
        if results is None or basis is None or basis == self._basis or self._is_working:
            return

        def work() -> None:
            started = time.monotonic()
            figures = Figures.of(results.score, fit=basis.is_final) if results.score.count else None
            live.post(self._made, basis, figures, time.monotonic() - started)

        self._is_working = True
        live.worker.submit(Slot.REPORT, work, 0.0 if basis.is_final else self._rest_seconds)

    def _made(self, basis: _Basis, figures: Figures | None, seconds: float) -> None:
        self._basis, self._figures, self._is_working = basis, figures, False
        self._rest_seconds = _REST_FACTOR * seconds
        self._changed()

    def _present_basis(self) -> _Basis | None:
        if (results := self._live.results) is None:
            return None
        return _Basis(
            results.run,
            results.labels,
            results.answers.policies,
            results.score.count,
            not self.is_busy,
            results.learned and results.learned.learner,
        )
