"""Answer every row of a table, as a stream."""

from collections.abc import Iterator, Sequence
from itertools import islice

from laya_runtime.kinds import Question
from laya_runtime.questions import State
from laya_runtime.routing.dispatch import BATCH_STATES, Outcome
from laya_tui.data.own_questions import Ask, ask_each, own_questions
from laya_tui.data.rows import BadRow, Row
from laya_tui.data.table import Table


def answer_rows(
    table: Table, ask: Ask, questions: Sequence[Question] | None, *, plain: bool = False
) -> Iterator[list[tuple[Row, Outcome | BadRow]]]:
    """A batch at a time, in order. With no questions, each row's own are asked."""

    def request(row: Row) -> tuple[State, tuple[Question, ...]] | BadRow:
        if isinstance(state := table.state(row, plain), BadRow):
            return state
        asked = tuple(questions) if questions else own_questions(table, row)
        return asked if isinstance(asked, BadRow) else (state, asked)

    unread = table.dataset.read()
    while rows := list(islice(unread, BATCH_STATES)):
        requests = [request(row) for row in rows]
        outcomes = iter(ask_each(ask, [each for each in requests if not isinstance(each, BadRow)]))
        yield [
            (row, each if isinstance(each, BadRow) else next(outcomes))
            for row, each in zip(rows, requests, strict=True)
        ]
