"""Ask a file's questions about the labelled rows of a sheet, and score each."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from laya_runtime.routing.dispatch import Dispatcher
from laya_runtime.specification.settings import Settings
from laya_tui.data.arrays import Ints
from laya_tui.data.selection import Selection
from laya_tui.data.sheet import Sheet
from laya_tui.document.document import Document
from laya_tui.runs.figures import Figures
from laya_tui.runs.filling import Pause, fill
from laya_tui.runs.run import Run
from laya_tui.runs.score import Score
from laya_tui.runs.setup import Setup

ShowProgress = Callable[[int, int], None]
"""It is told how many answers are done, and of how many."""


@dataclass(frozen=True)
class Evaluation:
    selection: Selection
    scores: Mapping[str, Score]

    @property
    def sheet(self) -> Sheet:
        return self.selection.sheet

    @cached_property
    def figures(self) -> dict[str, Figures]:
        return {id: Figures.of(score) for id, score in self.scores.items() if score.count}

    @property
    def complete(self) -> bool:
        return not any(score.waiting for score in self.scores.values())

    @property
    def done(self) -> int:
        """How many of the rows that are used have all their answers."""
        waiting = (
            score.lines(score.labels.is_labelled & ~score.answers.asked) for score in self.scores.values()
        )
        return self.selection.account.used - len(set().union(*waiting))


def evaluate(models: Dispatcher, document: Document, selection: Selection, show: ShowProgress) -> Evaluation:
    """After ctrl+c this gives the scores so far, if there are any."""
    runs = {id: Run(Setup.of(document, each.question), each.sheet) for id, each in selection.labels.items()}
    try:
        fill_whole(models, list(runs.values()), show)
    except KeyboardInterrupt:
        if not any(run.asked.any() for run in runs.values()):
            raise
    return scored(selection, runs, document)


def scored(selection: Selection, runs: Mapping[str, Run], settings: Settings) -> Evaluation:
    scores = {id: Score(selection.labels[id], run.answers(settings)) for id, run in runs.items()}
    return Evaluation(selection, scores)


def fill_whole(
    models: Dispatcher,
    runs: Sequence[Run],
    show: ShowProgress,
    rows: Ints | None = None,
    pause: Pause | None = None,
) -> None:
    """Answer these rows, or all, of each run's sheet. This raises if a run fails, or cannot be measured."""
    by_sheet = defaultdict(list)
    for run in runs:
        by_sheet[run.sheet].append(run)
    done, total = 0, sum(int((~(run.asked if rows is None else run.asked[rows])).sum()) for run in runs)
    for sheet, some in by_sheet.items():
        for batch in fill(models, some, np.arange(len(sheet)) if rows is None else rows, pause):
            done += len(batch.rows)
            show(done, total)
            for run in some:
                run.check_measurable()
    for run in runs:
        run.check_measurable(is_whole=True)
