"""From logits to a decision. This is the only code that applies a bias, a temperature or a threshold."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from laya_runtime.checkpoints.config import OPTION_RANGES, Temperature, option_range
from laya_runtime.errors import InputError
from laya_runtime.kinds import PLACES, TYPES

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MinConfidence: TypeAlias = float | Mapping[str, float] | None


@dataclass(frozen=True)
class Policy:
    """How one question's logits become a decision. The default is the official package's."""

    bias: tuple[float, ...] | None = None
    """The number added to each option's logit, in the caller's order, before the temperature divides it."""
    temperature: float | None = None
    """This takes the place of the backend's own."""
    threshold: float | None = None
    fitted_on: tuple[str, ...] = ()
    """The checkpoints that the question was fitted on, if a different one answers. It then escalates."""

    @property
    def may_escalate(self) -> bool:
        return self.threshold is not None or bool(self.fitted_on)

    def temperature_in_use(self, own: Temperature) -> Temperature:
        return own if self.temperature is None else Temperature(self.temperature, self.temperature)

    def probabilities(self, logits: Sequence[float], own: Temperature) -> list[float]:
        if self.bias:
            logits = [logit + bias for logit, bias in zip(logits, self.bias, strict=True)]
        return softmax(logits, self.temperature or own.value)

    def biased(self, logits: NDArray[np.float64]) -> NDArray[np.float64]:
        """Add the bias to many answers. `logits` has a row for each answer and a column for each option."""
        return logits + self.bias if self.bias else logits

    def probabilities_of_many(
        self, logits: NDArray[np.float64], own: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Compute `probabilities` for each row of `logits`, given the backend's own temperature for each."""
        import numpy as np

        tempered = self.biased(logits) / (self.temperature or own[:, None])
        weights = np.exp(tempered - tempered.max(axis=1, keepdims=True))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def escalates(self, top: float, unreliable: bool | None) -> bool | None:
        """Say whether to escalate, or return None if there is no threshold.

        An answer is `unreliable` if its state was cut or is unfamiliar, and then it always escalates.
        """
        if self.fitted_on:
            return True
        if self.threshold is None:
            return None
        return round(top, PLACES) < self.threshold or bool(unreliable)

    def escalates_many(self, top: NDArray[np.float64], unreliable: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Compute `escalates` for many answers at once. Without a threshold, none escalates."""
        is_doubtful = (top.round(PLACES) < (self.threshold or 0.0)) | unreliable
        return (is_doubtful & (self.threshold is not None)) | bool(self.fitted_on)


def softmax(logits: Sequence[float], temperature: float = 1.0) -> list[float]:
    top = max(logits)
    weights = [math.exp((logit - top) / temperature) for logit in logits]
    total = sum(weights)
    return [weight / total for weight in weights]


def confidence_gate(min_confidence: MinConfidence) -> dict[str, float] | None:
    """Check the official `min_confidence` argument, and give it as thresholds by kind of question."""
    if min_confidence is None:
        return None
    gate = dict(min_confidence) if isinstance(min_confidence, Mapping) else {"default": min_confidence}
    kinds = {"default", *(f"{type}:{count}" for type in TYPES for count in OPTION_RANGES)}
    if not gate or not gate.keys() <= kinds:
        raise InputError("The keys of a min_confidence mapping are 'default' and kinds such as 'choice:3-5'.")
    for value in gate.values():
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
            raise InputError(f"min_confidence must be a number from 0 to 1, not {value!r}.")
    return {kind: float(value) for kind, value in gate.items()}


def mark_abstentions(result: dict[str, Any], gate: Mapping[str, float]) -> None:
    """Add the official package's marks, which look at the probability alone and not at a cut."""
    answer: dict[str, Any]
    for answer in result["answers"].values():
        options = 2 if answer["type"] == "noul" else len(answer["probabilities"])
        threshold = gate.get(f"{answer['type']}:{option_range(options)}", gate.get("default", 0.0))
        low = Policy(threshold=threshold).escalates(answer["answer_confidence"], unreliable=False)
        if low:
            answer["low_confidence"] = True
        answer["abstention"] = "abstained" if low else "passed"
        answer["abstention_threshold"] = threshold
