"""Point at what no setting can fix: options that are mistaken for each other, and labels that look wrong."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from laya_tui.runs.figures import Mistake
from laya_tui.runs.score import Score

_PAIRS = 5
_LABELS = 20
_SHARE_OF_CHANCE = 0.2
"""A label is doubtful if its probability is at most this share of a random option's."""


@dataclass(frozen=True)
class ConfusedPair:
    options: tuple[int, int]
    lines: list[int]
    """Each of these rows is labelled with one of the two, and answered with the other."""


def confused_pairs(score: Score) -> list[ConfusedPair]:
    """The most confused come first. With two options there is only one pair, which says nothing."""
    if len(score.question.options) <= 2:
        return []
    lines, wrong = defaultdict(list), score.is_wrong
    labels, answers = score.labels.option[wrong].tolist(), score.answers.option[wrong].tolist()
    for line, label, answer in zip(score.lines(wrong), labels, answers, strict=True):
        lines[min(answer, label), max(answer, label)].append(line)
    pairs = [ConfusedPair(options, found) for options, found in lines.items() if len(found) > 1]
    return sorted(pairs, key=lambda pair: -len(pair.lines))[:_PAIRS]


def doubtful_labels(score: Score) -> list[Mistake]:
    """The rows whose label the calibrated model all but rules out, the least likely first.

    It need not be sure which other option is right, as it seldom is among many.
    """
    of_label = score.probabilities[np.arange(score.count), score.truth]
    is_doubtful = (of_label <= _SHARE_OF_CHANCE / len(score.question.options)) & ~score.answers.cut[
        score.rows
    ]
    order = np.argsort(of_label, kind="stable")
    return [Mistake.of(score, row) for row in score.rows[order[is_doubtful[order]]][:_LABELS].tolist()]
