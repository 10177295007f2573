"""Measure documents on a question's held-out rows."""

from collections.abc import Sequence

import numpy as np

from laya_tui.data.arrays import Ints
from laya_tui.data.labels import Labels
from laya_tui.document.document import Document
from laya_tui.runs.calibration import calibration_error
from laya_tui.runs.diff import SIGNIFICANCE, Diff, Gain, Marks
from laya_tui.runs.score import Score
from laya_tui.runs.statistics import macro_f1
from laya_tui.tuning.result import Step
from laya_tui.tuning.trials import Trials

_SHUFFLES = 999


class Proof:
    """It asks the documents about the rows, and keeps to those that there was time for."""

    def __init__(self, trials: Trials, labels: Labels, rows: Ints, documents: Sequence[Document]) -> None:
        self._trials, self._labels = trials, labels
        runs = [trials.run(document, labels) for document in documents]
        with trials.clock.limit(1):
            trials.ask(runs, rows)
        if runs[-1].error:
            raise runs[-1].error
        self.rows = rows[np.all([run.asked[rows] for run in runs if not run.error], axis=0)]

    def score(self, document: Document) -> Score:
        return self._trials.score(document, self._labels, self.rows)

    def gain(self, before: Document, after: Document) -> Gain:
        """A question that cannot be asked gets no row right."""
        first, second = (Marks.of(self.score(document)) for document in (before, after))
        return Diff(self._labels, first._replace(known=second.known), second).gain

    def has_signal(self, document: Document) -> bool:
        score = self.score(document).among(self._labels.is_first)
        return follows_the_labels(score.answers.option[score.rows], score.truth)

    def shows_gain(self, before: Document, after: Document) -> bool:
        return self.gain(before, after).is_better and self.has_signal(after)

    def steps(self, ladder: Sequence[tuple[str, Document]]) -> list[Step]:
        """Each document's gain over the one before. A step that there is no time for joins the next."""
        with self._trials.clock.limit(1):
            for _, document in ladder:
                self._trials.ask([self._trials.run(document, self._labels)], self.rows)
        steps = [self._step(*ladder[0], None)]
        previous, names = ladder[0][1], []
        for name, document in ladder[1:]:
            names.append(name)
            if not self.score(document).waiting:
                steps.append(self._step(", ".join(names), document, self.gain(previous, document)))
                previous, names = document, []
        return steps

    def _step(self, name: str, document: Document, gain: Gain | None) -> Step:
        score = self.score(document)
        cost = self._trials.cost(score.answers.run)
        if not score.count:
            return Step(name, 0.0, gain, cost)
        calibration = calibration_error(score.confidence, score.hits)
        return Step(
            name,
            score.accuracy,
            gain,
            cost,
            calibration,
            macro_f1(score.confusion),
            score.errors,
            score.mean_error,
        )


def follows_the_labels(answers: Ints, truth: Ints) -> bool:
    """Whether the answers are right more often than the same answers given to other rows.

    Leaning towards the commonest label raises accuracy even where the text says nothing about the label.
    That is no better way to ask, and this permutation test tells the two apart.
    """
    right, draw = np.sum(answers == truth), np.random.default_rng(0)
    as_good = sum(np.sum(draw.permutation(answers) == truth) >= right for _ in range(_SHUFFLES))
    return bool((as_good + 1) / (_SHUFFLES + 1) <= SIGNIFICANCE / 2)
