"""Draw answers as lines of Rich text, for the workbench and for `predict` alike."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rich.cells import cell_len
from rich.text import Text

from laya_runtime.answer import Answer, spread
from laya_runtime.kinds import Question, ScoreQuestion
from laya_runtime.methods.method import PLAIN, Method
from laya_tui.render.methods import deciding_window, method_words
from laya_tui.terminal.palette import Palette
from laya_tui.terminal.text import bar, fit, printable

MANY_OPTIONS = 10
"""A question with more than this many is drawn likeliest first, with the tail folded."""
_LIKELIEST = 6
_NUMBER_CELLS = 8  # the winner's mark, a space before the bar, and the probability after it
_CHANGE_CELLS = 5
_SHORT_BAR = 6
_LEAST_MARKED = 0.05
_SHORT_LABEL, _LONG_LABEL = 12, 28


@dataclass(frozen=True)
class Extras:
    """What the workbench knows beyond the answer itself. Each sequence has a value for each option."""

    lengths: Sequence[float] | None = None
    """The bars are drawn at these lengths while they glide to their probabilities."""
    previous: Sequence[float] | None = None
    ranges: Sequence[tuple[float, float]] | None = None
    flips: bool = False
    focused: bool = False
    unfolded: bool = False


def headline(answer: Answer) -> tuple[str, float]:
    """Return the name and the number that sum up an answer. For a noul the number is always P(true)."""
    index = max(answer.question.shown_options(), key=answer.probabilities.__getitem__)
    return answer.question.probability_name(index), answer.probabilities[index]


def asked_alone(answer: Answer) -> list[float] | None:
    """Where labels had a part in the answer, return the probabilities without them, if those are known."""
    return answer.learning.asked if answer.learning and answer.learning.source != "asked" else None


def shown_options(answer: Answer, *, unfolded: bool = False) -> list[int]:
    """List the options that get a bar, in the order in which they are drawn."""
    options = answer.question.shown_options()
    if len(options) <= MANY_OPTIONS:
        return options
    options.sort(key=answer.probabilities.__getitem__, reverse=True)
    return options if unfolded else options[:_LIKELIEST]


def label_width(questions: Sequence[Question], width: int) -> int:
    """Labels and bars share the width equally, but where it is short the labels come first."""
    names = (question.display_name(n)[:80] for question in questions for n in range(len(question.options)))
    longest = max((cell_len(printable(name)) for name in names), default=0)
    half = (width - _NUMBER_CELLS) // 2
    beside_a_short_bar = min(width - _NUMBER_CELLS - _CHANGE_CELLS - _SHORT_BAR, _LONG_LABEL)
    return max(min(longest, max(half, beside_a_short_bar)), _SHORT_LABEL)


def answer_lines(
    answer: Answer,
    width: int,
    labels: int,
    palette: Palette,
    extras: Extras | None = None,
    method: Method = PLAIN,
) -> list[Text]:
    """Draw an answer's heading, its bars and any method. `labels` is the width of the label column."""
    extras = extras or Extras()
    cells = max(width - labels - _NUMBER_CELLS - (_CHANGE_CELLS if extras.previous else 0), 2)
    shown = shown_options(answer, unfolded=extras.unfolded)
    lines = [_heading(answer, width, palette, extras)]
    lines += [_option_line(answer, index, labels, cells, palette, extras) for index in shown]

    if folded := len(answer.question.shown_options()) - len(shown):
        rest = max(1 - sum(answer.probabilities[index] for index in shown), 0)
        lines.append(Text(f"  {fit(f'… {folded:,} more', labels + 1 + cells)} {rest:.2f}", palette.muted))
    if isinstance(answer.question, ScoreQuestion) and len(answer.probabilities) > 1:
        name = "score from 0" if answer.question.is_numbered else "expected"
        lines.append(_scale(answer, fit(name, labels), cells, palette))
    window = deciding_window(answer.window)
    other_methods = replace(method, windows=False) if window else method
    for note in (_learning_words(answer), method_words(other_methods), window):
        for part in textwrap.wrap(note, max(width - 2, _SHORT_LABEL), max_lines=3, placeholder="…"):
            lines.append(Text(f"  {fit(part, width - 2)}", f"italic {palette.muted}"))
    return lines


def _learning_words(answer: Answer) -> str:
    if not answer.learning or answer.learning.source == "asked":
        return ""
    halves = {"asked": answer.learning.asked, "learned": answer.learning.learned}
    headlines = {word: headline(answer._replace(probabilities=each)) for word, each in halves.items() if each}
    return " · ".join(
        f"{word} {printable(name[:80])} {value:.2f}" for word, (name, value) in headlines.items()
    )


def calibration(answer: Answer) -> str:
    note = f" ({answer.temperature.note})" if answer.temperature.note else ""
    entropy = 1 - spread(answer.probabilities)
    temperature = f"temperature {answer.temperature.value:.2f}{note}"
    return f"top probability {answer.top:.2f} · 1 − entropy {entropy:.2f} · {temperature}"


def _option_line(
    answer: Answer, index: int, labels: int, cells: int, palette: Palette, extras: Extras
) -> Text:
    wins, value = index == answer.winner, answer.probabilities[index]
    is_noul = answer.question.type == "noul"
    name = answer.question.probability_name(index)
    length = extras.lengths[index] if extras.lengths else value
    drawn = Text(
        _bar(length, extras.ranges[index] if extras.ranges else None, cells),
        f"{palette.accent if wins else palette.primary} on {palette.track}",
    )
    if (asked := asked_alone(answer)) and asked[index] >= _LEAST_MARKED:
        at = min(int(asked[index] * cells), cells - 1)
        behind = (palette.accent if wins else palette.primary) if drawn.plain[at] == "█" else palette.track
        drawn = Text.assemble(drawn[:at], ("┃", f"{palette.text} on {behind}"), drawn[at + 1 :])
    line = Text.assemble(
        ("▸ " if wins and not is_noul else "  ", palette.accent),
        (fit(name, labels), f"bold {palette.text}" if wins and not is_noul else palette.muted),
        " ",
        drawn,
        (f" {value:.2f}", palette.text if wins or is_noul else palette.muted),
    )
    change = value - extras.previous[index] if extras.previous else 0.0
    if abs(change) >= 0.005:
        arrow = "▲" if change > 0 else "▼"
        size = "1.0" if abs(change) >= 0.995 else f"{abs(change):.2f}".removeprefix("0")
        line.append(f" {arrow}{size}", palette.muted)
    return line


def _bar(length: float, span: tuple[float, float] | None, cells: int) -> str:
    """Draw a bar, with shaded cells for how far its value ranges below and above."""
    drawn = bar(length, cells)
    low, high = (round(edge * cells) for edge in span or (0, 0))
    if high - low < 2:
        return drawn
    return drawn[:low] + "".join("▒" if cell == "█" else "░" for cell in drawn[low:high]) + drawn[high:]


def _scale(answer: Answer, name: str, cells: int, palette: Palette) -> Text:
    last = len(answer.probabilities) - 1
    ticks = {round(level / last * (cells - 1)) for level in range(last + 1)}
    axis = "├" + "".join("┼" if cell in ticks else "─" for cell in range(1, cells - 1)) + "┤"
    at = round(answer.level / last * (cells - 1))
    return Text.assemble(
        (f"  {name} {axis[:at]}", palette.muted),
        ("●", palette.accent),
        (axis[at + 1 :], palette.muted),
        (f" {answer.level:.2f}", palette.text),
    )


def _heading(answer: Answer, width: int, palette: Palette, extras: Extras) -> Text:
    verdict, colour = printable(answer.question.display_name(answer.winner)[:200]), palette.accent
    if answer.reading.state_cut:  # an answer to part of the state is no verdict on the whole
        verdict, colour = f"{verdict}?", palette.muted
    id_style = f"bold underline {palette.text}" if extras.focused else f"bold {palette.text}"
    heading = Text.assemble((printable(answer.id[:200]), id_style), "  ", (verdict, colour))
    badges = Text.assemble(*((f" {word}", style) for word, style in _badges(answer, width, palette, extras)))
    heading.truncate(max(width - badges.cell_len, 1), overflow="ellipsis", pad=True)
    return heading + badges


def _badges(answer: Answer, width: int, palette: Palette, extras: Extras) -> list[tuple[str, str]]:
    reading, badges = answer.reading, []
    if reading.state_cut is None:
        badges.append(("cut unknown", palette.muted))
    elif reading.state_cut and reading.state_tokens and reading.state_tokens_dropped:
        kept = reading.state_tokens - reading.state_tokens_dropped
        badges.append((f"read {100 * kept // reading.state_tokens}%", palette.bad))
    elif reading.state_cut:
        badges.append(("read part", palette.bad))
    rows = [reply.token_row for reply in answer.passes if reply.token_row]
    if reading.collision or any(piece.dropped for row in rows for piece in (row.instruction, *row.options)):
        badges.append(("cut", palette.bad))
    if answer.is_unfamiliar:
        badges.append(("unfamiliar", palette.warning))
    if extras.flips:
        badges.append(("flips", palette.warning))

    decision = []
    if answer.escalate:
        decision.append(("escalate", f"bold {palette.warning}"))
    elif answer.escalate is not None:
        decision.append(("act", f"bold {palette.good}"))
    crowded = width < 50 and len(badges) + len(decision) > 1
    if answer.learning and answer.learning.source != "asked":
        badges.append(("learned" if answer.learning.source == "learned" else "asked + learned", palette.good))
    elif answer.temperature.note and not crowded:
        badges.append((f"T {answer.temperature.note.split()[0]}", palette.muted))
    return badges + decision
