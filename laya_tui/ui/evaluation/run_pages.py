"""The pages that set one run against another: the comparison, and the list of runs."""

import re
import time
from difflib import SequenceMatcher
from functools import partial

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from laya_tui.render.words import counted, model_name, short
from laya_tui.reports.blocks import Fact, Facts, Meter, Meters, Span
from laya_tui.reports.question import gain_words
from laya_tui.runs.run import Answers
from laya_tui.runs.setup import Setup
from laya_tui.table.memory import Filter, PastRun
from laya_tui.terminal.palette import Palette
from laya_tui.terminal.text import printable
from laya_tui.ui.evaluation.page import Context, Item, Offer, Page

_SHOWN_DIFFERENCES = 30
_SHOWN_WORDS = 200
_WORD = re.compile(r"\s*\w+|\s*\S")


def comparison(context: Context) -> Page:
    pair, palette = context.results.pair, context.palette
    if pair is None:
        advice = (
            "Press c to try another wording, question or checkpoint on the same rows.\n\n"
            "Or edit the question in the workbench: the new wording is compared with the last."
        )
        return Page(Text(advice, palette.muted))
    names = ("Now", "Trial") if context.results.other_is_trial else ("Before", "Now")
    below = Group(
        Text("What differs", "bold"),
        _differences(pair[0].run.setup, pair[1].run.setup, names, palette),
    )
    items = []
    for kind, style in (("broken", palette.bad), ("fixed", palette.good), ("changed", palette.warning)):
        if count := int(context.results.of_kind(kind).sum()):
            line = Text.assemble("Open the ", (counted(count, f"{kind} row"), style))
            items.append(Item(line, partial(context.live.open_rows, Filter(kind))))
    other = pair[1].run if context.results.other_is_trial else pair[0].run
    return Page(_scores(context, pair, names), items, below, _offer_of(other.setup, context))


def _scores(context: Context, pair: tuple[Answers, Answers], names: tuple[str, str]) -> RenderableType | None:
    diff = context.results.diff
    if diff is None or not diff.gain.rows:
        return None
    later = "The trial" if context.results.other_is_trial else "The present setup"
    verdict = Span("No clear difference: chance could account for it.", "warning", bold=True)
    if diff.gain.is_better:
        verdict = Span(f"{later} is better.", "good", bold=True)
    elif diff.gain.is_worse:
        verdict = Span(f"{later} is worse.", "bad", bold=True)
    same_model = pair[0].run.models == pair[1].run.models  # the heading names it
    meters = [
        Meter(name, accuracy, "" if same_model else _models(answers.run.models))
        for name, answers, accuracy in zip(names, pair, diff.accuracies, strict=True)
    ]
    facts = [Fact("Same rows", f"{diff.gain.rows:,}: {gain_words(diff.gain)}"), Fact("", verdict)]
    return Group(context.drawn(Meters(meters)), context.drawn(Facts(facts)))


def runs(context: Context) -> Page:
    """Enter compares the highlighted run with the present one."""
    live, present, palette = context.live, context.results.run.setup, context.palette
    past = sorted(live.memory.runs_of(context.id), key=lambda run: -run.at)
    items = [
        Item(_run_line(run, context), partial(live.compare_with, run.setup, is_trial=False)) for run in past
    ]
    chosen = past[min(context.highlighted, len(past) - 1)].setup if past else present
    if chosen == present:
        note = "Each wording that you try on this data set is listed here, with its score."
        return Page(None, items, Text(note, palette.muted))
    heading = Text.assemble(
        ("What differs", "bold"), ("  enter compares the two · a restores that one", palette.muted)
    )
    below = Group(heading, _differences(present, chosen, ("Now", "Then"), palette))
    return Page(None, items, below, _offer_of(chosen, context))


def _offer_of(setup: Setup, context: Context) -> Offer:
    return Offer(partial(setup.restored_in, context.document), f"{setup.id} is now asked as in that run.")


def _run_line(run: PastRun, context: Context) -> Text:
    present, palette = context.results.run, context.palette
    score = f"{run.right / run.scored:.0%} of {run.scored:,}" if run.scored else "no score"
    what = Text("in use", palette.good)
    if run.setup != present.setup:
        parts = [f"{part}: {then or 'none'}" for part, _, then in present.setup.differences(run.setup)]
        what = Text(short(" ".join(" · ".join(parts).split()), 200))
    return Text.assemble(
        (time.strftime("%d %b %H:%M  ", time.localtime(run.at)), palette.muted),
        (f"{score:14}", "bold"),
        ("" if run.models in ((), present.models) else f"{_models(run.models)}  ", palette.muted),
        what,
    )


def _differences(first: Setup, second: Setup, names: tuple[str, str], palette: Palette) -> RenderableType:
    """Each part that differs takes two lines, one for each setup."""
    found = first.differences(second)
    table = Table.grid(padding=(0, 2))
    table.add_column(max_width=28)
    table.add_column(style=palette.muted, no_wrap=True)
    table.add_column(overflow="fold")
    for part, old, new in found[:_SHOWN_DIFFERENCES]:
        old_text, new_text = _with_changed_words_marked(old, new, palette)
        table.add_row(Text(printable(part)), names[0].lower(), old_text)
        table.add_row("", names[1].lower(), new_text)
    if len(found) > _SHOWN_DIFFERENCES:
        table.add_row("", "", f"and {len(found) - _SHOWN_DIFFERENCES:,} more")
    return table if found else Text("Nothing that the model reads.", palette.muted)


def _with_changed_words_marked(before: str, after: str, palette: Palette) -> tuple[Text, Text]:
    old, new = (_WORD.findall(printable(" ".join(text.split())))[:_SHOWN_WORDS] for text in (before, after))
    old_text, new_text = Text(), Text()
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        old_text.append("".join(old[start:end]), "" if kind == "equal" else f"bold {palette.bad}")
        new_text.append("".join(new[new_start:new_end]), "" if kind == "equal" else f"bold {palette.good}")
    return old_text or Text("none", palette.muted), new_text or Text("none", palette.muted)


def _models(names: tuple[str, ...]) -> str:
    return ", ".join(map(model_name, names))
