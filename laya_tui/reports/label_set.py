"""The report on several labels a row: one table in place of a section for each noul."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from laya_tui.render.words import counted, percent
from laya_tui.reports.blocks import (
    Block,
    Check,
    Fact,
    Facts,
    Heading,
    Line,
    Meter,
    Meters,
    Paragraph,
    Span,
    Table,
    named_model,
    quote,
)
from laya_tui.reports.question import others_in_json
from laya_tui.runs.label_set import TRUE, Counts, LabelSet

HEADINGS = ("Label", "rows", "answered", "precision", "recall", "F1")
_SHOWN_LABELS = 100


def blocks(labels: LabelSet, by: Sequence[str] = ()) -> Iterator[Block]:
    title = counted(len(labels.scores), "label")
    yield Heading(title, f"on {counted(labels.count, 'row')}, with a noul each")
    yield from summary(labels)
    ranked = commonest_first(labels)
    rows: list[list[Line]] = [[quote(id), *figures(counts)] for id, counts in ranked[:_SHOWN_LABELS]]
    yield Table(HEADINGS, rows)
    if len(ranked) > _SHOWN_LABELS:
        yield Paragraph(others_in_json(len(ranked) - _SHOWN_LABELS), "muted")
    for column in by:
        slices: list[list[Line]] = [
            [quote(value) if value else "(empty)", f"{part.count:,}", *map(percent, _shares(part).values())]
            for value, part in labels.by_value(column).items()
        ]
        yield Table([["By ", quote(column)], "rows", *_shares(labels)], slices)
    details: list[Line] = [
        f"{id}: " + ", ".join(map(" ".join, zip(HEADINGS[1:], figures(counts), strict=True)))
        for id, counts in ranked
    ]
    yield Check("data set", title, "all labels", "passed", _in_words(labels), details, readers="junit")


def summary(labels: LabelSet) -> Iterator[Block]:
    total = labels.total
    yield Meters(
        [
            Meter("Micro-F1", total.f1 or 0, f"{total.found:,} of {total.rows:,} found"),
            Meter("Macro-F1", labels.macro_f1 or 0),
            Meter("Wholly right", labels.wholly_right or 0),
            Meter("baseline", labels.without_labels or 0, "always no label", is_baseline=True),
        ]
    )
    models: list[str | Span] = [part for model in labels.models for part in (", ", named_model(model))]
    facts = [Fact("Model", models[1:])]
    if (fair := labels.fair) and fair.count:
        facts.append(Fact("Fair score", _in_words(fair)))
    if labels.left_out:
        facts.append(
            Fact("Left out", f"{counted(labels.left_out, 'row')} with a bad label or no answer", "warning")
        )
    if labels.cut:
        facts.append(Fact("Cut", f"{counted(labels.cut, 'row')} not read in full", "warning"))
    yield Facts(facts)


def commonest_first(labels: LabelSet) -> list[tuple[str, Counts]]:
    """The order goes by the labels alone, so it holds while answers arrive."""
    applying = {id: int((score.labels.option == TRUE).sum()) for id, score in labels.scores.items()}
    return sorted(labels.counts.items(), key=lambda pair: -applying[pair[0]])


def figures(counts: Counts) -> list[str]:
    """Those under `HEADINGS`."""
    shares = counts.precision, counts.recall, counts.f1
    return [f"{counts.rows:,}", f"{counts.answered:,}", *map(percent, shares)]


def without_passes(checks: Iterable[Block], labels: LabelSet | None) -> Iterator[Block]:
    """People are shown only the checks that a label failed, and how many others there were."""
    passed = 0
    for block in checks:
        is_pass = isinstance(block, Check) and block.outcome == "passed" and block.readers == "all"
        if isinstance(block, Check) and is_pass and labels and block.id in labels.scores:
            block, passed = replace(block, readers="junit"), passed + 1
        yield block
    if passed:
        yield Paragraph(f"The labels pass {counted(passed, 'check')}.", "good")


def as_json(labels: LabelSet) -> dict[str, Any]:
    by_label = {
        id: {**each._asdict(), "precision": each.precision, "recall": each.recall, "f1": each.f1}
        for id, each in labels.counts.items()
    }
    fair = labels.fair
    return {**_totals(labels), "fair": fair and _totals(fair), "labels": by_label}


def _totals(labels: LabelSet) -> dict[str, Any]:
    return {
        "rows": labels.count,
        "micro_f1": labels.total.f1,
        "macro_f1": labels.macro_f1,
        "wholly_right": labels.wholly_right,
    }


def _shares(labels: LabelSet) -> dict[str, float | None]:
    return {"micro-F1": labels.total.f1, "macro-F1": labels.macro_f1, "wholly right": labels.wholly_right}


def _in_words(labels: LabelSet) -> str:
    shares = ", ".join(f"{name} {percent(share)}" for name, share in _shares(labels).items())
    return f"{shares} on {counted(labels.count, 'row')}"
