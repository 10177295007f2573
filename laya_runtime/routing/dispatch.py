"""Answer states under a workbench file's settings: route each, group them by backend, keep their order."""

from __future__ import annotations

import hashlib
import os
import re
import threading
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from laya_runtime.answer import Answer, Result, first_asked, result
from laya_runtime.asking import ask
from laya_runtime.backends.backend import Backend, Meter, RequestOptions
from laya_runtime.backends.http.remote import Remote
from laya_runtime.backends.memory import OutputMemory
from laya_runtime.errors import DownloadError
from laya_runtime.kinds import Question
from laya_runtime.questions import State, state_text
from laya_runtime.routing.decision import RouteDecision
from laya_runtime.routing.router import Router
from laya_runtime.specification.fitted import foreign_note
from laya_runtime.specification.settings import Settings

if TYPE_CHECKING:
    from laya_runtime.checkpoints.weights import Array
    from laya_runtime.learning.embedder import Embedder

BATCH_STATES = 128
"""A long job is answered this many states at a time, which fills the packs and bounds the memory."""
_JEV_MODEL = re.compile(r"(~?typesafe(-ai)?/)?jev([-_.:].*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Outcome:
    """The answers about one state."""

    decision: RouteDecision
    model: str
    """The model that answered. In an app it may stand in for the routed one, and a server names its own."""
    answers: Sequence[Answer]
    without_probabilities: Sequence[Answer] = field(default=(), kw_only=True)
    """Those that a server refused, or answered without probabilities. They are not among `answers`."""
    remote: Remote | None = field(default=None, kw_only=True)

    @property
    def asked_model(self) -> str:
        """The name under which the same model can be asked again."""
        return self.decision.model if self.remote else self.model

    @property
    def all_answers(self) -> list[Answer]:
        return [*self.answers, *self.without_probabilities]

    def as_json(self) -> Result:
        if self.remote is None:
            return result(self.answers) | {"routing": self.decision}
        routing = self.decision | {"model": self.model, "endpoint": self.remote.endpoint.url}
        return result(self.all_answers) | {"routing": routing}


class Dispatcher:
    """It is safe to use from several threads. `load_options` go to `laya_runtime.load`."""

    remembers_a_server = False
    """The model behind a server may change, so a program that runs for long must ask it every time."""

    def __init__(self, endpoint: str | None = None, **load_options: Any) -> None:
        self.router = Router(**load_options)
        self.remote = None if endpoint is None else Remote.at(endpoint)
        """The server that answers in place of this machine."""
        self._memories: WeakKeyDictionary[Backend, OutputMemory] = WeakKeyDictionary()
        self._load_options = load_options
        self._embedders: dict[tuple[str, str], Embedder] = {}
        self._embedders_lock = threading.Lock()
        self._vectors = OutputMemory()
        if self.remote and self.remote.endpoint.warning:
            warnings.warn(self.remote.endpoint.warning, stacklevel=3)

    def route(self, settings: Settings, state: State, question_ids: Iterable[Any]) -> RouteDecision:
        if self.remote and (name := self.remote.model_for(settings.model)):
            return RouteDecision(name, None, "model", f"the model is set to {name}", None, None)
        model = settings.model
        if model and _JEV_MODEL.fullmatch(model) and not os.path.isdir(model):  # noqa: PTH112 (is_dir can raise)
            warnings.warn(
                f"{model} names a Jev model, not a Laya checkpoint, so the request is routed.", stacklevel=2
            )
            model = None
        ladder = _ladder(settings.auto_task_detection)
        return ladder.route(
            settings.as_read(state), dict.fromkeys(question_ids), model, settings.task, settings.lang
        )

    def answering_model(self, decision: RouteDecision) -> str:
        return decision.model

    def backend(self, name: str) -> Backend:
        return self.remote.backend(name) if self.remote else self.router.load(name)

    def embedder(self, name: str, revision: str | None = None) -> Embedder:
        """Load an embedder once, downloading it if need be. It runs on this machine even under a server."""
        from laya_runtime.learning.embedder import Embedder, current_revision

        with self._embedders_lock:
            key = name, revision or current_revision(name)
            if key not in self._embedders:
                self._embedders[key] = Embedder.like_checkpoint(name, self._load_options, revision)
            return self._embedders[key]

    def vectors(
        self, embedder: Embedder, states: Sequence[State], pause: Callable[[], None] | None = None
    ) -> Array:
        """Embed the states, but for those that were embedded lately."""
        import numpy as np

        texts = (state_text(state).encode("utf-8", "surrogatepass") for state in states)
        keys = [(embedder.name, embedder.revision, hashlib.sha256(text).digest()) for text in texts]
        found = self._vectors.recall(keys, states, lambda missing: list(embedder.embed(missing, pause)))
        return np.array(found, np.float32).reshape(len(states), embedder.width)

    def ask(
        self,
        model: str,
        settings: Settings,
        states: Sequence[State],
        questions: Sequence[Question],
        pause: Callable[[], None] | None = None,
        meter: Meter | None = None,
    ) -> list[list[Answer]]:
        """Ask one model, with no routing or learning. A server's answers may lack probabilities."""
        backend, memory = self.backend(model), None
        if self.remote is None or self.remembers_a_server:
            memory = self._memories.setdefault(backend, OutputMemory())
        started, options = time.perf_counter(), RequestOptions(memory=memory, pause=pause, meter=meter)
        answered = list(ask(backend, states, questions, settings, options))
        if meter:
            meter.total_ms += 1e3 * (time.perf_counter() - started)
        if self.remote is None:
            return answered
        return [[_under_own_name(answer, settings) for answer in answers] for answers in answered]

    def outcome(self, decision: RouteDecision, model: str, answers: Sequence[Answer]) -> Outcome:
        """What `model` was asked about one state, with the answers that lack probabilities set apart."""
        if self.remote and answers and (served := first_asked(answers).served):
            model = served[0].model
        for answer in answers:
            if answer.policy.fitted_on:
                warnings.warn(foreign_note(answer.id, answer.policy.fitted_on, model), stacklevel=2)
        if self.remote is None:
            return Outcome(decision, model, answers)
        return Outcome(
            decision,
            model,
            [answer for answer in answers if not answer.lacks_probabilities],
            without_probabilities=[answer for answer in answers if answer.lacks_probabilities],
            remote=self.remote,
        )

    def outcomes(
        self,
        settings: Settings,
        states: Sequence[State],
        questions: Sequence[Question],
        pause: Callable[[], None] | None = None,
        *,
        all_ids: Iterable[Any] | None = None,
        meter: Meter | None = None,
        left_out: bool = False,
    ) -> list[Outcome]:
        """When only some of a file's questions are asked, give `all_ids`: a workflow is known by its ids.

        Whatever measures a learned file must set `left_out`. A state that was learned from is then answered
        as if neither it nor its duplicates had been labelled.
        """
        ids = [question.id for question in questions] if all_ids is None else list(all_ids)
        decisions = [self.route(settings, state, ids) for state in states]
        routes = {decision.model: decision for decision in decisions}
        answering = {route: self.answering_model(decision) for route, decision in routes.items()}
        by_model = defaultdict(list)
        for index, decision in enumerate(decisions):
            by_model[answering[decision.model]].append(index)

        found = {}
        for model, indices in by_model.items():
            some = [states[index] for index in indices]
            answered = self.answer(model, settings, some, questions, pause, meter, left_out=left_out)
            for index, answers in zip(indices, answered, strict=True):
                found[index] = self.outcome(decisions[index], model, answers)
        return [found[index] for index in range(len(states))]

    def answer(
        self,
        model: str,
        settings: Settings,
        states: Sequence[State],
        questions: Sequence[Question],
        pause: Callable[[], None] | None = None,
        meter: Meter | None = None,
        *,
        left_out: bool = False,
    ) -> list[list[Answer]]:
        """Answer as the file ships, without routing: from what it has learned, and by asking one model."""
        if settings.learned is None:
            return self.ask(model, settings, states, questions, pause, meter)
        from laya_runtime.learning.answering import ask_with_learning

        states = [settings.as_read(state) for state in states]

        def embed(name: str, revision: str) -> Array:
            try:
                embedder = self.embedder(name, revision)
            except DownloadError as error:
                raise DownloadError(f"{error} To change the embedder, learn the questions again.") from error
            started = time.perf_counter()
            vectors = self.vectors(embedder, states, pause)
            if meter:
                meter.total_ms += 1e3 * (time.perf_counter() - started)
            return vectors

        ask = partial(self.ask, model, settings, pause=pause, meter=meter)
        return ask_with_learning(model, settings, states, questions, ask=ask, embed=embed, left_out=left_out)


def _under_own_name(answer: Answer, settings: Settings) -> Answer:
    """Use the temperatures of the model that answered. An answer with no probabilities takes no bias."""
    policy = settings.policy(answer.question, answer.served[0].model)
    if answer.lacks_probabilities:
        policy = replace(policy, bias=None, temperature=None)
    return Answer.of(answer.question, answer.merged, policy)


@cache
def _ladder(auto_task_detection: bool) -> Router:
    """This router only decides. It never loads a model."""
    return Router(auto_task_detection=auto_task_detection)
