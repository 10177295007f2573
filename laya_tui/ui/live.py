"""Keep the answers, lint, cases and stability following the document, off the UI thread."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from textual.app import App
from textual.signal import Signal
from textual.timer import Timer

from laya_runtime.answer import Answer
from laya_runtime.checkpoints.catalog import STARTER
from laya_runtime.errors import InputError, LayaError
from laya_runtime.routing.decision import RouteDecision
from laya_runtime.specification.syntax import TextError
from laya_tui.answering.models import Models
from laya_tui.answering.outcome import Asker, DocumentOutcome, InTurn, answer_document, route_document
from laya_tui.answering.worker import Slot, Worker
from laya_tui.checks.cases import Check, CheckKey, check_cases
from laya_tui.checks.findings import Finding, by_severity
from laya_tui.checks.flips import flip_findings
from laya_tui.document.document import Document
from laya_tui.storage import history

if TYPE_CHECKING:  # only the worker runs these, and importing them here would delay the first paint
    from laya_runtime.tokens.prompt import Prompter
    from laya_tui.checks.stability import Stability

SLOW_MS = 400
_LATE_SECONDS = 0.2  # before bars dim: a quick answer should not make them flicker
_SETTLE_SECONDS = 0.35
_SEEN_SECONDS = 0.7  # changes count from the last answer that stood this long, not from mid-word
_REDRAW_SECONDS = 1.0
_HISTORY_SECONDS = 1.5
_RECENT_RUNS = 5
TYPING_PAUSE_SECONDS = 0.8


def typing_pause(models: Models) -> float:
    """Half-typed text is not sent to another machine: a request for one waits this long for another key."""
    return TYPING_PAUSE_SECONDS if models.leaves_this_machine else 0.0


class LiveAnswers:
    """Methods named `_work_…` run on the worker. They report back through `post`."""

    def __init__(
        self, app: App[Any], models: Models, complain: Callable[[LayaError], None], focused: Callable[[], str]
    ) -> None:
        """`focused` gives the id of the question that is answered first where runs are slow."""
        self.changed: Signal[None] = Signal(app, "live")
        self.worker = Worker(lambda error: self.post(_raise, error))
        self.decision: RouteDecision | None = None
        self.notice: str | None = None
        self.outcome: DocumentOutcome | None = None
        self.previous: DocumentOutcome | None = None
        """The bars show their change from this outcome."""
        self.arrived: dict[str, Answer] = {}
        """By id, the answers that a slow run has given so far."""
        self.error = ""
        self._findings: list[Finding] = []
        self.stability: dict[str, Stability] = {}
        self.checks: list[Check] = []
        self.baseline: dict[CheckKey, bool] = {}
        """Whether each check passed at the last open or save."""
        self.latencies: deque[float] = deque(maxlen=200)
        self.stale = False
        """Whether the bars are out of date, and so drawn dim."""
        self.is_blind = False
        """While this is set, nothing is asked, and no answer is kept for a pane to show."""
        self._app, self._models, self._complain, self._focused = app, models, complain, focused
        self._wanted: Document | None = None
        self._recorded: Document | None = None
        self._pending = self._is_row = False
        self._running = self._stability_is_watched = False
        self._shown_at = 0.0
        self._late_timer: Timer | None = None

    @property
    def findings(self) -> list[Finding]:
        flips = flip_findings(self.outcome.document, self.stability) if self.outcome else ()
        return by_severity([*self._findings, *flips])

    @property
    def answers_so_far(self) -> list[Answer]:
        """The last outcome's answers, with those of the run in progress in their place."""
        answers = {answer.id: answer for answer in self.outcome.final_answers} if self.outcome else {}
        if not (self.arrived and self._wanted):
            return list(answers.values())
        answers |= self.arrived
        return [answers[id] for id in self._wanted.ids if id in answers]

    @property
    def slow(self) -> bool:
        """Whether the last two runs were both slow."""
        return len(self.latencies) > 1 and min(self.latencies[-2], self.latencies[-1]) > SLOW_MS

    @property
    def activity(self) -> str:
        if remote := self._models.remote:
            if not (self._pending and self.stale):
                return ""
            return f"asking {remote.endpoint}…" if self._running else "waiting for a pause…"
        if not (self._pending and self.stale):
            return "slow here: answers come when you pause" if self.slow else ""
        resident = self._models.router.resident
        if any(agent.compiling for agent in resident.values()):
            return "compiling kernels, once…"
        if self.decision and (name := self._models.choose(self.decision)[0]) not in resident:
            return f"loading {name}…"
        return "slow here: waiting for a pause…" if self.slow and not self._running else "working…"

    def post(self, callback: Callable[..., object], *arguments: Any) -> None:
        """Run `callback` on the UI thread."""
        with suppress(RuntimeError):  # the app has closed
            self._app.call_later(callback, *arguments)

    def asker(self, outcome: DocumentOutcome) -> Asker:
        """Use this only on the worker, as it may load the model again."""
        return Asker(
            self._models.using(outcome.remote), outcome.asked_model, outcome.document, self.worker.pause
        )

    def request(self, document: Document, *, now: bool = False, is_row: bool = False) -> None:
        """A data row is kept out of the history, and its bars are not set against another row's."""
        self._is_row = is_row
        if self.is_blind:
            self._withhold()
            return
        if self._late_timer and not self._pending:
            self._late_timer.reset()
        self._wanted, self.arrived = document, {}
        self._pending, self._running = True, False
        self.worker.cancel(Slot.LINT, Slot.CASES, Slot.STABILITY, Slot.HISTORY)
        delay = min(self.latencies[-1] / 1e3, TYPING_PAUSE_SECONDS) if self.slow and not now else 0.0
        if not now:
            delay = max(delay, typing_pause(self._models))
        recent_ms = list(self.latencies)[-_RECENT_RUNS:]
        self.worker.submit(Slot.LIVE, partial(self._work_answer, document, recent_ms), delay)
        if self._late_timer is None:
            self._late_timer = self._app.set_interval(_LATE_SECONDS, self._running_late)

    def _withhold(self) -> None:
        self.worker.cancel(Slot.LIVE, Slot.VIEW, Slot.LINT, Slot.CASES, Slot.STABILITY, Slot.HISTORY)
        self._wanted = self.outcome = self.previous = None
        self.arrived, self.stability, self.error = {}, {}, ""
        self._pending = self.stale = False
        self.changed.publish(None)

    def use(self, models: Models, document: Document, *, is_row: bool) -> None:
        """Nothing that the earlier models were asked goes on, and nothing that they answered stays."""
        self._models, self.decision, self.error = models, None, ""
        self.worker.cancel(Slot.TABLE, Slot.ROWS_IN_VIEW)
        self.latencies.clear()
        self.start_over(document, is_row=is_row)

    @property
    def checks_stability(self) -> bool:
        """It takes several requests for each question, so on another machine it waits to be looked at."""
        return self._stability_is_watched or not self._models.leaves_this_machine

    def watch_stability(self, is_watched: bool) -> None:
        was_checked, self._stability_is_watched = self.checks_stability, is_watched
        if not self.checks_stability:
            self.worker.cancel(Slot.STABILITY)
        elif not was_checked and self.outcome and not self.stale and not self._pending:
            self.worker.submit(Slot.STABILITY, partial(self._work_stability, self.outcome))

    def start_over(self, document: Document, *, is_row: bool = False) -> None:
        self.outcome = self.previous = None
        self._findings, self.stability, self.checks, self.baseline = [], {}, [], {}
        self.request(document, now=True, is_row=is_row)
        self.changed.publish(None)

    def accept_cases(self) -> None:
        """From now on, fixed and broken count from the present results."""
        self.baseline = {check.key: check.passed for check in self.checks}
        self.changed.publish(None)

    def _running_late(self) -> None:
        if self._pending:
            self.stale = True
            self.changed.publish(None)
        elif self._late_timer:
            self._late_timer.stop()
            self._late_timer = None

    def _work_answer(self, document: Document, recent_ms: list[float]) -> None:
        model = document.model or ""
        try:
            decision = route_document(self._models, document)
            model = decision.model
            self.post(self._routed, decision, self._models.choose(decision)[1])
            # Before any run has been timed, only the starter is known to be quick.
            is_slow = (
                max(recent_ms) > SLOW_MS if recent_ms else self._models.answering_model(decision) != STARTER
            )
            in_turn = (
                InTurn(self._focused(), partial(self.post, self._arrived, document)) if is_slow else None
            )
            outcome = answer_document(self._models, document, decision, self.worker.pause, in_turn)
            self.post(self._answered, outcome)
        except LayaError as error:
            message = f"The state is not valid JSON. {error}" if isinstance(error, TextError) else str(error)
            self.post(self._failed, document, model, message)

    def _routed(self, decision: RouteDecision, notice: str | None) -> None:
        self.decision, self.notice, self._running = decision, notice, True

    def _arrived(self, document: Document, answer: Answer) -> None:
        if document is self._wanted:
            self.arrived[answer.id] = answer
            self.stale = True
            self.changed.publish(None)

    def _answered(self, outcome: DocumentOutcome) -> None:
        if outcome.remote != self._models.remote:
            return  # another server was pinned meanwhile
        newest = outcome.document is self._wanted
        if outcome.computed:
            self.latencies.append(outcome.timings.total_ms)
        if not newest and (self.slow or self.outcome is None):
            return  # a quick model's late answer still shows, so that bars move while a key is held
        self._choose_previous(outcome)
        before = {answer.id: answer for answer in self.outcome.answers} if self.outcome else {}
        unchanged = {answer.id for answer in outcome.answers if before.get(answer.id) == answer}
        self.stability = {id: found for id, found in self.stability.items() if id in unchanged}
        self.outcome, self.error, self.arrived = outcome, "", {}
        self.stale, self._pending = False, not newest
        if self._late_timer:
            self._late_timer.reset()
        if newest:
            self._check_when_settled(outcome)
        self.changed.publish(None)

    def _choose_previous(self, new: DocumentOutcome) -> None:
        """Decide which earlier outcome the bars count their changes from."""
        shown = self.outcome
        if shown is None or (shown.document, shown.model) != (new.document, new.model):
            if self.previous is None or time.monotonic() - self._shown_at > _SEEN_SECONDS:
                self.previous = shown
            self._shown_at = time.monotonic()
        if self._is_row and self.previous and self.previous.document.state_text != new.document.state_text:
            self.previous = None

    def _check_when_settled(self, outcome: DocumentOutcome) -> None:
        """The next edit cancels these, so they run only in a pause."""
        document, submit = outcome.document, self.worker.submit
        work_lint = partial(self._work_lint, document, outcome.decision.model, outcome.prompter)
        submit(Slot.LINT, work_lint, _SETTLE_SECONDS)
        submit(Slot.CASES, partial(self._work_cases, document), _SETTLE_SECONDS)
        if self.checks_stability:
            submit(Slot.STABILITY, partial(self._work_stability, outcome), _SETTLE_SECONDS)
        if not self._is_row:
            submit(Slot.HISTORY, partial(self._work_history, outcome), _HISTORY_SECONDS)

    def _failed(self, document: Document, model: str, message: str) -> None:
        if document is self._wanted:
            self.error, self.arrived, self.checks = message, {}, []
            self.stale, self._pending = True, False
            self.worker.submit(Slot.LINT, partial(self._work_lint, document, model, None))
            self.changed.publish(None)

    def _work_lint(self, document: Document, model: str, prompter: Prompter | None) -> None:
        from laya_tui.checks.lint import lint

        self.post(self._linted, document, lint(document, model, prompter))

    def _linted(self, document: Document, findings: list[Finding]) -> None:
        if document is self._wanted:
            self._findings = findings
            self.changed.publish(None)

    def _work_cases(self, document: Document) -> None:
        try:
            self.post(self._checked, document, list(check_cases(self._models, document, self.worker.pause)))
        except LayaError as error:
            self.post(self._checked, document, [])
            self.post(self._complain, InputError(f"The cases could not be checked. {error}"))

    def _checked(self, document: Document, checks: list[Check]) -> None:
        if document is self._wanted and (checks or self.checks):
            self.checks = checks
            self.baseline = {check.key: check.passed for check in checks} | self.baseline
            self.changed.publish(None)

    def _work_stability(self, outcome: DocumentOutcome) -> None:
        from laya_tui.checks.stability import stability

        found, shown = {}, time.monotonic()
        for answer in outcome.answers:
            # A variant may not fit where the question does; the question then simply has no range.
            with suppress(LayaError):
                found[answer.id] = stability(self.asker(outcome), answer)
            if answer is outcome.answers[-1] or time.monotonic() - shown > _REDRAW_SECONDS:
                self.post(self._stabilised, outcome, dict(found))
                shown = time.monotonic()

    def _stabilised(self, outcome: DocumentOutcome, found: dict[str, Stability]) -> None:
        if outcome is self.outcome:
            self.stability |= found
            self.changed.publish(None)

    def _work_history(self, outcome: DocumentOutcome) -> None:
        request = history.request_of(outcome.document)
        if outcome.answers and request != self._recorded:
            self._recorded = request
            try:
                history.record(outcome)
            except InputError:
                self.post(
                    self._complain, InputError("No history is being kept: its folder cannot be written.")
                )


def _raise(error: Exception) -> None:
    raise error
