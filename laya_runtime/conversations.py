"""Keep only some roles' turns of a conversation, so that a guardrail judges the user and not the reply."""

from collections.abc import Mapping, Sequence
from typing import Any

from laya_runtime.errors import InputError
from laya_runtime.questions import State

ROLE_KEYS = ("role", "speaker", "from", "author")
_NAMED_ROLES = 8
_USUAL_ROLES = {"user", "assistant", "system", "developer", "tool", "function"}


def keep_roles(state: State, roles: Sequence[str]) -> State:
    """A conversation is a list of turns with roles. It may be the state, or one of the state's fields."""
    if isinstance(state, Mapping):
        return {name: _kept_turns(value, roles) for name, value in state.items()}
    kept: State = _kept_turns(state, roles)
    return kept


def _kept_turns(turns: Any, roles: Sequence[str]) -> Any:
    if not isinstance(turns, list | tuple) or not (found := set(map(_role, turns)) - {""}):
        return turns
    wanted = {role.casefold() for role in roles}
    # A chat may have no user's turn yet. But where the names differ, all its text would be lost unnoticed.
    if not found & wanted and not found | wanted <= _USUAL_ROLES:
        raise InputError(
            f"`roles` keeps {', '.join(roles)}, but this conversation has only "
            f"{', '.join(sorted(found)[:_NAMED_ROLES])}. Add one of those to `roles`."
        )
    return [turn for turn in turns if _role(turn) in wanted]


def _role(turn: Any) -> str:
    role = next((turn[key] for key in ROLE_KEYS if key in turn), "") if isinstance(turn, Mapping) else ""
    if isinstance(role, Mapping):  # ChatGPT's export has {"author": {"role": "user"}}
        role = role.get("role", "")
    return str(role).strip().casefold()
