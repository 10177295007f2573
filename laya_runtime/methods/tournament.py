"""Ask a choice in small groups and then among their winners, so that every option is read in full."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from laya_runtime.backends.backend import Reply, Request
from laya_runtime.kinds import Question
from laya_runtime.methods.rounds import AskFunction, Merged, Rounds, all_passes, together

T = TypeVar("T")
_USUAL_SIZE = 20


def usual_size(options: int) -> int | None:
    """The `tournament` for a choice that was built from data. None means that it needs none."""
    return _USUAL_SIZE if options > _USUAL_SIZE else None


def groups_of(field: Sequence[T], size: int) -> list[Sequence[T]]:
    """Split the items into as few groups as possible, in order and of nearly equal size."""
    count = math.ceil(len(field) / size)
    return [field[n * len(field) // count : (n + 1) * len(field) // count] for n in range(count)]


def among(question: Question, indices: Sequence[int]) -> Question:
    """Return the question with only these of its options, in this order."""
    options = tuple(question.options[index] for index in indices)
    return replace(question, options=options, order=tuple(range(len(options))))


def in_tournament(size: int, ask: AskFunction, request: Request) -> Rounds[Merged]:
    """A finalist keeps its logit from the final. Any other option stays as far behind its group's winner
    as it was in the group. So every option has a probability, and the final's winner has the highest.
    """
    state, question, steps = request
    field: Sequence[int] = question.order
    if len(field) <= size:
        return (yield from ask(request))

    passes: list[Reply] = []
    defeats: list[tuple[int, int, float]] = []  # an option, its group's winner, and the gap between them
    round_number = 1
    while len(field) > size:
        groups = groups_of(field, size)
        names = (f"round {round_number}, group {n + 1} of {len(groups)}" for n in range(len(groups)))
        results = yield from together(
            [
                ask(Request(state, among(question, group), (*steps, name)))
                for group, name in zip(groups, names, strict=True)
            ]
        )
        winners = []
        for group, result in zip(groups, results, strict=True):
            logits = dict(zip(group, result.logits, strict=True))
            winner = max(group, key=logits.__getitem__)
            winners.append(winner)
            defeats += [(option, winner, logits[winner] - logits[option]) for option in group]
        passes += all_passes(results)
        field, round_number = winners, round_number + 1

    final = yield from ask(Request(state, among(question, field), (*steps, "final")))
    logits = dict(zip(field, final.logits, strict=True))
    for option, winner, gap in reversed(defeats):
        logits[option] = logits[winner] - gap
    in_order = [logits[option] for option in range(len(question.options))]
    return Merged(in_order, final.deciding, [*passes, *final.passes])
