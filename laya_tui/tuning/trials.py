"""The runs of a tuning job. Each way of asking has one, so no row is put to it twice."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.learning.file import learner_for
from laya_runtime.routing.dispatch import Dispatcher
from laya_tui.data.arrays import Ints
from laya_tui.data.labels import Labels
from laya_tui.document.document import Document
from laya_tui.document.learned import with_learners
from laya_tui.runs.filling import Filler
from laya_tui.runs.learning import LearnedAnswers, Pool, learn
from laya_tui.runs.run import Batch, Run
from laya_tui.runs.score import Score
from laya_tui.runs.setup import Setup
from laya_tui.tuning.clock import Clock


@dataclass(frozen=True)
class Cost:
    """What one row costs."""

    tokens: float
    milliseconds: float | None
    """None where every answer came from a cache, so that nothing was timed."""


class Trials:
    def __init__(self, models: Dispatcher, clock: Clock) -> None:
        self.models, self.clock = models, clock
        self.pool: Pool | None = None
        """The labelled rows, once they are embedded."""
        self._runs: dict[object, Run] = {}
        self._timed_seconds: dict[str, float] = defaultdict(float)
        self._timed_tokens: dict[str, float] = defaultdict(float)

    def run(self, document: Document, labels: Labels) -> Run:
        """Documents that differ only in their bias, temperature or threshold share a run."""
        question = question_of(document, str(labels.question.id))
        method = repr(replace(document.method(question), bias={}))
        key = (labels.sheet, question, method, document.model, document.budgets)
        if key not in self._runs:
            self._runs[key] = Run(Setup.of(replace(document, learned=None), question), labels.sheet)
        return self._runs[key]

    def ask(self, runs: Sequence[Run], rows: Ints) -> None:
        """A run whose question cannot be asked, as when its options do not fit, is left with that error."""
        for run, batch in Filler(self.models, list(dict.fromkeys(runs)), rows, self.clock.tick):
            run.add(batch)
            self._account(batch)
            if not isinstance(run.error, InputError):
                run.check_measurable()

    def score(self, document: Document, labels: Labels, rows: Ints) -> Score:
        """On those of the rows that have been answered. A wording keeps each option in its place."""
        counted = np.zeros(len(labels.option), bool)
        counted[rows] = True
        answers = self.run(document, labels).answers(document)
        if self.pool and document.learned and (learner := learner_for(document.learned, answers.question)):
            # It was fitted on the pool, and has only a copy of the pool's space since it was packed.
            learner = replace(learner, space=self.pool.features.space)
            answers = LearnedAnswers.of(self.pool, learner, answers, document)
        return Score(labels, answers, counted)

    def with_learner(self, document: Document, labels: Labels) -> Document:
        """Learn from all the labels. The document is unchanged if they teach nothing, or time runs out."""
        with self.clock.limit(1):
            if self.pool:
                self.clock.doing = f"{labels.question.id}: learning from the labels"
                asked, embedder = self.run(document, labels).answers(document), self.pool.embedder
                if (learner := learn(self.pool, labels, asked, self.clock.tick)).helps:
                    return with_learners(
                        document, {str(labels.question.id): learner}, embedder.name, embedder.revision
                    )
        return document

    def cost(self, run: Run) -> Cost:
        """Cached passes take no time, so the time is worked out from tokens and each checkpoint's pace."""
        if not run.tokens or not all(self._timed_tokens[model] for model in run.tokens):
            return Cost(tokens_per_row(run), None)
        paces = {model: self._timed_seconds[model] / self._timed_tokens[model] for model in run.tokens}
        seconds = sum(tokens * paces[model] for model, tokens in run.tokens.items())
        return Cost(tokens_per_row(run), 1e3 * seconds / int(run.asked.sum()))

    def _account(self, batch: Batch) -> None:
        self.clock.count(batch.tokens.total(), batch.computed * batch.tokens.total(), batch.seconds)
        for model, tokens in batch.tokens.items() if batch.computed else ():
            self._timed_seconds[model] += batch.seconds * tokens / batch.tokens.total()
            self._timed_tokens[model] += batch.computed * tokens


def tokens_per_row(run: Run) -> float:
    return run.tokens.total() / max(int(run.asked.sum()), 1)


def question_of(document: Document, id: str) -> Question:
    return next(question for question in document.questions if str(question.id) == id)
