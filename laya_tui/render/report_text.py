"""A report in words and bars, for the `eval` command and the evaluation screen alike."""

from collections.abc import Iterable, Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from laya_runtime.checkpoints.catalog import STARTER
from laya_tui.data.fairness import FairShare
from laya_tui.data.rows import BadRow
from laya_tui.evaluation.metrics import Cutoff, Errors, cutoff_for, wilson_interval
from laya_tui.evaluation.report import TARGET_ACCURACY, Budget, Mistake, Report
from laya_tui.terminal.palette import Palette
from laya_tui.terminal.text import bar, printable

_LABEL_WIDTH = 13
_SHOWN_OPTIONS = 10
CUTS_UNKNOWN = "unknown, as the server does not say"
OPTION_HEADINGS = ("rows", "precision", "recall")


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def some_of(items: Sequence[object], most: int, separator: str = ", ") -> str:
    shown = separator.join(map(str, items[:most]))
    return f"{shown}{separator}…" if len(items) > most else shown


def model_name(model: str) -> str:
    return f"{STARTER} (not Laya's weights)" if model == STARTER else printable(model)


def summary(report: Report, width: int, palette: Palette, unit: str = "line") -> RenderableType:
    """`unit` is what a row's number counts: a line, or a case."""
    by_option = grid(
        [options_title(report, _SHOWN_OPTIONS), *OPTION_HEADINGS],
        option_lines(report, _SHOWN_OPTIONS),
        palette,
    )
    known = facts(list(_facts(report, palette, unit)), palette)
    return Group(*_scores(report, width, palette), Text(), known, Text(), by_option)


def facts(rows: Sequence[tuple[str, Text]], palette: Palette) -> Table:
    table = Table.grid()
    table.add_column(width=_LABEL_WIDTH, style=palette.muted, no_wrap=True)
    table.add_column(overflow="fold")
    for name, value in rows:
        table.add_row(Text(name), value)
    return table


def meter(name: str, value: float, width: int, palette: Palette, *, lead: bool, note: str = "") -> Text:
    """A labelled bar; a baseline is drawn more quietly than the figure it belongs to."""
    style = f"bold {palette.text}" if lead else palette.muted
    cells = max(min(width - _LABEL_WIDTH - 34, 44), 8)
    line = Text.assemble(
        (name.ljust(_LABEL_WIDTH), style),
        (bar(value, cells), f"{palette.accent if lead else palette.muted} on {palette.track}"),
        (f" {value:6.1%}", style),
        (f"  {printable(note[:200])}", palette.muted),
    )
    line.truncate(width, overflow="ellipsis")
    return line


def cutoff_words(cutoff: Cutoff) -> str:
    return f"{cutoff.threshold:g} acts on {cutoff.coverage:.1%} of rows, {cutoff.accuracy:.1%} of them right"


def threshold_words(report: Report) -> str:
    if report.threshold is None:
        return "none set"
    return cutoff_words(report.acting) if report.acting else f"{report.threshold:g} escalates every row"


def errors_words(errors: Errors) -> str:
    misses, alarms = percent(errors.miss_rate), percent(errors.false_alarm_rate)
    return f"misses {misses} of true rows; false alarms on {alarms} of false rows"


def fair_words(fair: FairShare) -> str:
    biased = f"The accuracy above is biased: {fair.chosen:,} of its rows were chosen, not drawn at random."
    if fair.accuracy is None:
        return f"{biased} Label some audit rows for a fair figure."
    low, high = wilson_interval(fair.right, fair.audited)
    figure = f"{fair.accuracy:.1%} ({low:.0%} to {high:.0%})"
    return f"{biased} The fair figure is {figure}, from the audit sample of {fair.audited:,}."


def grid(headings: Sequence[str], lines: Iterable[Sequence[Text | str]], palette: Palette) -> Table:
    """A name, and then figures. A name that is too long is folded."""
    table = Table(box=None, pad_edge=False, header_style=palette.muted)
    table.add_column(Text(headings[0]), overflow="fold")
    for heading in headings[1:]:
        table.add_column(Text(heading), justify="right", no_wrap=True)
    for line in lines:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(cell[:200])) for cell in line))
    return table


def option_lines(report: Report, most: int) -> list[list[str]]:
    """Under `OPTION_HEADINGS`. Where there are too many to show, those with the lowest recall."""
    scores = [(index, score) for index, score in enumerate(report.by_option) if score.rows or score.answered]
    if len(scores) > most:
        scores = sorted(scores, key=lambda pair: 1.0 if pair[1].recall is None else pair[1].recall)[:most]
    return [
        [report.question.display_name(index), f"{each.rows:,}", percent(each.precision), percent(each.recall)]
        for index, each in scores
    ]


def options_title(report: Report, most: int) -> str:
    occurring = sum(bool(score.rows or score.answered) for score in report.by_option)
    return "By option" if occurring <= most else f"The {most} of {occurring:,} options with the lowest recall"


def budget_words(budget: Budget) -> str:
    parts = []
    if budget.options_cut:
        size = f" to {counted(budget.tokens_per_option, 'token')}" if budget.tokens_per_option else ""
        parts.append(f"{budget.options_cut} of {budget.options} options are cut{size}")
    if budget.identical:
        example = some_of([label[:48] for label in budget.identical[0]], 2, " = ")
        parts.append(f"only {budget.distinct} stay distinct ({example})")
    if budget.instruction_tokens_lost:
        parts.append(f"the instruction loses {counted(budget.instruction_tokens_lost, 'token')}")
    advice = " A tournament, or larger budgets, would make room." if budget.tokens_per_option else ""
    room = f"{counted(budget.state_tokens, 'token')} left for the state"
    return printable(f"on {budget.model}, {'; '.join(parts) or 'the question fits'}; {room}.{advice}")


def mistake_lines(report: Report, mistake: Mistake, width: int, palette: Palette, unit: str) -> list[Text]:
    said, truth = (printable(report.question.display_name(n)[:200]) for n in (mistake.answer, mistake.truth))
    lines = [
        Text.assemble(
            (f"{mistake.confidence:.2f} ", f"bold {palette.text}"),
            (said, palette.bad),
            (", should be ", palette.muted),
            (truth, palette.good),
            (f"  {unit} {mistake.example.line}", palette.muted),
        ),
        Text(
            "     " + printable(" ".join(mistake.text[: 4 * width].split())),
            palette.text,
        ),
    ]
    for line in lines:
        line.truncate(width, overflow="ellipsis")
    return lines


def bad_rows(bad: Sequence[BadRow], most: int) -> list[str]:
    lines = [printable(row) for row in bad[:most]]
    return [*lines, f"and {len(bad) - most:,} more"] if len(bad) > most else lines


def _scores(report: Report, width: int, palette: Palette) -> Iterator[Text]:
    low, high = report.interval
    majority = report.question.display_name(report.majority)
    yield meter(
        "Accuracy", report.accuracy, width, palette, lead=True, note=f"95% range {low:.1%} to {high:.1%}"
    )
    yield meter("  majority", report.majority_accuracy, width, palette, lead=False, note=f"always {majority}")
    options = counted(len(report.question.options), "option")
    yield meter("  chance", report.chance, width, palette, lead=False, note=options)
    yield Text()
    yield meter("Macro-F1", report.macro_f1, width, palette, lead=True)
    yield meter("  majority", report.majority_f1, width, palette, lead=False)


def _facts(report: Report, palette: Palette, unit: str) -> Iterator[tuple[str, Text]]:
    if report.top_3_accuracy is not None:
        yield "Top 3", Text(f"the label is among the three likeliest in {report.top_3_accuracy:.1%} of rows")
    if report.errors:
        yield "Errors", Text(errors_words(report.errors))
    if report.mean_error is not None:
        yield (
            "Mean error",
            Text(f"{report.mean_error:.2f} levels; always the median gives {report.median_error:.2f}"),
        )
    fit = report.fit
    fitted = f"; temperature {fit.temperature:g} gives {fit.error_after:.3f} on held-out rows" if fit else ""
    yield "Calibration", Text(f"error {report.calibration_error:.3f}{fitted}")
    if report.threshold is not None:
        yield "Threshold", Text(threshold_words(report))
    else:
        cutoff = cutoff_for(report.curve, TARGET_ACCURACY)
        words = cutoff_words(cutoff) if cutoff else f"none reaches {TARGET_ACCURACY:.0%} accuracy"
        yield "Threshold", Text(f"not set; {words}")
    for n, route in enumerate(report.routes):
        name = model_name(route.model)
        name = name if route.model == route.routed else f"{printable(route.routed)} → {name}"
        yield "" if n else "Route", Text(f"{counted(route.rows, 'row')}, {route.accuracy:.1%} right: {name}")
    for n, budget in enumerate(report.budgets):
        harmed = budget.options_cut or budget.instruction_tokens_lost
        yield "" if n else "Budget", Text(budget_words(budget), palette.warning if harmed else "")
    if cut := report.cut_lines:
        where = some_of(cut, 8)
        yield "Cut", Text(f"{counted(len(cut), 'state')} not read in full: {unit} {where}", palette.warning)
    else:
        yield "Cut", Text("every state was read in full" if report.cuts_known else CUTS_UNKNOWN)
    if report.unscored_lines:
        yield "Left out", Text(unscored_words(report, unit), palette.warning)


def unscored_words(report: Report, unit: str) -> str:
    rows, where = counted(len(report.unscored_lines), "row"), some_of(report.unscored_lines, 8)
    return f"{rows} that the server refused or gave no probabilities for: {unit} {where}"
