"""The errors this project raises on purpose. Each message names the cause and the way out."""

from collections.abc import Mapping
from typing import Any


class LayaError(Exception):
    """Anything a person can put right: the apps show it without a traceback."""


class InputError(LayaError, ValueError):
    """A state, question, option or file that cannot be used as given."""


class Unclear(InputError):
    """A setting cannot be guessed safely. A command's message names the flag, and a screen asks the user."""

    setting: str
    """The name of the setting that the user must choose. Its flag has the same name."""
    question: str

    def __init__(self, problem: str, advice: str, choices: Mapping[str, Any]) -> None:
        super().__init__(f"{problem} {advice}")
        self.problem = problem
        self.choices = choices
        """The value that the setting gets for each choice that the user is offered."""


class UnknownOption(InputError, TypeError):
    """A keyword argument that neither this function nor those that it calls would accept."""


class CheckpointError(LayaError, ValueError):
    """A checkpoint that is missing, damaged or of a kind this runtime cannot run."""


class DownloadError(LayaError, OSError):
    """A checkpoint that could not be fetched from the Hub."""


class ServerError(LayaError):
    """A server that could not be reached, turned a request down, or sent a reply that cannot be used."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        """The HTTP status, if the server gave one."""


class InferenceError(LayaError, RuntimeError):
    """A forward pass that failed or gave non-finite numbers."""
