"""Ask each way about each row at most once, and keep the logits and what they cost."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from laya_runtime.answer import Answer
from laya_runtime.backends.backend import Meter
from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.routing.decision import RouteDecision
from laya_runtime.routing.dispatch import BATCH_STATES, Dispatcher
from laya_tui.data.examples import Example
from laya_tui.document.document import Document
from laya_tui.evaluation.scoring import Scored
from laya_tui.tuning.clock import Clock

_STEP_SECONDS = 0.5
"""Rows are asked in steps of about this length, so that a stop or a deadline is noticed soon."""


@dataclass(frozen=True)
class Cost:
    """What one row costs."""

    tokens: float
    milliseconds: float | None
    """None where every answer came from a cache, so that nothing was timed."""


@dataclass(eq=False)
class Trial:
    """One way of asking one question. Documents that differ only in their policy share a trial."""

    document: Document
    question: Question
    answers: dict[int, Scored] = field(default_factory=dict)
    """They are keyed by the row's line."""
    tokens: Counter[str] = field(default_factory=Counter)
    """The tokens that each checkpoint has read for those answers."""
    error: InputError | None = None
    """Why it cannot be asked, as when its options do not fit."""
    rows_per_step: int = 1

    @property
    def tokens_per_row(self) -> float:
        return self.tokens.total() / max(len(self.answers), 1)

    def known(self, rows: Sequence[Example]) -> list[Scored]:
        """The answers to the first of these rows, as far as they go without a gap."""
        return [self.answers[row.line] for row in takewhile(lambda row: row.line in self.answers, rows)]


class Trials:
    def __init__(self, models: Dispatcher, clock: Clock) -> None:
        self.models, self.clock = models, clock
        self._trials: dict[object, Trial] = {}
        self._routes: dict[tuple[str | None, int], RouteDecision] = {}
        self._timed_seconds: dict[str, float] = defaultdict(float)
        self._timed_tokens: dict[str, float] = defaultdict(float)

    def of(self, document: Document, id: str) -> Trial:
        question = question_of(document, id)
        method = repr(replace(document.method(question), bias={}))
        return self._trials.setdefault(
            (question, method, document.model, document.budgets), Trial(document, question)
        )

    def ask(self, trials: Sequence[Trial], rows: Sequence[Example]) -> None:
        """The trials advance together, so that they have rows in common if time runs out."""
        done = 0
        while done < len(rows) and (working := [trial for trial in trials if not trial.error]):
            step = rows[done : done + min(trial.rows_per_step for trial in working)]
            for trial in working:
                if missing := [row for row in step if row.line not in trial.answers]:
                    self.clock.tick()
                    try:
                        self._ask(trial, missing)
                    except InputError as error:
                        trial.error = error
            done += len(step)

    def cost(self, trial: Trial) -> Cost:
        """Cached passes take no time, so the time is worked out from tokens and each checkpoint's pace."""
        if not trial.answers or not all(self._timed_tokens[model] for model in trial.tokens):
            return Cost(trial.tokens_per_row, None)
        seconds = sum(
            tokens * self._timed_seconds[model] / self._timed_tokens[model]
            for model, tokens in trial.tokens.items()
        )
        return Cost(trial.tokens_per_row, 1e3 * seconds / len(trial.answers))

    def _ask(self, trial: Trial, rows: Sequence[Example]) -> None:
        document, by_model = trial.document, defaultdict(list)
        for row in rows:
            by_model[self.models.answering_model(self._route(document, row))].append(row)
        spent = 0.0
        for model, some in by_model.items():
            self.models.backend(model)  # loading it is no part of a row's cost
            started, meter = time.monotonic() - self.clock.paused, Meter()
            states = [row.state for row in some]
            asked = self.models.ask(model, document, states, [trial.question], self.clock.tick, meter)
            seconds = time.monotonic() - self.clock.paused - started
            answers = [answer for (answer,) in asked]
            for row, answer in zip(some, answers, strict=True):
                if answer.is_bare:
                    raise InputError(f"Tuning needs probabilities for line {row.line}. {answer.bare_note}")
                route = self._route(document, row)
                answered_by = self.models.outcome(route, model, [answer]).model
                trial.answers[row.line] = Scored.of(row, answer, route.model, answered_by)
            self._account(trial, model, answers, seconds, meter)
            spent += seconds
        rows_in_time = int(_STEP_SECONDS * len(rows) / max(spent, 1e-6))
        trial.rows_per_step = max(1, min(rows_in_time, 4 * trial.rows_per_step, BATCH_STATES))

    def _account(self, trial: Trial, model: str, answers: list[Answer], seconds: float, meter: Meter) -> None:
        # A server may count no tokens, and then its passes stand in for them.
        tokens = sum(answer.reading.input_tokens or len(answer.passes) for answer in answers)
        trial.tokens[model] += tokens
        computed = tokens * meter.computed / sum(len(answer.passes) for answer in answers)
        self.clock.count(tokens, computed, seconds)
        if computed:
            self._timed_seconds[model] += seconds
            self._timed_tokens[model] += computed

    def _route(self, document: Document, row: Example) -> RouteDecision:
        """Of the settings that steer the router, tuning changes only the model."""
        key = document.model, row.line
        if key not in self._routes:
            self._routes[key] = self.models.route(document, row.state, document.ids)
        return self._routes[key]


def question_of(document: Document, id: str) -> Question:
    return next(question for question in document.questions if str(question.id) == id)
