"""Make the promise that a user asks for, by a threshold or by a noul's cut point."""

from dataclasses import replace

import numpy as np

from laya_runtime.kinds import NoulQuestion
from laya_runtime.methods.method import MAX_BIAS
from laya_tui.document.document import Document
from laya_tui.document.learned import with_learners
from laya_tui.runs import thresholds
from laya_tui.runs.learning import LearnedAnswers
from laya_tui.runs.score import Score
from laya_tui.runs.thresholds import Promise
from laya_tui.tuning.fitting import with_bias
from laya_tui.tuning.result import Goals

DEFAULT_RIGHT = 0.95


def with_promise(document: Document, score: Score, goals: Goals) -> tuple[Document, Promise]:
    """`score` is the document's, on rows that had no part in choosing it."""
    if goals.catch and isinstance(score.question, NoulQuestion):
        return _with_cut_point(document, score, goals.catch)
    promise = thresholds.promise_right(score, goals.right or DEFAULT_RIGHT)
    if promise.setting is None:
        return document, promise
    return thresholds.with_fitted_threshold(document, score, promise.setting), promise


def _with_cut_point(document: Document, score: Score, target: float) -> tuple[Document, Promise]:
    """A learned answer leans by its learner's `lean`, and an asked one by the bias of `true`."""
    sample, question, answers = thresholds.random_sample(score), score.question, score.answers
    false, true = document.method(question).bias_by_option(question) or (0.0, 0.0)
    lean = answers.learner.lean if isinstance(answers, LearnedAnswers) else true - false
    leads = sample.biased_logits[:, 1] - sample.biased_logits[:, 0] - lean
    promise = thresholds.bias_for_recall(
        leads, sample.truth == 1, lean, target, int(score.labels.is_labelled.sum())
    )
    if promise.setting is None or promise.setting == lean:
        return document, promise
    if promise.setting > MAX_BIAS:
        return document, Promise("catch", target, supported=False)
    if isinstance(answers, LearnedAnswers):
        leaning, embedder = replace(answers.learner, lean=promise.setting), answers.pool.embedder
        return with_learners(document, {str(question.id): leaning}, embedder.name, embedder.revision), promise
    return with_bias(document, score, np.array([0, promise.setting])), promise
