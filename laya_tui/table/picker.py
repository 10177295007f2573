"""Pick one of a question's options with a digit, a few letters or the arrows."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from laya_runtime.kinds import Question

DIGITS = "123456789"


@dataclass(frozen=True)
class Picker:
    question: Question
    probabilities: Sequence[float] | None
    """None until the row has its answer, and while that is hidden."""
    label: int | None
    """The one that the row has already."""
    is_blind: bool = False
    """Whether the answer is hidden on purpose."""
    typed: str = ""
    moved_to: int | None = None
    """The option that the arrows have marked."""

    @cached_property
    def listed(self) -> list[int]:
        """A few options keep their order, and so their digits. Many come likeliest first."""
        every = range(len(self.question.options))
        if self.typed:
            return matching(self.question, self.typed)
        if len(every) <= len(DIGITS) or not self.probabilities:
            return list(every)
        return sorted(every, key=self.probabilities.__getitem__, reverse=True)

    @property
    def digits(self) -> dict[int, str]:
        """The key of each option that has one. Levels that are named by digits keep those."""
        every = range(len(self.question.options))
        if self.question.type == "noul":
            return {0: "0", 1: "1"}  # as in data, where 1 is true
        own = {option: self.question.answer_label(option) for option in every}
        if all(len(name) == 1 and name.isdecimal() for name in own.values()):
            return own
        if len(every) <= len(DIGITS):
            return dict(zip(every, DIGITS, strict=False))
        is_order_final = (
            self.probabilities or self.typed or self.is_blind
        )  # a digit must not change under the finger
        return dict(zip(self.listed, DIGITS, strict=False)) if is_order_final else {}

    @property
    def marked(self) -> int | None:
        """What enter saves: the first match of the typed letters, else the row's label, else the answer."""
        if self.moved_to is not None:
            return self.moved_to
        if self.typed:
            return next(iter(self.listed), None)
        if self.label is not None:
            return self.label
        return self.probabilities.index(max(self.probabilities)) if self.probabilities else None

    @property
    def offers_new_option(self) -> bool:
        return self.question.type == "choice" and bool(self.typed.strip()) and not self.listed

    def next_to_marked(self, step: int) -> int | None:
        if self.marked not in self.listed:
            return next(iter(self.listed), None)
        return self.listed[(self.listed.index(self.marked) + step) % len(self.listed)]


def matching(question: Question, typed: str) -> list[int]:
    """The options that typed letters can mean, the closest match first."""
    typed = _spaced(typed)
    names = [_spaced(question.display_name(at)) for at in range(len(question.options))]
    if question.type == "noul":
        names = ["false no", "true yes"]
    tests: list[Callable[[str], bool]] = [
        lambda name: name == typed,
        lambda name: name.startswith(typed),
        lambda name: all(f" {word}" in f" {name}" for word in typed.split()),
        lambda name: typed in name and len(typed) > 2,
    ]
    return list(dict.fromkeys(at for test in tests for at, name in enumerate(names) if test(name)))


def _spaced(text: str) -> str:
    return re.sub(r"[\s_-]+", " ", text.casefold())
