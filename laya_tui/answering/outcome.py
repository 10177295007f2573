"""Answer the document that is being edited. A question that cannot be asked holds up no other."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from laya_runtime.answer import Answer
from laya_runtime.backends.backend import Meter, Timings
from laya_runtime.errors import InputError, ServerError
from laya_runtime.kinds import Question
from laya_runtime.questions import State, state_text
from laya_runtime.routing.decision import RouteDecision
from laya_runtime.routing.dispatch import Outcome
from laya_tui.answering.models import Models
from laya_tui.document.document import Document

if TYPE_CHECKING:
    from laya_runtime.tokens.prompt import Prompter


@dataclass(frozen=True)
class DocumentOutcome(Outcome):
    """It holds no backend, so unloading a model frees its memory."""

    document: Document
    engine: str
    dtype: str
    prompter: Prompter | None
    errors: Mapping[str, str]
    """By id, the valid questions that do not fit the budget."""
    timings: Timings
    computed: int
    """The passes that were run, as opposed to remembered."""
    with_learning: Mapping[str, Answer]
    """By id, the answers that labels had a part in. Those in `answers` come from asking alone."""

    @property
    def final_answers(self) -> list[Answer]:
        """As the saved file would give them, but with a labelled row's own label left out."""
        return [self.with_learning.get(answer.id, answer) for answer in self.answers]

    @property
    def passes(self) -> int:
        return sum(len(answer.passes) for answer in self.all_answers)


@dataclass(frozen=True)
class Asker:
    """Puts other states and questions to the model that answered a document, under the same settings."""

    models: Models
    model: str
    document: Document
    pause: Callable[[], None] = lambda: None

    def ask(self, state: State, questions: Sequence[Question]) -> list[Answer]:
        """Each answer has probabilities."""
        self.pause()
        answers = self.models.ask(self.model, self.document, [state], questions, self.pause)[0]
        if lacking := next((answer for answer in answers if answer.lacks_probabilities), None):
            raise ServerError(lacking.server_note)
        return answers


@dataclass(frozen=True)
class InTurn:
    """Asks for the questions to be answered one at a time, so that each can be shown as it arrives."""

    first: str
    """The id of the question to begin with."""
    arrived: Callable[[Answer], None]


def route_document(models: Models, document: Document) -> RouteDecision:
    return models.route(document, document.state, document.ids)


def answer_document(
    models: Models,
    document: Document,
    decision: RouteDecision,
    pause: Callable[[], None] | None = None,
    in_turn: InTurn | None = None,
) -> DocumentOutcome:
    model = models.answering_model(decision)
    backend = models.backend(model)
    started, meter, errors = time.perf_counter(), Meter(), {}
    with_learning: dict[str, Answer] = {}

    def ask(questions: Sequence[Question]) -> list[Answer]:
        asked = models.ask(model, document, [document.state], questions, pause, meter)[0]
        if document.learned:
            finals = models.answer(model, document, [document.state], questions, pause, left_out=True)[0]
            for answer, final in zip(asked, finals, strict=True):
                if final.learning and final.learning.learned:
                    learning = final.learning._replace(asked=answer.probabilities)
                    with_learning[answer.id] = final._replace(learning=learning)
        return asked

    def ask_each(turns: InTurn) -> list[Answer]:
        found = {}
        for question in sorted(document.questions, key=lambda each: str(each.id) != turns.first):
            if pause:
                pause()
            try:
                (found[question.id],) = ask([question])
                turns.arrived(with_learning.get(str(question.id), found[question.id]))
            except InputError as error:
                errors[str(question.id)] = str(error)
        return [found[each.id] for each in document.questions if each.id in found]

    state_text(document.state)  # a bad state or budget is no one question's fault
    if backend.prompter:
        backend.prompter.rows([], [], *document.budgets)
    # A server answers all the questions in one round trip, so asking it in turn would only be slower.
    if in_turn and backend.prompter:
        answers = ask_each(in_turn)
    else:
        try:
            answers = ask(document.questions)
        except InputError:
            answers = ask_each(InTurn("", lambda answer: None))
    return DocumentOutcome(
        **vars(models.outcome(decision, model, answers)),
        document=document,
        engine=backend.engine,
        dtype=backend.dtype,
        prompter=backend.prompter,
        errors=errors,
        timings=Timings.of(meter, time.perf_counter() - started),
        computed=meter.computed,
        with_learning=with_learning,
    )
