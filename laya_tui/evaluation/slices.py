"""A question's accuracy for each value of a column."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from laya_tui.data.examples import Example
from laya_tui.evaluation.metrics import Errors, wilson_interval
from laya_tui.evaluation.report import Report


@dataclass(frozen=True)
class Slice:
    value: str
    rows: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    errors: Errors | None
    """For a noul."""


def slices(report: Report, examples: Sequence[Example], column: str) -> list[Slice]:
    """The largest first."""
    by_value = defaultdict(list)
    for example in examples:
        if example.row and example.line in report.right_by_line:
            by_value[example.row.text(column)].append(example)
    found = [_slice(report, value, rows) for value, rows in by_value.items()]
    return sorted(found, key=lambda each: (-each.rows, each.value))


def _slice(report: Report, value: str, examples: Sequence[Example]) -> Slice:
    right = np.array([report.right_by_line[example.line] for example in examples])
    errors = None
    if report.question.type == "noul":
        truth = np.array([example.truth[str(report.question.id)] for example in examples])
        errors = Errors.of(truth, np.where(right, truth, 1 - truth))
    return Slice(
        value, len(right), float(right.mean()), wilson_interval(int(right.sum()), len(right)), errors
    )
