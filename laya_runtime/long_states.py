"""The official package's `predict_long`. Unlike the `windows` method, it cuts between any two tokens."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from laya_runtime.answer import Result
from laya_runtime.backends.backend import Budgets
from laya_runtime.backends.local import LocalBackend
from laya_runtime.errors import InputError
from laya_runtime.methods.windows import strongest
from laya_runtime.questions import Questions, State, parse_questions, state_text


def predict_long(
    agent: LocalBackend,
    predict_batch: Callable[[Sequence[State]], list[Result]],
    state: State,
    questions: Questions,
    window: int | None,
    stride: int | None,
) -> Result:
    window, stride = (value if value and value > 0 else None for value in (window, stride))
    config, tokenizer = agent.prompter.config, agent.prompter.tokenizer
    wanted = window or max(64, config.max_len - config.head_max_len - 8)
    parsed = parse_questions(questions)
    room = min((agent.room_for_state(question, Budgets()) for question in parsed), default=wanted)
    if window and window > room > 0:
        warnings.warn(
            f"The questions leave room for windows of {room} tokens, not {window}.", RuntimeWarning, 3
        )
    size, step = _size_and_step(wanted, stride, room)

    tokens = tokenizer.encode(state_text(state))
    if len(tokens) <= (size if window else room):
        (whole,) = predict_batch([state])
        whole["usage"]["windows"] = 1
        return whole

    starts = range(0, len(tokens) - size + step, step)
    texts = [tokenizer.decode(tokens[start : start + size]) for start in starts]
    results = predict_batch(texts)
    answers = {}
    for question in parsed:
        given = [each["answers"][question.id] for each in results]
        best = strongest(question, [_probabilities(answer) for answer in given])
        span = {"token_start": starts[best], "token_end": min(starts[best] + size, len(tokens))}
        answers[question.id] = given[best] | {"window": {"index": best, **span, "count": len(starts)}}
    return results[0] | {"answers": answers, "usage": _total_usage(results)}


def _size_and_step(wanted: int, stride: int | None, room: int) -> tuple[int, int]:
    if room == 0:
        raise InputError("The questions' options leave no room for the state. Ask them in a tournament.")
    if stride and stride > wanted:
        raise InputError(
            f"A stride of {stride} would skip text between windows of {min(wanted, room)} tokens."
        )
    size = min(wanted, room)
    return size, stride if stride and stride <= size else max(1, size // 2)


def _probabilities(answer: dict[str, Any]) -> list[float]:
    if answer["type"] == "noul":
        return [1 - answer["noul"], answer["noul"]]
    return list(answer["probabilities"].values())


def _total_usage(results: list[Result]) -> dict[str, Any]:
    """Counts are summed, so `truncated` becomes the number of windows that were cut."""
    usages: list[dict[str, Any]] = [each["usage"] for each in results]
    counts = [key for key, value in usages[0].items() if isinstance(value, int)]
    return (
        usages[-1] | {key: sum(usage[key] for usage in usages) for key in counts} | {"windows": len(usages)}
    )
