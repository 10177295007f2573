"""Which row to label next."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from laya_tui.data.arrays import Flags, Ints
from laya_tui.data.labels_file import Origin
from laya_tui.table.listing import Listing
from laya_tui.table.memory import Filter
from laya_tui.table.results import Results

AUDIT_EVERY = 3
_UNFAMILIAR_TURN = 1
"""In each round between two audits, this turn goes to an unfamiliar row, which may show a missing option."""


class Turn(NamedTuple):
    row: int
    origin: Origin
    also_drawn: Sequence[int] = ()
    """Rows that the audit drew on the way here, and that the queue had labelled already.

    They join the audit. Without them it would lack the hard rows, and flatter the question.
    """
    suggested: int | None = None
    """The option of the group that the row is typical of. It becomes a label only if it is accepted."""
    reason: str = ""
    """Why the queue chose this row."""


class Step(NamedTuple):
    turn: Turn
    option: int | None
    """None if the row was skipped."""


class LabelQueue:
    def __init__(
        self,
        listing: Listing,
        random_order: Ints,
        *,
        in_order: bool,
        suggestions: Mapping[int, int] | None = None,
    ) -> None:
        """It offers the listed rows from the cursor on if `in_order`, and else the unlabelled ones.

        Of those, the rows that have one of the `suggestions` come first.
        """
        self.in_order, self._random_order, self._suggestions = in_order, random_order, suggestions or {}
        self._rows = listing.rows[listing.position :] if in_order else listing.rows
        self._has_audit = listing.filter in (Filter(), Filter("unlabelled"))
        self.steps: list[Step] = []

    def next_turn(self, results: Results) -> Turn | None:
        return self._next_in_order(results) if self.in_order else self._next_unlabelled(results)

    def _next_in_order(self, results: Results) -> Turn | None:
        start = int(np.flatnonzero(self._rows == self.steps[-1].turn.row)[0]) + 1 if self.steps else 0
        for row in map(int, self._rows[start:]):
            if results.labels.has_state[row]:
                label = results.labels.label(row)
                return Turn(row, label.origin if label else "picked")  # a correction keeps a row in the audit
        return None

    def _next_unlabelled(self, results: Results) -> Turn | None:
        is_open = np.zeros(len(results.labels.option), bool)
        is_open[self._rows] = results.labels.is_unlabelled[self._rows]
        is_open[[step.turn.row for step in self.steps]] = False
        if not is_open.any():
            return None
        for row, option in self._suggestions.items():
            if is_open[row]:
                return Turn(row, "picked", suggested=option, reason="typical of its group")
        answered = is_open & results.answers.is_measured
        is_audit_due = len(self.steps) % AUDIT_EVERY == AUDIT_EVERY - 1
        if self._has_audit and (is_audit_due or not answered.any()):
            return self._draw(results, is_open)
        sureness = np.where(answered, results.answers.top, np.where(is_open, 1, np.inf))
        unfamiliar = answered & results.unfamiliar
        if len(self.steps) % AUDIT_EVERY == _UNFAMILIAR_TURN and unfamiliar.any():
            return Turn(int(np.where(unfamiliar, sureness, np.inf).argmin()), "queue", reason="unfamiliar")
        return Turn(int(sureness.argmin()), "queue", reason="least sure")

    def _draw(self, results: Results, is_open: Flags) -> Turn:
        order = self._random_order
        first = int(is_open[order].argmax())
        passed, chosen = (
            order[:first],
            results.labels.came_from("queue", "picked") & results.labels.is_labelled,
        )
        return Turn(int(order[first]), "audit", passed[chosen[passed]].tolist(), reason="drawn at random")
