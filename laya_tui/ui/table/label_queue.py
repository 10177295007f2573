"""Which row to label next, and taking a step back."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from laya_tui.data.labels_file import Origin
from laya_tui.evaluation.metrics import Flags
from laya_tui.storage.runs import Filter
from laya_tui.table.labels import LOCK, Labels
from laya_tui.table.results import Results
from laya_tui.ui.table.live_table import LiveTable

AUDIT_EVERY = 3


class Turn(NamedTuple):
    row: int
    origin: Origin
    also_drawn: Sequence[int] = ()
    """Rows that the audit drew on the way here, and that the queue had labelled already.

    They join the audit. Without them it would lack the hard rows, and flatter the question.
    """


class Step(NamedTuple):
    turn: Turn
    option: int | None
    """None if the row was skipped."""


class LabelQueue:
    def __init__(self, live: LiveTable, labels: Labels, *, in_order: bool) -> None:
        """It offers the listed rows from the cursor on if `in_order`, and else the unlabelled ones."""
        self._live, self.labels, self.in_order = live, labels, in_order
        listing = live.listing
        self._rows = listing.rows[listing.position :] if in_order else listing.rows
        self._has_audit = listing.filter in (Filter(), Filter("unlabelled"))
        self.steps: list[Step] = []
        self.turn: Turn | None = None
        self._advance()

    def give(self, option: int) -> None:
        if turn := self.turn:
            self._live.take_in_other_labels()
            joining = [(row, int(self.labels.option[row]), turn.origin) for row in turn.also_drawn]
            self.labels.save([*joining, (turn.row, option, turn.origin)])
            self.steps.append(Step(turn, option))
            self._advance()

    def skip(self) -> None:
        if self.turn:
            self.steps.append(Step(self.turn, None))
            self._advance()

    def undo(self) -> None:
        if self.steps:
            turn, option = self.steps[-1]
            if option is not None:
                with LOCK:
                    self._live.table.saved.undo()
                self.labels.read_again([turn.row, *turn.also_drawn])
            self.turn = self.steps.pop().turn
            self._live.go_to_row(turn.row)

    def _advance(self) -> None:
        self.turn = self._next_in_order() if self.in_order else self._next_unlabelled()
        if self.turn:
            self._live.go_to_row(self.turn.row)
        else:
            self._live.refresh()

    def _next_in_order(self) -> Turn | None:
        start = int(np.flatnonzero(self._rows == self.steps[-1].turn.row)[0]) + 1 if self.steps else 0
        for row in map(int, self._rows[start:]):
            label = self.labels.read(row)
            if label or not self.labels.is_bad[row]:
                return Turn(row, label.origin if label else "picked")  # a correction keeps a row in the audit
        return None

    def _next_unlabelled(self) -> Turn | None:
        """In a large table, the row that is chosen may turn out to have a label that was still unread."""
        while (results := self._live.results) and (turn := self._choose(results)):
            if not self.labels.read(turn.row) and not self.labels.is_bad[turn.row]:
                return turn
        return None

    def _choose(self, results: Results) -> Turn | None:
        is_open = np.zeros(len(self.labels.option), bool)
        is_open[self._rows] = self.labels.is_unlabelled[self._rows]
        is_open[[step.turn.row for step in self.steps]] = False
        if not is_open.any():
            return None
        answered = is_open & results.is_answered
        is_audit_due = len(self.steps) % AUDIT_EVERY == AUDIT_EVERY - 1
        if self._has_audit and (is_audit_due or not answered.any()):
            return self._draw(is_open)
        return Turn(int(np.where(answered, results.run.top, np.where(is_open, 1, np.inf)).argmin()), "queue")

    def _draw(self, is_open: Flags) -> Turn:
        order = self._live.random_order
        first = int(is_open[order].argmax())
        passed = order[:first]
        return Turn(
            int(order[first]), "audit", passed[self.labels.came_from("queue", "picked")[passed]].tolist()
        )
