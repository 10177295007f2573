"""Check a request's state and questions once, and turn them into the texts that the model reads."""

import pickle
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeAlias

from laya_runtime.errors import InputError
from laya_runtime.kinds import KINDS, TYPES, Question
from laya_runtime.values import as_json, as_text, described

State: TypeAlias = str | Mapping[str, Any] | Sequence[Any]
Questions: TypeAlias = Mapping[Any, Any]

FIELDS = ("type", "instructions", "criteria", "labels", "option_order")
MAX_QUESTIONS = 1_000
MAX_OPTIONS = 1_000
MAX_STATE_CHARACTERS = 4_000_000


def state_text(state: State) -> str:
    if state is None:
        raise InputError("The state is null. Give a string, a mapping or a list.")
    text = state if isinstance(state, str) else as_json(state, "The state", lenient=False)
    if len(text) > MAX_STATE_CHARACTERS:
        raise InputError(f"The state has {len(text):,} characters; the limit is {MAX_STATE_CHARACTERS:,}.")
    return text


def list_of_states(states: Iterable[State]) -> list[State]:
    if isinstance(states, str | bytes | Mapping):
        raise InputError("predict_batch takes a list of states. For one state, call predict.")
    return list(states)


def plain(value: Any) -> Any:
    """Return a copy in which every mapping is a dict and every tuple a list."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def parse_questions(questions: Questions) -> list[Question]:
    if not isinstance(questions, Mapping):
        raise InputError(f"Questions must be a mapping of id to question, not {described(questions)}.")
    if len(questions) > MAX_QUESTIONS:
        raise InputError(f"There are {len(questions):,} questions; the limit is {MAX_QUESTIONS:,}.")
    try:
        key: object = pickle.dumps(questions)
    except Exception:  # noqa: BLE001 - any object may be among the descriptions, and fail in any way
        key = object()
    return list(_parse_all(_Keyed(key, questions)))


@dataclass(frozen=True)
class _Keyed:
    """A cache key for questions. It compares pickles, as `==` confuses 1 with True and ignores order."""

    key: object
    questions: Questions = field(compare=False)


@lru_cache(maxsize=8)
def _parse_all(keyed: _Keyed) -> tuple[Question, ...]:
    """This is cached, because a GPU answers repeated questions about as fast as they are parsed."""
    return tuple(parse_question(id, raw) for id, raw in keyed.questions.items())


def parse_question(id: Any, raw: Any) -> Question:
    try:
        return _parse(id, raw)
    except InputError as error:
        raise InputError(f"Question {id!r}: {error}") from None


def _parse(id: Any, raw: Any) -> Question:
    if not isinstance(id, str | int) or not str(id).strip():
        raise InputError("the id must be a name that is not blank.")
    if not isinstance(raw, Mapping):
        raise InputError(f"expected a mapping with `type` and `instructions`, not {described(raw)}.")
    type = raw.get("type")
    if type not in TYPES:
        given = "`type` is missing" if type is None else f"unknown type {type!r}"
        raise InputError(f"{given}. Use choice, score or noul (true or false).")
    instructions = raw.get("instructions")
    if instructions in (None, [], (), {}) or not str(instructions).strip():
        raise InputError("`instructions` is empty. Write what the model should answer.")
    if "labels" in raw and type != "noul":
        raise InputError(f"only a noul takes `labels`. Put a {type}'s options under `criteria`.")

    criteria = raw.get("criteria")
    if isinstance(criteria, Mapping | list | tuple) and len(criteria) > MAX_OPTIONS:
        raise InputError(f"it has {len(criteria):,} options; the limit is {MAX_OPTIONS:,}.")
    options = KINDS[type].parse_options(raw)

    slots = list(range(len(options)))
    order = raw.get("option_order", slots)
    whole = isinstance(order, list | tuple) and all(slot.__class__ is int for slot in order)
    if not whole or sorted(order) != slots:
        raise InputError(f"`option_order` must hold each number from 0 to {slots[-1]} once.")
    return KINDS[type](id, as_text(instructions), tuple(options), tuple(order))
