"""What tuning found, in a short table and a few sentences, for the command and the screen alike."""

from collections.abc import Iterator, Mapping, Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from laya_runtime.kinds import Question
from laya_runtime.specification.settings import OwnTemperature
from laya_tui.evaluation.metrics import Errors
from laya_tui.evaluation.report import Mistake
from laya_tui.render.report_text import counted, facts, grid, model_name, percent, some_of
from laya_tui.render.results_text import excerpt
from laya_tui.terminal.palette import Palette
from laya_tui.terminal.text import printable
from laya_tui.tuning.clock import Progress
from laya_tui.tuning.doubts import ConfusedPair
from laya_tui.tuning.evidence import Gain
from laya_tui.tuning.promises import Promise, fewest_rows
from laya_tui.tuning.result import Finding, Step, Tuned

_SHOWN_DOUBTS = 3


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def time_words(progress: Progress) -> str:
    left = "" if progress.seconds_left is None else f", about {duration(progress.seconds_left)} left"
    return f"{duration(progress.elapsed)} so far{left}"


def finding_text(finding: Finding, palette: Palette) -> RenderableType:
    about = f"  {finding.question.type}, {counted(finding.halves.rows, 'labelled row')}"
    if finding.steps and finding.verdict != "too_few":
        about += f"; measured on the {finding.rows:,} held out"
    parts: list[RenderableType] = [
        Text.assemble((printable(finding.id), f"bold {palette.text}"), (about, palette.muted)),
        Text(printable(verdict_words(finding)), palette.good if finding.improved else palette.warning),
    ]
    if finding.steps:
        parts += [Text(), _steps_table(finding.steps, palette)]
    if known := list(_facts(finding, palette)):
        parts += [Text(), facts(known, palette)]
    return Group(*parts)


def doubts_text(finding: Finding, unit: str, palette: Palette) -> RenderableType:
    question, lines = finding.question, []
    for number, pair in enumerate(finding.confused[:_SHOWN_DOUBTS]):
        words = f"{pair_words(question, pair)}: {unit}s {some_of(pair.lines, 3)}"
        lines.append(("" if number else "Confused", Text(words)))
    for number, mistake in enumerate(finding.doubtful[:_SHOWN_DOUBTS]):
        words = f"{unit} {mistake.example.line} is {doubt_words(question, mistake)}"
        lines.append(("" if number else "Check label", Text(words)))
        lines.append(("", Text(excerpt(mistake.text), palette.muted)))
    return facts(lines, palette)


def run_text(tuned: Tuned, palette: Palette) -> Text:
    models = f" on {', '.join(map(model_name, tuned.models))}" if tuned.models else ""
    ending = "." if tuned.complete else ", and was cut short: these are the best so far."
    text = Text(f"It took {duration(tuned.seconds)}{models}{ending}", palette.muted)
    for note in tuned.notes:
        text.append(f"\n{printable(note)}", palette.warning)
    return text


def pair_words(question: Question, pair: ConfusedPair) -> str:
    one, other = (excerpt(question.display_name(index)) for index in pair.options)
    return f"{one} ↔ {other}, {counted(len(pair.lines), 'row')}"


def doubt_words(question: Question, mistake: Mistake) -> str:
    label, answer = (excerpt(question.display_name(index)) for index in (mistake.truth, mistake.answer))
    return f"labelled {label}; the model says {answer} ({mistake.confidence:.2f})"


def verdict_words(finding: Finding) -> str:
    gain, more = finding.gain, _roughly(finding.more_labels)
    if finding.improved and gain:
        return f"Improved by {100 * gain.size:.1f} points (95% range {_range(gain)})."
    if finding.verdict == "stopped":
        return "Not tuned: the run ended before enough rows were answered."
    if finding.verdict == "too_few":
        return f"Too few labels to tune, so nothing changes. About {more} more are needed."
    if finding.verdict == "not_proven" and gain:
        seen = f"{finding.rejected} gained {100 * gain.size:.1f} points (95% range {_range(gain)})"
        needed = f" About {more} more labels are needed to tell." if more else ""
        luck = "could be luck, with several questions tried" if gain.is_proven() else "could be luck"
        return f"No proven gain: {seen}, which {luck}.{needed}"
    if finding.verdict == "too_skewed":
        needed = f"About {more} more labels are needed" if more else "Label some rows that have another"
        return f"Too few rows have a label other than the commonest, so no gain can be shown. {needed}."
    smaller = f" A small gain would take about {more} more labels to find." if more else ""
    if finding.verdict == "no_signal" and more:
        needed = f"About {more} more labels are needed to tell."
        return f"No proven gain: on so few rows, the answers could be lucky guesses. {needed}"
    if finding.verdict == "no_signal":
        return "No real gain: the answers are no better than guesses. Check that the labels fit the question."
    if finding.rejected:
        return f"No real gain: {finding.rejected} won the search, but not on held-out rows.{smaller}"
    return f"No real gain: nothing beat the question as written.{smaller}"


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
    if promise.written:
        return f"Threshold {promise.setting:g}: {claim}, with 95% confidence. {cost}."
    return f"Not written, but a threshold can promise {claim}. {cost}."


def _shortfall(promise: Promise) -> str:
    needs = (
        f"It takes {fewest_rows(promise.target):,} true held-out rows. " if promise.kind == "catch" else ""
    )
    if promise.more_labels:
        return f"{needs}About {_roughly(promise.more_labels)} more labels might be enough."
    return needs.strip() or "Even the surest answers fall short of it."


def _facts(finding: Finding, palette: Palette) -> Iterator[tuple[str, Text]]:
    if finding.steps:
        yield from _side_effects(finding.steps[0], finding.steps[-1])
    if finding.temperature is not None:
        yield "Temperature", Text(_temperature_words(finding.temperature))
    if finding.promise:
        style = "" if finding.promise.supported else palette.warning
        yield "Promise", Text(promise_words(finding.promise), style)
    if finding.tried:
        yield "Tried", Text(printable("; ".join(finding.tried)), palette.muted)
    if repeats := finding.halves.repeats:
        yield "Left out", Text(f"{counted(repeats, 'row')} with the text of an earlier one", palette.muted)
    for note in finding.notes:
        yield "Note", Text(printable(note), palette.warning)


def _side_effects(before: Step, after: Step) -> Iterator[tuple[str, Text]]:
    """What accuracy does not show."""

    def shift(name: str, old: float | None, new: float | None, form: str) -> list[str]:
        if new is None:
            return []
        if old is None or before is after:
            return [f"{name} {new:{form}}"]
        return [f"{name} {old:{form}} → {new:{form}}"]

    if after.errors:
        old = before.errors or Errors(None, None)
        figures = shift("misses", old.miss_rate, after.errors.miss_rate, ".1%")
        figures += shift("false alarms", old.false_alarm_rate, after.errors.false_alarm_rate, ".1%")
    elif after.mean_error is not None:
        figures = shift("mean error", before.mean_error, after.mean_error, ".2f")
    else:
        figures = shift("macro-F1", before.macro_f1, after.macro_f1, ".1%")
    figures += shift("calibration error", before.calibration_error, after.calibration_error, ".2f")
    if figures:
        yield "Also", Text("; ".join(figures))


def _temperature_words(temperature: OwnTemperature) -> str:
    if isinstance(temperature, Mapping):
        return printable(", ".join(f"{value:g} on {model}" for model, value in temperature.items()))
    return f"{temperature:g}"


def _steps_table(steps: Sequence[Step], palette: Palette) -> RenderableType:
    """With no change there is no gain, and its two columns are left out."""
    gain_headings = ["gain", "95% range"] if len(steps) > 1 else []
    lines = []
    for step in steps:
        gain, milliseconds = step.gain, step.cost.milliseconds
        gain_cells: list[Text | str] = [""] * len(gain_headings)
        if gain:
            gain_cells = [
                Text(f"{100 * gain.size:+.1f}", palette.good if gain.is_proven() else ""),
                _range(gain),
            ]
        time = "cached" if milliseconds is None else f"{milliseconds:,.1f}"
        lines.append([step.change, percent(step.accuracy), *gain_cells, f"{step.cost.tokens:,.0f}", time])
    return grid(["Change", "right", *gain_headings, "tokens/row", "ms/row"], lines, palette)


def _range(gain: Gain) -> str:
    low, high = gain.interval
    return f"{100 * low:+.1f} to {100 * high:+.1f}"


def _roughly(count: int | None) -> str:
    """An estimate, in tens or to two figures. None gives an empty text."""
    if not count:
        return ""
    places_to_drop = max(len(str(count)) - 2, 1)
    return f"{max(round(count, -places_to_drop), 10):,}"
