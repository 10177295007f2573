"""Learn a question from a sheet's labels, and lay what was learned over a run's asked answers.

A labelled row is always answered as if neither it nor its duplicates had a label, so scores stay honest.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from laya_runtime.checkpoints import hub
from laya_runtime.checkpoints.catalog import STARTER
from laya_runtime.learning import review
from laya_runtime.learning.embedder import Embedder, default_embedder
from laya_runtime.learning.features import Features, Space
from laya_runtime.learning.fitting import fit
from laya_runtime.learning.learner import Answers as Predictions
from laya_runtime.learning.learner import Learner
from laya_runtime.questions import State
from laya_runtime.routing.dispatch import BATCH_STATES, Dispatcher
from laya_runtime.specification.fitted import same_checkpoint
from laya_runtime.specification.settings import Settings
from laya_tui.data.arrays import NONE, Flags, Floats, Ints
from laya_tui.data.labels import Labels
from laya_tui.data.rows import BadRow
from laya_tui.data.selection import Selection
from laya_tui.data.sheet import Sheet
from laya_tui.runs.filling import Pause
from laya_tui.runs.run import Answers, Route
from laya_tui.runs.score import Score

ROWS_TO_ASK = 500
"""A blend has only a few weights, so the asked answers to this many labelled rows are enough to fit it."""
_STRETCHES, _STRETCH_ROWS = 20, 15
_SAMPLED_ROWS = 250
_SOURCES = ("asked", "both", "learned")

Show = Callable[[str], None]
"""It is called often, with how far the work has got, and may raise to stop it. Quick work says nothing."""


def states_of(sheet: Sheet, rows: Ints, settings: Settings) -> list[State]:
    """As a model reads them. A bad row gives an empty state."""
    states = (sheet.state(sheet.rows[row]) for row in rows.tolist())
    return ["" if isinstance(state, BadRow) else settings.as_read(state) for state in states]


def suited_embedder(sheet: Sheet, settings: Settings, shuffled_rows: Ints | None = None) -> str:
    """The published embedder for the languages of some rows, or else of a few stretches of the sheet."""
    if shuffled_rows is None:
        starts = np.linspace(0, max(len(sheet) - _STRETCH_ROWS, 0), _STRETCHES, dtype=int)
        rows: Ints = np.unique(starts[:, None] + np.arange(min(_STRETCH_ROWS, len(sheet))))
    else:
        rows = shuffled_rows[:_SAMPLED_ROWS]
    return default_embedder(states_of(sheet, rows, settings))


def at_hand(embedder: str) -> str:
    """A screen downloads nothing unasked, so the starter stands in for an embedder that is missing."""
    return embedder if hub.cached(embedder) else STARTER


@dataclass(frozen=True, eq=False)
class Pool:
    """Some rows of a sheet, embedded. One pool serves all the questions."""

    embedder: Embedder
    rows: Ints
    features: Features

    @classmethod
    def of(
        cls,
        models: Dispatcher,
        embedder: Embedder,
        rows: Ints,
        states: Sequence[State],
        show: Show,
        space: Space | None = None,
    ) -> Self:
        vectors = []
        for start in range(0, len(states), BATCH_STATES):
            progress = f"embedding {start:,}/{len(states):,}" if start else ""
            vectors.append(
                models.vectors(embedder, states[start : start + BATCH_STATES], partial(show, progress))
            )
        return cls(embedder, rows, Features.of(states, np.concatenate(vectors), space))

    @classmethod
    def of_labelled(
        cls, models: Dispatcher, embedder: Embedder, selection: Selection, settings: Settings, show: Show
    ) -> Self:
        rows = np.flatnonzero(np.any([each.is_labelled for each in selection.labels.values()], axis=0))
        states = states_of(selection.sheet, rows, settings)
        return cls.of(
            models, embedder, rows, states, lambda progress: show(progress.capitalize() or "Embedding")
        )

    def joined(self, more: Self) -> Self:
        """`more` has other rows, in the same space."""
        return replace(
            self, rows=np.append(self.rows, more.rows), features=self.features.joined(more.features)
        )

    def nearest(
        self, models: Dispatcher, state: State, labels: Labels, count: int
    ) -> list[tuple[int, float]]:
        """The labelled rows that are most like the state, other than its duplicates, with their cosines."""
        query = Features.of([state], models.vectors(self.embedder, [state]), self.features.space)
        found = review.nearest(query, self.features, np.flatnonzero(labels.is_labelled[self.rows]), count)
        pairs = zip(found.rows[0].tolist(), found.cosines[0].tolist(), strict=True)
        return [(int(self.rows[place]), cosine) for place, cosine in pairs if place >= 0]

    def asked_logits(self, asked: Answers) -> Floats:
        """The log of each row's asked probabilities, or NaN where it has none."""
        logits = np.full((len(self.rows), len(asked.question.options)), np.nan)
        measured = asked.is_measured[self.rows]
        logits[measured] = np.log(np.maximum(asked.probabilities(self.rows[measured]), 1e-30))
        return logits


def learn(pool: Pool, labels: Labels, asked: Answers, pause: Pause) -> Learner:
    options, models = labels.option[pool.rows], Score(labels, asked).models
    return fit(
        pool.features, labels.question, options, pool.asked_logits(asked), asked_by=models, pause=pause
    )


@dataclass(frozen=True, eq=False)
class LearnedAnswers(Answers):
    """A row that is outside the pool is still waiting, and so is one that must be asked and has not been."""

    without_learning: Answers
    pool: Pool
    learner: Learner
    predictions: Predictions
    place: Ints
    """Each row's place in the pool."""

    @classmethod
    def of(cls, pool: Pool, learner: Learner, asked: Answers, settings: Settings) -> Self:
        """`asked` has at least one answer."""
        count, rows, asked_logits = len(asked.asked), pool.rows, pool.asked_logits(asked)
        predictions = learner.answer(pool.features, asked_logits)
        asked_route, skips = np.maximum(asked.route[rows], 0), predictions.skips
        source = np.select([predictions.sources == name for name in _SOURCES], range(len(_SOURCES)))
        routes = [_route(route, name, learner) for route in asked.routes for name in _SOURCES]
        route = np.full(count, NONE, np.int16)
        route[rows] = np.where(
            skips | (asked.route[rows] != NONE), asked_route * len(_SOURCES) + source, NONE
        )
        is_foreign = np.array([bool(each.fitted_on) for each in routes])[route[rows]] & ~skips
        predictions.logits[is_foreign] = asked_logits[is_foreign]

        place = np.full(count, NONE, np.int32)
        place[rows] = np.arange(len(rows))
        is_settled = asked.asked & (asked.route == NONE)
        is_settled[rows] = skips | asked.asked[rows]
        cut = asked.cut.copy()
        cut[rows[skips]] = False
        option, top, escalated = np.full(count, NONE, np.int16), np.full(count, np.nan), np.zeros(count, bool)
        top[rows] = np.exp(predictions.logits.max(axis=1))
        option[rows] = np.where(np.isnan(top[rows]), asked.option[rows], predictions.logits.argmax(axis=1))
        unfamiliar = np.append(predictions.unfamiliar, False)[place]
        policies = tuple(each.policy(asked.question, settings) for each in routes)
        for at, policy in enumerate(policies):
            some = route == at
            escalated[some] = policy.escalates_many(np.nan_to_num(top[some]), cut[some] | unfamiliar[some])
        answers = (
            asked.run,
            tuple(routes),
            policies,
            route,
            is_settled,
            option,
            top,
            cut,
            unfamiliar,
            escalated,
        )
        return cls(*answers, asked, pool, learner, predictions, place)

    def biased_logits(self, rows: Ints) -> Floats:
        return np.asarray(self.predictions.logits[self.place[rows]])

    def probabilities(self, rows: Ints) -> Floats:
        return np.exp(self.biased_logits(rows))

    @cached_property
    def skips(self) -> Flags:
        """The rows that the shipped file would not put to the checkpoint."""
        return np.append(self.predictions.skips, False)[self.place]

    def contradicted(self, labels: Labels) -> Ints:
        """The rows whose labels the other labels contradict, the most doubtful first."""
        return self.pool.rows[review.contradicted(self.predictions, labels.option[self.pool.rows])]

    def curve(self, labels: Labels, pause: Pause) -> list[review.CurvePoint]:
        """The accuracy from ever more of the labels. It takes about as long as two fits."""
        options, logits = labels.option[self.pool.rows], self.pool.asked_logits(self.without_learning)
        return review.learning_curve(self.pool.features, labels.question, options, logits, pause=pause)


def _route(asked: Route, source: str, learner: Learner) -> Route:
    """A blend suits only the checkpoints that it was fitted on. Another's answer stands, and escalates."""
    if source == "both" and not any(same_checkpoint(each, asked.model) for each in learner.asked_by):
        return asked._replace(source="asked", fitted_on=learner.asked_by)
    return asked._replace(source=source)
