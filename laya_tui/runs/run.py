"""A run holds one setup's answers to the rows of a sheet."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from laya_runtime.answer import Answer, cost
from laya_runtime.errors import LayaError, ServerError
from laya_runtime.kinds import Question
from laya_runtime.policy import Policy
from laya_runtime.routing.dispatch import Outcome
from laya_runtime.specification.settings import Settings
from laya_runtime.tokens.prompt import TokenRow
from laya_tui.data.arrays import NONE, Flags, Floats, Ints
from laya_tui.data.sheet import Sheet
from laya_tui.runs.setup import Setup

_MOST_UNMEASURED = 20


class Route(NamedTuple):
    routed: str
    model: str
    """The model that answered. It differs from the routed one where it stands in, or on a server."""
    source: str = ""
    """Under a file that has learned: "asked", "learned" or "both"."""
    fitted_on: tuple[str, ...] = ()
    """The checkpoints that a blend was fitted on, if `model` is not one of them."""

    @classmethod
    def of(cls, outcome: Outcome, answer: Answer) -> "Route":
        if answer.learning is None:
            return cls(outcome.decision.model, outcome.model)
        return cls(outcome.decision.model, outcome.model, answer.learning.source, answer.policy.fitted_on)

    @property
    def is_learned(self) -> bool:
        return self.source in ("learned", "both")

    def policy(self, question: Question, settings: Settings) -> Policy:
        """A learned answer is final, so no bias or temperature applies to it."""
        if self.source == "learned":
            return Policy(threshold=settings.thresholds.get(str(question.id)))
        policy = settings.policy(question, self.model)
        if self.source == "both":
            return replace(policy, bias=None, temperature=None)
        return replace(policy, fitted_on=self.fitted_on) if self.fitted_on else policy


@dataclass(frozen=True)
class Batch:
    """What one step of the filling loop adds to a run."""

    rows: Sequence[int] = ()
    """All that were taken up, including the bad ones."""
    answers: Sequence[tuple[int, Route, Answer]] = ()
    layouts: Mapping[str, TokenRow] = field(default_factory=dict)
    seconds: float = 0.0
    computed: float = 0.0
    """The share of the passes that were run, as opposed to found in a cache."""
    error: LayaError | None = None

    @cached_property
    def tokens(self) -> Counter[str]:
        """The tokens that each model read. Where a server counts none, its passes stand in for them."""
        tokens: Counter[str] = Counter()
        for _, route, answer in self.answers:
            if route.source != "learned":
                tokens[route.model] += answer.reading.input_tokens or len(answer.passes)
        return tokens


class Run:
    """It keeps logits, so any bias, temperature or threshold can be applied with no new pass.

    Only the thread that owns a run may call `add` and `answers`. Others are given the `Answers`.
    """

    def __init__(self, setup: Setup, sheet: Sheet) -> None:
        count = len(sheet)
        self.setup, self.question, self.sheet = setup, setup.question, sheet
        self.asked = np.zeros(count, bool)
        self.error: LayaError | None = None
        self.routes: list[Route] = []
        self.layouts: dict[str, TokenRow] = {}
        """A token row from each checkpoint, which shows what the token budget does to the question."""
        self.unmeasured: dict[int, Answer] = {}
        """By row, the answers that a server refused, or gave without probabilities."""
        self.cuts_known = True
        """False once a server has not said whether it cut a state."""
        self.tokens: Counter[str] = Counter()
        self.tokens_known = True
        self.seconds = 0.0
        self.cost: float | None = None

        # These fill from the start, in the order of arrival, so that memory is taken only as it is needed.
        # What has been written never changes.
        self._logits = np.empty((count, len(self.question.options)), np.float32)
        self._temperatures = np.empty(count)
        self._rows = np.empty(count, np.int32)
        self._arrived = 0
        self._place = np.empty(count, np.int32)
        self._route = np.full(count, NONE, np.int16)
        self._cut = np.zeros(count, bool)
        self._unfamiliar = np.zeros(count, bool)
        self._latest: tuple[Answers, int] | None = None

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(route.model for route in self.routes))

    @property
    def arrived(self) -> Ints:
        """The rows that have been measured, the earliest first."""
        return self._rows[: self._arrived]

    def add(self, batch: Batch) -> None:
        self.error = batch.error
        self.layouts |= batch.layouts
        self.seconds += batch.seconds
        self.tokens += batch.tokens
        if (paid := cost([answer for _, _, answer in batch.answers])) is not None:
            self.cost = (self.cost or 0) + paid
        for row, route, answer in batch.answers:
            if not self.asked[row]:
                self._add_answer(row, route, answer)
        self.asked[list(batch.rows)] = True

    def _add_answer(self, row: int, route: Route, answer: Answer) -> None:
        if route not in self.routes:
            self.routes.append(route)
        self._route[row] = self.routes.index(route)
        self._unfamiliar[row] = answer.is_unfamiliar
        self.tokens_known &= answer.reading.input_tokens > 0 or route.source == "learned"
        if answer.lacks_probabilities:
            self.unmeasured[row] = answer
            return
        at, cut = self._arrived, answer.reading.state_cut
        if route.is_learned:
            self._logits[at], self._temperatures[at] = np.log(np.maximum(answer.probabilities, 1e-30)), 1
        else:
            self._logits[at] = answer.merged.logits
            self._temperatures[at] = answer.merged.deciding.temperature.value
        self._rows[at], self._place[row], self._cut[row] = row, at, bool(cut)
        self.cuts_known &= cut is not None
        self._arrived += 1

    def check_measurable(self, *, is_whole: bool = False) -> None:
        """Raise the run's error, or one if a server has given no probabilities at all."""
        if self.error:
            raise self.error
        if not self._arrived and len(self.unmeasured) > (0 if is_whole else _MOST_UNMEASURED):
            note = next(iter(self.unmeasured.values())).server_note
            raise ServerError(f"{self.question.id} cannot be measured without probabilities. {note}")

    def answers(self, settings: Settings) -> "Answers":
        """The answers so far, under the bias, temperature and threshold of `settings`."""
        policies = tuple(route.policy(self.question, settings) for route in self.routes)
        latest, decided = self._latest or (None, 0)
        if latest and latest.policies == policies[: len(latest.policies)]:
            if np.array_equal(latest.asked, self.asked):
                return latest
            option, top, escalated = latest.option.copy(), latest.top.copy(), latest.escalated.copy()
        else:
            count, decided = len(self.asked), 0
            option, top, escalated = (
                np.full(count, NONE, np.int16),
                np.full(count, np.nan),
                np.zeros(count, bool),
            )

        route, cut, unfamiliar = self._route.copy(), self._cut.copy(), self._unfamiliar.copy()
        answers = Answers(
            self,
            tuple(self.routes),
            policies,
            route,
            self.asked.copy(),
            option,
            top,
            cut,
            unfamiliar,
            escalated,
        )
        new = self._rows[decided : self._arrived]
        probabilities = answers.probabilities(new)
        option[new], top[new] = probabilities.argmax(axis=1), probabilities.max(axis=1)
        for policy, some in answers.by_policy(new):
            escalated[new[some]] = policy.escalates_many(top[new[some]], answers.is_unreliable[new[some]])
        for row, answer in self.unmeasured.items():
            option[row] = NONE if answer.refusal else answer.winner
            escalated[row] = policies[route[row]].may_escalate
        self._latest = answers, self._arrived
        return answers

    def logits(self, rows: Ints) -> Floats:
        """For rows that have been measured: the logits before any bias or temperature."""
        return self._logits[self._place[rows]].astype(float)

    def own_temperatures(self, rows: Ints) -> Floats:
        return self._temperatures[self._place[rows]]


@dataclass(frozen=True, eq=False)
class Answers:
    """A run at one moment. Each array has a place for every row, and none of them changes."""

    run: Run
    routes: tuple[Route, ...]
    policies: tuple[Policy, ...]
    """One for each of `routes`."""
    route: Ints
    asked: Flags
    """The rows that are not waiting. A bad row has no answer, and nor has one that a server refused."""
    option: Ints
    top: Floats
    """The answer's probability, or NaN if it has none."""
    cut: Flags
    unfamiliar: Flags
    """The rows that are unlike all that the question has learned from."""
    escalated: Flags

    @property
    def question(self) -> Question:
        return self.run.question

    @cached_property
    def is_measured(self) -> Flags:
        return ~np.isnan(self.top)

    @cached_property
    def is_unreliable(self) -> Flags:
        """The rows that any threshold escalates."""
        return self.cut | self.unfamiliar

    @property
    def is_learned(self) -> bool:
        """Whether labels had a part in any of the answers."""
        used = np.unique(self.route[self.route != NONE]).tolist()
        return any(self.routes[at].is_learned for at in used)

    @property
    def may_escalate(self) -> bool:
        return any(policy.may_escalate for policy in self.policies)

    @cached_property
    def counts(self) -> list[tuple[int, int]]:
        """Each option with the number of rows that have it as their answer, the commonest first."""
        counts = np.bincount(self.option[self.is_measured], minlength=len(self.question.options))
        return sorted(enumerate(counts.tolist()), key=lambda pair: -pair[1])

    def by_model(self, model: str) -> Flags:
        return np.isin(self.route, [at for at, route in enumerate(self.routes) if route.model == model])

    def by_policy(self, rows: Ints) -> Iterator[tuple[Policy, Flags]]:
        """Each policy, with which of the rows it decides."""
        return ((policy, self.route[rows] == at) for at, policy in enumerate(self.policies))

    def biased_logits(self, rows: Ints) -> Floats:
        logits = self.run.logits(rows)
        for policy, some in self.by_policy(rows):
            logits[some] = policy.biased(logits[some])
        return logits

    def probabilities(self, rows: Ints) -> Floats:
        """For rows that have been measured."""
        values, own = self.run.logits(rows), self.run.own_temperatures(rows)
        for policy, some in self.by_policy(rows):
            values[some] = policy.probabilities_of_many(values[some], own[some])
        return values

    def probabilities_of(self, row: int) -> list[float] | None:
        return self.probabilities(np.array([row]))[0].tolist() if self.is_measured[row] else None
