"""Set a threshold or a cut point so that a stated rate holds on new rows, with 95% confidence."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from laya_runtime.kinds import PLACES
from laya_runtime.policy import Policy
from laya_tui.evaluation.metrics import Flags, Floats, at_most
from laya_tui.tuning.evidence import Z_POWER

DOUBT = 0.05
DEFAULT_RIGHT = 0.95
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
    """On the held-out rows."""
    cost: float | None = None
    """The share of all rows that is escalated, or of false rows that raises an alarm."""
    more_labels: int | None = None
    """About how many more it would take. None where it is supported, or where no number is likely to do."""
    written: bool = False


class Answered(NamedTuple):
    """What a threshold needs to know about some rows."""

    confidence: Floats
    right: Flags
    cut: Flags

    def acted_on(self, threshold: float) -> Flags:
        return ~Policy(threshold=threshold).escalates_many(self.confidence, self.cut)

    def counts(self, threshold: float) -> tuple[int, int]:
        """The mistakes among the rows acted on, and the number of those rows."""
        acted = self.acted_on(threshold)
        return int((acted & ~self.right).sum()), int(acted.sum())

    def expected_margin(self, threshold: float, target: float) -> float:
        """How clearly the rows acted on should beat the target, going by their calibrated probabilities.

        Those are steadier than a count of the few mistakes.
        """
        confidence = self.confidence[self.acted_on(threshold)]
        return float((confidence - target).sum()) / math.sqrt(max(len(confidence), 1))


def fewest_rows(target: float) -> int:
    """Even with no mistake at all, a promise takes this many."""
    return math.ceil(math.log(DOUBT) / math.log(target))


def promise_right(search: Answered, held_out: Answered, target: float, labels: int) -> Promise:
    """Test thresholds on the held-out rows from strict to lax, and stop at the first that fails.

    The search rows fix the sequence beforehand, so it as a whole errs no more often than one test does. It
    starts at the threshold likeliest to pass. `labels` is how many the question has in all.
    """
    thresholds = _thresholds(search, held_out)
    testable = [each for each in thresholds if held_out.counts(each)[1] >= fewest_rows(target)]
    passed = None
    if testable:
        likeliest = max(testable, key=lambda each: search.expected_margin(each, target))
        for threshold in testable[testable.index(likeliest) :]:
            if at_most(*held_out.counts(threshold), 1 - target) > DOUBT:
                break
            passed = threshold
    if passed is None:
        growth = _growth_needed(search, held_out, thresholds, target)
        more = None if growth is None else _more_labels(labels, growth)
        return Promise("right", target, supported=False, more_labels=more)
    mistakes, acted = held_out.counts(passed)
    return Promise("right", target, True, passed, 1 - mistakes / acted, 1 - acted / len(held_out.right))


def promise_catch(leads: Floats, is_true: Flags, bias: float, target: float, labels: int) -> Promise:
    """Raise the bias of `true` until so few held-out true rows are missed that the target is proven.

    `leads` are those of true over false, in logits. The bias is never lowered from `bias`.
    """
    true_leads = np.sort(leads[is_true])
    count = len(true_leads)
    if count < fewest_rows(target):
        more = _more_labels(labels, fewest_rows(target) / count) if count else None
        return Promise("catch", target, supported=False, more_labels=more)
    too_many = bisect_right(range(count), DOUBT, key=lambda misses: at_most(misses, count, 1 - target))
    faintest_to_catch = float(true_leads[too_many - 1])
    bias = max(bias, round(2 * _BIAS_STEP - faintest_to_catch, 2))  # it is clear of the cut once rounded
    alarms = leads + bias > 0
    false_alarms = float(alarms[~is_true].mean()) if not is_true.all() else None
    return Promise("catch", target, True, bias, float(alarms[is_true].mean()), false_alarms)


def _thresholds(search: Answered, held_out: Answered) -> list[float]:
    """From strict to lax, spread evenly over the search rows."""
    if not len(search.right) or not len(held_out.right):
        return []
    steps = np.quantile(search.confidence, np.linspace(0, 1, _THRESHOLDS_TRIED), method="lower")
    return sorted({round(float(each), PLACES) for each in steps}, reverse=True)


def _growth_needed(
    search: Answered, held_out: Answered, thresholds: list[float], target: float
) -> float | None:
    """How many times as many rows the most hopeful threshold would need, going by both halves."""
    both = Answered._make(np.append(*arrays) for arrays in zip(search, held_out, strict=True))
    growths = []
    for threshold in thresholds:
        mistakes, acted = both.counts(threshold)
        if acted and (right := 1 - mistakes / acted) > target:
            noise = _Z_ONE_SIDED * math.sqrt(target * (1 - target)) + Z_POWER * math.sqrt(right * (1 - right))
            needed = max((noise / (right - target)) ** 2, fewest_rows(target))
            growths.append(needed / (acted / len(both.right) * len(held_out.right)))
    return min(growths, default=None)


def _more_labels(labels: int, growth: float) -> int:
    """Rows that only just failed still need a good many more, so the least is half as many again."""
    return math.ceil(labels * max(growth - 1, 0.5))
