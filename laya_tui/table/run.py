"""A run is one setup's answers to a table's rows. Its arrays have a place for each row."""

from collections.abc import Callable, Sequence

import numpy as np

from laya_runtime.errors import ServerError
from laya_runtime.policy import Policy
from laya_runtime.questions import State
from laya_runtime.routing.dispatch import Outcome
from laya_runtime.tokens.prompt import TokenRow
from laya_tui.answering.models import Models
from laya_tui.data.examples import Example
from laya_tui.data.rows import BadRow
from laya_tui.data.table import Table
from laya_tui.document.document import Document
from laya_tui.evaluation.scoring import MOST_UNSCORED, Scored
from laya_tui.storage.setups import Setup
from laya_tui.table.packed_rows import PackedRows

NONE = -1
"""In an array of options, this stands for a row that has none."""


class Run:
    """The worker adds logits with `ask`. The screen turns them into answers with `decide`."""

    def __init__(self, setup: Setup, table: Table, records: PackedRows) -> None:
        count = len(records)
        self.setup, self.question, self.table, self.records = setup, setup.question, table, records
        self.asked = np.zeros(count, bool)
        self.error = ""
        self.may_be_sent = False
        """Whether the user has agreed that its rows go to a server on another machine."""
        self.routes: list[tuple[str, str]] = []
        """Each routed checkpoint that was met, with the one that answered for it."""
        self.layouts: dict[str, TokenRow] = {}

        self.settled = np.zeros(count, bool)
        """The rows that are not waiting for an answer. A bad row has none, nor one that a server refused."""
        self.answer = np.full(count, NONE)
        self.top = np.zeros(count)
        self.cut = np.zeros(count, bool)
        self.bare: dict[int, str] = {}
        """By row, what a server said in place of probabilities."""
        self.cuts_known = True
        """False once a server has not said whether it cut a row."""
        self.escalated = np.zeros(count, bool)

        # These fill from the start, in the order of arrival, so that memory is taken only as it is needed.
        self._logits = np.empty((count, len(self.question.options)), np.float32)
        self._temperatures = np.empty(count)
        self._routes = np.empty(count, np.int16)
        self._rows = np.empty(count, np.int32)
        self._arrival = np.zeros(count, np.int32)
        self._arrived = self._decided = 0
        self._settings = setup.document

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(model for _, model in self.routes))

    def ask(self, models: Models, rows: Sequence[int], pause: Callable[[], None]) -> None:
        states: dict[int, State] = {}
        for row in rows:
            if not isinstance(state := self.table.state(self.records[row]), BadRow):
                states[row] = state
        document, ids = self.setup.document, self.setup.workflow_ids
        outcomes = models.outcomes(document, list(states.values()), [self.question], pause, all_ids=ids)
        for row, outcome in zip(states, outcomes, strict=True):
            if outcome.answers:
                self._add(row, outcome, models)
            else:
                self.bare[row] = outcome.bare[0].bare_note
        self.asked[rows] = True
        if not self._arrived and len(self.bare) > MOST_UNSCORED:
            raise ServerError(f"The table needs probabilities. {next(iter(self.bare.values()))}")

    def _add(self, row: int, outcome: Outcome, models: Models) -> None:
        answer, route, at = outcome.answers[0], (outcome.decision.model, outcome.model), self._arrived
        if route not in self.routes:
            self.routes.append(route)
            if prompter := models.backend(outcome.asked_model).prompter:
                asked = [answer.merged.deciding.request.question]
                self.layouts[outcome.model] = prompter.rows([""], asked, *self.setup.document.budgets)[0][0]
        self._logits[at], self._temperatures[at] = (
            answer.merged.logits,
            answer.merged.deciding.temperature.value,
        )
        self._routes[at], self._rows[at], self._arrival[row] = self.routes.index(route), row, at
        self.cut[row] = bool(answer.reading.state_cut)
        self.cuts_known &= answer.reading.state_cut is not None
        self._arrived += 1

    def decide(self, document: Document) -> None:
        """Bring the answers up to date, under the document's present thresholds and temperatures."""
        settings = self.setup.under_policy_of(document)
        if settings != self._settings:
            self._settings, self._decided = settings, 0
        self.settled = self.asked.copy()
        new = np.arange(self._decided, self._arrived)
        for route in set(self._routes[new].tolist()):
            some, policy = new[self._routes[new] == route], self._policy(route)
            probabilities = policy.probabilities_of_many(
                self._logits[some].astype(float), self._temperatures[some]
            )
            rows = self._rows[some]
            self.answer[rows], self.top[rows] = probabilities.argmax(axis=1), probabilities.max(axis=1)
            escalates = map(policy.escalates, self.top[rows].tolist(), self.cut[rows].tolist())
            self.escalated[rows] = list(map(bool, escalates))
        self._decided += len(new)

    def probabilities(self, row: int) -> list[float] | None:
        if self.answer[row] == NONE:
            return None
        at = self._arrival[row : row + 1]
        policy = self._policy(self._routes[at[0]])
        return list(policy.probabilities_of_many(self._logits[at].astype(float), self._temperatures[at])[0])

    def scored(self, row: int, example: Example) -> Scored:
        """For a row that has an answer and a label."""
        at, truth = self._arrival[row], example.truth[self.setup.id]
        logits, temperature = self._logits[at].astype(float), float(self._temperatures[at])
        cut = bool(self.cut[row]) if self.cuts_known or self.cut[row] else None
        return Scored(example, truth, logits, temperature, cut, *self.routes[self._routes[at]])

    def _policy(self, route: int) -> Policy:
        return self._settings.policy(self.question, self.routes[route][1])
