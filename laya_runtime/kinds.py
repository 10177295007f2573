"""The three kinds of question: their options, the labels that name those, and the shape of their answers."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, TypeAlias

from laya_runtime.errors import InputError
from laya_runtime.values import as_text, described

Label: TypeAlias = str | int | float | bool
QuestionType: TypeAlias = Literal["choice", "score", "noul"]

PLACES = 4
"""Results are rounded to this many decimals, and a threshold meets the rounded probability."""
_NOUL_DEFAULTS = {"false": "no, the statement does not hold", "true": "yes, the statement holds"}
_TRUTHS = {"true": 1, "yes": 1, "y": 1, "t": 1, "1": 1, "false": 0, "no": 0, "n": 0, "f": 0, "0": 0}


@dataclass(frozen=True)
class Option:
    label: Label
    """The answer key: a choice's label, a score's "0", "1", …, a noul's "false" or "true"."""
    description: str
    text: str
    """What the model reads."""


@dataclass(frozen=True)
class Question(ABC):
    type: ClassVar[QuestionType]
    is_ordered: ClassVar[bool] = True
    """Whether the options run from least to most. If not, they can be regrouped and respelt freely."""

    id: str | int
    instructions: str
    options: tuple[Option, ...]
    """In the caller's order."""
    order: tuple[int, ...]
    """Slot i of the row shows `options[order[i]]`."""
    aliases: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """Other labels for options, such as their former names. The model never reads them."""

    @classmethod
    @abstractmethod
    def parse_options(cls, raw: Mapping[str, Any]) -> list[Option]:
        """Check a question's `criteria`, and give the options that they describe."""

    @abstractmethod
    def answer_fields(self, probabilities: Sequence[float]) -> dict[str, Any]:
        """The keys of the official result that only this kind of question has."""

    @cached_property
    def names(self) -> list[str]:
        """The name of each option, which stays with it when the options are reordered."""
        return [str(option.label) for option in self.options]

    def index_of(self, label: object, *, from_zero: bool = False) -> int | None:
        """The option that a label means, if any. Letter case and spacing do not matter.

        With `from_zero`, a number counts a score's levels from 0, whatever they or their aliases are called.
        """
        at = self._aliases.find(_without_decimals(label)) if self.aliases else None
        if at is not None and not (from_zero and str(label).isdecimal()):
            return self._index_of(list(self.aliases.values())[at], from_zero=False)
        return self._index_of(label, from_zero=from_zero)

    def _index_of(self, label: object, *, from_zero: bool) -> int | None:
        return self._names.find(label)

    def stored_label(self, index: int) -> str:
        """The label to save for an option. `index_of` reads it back as that option."""
        return self.names[index]

    def answer_label(self, index: int) -> str:
        """The label under which a report or an output file gives an option."""
        return self.names[index]

    def display_name(self, index: int) -> str:
        return self.names[index]

    def probability_name(self, index: int) -> str:
        """The name to show beside an option's probability."""
        return self.display_name(index)

    def shown_options(self) -> list[int]:
        """The options whose probabilities are worth showing."""
        return list(range(len(self.options)))

    def strength(self, probabilities: Sequence[float]) -> float:
        """The one probability that sums up an answer."""
        return max(probabilities)

    @cached_property
    def _names(self) -> "_Lookup":
        return _Lookup(self.names)

    @cached_property
    def _aliases(self) -> "_Lookup":
        return _Lookup(self.aliases)

    def _by_label(self, probabilities: Sequence[float]) -> dict[Label, float]:
        return {option.label: round(p, PLACES) for option, p in zip(self.options, probabilities, strict=True)}


class ChoiceQuestion(Question):
    """One of several options, which have no order."""

    type = "choice"
    is_ordered = False

    @classmethod
    def parse_options(cls, raw: Mapping[str, Any]) -> list[Option]:
        criteria = raw.get("criteria")
        if not isinstance(criteria, Mapping | list | tuple) or not criteria:
            raise InputError(
                "a choice needs options. Give `criteria` a list of labels, or label: description."
            )
        options: dict[Label, Option] = {}
        for label in criteria:
            if not isinstance(label, Label):
                raise InputError(f"a label must be text, a number or a boolean, not {described(label)}.")
            if label in options:
                raise InputError(f"the label {label!r} appears twice. Give each option its own.")
            description = as_text(criteria[label]) if isinstance(criteria, Mapping) else ""
            text = f"{label}: {description}" if description else str(label)
            options[label] = Option(label, description, text)
        return list(options.values())

    def answer_fields(self, probabilities: Sequence[float]) -> dict[str, Any]:
        winner = self.options[probabilities.index(max(probabilities))]
        return {"choice": winner.label, "probabilities": self._by_label(probabilities)}


class ScoreQuestion(Question):
    """A level on a scale, lowest first. A label is a level's text, or its number from 0."""

    type = "score"

    @classmethod
    def parse_options(cls, raw: Mapping[str, Any]) -> list[Option]:
        criteria = raw.get("criteria")
        if not isinstance(criteria, list | tuple) or not criteria:
            raise InputError("a score needs levels. Give `criteria` a list of them, lowest first.")
        if None in criteria:
            raise InputError(f"level {criteria.index(None)} is null. Describe every level.")
        return [Option(str(n), text, f"level {n}: {text}") for n, text in enumerate(map(as_text, criteria))]

    def answer_fields(self, probabilities: Sequence[float]) -> dict[str, Any]:
        return {
            "score": round(expected_level(probabilities), PLACES),
            "legend": {option.label: option.description for option in self.options},
            "probabilities": self._by_label(probabilities),
        }

    @cached_property
    def names(self) -> list[str]:
        return [option.description for option in self.options]

    @cached_property
    def is_numbered(self) -> bool:
        """Whether the levels are different numbers, such as `[1, 2, 3]`. A number then means its level."""
        numbers = set(map(_number, self.names))
        return None not in numbers and len(numbers) == len(self.options)

    def _index_of(self, label: object, *, from_zero: bool) -> int | None:
        by_place = self._places.find(_without_decimals(label))
        if self.is_numbered and (by_place is None or not from_zero):
            numbers = list(map(_number, self.names))
            return numbers.index(_number(label)) if _number(label) in numbers else None
        return self._names.find(label) if by_place is None else by_place

    @cached_property
    def _places(self) -> "_Lookup":
        return _Lookup(str(option.label) for option in self.options)

    def stored_label(self, index: int) -> str:
        """A level is saved by its text, unless that is blank, repeated or the number of another level."""
        name = self.names[index]
        return name if name.strip() and self.index_of(name) == index else str(index)

    def answer_label(self, index: int) -> str:
        return self.names[index] if self.is_numbered else str(index)

    def display_name(self, index: int) -> str:
        return self.names[index] if self.is_numbered else f"{index} {self.names[index]}"


class NoulQuestion(Question):
    """False or true. A label may also be no or yes, or 0 or 1."""

    type = "noul"

    @classmethod
    def parse_options(cls, raw: Mapping[str, Any]) -> list[Option]:
        criteria, labels = raw.get("criteria"), raw.get("labels")
        if criteria is not None and not isinstance(criteria, Mapping):
            raise InputError(
                "a noul's `criteria` is a mapping with the keys true and false; or leave it out."
            )
        given = {str(key).lower(): as_text(value) for key, value in (criteria or {}).items()}
        if strays := [key for key in given if key not in _NOUL_DEFAULTS]:
            raise InputError(f"a noul's criteria are keyed true and false. Rename {', '.join(strays)}.")
        words = {key: key for key in _NOUL_DEFAULTS}
        if labels is not None:
            pairs = labels.items() if isinstance(labels, Mapping) else ()
            words = {str(key).lower(): word.strip() if isinstance(word, str) else "" for key, word in pairs}
            if words.keys() != _NOUL_DEFAULTS.keys() or len(set(words.values()) - {""}) != 2:
                raise InputError("`labels` needs the keys true and false, with two different words.")
        return [
            Option(key, given.get(key, ""), f"{words[key]}: {given.get(key) or default}")
            for key, default in _NOUL_DEFAULTS.items()
        ]

    def answer_fields(self, probabilities: Sequence[float]) -> dict[str, Any]:
        return {"noul": round(probabilities[1], PLACES), "confidence": round(max(probabilities), PLACES)}

    def _index_of(self, label: object, *, from_zero: bool) -> int | None:
        return _TRUTHS.get(folded_label(_without_decimals(label)))

    def probability_name(self, index: int) -> str:
        return f"P({self.names[index]})"

    def shown_options(self) -> list[int]:
        return [1]

    def strength(self, probabilities: Sequence[float]) -> float:
        return probabilities[1]


KINDS: dict[QuestionType, type[Question]] = {
    kind.type: kind for kind in (ChoiceQuestion, ScoreQuestion, NoulQuestion)
}
TYPES = tuple(KINDS)


def expected_level(probabilities: Sequence[float]) -> float:
    return sum(level * p for level, p in enumerate(probabilities))


def matching_options(old: Question, new: Question) -> list[int | None]:
    """For each option of an earlier wording, the option that it has become, if any.

    That is the one with its name or alias. Where the number of options is the same, a new name in the
    place of an old one counts as a renaming.
    """
    named = [new.index_of(name) if name in new.names or name in new.aliases else None for name in old.names]
    if old.type != new.type or len(old.options) != len(new.options):
        return named
    return [at if found is None and at not in named else found for at, found in enumerate(named)]


class _Lookup:
    """Finds a name as it is written, or else the only one that differs from it in case or spacing."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact: dict[str, int] = {}
        self._folded: dict[str, int | None] = {}
        for index, name in enumerate(names):
            self._exact.setdefault(name, index)
            self._folded[folded_label(name)] = None if folded_label(name) in self._folded else index

    def find(self, label: object) -> int | None:
        return self._exact.get(str(label), self._folded.get(folded_label(label)))


def _without_decimals(label: object) -> str:
    """A spreadsheet may save 1 as 1.0."""
    text = str(label).strip()
    return text.removesuffix(".0") if text.removesuffix(".0").isdecimal() else text


def _number(text: object) -> float | None:
    try:
        return float(str(text))
    except ValueError:
        return None


def folded_label(text: object) -> str:
    """A label without its letter case, its spacing, a final full stop, or the way its accents were typed."""
    folded = " ".join(unicodedata.normalize("NFKC", str(text)).split()).casefold()
    return folded.removesuffix(".") or folded
