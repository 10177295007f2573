"""The report on one question, for `eval` and for the evaluation screen alike."""

from collections.abc import Iterator

import numpy as np

from laya_runtime.specification.fitted import foreign_note
from laya_tui.answering.budgets import Budget
from laya_tui.render.words import counted, percent, some_of
from laya_tui.reports.blocks import (
    Block,
    Fact,
    Facts,
    Item,
    Line,
    Meter,
    Meters,
    Paragraph,
    Span,
    Table,
    named_model,
    quote,
)
from laya_tui.runs.diff import Gain
from laya_tui.runs.figures import Figures, Mistake, by_route, by_value
from laya_tui.runs.score import Score
from laya_tui.runs.statistics import option_scores
from laya_tui.runs.thresholds import Promise, fewest_rows

_SHOWN_OPTIONS = 10
_SHOWN_SLICES = 20
_SHOWN_LINES = 8
_SHOWN_LEFT_OUT = 3


def summary(figures: Figures) -> Iterator[Block]:
    yield from _meters(figures)
    yield Facts([*_left_out(figures.score), *_measures(figures), *_answering(figures)])
    yield _by_option(figures.score)


def by_column(score: Score, column: str) -> Iterator[Block]:
    slices, rows = by_value(score, column), []
    for one in slices[:_SHOWN_SLICES]:
        errors = [percent(one.errors.miss_rate), percent(one.errors.false_alarm_rate)] if one.errors else []
        name = quote(one.value) if one.value else "(empty)"
        rows.append([name, f"{one.rows:,}", percent(one.accuracy), _range(one.accuracy_interval), *errors])
    rates = ["misses", "false alarms"] if score.errors else []
    yield Table([["By ", quote(column)], "rows", "right", "95% range", *rates], rows)
    if len(slices) > _SHOWN_SLICES:
        yield Paragraph(others_in_json(len(slices) - _SHOWN_SLICES), "muted")


def mistake_item(score: Score, mistake: Mistake, *, doubted: bool = False) -> Item:
    """With `doubted`, it is the label that looks wrong, and not the answer."""
    confidence = Span(f"{mistake.confidence:.2f} ", "text", bold=True)
    place = Span(f"  {score.labels.sheet.unit} {mistake.line}", "muted")
    words = _wrong_label(score, mistake) if doubted else _wrong_answer(score, mistake)
    return Item([confidence, *words, place], quote(mistake.text, "text", most=300))


def mistake_line(score: Score, mistake: Mistake) -> Line:
    place = f"{score.labels.sheet.unit} {mistake.line}: "
    if mistake.answer is None:
        return [place, quote(mistake.text)]
    return [place, *_wrong_answer(score, mistake), ": ", quote(mistake.text)]


def others_in_json(count: int) -> str:
    return f"--json has the other {count:,}."


def gain_words(gain: Gain) -> str:
    p_value = "p < 0.001" if gain.p_value < 0.001 else f"p = {gain.p_value:.3f}"
    once = " with duplicates counted once" if gain.distinct else ""
    return f"{gain.fixed:,} fixed, {gain.broken:,} broken, {p_value}{once}"


def threshold_words(figures: Figures) -> str:
    score = figures.score
    if not score.answers.may_escalate:
        return "none set"
    name = "it" if figures.threshold is None else f"{figures.threshold:g}"
    if not score.coverage:
        return f"{name} escalates every row"
    return f"{name} acts on {score.coverage:.1%} of rows, {percent(score.acted_accuracy)} of them right"


def promise_words(promise: Promise) -> str:
    target = f"{100 * promise.target:g}%"
    claim = f"at least {target} right on what is acted on"
    if promise.kind == "catch":
        claim = f"at least {target} of true rows are caught"
    if not promise.supported:
        return f"These rows cannot support “{claim}”. {_shortfall(promise)}"
    if promise.kind == "catch":
        cost = f"It caught {percent(promise.reached)}, with {percent(promise.cost)} false alarms"
        return f"Where noul is 0.5 or more, {claim}, with 95% confidence. {cost}."
    cost = f"It escalated {percent(promise.cost)} of rows; {percent(promise.reached)} of the rest were right"
    return f"Threshold {promise.setting:g}: {claim}, with 95% confidence. {cost}."


def roughly(count: int) -> str:
    """An estimate, in tens or to two figures."""
    places_to_drop = max(len(str(count)) - 2, 1)
    return f"{max(round(count, -places_to_drop), 10):,}"


def foreign_notes(score: Score) -> list[str]:
    """Why every answer escalates, for each checkpoint that the question was not fitted on."""
    pairs = zip(score.answers.routes, score.answers.policies, strict=True)
    notes = (
        foreign_note(str(score.question.id), each.fitted_on, route.model)
        for at, (route, each) in enumerate(pairs)
        if each.fitted_on and (score.answers.route == at).any()
    )
    return list(dict.fromkeys(notes))


def budget_words(budget: Budget) -> Line:
    parts: list[list[str | Span]] = []
    if budget.options_cut:
        size = f" to {counted(budget.tokens_per_option, 'token')}" if budget.tokens_per_option else ""
        parts.append([f"{budget.options_cut} of {budget.options} options are cut{size}; "])
    if budget.identical:
        example = some_of([label[:48] for label in budget.identical[0]], 2, " = ")
        parts.append([f"only {budget.distinct} stay distinct (", quote(example), "); "])
    if budget.instruction_tokens_lost:
        parts.append([f"the instruction loses {counted(budget.instruction_tokens_lost, 'token')}; "])
    harms = [span for part in parts for span in part] or ["the question fits; "]
    advice = " A tournament, or larger budgets, would make room." if budget.tokens_per_option else ""
    return [
        "on ",
        quote(budget.model),
        ", ",
        *harms,
        f"{counted(budget.state_tokens, 'token')} left for the state.{advice}",
    ]


def _shortfall(promise: Promise) -> str:
    if promise.more_labels:
        return f"About {roughly(promise.more_labels)} more labels might be enough."
    rows = "true rows" if promise.kind == "catch" else "random rows acted on"
    return f"It takes at least {fewest_rows(promise.target):,} {rows}, and more for each mistake among them."


def _wrong_answer(score: Score, mistake: Mistake) -> list[Span]:
    answer, label = (score.question.display_name(option or 0) for option in (mistake.answer, mistake.label))
    return [quote(answer, "bad"), Span(", should be ", "muted"), quote(label, "good")]


def _wrong_label(score: Score, mistake: Mistake) -> list[Span]:
    answer, label = (score.question.display_name(option or 0) for option in (mistake.answer, mistake.label))
    return [quote(answer, "accent"), Span(", but labelled ", "muted"), quote(label, "warning")]


def _range(interval: tuple[float, float]) -> str:
    return f"{interval[0]:.0%} to {interval[1]:.0%}"


def _meters(figures: Figures) -> Iterator[Block]:
    score, question = figures.score, figures.score.question
    if fair := score.fair:
        chosen = counted(int((score.labels.is_chosen & score.is_scored).sum()), "row")
        figure = "none yet, until some rows that were drawn at random have labels"
        if fair.count:
            rows = counted(fair.count, "random row")
            figure = f"{fair.accuracy:.1%} right on {rows}, 95% range {_range(fair.interval)}"
        note = f"The figures below also count {chosen} chosen for labelling, so they are biased."
        yield Facts([Fact("Fair score", Span(figure, "accent", bold=True)), Fact("", note, "muted")])
    low, high = score.interval
    always: Line = ["always ", quote(question.display_name(figures.majority))]
    yield Meters(
        [
            Meter("Accuracy", score.accuracy, f"95% range {low:.1%} to {high:.1%}"),
            Meter("majority", figures.majority_accuracy, always, is_baseline=True),
            Meter(
                "chance",
                1 / len(question.options),
                counted(len(question.options), "option"),
                is_baseline=True,
            ),
        ]
    )
    yield Meters(
        [Meter("Macro-F1", figures.macro_f1), Meter("majority", figures.majority_f1, is_baseline=True)]
    )


def left_out_words(score: Score) -> str:
    rows = counted(score.left_out, "labelled row")
    return f"{rows} cannot be answered rightly. Counted as wrong, they give {score.strict_accuracy:.1%}"


def _left_out(score: Score) -> Iterator[Fact]:
    if score.left_out:
        yield Fact("Left out", left_out_words(score), "warning")
    for row in np.flatnonzero(score.is_left_out)[:_SHOWN_LEFT_OUT].tolist():
        yield Fact("", mistake_line(score, Mistake.of(score, row)), "muted")


def _measures(figures: Figures) -> Iterator[Fact]:
    score, fit, suggestion = figures.score, figures.fit, figures.suggestion
    if figures.top_3_accuracy is not None:
        yield Fact("Top 3", f"the label is among the three likeliest in {figures.top_3_accuracy:.1%} of rows")
    if errors := score.errors:
        misses, alarms = percent(errors.miss_rate), percent(errors.false_alarm_rate)
        yield Fact("Errors", f"misses {misses} of true rows; false alarms on {alarms} of false rows")
    if score.mean_error is not None:
        yield Fact(
            "Mean error", f"{score.mean_error:.2f} levels; always the median gives {figures.median_error:.2f}"
        )
    fitted = f"; temperature {fit.temperature:g} gives {fit.error_after:.3f} on held-out rows" if fit else ""
    yield Fact("Calibration", f"error {figures.calibration_error:.3f}{fitted}")
    if score.answers.may_escalate:
        yield Fact("Threshold", threshold_words(figures))
    elif suggestion.supported:
        promise = f"{suggestion.setting:g} would promise {suggestion.target:.0%} right"
        yield Fact("Threshold", f"not set; {promise}, and escalate {percent(suggestion.cost)} of rows")
    else:
        yield Fact("Threshold", f"not set; on these rows, none can promise {suggestion.target:.0%} right")
    for note in foreign_notes(score):
        yield Fact("", quote(note, most=400), "warning")


def _answering(figures: Figures) -> Iterator[Fact]:
    score = figures.score
    for number, (route, part) in enumerate(by_route(score)):
        stand_in: list[str | Span] = [] if route.model == route.routed else [", for ", quote(route.routed)]
        rows = f"{counted(part.count, 'row')}, {part.accuracy:.1%} right: "
        blend = ", blended with what was learned" if route.source == "both" else ""
        by: list[str | Span] = [named_model(route.model), *stand_in, blend]
        yield Fact(
            "" if number else "Route",
            [rows, *(["learned, with no checkpoint asked"] if route.source == "learned" else by)],
        )
    if score.answers.is_learned:
        yield Fact("", "A row that was learned from is answered here without its own label.", "muted")
    for number, budget in enumerate(figures.budgets):
        is_harmed = budget.options_cut or budget.instruction_tokens_lost
        yield Fact("" if number else "Budget", budget_words(budget), "warning" if is_harmed else None)
    if cut := score.lines(score.is_scored & score.answers.cut):
        where = f"{score.labels.sheet.unit} {some_of(cut, _SHOWN_LINES)}"
        yield Fact("Cut", f"{counted(len(cut), 'state')} not read in full: {where}", "warning")
    elif score.answers.run.cuts_known:
        yield Fact("Cut", "every state was read in full")
    else:
        yield Fact("Cut", "unknown, as the server does not say")


def _by_option(score: Score) -> Table:
    """Where there are too many options to show, it has those with the lowest recall."""
    scores = [
        (at, each) for at, each in enumerate(option_scores(score.confusion)) if each.rows or each.answered
    ]
    title = "By option"
    if len(scores) > _SHOWN_OPTIONS:
        title = f"The {_SHOWN_OPTIONS} of {len(scores):,} options with the lowest recall"
        scores.sort(key=lambda pair: 1.0 if pair[1].recall is None else pair[1].recall)
    rows: list[list[Line]] = [
        [
            quote(score.question.display_name(at)),
            f"{each.rows:,}",
            percent(each.precision),
            percent(each.recall),
        ]
        for at, each in scores[:_SHOWN_OPTIONS]
    ]
    return Table([title, "rows", "precision", "recall"], rows)
