"""The pages on how well the question does. Each fits the room that its `Context` gives it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from rich.cells import cell_len
from rich.console import Group
from rich.table import Table
from rich.text import Text

from laya_tui.data.rows import BadRow
from laya_tui.document.document import Document
from laya_tui.evaluation.metrics import Cutoff, wilson_interval
from laya_tui.evaluation.report import FEWEST_ROWS_TO_FIT, Report
from laya_tui.render import plots
from laya_tui.render import report_text as words
from laya_tui.storage.runs import Filter
from laya_tui.terminal.palette import Palette
from laya_tui.terminal.text import bar, fit, printable
from laya_tui.ui.evaluation.page import Context, Item, Offer, Page
from laya_tui.ui.table.summary import row_counts, short

_WIDE = 130
_TALLEST_PLOT = 28
_FEW_ROWS = 30
_SHOWN_ANSWERS = 100
_SHOWN_BAD_ROWS = 5
_LISTED_CELLS = 200


def unlabelled(context: Context) -> Page:
    """With nothing to score, it shows how the answers are shared out."""
    results, palette = context.results, context.palette
    advice = (
        f"No row has a label for {printable(context.id)} yet.\n\n"
        "To label some, press esc and then l.\n"
        "If a column holds the labels, press o to choose it."
    )
    answered = int(results.is_answered.sum())
    if not answered:
        return Page(Text(advice))
    counts = results.answer_counts[:_SHOWN_ANSWERS]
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
    heading = Text(f"\nThe answers to {words.counted(answered, 'row')}", "bold")
    return Page(Group(Text(advice), heading), items)


def summary(context: Context, report: Report) -> Page:
    width, height, palette = context.width, context.height, context.palette
    left = width * 11 // 20 if width >= _WIDE else width
    parts = [words.facts(_about_the_rows(context), palette), Text(), words.summary(report, left, palette)]
    if report.mistakes:
        parts.append(Text("\nMost confident mistakes", f"bold {palette.text}"))
    for mistake in report.mistakes[: max((height - 24) // 2, 2)]:
        parts += words.mistake_lines(report, mistake, left, palette, context.live.table.dataset.unit)
    if width < _WIDE:
        return Page(Group(*parts))

    right, tall = width - left - 4, (height - 1) // 2
    charts = Group(
        *plots.reliability(report, right, tall, palette),
        Text(),
        *plots.coverage(report, context.cutoff, context.target, right, tall, palette),
    )
    table = Table.grid()
    for size in (left, 4, right):
        table.add_column(width=size)
    table.add_row(Group(*parts), "", charts)
    return Page(table)


def _about_the_rows(context: Context) -> list[tuple[str, Text]]:
    results, palette, table = context.results, context.palette, context.live.table
    facts = [("Data", Text(printable(f"{row_counts(results)}; {table.shape.description}")))]
    bad = []
    for row in np.flatnonzero(results.labels.is_bad)[:_SHOWN_BAD_ROWS].tolist():
        record, label = context.live.records[row], results.labels.read(row)
        state = table.state(record)
        reason = f"{short(label.text, 40)!r} is not an option" if label else ""
        bad.append(printable(state if isinstance(state, BadRow) else table.bad(record, reason)))
    if bad:
        facts.append(("Bad rows", Text("\n".join(bad), palette.warning)))
    if fair := results.fair_score:
        figure = "none yet: label more with l in the table"
        if fair.scored:
            low, high = wilson_interval(fair.right, fair.scored)
            rows = words.counted(fair.scored, "random row")
            figure = f"{fair.accuracy:.0%} right on {rows}, 95% range {low:.0%} to {high:.0%}"
        note = "\nThe figures below include the least sure rows, so are biased."
        facts.append(("Fair score", Text.assemble((figure, f"bold {palette.accent}"), (note, palette.muted))))
    return facts


def confusion(context: Context, report: Report) -> Page:
    """The cells that hold rows are listed, mistakes first. The highlighted one is marked in the matrix."""
    matrix, palette = report.confusion, context.palette
    cells = [(int(label), int(answer)) for label, answer in np.argwhere(matrix)]
    cells = sorted(cells, key=lambda cell: (cell[0] == cell[1], -matrix[cell]))[:_LISTED_CELLS]
    items = []
    for label, answer in cells:
        said = Text("right", palette.good)
        if answer != label:
            said = Text(short(report.question.display_name(answer), 60), palette.bad)
        line = Text.assemble(
            (f"{matrix[label, answer]:5,}  ", "bold"),
            short(report.question.display_name(label), 60),
            ("  answered ", palette.muted),
            said,
        )
        items.append(Item(line, partial(context.live.show_confused, str(report.question.id), label, answer)))
    marked = cells[min(context.highlighted, len(cells) - 1)]
    most = max(context.height - min(len(items), context.height // 3) - 3, 2)
    return Page(Group(*plots.confusion(report, marked, most, context.width, palette)), items)


def calibration(context: Context, report: Report) -> Page:
    fitted, document, palette = report.fit, context.document, context.palette
    own = document.policy(report.question, report.routes[0].model).temperature
    now = "the checkpoint's temperature" if own is None else f"temperature {own:g}"
    found = Text(f"once the run ends, with {FEWEST_ROWS_TO_FIT} rows or more", palette.muted)
    offer = None
    if fitted:
        found = Text(f"held-out error {fitted.error_after:.3f} at temperature {fitted.temperature:g}  ")
        if fitted.temperature == own:
            found.append("in use", palette.good)
        elif fitted.error_after < fitted.error_before:
            found.append("press a to adopt it", palette.accent)
        else:
            found.append("no better", palette.warning)
    if fitted and fitted.temperature != own and context.is_adoptable:
        advice = " Check its threshold again." if context.id in document.thresholds else ""
        offer = Offer(
            partial(_with_temperature, context, report, fitted.temperature),
            f"The temperature of {context.id} is now {fitted.temperature:g}.{advice}",
        )
    facts = [("Now", Text(f"error {report.calibration_error:.3f} at {now}")), ("Fitted", found)]
    facts += _about_stand_ins(report, palette)
    height = min(context.height - len(facts) - 1, _TALLEST_PLOT)
    plot = plots.reliability(report, context.width, height, palette)
    return Page(Group(words.facts(facts, palette), Text(), *plot), offer=offer)


def _with_temperature(context: Context, report: Report, temperature: float) -> Document:
    """Where the file has a temperature for each checkpoint, those that were not measured stay."""
    temperatures = dict(context.document.temperatures)
    if isinstance(own := temperatures.get(context.id), Mapping):
        temperatures[context.id] = {**own, **{route.model: temperature for route in report.routes}}
    else:
        temperatures[context.id] = temperature
    return replace(context.document, temperatures=temperatures)


def _about_stand_ins(report: Report, palette: Palette) -> list[tuple[str, Text]]:
    """Outside the workbench, the routed checkpoint is downloaded, and its probabilities are different."""
    route = next((route for route in report.routes if route.model != route.routed), None)
    if route is None:
        return []
    warning = f"This holds for {route.model} only, and the file routes to {route.routed}."
    return [("Stand-in", Text(printable(warning), palette.warning))]


def threshold(context: Context, report: Report) -> Page:
    cutoff, palette, offer = context.cutoff, context.palette, None
    name = f"Target {context.target:.0%}" if context.cursor is None else "Cursor"
    facts = [("Now", Text(words.threshold_words(report)))]
    if cutoff is None:
        facts.append((name, Text("no threshold reaches it; press - to lower the target", palette.warning)))
    else:
        advice = Text("press a to adopt it", palette.accent)
        if cutoff.threshold == report.threshold:
            advice = Text("in use", palette.good)
        elif context.is_adoptable:
            adopt = partial(context.document.with_threshold, context.id, cutoff.threshold)
            offer = Offer(adopt, f"The threshold of {context.id} is now {cutoff.threshold:g}.")
        if (rows := round(cutoff.coverage * report.rows)) < _FEW_ROWS:
            advice.append(f"  That figure rests on only {words.counted(rows, 'row')}.", palette.warning)
        facts += [
            (name, Text(words.cutoff_words(cutoff))),
            ("", advice),
            *_on_every_row(context, cutoff, report),
        ]
    facts += _about_stand_ins(report, palette)
    height = min(context.height - len(facts) - 1, _TALLEST_PLOT)
    plot = plots.coverage(report, cutoff, context.target, context.width, height, palette)
    return Page(Group(words.facts(facts, palette), Text(), *plot), offer=offer)


def _on_every_row(context: Context, cutoff: Cutoff, report: Report) -> list[tuple[str, Text]]:
    """The labelled rows are often the least sure ones, so they understate how much a threshold acts on."""
    run, answered = context.results.run, context.results.is_answered
    if answered.sum() <= report.rows:
        return []
    share = ((run.top >= cutoff.threshold) & ~run.cut)[answered].mean()
    return [("All rows", Text(f"it acts on {share:.1%} of the {answered.sum():,}, labelled or not"))]


def mistakes(context: Context, report: Report) -> Page:
    live = context.live

    def show(line: int) -> None:
        live.open_rows(Filter("wrong"))
        live.go_to_row(live.records.on_line(line))

    items = []
    for each in report.mistakes:
        lines = words.mistake_lines(report, each, context.width, context.palette, live.table.dataset.unit)
        items.append(Item(Text("\n").join(lines), partial(show, each.example.line)))
    return Page(None if items else Text("No mistakes.", context.palette.muted), items)
