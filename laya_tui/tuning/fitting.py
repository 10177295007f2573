"""Fit a bias to a run's logits, which needs no new pass.

A noul's cut point, and those between a score's levels, are differences between two options' biases. So one
fit serves all three types of question.
"""

from dataclasses import dataclass

import numpy as np

from laya_runtime.kinds import NoulQuestion
from laya_runtime.methods.method import MAX_BIAS
from laya_tui.data.arrays import Flags, Floats, Ints
from laya_tui.document.document import Document
from laya_tui.runs.calibration import FOLDS
from laya_tui.runs.score import Score
from laya_tui.runs.statistics import softmax

_SPREADS = (0.4, 0.7, 2.5)
"""How far a bias is expected to lie from zero, in log odds. The smaller, the more rows it takes to move."""
_PULL_TO_ONE = 2.0
"""This weight holds the temperature near 1 where the rows say little, and keeps it above zero."""
_MOST_STEPS = 30


@dataclass(frozen=True)
class Fit:
    """One way to fit the logits. Each row was scored by a fit made without it."""

    spread: float | None
    """None leaves the document's bias as it is, and fits the temperature alone."""
    scores: Floats
    """From 0 to 1, by Brier's rule. It tells two close candidates apart on fewer rows than accuracy does."""
    right: Flags


def best_fit(score: Score) -> Fit:
    """The bias in use or a new one, whichever scores best. A new one must fix at least one row."""
    kept = _cross_validated(score.biased_logits, score.truth, None)
    logits = score.answers.run.logits(score.rows)
    biased = [_cross_validated(logits, score.truth, spread) for spread in _SPREADS]
    useful = [fit for fit in biased if (fit.right & ~kept.right).any()]
    return max([kept, *useful], key=lambda fit: fit.scores.sum())


def with_fitted_bias(document: Document, score: Score) -> Document:
    spread = best_fit(score).spread if score.count >= FOLDS else None
    if spread is None:
        return document
    sharpness, shifts = _fit(score.answers.run.logits(score.rows), score.truth, spread)
    bias = shifts / sharpness  # a policy adds its bias before the temperature divides
    unmoved = bias[0] if isinstance(score.question, NoulQuestion) else np.median(bias)
    return with_bias(document, score, bias - unmoved)


def with_bias(document: Document, score: Score, bias: Floats) -> Document:
    """With a bias that was fitted on the answers of `score`."""
    id, rounded = str(score.question.id), np.clip(bias, -MAX_BIAS, MAX_BIAS).round(2).tolist()
    by_label = {score.question.stored_label(index): value for index, value in enumerate(rounded) if value}
    return document.with_method(id, bias=by_label).with_fitted_on(
        id, "bias", score.models if by_label else ()
    )


def _cross_validated(logits: Floats, truth: Ints, spread: float | None) -> Fit:
    probabilities = np.empty_like(logits)
    folds = np.arange(len(truth)) % FOLDS
    for fold in range(FOLDS):
        left_out = folds == fold
        sharpness, shifts = _fit(logits[~left_out], truth[~left_out], spread)
        probabilities[left_out] = softmax(sharpness * logits[left_out] + shifts)
    right = probabilities.argmax(axis=1) == truth
    probabilities[np.arange(len(truth)), truth] -= 1
    return Fit(spread, 1 - (probabilities**2).sum(axis=1) / 2, right)


def _fit(logits: Floats, truth: Ints, spread: float | None) -> tuple[float, Floats]:
    """The likeliest `sharpness` and `shifts` for `softmax(sharpness * logits + shifts)`, by Newton's method.

    The loss is convex. A step that would raise it is halved until it does not.
    """
    logits = logits - logits.max(axis=1, keepdims=True)
    options = logits.shape[1]
    counts, true_logits = np.bincount(truth, minlength=options), logits[np.arange(len(truth)), truth].sum()
    stiffness = 1 / spread**2 if spread else 0.0

    def loss(point: Floats) -> float:
        sharpness, shifts = point[0], point[1:]
        if sharpness <= 0:
            return np.inf
        totals = np.exp(sharpness * logits + shifts - shifts.max()).sum(axis=1)
        surprise = (np.log(totals + 1e-300) + shifts.max()).sum() - sharpness * true_logits - counts @ shifts
        priors = _PULL_TO_ONE * (sharpness - np.log(sharpness)) + stiffness * (shifts @ shifts) / 2
        return float(surprise + priors)

    def newton_step(point: Floats) -> Floats:
        sharpness, shifts = point[0], point[1:]
        probabilities = softmax(sharpness * logits + shifts)
        expected = (probabilities * logits).sum(axis=1)
        deviations = probabilities * (logits - expected[:, None])
        slope = expected.sum() - true_logits + _PULL_TO_ONE * (1 - 1 / sharpness)
        curvature = (deviations * logits).sum() + _PULL_TO_ONE / sharpness**2
        if spread is None:
            return np.append(slope / curvature, np.zeros(options))
        totals = probabilities.sum(axis=0)
        hessian = np.empty((options + 1, options + 1))
        hessian[0, 0] = curvature
        hessian[0, 1:] = hessian[1:, 0] = deviations.sum(axis=0)
        hessian[1:, 1:] = np.diag(totals + stiffness) - probabilities.T @ probabilities
        return np.linalg.solve(hessian, np.append(slope, totals - counts + stiffness * shifts))

    point = np.append(0.5, np.zeros(options))
    lowest = loss(point)
    for _ in range(_MOST_STEPS):
        step = newton_step(point)
        while (reached := loss(point - step)) > lowest:
            step = step / 2
        point, progress, lowest = point - step, lowest - reached, reached
        if progress < 0.01:
            break
    return float(point[0]), point[1:]
