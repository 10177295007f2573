"""The usual measures of a classifier. Probabilities have a line for each row and a column for each option."""

import math
from dataclasses import dataclass

import numpy as np

from laya_tui.data.arrays import Floats, Ints

Z_95 = 1.959964
"""This many standard errors to either side hold 95% of a normal distribution."""
Z_POWER = 0.84
"""With this margin, an estimate of the rows needed is enough four times in five."""
_MOST_GROWTH = 10


@dataclass(frozen=True)
class OptionScore:
    """A share is None where it would be of no rows."""

    rows: int
    """The rows that have the option as their label."""
    answered: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Errors:
    """A noul's two kinds of mistake. A rate is None where it would be of no rows."""

    miss_rate: float | None = None
    """The share of true rows that are answered false."""
    false_alarm_rate: float | None = None
    """The share of false rows that are answered true."""

    @classmethod
    def of(cls, matrix: Ints) -> "Errors":
        (rejections, false_alarms), (misses, catches) = matrix.tolist()
        return cls(share(misses, misses + catches), share(false_alarms, false_alarms + rejections))


def share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def confusion(truth: Ints, predicted: Ints, options: int) -> Ints:
    """Counts, with a row per true option and a column per predicted one."""
    cells = truth.astype(np.int64) * options + predicted
    return np.bincount(cells, minlength=options**2).reshape(options, options)


def option_scores(matrix: Ints) -> list[OptionScore]:
    counts = zip(
        matrix.diagonal().tolist(), matrix.sum(axis=1).tolist(), matrix.sum(axis=0).tolist(), strict=True
    )
    return [
        OptionScore(rows, answered, share(right, answered), share(right, rows))
        for right, rows, answered in counts
    ]


def macro_f1(matrix: Ints) -> float:
    """The mean F1 of the options that occur, as a label or as an answer."""
    occurrences = matrix.sum(axis=0) + matrix.sum(axis=1)
    return float(np.mean(2 * matrix.diagonal()[occurrences > 0] / occurrences[occurrences > 0]))


def mean_error(probabilities: Floats, truth: Ints) -> float:
    """The mean distance from a score's expected level to its label."""
    return float(np.abs(probabilities @ np.arange(probabilities.shape[1]) - truth).mean())


def top_accuracy(probabilities: Floats, truth: Ints, places: int) -> float:
    """The share of rows whose label is among the likeliest `places` options. A tie goes to the earlier."""
    likeliest = np.argsort(-probabilities, axis=1, kind="stable")[:, :places]
    return float((likeliest == truth[:, None]).any(axis=1).mean())


def wilson_interval(right: int, rows: int) -> tuple[float, float]:
    """Where the accuracy on more rows of the same kind lies, 95 times in 100."""
    z = Z_95
    centre = right + z * z / 2
    reach = z * math.sqrt(right * (rows - right) / rows + z * z / 4)
    return max(0.0, (centre - reach) / (rows + z * z)), min(1.0, (centre + reach) / (rows + z * z))


def at_most(count: int, trials: int, chance: float) -> float:
    """The binomial probability that an event with this chance happens no more than `count` times."""
    steps = np.arange(1, count + 1)
    ratios = (trials - steps + 1) / steps * chance / (1 - chance)  # of each term to the one before
    log_terms = trials * math.log1p(-chance) + np.append(0.0, np.cumsum(np.log(ratios)))
    return min(1.0, float(np.exp(log_terms).sum()))


def more_labels(labels: int, growth: float) -> int | None:
    """About how many more labels make `growth` times as many. None where that is too far to estimate.

    Rows that only just failed a test still need a good many more, so the least is half as many again.
    """
    return math.ceil(labels * max(growth - 1, 0.5)) if growth <= _MOST_GROWTH else None
