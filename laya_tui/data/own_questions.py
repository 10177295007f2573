"""Rows that bring their own questions, as the official package's evals do."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.questions import MAX_QUESTIONS, State, parse_questions
from laya_runtime.routing.dispatch import Outcome
from laya_tui.data.json_rows import as_object
from laya_tui.data.rows import BadRow, Row
from laya_tui.data.table import Table

Ask = Callable[[Sequence[State], Sequence[Question]], Sequence[Outcome]]


def own_questions(table: Table, row: Row) -> tuple[Question, ...] | BadRow:
    raw = as_object(row.get(table.questions_column or ""))
    if not raw:
        return table.bad(row, "it has no questions")
    try:
        return _parsed(json.dumps(raw))
    except InputError as error:
        return table.bad(row, str(error).removesuffix("."))


def first_of_each_id(table: Table) -> list[Question]:
    """It reads the whole file."""
    first: dict[str, Question] = {}
    first_bad = None
    for row in table.dataset.read():
        questions = table.bad(row, row.problem) if row.problem else own_questions(table, row)
        if isinstance(questions, BadRow):
            first_bad = first_bad or questions
            continue
        for question in questions:
            first.setdefault(str(question.id), question)
        if len(first) > MAX_QUESTIONS:
            raise InputError(f"{table.dataset.path} has over {MAX_QUESTIONS:,} different question ids.")
    if not first:
        raise InputError(f"{table.dataset.path} has no row with valid questions. See {first_bad}.")
    return list(first.values())


@lru_cache(maxsize=256)
def _parsed(text: str) -> tuple[Question, ...]:
    """Most rows repeat a few sets of questions, and so share them."""
    return tuple(parse_questions(json.loads(text)))


def ask_each(ask: Ask, requests: Sequence[tuple[State, tuple[Question, ...]]]) -> list[Outcome]:
    """States with the same questions are asked together. The outcomes are in the order of the requests."""
    groups = defaultdict(list)
    for index, (_, questions) in enumerate(requests):
        groups[questions].append(index)
    outcomes: dict[int, Outcome] = {}
    for questions, indices in groups.items():
        outcomes.update(zip(indices, ask([requests[index][0] for index in indices], questions), strict=True))
    return [outcomes[index] for index in range(len(requests))]
