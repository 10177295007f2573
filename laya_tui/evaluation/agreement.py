"""Put the same rows to this machine and to a server, and find where they decide differently."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from laya_runtime.answer import Answer, cost
from laya_runtime.kinds import PLACES
from laya_runtime.questions import State, state_text
from laya_runtime.routing.dispatch import Outcome
from laya_tui.answering.models import Models
from laya_tui.document.document import Document

VERSION = 1
_ROWS_AT_ONCE = 32
_KEPT_CHARACTERS = 200


@dataclass
class Side:
    """One of the two that are compared, and what it has spent so far."""

    models: Models
    document: Document
    answered_by: dict[str, None] = field(default_factory=dict)
    """The names of the models, in the order in which they first answered."""
    seconds: float = 0.0
    tokens: int = 0
    cost: float | None = None

    def __post_init__(self) -> None:
        self.models = self.models.afresh()

    @property
    def place(self) -> str:
        return str(self.models.remote.endpoint) if self.models.remote else "this machine"

    def answer(self, states: Sequence[State], pause: Callable[[], None]) -> list[Outcome]:
        """The time counts neither the loading of a checkpoint nor other work done during `pause`."""
        models, document = self.models, self.document
        for name in {models.answering_model(models.route(document, each, document.ids)) for each in states}:
            models.backend(name)

        started = time.perf_counter()

        def untimed_pause() -> None:
            nonlocal started
            before = time.perf_counter()
            pause()
            started += time.perf_counter() - before

        outcomes = models.outcomes(document, states, document.questions, untimed_pause)
        self.seconds += time.perf_counter() - started
        answers = [answer for outcome in outcomes for answer in (*outcome.answers, *outcome.bare)]
        self.answered_by |= dict.fromkeys(outcome.model for outcome in outcomes)
        self.tokens += sum(answer.reading.input_tokens for answer in answers)
        if (paid := cost(answers)) is not None:
            self.cost = (self.cost or 0) + paid
        return outcomes


@dataclass(frozen=True)
class Verdict:
    label: str | None
    """None if the server refused."""
    probability: float | None
    """None if the server gave none."""
    escalate: bool | None

    @classmethod
    def of(cls, answer: Answer) -> "Verdict":
        label = None if answer.refusal else answer.question.answer_label(answer.winner)
        return cls(label, None if answer.is_bare else round(answer.top, PLACES), answer.escalate)


@dataclass(frozen=True)
class Disagreement:
    line: int
    text: str
    """The start of the state."""
    local: Verdict
    server: Verdict


@dataclass
class QuestionAgreement:
    disagreements: list[Disagreement] = field(default_factory=list)
    largest_gap: float | None = None
    """The most that any option's probability differed by. None if the server gave no probabilities."""


@dataclass
class Agreement:
    local: Side
    server: Side
    rows: int = 0
    questions: dict[str, QuestionAgreement] = field(default_factory=dict)

    @property
    def disagreeing_rows(self) -> int:
        return len({each.line for question in self.questions.values() for each in question.disagreements})

    def add_rows(
        self, rows: Iterable[tuple[int, State]], pause: Callable[[], None] = lambda: None
    ) -> Iterator[int]:
        """Ask both about each state, given with its line. It yields how many rows are done."""
        unread = iter(rows)
        while some := list(islice(unread, _ROWS_AT_ONCE)):
            states = [state for _, state in some]
            # The server goes first, so that its failure leaves nothing half counted.
            served = self.server.answer(states, pause)
            local = self.local.answer(states, pause)
            for (line, state), ours, theirs in zip(some, local, served, strict=True):
                by_id = {answer.id: answer for answer in (*theirs.answers, *theirs.bare)}
                for answer in ours.answers:
                    self._add(line, state, answer, by_id[answer.id])
            self.rows += len(some)
            yield self.rows

    def _add(self, line: int, state: State, ours: Answer, theirs: Answer) -> None:
        question = self.questions.setdefault(ours.id, QuestionAgreement())
        local, server = Verdict.of(ours), Verdict.of(theirs)
        if (local.label, local.escalate) != (server.label, server.escalate):
            text = state_text(state)[:_KEPT_CHARACTERS]
            question.disagreements.append(Disagreement(line, text, local, server))
        if not theirs.is_bare:
            gap = max(abs(a - b) for a, b in zip(ours.probabilities, theirs.probabilities, strict=True))
            question.largest_gap = max(round(gap, PLACES), question.largest_gap or 0.0)


def as_json(agreement: Agreement) -> dict[str, Any]:
    def side_json(side: Side) -> dict[str, Any]:
        return {
            "models": list(side.answered_by),
            "ms_per_row": round(1e3 * side.seconds / agreement.rows, 2),
            "input_tokens": side.tokens or None,
            "cost": side.cost,
        }

    def question_json(question: QuestionAgreement) -> dict[str, Any]:
        listed = [
            {"line": each.line, "local": vars(each.local), "server": vars(each.server)}
            for each in question.disagreements
        ]
        return {"largest_gap": question.largest_gap, "disagreements": listed}

    return {
        "version": VERSION,
        "rows": agreement.rows,
        "disagreeing_rows": agreement.disagreeing_rows,
        "local": side_json(agreement.local),
        "server": side_json(agreement.server),
        "questions": {id: question_json(question) for id, question in agreement.questions.items()},
    }
