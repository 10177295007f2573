"""The report on what a question learned, for `learn` and for the evaluation screen alike."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from laya_tui.render.words import counted, percent
from laya_tui.reports.blocks import (
    Block,
    Fact,
    Facts,
    Heading,
    Items,
    Line,
    Meter,
    Meters,
    Paragraph,
    Span,
    Table,
    named_model,
    quote,
)
from laya_tui.reports.question import gain_words, mistake_item, promise_words
from laya_tui.runs.lesson import Lesson

VERSION = 1
_SHOWN_CONTRADICTED = 3
_MOST_IN_FULL = 8
_GAIN_WORTH_LABELLING_FOR = 0.01


def blocks(lessons: Mapping[str, Lesson]) -> Iterator[Block]:
    """Many questions get a line each."""
    if len(lessons) > _MOST_IN_FULL:
        yield Table(
            ["Question", "labels", "asked", "learned", "still asked"],
            [_row(*each) for each in lessons.items()],
        )
        promises = [(id, each.promise) for id, each in lessons.items() if each.promise]
        yield from (
            Paragraph([quote(id, bold=True), "  ", promise_words(promise)]) for id, promise in promises
        )
        return
    for id, lesson in lessons.items():
        yield Heading(quote(id), f"{lesson.labels.question.type}, {counted(_labels(lesson), 'label')}")
        yield from summary(lesson)
        if shown := lesson.contradicted[:_SHOWN_CONTRADICTED]:
            yield Heading("Labels that the others contradict", f"{len(lesson.contradicted):,} in all")
            yield Items([mistake_item(lesson.learned, each, doubted=True) for each in shown])


def summary(lesson: Lesson) -> Iterator[Block]:
    asked, learned, gain = lesson.asked, lesson.learned, lesson.gain
    yield Meters(
        [Meter("Asked", asked.accuracy), Meter("Learned", learned.accuracy, f"{100 * gain.size:+.1f} points")]
    )
    verdict = Span("Learning is better.", "good") if gain.is_better else Span("No clear gain yet.", "warning")
    if not lesson.answers.learner.helps:
        verdict = Span("The labels teach nothing yet, so the asked answer stands.", "warning")
    share = lesson.share_asked
    facts = [
        Fact("Same rows", f"{learned.count:,}, each without its own label: {gain_words(gain)}"),
        Fact("", verdict),
        *(Fact("" if at else "Checkpoint", [named_model(model)]) for at, model in enumerate(asked.models)),
        Fact("Embedder", lesson.answers.pool.embedder.name),
        Fact(
            "Still asked",
            f"{share:.0%} of rows; the others need only the embedder" if share < 1 else "every row",
        ),
    ]
    if asked.fair and learned.fair and learned.fair.count:
        shift = f"{asked.fair.accuracy:.1%} → {learned.fair.accuracy:.1%}"
        facts.insert(
            2, Fact("Fair score", f"{shift} on {counted(learned.fair.count, 'random row')}", "accent")
        )
    if promise := lesson.promise:
        facts.append(Fact("Promise", promise_words(promise), None if promise.supported else "warning"))
    yield Facts(facts)
    if len(lesson.curve) > 2:
        yield Heading("Learning curve", _outlook(lesson))
        yield Meters([Meter(counted(each.labels, "label"), each.accuracy) for each in lesson.curve])


def as_json(lessons: Mapping[str, Lesson]) -> dict[str, Any]:
    first = next(iter(lessons.values()))
    return {
        "version": VERSION,
        "embedder": first.answers.pool.embedder.name,
        "models": sorted({model for each in lessons.values() for model in each.asked.models}),
        "questions": {id: _lesson_json(each) for id, each in lessons.items()},
    }


def _lesson_json(lesson: Lesson) -> dict[str, Any]:
    question, gain = lesson.labels.question, lesson.gain
    return {
        "type": question.type,
        "labels": _labels(lesson),
        "learned": lesson.answers.learner.helps,
        "rows": lesson.learned.count,
        "before": lesson.asked.accuracy,
        "after": lesson.learned.accuracy,
        "gain": gain.as_json(),
        "share_asked": lesson.share_asked,
        "curve": [each._asdict() for each in lesson.curve],
        "promise": lesson.promise and asdict(lesson.promise),
        "doubtful_labels": [each.as_doubt(question) for each in lesson.contradicted],
    }


def _labels(lesson: Lesson) -> int:
    return int(lesson.labels.is_labelled.sum())


def _row(id: str, lesson: Lesson) -> list[Line]:
    learned = percent(lesson.learned.accuracy if lesson.answers.learner.helps else None)
    return [
        quote(id),
        f"{_labels(lesson):,}",
        percent(lesson.asked.accuracy),
        learned,
        f"{lesson.share_asked:.0%}",
    ]


def _outlook(lesson: Lesson) -> str:
    half, whole = lesson.curve[-2:]
    gain = whole.accuracy - half.accuracy
    if gain < _GAIN_WORTH_LABELLING_FOR:
        return "the last half of the labels added under a point"
    return f"the last half added {counted(round(100 * gain), 'point')}, so more labels should pay"
