"""Pin a state with its expected answers as a case."""

from collections.abc import Iterable
from dataclasses import replace

from laya_runtime.kinds import Question
from laya_runtime.questions import State, state_text
from laya_runtime.specification.settings import Case
from laya_tui.document.document import Document


def case_of(document: Document, state: State, expected: Iterable[tuple[Question, int]]) -> Case:
    return Case(state, {str(question.id): document.case_label(question, at) for question, at in expected})


def with_case(document: Document, case: Case) -> Document:
    """It takes the place of a case with the same state."""
    cases = {state_text(each.state): each for each in (*document.cases, case)}
    return replace(document, cases=tuple(cases.values()))
