"""An answer: a probability for each option, and what was read to get them. Also its official JSON form."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from laya_runtime.backends.backend import Reading, Reply, Served
from laya_runtime.errors import InputError
from laya_runtime.kinds import PLACES, expected_level
from laya_runtime.policy import Policy

if TYPE_CHECKING:
    from laya_runtime.checkpoints.config import Temperature
    from laya_runtime.kinds import Question
    from laya_runtime.methods.rounds import Merged, Window
    from laya_runtime.tokens.prompt import TokenRow

Result: TypeAlias = dict[str, Any]


class Learning(NamedTuple):
    """How an answer came about, under a workbench file that has learned from labels."""

    source: Literal["asked", "learned", "both"]
    asked: list[float] | None
    """The probabilities from asking alone. It is None where the checkpoint was skipped."""
    learned: list[float] | None = None
    """The probabilities from the labels alone. It is None for a question that was not learned."""
    unfamiliar: bool = False
    """Whether the state is unlike all that was labelled."""

    def as_json(self) -> dict[str, Any]:
        return {"source": self.source} | ({} if self.learned is None else {"unfamiliar": self.unfamiliar})


class Answer(NamedTuple):
    question: Question
    """As the caller wrote it, whatever a method made of it."""
    merged: Merged
    policy: Policy
    probabilities: list[float]
    """One for each option, in the caller's order. They sum to 1, but for a server's rounding."""
    learning: Learning | None = None
    """With the source "both", `merged` and the policy's bias and temperature describe the asked half."""

    @classmethod
    def of(cls, question: Question, merged: Merged, policy: Policy) -> Answer:
        served = merged.deciding.served
        as_returned = len(merged.passes) == 1 and not (policy.bias or policy.temperature)
        if served and served.probabilities and as_returned:
            return cls(question, merged, policy, list(served.probabilities))
        return cls(question, merged, policy, policy.probabilities(merged.logits, merged.deciding.temperature))

    @property
    def id(self) -> str:
        return str(self.question.id)

    @property
    def served(self) -> list[Served]:
        """What a server said of each pass. It is empty for a local answer."""
        return [reply.served for reply in self.merged.passes if reply.served]

    @property
    def refusal(self) -> str | None:
        """Why a server gave no answer."""
        return next((each.refusal for each in self.served if each.refusal), None)

    @property
    def lacks_probabilities(self) -> bool:
        """True if a server gave no probabilities. Then `probabilities` must not be shown or measured."""
        if self.merged.deciding.served is None:
            return False
        return any(each.probabilities is None for each in self.served)

    @property
    def server_note(self) -> str:
        """Say what the server gave in place of probabilities: a refusal, or only its answer."""
        if self.refusal:
            return f"No answer: {self.refusal}."
        label = self.question.answer_label(self.winner)
        return f"The server answered {label}, and gave no probabilities."

    @property
    def top(self) -> float:
        return max(self.probabilities)

    @property
    def winner(self) -> int:
        return self.probabilities.index(self.top)

    @property
    def level(self) -> float:
        """A score's expected level; for a noul, P(true)."""
        return expected_level(self.probabilities)

    @property
    def temperature(self) -> Temperature:
        return self.policy.temperature_in_use(self.merged.deciding.temperature)

    @property
    def escalate(self) -> bool | None:
        """None without a threshold."""
        if self.policy.may_escalate and self.lacks_probabilities:
            return True
        return self.policy.escalates(self.top, self.reading.state_cut or self.is_unfamiliar)

    @property
    def is_unfamiliar(self) -> bool:
        return self.learning is not None and self.learning.unfamiliar

    @property
    def passes(self) -> Sequence[Reply]:
        return self.merged.passes

    @property
    def window(self) -> Window | None:
        """The part of the state that decided, where it was read in windows."""
        return self.merged.window

    @property
    def reading(self) -> Reading:
        """Over all passes: every token that went in, and the worst cut."""
        passes, window = self.merged.passes, self.merged.window
        if len(passes) == 1:
            return passes[0].reading
        readings = [reply.reading for reply in passes]
        worst = max(readings, key=lambda each: (bool(each.state_cut), each.state_tokens_dropped or 0))
        knows_tokens = worst.state_tokens is not None
        return worst._replace(
            input_tokens=sum(each.input_tokens for each in readings),
            state_tokens=window.state_tokens if window and knows_tokens else worst.state_tokens,
            collision=next((each.collision for each in readings if each.collision), None),
        )

    @property
    def token_row(self) -> TokenRow:
        """The deciding pass, token by token. Only a backend that has a `prompter` gives one."""
        if self.merged.deciding.token_row is None:
            raise InputError("This backend does not show its tokens.")
        return self.merged.deciding.token_row

    def as_json(self) -> dict[str, Any]:
        if self.lacks_probabilities:
            return self._json_without_probabilities()
        fields: dict[str, Any] = {"type": self.question.type}
        fields |= self.question.answer_fields(self.probabilities)
        if "confidence" not in fields:
            fields["confidence"] = round(max(0.0, 1 - spread(self.probabilities)), PLACES)
        fields["answer_confidence"] = round(self.top, PLACES)
        if self.merged.deciding.act_probability is not None:
            fields["action"] = {"act_probability": round(self.merged.deciding.act_probability, PLACES)}
        if self.merged.window:
            fields["window"] = self.merged.window.as_json()
        if self.policy.may_escalate:
            fields["escalate"] = self.escalate
        if self.policy.fitted_on:
            fields["fitted_on"] = list(self.policy.fitted_on)
        if self.learning:
            fields |= self.learning.as_json()
        return fields

    def _json_without_probabilities(self) -> dict[str, Any]:
        fields: dict[str, Any]
        if self.refusal:
            fields = {"type": "refusal", "reason": self.refusal}
        elif self.question.type == "score":
            levels = [each.level for each in self.served]
            fields = {"type": "score", "score": levels[0] if len(levels) == 1 else self.winner}
        else:
            fields = {"type": "choice", "choice": self.question.options[self.winner].label}
        if self.learning:
            fields |= self.learning.as_json()
        return fields | {"escalate": self.escalate} if self.policy.may_escalate else fields


def spread(probabilities: Sequence[float]) -> float:
    """Entropy, from 0 for a certain answer to 1 for a uniform one."""
    return -sum(p * math.log(p) for p in probabilities if p) / math.log(max(2, len(probabilities)))


def result(answers: Sequence[Answer]) -> Result:
    """The official result for one state."""
    by_id = {answer.question.id: answer.as_json() for answer in answers}
    served = first_asked(answers).merged.deciding.served if answers else None
    return {"model": served.model if served else "laya-rl-agent", "answers": by_id, "usage": _usage(answers)}


def first_asked(answers: Sequence[Answer]) -> Answer:
    """The first answer for which a backend was asked, or just the first if all were learned."""
    for answer in answers:
        if answer.learning is None or answer.learning.source != "learned":
            return answer
    return answers[0]


def _usage(answers: Sequence[Answer]) -> dict[str, Any]:
    readings = {answer.question.id: answer.reading for answer in answers}
    usage: dict[str, Any] = {
        "input_tokens": sum(reading.input_tokens for reading in readings.values()),
        "output_tokens": 0,
    }
    if not answers:
        return usage
    cut = [id for id, reading in readings.items() if reading.state_cut]
    first = first_asked(answers)
    usage["state_tokens"] = readings[first.question.id].state_tokens
    usage["state_tokens_dropped"] = max(reading.state_tokens_dropped or 0 for reading in readings.values())
    usage["truncated"] = bool(cut)
    usage["truncated_questions"] = cut
    if first.merged.deciding.served:
        usage |= _served_usage(answers)
    if collisions := {id: each.collision._asdict() for id, each in readings.items() if each.collision}:
        usage["options"] = collisions
    return usage


def _served_usage(answers: Sequence[Answer]) -> dict[str, Any]:
    """Null stands for what the server did not report."""
    usage: dict[str, Any] = {}
    readings = [answer.reading for answer in answers]
    if any(each.state_tokens_dropped is None for each in readings):
        usage["state_tokens_dropped"] = None
    if state_cut(answers) is None:
        usage["truncated"] = usage["truncated_questions"] = None
    if (paid := cost(answers)) is not None:
        usage["cost"] = paid
    return usage


def state_cut(answers: Sequence[Answer]) -> bool | None:
    """Whether the state was cut for any of the answers. None means that a server did not say."""
    cuts = {answer.reading.state_cut for answer in answers}
    if True in cuts:
        return True
    return None if None in cuts else False


def cost(answers: Sequence[Answer]) -> float | None:
    """What a server charged for the answers, if it said."""
    costs = [each.cost for answer in answers for each in answer.served if each.cost is not None]
    return round(sum(costs), 12) if costs else None
