"""The table's running figures, in words."""

from rich.text import Text

from laya_tui.render.words import counted, short
from laya_tui.reports.question import foreign_notes
from laya_tui.table.memory import Filter
from laya_tui.table.results import Results
from laya_tui.terminal.palette import Palette
from laya_tui.terminal.text import printable
from laya_tui.ui.table.live_table import LiveTable

_SHARES_SHOWN = 12


def joined(parts: list[Text], palette: Palette) -> Text:
    return Text(" · ", palette.muted).join(part for part in parts if part)


def headline(live: LiveTable, palette: Palette) -> Text:
    """Such as "inbox.csv · intent · 86% right · 5 fixed · 2 broken"."""
    parts = [Text(short(live.sheet.dataset.path.name, 22))]
    if results := live.results:
        parts.append(Text(short(results.run.setup.id, 22)))
        if results.score.count:
            parts.append(accuracy(results, palette))
        if results.score.left_out:
            parts.append(Text(f"{results.score.left_out:,} left out", palette.warning))
        parts += changes(results, palette)
    return joined(parts, palette)


def accuracy(results: Results, palette: Palette) -> Text:
    score = results.score
    if results.answers is results.asked:
        return Text(f"{score.accuracy:.0%} right", f"bold {palette.text}")
    asked = results.asked_score.among(score.is_scored)
    learned = score.among(asked.is_scored)
    colour = palette.good if learned.accuracy > asked.accuracy else palette.text
    return Text.assemble(
        (f"asked {asked.accuracy:.0%} → ", palette.text),
        (f"learned {learned.accuracy:.0%}", f"bold {colour}"),
    )


def changes(results: Results, palette: Palette) -> list[Text]:
    if not (results.other and results.diff and (results.asked.asked & results.other.asked).any()):
        return []
    prefix = "trial: " if results.other_is_trial else ""
    if not results.score.count:
        return [Text(f"{prefix}{results.changed.sum():,} changed", palette.warning)]
    fixed, broken = results.diff.gain.fixed, results.diff.gain.broken
    return [
        Text(f"{prefix}{fixed:,} fixed", palette.good if fixed else palette.muted),
        Text(f"{broken:,} broken", palette.bad if broken else palette.muted),
    ]


def overview(live: LiveTable, palette: Palette, width: int) -> Text:
    """The line above the rows: a problem if there is one, else the count of rows and the fair score.

    With no labels yet, the answers' shares follow, as far as they fit in `width`.
    """
    results = live.results
    if results is None:
        rows = counted(len(live.sheet.rows), "row")
        if not live.has_questions:
            return Text(
                f"{rows}, no questions yet. Enter offers groups, a preset or writing one.", palette.accent
            )
        return Text(f"{rows}. They are answered once the question is valid.", palette.muted)
    if results.error:
        return Text(printable(results.error), palette.bad)
    if live.is_held:
        return Text(
            "Only the row under the cursor is sent to the server. Press p to send all.", palette.warning
        )
    if problem := results.labels.problem or live.learning.error:
        return Text(printable(problem), palette.bad)
    if notes := foreign_notes(results.score):
        return Text(printable(notes[0]), palette.warning)
    line = joined([Text(row_counts(results), palette.muted), fairness(results, palette)], palette)
    if results.labels.is_labelled.any():
        longer = joined([line, about_learning(live, palette)], palette)
        return longer if longer.cell_len <= width else line
    for number, share in enumerate(shares(results, palette)):
        longer = Text.assemble(line, ("  " if number else " · ", palette.muted), share)
        if longer.cell_len > width:
            break
        line = longer
    return line


def row_counts(results: Results) -> str:
    """Labelled, unlabelled and bad rows add up to the file."""
    labels, rows = results.labels, counted(len(results.labels.option), "row")
    if not labels.is_complete:
        return rows
    kinds = {"labelled": labels.is_labelled, "unlabelled": labels.is_unlabelled, "bad": labels.is_bad}
    counts = {name: int(flags.sum()) for name, flags in kinds.items() if flags.any()}
    if len(counts) == 1:
        return f"{rows}, {next(iter(counts))}"
    return f"{rows}: " + ", ".join(f"{count:,} {name}" for name, count in counts.items())


def fairness(results: Results, palette: Palette) -> Text:
    if (fair := results.score.fair) is None:
        return Text()
    if not fair.count:
        return Text("" if results.waiting else "no fair score yet", palette.warning)
    return Text(f"fair score {fair.accuracy:.0%} on {counted(fair.count, 'random row')}", palette.accent)


def about_learning(live: LiveTable, palette: Palette) -> Text:
    taught = live.learning.taught
    if taught is None:
        return Text("" if live.learning.is_on else "learning is off, L turns it on", palette.muted)
    if taught.is_from_other_rows:
        return Text("learned from other rows: these only grade it", palette.muted)
    if taught.better_embedder:
        return Text("D gets a better embedder", palette.muted)
    return Text("" if taught.answers.learner.helps else "nothing learned yet", palette.muted)


def shares(results: Results, palette: Palette) -> list[Text]:
    """The commonest answers, with their shares of the rows so far."""
    question, answered = results.run.question, results.answers.is_measured.sum()
    return [
        Text.assemble(short(question.display_name(option), 24), (f" {rows / answered:.0%}", palette.primary))
        for option, rows in results.answers.counts[:_SHARES_SHOWN]
        if rows
    ]


def status(live: LiveTable, palette: Palette) -> Text:
    """What is listed, and how far the answering has got."""
    listing, parts = live.listing, []
    if live.results and live.results.error:
        parts.append(Text("p tries again", palette.warning))
    elif live.results:
        asked, total = int(live.results.asked.asked.sum()), len(live.sheet.rows)
        if live.paused:
            parts.append(Text(f"paused at {asked:,}/{total:,}, p resumes", palette.warning))
        elif live.learning.progress:
            parts.append(Text(live.learning.progress, palette.warning))
        elif asked < total:
            parts.append(Text(f"answering {asked:,}/{total:,}", palette.warning))
    if live.results and not live.results.run.cuts_known:
        parts.append(Text("cuts unknown"))
    if listing.least_sure_first:
        parts.append(Text("least sure first"))
    if listing.filter != Filter():
        rows = counted(listing.matching, "row")
        parts.append(Text(f"{filter_words(listing.filter)}: {rows}, esc shows all", palette.accent))
    elif live.results and live.results.of_kind("broken").any():
        parts.append(Text("f b lists the broken rows"))
    elif len(listing.rows):
        parts.append(Text(f"{listing.position + 1:,} of {len(listing.rows):,}"))
    return joined(parts, palette)


def why_no_rows(live: LiveTable) -> str:
    is_answering = live.results and not (live.paused or live.results.error or live.results.asked.asked.all())
    return "No rows match so far." if is_answering else "No rows match."


def filter_words(wanted: Filter) -> str:
    words = {
        wanted.title: wanted.lines is not None,
        wanted.kind: wanted.kind != "all",
        f"labelled {wanted.label}": wanted.label is not None,
        f"answered {wanted.answer}": wanted.answer is not None,
        f"{wanted.column} is {wanted.value or 'empty'}": wanted.column is not None,
        f"with “{wanted.text}”": bool(wanted.text),
    }
    return ", ".join(short(each, 36) for each, applies in words.items() if applies)
