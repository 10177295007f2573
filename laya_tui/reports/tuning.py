"""What tuning found, in a short table and a few sentences, for the command and the screen alike."""

from collections.abc import Iterator, Mapping, Sequence

from laya_runtime.kinds import Question
from laya_runtime.specification.settings import OwnTemperature
from laya_tui.render.words import counted, model_name, percent, some_of
from laya_tui.reports.blocks import Block, Fact, Facts, Heading, Line, Paragraph, Span, Table, quote
from laya_tui.reports.question import promise_words, roughly
from laya_tui.runs.diff import Gain
from laya_tui.runs.figures import Mistake
from laya_tui.runs.statistics import Errors
from laya_tui.tuning.clock import Progress
from laya_tui.tuning.doubts import ConfusedPair
from laya_tui.tuning.result import Finding, Step, Tuned

_SHOWN_DOUBTS = 3


def blocks(tuned: Tuned, *, with_doubts: bool) -> Iterator[Block]:
    for finding in sorted(tuned.findings, key=lambda each: not each.improved):
        about = f"{finding.question.type}, {counted(finding.labelled, 'labelled row')}"
        if finding.steps and finding.verdict != "too_few":
            about += f"; measured on the {finding.rows:,} held out"
        yield Heading(quote(finding.id, "text"), about)
        yield Paragraph(verdict_words(finding), "good" if finding.improved else "warning")
        if finding.steps:
            yield _steps_table(finding.steps)
        yield Facts([*_facts(finding), *(_doubts(finding) if with_doubts else ())])
    models = f" on {', '.join(map(model_name, tuned.models))}" if tuned.models else ""
    ending = "." if tuned.complete else ", and was cut short: these are the best so far."
    yield Paragraph(f"It took {duration(tuned.seconds)}{models}{ending}", "muted")
    yield from (Paragraph(note, "warning") for note in tuned.notes)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def time_words(progress: Progress) -> str:
    left = "" if progress.seconds_left is None else f", about {duration(progress.seconds_left)} left"
    return f"{duration(progress.elapsed)} so far{left}"


def pair_words(question: Question, pair: ConfusedPair) -> list[str | Span]:
    one, other = (quote(question.display_name(index)) for index in pair.options)
    return [one, " ↔ ", other, f", {counted(len(pair.lines), 'row')}"]


def doubt_words(question: Question, mistake: Mistake) -> list[str | Span]:
    label, answer = (quote(question.display_name(index or 0)) for index in (mistake.label, mistake.answer))
    return ["labelled ", label, "; the model says ", answer, f" ({mistake.confidence:.2f})"]


def verdict_words(finding: Finding) -> str:
    gain, more = finding.gain, roughly(finding.more_labels) if finding.more_labels else ""
    if finding.improved and gain:
        return f"Improved by {100 * gain.size:.1f} points (95% range {_range(gain)})."
    if finding.verdict == "stopped":
        return "Not tuned: the run ended before enough rows were answered."
    if finding.verdict == "too_few":
        return f"Too few labels to tune, so nothing changes. About {more} more are needed."
    if finding.verdict == "not_proven" and gain:
        seen = f"{finding.rejected} gained {100 * gain.size:.1f} points (95% range {_range(gain)})"
        needed = f" About {more} more labels are needed to tell." if more else ""
        return f"No proven gain: {seen}, which could be luck.{needed}"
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


def _facts(finding: Finding) -> Iterator[Fact]:
    if finding.steps:
        yield from _side_effects(finding.steps[0], finding.steps[-1])
    if finding.temperature is not None:
        yield Fact("Temperature", _temperature_words(finding.temperature))
    if promise := finding.promise:
        unwritten = (
            " It is not written, as nothing else changes."
            if promise.supported and not promise.written
            else ""
        )
        yield Fact("Promise", promise_words(promise) + unwritten, None if promise.supported else "warning")
    if finding.tried:
        yield Fact("Tried", "; ".join(finding.tried), "muted")
    if repeats := finding.halves.repeats:
        yield Fact(
            "Duplicates",
            f"{counted(repeats, 'row')} with the text of an earlier one, which is no new evidence",
            "muted",
        )
    yield from (Fact("Note", note, "warning") for note in finding.notes)


def _doubts(finding: Finding) -> Iterator[Fact]:
    question, unit = finding.question, finding.halves.labels.sheet.unit
    for number, pair in enumerate(finding.confused[:_SHOWN_DOUBTS]):
        where = f": {unit}s {some_of(pair.lines, 3)}"
        yield Fact("" if number else "Confused", [*pair_words(question, pair), where])
    for number, mistake in enumerate(finding.doubtful[:_SHOWN_DOUBTS]):
        yield Fact(
            "" if number else "Check label", [f"{unit} {mistake.line} is ", *doubt_words(question, mistake)]
        )
        yield Fact("", quote(mistake.text), "muted")


def _side_effects(before: Step, after: Step) -> Iterator[Fact]:
    """What accuracy does not show."""

    def shift(name: str, old: float | None, new: float | None, form: str) -> list[str]:
        if new is None:
            return []
        if old is None or before is after:
            return [f"{name} {new:{form}}"]
        return [f"{name} {old:{form}} → {new:{form}}"]

    if after.errors:
        old = before.errors or Errors()
        figures = shift("misses", old.miss_rate, after.errors.miss_rate, ".1%")
        figures += shift("false alarms", old.false_alarm_rate, after.errors.false_alarm_rate, ".1%")
    elif after.mean_error is not None:
        figures = shift("mean error", before.mean_error, after.mean_error, ".2f")
    else:
        figures = shift("macro-F1", before.macro_f1, after.macro_f1, ".1%")
    figures += shift("calibration error", before.calibration_error, after.calibration_error, ".2f")
    if figures:
        yield Fact("Also", "; ".join(figures))


def _temperature_words(temperature: OwnTemperature) -> str:
    if isinstance(temperature, Mapping):
        return ", ".join(f"{value:g} on {model}" for model, value in temperature.items())
    return f"{temperature:g}"


def _steps_table(steps: Sequence[Step]) -> Table:
    """With no change there is no gain, and its two columns are left out."""
    gain_headings = ["gain", "95% range"] if len(steps) > 1 else []
    rows = []
    for step in steps:
        gain, milliseconds = step.gain, step.cost.milliseconds
        gain_cells: list[Line] = [""] * len(gain_headings)
        if gain:
            gain_cells = [Span(f"{100 * gain.size:+.1f}", "good" if gain.is_better else None), _range(gain)]
        time = "cached" if milliseconds is None else f"{milliseconds:,.1f}"
        rows.append([step.change, percent(step.accuracy), *gain_cells, f"{step.cost.tokens:,.0f}", time])
    return Table(["Change", "right", *gain_headings, "tokens/row", "ms/row"], rows)


def _range(gain: Gain) -> str:
    low, high = gain.interval
    return f"{100 * low:+.1f} to {100 * high:+.1f}"
