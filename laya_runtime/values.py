"""Turn the values in a request into text."""

import json
import re
from collections.abc import Mapping
from typing import Any

from laya_runtime.errors import InputError

_SURROGATE = re.compile("[\ud800-\udfff]")


def as_text(value: Any) -> str:
    """Turn an instruction or a description into the text that the model reads."""
    if value is None:
        return ""
    return value if isinstance(value, str) else as_json(value, "a text", lenient=True)


def scalar_text(value: str | float) -> str:
    """Spell a number or a boolean as a file writes it."""
    return value if isinstance(value, str) else json.dumps(value)


def as_json(value: Any, what: str, *, lenient: bool) -> str:
    """Write a value as JSON. If `lenient`, an object that JSON cannot hold is written as its `str`."""

    def convert(other: Any) -> Any:
        if isinstance(other, Mapping):
            return dict(other)
        if lenient:
            return str(other)
        raise TypeError(f"it holds {described(other)}")

    try:
        return json.dumps(value, ensure_ascii=False, default=convert)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{what} cannot be written as JSON: {error}.") from None


def without_surrogates(text: str) -> str:
    """Half an emoji becomes U+FFFD, as neither a tokenizer nor a server takes it."""
    return _SURROGATE.sub("\ufffd", text)


def described(value: Any) -> str:
    """Describe a value of the wrong type, for an error message."""
    return "null" if value is None else f"a {type(value).__name__}"
