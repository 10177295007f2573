"""The pages on how well the question does. Each fits the room that its `Context` gives it."""

from functools import lru_cache, partial

import numpy as np
from rich.cells import cell_len
from rich.console import Group
from rich.table import Table
from rich.text import Text

from laya_runtime.policy import Policy
from laya_tui.render.words import counted, short
from laya_tui.reports import blocks, plots, question
from laya_tui.reports.blocks import Fact, Facts, Heading, Span
from laya_tui.reports.terminal import item_lines
from laya_tui.runs.calibration import FEWEST_ROWS_TO_FIT, with_fitted_temperature
from laya_tui.runs.figures import SUGGESTED_TARGET, Figures
from laya_tui.runs.score import Score
from laya_tui.runs.thresholds import Cutoff, Promise, promise_right, with_fitted_threshold
from laya_tui.table.memory import Filter
from laya_tui.terminal.text import bar, fit, printable
from laya_tui.ui.evaluation.page import Context, Item, Offer, Page
from laya_tui.ui.table.summary import row_counts

_WIDE = 130
_TALLEST_PLOT = 28
_SHOWN_ANSWERS = 100
_SHOWN_BAD_ROWS = 5
_LISTED_CELLS = 200
_LOWEST_TARGET_PERCENT = 50
_ADOPT = Span("press a to adopt it", "accent")
_IN_USE = Span("in use", "good")


def unlabelled(context: Context) -> Page:
    """With nothing to score, it shows how the answers are shared out."""
    results, palette = context.results, context.palette
    advice = (
        f"No row has a label for {printable(context.id)} yet.\n\n"
        "To label some, press esc and then l.\n"
        "If a column holds the labels, press o to choose it."
    )
    answered = int(results.answers.is_measured.sum())
    if not answered:
        return Page(Text(advice))
    counts = results.answers.counts[:_SHOWN_ANSWERS]
    names = [results.run.question.display_name(option) for option, _ in counts]
    name_width = min(max(map(cell_len, names)), context.width // 3)
    bar_width = max(min(context.width - name_width - 20, 60), 8)
    items = []
    for name, (option, rows) in zip(names, counts, strict=True):
        line = Text.assemble(
            f"{fit(name, name_width)} ",
            (bar(rows / answered, bar_width), f"{palette.primary} on {palette.track}"),
            (f" {rows / answered:4.0%}", "bold"),
            (f" {rows:7,}", palette.muted),
        )
        wanted = Filter(answer=str(results.run.question.options[option].label))
        items.append(Item(line, partial(context.live.open_rows, wanted)))
    heading = Text(f"\nThe answers to {counted(answered, 'row')}", "bold")
    return Page(Group(Text(advice), heading), items)


def summary(context: Context, figures: Figures) -> Page:
    width, height, palette = context.width, context.height, context.palette
    left = width * 11 // 20 if width >= _WIDE else width
    parts: list[blocks.Block] = [Facts(_about_the_rows(context)), *question.summary(figures)]
    if shown := figures.mistakes[: max((height - 24) // 2, 2)]:
        items = [question.mistake_item(figures.score, mistake) for mistake in shown]
        parts += [Heading("Most confident mistakes"), blocks.Items(items)]
    if width < _WIDE:
        return Page(context.drawn(*parts))

    right, tall, promise = width - left - 4, (height - 1) // 2, promise_of(context, figures)
    charts = Group(
        *plots.reliability(figures, right, tall, palette),
        Text(),
        *plots.coverage(figures, _cutoff(promise), promise.target, right, tall, palette),
    )
    table = Table.grid()
    for size in (left, 4, right):
        table.add_column(width=size)
    table.add_row(context.drawn(*parts, width=left), "", charts)
    return Page(table)


def _about_the_rows(context: Context) -> list[Fact]:
    """The report itself names the bad rows that have a label."""
    labels = context.results.labels
    bad = np.flatnonzero(labels.is_bad & ~labels.has_label)[:_SHOWN_BAD_ROWS].tolist()
    return [
        Fact("Data", f"{row_counts(context.results)}; {labels.sheet.shape.description}"),
        *(Fact("" if at else "Bad rows", str(labels.bad_row(row)), "warning") for at, row in enumerate(bad)),
    ]


def confusion(context: Context, figures: Figures) -> Page:
    """The cells that hold rows are listed, mistakes first. The highlighted one is marked in the matrix."""
    matrix, palette = figures.score.confusion, context.palette
    cells = [(int(label), int(answer)) for label, answer in np.argwhere(matrix)]
    cells = sorted(cells, key=lambda cell: (cell[0] == cell[1], -matrix[cell]))[:_LISTED_CELLS]
    items = []
    for label, answer in cells:
        said = Text("right", palette.good)
        if answer != label:
            said = Text(short(figures.score.question.display_name(answer), 60), palette.bad)
        line = Text.assemble(
            (f"{matrix[label, answer]:5,}  ", "bold"),
            short(figures.score.question.display_name(label), 60),
            ("  answered ", palette.muted),
            said,
        )
        items.append(
            Item(line, partial(context.live.show_confused, str(figures.score.question.id), label, answer))
        )
    marked = cells[min(context.highlighted, len(cells) - 1)]
    most = max(context.height - min(len(items), context.height // 3) - 3, 2)
    return Page(Group(*plots.confusion(figures, marked, most, context.width, palette)), items)


def calibration(context: Context, figures: Figures) -> Page:
    fitted, score, offer = figures.fit, figures.score, None
    own = score.answers.policies[0].temperature
    now = "the checkpoint's temperature" if own is None else f"temperature {own:g}"
    found: blocks.Line = Span(f"once the run ends, with {FEWEST_ROWS_TO_FIT} rows and a mistake", "muted")
    if score.answers.is_learned:
        now, found = (
            "the weights that were learned",
            Span("not needed: learning calibrates the answers", "muted"),
        )
    if fitted:
        is_in_use = fitted.temperature == own
        advice = _ADOPT if fitted.error_after < fitted.error_before else Span("no better", "warning")
        found = [
            f"held-out error {fitted.error_after:.3f} at temperature {fitted.temperature:g}  ",
            _IN_USE if is_in_use else advice,
        ]
        if context.is_adoptable and not is_in_use:
            check = " Check its threshold again." if context.id in context.document.thresholds else ""
            offer = Offer(
                partial(with_fitted_temperature, context.document, score),
                f"The temperature of {context.id} is now {fitted.temperature:g}.{check}",
            )
    facts = [
        Fact("Now", f"error {figures.calibration_error:.3f} at {now}"),
        Fact("Fitted", found),
        *_about_stand_ins(score),
    ]
    height = min(context.height - len(facts) - 1, _TALLEST_PLOT)
    plot = plots.reliability(figures, context.width, height, context.palette)
    return Page(Group(context.drawn(Facts(facts)), Text(), *plot), offer=offer)


def _about_stand_ins(score: Score) -> list[Fact]:
    """Outside the workbench, the routed checkpoint is downloaded, and its probabilities are different."""
    route = next((route for route in score.answers.routes if route.model != route.routed), None)
    if route is None:
        return []
    return [
        Fact(
            "Stand-in",
            f"This holds for {route.model} only, and the file routes to {route.routed}.",
            "warning",
        )
    ]


def promise_of(context: Context, figures: Figures) -> Promise:
    return _promise(figures.score, context.target)


@lru_cache(1)
def _promise(score: Score, target: float | None) -> Promise:
    """With no target, it is the highest up to the usual one that the rows can support."""
    if target is not None:
        return promise_right(score, target)
    percents = range(round(100 * SUGGESTED_TARGET), _LOWEST_TARGET_PERCENT - 1, -1)
    promises = (promise_right(score, percent / 100) for percent in percents)
    return next((each for each in promises if each.supported), None) or promise_right(score, SUGGESTED_TARGET)


def _cutoff(promise: Promise) -> Cutoff | None:
    if promise.setting is None:
        return None
    return Cutoff(promise.setting, 1 - (promise.cost or 0), promise.reached or 0)


def threshold(context: Context, figures: Figures) -> Page:
    promise, score, offer = promise_of(context, figures), figures.score, None
    words = question.promise_words(promise)
    facts = [
        Fact("Now", question.threshold_words(figures)),
        Fact(f"Target {promise.target:.0%}", words, None if promise.supported else "warning"),
    ]
    if promise.setting is None:
        facts.append(Fact("", "press - to lower the target", "accent"))
    else:
        is_in_use = promise.setting == figures.threshold
        facts += [Fact("", _IN_USE if is_in_use else _ADOPT), *_on_every_row(context, promise.setting)]
        if context.is_adoptable and not is_in_use:
            adopt = partial(with_fitted_threshold, context.document, score, promise.setting)
            offer = Offer(adopt, f"The threshold of {context.id} is now {promise.setting:g}.")
    facts += _about_stand_ins(score)
    height = min(context.height - len(facts) - 2, _TALLEST_PLOT)
    plot = plots.coverage(figures, _cutoff(promise), promise.target, context.width, height, context.palette)
    return Page(Group(context.drawn(Facts(facts)), Text(), *plot), offer=offer)


def _on_every_row(context: Context, threshold: float) -> list[Fact]:
    answers = context.results.answers
    answered = answers.is_measured
    if answered.sum() <= context.results.score.count:
        return []
    escalated = Policy(threshold=threshold).escalates_many(
        answers.top[answered], answers.is_unreliable[answered]
    )
    return [Fact("All rows", f"it escalates {escalated.sum():,} of the {answered.sum():,}, labelled or not")]


def mistakes(context: Context, figures: Figures) -> Page:
    live = context.live

    def show(line: int) -> None:
        live.open_rows(Filter("wrong"))
        live.go_to_row(live.sheet.rows.on_line(line))

    items = []
    for each in figures.mistakes:
        lines = item_lines(question.mistake_item(figures.score, each), context.width, context.palette)
        items.append(Item(Text("\n").join(lines), partial(show, each.line)))
    return Page(None if items else Text("No mistakes.", context.palette.muted), items)
