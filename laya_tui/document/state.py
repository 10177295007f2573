"""A state as the text that people edit: plain, JSON, or a conversation (a JSON list)."""

from contextlib import suppress
from typing import Literal, cast

from laya_runtime.questions import State
from laya_runtime.specification.syntax import TextError, load_json, looks_like_json
from laya_tui.terminal.text import dump_json

Kind = Literal["text", "JSON", "conversation"]


def parse_state(text: str) -> State:
    """Read the text as a JSON object or list if it is one. Text that only starts like one is an error."""
    if looks_like_json(text):
        return load_json(text)  # type: ignore[no-any-return]
    if text.lstrip().startswith("["):  # [1, 2] is a list, while [ERROR] starts a log line
        with suppress(TextError):
            return list(load_json(text))
    return text


def format_state(state: State) -> str:
    if isinstance(state, list) and state:
        return "[\n" + ",\n".join(f"  {dump_json(turn, None)}" for turn in state) + "\n]"
    return state if isinstance(state, str) else dump_json(state)


def reads_as_text(text: str) -> bool:
    try:
        return isinstance(parse_state(text), str)
    except TextError:
        return False


def kind_of(state: State) -> Kind:
    return "text" if isinstance(state, str) else "conversation" if isinstance(state, list) else "JSON"


def as_kind(state: State, kind: Kind, field: str) -> State:
    """Convert a state to another kind, keeping its words. A JSON object holds them under `field`."""
    if kind_of(state) == kind:
        return state
    if isinstance(state, str):
        text = state
    elif isinstance(state, list):
        turns = [turn.get("content", turn) if isinstance(turn, dict) else turn for turn in state]
        text = "\n".join(turn if isinstance(turn, str) else dump_json(turn, None) for turn in turns)
    else:
        fields = cast(dict[str, object], state)
        text = "\n".join(
            str(value) if len(fields) == 1 else f"{key}: {value}" for key, value in fields.items()
        )
    shapes: dict[Kind, State] = {
        "text": text,
        "JSON": {field: text},
        "conversation": [{"role": "user", "content": text}],
    }
    return shapes[kind]
