"""The one answer path: a backend replies, a method merges the replies, and a policy decides."""

from collections.abc import Iterator, Sequence
from itertools import islice

from laya_runtime.answer import Answer
from laya_runtime.backends.backend import Backend, Request, RequestOptions
from laya_runtime.kinds import Question
from laya_runtime.methods.combining import as_shown, combine_methods
from laya_runtime.methods.rounds import run
from laya_runtime.questions import State
from laya_runtime.specification.settings import Settings


def ask(
    backend: Backend,
    states: Sequence[State],
    questions: Sequence[Question],
    settings: Settings,
    options: RequestOptions,
) -> Iterator[list[Answer]]:
    """For each state, an answer to each question. No work is done until they are read."""
    states, budgets = [settings.as_read(state) for state in states], settings.budgets
    plans, policies = [], []
    for question in questions:
        method = settings.method(question)
        plans.append((combine_methods(backend, question, method, budgets), as_shown(question, method)))
        policies.append(settings.policy(question, backend.name))

    methods = [ask_one(Request(state, shown)) for state in states for ask_one, shown in plans]
    merged = run(methods, lambda requests: backend.ask(requests, budgets, options))
    for _ in states:
        yield list(map(Answer.of, questions, islice(merged, len(questions)), policies))
