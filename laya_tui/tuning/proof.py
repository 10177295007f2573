"""Measure documents on a question's held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from laya_tui.data.examples import Example
from laya_tui.document.document import Document
from laya_tui.evaluation import metrics
from laya_tui.evaluation.metrics import Errors, Flags, Floats, Ints
from laya_tui.evaluation.report import decided
from laya_tui.evaluation.scoring import Scored
from laya_tui.tuning.evidence import Gain, follows_the_labels
from laya_tui.tuning.fitting import truth_of
from laya_tui.tuning.halves import Halves
from laya_tui.tuning.promises import Answered
from laya_tui.tuning.result import Step
from laya_tui.tuning.trials import Trials


@dataclass(frozen=True)
class Measured:
    """What a document decides about some rows."""

    scored: list[Scored]
    probabilities: Floats

    @classmethod
    def of(cls, trials: Trials, document: Document, id: str, rows: Sequence[Example]) -> "Measured":
        """It covers the rows as far as they have been answered."""
        trial = trials.of(document, id)
        scored = trial.known(rows)
        if not scored:
            return cls([], np.empty((0, len(trial.question.options))))
        return cls(scored, decided(scored, trial.question, document)[1])

    @property
    def answers(self) -> Ints:
        return np.asarray(self.probabilities.argmax(axis=1))

    @property
    def truth(self) -> Ints:
        return truth_of(self.scored)

    @property
    def right(self) -> Flags:
        return np.asarray(self.answers == self.truth)

    @property
    def answered(self) -> Answered:
        cut = np.array([each.cut for each in self.scored], dtype=bool)
        return Answered(self.probabilities.max(axis=1), self.right, cut)


class Proof:
    """It asks the documents about the held-out rows, and keeps to the rows that there was time for."""

    def __init__(self, trials: Trials, halves: Halves, documents: Sequence[Document]) -> None:
        self._trials, self._id = trials, halves.id
        asked = [trials.of(document, halves.id) for document in documents]
        with trials.clock.limit(1):
            trials.ask(asked, halves.held_out)
        if asked[-1].error:
            raise asked[-1].error
        done = min(len(trial.known(halves.held_out)) for trial in asked if not trial.error)
        self.rows = halves.held_out[:done]

    def measured(self, document: Document) -> Measured:
        return Measured.of(self._trials, document, self._id, self.rows)

    def gain(self, before: Document, after: Document) -> Gain:
        return Gain.between(self._right(before), self._right(after))

    def has_signal(self, document: Document) -> bool:
        measured = self.measured(document)
        return follows_the_labels(measured.answers, measured.truth)

    def shows_gain(self, before: Document, after: Document, risk: float) -> bool:
        return self.gain(before, after).is_proven(risk) and self.has_signal(after)

    def steps(self, ladder: Sequence[tuple[str, Document]]) -> list[Step]:
        """Each document's gain over the one before. A step that there is no time for joins the next."""
        with self._trials.clock.limit(1):
            for _, document in ladder:
                self._trials.ask([self._trials.of(document, self._id)], self.rows)
        steps = [self._step(*ladder[0], None)]
        previous, names = ladder[0][1], []
        for name, document in ladder[1:]:
            names.append(name)
            if len(self.measured(document).scored) == len(self.rows):
                steps.append(self._step(", ".join(names), document, self.gain(previous, document)))
                previous, names = document, []
        return steps

    def _step(self, name: str, document: Document, gain: Gain | None) -> Step:
        trial, measured = self._trials.of(document, self._id), self.measured(document)
        if trial.error:
            return Step(name, 0.0, gain, self._trials.cost(trial))
        question, truth, answers = trial.question, measured.truth, measured.answers
        return Step(
            name,
            float(measured.right.mean()),
            gain,
            self._trials.cost(trial),
            metrics.calibration_error(measured.probabilities.max(axis=1), measured.right),
            metrics.macro_f1(metrics.confusion(truth, answers, len(question.options))),
            Errors.of(truth, answers) if question.type == "noul" else None,
            metrics.mean_error(measured.probabilities, truth) if question.type == "score" else None,
        )

    def _right(self, document: Document) -> Flags:
        """A question that cannot be asked gets no row right."""
        if self._trials.of(document, self._id).error:
            return np.zeros(len(self.rows), dtype=bool)
        return self.measured(document).right
