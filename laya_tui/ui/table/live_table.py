"""Keep an open table's answers, labels and listing following the document."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from textual.signal import Signal
from textual.timer import Timer
from textual.widgets import Input, TextArea

from laya_runtime.errors import InputError, Unclear
from laya_runtime.kinds import Question
from laya_tui.answering.worker import Slot
from laya_tui.data.examples import Example
from laya_tui.data.rows import BadRow, Row
from laya_tui.data.table import Table
from laya_tui.document.document import Document
from laya_tui.render.report_text import counted
from laya_tui.storage import runs
from laya_tui.storage.answer_cache import with_cache
from laya_tui.storage.runs import Filter, Place
from laya_tui.storage.setups import Setup
from laya_tui.table.filling import Filling
from laya_tui.table.labels import LOCK, Labels
from laya_tui.table.listing import Listing
from laya_tui.table.packed_rows import PackedRows
from laya_tui.table.results import Results
from laya_tui.table.run import Run
from laya_tui.table.run_list import RunList
from laya_tui.ui.workspace import Workspace

_TYPING_SECONDS = 0.3
_MOVING_SECONDS = 2.0
_SYNC_SECONDS = 2.0


class LiveTable:
    """Widgets read `results` and `listing`, and redraw on `changed`."""

    def __init__(self, workspace: Workspace, table: Table, records: PackedRows) -> None:
        self.changed: Signal[None] = Signal(workspace.app, "table")
        self.wanted_in_front: Signal[None] = Signal(workspace.app, "table in front")
        self.table, self.records, self.memory = table, records, runs.recall(table.dataset.path)
        place = self.memory.place
        if place.question not in workspace.document.ids:  # its filter was about other answers
            place = replace(place, filter=Filter())
        self.listing = Listing(records, place)
        self.random_order = np.random.default_rng(0).permutation(len(records))
        self.results: Results | None = None
        """None while there is no valid question to show. A half-typed one keeps the results that it had."""
        self.in_view: Sequence[int] = ()
        self._is_stopped = False
        self._server = workspace.models.remote
        self._workspace = workspace
        self._runs = RunList(records, self.memory)
        self._followed: tuple[Document, str] | None = None
        self._shown_row: int | None = None
        self._moved_at = 0.0
        self._typing_timer: Timer | None = None
        self._sync_timer = workspace.app.set_interval(_SYNC_SECONDS, self._sync_with_disk)
        self._saved: object = None
        self._is_closed = False

    @property
    def question(self) -> Question | None:
        return self.results.run.question if self.results else None

    @property
    def is_current(self) -> bool:
        """Whether the results are those of the question as it now stands in the document."""
        setup = self.results.run.setup if self.results else None
        return setup is not None and setup == Setup.of(self._workspace.document, setup.id)

    @property
    def paused(self) -> bool:
        return self._is_stopped or self.is_held

    @property
    def is_held(self) -> bool:
        """Each wording sends every row again, so on another machine each waits for the user's word."""
        return self._workspace.models.leaves_this_machine and bool(self._unconfirmed)

    @property
    def _unconfirmed(self) -> list[Run]:
        wanted = (self.results.run, self.results.other) if self.results else ()
        return [run for run in wanted if run and not run.may_be_sent]

    @property
    def rows_in_words(self) -> str:
        return f"The {counted(len(self.records), 'row')} of {self.table.dataset.path.name}"

    def close(self) -> None:
        self._is_closed = True
        self._sync_timer.stop()
        self._workspace.live.worker.cancel(Slot.TABLE)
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
        before, setup = self.results, Setup.of(document, id)
        same_id = before is not None and before.run.setup.id == id
        if before and not same_id:
            self.listing.filter = replace(self.listing.filter, answer=None, label=None)
        if setup is None:
            self.results = before if same_id else None
        elif before and before.run.setup == setup:
            self.results = replace(before, labels=self._labels_of(setup))
        else:
            earlier = next((each for each in self.past_setups(id) if each != setup), None)
            other = self._run_of(earlier) if earlier else None
            self.results = Results(self._run_of(setup), self._labels_of(setup), other)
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
            self._server, self.results, self._followed = server, None, None
            self.follow()

    def _remap(self, document: Document) -> None:
        if document.data is None:
            return
        source = replace(document.data, path=self.table.source.path)
        try:
            table = self.table.remapped(source, document, document.questions)
        except InputError as error:
            problem = error.problem if isinstance(error, Unclear) else error
            self._workspace.complain_once(InputError(f"{problem} Press c in the table to choose columns."))
            table = self.table
            with suppress(InputError):  # the state's columns may be sound, and only the labels' not
                table = table.remapped(replace(source, label_column=None), document, [])
        if table.shape != self.table.shape:
            self._shown_row = None
        self.table = table

    def _run_of(self, setup: Setup) -> Run:
        return self._runs.run_of(setup, self.table, self._workspace.open_file.document)

    def _labels_of(self, setup: Setup) -> Labels:
        if self.results and self.results.labels.hold_for(self.table, setup.question):
            return self.results.labels
        earlier = [each.question for each in self.past_setups(setup.id)]
        return Labels(self.table, self.records, setup.question, earlier)

    # Answering

    def answer_rows(self) -> None:
        """This is the one place where a table's rows are sent to a model."""
        live = self._workspace.live
        self.refresh()
        if (results := self.results) is None or self._server != self._workspace.models.remote:
            live.worker.cancel(Slot.TABLE)
            return
        wanted = [] if self.paused else [run for run in (results.run, results.other) if run]
        filling = Filling(
            with_cache(self._workspace.models),
            results.labels,
            wanted,
            self.random_order,
            in_view=lambda: self.in_view,
            is_watched=lambda: time.monotonic() - self._moved_at < _MOVING_SECONDS,
            pause=live.worker.pause,
            tell=lambda: live.post(self.refresh),
        )
        live.worker.submit(Slot.TABLE, filling)

    def set_paused(self, paused: bool) -> None:
        """Going on also tries a failed run again, and gives up a failed comparison."""
        if self.is_held and not paused:
            self._confirm_runs()
            return
        self._is_stopped = paused
        if self.results and not paused:
            self.results.run.error = ""
            if self.results.other and self.results.other.error:
                self.results = replace(self.results, other=None)
        self.answer_rows()

    def _confirm_runs(self) -> None:
        new = self._unconfirmed

        def confirmed() -> None:
            for run in new:
                run.may_be_sent = True
            self.set_paused(False)

        twice = ", once for each of two wordings," if len(new) > 1 else ""
        self._workspace.servers.confirm_rows(self._server, self.rows_in_words + twice, confirmed)

    def refresh(self) -> None:
        """Take in the answers and labels that have arrived."""
        if self._is_closed:
            return
        if self.results:
            self.results = replace(self.results)  # a copy has no cached figures
            for run in filter(None, (self.results.run, self.results.other)):
                run.decide(self._workspace.document)
            is_typing = isinstance(self._workspace.app.focused, Input | TextArea)
            if not is_typing:  # half-typed wordings stay out of the list
                self._runs.add(self.results.run)
            self._runs.note_scores(self.results)
        self.listing.update(self.results)
        self._show_cursor()

    # The list of runs

    def past_setups(self, id: str) -> list[Setup]:
        """Those tried on this data set, the latest first."""
        return self._runs.setups(id)

    def compare_with(self, setup: Setup, *, is_trial: bool) -> None:
        if self.results and setup != self.results.run.setup:
            self.results = replace(self.results, other=self._run_of(setup), other_is_trial=is_trial)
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

    def show_rows(self, lines: Iterable[int], title: str, id: str) -> None:
        self.open_rows(Filter(lines=tuple(lines), title=title), id)

    def show_confused(self, id: str, label: int, answer: int) -> None:
        options = next(each for each in self._workspace.document.questions if each.id == id).options
        self.open_rows(Filter(label=str(options[label].label), answer=str(options[answer].label)), id)

    def _show_cursor(self) -> None:
        row = self.listing.cursor
        if row is not None and row != self._shown_row:
            self._shown_row, state = row, self.table.state(self.records[row])
            self._moved_at = time.monotonic()
            self._workspace.show_row("" if isinstance(state, BadRow) else state)
        self.changed.publish(None)

    # Labels

    def example(self, row: int) -> Example | None:
        """The row with its labels for every valid question, if it has any."""
        record, truth, origins = self.records[row], {}, {}
        for question in self._workspace.open_file.document.questions:
            with LOCK:
                label = self.table.label(record, question)
            if label and label.option is not None:
                truth[str(question.id)], origins[str(question.id)] = label.option, label.origin
        if not truth or isinstance(state := self.table.state(record), BadRow):
            return None
        return Example(record.line, state, truth, origins, record)

    def examples(self) -> list[Example]:
        """It goes through every row, so call it on the worker."""
        return list(filter(None, map(self.example, range(len(self.records)))))

    def take_in_other_labels(self) -> None:
        """Another instance or git may have changed the labels file."""
        with LOCK:
            has_changed = self.table.saved.refresh()
        if has_changed:
            self.read_labels_again()

    def read_labels_again(self) -> None:
        if self.results:
            self.results.labels.start_reading()
            self.answer_rows()

    def report_lost_labels(self) -> None:
        """Say so if the labels file has damaged lines, or labels that match no row."""
        live, saved = self._workspace.live, self.table.saved

        def rows() -> Iterator[Row]:
            for row in self.records:
                live.worker.pause()
                with LOCK:
                    yield row

        def check() -> None:
            counts = {
                "lines that are not labels": len(saved.damaged_lines),
                "labels of rows that were since edited or removed": saved.count_unmatched(rows()),
            }
            for what, count in counts.items():
                if count:
                    live.post(self._workspace.tell, InputError(f"{saved.path.name} has {what}: {count:,}."))

        live.worker.submit(Slot.LOST_LABELS, check, delay=1.0)

    # What outlasts this run of the app

    def _sync_with_disk(self) -> None:
        try:
            self.take_in_other_labels()
        except InputError as error:
            self._workspace.complain_once(error)
        self._remember()

    def _remember(self) -> None:
        listing, memory = self.listing, self.memory
        line = 0 if listing.cursor is None else self.records[listing.cursor].line
        id = self.results.run.setup.id if self.results else ""
        memory.place = Place(id, line, listing.least_sure_first, listing.filter)
        if not self._is_closed:  # by then another file may be open
            memory.file = self._workspace.open_file.path
        if (now := (memory.place, memory.file, list(memory.runs))) != self._saved:
            self._saved = now
            with suppress(InputError):  # the drafts say so when their folder cannot be written
                memory.save()
