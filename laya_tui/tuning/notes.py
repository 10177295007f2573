"""What a reader of tuning's figures should also know."""

from collections.abc import Iterator

import numpy as np

from laya_tui.document.document import Document
from laya_tui.render.words import some_of
from laya_tui.runs.score import Score
from laya_tui.runs.thresholds import Promise
from laya_tui.tuning.trials import question_of

_MOST_NAMED = 5


def about_the_rows(score: Score) -> Iterator[str]:
    labels = score.labels
    if cut := int((score.is_scored & score.answers.cut).sum()):
        rows = (
            "All the rows were"
            if cut == score.count
            else f"{cut:,} of the {score.count:,} rows measured were"
        )
        yield (
            f"{rows} cut, so the model did not read them whole. To read them in windows, tick windows in "
            f"the question's form, or give the file `methods: {{{score.question.id}: {{windows: true}}}}`."
        )
    if left_out := int((labels.has_label & labels.is_bad).sum()) + score.left_out:
        yield f"{left_out:,} labelled rows are left out, as they are bad or got no probabilities."
    if chosen := int((labels.is_chosen & score.is_scored).sum()):
        yield (
            f"{chosen:,} of the rows were chosen for labelling, not drawn at random. They are harder "
            "than the rest, so these accuracies are low, and a promise leaves those rows out."
        )


def about_the_changes(written: Document, final: Document, held_out: Score, promise: Promise) -> Iterator[str]:
    id = str(held_out.question.id)
    before, after = question_of(written, id), question_of(final, id)
    keys = [
        (each.model, each.budgets, each.methods.get(id), each.temperatures.get(id), each.learned)
        for each in (written, final)
    ]
    if before == after and keys[0] == keys[1]:
        return
    if (threshold := final.thresholds.get(id)) is not None and not (
        promise.written and promise.kind == "right"
    ):
        acted, wrong = held_out.is_acted_on.sum(), (held_out.is_acted_on & held_out.is_wrong).sum()
        yield (
            f"Your threshold of {threshold:g} stays, though the probabilities have moved. It now "
            f"acts on {acted:,} of {held_out.count:,} held-out rows, with {wrong:,} wrong."
        )
    if lowered := _lowered_without_rows(written, final, held_out):
        yield (
            f"No row is labelled {some_of(lowered, _MOST_NAMED)}, so the bias makes that a rarer answer. "
            "If it does occur, label some rows with it and tune again."
        )


def _lowered_without_rows(written: Document, final: Document, score: Score) -> list[str]:
    """The options that no row is labelled with, and whose bias was lowered against the others'."""

    def bias(document: Document) -> tuple[float, ...]:
        question = question_of(document, str(score.question.id))
        return document.method(question).bias_by_option(question) or (0.0,) * len(question.options)

    shifts = np.subtract(bias(final), bias(written))
    labelled = np.unique(score.labels.option[score.labels.is_labelled])
    lowered = np.flatnonzero(shifts < shifts[labelled].mean()).tolist()
    return [score.question.display_name(index) for index in lowered if index not in labelled]
