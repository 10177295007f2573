"""Run a workbench file from Python, with the result that `laya-tui predict --questions FILE` prints."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from laya_runtime.answer import Result
from laya_runtime.kinds import Question
from laya_runtime.questions import State, list_of_states, plain
from laya_runtime.routing.dispatch import BATCH_STATES, Dispatcher
from laya_runtime.specification.file import parse_data, parse_text
from laya_runtime.specification.learned import LearnedFile
from laya_runtime.text_files import read_text

_OVERRIDES = ("model", "max_len", "head_max_len")


class Decider:
    """A workbench file's questions, with its routing, budgets, methods, thresholds and learned file.

    `load_options` go to `load`, except that `model`, `max_len` and `head_max_len` override the file's.
    A checkpoint is loaded when it is first needed. A decider is safe to use from several threads.
    """

    def __init__(
        self, path_or_mapping: str | os.PathLike[str] | Mapping[str, Any], **load_options: Any
    ) -> None:
        if isinstance(path_or_mapping, Mapping):
            self._open(plain(path_or_mapping), None, load_options)
        else:
            path = Path(path_or_mapping)
            self._open(read_text(path), path, load_options)
        self._dispatcher = Dispatcher(**self._load_options)

    def _open(
        self,
        content: str | dict[str, Any],
        path: Path | None,
        options: dict[str, Any],
        learned: LearnedFile | None = None,
    ) -> None:
        self._load_options = {name: value for name, value in options.items() if name not in _OVERRIDES}
        file = parse_text(content, path) if isinstance(content, str) else parse_data(content)
        overrides = {name: options[name] for name in _OVERRIDES if options.get(name) is not None}
        self._questions = file.checked_questions()
        if file.settings.learned:
            learned = learned or file.settings.learned.in_memory()
            _check_learned(learned, self._questions)
        self._settings = replace(file.settings, learned=learned, **overrides)
        self._pickled = content, path, options, learned

    def __getstate__(self) -> tuple[Any, ...]:
        """Both files' content travels, so a worker needs no copy of them. The models stay behind."""
        return self._pickled

    def __setstate__(self, pickled: tuple[Any, ...]) -> None:
        self._open(*pickled)
        self._dispatcher = _shared_dispatcher(**self._load_options)

    def __repr__(self) -> str:
        return f"<Decider: {', '.join(str(question.id) for question in self._questions)}>"

    def predict(self, state: State) -> Result:
        return self.predict_batch([state])[0]

    def predict_batch(self, states: Iterable[State]) -> list[Result]:
        """A result for each state, in order."""
        listed, results = list_of_states(states), []
        for start in range(0, len(listed), BATCH_STATES):
            some = listed[start : start + BATCH_STATES]
            results += [
                each.as_json() for each in self._dispatcher.outcomes(self._settings, some, self._questions)
            ]
        return results


def _check_learned(learned: LearnedFile, questions: list[Question]) -> None:
    """A learned file that does not suit the questions fails now, and not at the first state."""
    from laya_runtime.learning.file import learner_for

    for question in questions:
        learner_for(learned, question)


@lru_cache(2)
def _shared_dispatcher(**load_options: Any) -> Dispatcher:
    """A worker unpickles a decider for every task. They share this, so it loads each checkpoint once."""
    return Dispatcher(**load_options)
