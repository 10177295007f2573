"""Which model answers in an app."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakKeyDictionary

from laya_runtime.backends.backend import SERVER, Backend
from laya_runtime.backends.http.remote import Remote
from laya_runtime.checkpoints import hub
from laya_runtime.checkpoints.catalog import EMBEDDERS
from laya_runtime.errors import CheckpointError
from laya_runtime.questions import State
from laya_runtime.routing.decision import RouteDecision
from laya_runtime.routing.dispatch import Dispatcher
from laya_tui.answering.consent import Consent

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from laya_runtime.learning.embedder import Embedder

    Embed = Callable[[Embedder, Sequence[State], Callable[[], None] | None], NDArray[Any]]


class Models(Dispatcher):
    """When `interactive`, nothing is downloaded unasked, and a missing routed checkpoint has a stand-in.

    Nothing goes to another machine without `consent`, either. Otherwise it behaves as the library does.
    """

    remembers_a_server = True

    def __init__(self, *, interactive: bool, **load_options: Any) -> None:
        super().__init__(**load_options)
        self._interactive = interactive
        self.consent = Consent()
        """Every copy of these models shares it."""
        self._wrap: Callable[[Backend], Backend] | None = None
        self._embed: Embed | None = None

    def through(self, wrap: Callable[[Backend], Backend], embed: Embed | None = None) -> Self:
        """The same loaded models. Each backend goes through `wrap`, and vectors come from `embed`."""
        wrapped = copy(self)
        wrapped._wrap, wrapped._embed = wrap, embed
        return wrapped

    def using(self, remote: Remote | None) -> Self:
        """The same loaded models, but with this server answering, or with this machine if there is none."""
        other = copy(self)
        other.remote = remote
        return other

    def afresh(self) -> Self:
        """The same loaded models, with nothing that they have answered so far remembered."""
        other = copy(self)
        other._wrap, other._embed, other._memories = None, None, WeakKeyDictionary()
        return other

    @property
    def leaves_this_machine(self) -> bool:
        return self.remote is not None and not self.remote.endpoint.on_this_machine

    def forget_server(self) -> None:
        """Drop what servers have answered, as another model may answer under the same name by now."""
        for backend in [each for each in self._memories if each.engine == SERVER]:
            del self._memories[backend]

    def choose(self, decision: RouteDecision) -> tuple[str, str | None]:
        """The checkpoint that will answer, and a notice when it is not the routed one."""
        if self.remote:
            return decision.model, None
        if self._interactive and decision.rule != "model" and decision.model not in self.router.resident:
            return hub.stand_in(decision.model)
        return decision.model, None

    def answering_model(self, decision: RouteDecision) -> str:
        return self.choose(decision)[0]

    def backend(self, name: str) -> Backend:
        if self._interactive and self.remote:
            self.consent.check(self.remote.endpoint)
        needs_checkpoint = self._interactive and not self.remote and name not in self.router.resident
        if needs_checkpoint and not hub.cached(name):
            raise CheckpointError(
                f"{name} is not downloaded. Get it in the router (F4), or: laya-tui pull {name}"
            )
        backend = super().backend(name)
        return self._wrap(backend) if self._wrap else backend

    def embedder(self, name: str, revision: str | None = None) -> Embedder:
        if self._interactive and name in EMBEDDERS and not hub.cached(name, revision=revision):
            raise CheckpointError(f"The embedder {name} is not downloaded. Get it with: laya-tui pull {name}")
        return super().embedder(name, revision)

    def vectors(
        self, embedder: Embedder, states: Sequence[State], pause: Callable[[], None] | None = None
    ) -> NDArray[Any]:
        return (self._embed or super().vectors)(embedder, states, pause)
