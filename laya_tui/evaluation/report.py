"""What one question's results add up to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from laya_runtime.kinds import Question
from laya_runtime.questions import state_text
from laya_runtime.specification.settings import Settings
from laya_runtime.tokens.prompt import TokenRow
from laya_tui.checks.budget import identical_options
from laya_tui.data.examples import Example
from laya_tui.document.document import Document
from laya_tui.evaluation import metrics
from laya_tui.evaluation.metrics import Cutoff, Errors, Floats, PairedTest
from laya_tui.evaluation.scoring import Scored, Tally

FEWEST_ROWS_TO_FIT = 20
TARGET_ACCURACY = 0.9
LISTED_MISTAKES = 200
TOP_PLACES = 3


@dataclass(frozen=True)
class Mistake:
    example: Example
    truth: int
    answer: int
    confidence: float

    @property
    def text(self) -> str:
        """The state, for a short quotation. The names of its fields would crowd out their values."""
        state = self.example.state
        if isinstance(state, dict):
            return " · ".join(state_text(value) for value in state.values() if value not in ("", None))
        return state_text(state)


@dataclass(frozen=True)
class Route:
    routed: str
    model: str
    rows: int
    accuracy: float


@dataclass(frozen=True)
class Budget:
    """What a checkpoint's token budget does to the question, whatever the state."""

    model: str
    options: int
    distinct: int
    options_cut: int
    tokens_per_option: int | None
    instruction_tokens_lost: int
    state_tokens: int
    """The room left for a state."""
    identical: list[list[str]]

    @classmethod
    def of(cls, model: str, row: TokenRow) -> "Budget":
        return cls(
            model,
            len(row.options),
            row.distinct_options,
            sum(option.dropped > 0 for option in row.options),
            max(option.stop for option in row.options) if row.tokens_per_option else None,
            row.instruction.dropped,
            row.max_len - len(row.ids) + len(row.state.kept),
            identical_options(row),
        )


@dataclass(frozen=True)
class Report:
    question: Question
    right_by_line: dict[int, bool]
    accuracy: float
    interval: tuple[float, float]
    macro_f1: float
    top_3_accuracy: float | None
    """None with three options or fewer, where it would always be 1."""
    errors: Errors | None
    """For a noul."""
    majority: int
    majority_accuracy: float
    majority_f1: float
    mean_error: float | None
    """For a score: the mean distance, in levels, from the expected level to the label."""
    median_error: float | None
    """The same for always answering the median label."""
    confusion: metrics.Ints
    bins: list[metrics.Bin]
    calibration_error: float
    fit: metrics.TemperatureFit | None
    curve: list[Cutoff]
    threshold: float | None
    cut_lines: list[int]
    cuts_known: bool
    """False if a server did not say which states it cut."""
    unscored_lines: list[int]
    """A server refused these or gave no probabilities, so no figure counts them."""
    routes: list[Route]
    budgets: list[Budget]
    all_mistakes: list[Mistake]
    """The most confident first."""

    @property
    def mistakes(self) -> list[Mistake]:
        return self.all_mistakes[:LISTED_MISTAKES]

    @property
    def by_option(self) -> list[metrics.OptionScore]:
        return metrics.option_scores(self.confusion)

    @property
    def rows(self) -> int:
        return len(self.right_by_line)

    @property
    def chance(self) -> float:
        return 1 / len(self.question.options)

    @property
    def acting(self) -> Cutoff | None:
        """What the document's threshold does here; None without one, or when no row reaches it."""
        if self.threshold is None:
            return None
        reached = [cutoff for cutoff in self.curve if cutoff.threshold >= self.threshold]
        return replace(reached[-1], threshold=self.threshold) if reached else None


def decided(scored: Sequence[Scored], question: Question, settings: Settings) -> tuple[Floats, Floats]:
    """Each row's logits with their bias, and its probabilities, under the settings as they are now."""
    logits = np.array([each.logits for each in scored])
    own = np.array([each.temperature for each in scored])
    models = np.array([each.model for each in scored])
    biased, probabilities = np.empty_like(logits), np.empty_like(logits)
    for model in {each.model for each in scored}:
        policy, rows = settings.policy(question, model), models == model
        biased[rows] = policy.biased(logits[rows])
        probabilities[rows] = policy.probabilities_of_many(logits[rows], own[rows])
    return biased, probabilities


def build_report(tally: Tally, document: Document, *, fit: bool = True) -> Report:
    """For a tally with at least one row, under the document's present temperature and threshold."""
    question, scored, id = tally.question, tally.scored, str(tally.question.id)
    rows, options = len(scored), len(question.options)
    truth = np.array([each.truth for each in scored])
    logits, probabilities = decided(scored, question, document)
    answers, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    right = answers == truth
    confusion = metrics.confusion(truth, answers, options)
    majority = int(np.bincount(truth).argmax())

    # As `Answer.escalate` has it: thresholds meet rounded probabilities, and a cut state is never acted on.
    whole = np.array([not each.cut for each in scored])
    curve = metrics.cutoffs(confidence[whole].round(4), right[whole]) if whole.any() else []
    share = float(whole.mean())
    wrong = sorted(np.flatnonzero(~right), key=lambda i: -confidence[i])
    is_score, can_fit = question.type == "score", fit and rows >= FEWEST_ROWS_TO_FIT
    return Report(
        question=question,
        right_by_line={each.example.line: bool(hit) for each, hit in zip(scored, right, strict=True)},
        accuracy=float(right.mean()),
        interval=metrics.wilson_interval(int(right.sum()), rows),
        macro_f1=metrics.macro_f1(confusion),
        top_3_accuracy=metrics.top_accuracy(probabilities, truth, TOP_PLACES)
        if options > TOP_PLACES
        else None,
        errors=Errors.of(truth, answers) if question.type == "noul" else None,
        majority=majority,
        majority_accuracy=float(np.mean(truth == majority)),
        majority_f1=metrics.macro_f1(metrics.confusion(truth, np.full(rows, majority), options)),
        mean_error=metrics.mean_error(probabilities, truth) if is_score else None,
        median_error=float(np.abs(np.median(truth) - truth).mean()) if is_score else None,
        confusion=confusion,
        bins=metrics.reliability(confidence, right),
        calibration_error=metrics.calibration_error(confidence, right),
        fit=metrics.fit_temperature(logits, truth, confidence) if can_fit else None,
        curve=[replace(cutoff, coverage=cutoff.coverage * share) for cutoff in curve],
        threshold=document.thresholds.get(id),
        cut_lines=sorted(each.example.line for each in scored if each.cut),
        cuts_known=all(each.cut is not None for each in scored),
        unscored_lines=sorted(tally.unscored),
        routes=_routes(scored, right),
        budgets=[Budget.of(model, row) for model, row in tally.layouts.items()],
        all_mistakes=[
            Mistake(scored[i].example, int(truth[i]), int(answers[i]), float(confidence[i])) for i in wrong
        ],
    )


def _routes(scored: list[Scored], right: metrics.Flags) -> list[Route]:
    hits = defaultdict(list)
    for each, hit in zip(scored, right, strict=True):
        hits[each.route, each.model].append(hit)
    return [Route(*names, len(got), float(np.mean(got))) for names, got in sorted(hits.items())]


def compare(first: Report, second: Report) -> PairedTest | None:
    """On the rows that both have answered, if there are any."""
    lines = [line for line in first.right_by_line if line in second.right_by_line]
    hits = (np.array([report.right_by_line[line] for line in lines]) for report in (first, second))
    return metrics.paired_test(*hits) if lines else None


def as_json(report: Report) -> dict[str, Any]:
    labels = [option.label for option in report.question.options]
    suggested = metrics.cutoff_for(report.curve, TARGET_ACCURACY)
    return {
        "type": report.question.type,
        "rows": report.rows,
        "accuracy": report.accuracy,
        "accuracy_interval": report.interval,
        "macro_f1": report.macro_f1,
        "top_3_accuracy": report.top_3_accuracy,
        **asdict(report.errors or Errors(None, None)),
        "by_option": [
            {"label": label, **asdict(score)} for label, score in zip(labels, report.by_option, strict=True)
        ],
        "chance": report.chance,
        "majority": {
            "label": labels[report.majority],
            "accuracy": report.majority_accuracy,
            "macro_f1": report.majority_f1,
        },
        "mean_error": report.mean_error,
        "calibration_error": report.calibration_error,
        "temperature_fit": report.fit and asdict(report.fit),
        "threshold": _threshold_json(report),
        "suggested_threshold": suggested and asdict(suggested),
        "cut_lines": report.cut_lines,
        "cuts_known": report.cuts_known,
        "unscored_lines": report.unscored_lines,
        "routes": [asdict(route) for route in report.routes],
        "budgets": [asdict(budget) for budget in report.budgets],
        "labels": labels,
        "confusion": report.confusion.tolist(),
        "mistakes": [
            {
                "line": mistake.example.line,
                "expected": labels[mistake.truth],
                "answer": labels[mistake.answer],
                "confidence": round(mistake.confidence, 4),
            }
            for mistake in report.mistakes
        ],
    }


def _threshold_json(report: Report) -> dict[str, Any] | None:
    if report.threshold is None:
        return None
    if report.acting is None:
        return {"threshold": report.threshold, "coverage": 0.0, "accuracy": None}
    return asdict(report.acting)
