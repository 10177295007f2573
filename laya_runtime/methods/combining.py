"""Combine a question's methods: windows, a tournament in each window, and orders in each of its groups."""

from functools import partial

from laya_runtime.backends.backend import Backend, Budgets
from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.methods.method import Method
from laya_runtime.methods.orders import in_orders
from laya_runtime.methods.rounds import AskFunction, Window, one_pass
from laya_runtime.methods.spelling import in_words
from laya_runtime.methods.splitting import split_state
from laya_runtime.methods.tournament import among, groups_of, in_tournament
from laya_runtime.methods.windows import in_windows
from laya_runtime.questions import State

LEAST_ROOM = 16


def as_shown(question: Question, method: Method) -> Question:
    """Return the question in the words that the model reads."""
    return in_words(question) if method.spelling else question


def first_round(question: Question, method: Method) -> list[Question]:
    """Return what the model is asked first: a tournament's groups, or else the question itself."""
    shown = as_shown(question, method)
    if method.tournament is None or len(shown.options) <= method.tournament:
        return [shown]
    return [among(shown, group) for group in groups_of(shown.order, method.tournament)]


def room_for_state(backend: Backend, question: Question, method: Method, budgets: Budgets) -> int:
    """Count the state tokens that every pass has room for. A tournament's final may hold any options."""
    groups = first_round(question, method)
    room = min(backend.room_for_state(group, budgets, full_head=len(groups) > 1) for group in groups)
    if room < LEAST_ROOM:
        raise InputError(
            f"Question {question.id!r}: it leaves only {room} tokens for each window. Raise max_len."
        )
    return room


def windows_of(backend: Backend, room: int, state: State) -> list[Window]:
    return split_state(state, room, backend.count_tokens)


def combine_methods(backend: Backend, question: Question, method: Method, budgets: Budgets) -> AskFunction:
    """Build a function that asks with all of the methods. Give it the question that `as_shown` returns."""
    ask: AskFunction = one_pass
    if method.orders > 1:
        ask = partial(in_orders, method.orders, ask)
    if method.tournament:
        ask = partial(in_tournament, method.tournament, ask)
    if method.windows:
        room = room_for_state(backend, question, method, budgets)
        ask = partial(in_windows, partial(windows_of, backend, room), ask)
    return ask
