"""Find where in the state's text each question stops reading, and where the deciding window lies."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from laya_runtime.methods.rounds import Window
from laya_runtime.questions import state_text
from laya_tui.answering.outcome import DocumentOutcome
from laya_tui.render.methods import window_value
from laya_tui.terminal.palette import Palette
from laya_tui.terminal.text import dump_json

if TYPE_CHECKING:
    from laya_runtime.tokens.prompt import Piece

_MOST_CUTS = 32


class Marks:
    """Styles for the editor, by line. It takes places in the whole text, and marks only the lines shown."""

    def __init__(self, text: str, lines_shown: int) -> None:
        self.by_line: dict[int, list[tuple[int, int | None, str]]] = defaultdict(list)
        self._text, self._lines_shown = text, lines_shown

    def add(self, start: int, end: int, style: str) -> None:
        (first, start_column), (last, end_column) = location(self._text, start), location(self._text, end)
        for line in range(first, min(last + 1, self._lines_shown)):
            columns = start_column if line == first else 0, end_column if line == last else None
            self.by_line[line].append((*columns, style))

    def add_cuts(self, outcome: DocumentOutcome, colours: Palette) -> None:
        """Text that no question reads is struck out, and a block marks each question's cut."""
        if outcome.prompter is None:
            return
        text, from_end = self._text, isinstance(outcome.document.state, list)
        reads_whole = any(answer.reading.state_cut is False for answer in outcome.answers)
        for number, piece in enumerate(_cut_pieces(outcome)):
            covered = outcome.prompter.tokenizer.covered(text, piece.kept, from_end=from_end)
            start, end = (0, len(text) - covered) if from_end else (covered, len(text))
            if number == 0 and not reads_whole:
                self.add(start, end, f"strike {colours.muted}")
            block = max(end - 1, 0) if from_end else start
            self.add(block, block + 1, f"not strike reverse {colours.bad}")

    def add_window(self, window: Window, colours: Palette) -> None:
        part = window_value(window)
        if not isinstance(part, str):
            return
        if not window.path:
            self.add(window.start, window.end, colours.accent)
            return
        as_written = dump_json(part)[1:-1]
        if (start := self._text.find(as_written)) >= 0:
            self.add(start, start + len(as_written), colours.accent)


def unread_start(outcome: DocumentOutcome) -> int:
    """Count the characters at the start of a conversation's JSON that no question reads."""
    pieces = _cut_pieces(outcome)
    if outcome.prompter is None or not pieces or not all(each.reading.state_cut for each in outcome.answers):
        return 0
    text = state_text(outcome.document.state_as_read)
    return len(text) - outcome.prompter.tokenizer.covered(text, pieces[0].kept, from_end=True)


def location(text: str, index: int) -> tuple[int, int]:
    """Return the line and column of a character, both counted from 0."""
    return text.count("\n", 0, index), index - text.rfind("\n", 0, index) - 1


def _cut_pieces(outcome: DocumentOutcome) -> list[Piece]:
    """List the state's distinct cuts, the longest first. A question read in windows has no cut."""
    rows = [answer.merged.deciding.token_row for answer in outcome.answers if not answer.window]
    by_length = {len(row.state.kept): row.state for row in rows if row and row.state.dropped}
    return [by_length[length] for length in sorted(by_length, reverse=True)[:_MOST_CUTS]]
