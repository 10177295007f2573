"""What a run found, and its JSON form."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, TypeAlias

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.specification.settings import OwnTemperature
from laya_tui.document.document import Document
from laya_tui.evaluation.metrics import Errors
from laya_tui.evaluation.report import Mistake
from laya_tui.tuning.doubts import ConfusedPair
from laya_tui.tuning.evidence import Gain
from laya_tui.tuning.halves import Halves
from laya_tui.tuning.promises import Promise
from laya_tui.tuning.trials import Cost

Verdict: TypeAlias = Literal[
    "improved", "not_proven", "nothing_better", "no_signal", "too_few", "too_skewed", "stopped"
]
_TUNED_KEYS = (
    "model",
    "max_len",
    "head_max_len",
    "questions_text",
    "methods",
    "wordings",
    "temperatures",
    "thresholds",
)


@dataclass(frozen=True)
class Step:
    """A change, measured on the held-out rows together with those before it."""

    change: str
    accuracy: float
    gain: Gain | None
    """The gain over the step before. The first step is the question as written, and has none."""
    cost: Cost
    calibration_error: float | None = None
    macro_f1: float | None = None
    """It shows whether accuracy was bought at the expense of rare options."""
    errors: Errors | None = None
    """For a noul."""
    mean_error: float | None = None
    """For a score."""


@dataclass(frozen=True)
class Finding:
    """What was found for one question."""

    question: Question
    halves: Halves
    verdict: Verdict
    rows: int = 0
    """The figures are from this many rows, which the search never saw."""
    steps: Sequence[Step] = ()
    """The first is the question as written, and the last is what the new file does."""
    gain: Gain | None = None
    """The best candidate's gain over the question as written, whether or not it was kept."""
    rejected: str = ""
    """The changes of a best candidate that was not kept."""
    tried: Sequence[str] = ()
    more_labels: int | None = None
    temperature: OwnTemperature | None = None
    """The fitted temperature, if one is written."""
    promise: Promise | None = None
    confused: Sequence[ConfusedPair] = ()
    doubtful: Sequence[Mistake] = ()
    notes: Sequence[str] = ()

    @property
    def id(self) -> str:
        return self.halves.id

    @property
    def improved(self) -> bool:
        return self.verdict == "improved"


@dataclass(frozen=True)
class Tuned:
    start: Document
    document: Document
    findings: Sequence[Finding]
    models: Sequence[str]
    """The checkpoints that answer under the new file."""
    seconds: float
    complete: bool
    notes: Sequence[str]

    @property
    def changed_keys(self) -> list[str]:
        changed = [key for key in _TUNED_KEYS if getattr(self.start, key) != getattr(self.document, key)]
        return [key.removesuffix("_text") for key in changed]

    @property
    def has_unwritten_promise(self) -> bool:
        """Whether a question that is left unchanged could have a threshold, were one asked for."""
        promises = (finding.promise for finding in self.findings)
        return any(promise and promise.supported and not promise.written for promise in promises)

    @property
    def undoing(self) -> "Tuned":
        """The same changes, the other way."""
        return replace(self, start=self.document, document=self.start)

    def fits(self, document: Document) -> bool:
        """Whether the document still asks what the run started from. Its state and cases may differ."""
        steering = (*_TUNED_KEYS, "task", "lang", "auto_task_detection", "data")
        return all(getattr(document, key) == getattr(self.start, key) for key in steering)

    def applied_to(self, document: Document) -> Document:
        if not self.fits(document):
            raise InputError("The questions or their settings have changed since this run. Tune again.")
        return replace(document, **{key: getattr(self.document, key) for key in _TUNED_KEYS})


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
        "gain": _gain_json(finding.gain),
        "search_rows": len(finding.halves.search),
        "held_out_rows": finding.rows,
        "repeats": finding.halves.repeats,
        "more_labels": finding.more_labels,
        "steps": [
            {
                "change": step.change,
                "accuracy": step.accuracy,
                "gain": _gain_json(step.gain),
                **asdict(step.cost),
                "calibration_error": step.calibration_error,
                "macro_f1": step.macro_f1,
                "mean_error": step.mean_error,
                **asdict(step.errors or Errors(None, None)),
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
        "doubtful_labels": [
            {
                "line": mistake.example.line,
                "label": question.answer_label(mistake.truth),
                "answer": question.answer_label(mistake.answer),
                "confidence": round(mistake.confidence, 4),
            }
            for mistake in finding.doubtful
        ],
        "notes": finding.notes,
    }


def _gain_json(gain: Gain | None) -> dict[str, Any] | None:
    if gain is None:
        return None
    return {"size": gain.size, "interval": gain.interval, "fixed": gain.fixed, "broken": gain.broken}
