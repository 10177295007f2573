"""Score the nouls that are the several labels of a row, together."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np

from laya_runtime.kinds import NoulQuestion, Question
from laya_tui.data.arrays import Flags
from laya_tui.data.sheet import CASE, Sheet
from laya_tui.runs.score import Score
from laya_tui.runs.statistics import share

_MOST_SEPARATE_NOULS = 5
_MOST_SLICES = 20
TRUE = 1
"""The option of a noul whose label applies."""


def nouls_in_set(sheet: Sheet, questions: Iterable[Question]) -> list[Question]:
    """Those that share a list of labels, or all with labels if they are too many to report one by one."""
    if sheet.unit == CASE or sheet.asks_own_questions:
        return []
    labelled = {*sheet.label_columns, *sheet.saved.ids}
    nouls: list[Question] = [
        each for each in questions if isinstance(each, NoulQuestion) and str(each.id) in labelled
    ]
    if len(nouls) <= _MOST_SEPARATE_NOULS:
        nouls = [each for each in nouls if str(each.id) in sheet.tagged_ids]
    return nouls if len(nouls) > 1 else []


class Counts(NamedTuple):
    """How often a label applied, was answered, and both. A share is None where it would be of no rows."""

    rows: int
    answered: int
    found: int

    @classmethod
    def of(cls, score: Score) -> Self:
        matrix = score.confusion
        return cls(int(matrix[TRUE].sum()), int(matrix[:, TRUE].sum()), int(matrix[TRUE, TRUE]))

    @property
    def precision(self) -> float | None:
        return share(self.found, self.answered)

    @property
    def recall(self) -> float | None:
        return share(self.found, self.rows)

    @property
    def f1(self) -> float | None:
        return share(2 * self.found, self.rows + self.answered)


@dataclass(frozen=True, eq=False)
class LabelSet:
    scores: Mapping[str, Score]
    """They are all on one sheet."""

    @classmethod
    def of(cls, sheet: Sheet, scores: Mapping[str, Score]) -> Self | None:
        nouls = nouls_in_set(sheet, (score.question for score in scores.values()))
        return cls({str(each.id): scores[str(each.id)] for each in nouls}) if nouls else None

    def among(self, rows: Flags) -> Self:
        return type(self)({id: score.among(rows) for id, score in self.scores.items()})

    @property
    def sheet(self) -> Sheet:
        return next(iter(self.scores.values())).labels.sheet

    @cached_property
    def counts(self) -> dict[str, Counts]:
        return {id: Counts.of(score) for id, score in self.scores.items()}

    @property
    def total(self) -> Counts:
        """Its F1 is the micro-F1."""
        return Counts(*map(sum, zip(*self.counts.values(), strict=True)))

    @property
    def macro_f1(self) -> float | None:
        """The mean F1 of the labels that occur, as a label or as an answer."""
        values = [each.f1 for each in self.counts.values() if each.f1 is not None]
        return fmean(values) if values else None

    @cached_property
    def is_judged(self) -> Flags:
        """The rows that have labels, and an answer for each of them."""
        unanswered = _any(each.labels.is_labelled & ~each.is_scored for each in self.scores.values())
        return _any(each.is_scored for each in self.scores.values()) & ~unanswered

    @cached_property
    def is_wrong(self) -> Flags:
        return self.is_judged & _any(each.is_wrong for each in self.scores.values())

    @property
    def count(self) -> int:
        return int(self.is_judged.sum())

    @property
    def wholly_right(self) -> float | None:
        return share(self.count - int(self.is_wrong.sum()), self.count)

    @property
    def without_labels(self) -> float | None:
        """The share of the rows that answering false to everything gets wholly right."""
        has_any = _any(each.labels.option == TRUE for each in self.scores.values())
        return share(int((self.is_judged & ~has_any).sum()), self.count)

    @property
    def left_out(self) -> int:
        return int(_any(each.is_left_out for each in self.scores.values()).sum())

    @property
    def cut(self) -> int:
        return int(_any(each.is_scored & each.answers.cut for each in self.scores.values()).sum())

    @property
    def models(self) -> list[str]:
        return sorted({model for each in self.scores.values() for model in each.models})

    @property
    def fair(self) -> Self | None:
        """Without the rows that were chosen for labelling. None where no row was."""
        chosen = _any(each.labels.is_chosen for each in self.scores.values())
        return self.among(~chosen) if chosen.any() else None

    def by_value(self, column: str) -> dict[str, Self]:
        """The set on the rows that have each of the commonest values of a column."""
        values = np.array([row.text(column) for row in self.sheet.rows], object)
        names, counts = np.unique(values[self.is_judged], return_counts=True)
        return {
            names[at]: self.among(values == names[at])
            for at in np.argsort(-counts, kind="stable")[:_MOST_SLICES]
        }


def _any(flags: Iterable[Flags]) -> Flags:
    return np.asarray(np.any(list(flags), axis=0))
