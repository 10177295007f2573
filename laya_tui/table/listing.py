"""Which rows are listed, in what order, and which of them has the cursor."""

from functools import lru_cache

import numpy as np

from laya_runtime.kinds import Question
from laya_tui.data.arrays import Flags, Ints
from laya_tui.data.pages import Pages
from laya_tui.data.rows import cell_text
from laya_tui.table.memory import Filter, Place
from laya_tui.table.results import Results


class Listing:
    """While answers arrive, rows keep their place until they have one, and the cursor's row always stays."""

    def __init__(self, rows: Pages, place: Place) -> None:
        self._all = rows
        self.filter, self.least_sure_first = place.filter, place.least_sure_first
        self.cursor = rows.on_line(place.line) if place.line else None
        """The cursor's row. None while no row is listed."""
        self.rows: Ints = np.arange(0)
        self.position = 0
        """The cursor's place in `rows`."""
        self.matching = 0
        self._matches = np.zeros(len(rows), bool)
        self._sureness = np.full(len(rows), np.inf)
        self._by_cells = lru_cache(1)(self._match_cells)

    def choose(self, filter: Filter, least_sure_first: bool) -> None:
        """The next `update` puts the cursor on the first row, unless a filter was merely cleared."""
        if filter != Filter() or least_sure_first != self.least_sure_first:
            self.cursor = None
        self.filter, self.least_sure_first = filter, least_sure_first
        self._matches[:] = False

    def move_to(self, position: int) -> None:
        if len(self.rows):
            self.position = min(max(position, 0), len(self.rows) - 1)
            self.cursor = int(self.rows[self.position])

    def update(self, results: Results | None) -> None:
        wanted = self.filter
        matches = self._by_cells(wanted.text, wanted.column, wanted.value, wanted.lines).copy()
        if results:
            matches &= self._match_results(results)
            answered = results.answers.is_measured
            self._sureness[answered] = results.answers.top[answered]
        self._matches = matches
        self.matching = int(matches.sum())

        listed = matches.copy()
        if self.cursor is not None:
            listed[self.cursor] = True
        self.rows = np.flatnonzero(listed)
        if self.least_sure_first:
            self.rows = self.rows[np.argsort(self._sureness[self.rows], kind="stable")]
        elif wanted.lines:
            turns = np.full(len(listed), len(wanted.lines))
            turns[np.searchsorted(self._all.lines, wanted.lines).clip(max=len(listed) - 1)] = np.arange(
                len(wanted.lines)
            )
            self.rows = self.rows[np.argsort(turns[self.rows], kind="stable")]
        self.move_to(0 if self.cursor is None else int(np.flatnonzero(self.rows == self.cursor)[0]))

    def _match_results(self, results: Results) -> Flags:
        wanted, answers = self.filter, results.answers
        matches = results.of_kind(wanted.kind).copy()
        if wanted.answer is not None:
            matches &= _has_option(answers.option, answers.question, wanted.answer)
        if wanted.label is not None:
            matches &= _has_option(results.labels.option, answers.question, wanted.label)
        if wanted.kind in ("unlabelled", "labelled", "bad"):
            return matches
        return matches | (self._matches & ~answers.asked)

    def _match_cells(self, text: str, column: str | None, value: str, lines: tuple[int, ...] | None) -> Flags:
        matches = np.ones(len(self._all), bool)
        if text:
            folded = text.casefold()
            matches &= [folded in "\n".join(map(cell_text, row.values)).casefold() for row in self._all]
        if column is not None:
            matches &= [row.text(column) == value for row in self._all]
        if lines is not None:
            matches &= np.isin(self._all.lines, lines)
        return matches


def _has_option(options: Ints, question: Question, label: str) -> Flags:
    return np.isin(options, [at for at, option in enumerate(question.options) if str(option.label) == label])
