"""The changes that are worth trying. Each stage offers some alternatives, of which at most one is kept."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

from laya_runtime.backends.backend import Backend
from laya_runtime.kinds import Question
from laya_runtime.methods.combining import first_round
from laya_runtime.methods.method import Method
from laya_runtime.methods.spelling import in_words
from laya_runtime.specification.settings import Wording
from laya_runtime.tokens.prompt import INSTRUCTION_RESERVE, OPTION_TOKENS, Prompter
from laya_tui.data.rows import BadRow
from laya_tui.document.document import Document
from laya_tui.runs.score import Score
from laya_tui.tuning.wordings import with_wording

_GROUP_SIZES = (5, 10, 20)
_NEUTRAL_LABELS = {"false": "A", "true": "B"}
_BUDGET_STEP = 32
_MOST_GROWTH = 4
"""A budget is raised to at most this many times the checkpoint's own."""


@dataclass(frozen=True)
class Change:
    name: str
    apply: Callable[[Document], Document]


@dataclass(frozen=True)
class Situation:
    """A question as the search has it so far."""

    document: Document
    score: Score
    """On the search rows that it has answered."""
    backend: Backend
    """The backend that answers most of the rows."""
    wordings: Sequence[tuple[str, Wording]]
    """The other wordings, each with its name in the report."""
    checkpoints: Sequence[str]

    @property
    def question(self) -> Question:
        return self.score.question

    @property
    def id(self) -> str:
        return str(self.question.id)

    @property
    def method(self) -> Method:
        return self.document.method(self.question)

    def with_method(self, name: str, **changes: Any) -> Change:
        return Change(name, lambda document: document.with_method(self.id, **changes))

    def with_wording(self, name: str, wording: Wording) -> Change:
        return Change(name, partial(with_wording, id=self.id, wording=wording))


Offer: TypeAlias = Callable[[Situation], Iterator[Change]]


@dataclass(frozen=True)
class Stage:
    name: str
    """It follows "trying" in the progress line."""
    for_question: Offer | None = None
    """It offers changes that touch one question."""
    for_file: Offer | None = None
    """It offers changes to a key that holds for the whole file."""


def _checkpoints(now: Situation) -> Iterator[Change]:
    for name in now.checkpoints:
        if now.score.models != [name]:
            yield Change(f"model: {name}", partial(replace, model=name))


def _tournaments(now: Situation) -> Iterator[Change]:
    if now.question.type != "choice":
        return
    for size in _GROUP_SIZES:
        if size < len(now.question.options) and size != now.method.tournament:
            yield now.with_method(f"tournament: {size}", tournament=size)
    if now.method.tournament:
        yield now.with_method("no tournament", tournament=None)


def _room_for_options(now: Situation) -> Iterator[Change]:
    """Raise both budgets alike, so that the state keeps its room."""
    if (prompter := now.backend.prompter) is None:
        return
    config = prompter.config
    head, whole = now.document.head_max_len or config.head_max_len, now.document.max_len or config.max_len
    needed = max(_head_tokens(prompter, group) for group in first_round(now.question, now.method))
    more = min(_rounded_up(needed - head), _most_tokens(prompter) - whole)
    if more > 0:
        budgets = {"head_max_len": head + more, "max_len": whole + more}
        yield Change(f"head_max_len: {head + more}, max_len: {whole + more}", partial(_with_budgets, budgets))


def _windows(now: Situation) -> Iterator[Change]:
    if now.method.windows:
        yield now.with_method("no windows", windows=False)
    elif _longest_cut_state(now):
        yield now.with_method("windows: true", windows=True)


def _room_for_state(now: Situation) -> Iterator[Change]:
    prompter = now.backend.prompter
    if prompter and (longest := _longest_cut_state(now)):
        whole = now.document.max_len or prompter.config.max_len
        wanted = longest + (now.document.head_max_len or prompter.config.head_max_len) + _BUDGET_STEP
        raised = min(_rounded_up(wanted), _most_tokens(prompter))
        if raised > whole:
            yield Change(f"max_len: {raised}", partial(_with_budgets, {"max_len": raised}))


def _wordings(now: Situation) -> Iterator[Change]:
    for name, wording in now.wordings:
        yield now.with_wording(name, wording)


def _spelling(now: Situation) -> Iterator[Change]:
    if now.method.spelling:
        yield now.with_method("labels as written", spelling=None)
    elif now.question.type == "choice" and in_words(now.question) != now.question:
        yield now.with_method("spelling: words", spelling="words")


def _descriptions(now: Situation) -> Iterator[Change]:
    question = now.question
    if question.type != "score" and any(option.description for option in question.options):
        labels = [option.label for option in question.options] if question.type == "choice" else None
        yield now.with_wording("no descriptions", {"criteria": labels})


def _noul_labels(now: Situation) -> Iterator[Change]:
    if now.question.type == "noul":
        yield now.with_wording("neutral labels A and B", {"labels": _NEUTRAL_LABELS})
        yield now.with_wording("labels false and true", {"labels": None})


def _with_budgets(budgets: dict[str, Any], document: Document) -> Document:
    return replace(document, **budgets)


def _head_tokens(prompter: Prompter, question: Question) -> int:
    """The budget at which neither the instruction nor an option is cut for lack of room."""
    encode = prompter.tokenizer.encode
    options = sum(1 + min(len(encode(f" {option.text}")), OPTION_TOKENS) for option in question.options)
    return options + max(
        len(encode(f"{question.type} question: {question.instructions}")), INSTRUCTION_RESERVE
    )


def _rounded_up(tokens: int) -> int:
    return _BUDGET_STEP * math.ceil(tokens / _BUDGET_STEP)


def _most_tokens(prompter: Prompter) -> int:
    return min(prompter.config.positions, _MOST_GROWTH * prompter.config.max_len)


def _longest_cut_state(now: Situation) -> int:
    """In tokens, or 0. A server may not say what it cut, so its states are held against its room."""
    backend, score, sheet = now.backend, now.score, now.score.labels.sheet
    cut = score.rows[score.answers.cut[score.rows]]
    states = (sheet.state(sheet.rows[row]) for row in (cut if backend.prompter else score.rows))
    longest = max((backend.count_tokens(each) for each in states if not isinstance(each, BadRow)), default=0)
    if backend.prompter or len(cut):
        return longest
    room = backend.room_for_state(first_round(now.question, now.method)[0], now.document.budgets)
    return longest if longest > room else 0


STAGES = (
    Stage("other checkpoints", for_file=_checkpoints),
    Stage("tournaments and larger budgets", _tournaments, _room_for_options),
    Stage("windows and a larger budget", _windows, _room_for_state),
    Stage("other wordings", _wordings),
    Stage("another spelling of the labels", _spelling),
    Stage("the options without their descriptions", _descriptions),
    Stage("other names for true and false", _noul_labels),
)
"""What is cut is mended first, as no wording can help while the model does not read it."""
