"""The parts of the labelling card, as lines of text: a row's cells, and the options to pick from."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from laya_tui.data.rows import Row
from laya_tui.table.picker import DIGITS, Picker
from laya_tui.terminal.palette import Palette
from laya_tui.terminal.text import bar, fit, printable

_BAR_CELLS = 10
_MOST_CHARACTERS = 50_000


def cell_lines(
    record: Row, columns: Sequence[str], width: int, console: Console, palette: Palette
) -> list[Text]:
    """Several cells stand beside their columns' names."""
    indent = min(max(map(cell_len, columns)), width // 4) + 2 if len(columns) > 1 else 0
    lines = []
    for column in columns:
        cell = printable(record.text(column)[:_MOST_CHARACTERS].expandtabs(4), keep="\n")
        for number, line in enumerate(Text(cell).wrap(console, max(width - indent, 1))):
            lines.append(Text.assemble((fit("" if number else column, indent), palette.muted), line))
    return lines


def option_lines(picker: Picker, width: int, most: int, palette: Palette) -> list[Text]:
    """The question and up to `most` options, among them the marked one. Typing keeps their height."""
    question, listed, marked, digits = picker.question, picker.listed, picker.marked, picker.digits
    room = min(most, len(question.options), len(DIGITS))
    start = max(listed.index(marked) - room + 1, 0) if marked in listed else 0
    longest_name = max(cell_len(question.display_name(at)) for at in range(len(question.options)))

    lines = [_heading(picker, room, palette)]
    for at in listed[start : start + room]:
        name = question.display_name(at)
        if question.type == "score" and at in digits:  # a level's name starts with its digit
            name = name.removeprefix(f"{digits[at]} ")
        name = fit(name, min(longest_name, width // 2))
        line = Text.assemble(
            ("▸ " if at == marked else "  ", palette.accent),
            (f"{digits.get(at, ' ')} ", f"bold {palette.primary}"),
            (f"{name} ", f"bold {palette.accent}" if at == marked else ""),
        )
        if picker.probabilities:
            line.append(bar(picker.probabilities[at], _BAR_CELLS), f"{palette.primary} on {palette.track}")
            line.append(f" {picker.probabilities[at]:.2f}")
        if question.type != "score":
            line.append(f"  {printable(question.options[at].description[:200])}", palette.muted)
        lines.append(line)
    for line in lines:
        line.truncate(width, overflow="ellipsis")
    return lines + [Text()] * (room + 1 - len(lines))


def _heading(picker: Picker, room: int, palette: Palette) -> Text:
    if picker.typed:
        note = "" if picker.listed else "  No option has these letters."
        note += " Enter adds one." if picker.offers_new_option else ""
        return Text.assemble((f"› {printable(picker.typed)}▏", "bold"), (note, palette.warning))
    instructions = printable(" ".join(picker.question.instructions[:400].split()))
    note = f"  Type to find any of {len(picker.listed):,}." if len(picker.listed) > room else ""
    if picker.is_blind:
        note = "  Pick one: the answer is hidden." + note
    elif picker.probabilities is None:
        note = "  No answer yet."
    return Text.assemble((instructions, "bold"), (note, palette.muted))
