"""Keep a question's learner up to date with the open table's labels. Only the worker uses this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from laya_runtime.checkpoints.catalog import STARTER
from laya_runtime.errors import InputError
from laya_runtime.learning.embedder import Embedder
from laya_runtime.learning.file import learner_for, unpack
from laya_runtime.learning.learner import Learner
from laya_runtime.specification.learned import LearnedFile
from laya_tui.answering.models import Models
from laya_tui.data.arrays import Ints
from laya_tui.data.labels import Labels
from laya_tui.document.document import Document
from laya_tui.document.learned import with_learners, without_learners
from laya_tui.runs.learning import (
    ROWS_TO_ASK,
    LearnedAnswers,
    Pool,
    Show,
    at_hand,
    learn,
    states_of,
    suited_embedder,
)
from laya_tui.runs.run import Answers
from laya_tui.runs.score import Score

_MOST_UNLABELLED_ROWS = 10_000
"""Each label answers the whole pool again. Past this many rows, only those that come into view join it."""
_MOST_ROWS_TO_MEASURE_ANEW = 3_000
_MOST_LABELS_FOR_A_QUICK_FIT = 2_000
_LEAST_SHARE_HERE = 0.9
_FILES_REMEMBERED = 200


@dataclass(frozen=True)
class Taught:
    answers: LearnedAnswers
    learned: LearnedFile | None
    """What the document should now hold."""
    is_from_other_rows: bool
    """Whether the file learned from rows that this table lacks. Its labels then only grade that."""
    better_embedder: str | None
    """The published embedder for these rows, while the starter stands in for it."""


class _Fit(NamedTuple):
    learner: Learner
    basis: object
    """The labels, the setup and all else that it came from."""
    rows_asked: int


class Teacher:
    def __init__(self) -> None:
        self._pool: Pool | None = None
        self._pool_basis: object = None
        self._has_shipped_space = False
        self._suited: str | None = None
        self._fits: dict[str, _Fit] = {}
        self._files: list[LearnedFile | None] = []
        """What it has given the document lately, the newest last."""

    def teach(
        self,
        models: Models,
        document: Document,
        labels: Labels,
        asked: Answers,
        in_view: Sequence[int],
        show: Show,
    ) -> Taught:
        id = str(labels.question.id)
        self._suited = self._suited or suited_embedder(asked.run.sheet, document)
        embedder = embedder_at_hand(models, document, self._suited)
        if document.learned not in self._files:  # it was opened, or tuning made it
            self._fits, self._files = {}, [document.learned]
        shipped = None if id in self._fits else _shipped(document, labels)
        pool = self._grown(
            models, embedder, document, _rows_to_embed(labels, asked, in_view), asked, shipped, show
        )

        is_from_other_rows = bool(shipped and _share_labelled_here(shipped, pool, labels) < _LEAST_SHARE_HERE)
        learned, learner = document.learned, shipped
        if learner is None or not is_from_other_rows:
            is_new = self._fit(shipped, pool, labels, asked, show)
            learner = self._fits[id].learner
            if is_new or learned != self._files[-1]:
                learned = self._packed(document, embedder)
        answers = LearnedAnswers.of(pool, learner, asked, document)
        return Taught(
            answers, learned, is_from_other_rows, self._suited if embedder.name == STARTER else None
        )

    def _fit(self, shipped: Learner | None, pool: Pool, labels: Labels, asked: Answers, show: Show) -> bool:
        """Bring the question's learner up to date, and say whether that took a new fit."""
        id, score = str(labels.question.id), Score(labels, asked)
        policies = {replace(policy, threshold=None) for policy in asked.policies}
        setup = replace(asked.run.setup.document, model=None)  # naming the model that answers changes nothing
        basis = (labels, setup, score.models, policies, pool.features.space)
        rows_asked = min(score.count, ROWS_TO_ASK)
        if shipped and _has_these_labels(shipped, score):
            self._fits[id] = _Fit(shipped, basis, ROWS_TO_ASK)
        last = self._fits.get(id)
        if last and last.basis == basis and last.rows_asked >= rows_asked:
            return False
        progress = "learning…" if labels.is_labelled.sum() > _MOST_LABELS_FOR_A_QUICK_FIT else ""
        before = last.learner if last else shipped
        learner = replace(
            learn(pool, labels, asked, partial(show, progress)), lean=before.lean if before else 0.0
        )
        self._fits[id] = _Fit(learner, basis, rows_asked)
        return True

    def _packed(self, document: Document, embedder: Embedder) -> LearnedFile | None:
        learners = {
            id: fit.learner for id, fit in self._fits.items() if fit.learner.helps and id in document.ids
        }
        document = with_learners(
            without_learners(document, self._fits), learners, embedder.name, embedder.revision
        )
        earlier = [each and replace(each, held=None) for each in self._files[-_FILES_REMEMBERED:]]
        self._files = [*earlier, document.learned]
        return document.learned

    def _grown(
        self,
        models: Models,
        embedder: Embedder,
        document: Document,
        wanted: Ints,
        asked: Answers,
        shipped: Learner | None,
        show: Show,
    ) -> Pool:
        """A small pool is measured anew as it grows, so that its statistics come from all its rows."""
        sheet, pool, space = asked.run.sheet, self._pool, shipped.space if shipped else None
        basis = (embedder, sheet.shape, document.roles)
        if pool and (basis != self._pool_basis or (space and space is not pool.features.space)):
            wanted, pool = np.union1d(wanted, pool.rows), None
        new = np.setdiff1d(wanted, pool.rows) if pool else wanted
        is_small = pool and len(pool.rows) + len(new) <= _MOST_ROWS_TO_MEASURE_ANEW
        if pool and len(new) and is_small and not self._has_shipped_space:
            new, pool = np.union1d(new, pool.rows), None
        if pool is None:
            pool = Pool.of(models, embedder, new, states_of(sheet, new, document), show, space)
            self._has_shipped_space = space is not None
        elif len(new):
            states = states_of(sheet, new, document)
            pool = pool.joined(Pool.of(models, embedder, new, states, show, pool.features.space))
        self._pool, self._pool_basis = pool, basis
        return pool


def embedder_at_hand(models: Models, document: Document, suited: str) -> Embedder:
    """The file's own, or else the suited one if it is downloaded, or else the starter's."""
    if document.learned:
        stored = unpack(document.learned)
        return models.embedder(stored.embedder, stored.revision)
    return models.embedder(at_hand(suited))


def _rows_to_embed(labels: Labels, asked: Answers, in_view: Sequence[int]) -> Ints:
    wanted = labels.is_labelled.copy()
    wanted[asked.run.arrived[:_MOST_UNLABELLED_ROWS]] = True
    wanted[list(in_view)] = True
    return np.flatnonzero(wanted & labels.has_state)


def _shipped(document: Document, labels: Labels) -> Learner | None:
    """The file's learner. One that no longer fits the options is None, so that it is learned again."""
    try:
        return learner_for(document.learned, labels.question) if document.learned else None
    except InputError:
        return None


def _share_labelled_here(learner: Learner, pool: Pool, labels: Labels) -> float:
    return float(np.isin(learner.hashes, pool.features.hashes[labels.is_labelled[pool.rows]]).mean())


def _has_these_labels(learner: Learner, score: Score) -> bool:
    """Whether the file is up to date, so that merely opening its table changes nothing in it."""
    labels = score.labels
    counts = np.bincount(labels.option[labels.is_labelled & labels.is_first], minlength=len(learner.names))
    return np.array_equal(counts, learner.blends[0].counts) and list(learner.asked_by) == score.models
