"""Read a long state whole, in overlapping windows, and let the window with the clearest evidence decide."""

from collections import Counter
from collections.abc import Callable, Sequence

from laya_runtime.backends.backend import Request
from laya_runtime.kinds import PLACES, Question
from laya_runtime.methods.rounds import AskFunction, Merged, Rounds, Window, all_passes, together
from laya_runtime.policy import Policy
from laya_runtime.questions import State

_FEWEST_ALIKE = 3  # windows overlap by half, so one passage can be in two
_SURE = 0.9


def strongest(question: Question, probabilities: Sequence[Sequence[float]]) -> int:
    """Pick the window where a noul is most true, or where another kind of question is surest.

    An average would let the many windows that say nothing outvote the one that matters.
    """
    evidence = [round(question.strength(values), PLACES) for values in probabilities]
    return evidence.index(max(evidence))


def deciding_index(question: Question, probabilities: Sequence[list[float]]) -> int:
    """Pick the strongest window, unless most give the same answer and another is sure of a different one.

    Small talk is "other" more surely than a request is anything, so the surest window would bury the request.
    """
    winners = [values.index(max(values)) for values in probabilities]
    ((usual, alike),) = Counter(winners).most_common(1)
    candidates = list(range(len(winners)))
    if question.type != "noul" and alike >= _FEWEST_ALIKE and alike > len(winners) / 2:
        standing_out = [n for n in candidates if winners[n] != usual and max(probabilities[n]) >= _SURE]
        candidates = standing_out or candidates
    return candidates[strongest(question, [probabilities[n] for n in candidates])]


def in_windows(split: Callable[[State], list[Window]], ask: AskFunction, request: Request) -> Rounds[Merged]:
    state, question, steps = request
    windows = split(state)
    results = yield from together(
        [
            ask(Request(window.state, question, (*steps, f"window {window.number + 1} of {window.total}")))
            for window in windows
        ]
    )
    probabilities = [Policy().probabilities(each.logits, each.deciding.temperature) for each in results]
    best = deciding_index(question, probabilities)
    return results[best]._replace(passes=all_passes(results), window=windows[best])
