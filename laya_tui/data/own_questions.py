"""Rows that bring their own questions, as the official package's evals do."""

import json
from functools import lru_cache

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.questions import MAX_QUESTIONS, parse_questions
from laya_tui.data.json_rows import as_object
from laya_tui.data.rows import BadRow, Row
from laya_tui.data.sheet import Sheet


def own_questions(sheet: Sheet, row: Row) -> tuple[Question, ...] | BadRow:
    raw = as_object(row.get(sheet.questions_column or ""))
    if not raw:
        return sheet.bad(row, row.problem or "it has no questions")
    try:
        return _parsed(json.dumps(raw))
    except InputError as error:
        return sheet.bad(row, str(error).removesuffix("."))


def first_of_each_id(sheet: Sheet) -> list[Question]:
    """This reads the whole file."""
    first: dict[str, Question] = {}
    first_bad = None
    for row in sheet.rows:
        if isinstance(questions := own_questions(sheet, row), BadRow):
            first_bad = first_bad or questions
            continue
        for question in questions:
            first.setdefault(str(question.id), question)
        if len(first) > MAX_QUESTIONS:
            raise InputError(f"{sheet.dataset.path} has over {MAX_QUESTIONS:,} different question ids.")
    if not first:
        raise InputError(f"{sheet.dataset.path} has no row with valid questions. See {first_bad}.")
    return list(first.values())


@lru_cache(maxsize=256)
def _parsed(text: str) -> tuple[Question, ...]:
    """Most rows repeat a few sets of questions, and so share them."""
    return tuple(parse_questions(json.loads(text)))
