"""Every key of a workbench file but its state and questions, checked once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from laya_runtime.backends.backend import Budgets
from laya_runtime.conversations import keep_roles
from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.methods.method import PLAIN, Method, parse_method
from laya_runtime.policy import Policy
from laya_runtime.questions import State
from laya_runtime.specification.data import Source, read_source
from laya_runtime.specification.fitted import (
    FittedOn,
    read_fitted_on,
    without_foreign_values,
    write_fitted_on,
)
from laya_runtime.specification.learned import LearnedFile, read_learned
from laya_runtime.values import scalar_text

NEWEST_VERSION = 3
_OFFICIAL_POLICY = Policy()

OwnTemperature: TypeAlias = float | Mapping[str, float]
"""One for every checkpoint, or one for each by its name."""
Wording: TypeAlias = str | Mapping[str, Any]
"""Another instruction for a question, or some of its `WORDING_FIELDS`."""
WORDING_FIELDS = ("instructions", "criteria", "labels")


@dataclass(frozen=True)
class Case:
    state: State
    expect: Mapping[str, str]
    """By question id. `Settings.expected_option` says which option each label means."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    version: int = 1
    """The version that the file was read as."""
    title: str | None = None
    model: str | None = None
    task: str | None = None
    lang: str | None = None
    auto_task_detection: bool = False
    max_len: int | None = None
    head_max_len: int | None = None
    roles: tuple[str, ...] = ()
    """If any are given, a conversation keeps only their turns."""
    data: Source | None = None
    """The data set that the questions are worked on. Answering never reads it."""
    methods: Mapping[str, Method] = field(default_factory=dict)
    thresholds: Mapping[str, float] = field(default_factory=dict)
    temperatures: Mapping[str, OwnTemperature] = field(default_factory=dict)
    fitted_on: Mapping[str, FittedOn] = field(default_factory=dict)
    aliases: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By question id, other labels for its options, each with the option that it means."""
    learned: LearnedFile | None = None
    wordings: Mapping[str, tuple[Wording, ...]] = field(default_factory=dict)
    """For tuning to try. Answering never reads them."""
    cases: tuple[Case, ...] = ()

    @property
    def budgets(self) -> Budgets:
        return Budgets(self.max_len, self.head_max_len)

    def as_read(self, state: State) -> State:
        """The part of a state that is routed and answered."""
        return keep_roles(state, self.roles) if self.roles else state

    def method(self, question: Question) -> Method:
        return self.methods.get(str(question.id), PLAIN)

    def policy(self, question: Question, model: str) -> Policy:
        """For the question's answers from the checkpoint called `model`."""
        id = str(question.id)
        if id not in self.methods and id not in self.temperatures and id not in self.thresholds:
            return _OFFICIAL_POLICY
        own = self.temperatures.get(id)
        policy = Policy(
            self.method(question).bias_by_option(question),
            own.get(model) if isinstance(own, Mapping) else own,
            self.thresholds.get(id),
        )
        return without_foreign_values(policy, self.fitted_on.get(id, {}), model)

    def expected_option(self, question: Question, label: str) -> int | None:
        """The option that a case expects. Version 1 counts levels from 0 even on a scale such as 1 to 5."""
        return question.index_of(label, from_zero=self.version == 1)

    def case_label(self, question: Question, index: int) -> str:
        """What a case must say to expect this option."""
        label = question.stored_label(index)
        return label if self.expected_option(question, label) == index else str(index)

    def as_data(self) -> dict[str, Any]:
        """The keys that are set, as the file holds them, under the lowest version that can."""
        data = {name: key.write(getattr(self, name)) for name, key in KEYS.items() if getattr(self, name)}
        return {"version": max(self.version, _version_needed(data)[0])} | data


@dataclass(frozen=True)
class Key:
    """How a key is read into the field of `Settings` with its name, and written from it."""

    read: Callable[[Any], Any]
    """It raises `InputError` with the rest of a sentence that starts with the key."""
    write: Callable[[Any], Any] = lambda value: value
    since: int = 1


def read_settings(data: Mapping[str, Any]) -> Settings:
    """`data` is a whole file. Its state and questions are read elsewhere."""
    known = ("version", "state", "questions", *KEYS)
    stated = _stated_version(data)
    if strays := [name for name in data if name not in known]:
        raise InputError(f"Unknown key {strays[0]!r}. The keys are {', '.join(known)}.")
    needed, cause = _version_needed(data)
    if stated and stated < needed:
        raise InputError(f"{cause} is new in version {needed}. Change the file's `version` to {needed}.")
    values = {}
    for name, key in KEYS.items():
        try:
            if data.get(name) is not None:
                values[name] = key.read(data[name])
        except InputError as error:
            raise InputError(f"`{name}` {error}") from None
    return Settings(version=stated or needed, **values)


def read_state(value: Any) -> State:
    if isinstance(value, dict | list):
        return value
    return "" if value is None else scalar_text(value)


def _stated_version(data: Mapping[str, Any]) -> int | None:
    if data.get("version") is None:
        return None
    text = str(data["version"]).strip().removesuffix(".0")
    if not text.isdecimal() or text == "0":
        raise InputError(f"`version` must be from 1 to {NEWEST_VERSION}, not {data['version']!r}.")
    if len(text) > 9 or int(text) > NEWEST_VERSION:
        raise InputError(
            f"Its version is {text}, and this laya-tui reads up to version {NEWEST_VERSION}. Upgrade it."
        )
    return int(text)


def _version_needed(data: Mapping[str, Any]) -> tuple[int, str]:
    """The lowest version that can hold the data, and the part that needs it."""
    needs = [(key.since, f"`{name}`") for name, key in KEYS.items() if data.get(name)]
    temperatures = data.get("temperatures")
    if isinstance(temperatures, dict) and any(isinstance(each, dict) for each in temperatures.values()):
        needs.append((2, "A temperature for each checkpoint"))
    return max(needs, key=lambda need: need[0], default=(1, ""))


def _checked(wanted: str, is_valid: Callable[[Any], bool]) -> Callable[[Any], Any]:
    def read(value: Any) -> Any:
        if not is_valid(value):
            raise InputError(f"must be {wanted}.")
        return value

    return read


def _each(mapping: Any, is_valid: Callable[[Any], bool]) -> bool:
    return isinstance(mapping, dict) and all(map(is_valid, mapping.values()))


def _is_between(value: Any, low: float, high: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high


def _is_threshold(value: Any) -> bool:
    return _is_between(value, 0, 1)


def _is_temperature(value: Any) -> bool:
    return _is_between(value, 0.01, 100) or _each(value, lambda one: _is_between(one, 0.01, 100))


def _by_id(wanted: str, is_valid: Callable[[Any], bool]) -> Key:
    check = _checked(f"a mapping of question id to {wanted}", lambda mapping: _each(mapping, is_valid))
    return Key(lambda mapping: {str(id): value for id, value in check(mapping).items()}, dict)


def _read_methods(methods: Any) -> dict[str, Method]:
    if not isinstance(methods, dict):
        raise InputError("must be a mapping of question id to that question's methods.")
    parsed = {}
    for id, raw in methods.items():
        try:
            parsed[str(id)] = parse_method({} if raw is None else raw)
        except InputError as error:
            raise InputError(f"of {id!r}: {error}") from None
    return parsed


def _read_aliases(aliases: Any) -> dict[str, dict[str, str]]:
    if not _each(aliases, lambda pairs: _each(pairs, _is_label)):
        raise InputError("must be a mapping of question id to pairs such as {old name: option}.")
    return {
        str(id): {scalar_text(alias): scalar_text(label) for alias, label in pairs.items()}
        for id, pairs in aliases.items()
    }


def _is_label(value: Any) -> bool:
    return isinstance(value, str | int | float)


def _read_roles(roles: Any) -> tuple[str, ...]:
    if not isinstance(roles, list) or not all(_is_label(role) and str(role).strip() for role in roles):
        raise InputError("must be a list of the roles whose turns are kept, such as [user].")
    return tuple(scalar_text(role).strip() for role in roles)


def _is_wording(wording: Any) -> bool:
    return isinstance(wording, str) or (isinstance(wording, dict) and wording.keys() <= set(WORDING_FIELDS))


def _read_wordings(wordings: Any) -> dict[str, tuple[Wording, ...]]:
    if not _each(wordings, lambda listed: isinstance(listed, list) and all(map(_is_wording, listed))):
        raise InputError(
            "must be a mapping of question id to a list. Each item is an instruction, or a mapping with "
            f"some of {', '.join(WORDING_FIELDS)}."
        )
    return {str(id): tuple(listed) for id, listed in wordings.items()}


def _is_case(case: Any) -> bool:
    return isinstance(case, dict) and case.keys() == {"state", "expect"} and _each(case["expect"], _is_label)


def _read_cases(cases: Any) -> tuple[Case, ...]:
    if not isinstance(cases, list) or not all(map(_is_case, cases)):
        raise InputError(
            "must be a list, each with a `state` and an `expect` mapping of question id to answer."
        )
    return tuple(
        Case(read_state(case["state"]), {id: scalar_text(label) for id, label in case["expect"].items()})
        for case in cases
    )


_TEXT = Key(_checked("text", lambda value: isinstance(value, str)))
_BUDGET = Key(_checked("a whole number above zero", lambda value: type(value) is int and value > 0))

KEYS = {
    "title": _TEXT,
    "model": _TEXT,
    "task": _TEXT,
    "lang": _TEXT,
    "auto_task_detection": Key(_checked("true or false", lambda value: type(value) is bool)),
    "max_len": _BUDGET,
    "head_max_len": _BUDGET,
    "roles": Key(_read_roles, list, since=3),
    "data": Key(read_source, Source.as_data, since=2),
    "methods": Key(
        _read_methods, lambda methods: {id: each.as_data() for id, each in methods.items()}, since=2
    ),
    "thresholds": _by_id("a number from 0 to 1", _is_threshold),
    "temperatures": _by_id(
        "a number from 0.01 to 100, or to such a number for each checkpoint", _is_temperature
    ),
    "fitted_on": Key(read_fitted_on, write_fitted_on, since=3),
    "aliases": Key(_read_aliases, lambda aliases: {id: dict(each) for id, each in aliases.items()}, since=3),
    "learned": Key(read_learned, LearnedFile.as_data, since=3),
    "wordings": Key(
        _read_wordings, lambda wordings: {id: list(each) for id, each in wordings.items()}, since=2
    ),
    "cases": Key(
        _read_cases, lambda cases: [{"state": each.state, "expect": dict(each.expect)} for each in cases]
    ),
}
"""In the order that a new file has them. Its state and questions stand before `methods`."""
