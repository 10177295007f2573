"""The JSON form of `eval`'s report. It holds no state, and can be the baseline of a later run."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from laya_tui.data.arrays import Flags
from laya_tui.data.rows import BadRow
from laya_tui.reports import label_set
from laya_tui.runs.baselines import REPORT_VERSION, row_digests
from laya_tui.runs.evaluation import Evaluation
from laya_tui.runs.figures import Figures, Mistake, by_route, by_value
from laya_tui.runs.gate import Comparison, Gate
from laya_tui.runs.label_set import LabelSet
from laya_tui.runs.score import Score
from laya_tui.runs.statistics import Errors, option_scores


def as_json(evaluation: Evaluation, gate: Gate, by: Sequence[str] = ()) -> dict[str, Any]:
    account = evaluation.selection.account
    report = {
        "version": REPORT_VERSION,
        "rows": evaluation.done,
        "complete": evaluation.complete,
        "unit": evaluation.sheet.unit,
        "total_rows": account.total,
        "unlabelled": account.unlabelled,
        "not_sampled": account.not_sampled,
        "bad_rows": _bad_rows(account.bad),
        "bad_labels": _bad_rows(account.bad_labels),
        "questions": {id: _question(figures, by) for id, figures in evaluation.figures.items()},
    }
    if labels := LabelSet.of(evaluation.sheet, evaluation.scores):
        report["label_set"] = label_set.as_json(labels)
    if gate.minimums:
        report["minimum"] = {
            each.id: {
                "passed": not each.failed,
                "accuracy": each.judged.strict_accuracy,
                "fair": each.judged is not each.whole,
            }
            for each in gate.minimums
        }
    if gate.comparisons:
        comparisons = list(map(_comparison, gate.comparisons))
        report["baseline"] = {"passed": not gate.is_worse, "comparisons": comparisons, "notes": gate.notes}
    return report


def _question(figures: Figures, by: Sequence[str]) -> dict[str, Any]:
    score, answers, fair, suggestion = (
        figures.score,
        figures.score.answers,
        figures.score.fair,
        figures.suggestion,
    )
    labels = [option.label for option in score.question.options]
    acting = {"threshold": figures.threshold, "coverage": score.coverage, "accuracy": score.acted_accuracy}
    suggested = {
        "threshold": suggestion.setting,
        "coverage": 1 - (suggestion.cost or 0),
        "accuracy": suggestion.reached,
    }
    by_option = zip(labels, option_scores(score.confusion), strict=True)
    return {
        "type": score.question.type,
        **_accuracy(score),
        "fair": fair and _accuracy(fair),
        "left_out_lines": score.lines(score.is_left_out),
        "strict_accuracy": score.strict_accuracy,
        "macro_f1": figures.macro_f1,
        "top_3_accuracy": figures.top_3_accuracy,
        **asdict(score.errors or Errors()),
        "by_option": [{"label": label, **asdict(each)} for label, each in by_option],
        "chance": 1 / len(labels),
        "majority": {
            "label": labels[figures.majority],
            "accuracy": figures.majority_accuracy,
            "macro_f1": figures.majority_f1,
        },
        "mean_error": score.mean_error,
        "calibration_error": figures.calibration_error,
        "temperature_fit": figures.fit and asdict(figures.fit),
        "threshold": acting if answers.may_escalate else None,
        "suggested_threshold": suggested if suggestion.supported else None,
        "cut_lines": score.lines(score.is_scored & answers.cut),
        "cuts_known": answers.run.cuts_known,
        "unscored_lines": score.lines(score.is_left_out & score.labels.is_labelled),
        "routes": [
            {"routed": route.routed, "model": route.model, "rows": part.count, "accuracy": part.accuracy}
            | ({"source": route.source} if route.source else {})
            for route, part in by_route(score)
        ],
        "budgets": list(map(asdict, figures.budgets)),
        "labels": labels,
        "confusion": score.confusion.tolist(),
        "mistakes": [
            {
                "line": each.line,
                "expected": labels[each.label or 0],
                "answer": labels[each.answer or 0],
                "confidence": round(each.confidence, 4),
            }
            for each in figures.mistakes
        ],
        "slices": {column: _slices(score, column) for column in by},
        "right": _digests(score, score.is_right),
        "wrong": _digests(score, score.is_wrong),
        "escalated": list(_digests(score, score.is_scored & answers.escalated)),
    }


def _accuracy(score: Score) -> dict[str, Any]:
    if not score.count:
        return {"rows": 0, "accuracy": None, "accuracy_interval": None}
    return {"rows": score.count, "accuracy": score.accuracy, "accuracy_interval": score.interval}


def _slices(score: Score, column: str) -> list[dict[str, Any]]:
    slices = []
    for each in by_value(score, column):
        fields = asdict(each)
        del fields["errors"]
        slices.append(fields | asdict(each.errors or Errors()))
    return slices


def _digests(score: Score, rows: Flags) -> dict[str, int]:
    pairs = zip(np.flatnonzero(rows).tolist(), score.lines(rows), strict=True)
    return {next(row_digests(score, row)): line for row, line in pairs}


def _bad_rows(bad: Sequence[BadRow]) -> list[dict[str, Any]]:
    return [{"line": row.line, "reason": row.reason} for row in bad]


def _comparison(comparison: Comparison) -> dict[str, Any]:
    score, diff = comparison.score, comparison.diff

    def label(option: int | None) -> str | None:
        return None if option is None else score.question.answer_label(option)

    def shift(pair: tuple[float | None, float | None]) -> dict[str, float | None]:
        return {"before": pair[0], "after": pair[1]}

    broken = (Mistake.of(score, row) for row in np.flatnonzero(diff.broken).tolist())
    return {
        "id": comparison.id,
        "unit": score.labels.sheet.unit,
        "passed": not comparison.failed,
        "rows": diff.gain.rows,
        **shift(diff.accuracies),
        "p_value": diff.gain.p_value,
        "fixed": diff.gain.fixed,
        "broken": [
            {"line": each.line, "expected": label(each.label), "answer": label(each.answer)}
            for each in broken
        ],
        "coverage": shift(comparison.coverages) | {"passed": not comparison.acts_less},
        "acted_accuracy": shift(comparison.acted_accuracies) | {"passed": not comparison.acts_wrongly},
    }
