"""The figures of a report that go beyond the score itself, some of which are slow to work out."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from laya_runtime.kinds import Question
from laya_runtime.questions import state_text
from laya_tui.answering.budgets import Budget
from laya_tui.data.rows import BadRow
from laya_tui.runs import calibration, statistics
from laya_tui.runs.run import Route
from laya_tui.runs.score import Score
from laya_tui.runs.thresholds import Cutoff, Evidence, Promise, promise_right, random_sample

SUGGESTED_TARGET = 0.9
LISTED_MISTAKES = 200
_TOP_PLACES = 3


@dataclass(frozen=True)
class Mistake:
    line: int
    text: str
    """The state, for a short quotation, or why the row was left out."""
    label: int | None = None
    answer: int | None = None
    """Like `label`, it is None for a row that was left out."""
    confidence: float = 0.0

    @classmethod
    def of(cls, score: Score, row: int) -> Self:
        sheet, answers = score.labels.sheet, score.answers
        record = sheet.rows[row]
        state = score.why_left_out(row) if score.is_left_out[row] else sheet.state(record)
        if isinstance(state, BadRow):
            return cls(record.line, state.reason)
        values = state.values() if isinstance(state, dict) else [state]  # field names would crowd these out
        text = " · ".join(state_text(value) for value in values if value not in ("", None))
        label, answer = int(score.labels.option[row]), int(answers.option[row])
        return cls(record.line, text, label, answer, float(answers.top[row]))

    def as_doubt(self, question: Question) -> dict[str, Any]:
        """A doubtful label, as JSON."""
        return {
            "line": self.line,
            "label": question.answer_label(self.label or 0),
            "answer": question.answer_label(self.answer or 0),
            "confidence": round(self.confidence, 4),
        }


@dataclass(frozen=True, eq=False)
class Figures:
    score: Score
    macro_f1: float
    top_3_accuracy: float | None
    """None with three options or fewer, where it would always be 1."""
    majority: int
    """The commonest label."""
    majority_accuracy: float
    majority_f1: float
    median_error: float
    """For a score: the mean error of always answering the median label."""
    bins: list[calibration.Bin]
    calibration_error: float
    fit: calibration.TemperatureFit | None
    curve: list[Cutoff]
    """Over the rows that can support a promise."""
    suggestion: Promise
    mistakes: list[Mistake]
    """The most confident ones, with the surest first."""

    @classmethod
    def of(cls, score: Score, *, fit: bool = True) -> Self:
        """For a score with at least one row."""
        truth, options = score.truth, len(score.question.options)
        majority = int(np.bincount(truth).argmax())
        wrong = np.flatnonzero(score.is_wrong)
        surest = wrong[np.argsort(-score.answers.top[wrong], kind="stable")][:LISTED_MISTAKES]
        has_many = options > _TOP_PLACES
        fit = fit and not score.answers.is_learned  # learning calibrates its own answers
        return cls(
            score,
            macro_f1=statistics.macro_f1(score.confusion),
            top_3_accuracy=statistics.top_accuracy(score.probabilities, truth, _TOP_PLACES)
            if has_many
            else None,
            majority=majority,
            majority_accuracy=float(np.mean(truth == majority)),
            majority_f1=statistics.macro_f1(
                statistics.confusion(truth, np.full(len(truth), majority), options)
            ),
            median_error=float(np.abs(np.median(truth) - truth).mean()),
            bins=calibration.reliability(score.confidence, score.hits),
            calibration_error=calibration.calibration_error(score.confidence, score.hits),
            fit=calibration.fit_temperature(score.biased_logits, truth, score.confidence) if fit else None,
            curve=Evidence.of(random_sample(score)).curve(),
            suggestion=promise_right(score, SUGGESTED_TARGET),
            mistakes=[Mistake.of(score, row) for row in surest.tolist()],
        )

    @property
    def threshold(self) -> float | None:
        """The threshold in use."""
        return next(
            (each.threshold for each in self.score.answers.policies if each.threshold is not None), None
        )

    @property
    def budgets(self) -> list[Budget]:
        return [Budget.of(model, row) for model, row in self.score.answers.run.layouts.items()]


def by_route(score: Score) -> list[tuple[Route, Score]]:
    parts = ((route, score.among(score.answers.route == at)) for at, route in enumerate(score.answers.routes))
    return sorted((pair for pair in parts if pair[1].count), key=lambda pair: pair[0])


@dataclass(frozen=True)
class Slice:
    """The scored rows that have one value in a column."""

    value: str
    rows: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    errors: statistics.Errors | None


def by_value(score: Score, column: str) -> list[Slice]:
    """The largest slice comes first."""
    places = defaultdict(list)
    for at, row in enumerate(score.rows.tolist()):
        places[score.labels.sheet.rows[row].text(column)].append(at)
    hits, answers, has_errors = score.hits, score.answers.option[score.rows], score.errors is not None

    def one(value: str, some: list[int]) -> Slice:
        right = int(hits[some].sum())
        errors = (
            statistics.Errors.of(statistics.confusion(score.truth[some], answers[some], 2))
            if has_errors
            else None
        )
        return Slice(
            value, len(some), right / len(some), statistics.wilson_interval(right, len(some)), errors
        )

    return sorted((one(*pair) for pair in places.items()), key=lambda each: (-each.rows, each.value))
