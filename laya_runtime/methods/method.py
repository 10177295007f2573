"""Read a question's entry under `methods`, and check that it suits the question."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.questions import MAX_OPTIONS

MAX_ORDERS = 32
MAX_BIAS = 100


@dataclass(frozen=True)
class Method:
    """The default asks once, as the question is written."""

    tournament: int | None = None
    windows: bool = False
    orders: int = 1
    spelling: Literal["words"] | None = None
    bias: Mapping[str, float] = field(default_factory=dict)
    """The number to add to each option's logit, by label. Changing it needs no new forward pass."""

    def as_data(self) -> dict[str, Any]:
        """Return the entry as the file holds it, without the values that are at their defaults."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        changed = {name: value for name, value in values.items() if value != getattr(PLAIN, name)}
        return changed | {"bias": dict(self.bias)} if self.bias else changed

    def unsuited(self, question: Question) -> list[str]:
        """Name the methods that are set, and that this kind of question cannot use."""
        return [name for name in ("tournament", "spelling") if getattr(self, name) and question.is_ordered]

    def check(self, question: Question) -> None:
        if names := self.unsuited(question):
            raise InputError(
                f"Question {question.id!r}: the method `{names[0]}` is for a choice, and this is a "
                f"{question.type}. Remove it from `methods`."
            )
        self.bias_by_option(question)

    def bias_by_option(self, question: Question) -> tuple[float, ...] | None:
        if not self.bias:
            return None
        values = [0.0] * len(question.options)
        for label, bias in self.bias.items():
            if (index := question.index_of(label)) is None:
                raise InputError(
                    f"Question {question.id!r}: its `bias` names {label!r}, which is not one of its options."
                )
            values[index] += bias
        return tuple(values)


PLAIN = Method()


def parse_method(raw: Any) -> Method:
    names = [each.name for each in fields(Method)]
    if not isinstance(raw, Mapping):
        raise InputError("expected a mapping, such as {tournament: 10}.")
    given = {name: value for name, value in raw.items() if value is not None}
    if strays := [name for name in given if name not in names]:
        raise InputError(f"there is no method {strays[0]!r}. The methods are {', '.join(names)}.")
    for name, least, most in (("tournament", 2, MAX_OPTIONS), ("orders", 1, MAX_ORDERS)):
        if name in given and (type(given[name]) is not int or not least <= given[name] <= most):
            raise InputError(f"`{name}` must be a whole number from {least} to {most:,}.")
    if type(given.get("windows", False)) is not bool:
        raise InputError("`windows` must be true or false.")
    if given.get("spelling", "words") != "words":
        raise InputError("`spelling` must be words, or be left out.")
    bias = given.get("bias", {})
    if not isinstance(bias, Mapping) or not all(map(_is_bias, bias.values())):
        raise InputError(f"`bias` must map each option's label to a number from -{MAX_BIAS} to {MAX_BIAS}.")
    given["bias"] = {str(label): value for label, value in bias.items()}
    return Method(**given)


def _is_bias(value: Any) -> bool:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return is_number and abs(value) <= MAX_BIAS
