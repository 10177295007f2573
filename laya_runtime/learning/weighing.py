"""Fit a `Blend` on left-out scores, and use the labels only as far as those show that they help."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from laya_runtime.checkpoints.weights import Array
from laya_runtime.learning.blend import Blend, asked_term, blended, learned_terms, log_softmax

NEVER = 2.0
"""No probability reaches this, so as `Blend.sure` it turns the fast path off."""
_LEAST_EVIDENCE = 6.0
"""In nats. The learner must make the labels e⁶, or 400, times as likely as their shares alone do."""
_LEAST_GAIN = 3.0
"""The blend must beat the asked answer by this many nats."""
_STRONG_EVIDENCE_PER_ROW = 1.0
"""A weaker learner can smooth the probabilities and still lose rows, so it must also get no fewer right."""
_LEAST_SURE = 0.9
_LEAST_ASKED_FOR_SKIPS = 100
_LEAST_MINORITY_FOR_SKIPS = 20
_MOST_STEPS = 50


class _Prior(NamedTuple):
    """A weight costs `stiffness` times its squared distance from `centre`. With few labels it stays near."""

    centre: tuple[float, ...]
    stiffness: tuple[float, ...]


_ALONE = _Prior(centre=(5, 1, 0), stiffness=(0.02, 1, 0.5))
_ASKED = _Prior(centre=(1,), stiffness=(2,))
_TOGETHER = _Prior(centre=(1, 5, 0, 0), stiffness=(2, 0.02, 1, 0.5))


def weigh(scores: Array, targets: Array, asked: Array | None, counts: Array, ordered: bool) -> Blend:
    """Every array is [row, option], but for `counts`. A row that was not asked has NaN in `asked`."""
    terms = learned_terms(scores, counts - targets, ordered)
    alone = _most_likely(terms, targets, _ALONE)
    learned = log_softmax(np.tensordot(alone, terms, 1))
    # Leaving a row out makes its own option look rarer, so equal shares may be the harder rival.
    by_chance = max((terms[1] * targets).sum(), -len(targets) * math.log(len(counts)))
    evidence = (learned * targets).sum() - by_chance
    is_strong = evidence >= _STRONG_EVIDENCE_PER_ROW * len(targets)
    if evidence < _LEAST_EVIDENCE:
        return Blend(counts, alone, None, NEVER)
    if asked is None:
        return Blend(counts, alone, np.insert(alone, 0, 0), sure=0.0)

    rows = np.flatnonzero(~np.isnan(asked).any(axis=1))
    scores, targets, terms, learned = scores[rows], targets[rows], terms[:, rows], learned[rows]
    from_asking = asked_term(asked[rows])
    weights = _most_likely(np.concatenate([from_asking[None], terms]), targets, _TOGETHER)
    together = blended(weights, scores, terms, from_asking)
    rescaled = log_softmax(_most_likely(from_asking[None], targets, _ASKED) * from_asking)
    right_asked, right_blended = _is_right(from_asking, targets), _is_right(together, targets)
    gain = ((together - rescaled) * targets).sum()
    helps = gain >= _LEAST_GAIN and (is_strong or right_blended.sum() >= right_asked.sum())
    sure = _least_sure(learned, targets, right_blended if helps else right_asked)
    return Blend(counts, alone, weights if helps else None, sure)


def _is_right(logits: Array, targets: Array) -> Array:
    return np.asarray(targets[np.arange(len(targets)), logits.argmax(axis=1)])


def _least_sure(learned: Array, targets: Array, right_if_asked: Array) -> float:
    """Give the probability above which skipping the checkpoint lost no labelled row its right answer."""
    minority = len(targets) - targets.sum(axis=0).max()
    if len(targets) < _LEAST_ASKED_FOR_SKIPS or minority < _LEAST_MINORITY_FOR_SKIPS:
        return NEVER
    is_lost = _is_right(learned, targets) < right_if_asked
    surest_loss = float(np.exp(learned[is_lost].max(initial=-np.inf)))
    return max(_LEAST_SURE, surest_loss + 1e-4)


def _most_likely(terms: Array, targets: Array, prior: _Prior) -> Array:
    """Find the weights, none below zero, under which the targets are likeliest, by Newton's method."""
    centre, stiffness = np.array(prior.centre, float), np.array(prior.stiffness)
    flat = terms.reshape(len(terms), targets.size)
    at_targets = flat @ targets.ravel()

    def loss_at(weights: Array) -> tuple[float, Array]:
        logs = log_softmax((weights.astype(np.float32) @ flat).reshape(targets.shape))
        return -float(np.vdot(logs, targets)) + stiffness @ (weights - centre) ** 2, logs

    weights = centre
    loss, logs = loss_at(weights)
    for _ in range(_MOST_STEPS):
        weighted = terms * np.exp(logs)
        means = weighted.sum(axis=2)
        slope = means.sum(axis=1) - at_targets + 2 * stiffness * (weights - centre)
        curvature = weighted.reshape(flat.shape) @ flat.T - means.astype(float) @ means.T
        root = np.linalg.cholesky(curvature + np.diag(2 * stiffness + 1e-4 * curvature.diagonal().clip(0)))
        step = nnls(root.T, root.T @ weights - np.linalg.solve(root, slope))[0] - weights
        while (gain := -slope @ step) > 0.01 and (tried := loss_at(weights + step))[0] > loss:
            step /= 2
        if gain <= 0.01:
            break
        weights, (loss, logs) = weights + step, tried
    return weights.astype(np.float32)
