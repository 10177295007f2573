"""Ask about each window of a long state in turn, so that one can see what every part of it says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from laya_runtime.answer import Answer
from laya_runtime.methods.combining import room_for_state, windows_of
from laya_runtime.methods.rounds import Window
from laya_tui.answering.outcome import Asker


@dataclass(frozen=True)
class WindowAnswer:
    window: Window
    answer: Answer


def scan(asker: Asker, answer: Answer) -> Iterator[WindowAnswer]:
    """Answer the question in each of the windows that `windows: true` would read."""
    document, question = asker.document, answer.question
    backend, method = asker.models.backend(asker.model), document.method(question)
    room = room_for_state(backend, question, method, document.budgets)
    one_window = replace(asker, document=document.with_method(answer.id, windows=False))
    for window in windows_of(backend, room, document.state_as_read):
        yield WindowAnswer(window, one_window.ask(window.state, [question])[0])


def worst(windows: Sequence[WindowAnswer], answer: Answer) -> WindowAnswer:
    """Pick the window where a noul or a score is highest, or where a choice least favours the answer."""
    if answer.question.is_ordered:
        return max(windows, key=lambda each: each.answer.level)
    return min(windows, key=lambda each: each.answer.probabilities[answer.winner])
