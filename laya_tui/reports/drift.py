"""The report of `drift`, for the command and for the workbench's page."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from laya_tui.render.words import counted, percent
from laya_tui.reports.blocks import Block, Check, Heading, Item, Items, Line, Paragraph, Span, quote
from laya_tui.runs.drift import Drift, QuestionDrift, Share, Shift, Side
from laya_tui.runs.novelty import Topic

_SHOWN_TOPICS = 10
_SHOWN_EXAMPLES = 2
_SHOWN_OPTIONS = 5
_LEAST_SHOWN_MOVE = 0.01


def blocks(drift: Drift) -> Iterator[Block]:
    yield from heading(drift)
    yield rows_check(drift)
    if topics := drift.novelty.topics[:_SHOWN_TOPICS]:
        yield Items([item for topic in topics for item in _topic_items(drift, topic)])
    if len(drift.novelty.topics) > _SHOWN_TOPICS:
        yield Paragraph(f"--json has {len(drift.novelty.topics) - _SHOWN_TOPICS:,} more topics.", "muted")
    for each in drift.questions:
        yield from question_checks(drift, each, with_options=True)


def heading(drift: Drift) -> list[Block]:
    verdict = Span("The traffic has changed", "bad") if drift.has_drifted else Span("No drift", "good")
    return [Heading(verdict), Paragraph([*_rows(drift.new), " against ", *_rows(drift.reference)], "muted")]


def rows_check(drift: Drift) -> Check:
    words = f"unlike the reference: {_shares(drift.unfamiliar)}"
    return _check(drift, "rows", "no new kind of row", drift.novelty_shift, words)


def question_checks(drift: Drift, each: QuestionDrift, *, with_options: bool) -> Iterator[Check]:
    id, mix = str(each.question.id), each.shifts["mix"]
    change = f"moved by {mix.size:.1%}" if drift.is_real(mix) else "no clear change"
    words = f"mix of answers: {change}"
    details = [option_words(each, option) for option in moved_options(drift, each)] if with_options else []
    yield _check(drift, id, "the same mix of answers", mix, words, details)
    for name, share in each.marks.items():
        yield _check(drift, id, f"the same share {name}", each.shifts[name], f"{name}: {_shares(share)}")


def moved_options(drift: Drift, each: QuestionDrift) -> list[int]:
    """Give the options whose shares have moved the most, if the mix has really changed."""
    sizes = np.abs(each.moves)
    most = np.argsort(-sizes, kind="stable")[: _SHOWN_OPTIONS if drift.is_real(each.shifts["mix"]) else 0]
    return [option for option in most.tolist() if sizes[option] >= _LEAST_SHOWN_MOVE]


def option_words(each: QuestionDrift, option: int) -> list[Span]:
    return [
        quote(each.question.display_name(option), most=50),
        Span(f"  {_shares(each.share_of(option))}", "muted"),
    ]


def topic_words(topic: Topic) -> list[Span]:
    rows = Span(f"{len(topic.rows):,} rows about ", "warning")
    return [rows, quote(topic.name, "warning", bold=True), Span(" are new", "warning")]


def _topic_items(drift: Drift, topic: Topic) -> Iterator[Item]:
    sheet = drift.new.sheet
    yield Item(topic_words(topic))
    for row, text in topic.examples[:_SHOWN_EXAMPLES]:
        yield Item([Span(f"    {sheet.unit} {sheet.rows.lines[row]:,}  ", "muted"), quote(text)])


def _check(drift: Drift, id: str, name: str, shift: Shift, words: str, details: Sequence[Line] = ()) -> Check:
    if drift.matters(shift):
        return Check("drift", id, name, "failed", words, details)
    note = ", too little to matter" if drift.is_real(shift) else ""
    return Check("drift", id, name, "passed", [words, Span(note, "muted")], details)


def _rows(side: Side) -> list[Span]:
    sampled = f"{len(side.rows):,} of " if len(side.rows) < side.total else ""
    return [quote(side.sheet.dataset.path.name), Span(f" ({sampled}{counted(side.total, 'row')})")]


def _shares(share: Share) -> str:
    return " → ".join(map(percent, share.shares))


def as_json(drift: Drift) -> dict[str, Any]:
    lines = drift.new.sheet.rows.lines

    def tested(shift: Shift) -> dict[str, Any]:
        return {"shift": round(shift.size, 4), "p_value": shift.p, "drifted": drift.matters(shift)}

    def shares(share: Share) -> dict[str, float]:
        return {"reference": round(share.shares[0], 4), "new": round(share.shares[1], 4)}

    def question(each: QuestionDrift) -> dict[str, Any]:
        options = {name: shares(each.share_of(at)) for at, name in enumerate(each.question.names)}
        marks = {name: shares(share) | tested(each.shifts[name]) for name, share in each.marks.items()}
        return {"mix": tested(each.shifts["mix"]) | {"options": options}} | marks

    topics = [
        {
            "name": topic.name,
            "rows": len(topic.rows),
            "lines": lines[topic.rows].tolist(),
            "examples": [text for _, text in topic.examples],
        }
        for topic in drift.novelty.topics
    ]
    unfamiliar = shares(drift.unfamiliar) | tested(drift.novelty_shift)
    return {
        "drifted": drift.has_drifted,
        "rows": len(drift.new.rows),
        "reference_rows": len(drift.reference.rows),
        "embedder": drift.embedder,
        "unfamiliar": unfamiliar | {"lines": lines[drift.novelty.rows].tolist()},
        "groups": topics,
        "questions": {str(each.question.id): question(each) for each in drift.questions},
    }
