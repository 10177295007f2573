"""The report of `compare`: this machine against a server."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from laya_runtime.kinds import PLACES
from laya_runtime.questions import state_text
from laya_tui.data.arrays import NONE
from laya_tui.data.rows import BadRow
from laya_tui.data.sheet import CASE
from laya_tui.render.server_text import cost_words
from laya_tui.render.words import counted, model_name
from laya_tui.reports.blocks import Block, Heading, Item, Items, Line, Span, quote
from laya_tui.reports.question import others_in_json
from laya_tui.runs.agreement import Agreement, Spent
from laya_tui.runs.run import Answers

VERSION = 1
SHOWN_ROWS = 20


def blocks(agreement: Agreement) -> Iterator[Block]:
    yield Heading(verdict(agreement))
    yield Items(sides(agreement))
    for id, question in agreement.questions.items():
        more = int(question.differs.sum()) - SHOWN_ROWS
        rest = [Item(Span(f"  {others_in_json(more)}", "muted"))] if more > 0 else []
        yield Items([Item(question_line(agreement, id)), *disagreements(agreement, id), *rest])


def verdict(agreement: Agreement) -> Span:
    rows, differing = counted(agreement.rows, "row"), agreement.disagreeing_rows
    if not differing:
        return Span(
            f"The server agrees on {'this state' if _is_one_state(agreement) else rows}.", "good", bold=True
        )
    scope = "this state" if _is_one_state(agreement) else f"{differing:,} of {rows}"
    return Span(f"The server disagrees on {scope}.", "warning", bold=True)


def sides(agreement: Agreement) -> list[Item]:
    return [_side(agreement, agreement.local), _side(agreement, agreement.server)]


def question_line(agreement: Agreement, id: str) -> Line:
    differing, gap = int(agreement.questions[id].differs.sum()), agreement.questions[id].largest_gap
    facts = [f"differs on {counted(differing, 'row')}"] if differing and not _is_one_state(agreement) else []
    facts.append("no probabilities" if gap is None else f"largest gap {gap:.4f}")
    mark = Span("≠ ", "warning") if differing else Span("= ", "good")
    return [mark, quote(id, bold=True), Span(f"  {', '.join(facts)}", "muted")]


def disagreements(agreement: Agreement, id: str) -> Iterator[Item]:
    sheet, question = agreement.sheet, agreement.questions[id]
    for row in np.flatnonzero(question.differs)[:SHOWN_ROWS].tolist():
        here, there = (
            _decision_words(_decision(answers, row)) for answers in (question.local, question.server)
        )
        decisions: list[str | Span] = [Span("here ", "muted"), *here, Span("  server ", "muted"), *there]
        record = sheet.rows[row]
        state = sheet.state(record)
        if _is_one_state(agreement) or isinstance(state, BadRow):
            yield Item(["  ", *decisions])
        else:
            yield Item([f"  {sheet.unit} {record.line}  ", quote(state_text(state), "muted")], decisions)


def as_json(agreement: Agreement) -> dict[str, Any]:
    def side(spent: Spent) -> dict[str, Any]:
        milliseconds = round(1e3 * spent.seconds / agreement.rows, 2)
        return {
            "models": spent.models,
            "ms_per_row": milliseconds,
            "input_tokens": spent.tokens or None,
            "cost": spent.cost,
        }

    questions = {}
    for id, each in agreement.questions.items():
        listed = [
            {
                "line": agreement.sheet.rows[row].line,
                "local": _decision(each.local, row),
                "server": _decision(each.server, row),
            }
            for row in np.flatnonzero(each.differs).tolist()
        ]
        gap = None if each.largest_gap is None else round(each.largest_gap, PLACES)
        questions[id] = {"largest_gap": gap, "disagreements": listed}
    return {
        "version": VERSION,
        "rows": agreement.rows,
        "disagreeing_rows": agreement.disagreeing_rows,
        "local": side(agreement.local),
        "server": side(agreement.server),
        "questions": questions,
    }


def _is_one_state(agreement: Agreement) -> bool:
    return agreement.sheet.unit == CASE


def _side(agreement: Agreement, spent: Spent) -> Item:
    milliseconds = 1e3 * spent.seconds / max(agreement.rows, 1)
    facts = [f"{milliseconds:,.0f} ms{'' if _is_one_state(agreement) else ' a row'}"]
    if spent.tokens:
        facts.append(counted(spent.tokens, "token"))
    if spent.cost is not None:
        facts.append(cost_words(spent.cost))
    names = ", ".join(map(model_name, spent.models))
    return Item([quote(spent.place, bold=True), "  ", quote(names)], Span(" · ".join(facts), "muted"))


def _decision(answers: Answers, row: int) -> dict[str, Any]:
    """The label is None if the server refused, and the probability if it gave none."""
    option = int(answers.option[row])
    return {
        "label": None if option == NONE else answers.question.answer_label(option),
        "probability": round(float(answers.top[row]), PLACES) if answers.is_measured[row] else None,
        "escalate": bool(answers.escalated[row]) if answers.may_escalate else None,
    }


def _decision_words(decision: dict[str, Any]) -> list[str | Span]:
    if decision["label"] is None:
        return ["no answer"]
    probability = "" if decision["probability"] is None else f" {decision['probability']:.0%}"
    return [quote(decision["label"]), f"{probability}{', escalated' if decision['escalate'] else ''}"]
