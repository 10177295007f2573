"""Run questions over examples, keeping what a report needs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from laya_runtime.answer import Answer
from laya_runtime.errors import ServerError
from laya_runtime.kinds import Question
from laya_runtime.routing.dispatch import BATCH_STATES
from laya_runtime.tokens.prompt import TokenRow
from laya_tui.answering.models import Models
from laya_tui.data.examples import Example
from laya_tui.data.own_questions import ask_each
from laya_tui.document.document import Document
from laya_tui.evaluation.metrics import Floats

MOST_UNSCORED = 20
"""A run ends early if a server has given no probabilities for more rows than this, and for every one."""


@dataclass(frozen=True, slots=True)
class Scored:
    """What is kept of one answer to one example."""

    example: Example
    truth: int
    logits: Floats
    """In the caller's order, before any bias or temperature."""
    temperature: float
    """The checkpoint's own."""
    cut: bool | None
    """None where a server did not say."""
    route: str
    model: str

    @classmethod
    def of(cls, example: Example, answer: Answer, route: str, model: str) -> "Scored":
        logits, temperature = np.array(answer.merged.logits), answer.merged.deciding.temperature.value
        cut = answer.reading.state_cut
        return cls(example, example.truth[answer.id], logits, temperature, cut, route, model)


@dataclass
class Tally:
    """One question's results so far."""

    question: Question
    scored: list[Scored] = field(default_factory=list)
    layouts: dict[str, TokenRow] = field(default_factory=dict)
    """A token row from each checkpoint, which shows what the token budget does to the question there."""
    unscored: dict[int, str] = field(default_factory=dict)
    """By line, why a server's answer cannot be measured."""


def evaluate(
    models: Models,
    document: Document,
    examples: Sequence[Example],
    tallies: Sequence[Tally],
    pause: Callable[[], None] | None = None,
    batch: int = BATCH_STATES,
) -> Iterator[int]:
    """Add to the tallies, yielding how many examples are done. Stopping early leaves them usable."""
    by_id = {str(tally.question.id): tally for tally in tallies}
    questions = tuple(tally.question for tally in tallies)
    ask = partial(models.outcomes, document, pause=pause, all_ids=document.ids or None)
    for start in range(0, len(examples), batch):
        if pause:
            pause()
        some = examples[start : start + batch]
        results = ask_each(ask, [(example.state, example.own_questions or questions) for example in some])
        for example, result in zip(some, results, strict=True):
            for answer in result.answers:
                if answer.id in example.truth:
                    tally = by_id[answer.id]
                    tally.scored.append(Scored.of(example, answer, result.decision.model, result.model))
                    if result.model not in tally.layouts:
                        _keep_layout(tally, models, result.model, document, answer)
            for answer in result.bare:
                if answer.id in example.truth:
                    by_id[answer.id].unscored[example.line] = answer.bare_note
        _check_measurable(tallies, MOST_UNSCORED if start + batch < len(examples) else 0)
        yield start + len(some)


def _check_measurable(tallies: Sequence[Tally], allowed: int) -> None:
    for tally in tallies:
        if not tally.scored and len(tally.unscored) > allowed:
            note = next(iter(tally.unscored.values()))
            raise ServerError(f"{tally.question.id} cannot be measured without probabilities. {note}")


def _keep_layout(tally: Tally, models: Models, model: str, document: Document, answer: Answer) -> None:
    """A reply from the cache has no token row, so it is laid out again. A server's tokens cannot be seen."""
    deciding = answer.merged.deciding
    if deciding.token_row:
        tally.layouts[model] = deciding.token_row
    elif prompter := models.backend(model).prompter:
        state, question, _ = deciding.request
        ((tally.layouts[model],),) = prompter.rows([state], [question], *document.budgets)
