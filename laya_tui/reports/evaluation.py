"""The report of `eval`: each question's figures, and then what the gate made of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from laya_tui.data.arrays import Flags
from laya_tui.data.sheet import CASE
from laya_tui.render.words import counted, percent
from laya_tui.reports import label_set, question
from laya_tui.reports.blocks import Block, Check, Heading, Items, Line, Paragraph, Span, Table, quote
from laya_tui.runs.evaluation import Evaluation
from laya_tui.runs.figures import Mistake
from laya_tui.runs.gate import Comparison, Gate, Minimum
from laya_tui.runs.label_set import LabelSet
from laya_tui.runs.score import Score

_SHOWN_MISTAKES = 5
_SHOWN_BROKEN = 50
_SHOWN_OWN_QUESTIONS = 20


def blocks(evaluation: Evaluation, gate: Gate, by: Sequence[str] = ()) -> Iterator[Block]:
    """`by` names the columns to slice by."""
    labels = LabelSet.of(evaluation.sheet, evaluation.scores)
    if labels and labels.count:
        yield from label_set.blocks(labels, by)
    shown = [(id, each) for id, each in evaluation.figures.items() if not labels or id not in labels.scores]
    if evaluation.sheet.asks_own_questions:  # every row may bring a question of its own
        shown = sorted(shown, key=lambda pair: -pair[1].score.count)[:_SHOWN_OWN_QUESTIONS]
    for id, figures in shown:
        score = figures.score
        yield Heading(quote(id), f"{score.question.type}, {counted(score.count, evaluation.sheet.noun)}")
        yield from question.summary(figures)
        for column in by:
            yield from question.by_column(score, column)
        if figures.mistakes:
            yield Heading(Span("Most confident mistakes", "muted"))
            yield Items([question.mistake_item(score, each) for each in figures.mistakes[:_SHOWN_MISTAKES]])
    if len(shown if labels else evaluation.scores) > 1:
        yield from _overview(evaluation, [id for id, _ in shown])
    if not evaluation.complete:
        used = evaluation.selection.account.used
        stopped = f"Stopped after {evaluation.done:,} of {counted(used, evaluation.sheet.noun)}."
        yield Paragraph(f"{stopped} This report is partial.", "warning")
        yield Check(
            _suite(next(iter(evaluation.scores.values()))),
            "eval",
            "complete",
            "error",
            stopped,
            readers="junit",
        )
    yield from label_set.without_passes(_gate(evaluation, gate), labels)


def _overview(evaluation: Evaluation, ids: Sequence[str]) -> Iterator[Block]:
    rows: list[list[Line]] = []
    for id in ids:
        figures, score = evaluation.figures[id], evaluation.scores[id]
        shares = map(percent, (score.accuracy, figures.macro_f1, figures.majority_accuracy))
        rows.append([quote(id), score.question.type, f"{score.count:,}", *shares])
    yield Table(["Question", "type", f"{evaluation.sheet.noun}s", "right", "macro-F1", "majority"], rows)
    if evaluation.sheet.asks_own_questions:
        scores = evaluation.scores.values()
        right, count = sum(each.right for each in scores), sum(each.count for each in scores)
        rest = f"; --json has the {len(scores) - len(ids):,} not shown" if len(ids) < len(scores) else ""
        yield Paragraph(
            Span(f"All {len(scores):,} questions: {right:,} of {count:,} right{rest}.", bold=True)
        )


def _gate(evaluation: Evaluation, gate: Gate) -> Iterator[Block]:
    minimums = {each.id: each for each in gate.minimums}
    for id, score in evaluation.scores.items():
        if id in minimums:
            yield _minimum(minimums[id])
        elif evaluation.sheet.unit != CASE:
            yield Check(
                _suite(score),
                id,
                "accuracy",
                "passed",
                _accuracy_words(score),
                _rows(score, score.is_left_out),
                readers="junit",
            )
        if evaluation.sheet.unit == CASE and not gate.comparisons:
            yield from _cases(id, score, score.is_wrong)
    if gate.comparisons:
        verdict = "Worse than the baseline" if gate.is_worse else "No worse than the baseline"
        yield Heading(Span(verdict, "bad" if gate.is_worse else "good"))
    for comparison in gate.comparisons:
        yield from _comparison(comparison)
    for note in gate.notes:
        yield Paragraph(quote(note), "warning")


def _minimum(minimum: Minimum) -> Check:
    score = minimum.judged
    fair = "" if score is minimum.whole else "the fair score is "
    against = "below" if minimum.failed else "which meets"
    words = f"{fair}{_accuracy_words(score)}, {against} the minimum of {minimum.least:g}"
    details = _rows(score, score.is_left_out, _SHOWN_MISTAKES)
    return Check(
        _suite(score), minimum.id, "accuracy", "failed" if minimum.failed else "passed", words, details
    )


def _accuracy_words(score: Score) -> str:
    rows = counted(score.count + score.left_out, score.labels.sheet.noun)
    left_out = (
        f" (counting as wrong {score.left_out:,} that cannot be answered rightly)" if score.left_out else ""
    )
    return f"{score.strict_accuracy:.1%} right on {rows}{left_out}"


def _comparison(comparison: Comparison) -> Iterator[Check]:
    id, score, diff, gain = comparison.id, comparison.score, comparison.diff, comparison.diff.gain

    def check(name: str, has_failed: bool, message: str, details: Sequence[Line] = ()) -> Check:
        return Check(_suite(score), id, name, "failed" if has_failed else "passed", message, details)

    words = f"{counted(gain.rows, 'case')}: {gain.fixed:,} fixed, {gain.broken:,} broken"
    if not comparison.is_of_cases:
        words = f"{_shift(*diff.accuracies)} on {counted(gain.rows, 'row')}: {question.gain_words(gain)}"
    broken = _rows(score, diff.broken, _SHOWN_BROKEN if comparison.answers_worse else _SHOWN_MISTAKES)
    overall = check("no worse than the baseline", comparison.answers_worse, words, broken)
    yield replace(overall, readers="people") if comparison.is_of_cases else overall
    if comparison.may_escalate:
        acted_on = f"acts on {_shift(*comparison.coverages)} of {score.labels.sheet.noun}s"
        yield check("acts on no fewer rows", comparison.acts_less, acted_on)
        right = f"{_shift(*comparison.acted_accuracies)} right on what it acts on"
        yield check("acts no less accurately", comparison.acts_wrongly, right)
    if comparison.is_of_cases:
        yield from _cases(id, score, diff.broken)


def _cases(id: str, score: Score, failing: Flags) -> Iterator[Check]:
    """A wrong case that is not among the `failing` did not pass in the baseline either."""
    for row, line in zip(score.rows.tolist(), score.lines(score.is_scored), strict=True):
        suite, name = _suite(score), f"case {line}"
        if score.is_right[row]:
            yield Check(suite, id, name, "passed", "passes", readers="junit")
        elif failing[row]:
            words = question.mistake_line(score, Mistake.of(score, row))
            yield Check(suite, id, name, "failed", words, [words], readers="junit")
        else:
            yield Check(
                suite, id, name, "skipped", "It did not pass in the baseline either.", readers="junit"
            )


def _rows(score: Score, flags: Flags, most: int = _SHOWN_BROKEN) -> list[Line]:
    rows = np.flatnonzero(flags).tolist()
    lines = [question.mistake_line(score, Mistake.of(score, row)) for row in rows[:most]]
    return [*lines, Span(question.others_in_json(len(rows) - most), "muted")] if len(rows) > most else lines


def _shift(before: float | None, after: float | None) -> str:
    return f"{percent(before)} → {percent(after)}"


def _suite(score: Score) -> str:
    return "pinned cases" if score.labels.sheet.unit == CASE else "data set"
