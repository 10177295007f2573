"""Turn a learner's scores into logits, alone or together with the asked answer. NumPy alone is used."""

from dataclasses import dataclass

import numpy as np

from laya_runtime.checkpoints.weights import Array

_LEAST_ASKED_PROBABILITY = 1e-4
"""A server rounds to this. The floor also lets labels overrule a checkpoint that is certain and wrong."""
_RIVAL_PENALTY = 8.0


@dataclass(frozen=True, eq=False)
class Blend:
    """The few numbers that are fitted on a learner's left-out scores.

    Scores are [row, option]. An option that has no labels has NaN for its score.
    """

    counts: Array
    """How many labels each option has."""
    alone: Array
    """The weight of each of the `learned_terms`, for an answer from the labels alone."""
    together: Array | None
    """The weights of the asked answer and of those terms. With None, the asked answer stands."""
    sure: float
    """A row whose learned answer has this probability need not be asked. Above 1, every row is asked."""

    def learned(self, scores: Array, ordered: bool) -> Array:
        return log_softmax(np.tensordot(self.alone, learned_terms(scores, self.counts, ordered), 1))

    def skips(self, scores: Array, learned: Array) -> Array:
        """While an option has no labels, every row is asked, as that is the option's only way to win."""
        return np.asarray((np.exp(learned.max(axis=1)) >= self.sure) & ~np.isnan(scores).any(axis=1))

    def blended(self, scores: Array, ordered: bool, asked: Array) -> Array:
        if self.together is None:
            return log_softmax(asked)
        return blended(self.together, scores, learned_terms(scores, self.counts, ordered), asked_term(asked))


def learned_terms(scores: Array, counts: Array, ordered: bool) -> Array:
    """Give [term, row, option]. `counts` is [option], or [row, option] where each row leaves itself out.

    The first term is how far a score exceeds the option's share of the labels, and the second is the log of
    that share. A rare option's scores are all small, so it needs them apart. The third is for the levels of a
    score: it favours those near the expected level.
    """
    options = scores.shape[1]
    total = counts.sum(axis=-1, keepdims=True)
    is_known = ~np.isnan(scores)
    terms = np.zeros((3, *scores.shape), np.float32)
    np.subtract(scores, counts / np.maximum(total, 1), out=terms[0], where=is_known)
    terms[1] = np.log((counts + 1) / (total + options))
    if ordered:
        levels = np.arange(options)
        expected = np.where(is_known, scores, 0) @ levels
        terms[2] = -((levels - expected[:, None]) ** 2) / max(options - 1, 1)
    return terms


def asked_term(asked: Array) -> Array:
    return np.asarray(np.log(np.exp(log_softmax(asked)) + _LEAST_ASKED_PROBABILITY), np.float32)


def blended(weights: Array, scores: Array, terms: Array, asked: Array) -> Array:
    """Weigh the `asked_term` and the `learned_terms`, and give log-probabilities.

    Many labels can leave the asked answer almost no weight, which would bury an option that has none. Such
    an option keeps its whole asked lead over the labelled ones, less a penalty for the learner's evidence.
    """
    logits = weights[0] * asked + np.tensordot(weights[1:], terms, 1)
    is_known = ~np.isnan(scores)
    if not is_known.all():
        best, best_asked, evidence = (
            each.max(axis=1, keepdims=True, where=is_known, initial=-1e9)
            for each in (logits, asked, terms[0])
        )
        rival = best + asked - best_asked - _RIVAL_PENALTY * evidence.clip(0)
        logits = np.where(is_known, logits, np.maximum(logits, rival))
    return log_softmax(logits)


def log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))
