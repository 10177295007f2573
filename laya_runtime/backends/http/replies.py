"""Read a server's JSON into replies. Everything is checked, and nothing that it left out is made up."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from laya_runtime.backends.backend import Collision, Reading, Reply, Request, Served
from laya_runtime.backends.http.calls import option_keys
from laya_runtime.backends.http.checkpoints import UNKNOWN_TEMPERATURE, checkpoint_name, temperature_of
from laya_runtime.kinds import Question

_NO_CHECKPOINT = "laya-rl-agent"  # Laya's server gives this as the model, whichever checkpoint answered
_NAME_CHARACTERS = 100
_ZERO = 1e-5
"""A probability that was rounded to zero counts as this where its logarithm is needed."""
_TIE_BREAK = 1e-9
_ROUNDING = 0.005  # of each probability, at two decimals
_SUM_TOLERANCE = 0.05


class BadReply(Exception):
    """The message ends a sentence that starts "The server's reply"."""


def read_result(result: Any, requests: Mapping[str, Request], asked_model: str) -> list[Reply]:
    """The replies to the questions about one state. `requests` is keyed by the ids that were sent."""
    if not isinstance(result, dict) or not isinstance(result.get("answers"), dict):
        raise BadReply("has no `answers`")
    model, usage = _answering_model(result, asked_model), _object(result.get("usage"))
    cost: Any = usage.get("cost")
    share_of_cost = cost / len(requests) if _is_between(cost, 0, 1e9) else None
    # A server counts tokens for the call as a whole, so its questions share them evenly.
    tokens, remainder = divmod(_count(usage.get("input_tokens")) or 0, len(requests))
    replies = []
    for index, (id, request) in enumerate(requests.items()):
        reading = _reading(usage, id, tokens + 1 if index < remainder else tokens)
        served = Served(model, cost=share_of_cost)
        try:
            replies.append(_reply(request, result["answers"].get(id), reading, served))
        except BadReply as problem:
            raise BadReply(f"to {request.question.id!r} {problem}") from None
    return replies


def is_from_laya(result: Mapping[str, Any]) -> bool:
    """Whether the official server or laya-mlx's sent it."""
    return result.get("model") == _NO_CHECKPOINT or "model" in _object(result.get("routing"))


def refusal(request: Request, reading: Reading, served: Served, reason: str) -> Reply:
    logits = [0.0] * len(request.question.options)
    return Reply(request, logits, UNKNOWN_TEMPERATURE, reading, served=served._replace(refusal=reason))


def _answering_model(result: Mapping[str, Any], asked: str) -> str:
    """In strict mode Laya's server names no checkpoint, but it does use one whose name it was given."""
    named = _object(result.get("routing")).get("model") or result.get("model")
    if not isinstance(named, str) or not named:
        return asked
    if named == _NO_CHECKPOINT:
        return checkpoint_name(asked) or named
    return "".join(filter(str.isprintable, named[:_NAME_CHARACTERS]))


def _reading(usage: Mapping[str, Any], id: str, input_tokens: int) -> Reading:
    cut_questions, any_cut = usage.get("truncated_questions"), usage.get("truncated")
    cut = any_cut if isinstance(any_cut, bool) else None
    if isinstance(cut_questions, list):
        cut = id in cut_questions
    dropped = 0 if cut is False else _count(usage.get("state_tokens_dropped"))
    options, collision = _object(_object(usage.get("options")).get(id)), None
    total, distinct = _count(options.get("total")), _count(options.get("distinct"))
    if total and distinct:
        collision = Collision(total, distinct, _count(options.get("tokens_per_option")))
    return Reading(input_tokens, _count(usage.get("state_tokens")), dropped, cut, collision)


def _reply(request: Request, answer: Any, reading: Reading, served: Served) -> Reply:
    question = request.question
    if not isinstance(answer, dict):
        return refusal(request, reading, served, "the server left it out")
    if answer.get("type") == "refusal":
        return refusal(request, reading, served, "the server refused to answer")
    if answer.get("type", question.type) != question.type:
        raise BadReply(f"is not a {question.type}")

    keys, temperature = option_keys(question), temperature_of(served.model, question)
    chosen = keys.index(answer["choice"]) if answer.get("choice") in keys else None
    probabilities = _probabilities(question, keys, answer)
    if probabilities is None:
        if question.type == "score" and _is_between(answer.get("score"), 0, len(keys) - 1):
            served, chosen = served._replace(level=answer["score"]), round(answer["score"])
        if chosen is None:
            raise BadReply("names none of its options")
        weights = [1.0 if index == chosen else 0.0 for index in range(len(keys))]
    else:
        if chosen is not None and probabilities.count(probabilities[chosen]) > 1:
            probabilities[chosen] += _TIE_BREAK  # rounding made the tie, and the server knows the winner
        served, weights = served._replace(probabilities=probabilities), probabilities
    logits = [temperature.value * math.log(max(weight, _ZERO)) for weight in weights]
    act = _object(answer.get("action")).get("act_probability")
    return Reply(
        request, logits, temperature, reading, act if _is_between(act, 0, 1) else None, served=served
    )


def _probabilities(question: Question, keys: Sequence[str], answer: Mapping[str, Any]) -> list[float] | None:
    """In the caller's order. None if the server gave none, or too few to tell the rest."""
    if question.type == "noul":
        if not _is_between(answer.get("noul"), 0, 1):
            raise BadReply("has no `noul` from 0 to 1")
        return [1.0 - answer["noul"], float(answer["noul"])]
    given = answer.get("probabilities")
    if not given:
        return None
    if not isinstance(given, dict) or not given.keys() <= set(keys):
        raise BadReply("has probabilities for options that were not sent")
    if not all(_is_between(value, 0, 1) for value in given.values()):
        raise BadReply("has a probability that is not a number from 0 to 1")
    total = sum(given.values())
    if len(given) < len(keys) and total < 1 - _ROUNDING:
        return None
    if total == 0 or abs(total - 1) > max(_SUM_TOLERANCE, _ROUNDING * len(keys)) + _TIE_BREAK:
        raise BadReply(f"has probabilities that add up to {total:.2f}")
    return [float(given.get(key, 0)) for key in keys]


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: Any) -> int | None:
    return int(value) if _is_between(value, 0, 1e12) else None


def _is_between(value: Any, low: float, high: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high
