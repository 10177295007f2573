"""Learn every labelled question of a file, as it is written."""

from dataclasses import replace

import numpy as np

from laya_runtime.learning.embedder import Embedder
from laya_runtime.routing.dispatch import Dispatcher
from laya_tui.data.arrays import Ints
from laya_tui.data.selection import Selection
from laya_tui.document.document import Document
from laya_tui.document.learned import with_learners, without_learners
from laya_tui.runs.evaluation import fill_whole
from laya_tui.runs.learning import ROWS_TO_ASK, LearnedAnswers, Pool, Show, learn
from laya_tui.runs.lesson import Lesson
from laya_tui.runs.run import Run
from laya_tui.runs.score import Score
from laya_tui.runs.setup import Setup
from laya_tui.tuning.promises import with_promise
from laya_tui.tuning.result import Goals

_MOST_ROWS_FOR_A_PROMISE = 5_000


def learn_file(
    models: Dispatcher, document: Document, selection: Selection, embedder: Embedder, goals: Goals, show: Show
) -> tuple[Document, dict[str, Lesson]]:
    """A question whose labels teach nothing yet is left to be asked."""
    labelled = {id: labels for id, labels in selection.labels.items() if labels.is_labelled.any()}
    goals.check(labels.question for labels in labelled.values())
    document = without_learners(document, labelled)
    pool = Pool.of_labelled(models, embedder, selection, document, show)
    plain = replace(document, learned=None)
    runs = {id: Run(Setup.of(plain, labels.question), labels.sheet) for id, labels in labelled.items()}
    # The hash of its text puts each row in a random place, which is the same for every question.
    order = {id: np.flatnonzero(each.is_labelled) for id, each in labelled.items()}
    order = {id: rows[np.argsort(labelled[id].group[rows], kind="stable")] for id, rows in order.items()}
    _ask(
        models,
        list(runs.values()),
        np.unique(np.concatenate([rows[:ROWS_TO_ASK] for rows in order.values()])),
        show,
    )

    lessons = {}
    for id, labels in labelled.items():
        show(f"Learning {id}")
        asked = runs[id].answers(plain)
        answers = LearnedAnswers.of(pool, learn(pool, labels, asked, lambda: None), asked, plain)
        lessons[id] = Lesson.with_curve(labels, answers, lambda: None)
    learners = {id: each.answers.learner for id, each in lessons.items() if each.answers.learner.helps}
    document = with_learners(document, learners, embedder.name, embedder.revision)

    for id, lesson in lessons.items():
        if goals.asks_of(lesson.labels.question):
            rows = order[id][:_MOST_ROWS_FOR_A_PROMISE]
            _ask(models, [runs[id]], rows[~lesson.answers.skips[rows]] if id in learners else rows, show)
            asked = runs[id].answers(plain)
            final = LearnedAnswers.of(pool, learners[id], asked, plain) if id in learners else asked
            score = Score(lesson.labels, final, np.isin(np.arange(len(selection.sheet)), rows))
            document, promise = with_promise(document, score, goals)
            lessons[id] = replace(lesson, promise=replace(promise, written=promise.supported))
    return document, lessons


def _ask(models: Dispatcher, runs: list[Run], rows: Ints, show: Show) -> None:
    show("Loading the checkpoint")
    fill_whole(
        models, runs, lambda done, total: show(f"Asking the checkpoint: {done:,} of {total:,} answers"), rows
    )
