"""The JSON form of tuning's report."""

from dataclasses import asdict
from typing import Any

from laya_tui.runs.statistics import Errors
from laya_tui.tuning.result import Finding, Tuned


def as_json(tuned: Tuned) -> dict[str, Any]:
    return {
        "version": 1,
        "complete": tuned.complete,
        "seconds": round(tuned.seconds, 2),
        "models": tuned.models,
        "changed": tuned.changed_keys,
        "notes": tuned.notes,
        "questions": {finding.id: _finding_json(finding) for finding in tuned.findings},
    }


def _finding_json(finding: Finding) -> dict[str, Any]:
    question, steps = finding.question, finding.steps
    return {
        "type": question.type,
        "improved": finding.improved,
        "verdict": finding.verdict,
        "before": steps[0].accuracy if steps else None,
        "after": steps[-1].accuracy if steps else None,
        "gain": finding.gain and finding.gain.as_json(),
        "rows": finding.labelled,
        "search_rows": len(finding.halves.search),
        "held_out_rows": finding.rows,
        "repeats": finding.halves.repeats,
        "more_labels": finding.more_labels,
        "steps": [
            {
                "change": step.change,
                "accuracy": step.accuracy,
                "gain": step.gain and step.gain.as_json(),
                **asdict(step.cost),
                "calibration_error": step.calibration_error,
                "macro_f1": step.macro_f1,
                "mean_error": step.mean_error,
                **asdict(step.errors or Errors()),
            }
            for step in steps
        ],
        "tried": finding.tried,
        "rejected": finding.rejected or None,
        "temperature": finding.temperature,
        "promise": finding.promise and asdict(finding.promise),
        "confused": [
            {"options": [question.answer_label(index) for index in pair.options], "lines": pair.lines}
            for pair in finding.confused
        ],
        "doubtful_labels": [mistake.as_doubt(question) for mistake in finding.doubtful],
        "notes": finding.notes,
    }
