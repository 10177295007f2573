"""Compare the answers to a new sheet with those to a reference. Neither needs labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.learning.file import unpack
from laya_tui.data.arrays import NONE, Flags, Floats, Ints
from laya_tui.data.groups import Embedded
from laya_tui.data.sheet import Sheet
from laya_tui.document.document import Document
from laya_tui.runs.evaluation import fill_whole
from laya_tui.runs.grouping import RowEmbedder
from laya_tui.runs.novelty import Novelty
from laya_tui.runs.run import Answers, Run
from laya_tui.runs.setup import Setup

LEAST_SHIFT = 0.05
"""By default, a change matters once it is this share of the rows."""
FEWEST_ROWS = 40
_FALSE_ALARM_RATE = 0.02
"""This is shared out among all the tests of one report (Bonferroni's correction)."""
_SHARE_OF_NEW_ROWS_MARKED = 0.5
"""Only about this share of the rows of a new kind are unfamiliar enough to be marked."""


class Shift(NamedTuple):
    """A change from the reference to the new rows."""

    size: float
    """The share of the rows that it amounts to."""
    p: float
    """The chance of so large a change between two samples of the same traffic."""


class Share(NamedTuple):
    """How many rows have some mark, and out of how many."""

    before: int
    reference_rows: int
    after: int
    new_rows: int

    @classmethod
    def of(cls, before: Flags, after: Flags) -> Self:
        return cls(int(before.sum()), len(before), int(after.sum()), len(after))

    @property
    def shares(self) -> tuple[float, float]:
        return self.before / self.reference_rows, self.after / self.new_rows

    def shift(self, *, of_unfamiliar: bool = False) -> Shift:
        """Make Fisher's exact test. For unfamiliar rows, only a rise is a change."""
        from scipy import stats

        table = [[self.after, self.new_rows - self.after], [self.before, self.reference_rows - self.before]]
        p = stats.fisher_exact(table, "greater" if of_unfamiliar else "two-sided").pvalue
        rise = self.shares[1] - self.shares[0]
        return Shift(max(rise, 0) / _SHARE_OF_NEW_ROWS_MARKED if of_unfamiliar else abs(rise), float(p))


@dataclass(frozen=True, eq=False)
class QuestionDrift:
    question: Question
    before: Ints
    after: Ints
    """Like `before`, it has the number of rows with each answer."""
    marks: Mapping[str, Share]
    """The rows that are escalated, cut and unfamiliar, where the question can have any."""

    @classmethod
    def of(cls, reference: Answers, new: Answers) -> Self:
        both = reference, new
        answered = [each.option != NONE for each in both]
        flags = (
            {"cut": [each.cut for each in both]} if reference.run.cuts_known and new.run.cuts_known else {}
        )
        if reference.may_escalate or new.may_escalate:
            flags = {"escalated": [each.escalated for each in both]} | flags
        if (learned := new.run.setup.document.learned) and new.run.setup.id in learned.questions:
            flags["unfamiliar"] = [reference.unfamiliar, new.unfamiliar]
        marks = {name: Share.of(old[answered[0]], now[answered[1]]) for name, (old, now) in flags.items()}
        options = len(new.question.options)
        before, after = (np.bincount(each.option[each.option != NONE], minlength=options) for each in both)
        return cls(new.question, before, after, marks)

    def share_of(self, option: int) -> Share:
        return Share(
            *map(int, (self.before[option], self.before.sum(), self.after[option], self.after.sum()))
        )

    @cached_property
    def moves(self) -> Floats:
        """How much each option's share of the answers has grown."""
        return np.asarray(self.after / self.after.sum() - self.before / self.before.sum())

    @cached_property
    def shifts(self) -> dict[str, Shift]:
        """The mix has Pearson's test. Its size is the least share of the answers that must have changed."""
        from scipy import stats

        table = np.array([self.before, self.after])
        p = stats.chi2_contingency(table[:, table.any(axis=0)]).pvalue
        mix = Shift(float(np.abs(self.moves).sum() / 2), float(p))
        return {"mix": mix} | {
            name: share.shift(of_unfamiliar=name == "unfamiliar") for name, share in self.marks.items()
        }


class Side(NamedTuple):
    """The rows of a sheet that are compared."""

    sheet: Sheet
    rows: Ints
    """They are in a random order."""
    total: int
    """How many rows have a state. Where that is too many, `rows` is a sample."""

    @classmethod
    def of(cls, sheet: Sheet, rows_with_state: Ints, most: int) -> Self:
        if (total := len(rows_with_state)) < FEWEST_ROWS:
            raise InputError(
                f"Drift needs at least {FEWEST_ROWS} rows with a text on each side, "
                f"and {sheet.dataset.path.name} has {total}."
            )
        return cls(sheet, np.random.default_rng(0).permutation(rows_with_state)[:most], total)


@dataclass(frozen=True, eq=False)
class Drift:
    new: Side
    reference: Side
    embedder: str
    novelty: Novelty
    questions: Sequence[QuestionDrift]
    least_shift: float = LEAST_SHIFT

    @property
    def unfamiliar(self) -> Share:
        novelty = self.novelty
        return Share(novelty.in_reference, len(self.reference.rows), len(novelty.rows), len(self.new.rows))

    @cached_property
    def novelty_shift(self) -> Shift:
        return self.unfamiliar.shift(of_unfamiliar=True)

    @cached_property
    def shifts(self) -> list[Shift]:
        return [self.novelty_shift, *(shift for each in self.questions for shift in each.shifts.values())]

    def is_real(self, shift: Shift) -> bool:
        return shift.p < _FALSE_ALARM_RATE / len(self.shifts)

    def matters(self, shift: Shift) -> bool:
        return self.is_real(shift) and round(shift.size, 9) >= self.least_shift

    @property
    def has_drifted(self) -> bool:
        return any(map(self.matters, self.shifts))


def measure_drift(
    embedder: RowEmbedder, document: Document, new: Side, reference: Side, show: Callable[[str], None]
) -> Drift:
    """Embed the rows of both sides, and answer them as the file ships. `show` is told the progress."""

    def show_answering(name: str, done: int, total: int) -> None:
        show(f"Answering {name}: {done:,} of {total:,} answers")

    embedded, answers = [], []
    for sheet, rows, _ in (new, reference):
        name, parts = sheet.dataset.path.name, list[Embedded]()
        for part in embedder.steps(sheet, rows):
            parts.append(part)
            show(f"Embedding {name}: {sum(len(each.rows) for each in parts):,} of {len(rows):,} rows")
        embedded.append(Embedded.joined(parts))
        runs = [Run(Setup.of(document, question), sheet) for question in document.questions]
        fill_whole(embedder.models, runs, partial(show_answering, name), rows, embedder.pause)
        answers.append([run.answers(document) for run in runs])
    questions = [QuestionDrift.of(before, after) for after, before in zip(*answers, strict=True)]
    return Drift(new, reference, embedder.name, Novelty.of(*embedded), questions)


def embedder_of_file(document: Document) -> str | None:
    """Name the embedder that the file has learned with. Its vectors then serve both jobs."""
    return unpack(document.learned).embedder if document.learned else None
