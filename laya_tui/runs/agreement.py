"""Put the same rows to this machine and to a server, and find where they decide differently."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from laya_runtime.routing.dispatch import BATCH_STATES
from laya_tui.answering.models import Models
from laya_tui.data.arrays import NONE, Flags
from laya_tui.data.sheet import Sheet
from laya_tui.document.document import Document
from laya_tui.runs.diff import changed_answers
from laya_tui.runs.filling import Pause, fill
from laya_tui.runs.run import Answers, Run
from laya_tui.runs.setup import Setup

_ROWS_A_REPORT = BATCH_STATES // 4


class Spent(NamedTuple):
    """What one side has used so far."""

    place: str
    models: list[str]
    seconds: float
    tokens: int
    cost: float | None


class Side:
    """One of the two that are compared. It remembers no earlier answer, so that its time is real."""

    def __init__(self, models: Models, document: Document, sheet: Sheet) -> None:
        self.models, self.document = models.afresh(), document
        self.runs = {str(each.id): Run(Setup.of(document, each), sheet) for each in document.questions}

    def answer(self, rows: range, pause: Pause | None) -> None:
        for run in self.runs.values():
            run.error = None
        for batch in fill(self.models, list(self.runs.values()), np.array(rows), pause):
            if batch.error:
                raise batch.error

    @property
    def spent(self) -> Spent:
        runs = self.runs.values()
        costs = [run.cost for run in runs if run.cost is not None]
        return Spent(
            str(self.models.remote.endpoint) if self.models.remote else "this machine",
            list(dict.fromkeys(model for run in runs for model in run.models)),
            sum(run.seconds for run in runs),
            sum(run.tokens.total() for run in runs if run.tokens_known),
            round(sum(costs), 12) if costs else None,
        )


@dataclass(frozen=True)
class QuestionAgreement:
    local: Answers
    server: Answers
    largest_gap: float | None
    """The most that any option's probability differed by. None if the server gave no probabilities."""

    @cached_property
    def differs(self) -> Flags:
        """A row differs if its answer does, or if only one side escalates it."""
        escalates_once = (
            self.local.asked & self.server.asked & (self.local.escalated != self.server.escalated)
        )
        return np.asarray(changed_answers(self.local, self.server) | escalates_once)


@dataclass(frozen=True)
class Agreement:
    sheet: Sheet
    local: Spent
    server: Spent
    questions: Mapping[str, QuestionAgreement]

    @property
    def rows(self) -> int:
        return int((next(iter(self.questions.values())).local.option != NONE).sum())

    @property
    def disagreeing_rows(self) -> int:
        return int(np.any([each.differs for each in self.questions.values()], axis=0).sum())


def compare_sides(sheet: Sheet, local: Side, server: Side, pause: Pause | None = None) -> Iterator[Agreement]:
    """This yields the agreement so far every few rows. Called again, it goes on where it stopped."""
    gaps: dict[str, float] = {}
    for start in range(0, len(sheet), _ROWS_A_REPORT):
        rows = range(start, min(start + _ROWS_A_REPORT, len(sheet)))
        server.answer(rows, pause)  # the server goes first, so that its failure leaves nothing half counted
        local.answer(rows, pause)
        questions = {}
        for id, run in local.runs.items():
            ours, theirs = run.answers(local.document), server.runs[id].answers(server.document)
            if len(both := np.array(rows)[ours.is_measured[rows] & theirs.is_measured[rows]]):
                gap = np.abs(ours.probabilities(both) - theirs.probabilities(both)).max()
                gaps[id] = max(float(gap), gaps.get(id, 0.0))
            questions[id] = QuestionAgreement(ours, theirs, gaps.get(id))
        yield Agreement(sheet, local.spent, server.spent, questions)
