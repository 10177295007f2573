"""Choose a threshold or a cut point so that a stated rate holds on new rows, with 95% confidence."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from laya_runtime.kinds import PLACES
from laya_runtime.policy import Policy
from laya_tui.data.arrays import Flags, Floats
from laya_tui.document.document import Document
from laya_tui.runs.score import Score
from laya_tui.runs.statistics import Z_POWER, at_most, more_labels

_RISK = 0.05
_Z_ONE_SIDED = 1.645
_THRESHOLDS_TRIED = 100
_BIAS_STEP = 0.01


@dataclass(frozen=True)
class Promise:
    kind: Literal["right", "catch"]
    """The target is for the share right of what is acted on, or the share of true rows answered true."""
    target: float
    supported: bool
    setting: float | None = None
    """The threshold, or the bias of `true`."""
    reached: float | None = None
    """The rate on the rows that it was tested on."""
    cost: float | None = None
    """The share of all rows that is escalated, or of false rows that raises an alarm."""
    more_labels: int | None = None
    """About how many more it would take. None where it is supported, or where no number is likely to do."""
    written: bool = False


@dataclass(frozen=True)
class Cutoff:
    """Acting only at or above `threshold` covers this share of the rows, with this accuracy."""

    threshold: float
    coverage: float
    accuracy: float


class Evidence(NamedTuple):
    """What the choice of a threshold needs to know about some rows."""

    confidence: Floats
    right: Flags
    unreliable: Flags

    @classmethod
    def of(cls, score: Score) -> Self:
        return cls(score.confidence, score.hits, score.answers.is_unreliable[score.rows])

    def acted_on(self, threshold: float) -> Flags:
        return ~Policy(threshold=threshold).escalates_many(self.confidence, self.unreliable)

    def counts(self, threshold: float) -> tuple[int, int]:
        """The mistakes among the rows acted on, and the number of those rows."""
        acted = self.acted_on(threshold)
        return int((acted & ~self.right).sum()), int(acted.sum())

    def curve(self) -> list[Cutoff]:
        """A cutoff for each different probability, from the strictest to the laxest."""
        confidence, right = self.confidence[~self.unreliable].round(PLACES), self.right[~self.unreliable]
        order = np.argsort(-confidence, kind="stable")
        ranked, hits = confidence[order], np.cumsum(right[order])
        ends = np.flatnonzero(ranked != np.append(ranked[1:], -1)).tolist()
        return [
            Cutoff(float(ranked[at]), (at + 1) / len(self.right), int(hits[at]) / (at + 1)) for at in ends
        ]


def random_sample(score: Score) -> Score:
    """The rows that can support a promise: not those chosen for labelling, and no duplicates."""
    return score.among(~score.labels.is_chosen & score.labels.is_first)


def fewest_rows(target: float) -> int:
    """Even with no mistake at all, a promise takes this many."""
    return math.ceil(math.log(_RISK) / math.log(target))


def threshold_for_accuracy(rows: Evidence, target: float, labels: int) -> Promise:
    """Test thresholds from strict to lax by an exact binomial test, and stop at the first that fails.

    Such a sequence errs no more often than one test does. It starts at the threshold that is likeliest to
    pass. `labels` is how many the question has in all, for the estimate of how many more are needed.
    """
    thresholds = _thresholds(rows)
    testable = [each for each in thresholds if rows.counts(each)[1] >= fewest_rows(target)]
    passed = None
    for threshold in testable[_likeliest_to_pass(rows, testable, target) :]:
        if at_most(*rows.counts(threshold), 1 - target) > _RISK:
            break
        passed = threshold
    if passed is None:
        growth = min((_growth_needed(*rows.counts(each), target) for each in thresholds), default=math.inf)
        return Promise("right", target, supported=False, more_labels=more_labels(labels, growth))
    mistakes, acted = rows.counts(passed)
    return Promise("right", target, True, passed, 1 - mistakes / acted, 1 - acted / len(rows.right))


def promise_right(score: Score, target: float) -> Promise:
    labels = int(score.labels.is_labelled.sum())
    return threshold_for_accuracy(Evidence.of(random_sample(score)), target, labels)


def with_fitted_threshold(document: Document, score: Score, threshold: float) -> Document:
    id = str(score.question.id)
    document = document.without_values_fitted_elsewhere(id, score.models)
    return document.with_threshold(id, threshold).with_fitted_on(id, "threshold", score.models)


def bias_for_recall(leads: Floats, is_true: Flags, bias: float, target: float, labels: int) -> Promise:
    """Raise the bias of `true` until so few true rows are missed that the target is proven.

    `leads` are those of true over false, in logits. The bias is never lowered from `bias`.
    """
    true_leads = np.sort(leads[is_true])
    count = len(true_leads)
    if count < fewest_rows(target):
        more = more_labels(labels, fewest_rows(target) / count) if count else None
        return Promise("catch", target, supported=False, more_labels=more)
    too_many = bisect_right(range(count), _RISK, key=lambda misses: at_most(misses, count, 1 - target))
    lowest_lead_caught = float(true_leads[too_many - 1])
    bias = max(bias, round(2 * _BIAS_STEP - lowest_lead_caught, 2))  # it is clear of the cut once rounded
    alarms = leads + bias > 0
    false_alarms = float(alarms[~is_true].mean()) if not is_true.all() else None
    return Promise("catch", target, True, bias, float(alarms[is_true].mean()), false_alarms)


def _thresholds(rows: Evidence) -> list[float]:
    """From strict to lax, spread evenly over the rows."""
    if not len(rows.right):
        return []
    steps = np.quantile(rows.confidence, np.linspace(0, 1, _THRESHOLDS_TRIED), method="lower")
    return sorted({round(float(each), PLACES) for each in steps}, reverse=True)


def _likeliest_to_pass(rows: Evidence, thresholds: list[float], target: float) -> int:
    """This goes by the probabilities, and not by which rows are wrong, as that would bias the test.

    For a model that is too sure of itself, each row's risk is scaled up to the overall rate of mistakes.
    """
    risks = 1 - rows.confidence
    risks = risks * max(int((~rows.right).sum()) / max(float(risks.sum()), 1e-12), 1)

    def expected_margin(at: int) -> float:
        margins = 1 - risks[rows.acted_on(thresholds[at])] - target
        return float(margins.sum()) / math.sqrt(len(margins))

    return max(range(len(thresholds)), key=expected_margin, default=0)


def _growth_needed(mistakes: int, acted: int, target: float) -> float:
    """How many times as many rows would prove the target, if this share of them stayed right."""
    right = 1 - mistakes / acted if acted else 0.0
    if right <= target:
        return math.inf
    noise = _Z_ONE_SIDED * math.sqrt(target * (1 - target)) + Z_POWER * math.sqrt(right * (1 - right))
    return max((noise / (right - target)) ** 2, fewest_rows(target)) / acted
