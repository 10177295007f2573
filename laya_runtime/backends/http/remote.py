"""The choice of a server to answer. Making one sends nothing, and does not import the HTTP library."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from laya_runtime.backends.http.endpoint import Endpoint

if TYPE_CHECKING:
    from laya_runtime.backends.http.backend import HttpBackend
    from laya_runtime.backends.http.server import Server

_DEFAULT_MODELS = {"api.typesafe.ai": "jev-latest"}


@dataclass(frozen=True)
class Remote:
    endpoint: Endpoint
    model: str | None = None
    """The user's choice among the server's models, which goes before a file's."""
    _backends: dict[str, HttpBackend] = field(default_factory=dict, init=False, compare=False, repr=False)

    @classmethod
    def at(cls, url: str, model: str | None = None) -> Remote:
        return cls(Endpoint.parse(url), model)

    def model_for(self, file_model: str | None) -> str | None:
        """The name to ask for. With none, each state is routed here, as it would be for a local answer."""
        return self.model or file_model or _DEFAULT_MODELS.get(self.endpoint.host)

    @cached_property
    def server(self) -> Server:
        from laya_runtime.backends.http.server import Server

        return Server(self.endpoint)

    def backend(self, name: str) -> HttpBackend:
        from laya_runtime.backends.http.backend import HttpBackend

        return self._backends.setdefault(name, HttpBackend(self.server, name))
