"""Turn requests into calls: the JSON bodies that go to a server, each within its limits."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from laya_runtime.backends.backend import Budgets, Request
from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.questions import State, state_text
from laya_runtime.values import without_surrogates

T = TypeVar("T")

# The limits of Laya's own server. A server with lower ones rejects a call, which is then halved.
MAX_QUESTIONS = 64
MAX_OPTIONS = 512
_MAX_BATCH_CHARACTERS = 400_000  # under 2 MiB in any script
MAX_BATCH_PASSES = 64
"""A server that computes one call at a time keeps the next keystroke waiting for this many at most."""
LAYAS_QUESTION_FIELDS = ("labels", "option_order")


@dataclass(frozen=True)
class Call:
    """Every question about every state. With several states it goes to the batch route."""

    states: Sequence[State]
    questions: Sequence[Question]
    places: Sequence[Sequence[int]]
    """For each state and question, the place of its request among those that were asked."""

    @cached_property
    def ids(self) -> list[str]:
        """A method asks one question in several ways, and each needs an id of its own."""
        ids: list[str] = []
        for question in self.questions:
            id, number = without_surrogates(str(question.id)), 1
            while id in ids:
                number += 1
                id = without_surrogates(f"{question.id}_{number}")
            ids.append(id)
        return ids

    def body(self, model: str, budgets: Budgets, left_out: Collection[str] = ()) -> bytes:
        """`left_out` names the fields, of the call or of its questions, that the server does not know."""
        body: dict[str, Any] = {"model": model}
        body |= {"state": self.states[0]} if len(self.states) == 1 else {"states": self.states}
        body["questions"] = {
            id: _without(question_json(question), left_out)
            for id, question in zip(self.ids, self.questions, strict=True)
        }
        body |= _without(_budget_fields(budgets), left_out)
        return without_surrogates(json.dumps(body, ensure_ascii=False, default=dict)).encode()

    def of_states(self, part: slice) -> "Call":
        return Call(self.states[part], self.questions, self.places[part])

    def of_questions(self, part: slice) -> "Call":
        return Call(self.states, self.questions[part], [places[part] for places in self.places])

    def one_for_each_state(self) -> list["Call"]:
        return [self.of_states(slice(index, index + 1)) for index in range(len(self.states))]

    def halves(self) -> list["Call"]:
        """There are none of one question about one state."""
        if middle := len(self.states) // 2:
            return [self.of_states(slice(middle)), self.of_states(slice(middle, None))]
        if middle := len(self.questions) // 2:
            return [self.of_questions(slice(middle)), self.of_questions(slice(middle, None))]
        return []


def plan_calls(requests: Sequence[Request]) -> Iterator[Call]:
    """A state is sent once with all its questions, and states with the same questions go together."""
    by_state: dict[int, list[int]] = defaultdict(list)
    for place, request in enumerate(requests):
        by_state[id(request.state)].append(place)
    by_questions: dict[tuple[Question, ...], list[list[int]]] = defaultdict(list)
    for places in by_state.values():
        by_questions[tuple(requests[place].question for place in places)].append(places)

    for questions, of_states in by_questions.items():
        whole = Call([requests[places[0]].state for places in of_states], questions, of_states)
        for some in _runs(questions, MAX_QUESTIONS, lambda each: len(each.options), MAX_OPTIONS):
            call = whole.of_questions(some)
            most = MAX_BATCH_PASSES // len(call.questions)
            runs = _runs(call.states, most, lambda state: len(state_text(state)), _MAX_BATCH_CHARACTERS)
            yield from map(call.of_states, runs)


def _runs(items: Sequence[T], most: int, size: Callable[[T], int], room: int) -> Iterator[slice]:
    """Runs of at most `most` items whose sizes fit in `room`. A larger item is a run of its own."""
    start = used = 0
    for index, item in enumerate(items):
        needed = size(item)
        if index > start and (index - start >= most or used + needed > room):
            yield slice(start, index)
            start, used = index, 0
        used += needed
    yield slice(start, len(items))


def option_keys(question: Question) -> list[str]:
    """The server's name for each option, in the caller's order. A choice's is its label as it is read."""
    if question.type != "choice":
        return [str(option.label) for option in question.options]
    labels = [
        option.text.removesuffix(f": {option.description}") if option.description else option.text
        for option in question.options
    ]
    return list(map(without_surrogates, labels))


def question_json(question: Question) -> Mapping[str, Any]:
    """Laya's own keys, `labels` and `option_order`, are sent only where nothing else can say the same."""
    options = question.options
    body: dict[str, Any] = {"type": question.type, "instructions": question.instructions}
    if question.type == "choice":
        keys = option_keys(question)
        if len(set(keys)) < len(keys):
            raise InputError(f"Question {question.id!r}: two of its labels are the same text. Rename one.")
        return body | {"criteria": {keys[at]: options[at].description or None for at in question.order}}

    if question.type == "score":
        body["criteria"] = [option.description for option in options]
    else:
        if any(option.description for option in options):
            body["criteria"] = {option.label: option.description or None for option in options}
        words = {option.label: _noul_word(option.text, option.description) for option in options}
        if any(word != label for label, word in words.items()):
            body["labels"] = words
    if list(question.order) != sorted(question.order):
        body["option_order"] = question.order
    return body


def layas_fields(questions: Iterable[Question], budgets: Budgets) -> list[str]:
    """The fields that these questions and budgets need, and that only Laya's servers know."""
    used = {name for question in questions for name in question_json(question)}
    return [*_budget_fields(budgets), *(name for name in LAYAS_QUESTION_FIELDS if name in used)]


def _budget_fields(budgets: Budgets) -> dict[str, int]:
    return {name: value for name, value in budgets._asdict().items() if value is not None}


def _without(fields: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}


def _noul_word(text: str, description: str) -> str:
    """The text is the word, a colon, and either the description or a default that has no colon."""
    return text.removesuffix(f": {description}") if description else text.rpartition(": ")[0]
