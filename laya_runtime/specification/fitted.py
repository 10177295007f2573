"""The `fitted_on` key. A bias, a temperature or a threshold that was fitted suits only its checkpoint."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias, get_args

from laya_runtime.backends.http.checkpoints import checkpoint_name
from laya_runtime.errors import InputError
from laya_runtime.policy import Policy

FittedValue: TypeAlias = Literal["bias", "temperature", "threshold"]
FittedOn: TypeAlias = Mapping[FittedValue, tuple[str, ...]]
"""The checkpoints that each of a question's values was fitted on. A value with no entry was typed."""


def same_checkpoint(one: str, other: str) -> bool:
    """Whether two names, Hub ids or folders mean the same checkpoint."""
    if one == other:
        return True
    first, second = (checkpoint_name(name) or os.path.realpath(name) for name in (one, other))
    return first == second


def without_foreign_values(policy: Policy, fitted_on: FittedOn, model: str) -> Policy:
    """Return the policy for the answers of `model`, without values that were fitted on other checkpoints."""
    for value, models in fitted_on.items():
        if getattr(policy, value) is not None and not any(same_checkpoint(each, model) for each in models):
            removed: dict[str, Any] = {value: None}
            policy = replace(policy, fitted_on=models, **removed)
    return policy


def foreign_note(id: str, fitted_on: Sequence[str], model: str) -> str:
    return (
        f"{id} was fitted on {' and '.join(fitted_on)}, so every answer from {model} escalates, with no "
        f"fitted bias or temperature. Fit it again on {model}, or set `model: {fitted_on[0]}`."
    )


def read_fitted_on(data: Any) -> dict[str, FittedOn]:
    wrong = InputError("must be a mapping of question id to pairs such as {threshold: english}.")
    if not isinstance(data, dict) or not all(isinstance(values, dict) for values in data.values()):
        raise wrong
    read: dict[str, FittedOn] = {}
    for id, values in data.items():
        listed = {value: each if isinstance(each, list) else [each] for value, each in values.items()}
        if strays := [value for value in listed if value not in get_args(FittedValue)]:
            raise InputError(f"names {strays[0]!r}. Only {', '.join(get_args(FittedValue))} can be fitted.")
        if not all(models and all(isinstance(name, str) for name in models) for models in listed.values()):
            raise wrong
        read[str(id)] = {value: tuple(models) for value, models in listed.items()}
    return read


def write_fitted_on(fitted_on: Mapping[str, FittedOn]) -> dict[str, Any]:
    return {
        id: {value: models[0] if len(models) == 1 else list(models) for value, models in values.items()}
        for id, values in fitted_on.items()
    }
