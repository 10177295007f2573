"""Keep an open table's answers, labels and listing following the document."""

import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from weakref import WeakSet

import numpy as np
from textual.signal import Signal
from textual.timer import Timer
from textual.widgets import Input, TextArea

from laya_runtime.errors import InputError, LayaError, Unclear
from laya_runtime.kinds import Question
from laya_tui.answering.worker import Slot
from laya_tui.data.labels import Labels
from laya_tui.data.rows import BadRow
from laya_tui.data.sheet import Sheet
from laya_tui.document.document import Document
from laya_tui.render.words import counted
from laya_tui.runs.filling import Filler
from laya_tui.runs.run import Batch, Run
from laya_tui.runs.setup import Setup
from laya_tui.storage.answer_cache import with_cache
from laya_tui.table.labelling import Labelling
from laya_tui.table.listing import Listing
from laya_tui.table.memory import Filter, Place, recall
from laya_tui.table.results import Results
from laya_tui.table.run_list import RunList
from laya_tui.ui.live_document import LiveDocument
from laya_tui.ui.servers import Servers
from laya_tui.ui.table.label_upkeep import name_levels
from laya_tui.ui.table.live_drift import LiveDrift
from laya_tui.ui.table.live_learning import LiveLearning

_TYPING_SECONDS = 0.3
_MOVING_SECONDS = 2.0
_SYNC_SECONDS = 2.0
_REDRAW_SECONDS = 0.25


class LiveTable:
    """Widgets read `results` and `listing`, and redraw on `changed`.

    The worker changes nothing here. It posts each batch of answers, and the labels once it has read them.
    """

    def __init__(self, workspace: LiveDocument, servers: Servers, sheet: Sheet) -> None:
        self.changed: Signal[None] = Signal(workspace.app, "table")
        self.wanted_in_front: Signal[None] = Signal(workspace.app, "table in front")
        self.labelling, self.memory = Labelling(sheet), recall(sheet.dataset.path)
        place = self.memory.place
        if place.question not in workspace.document.ids:  # its filter was about other answers
            place = replace(place, filter=Filter())
        self.listing = Listing(sheet.rows, place)
        self.random_order = np.random.default_rng(0).permutation(len(sheet)).astype(np.int32)
        self.results: Results | None = None
        """None while there is no valid question to show. A half-typed one keeps the results that it had."""
        self.learning = LiveLearning(workspace, self.refresh, is_on=place.learns)
        self.drift: LiveDrift | None = None
        """The latest comparison with earlier rows."""
        self.in_view: Sequence[int] = ()
        self.blind_row: int | None = None
        """No pane shows this row's answer, as that would sway the label that it is about to get."""
        self._workspace, self._servers = workspace, servers
        self._question: Question | None = None
        self._run: Run | None = None
        self._other: Run | None = None
        self._other_is_trial = self._is_stopped = self._is_closed = False
        self._server = workspace.models.remote
        self._may_be_sent: WeakSet[Run] = WeakSet()
        self._runs = RunList(self.memory)
        self._followed: tuple[Document, str] | None = None
        self._shown: object = None
        self._moved_at = self._refreshed_at = 0.0
        self._typing_timer: Timer | None = None
        self._sync_timer = workspace.app.set_interval(_SYNC_SECONDS, self._sync_with_disk)
        self._saved: object = None
        name_levels(self._workspace, self.labelling, self.memory)

    @property
    def sheet(self) -> Sheet:
        return self.labelling.sheet

    @property
    def question(self) -> Question | None:
        return self.results.labels.question if self.results else None

    @property
    def has_questions(self) -> bool:
        return bool(self._workspace.document.entries)

    @property
    def is_current(self) -> bool:
        """Whether the results are those of the question as it now stands in the document."""
        setup = self._run.setup if self._run else None
        return setup is not None and setup == Setup.named(self._workspace.document, setup.id)

    @property
    def paused(self) -> bool:
        return self._is_stopped or self.is_held

    @property
    def is_held(self) -> bool:
        """Each wording sends every row again, so on another machine each waits for the user's consent."""
        return self._workspace.models.leaves_this_machine and bool(self._unconfirmed)

    @property
    def _unconfirmed(self) -> list[Run]:
        return [run for run in (self._run, self._other) if run and run not in self._may_be_sent]

    @property
    def rows_in_words(self) -> str:
        return f"The {counted(len(self.sheet), 'row')} of {self.sheet.dataset.path.name}"

    def close(self) -> None:
        self._is_closed = True
        self._sync_timer.stop()
        self._workspace.live.worker.cancel(
            Slot.TABLE, Slot.ROWS_IN_VIEW, Slot.LEARNING, Slot.SIMILAR, Slot.DRIFT
        )
        self._remember()

    # Following the document

    def follow_soon(self) -> None:
        """Rows are answered again once typing stops for a moment."""
        if self._typing_timer:
            self._typing_timer.stop()
        self._typing_timer = self._workspace.app.set_timer(_TYPING_SECONDS, self.follow)

    def follow(self) -> None:
        workspace = self._workspace
        document = workspace.open_file.document
        id = workspace.selected if workspace.selected in document.ids else next(iter(document.ids), "")
        if self._is_closed or (document, id) == self._followed:
            return
        self._followed = document, id
        self._remap(document)
        setup = Setup.named(document, id)
        if self._run and self._run.setup.id != id:
            self.listing.filter = replace(self.listing.filter, answer=None, label=None)
            self._run = self._other = self._question = None
        if setup:
            self._question = setup.question
            if not self._run or self._run.setup != setup:
                earlier = next((each for each in self.memory.setups(id) if each != setup), None)
                self._other, self._other_is_trial = self._run_of(earlier) if earlier else None, False
                self._run = self._run_of(setup)
        self.answer_rows()
        self._remember()

    def follow_model(self) -> None:
        """Start over once a server is pinned or unpinned, or a download changes who answers a route."""
        server, outcome = self._workspace.models.remote, self._workspace.live.outcome
        has_changed = server != self._server
        if outcome and not server and not has_changed:
            has_changed = self._runs.used_another_model(outcome.decision.model, outcome.model)
        if has_changed:
            self._runs.forget_answers()
            self._server = server
            self._run = self._other = self._followed = None
            self.follow()

    def _remap(self, document: Document) -> None:
        if document.data is None:
            return
        source = replace(document.data, path=self.sheet.source.path)
        try:
            self.labelling.sheet = self.sheet.remapped(source, document, document.questions)
        except InputError as error:
            problem = error.problem if isinstance(error, Unclear) else error
            self._workspace.complain_once(InputError(f"{problem} Press c in the table to choose columns."))
            with suppress(InputError):  # the state's columns may be sound, and only the labels' not
                self.labelling.sheet = self.sheet.remapped(replace(source, label_column=None), document, [])

    def _run_of(self, setup: Setup) -> Run:
        return self._runs.run_of(setup, self.sheet, self._workspace.open_file.document)

    # Answering

    def answer_rows(self) -> None:
        """First come the rows in view, then the labelled ones, then the rest.

        The order is a random one, so that the figures so far are a fair sample even of a sorted file.
        """
        live = self._workspace.live
        self.refresh()
        if (results := self.results) is None or self._server != self._workspace.models.remote:
            live.worker.cancel(Slot.TABLE)
            return
        labels, order = results.labels, self.random_order
        has_label = labels.is_labelled[order]
        filler = Filler(
            with_cache(self._workspace.models),
            [] if self.paused else results.runs,
            np.append(order[has_label], order[~has_label]) if labels.is_complete else order[:0],
            live.worker.pause,
            urgent=lambda: self.in_view,
            is_watched=lambda: time.monotonic() - self._moved_at < _MOVING_SECONDS,
        )

        def work() -> None:
            self._work_through(filler)
            if labels.is_complete:
                live.post(self.refresh)
            else:
                live.post(
                    self._take_labels, Labels.read(labels.sheet, labels.question, pause=live.worker.pause)
                )

        live.worker.submit(Slot.TABLE, work)

    def look_at(self, rows: list[int]) -> None:
        """These rows are now in view. They are answered even while learning holds up the others."""
        is_new, self.in_view, results = rows != self.in_view, rows, self.results
        if not is_new or results is None or self.paused or results.answers.asked[rows].all():
            return
        live = self._workspace.live
        if self.learning.is_busy:
            filler = Filler(
                with_cache(self._workspace.models), [results.run], np.array(rows), live.worker.pause
            )
            live.worker.submit(Slot.ROWS_IN_VIEW, partial(self._work_through, filler))
        elif results.asked.asked[rows].all():  # they wait only for their learned answers
            live.post(self.refresh)

    def _work_through(self, filler: Filler) -> None:
        live = self._workspace.live
        for run, batch in filler:
            live.post(self._take_batch, run, batch)
            if batch.answers and all(answer.lacks_probabilities for _, _, answer in batch.answers):
                self._wait_for_the_screen()  # It may end the run, and every further row would be paid for.

    def _wait_for_the_screen(self) -> None:
        live, caught_up = self._workspace.live, threading.Event()
        live.post(caught_up.set)
        while not caught_up.wait(_REDRAW_SECONDS):
            live.worker.pause()

    def _take_batch(self, run: Run, batch: Batch) -> None:
        run.add(batch)
        try:
            run.check_measurable()
        except LayaError as error:
            run.error = error
        if self._is_closed:
            return
        if run.error and not batch.error:
            self.answer_rows()  # this takes the run out of the loop
        elif (
            not set(batch.rows).isdisjoint(self.in_view)
            or time.monotonic() - self._refreshed_at > _REDRAW_SECONDS
        ):
            self.refresh()

    def _take_labels(self, labels: Labels) -> None:
        if not self._is_closed:
            self.labelling.offer(labels)
            self.answer_rows()

    def set_paused(self, paused: bool) -> None:
        """Going on also tries a failed run again, and gives up a failed comparison."""
        if self.is_held and not paused:
            self._confirm_runs()
            return
        self._is_stopped = paused
        if self._run and not paused:
            self._run.error = None
            if self._other and self._other.error:
                self._other = None
        self.answer_rows()

    def _confirm_runs(self) -> None:
        new = self._unconfirmed

        def confirmed() -> None:
            self._may_be_sent.update(new)
            self.set_paused(False)

        twice = ", once for each of two wordings," if len(new) > 1 else ""
        self._servers.confirm_rows(self._server, self.rows_in_words + twice, confirmed)

    def refresh(self) -> None:
        """Take in the answers and labels that have arrived."""
        if self._is_closed:
            return
        self.results = None
        if self._run and self._question:
            document = self._workspace.document
            answers = self._run.answers(self._run.setup.under_policy_of(document))
            other = self._other.answers(self._other.setup.under_policy_of(document)) if self._other else None
            labels = self.labelling.labels(self._question)
            taught = self.learning.follow(labels, answers, self.in_view) if self.is_current else None
            learned = taught.answers if taught else None
            self.results = Results(labels, answers, other, self._other_is_trial, learned)
            if not isinstance(self._workspace.app.focused, Input | TextArea):  # a wording may be half-typed
                self._runs.add(self._run)
            self._runs.note_scores(self.results)
        self.listing.update(self.results)
        self._show_cursor()
        self._refreshed_at = time.monotonic()

    def compare_with(self, setup: Setup, *, is_trial: bool) -> None:
        if self._run and setup != self._run.setup:
            self._other, self._other_is_trial = self._run_of(setup), is_trial
            self.memory.keep(setup)  # so that the table opens on this comparison next time
            self.answer_rows()
            if self.is_held:
                self._confirm_runs()

    # The cursor and the filter

    def move_to(self, position: int) -> None:
        self.listing.move_to(position)
        self._show_cursor()

    def go_to_row(self, row: int) -> None:
        self.listing.cursor = row
        self.refresh()

    def list_only(self, filter: Filter, *, least_sure_first: bool | None = None) -> None:
        order = self.listing.least_sure_first if least_sure_first is None else least_sure_first
        self.listing.choose(filter, order)
        self.refresh()

    def open_rows(self, filter: Filter, id: str | None = None) -> None:
        """Bring the table to the front, with only these rows."""
        if id is not None:
            self._workspace.selected = id
            self.follow()
        self.list_only(filter)
        self.wanted_in_front.publish(None)

    def show_rows(self, lines: Iterable[int], title: str, id: str | None = None) -> None:
        """The rows are listed in this order."""
        self.open_rows(Filter(lines=tuple(lines), title=title), id)

    def show_confused(self, id: str, label: int, answer: int) -> None:
        options = next(each for each in self._workspace.document.questions if each.id == id).options
        self.open_rows(Filter(label=str(options[label].label), answer=str(options[answer].label)), id)

    def _show_cursor(self) -> None:
        row = self.listing.cursor
        shown = (row, row == self.blind_row, self.sheet.shape)
        if row is not None and shown != self._shown:
            self._shown, state = shown, self.sheet.state(self.sheet.rows[row])
            self._moved_at = time.monotonic()
            self._workspace.show_row(
                "" if isinstance(state, BadRow) else state, is_blind=row == self.blind_row
            )
        self.changed.publish(None)

    # The labels file, and what outlasts this run of the app

    def read_whole_labels(self) -> None:
        """Labelling cannot wait for the worker to read them."""
        if self._question and self.results and not self.results.labels.is_complete:
            self.labelling.labels(self._question, whole=True)
            self.answer_rows()

    def _sync_with_disk(self) -> None:
        try:
            if self.labelling.take_in_changes():
                name_levels(self._workspace, self.labelling, self.memory)
                self.answer_rows()
        except InputError as error:
            self._workspace.complain_once(error)
        self._remember()

    def _remember(self) -> None:
        listing, memory = self.listing, self.memory
        line = 0 if listing.cursor is None else self.sheet.rows[listing.cursor].line
        memory.place = Place(
            self._run.setup.id if self._run else "",
            line,
            listing.least_sure_first,
            listing.filter,
            self.learning.is_on,
        )
        if not self._is_closed:  # by then another file may be open
            memory.file = self._workspace.open_file.path
        if (now := (memory.place, memory.file, list(memory.runs))) != self._saved:
            self._saved = now
            with suppress(InputError):  # the drafts say so when their folder cannot be written
                memory.save()
