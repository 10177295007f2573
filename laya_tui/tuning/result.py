"""What tuning was asked for, and what it found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.specification.settings import OwnTemperature
from laya_tui.document.document import Document
from laya_tui.runs.diff import Gain
from laya_tui.runs.figures import Mistake
from laya_tui.runs.statistics import Errors
from laya_tui.runs.thresholds import Promise
from laya_tui.tuning.doubts import ConfusedPair
from laya_tui.tuning.halves import Halves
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
_KEYS_THAT_FOLLOW = ("fitted_on", "aliases")
"""These change only along with one of the others."""


@dataclass(frozen=True)
class Goals:
    """The promises that the user asks for. Such a promise is written even where nothing else changes."""

    right: float | None = None
    catch: float | None = None

    def check(self, questions: Iterable[Question]) -> None:
        if self.catch and not any(question.type == "noul" for question in questions):
            raise InputError("A share to catch is for a noul, and no noul has labels here.")

    def asks_of(self, question: Question) -> bool:
        return bool(self.right or (self.catch and question.type == "noul"))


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
    def labelled(self) -> int:
        return int(self.halves.labels.is_labelled.sum())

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
        changed = [
            key
            for key in (*_TUNED_KEYS, "learned")
            if getattr(self.start, key) != getattr(self.document, key)
        ]
        return [key.removesuffix("_text") for key in changed]

    @property
    def has_unwritten_promise(self) -> bool:
        """Whether a question that is left unchanged could have a threshold, were one asked for."""
        promises = (finding.promise for finding in self.findings)
        return any(promise and promise.supported and not promise.written for promise in promises)

    def unmade_promises(self, goals: Goals) -> list[str]:
        """The ids of the questions that lack a promise which was asked for."""
        wanted = (each for each in self.findings if goals.asks_of(each.question))
        return [each.id for each in wanted if not (each.promise and each.promise.written)]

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
        return replace(
            document,
            **{key: getattr(self.document, key) for key in (*_TUNED_KEYS, *_KEYS_THAT_FOLLOW, "learned")},
        )
