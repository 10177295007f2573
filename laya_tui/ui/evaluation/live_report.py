"""Keep a report following the table's results, off the UI thread."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from laya_tui.answering.worker import Slot
from laya_tui.data.examples import Example
from laya_tui.data.rows import BadRow
from laya_tui.document.document import Document
from laya_tui.evaluation.metrics import Ints
from laya_tui.evaluation.report import Report, build_report
from laya_tui.evaluation.scoring import Tally
from laya_tui.table.run import NONE, Run
from laya_tui.ui.table.live_table import LiveTable
from laya_tui.ui.workspace import Workspace

_REST_FACTOR = 5
"""While rows are still being answered, the next report waits this many times as long as the last took."""


@dataclass(frozen=True)
class _Basis:
    """All that a report is made from."""

    run: Run
    labels: bytes
    """The label of each row that has an answer, as bytes so that two can be compared."""
    left_out: tuple[int, ...]
    """The labelled rows for which a server gave no probabilities."""
    threshold: object
    temperature: object
    is_final: bool


class LiveReport:
    def __init__(self, workspace: Workspace, live: LiveTable, changed: Callable[[], None]) -> None:
        self._workspace, self._live, self._changed = workspace, live, changed
        self._report: Report | None = None
        self._basis: _Basis | None = None
        self._is_working = False
        self._rest_seconds = 0.0

    @property
    def is_busy(self) -> bool:
        """Whether labelled rows are still being read or answered."""
        results = self._live.results
        if results is None or self._live.paused or results.error:
            return False
        return results.unscored > 0 or not results.labels.is_complete

    @property
    def report(self) -> Report | None:
        """It may lag behind the table, but it is never another run's."""
        results = self._live.results
        return self._report if results and self._basis and self._basis.run is results.run else None

    @property
    def is_adoptable(self) -> bool:
        """Whether the report is whole, and was made from the very request that the document holds now."""
        is_settled = self._basis is not None and self._basis.is_final and self._basis == self._present_basis()
        return is_settled and self._live.is_current

    def follow(self) -> None:
        basis = self._present_basis()
        if basis is None or basis == self._basis or self._is_working:
            return
        live, document = self._workspace.live, self._workspace.document

        def work() -> None:
            started = time.monotonic()
            report = _report(basis, document, live.worker.pause)
            live.post(self._made, basis, report, time.monotonic() - started)

        self._is_working = True
        live.worker.submit(Slot.REPORT, work, 0.0 if basis.is_final else self._rest_seconds)

    def _made(self, basis: _Basis, report: Report | None, seconds: float) -> None:
        self._basis, self._report, self._is_working = basis, report, False
        self._rest_seconds = _REST_FACTOR * seconds
        self._changed()

    def _present_basis(self) -> _Basis | None:
        results, document = self._live.results, self._workspace.document
        if results is None:
            return None
        id = results.run.setup.id
        labels = np.where(results.is_scored, results.labels.option, NONE).astype(np.int64).tobytes()
        policy = document.thresholds.get(id), document.temperatures.get(id)
        left_out = np.flatnonzero(results.labels.is_labelled & results.run.settled & ~results.is_answered)
        return _Basis(results.run, labels, tuple(left_out.tolist()), *policy, is_final=not self.is_busy)


def _report(basis: _Basis, document: Document, pause: Callable[[], None]) -> Report | None:
    run = basis.run
    labels: Ints = np.frombuffer(basis.labels, np.int64)
    tally = Tally(run.question, layouts=dict(run.layouts))
    tally.unscored = {run.records[row].line: run.bare[row] for row in basis.left_out if row in run.bare}
    for row in np.flatnonzero(labels != NONE).tolist():
        pause()
        record = run.records[row]
        if not isinstance(state := run.table.state(record), BadRow):
            example = Example(record.line, state, {run.setup.id: int(labels[row])}, row=record)
            tally.scored.append(run.scored(row, example))
    return (
        build_report(tally, run.setup.under_policy_of(document), fit=basis.is_final) if tally.scored else None
    )
