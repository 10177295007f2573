"""The rule for sending the workbench's text to another machine: the user agrees again whenever text arrives.

`Models.backend` checks it, and every answer in the app passes there, so no screen has to.
"""

from contextlib import suppress
from pathlib import Path

from laya_runtime.backends.http.endpoint import Endpoint
from laya_runtime.errors import InputError, LayaError
from laya_runtime.questions import State
from laya_tui.document.document import Document

# Quick typing, or an input method, brings a few keys at once. A terminal may send a paste as keys too.
_MOST_KEYS_AT_ONCE = 10


class NotAgreed(LayaError):
    """The user has not agreed to send the open text to this server."""


class Consent:
    def __init__(self) -> None:
        self.arrivals = 0
        """How often text has arrived. An agreement holds only until this changes."""
        self._agreed_at: dict[Endpoint, int] = {}
        self._named_data_set: Path | None = None

    def allows(self, endpoint: Endpoint) -> bool:
        return endpoint.on_this_machine or self._agreed_at.get(endpoint) == self.arrivals

    def check(self, endpoint: Endpoint) -> None:
        if not self.allows(endpoint):
            raise NotAgreed(f"This text has not been sent to {endpoint}. Press ctrl+r to send it.")

    def give(self, endpoint: Endpoint, *, as_of: int | None = None) -> None:
        """`as_of` is `arrivals` when the user was asked, as a table may load while the dialog is open."""
        self._agreed_at[endpoint] = self.arrivals if as_of is None else as_of

    def give_for_command(self, endpoint: Endpoint, data_set: Path | None) -> None:
        """A command that names a server and a data set has agreed to that set, which opens a moment later."""
        self.give(endpoint)
        self._named_data_set = data_set and data_set.absolute()

    def text_arrived(self) -> None:
        self.arrivals += 1

    def table_opened(self, path: Path) -> None:
        named, self._named_data_set = self._named_data_set, None
        if path.absolute() != named:
            self.text_arrived()

    def edited(self, before: Document, after: Document, keys_typed: int = 0) -> None:
        """Typing, and moving text between the state and the cases, bring nothing new."""
        characters_allowed = max(1, min(keys_typed, _MOST_KEYS_AT_ONCE))
        if _brings_a_case(before, after) or _brings_a_state(before, after, characters_allowed):
            self.text_arrived()


def _brings_a_case(before: Document, after: Document) -> bool:
    return after.cases != before.cases and not all(_holds(before, case.state) for case in after.cases)


def _brings_a_state(before: Document, after: Document, characters_allowed: int) -> bool:
    if len(_inserted(before.state_text, after.state_text)) <= characters_allowed:
        return False
    try:
        return not _holds(before, after.state)
    except InputError:  # It is broken JSON now, but one key may mend it.
        return True


def _holds(document: Document, state: State) -> bool:
    with suppress(InputError):
        if state == document.state:
            return True
    return any(state == case.state for case in document.cases)


def _inserted(old: str, new: str) -> str:
    """The new text between the start and the end that both share, without an indent that an editor added."""
    if new == old:
        return ""
    start = _shared_length(old, new)
    end = _shared_length(old[start:][::-1], new[start:][::-1])
    return new[start : len(new) - end].strip()


def _shared_length(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
