"""Ask with the options in several orders, and average the probabilities, so that no place is favoured."""

import math
import sys
from dataclasses import replace
from statistics import fmean

from laya_runtime.backends.backend import Request
from laya_runtime.methods.rounds import AskFunction, Merged, Rounds, all_passes, together
from laya_runtime.policy import softmax


def option_orders(order: tuple[int, ...], count: int) -> list[tuple[int, ...]]:
    """Return up to `count` orders: evenly spaced rotations of `order`, each followed by its reverse."""
    rotations = min(math.ceil(count / 2), len(order))
    orders = []
    for number in range(rotations):
        shift = number * len(order) // rotations
        rotated = order[shift:] + order[:shift]
        orders += [rotated, rotated[::-1]]
    return list(dict.fromkeys(orders))[:count]


def in_orders(count: int, ask: AskFunction, request: Request) -> Rounds[Merged]:
    state, question, steps = request
    orders = option_orders(question.order, count)
    results = yield from together(
        [
            ask(Request(state, replace(question, order=order), (*steps, f"order {number} of {len(orders)}")))
            for number, order in enumerate(orders, 1)
        ]
    )
    as_written = results[0].deciding
    temperature = as_written.temperature.value
    by_option = zip(*(softmax(result.logits, temperature) for result in results), strict=True)
    # These are the logits that give the mean probabilities at the backend's own temperature.
    logits = [temperature * math.log(max(fmean(values), sys.float_info.min)) for values in by_option]
    return Merged(logits, as_written, all_passes(results))
