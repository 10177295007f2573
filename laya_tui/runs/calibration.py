"""How well the top probability matches the accuracy, and the temperature at which it matches best."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from laya_runtime.specification.settings import OwnTemperature
from laya_tui.data.arrays import Flags, Floats, Ints
from laya_tui.document.document import Document
from laya_tui.runs.score import Score
from laya_tui.runs.statistics import softmax

BINS = 10
FOLDS = 5
FEWEST_ROWS_TO_FIT = 20
_COLDEST, _HOTTEST = 0.25, 20.0


@dataclass(frozen=True)
class Bin:
    """The answers whose top probability is above `low` and at most `low + 1 / BINS`."""

    low: float
    rows: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class TemperatureFit:
    temperature: float
    error_before: float
    error_after: float
    """By cross-validation: each row is scored at a temperature that was fitted without it."""


def reliability(confidence: Floats, right: Flags) -> list[Bin]:
    """The bins that hold any rows."""
    index = np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], confidence)
    bins = ((number, index == number) for number in range(BINS))
    return [
        Bin(number / BINS, int(rows.sum()), float(confidence[rows].mean()), float(right[rows].mean()))
        for number, rows in bins
        if rows.any()
    ]


def calibration_error(confidence: Floats, right: Flags) -> float:
    """Expected calibration error: the mean gap between top probability and accuracy."""
    return sum(b.rows * abs(b.confidence - b.accuracy) for b in reliability(confidence, right)) / len(right)


def best_temperature(logits: Floats, truth: Ints) -> float:
    """Minimise log loss. It is convex in 1 / temperature, so bisect on its slope."""
    low, high = 1 / _HOTTEST, 1 / _COLDEST
    true_logits = logits[np.arange(len(truth)), truth].sum()
    for _ in range(18):
        middle = (low + high) / 2
        rising = (softmax(logits * middle) * logits).sum() > true_logits
        low, high = (low, middle) if rising else (middle, high)
    return 2 / (low + high)


def fit_temperature(logits: Floats, truth: Ints, confidence_now: Floats) -> TemperatureFit | None:
    """Fit on all the rows, and judge the fit by cross-validation."""
    if not _can_fit(logits, truth):
        return None
    right = logits.argmax(axis=1) == truth
    fold = np.random.default_rng(0).permutation(len(truth)) % FOLDS
    held_out = np.empty(len(truth))
    for rows in (fold == number for number in range(FOLDS)):
        held_out[rows] = softmax(logits[rows] / best_temperature(logits[~rows], truth[~rows])).max(axis=1)
    errors = (calibration_error(confidence, right) for confidence in (confidence_now, held_out))
    return TemperatureFit(round(best_temperature(logits, truth), 2), *errors)


def with_fitted_temperature(document: Document, score: Score) -> Document:
    """Where rows route to several checkpoints, each one that has enough rows gets its own."""
    fitted = {}
    for model in score.models:
        part = score.among(score.answers.by_model(model))
        if _can_fit(part.biased_logits, part.truth):
            fitted[model] = round(best_temperature(part.biased_logits, part.truth), 2)
    if not fitted:
        return document
    id, models = str(score.question.id), score.models
    document = document.without_values_fitted_elsewhere(id, models)
    own = document.temperatures.get(id)
    temperature: OwnTemperature
    if isinstance(own, Mapping):
        temperature, models = {**own, **fitted}, sorted({*own, *models})
    elif len(models) > 1:
        temperature = (dict.fromkeys(models, own) if own else {}) | fitted
    else:
        (temperature,) = fitted.values()
    document = replace(document, temperatures={**document.temperatures, id: temperature})
    return document.with_fitted_on(id, "temperature", models)


def _can_fit(logits: Floats, truth: Ints) -> bool:
    """With no mistake among the rows, the best fit would be certain of everything."""
    return len(truth) >= FEWEST_ROWS_TO_FIT and bool((logits.argmax(axis=1) != truth).any())
