"""Send each request to the checkpoint that suits it, and keep the recently used ones loaded."""

from __future__ import annotations

import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from laya_runtime.checkpoints import catalog, digests
from laya_runtime.errors import CheckpointError, InputError, UnknownOption
from laya_runtime.questions import plain
from laya_runtime.routing.decision import LanguageGuess, RouteDecision, decide

if TYPE_CHECKING:
    from laya_runtime.agent import Agent
    from laya_runtime.policy import MinConfidence

Location = str | os.PathLike[str]
# The keywords of `load`. They are listed because importing it would delay an app's first paint.
LOAD_OPTIONS = (
    "engine",
    "dtype",
    "device",
    "batch_size",
    "revision",
    "expected_sha256",
    "subfolder",
    "token",
    "local_files_only",
    "compile",
    "pad_to_multiple",
    "cache_prompts",
    "threads",
    "quantize",
)


class Router:
    """Route requests, and load checkpoints on first use. It is thread-safe, and never falls back.

    `models` maps a name to a folder, a Hub id or `(repo, subfolder)`: it replaces a published
    checkpoint or adds one. `load_options` go to `laya_runtime.load`.
    """

    def __init__(
        self,
        models: Mapping[str, Location | tuple[Location, str | None]] | None = None,
        *,
        max_loaded: int = 2,
        preload: bool = False,
        auto_task_detection: bool = False,
        default: str = "multilingual",
        lang_guess: LanguageGuess = None,
        **load_options: Any,
    ) -> None:
        if unknown := [name for name in load_options if name not in LOAD_OPTIONS]:
            raise UnknownOption(
                f"Unknown option {unknown[0]!r}. Those of `load` are {', '.join(LOAD_OPTIONS)}."
            )
        self.lang_guess = lang_guess
        self._sources: dict[str, tuple[str, str | None]] = {name: (name, None) for name in catalog.PUBLISHED}
        for name, source in (models or {}).items():
            location, subfolder = source if isinstance(source, tuple | list) else (source, None)
            self._sources[_spelling(name)] = (os.fspath(location), subfolder)
        self._load_options = load_options
        self._lock = threading.Lock()  # never held during a load
        self._agents: dict[str, Agent] = {}  # least recently used first
        self._loading: dict[str, Future[Agent]] = {}
        self.max_loaded = max(1, max_loaded)
        self.auto_task_detection = auto_task_detection
        self.default = self._resolve(default)
        if preload:
            self.preload()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.unload()

    def route(
        self,
        state: object,
        questions: Mapping[str, Any] | None = None,
        model: Location | None = None,
        task: str | None = None,
        lang: str | None = None,
        lang_guess: LanguageGuess = None,
    ) -> RouteDecision:
        """Choose a checkpoint without loading one."""
        if questions is not None and not isinstance(questions, Mapping):
            raise InputError(f"Questions must map ids to definitions, not be a {type(questions).__name__}.")
        return decide(
            state,
            questions or (),
            model=None if model is None else self._resolve(model),
            task=None if task is None or model is not None else self._resolve_task(task),
            lang=lang,
            guesses=(lang_guess, self.lang_guess),
            auto_task_detection=self.auto_task_detection,
            default=self.default,
            repo_of=self._repo,
        )

    def predict(
        self,
        state: Any,
        questions: Mapping[str, Any],
        model: Location | None = None,
        task: str | None = None,
        lang: str | None = None,
        max_len: int | None = None,
        head_max_len: int | None = None,
        *,
        lang_guess: LanguageGuess = None,
        min_confidence: MinConfidence = None,
    ) -> dict[str, Any]:
        """Return the routed checkpoint's result, with the decision under `routing`."""
        decision = self.route(state, questions, model, task, lang, lang_guess)
        options: dict[str, Any] = {"max_len": max_len, "head_max_len": head_max_len}
        if min_confidence is not None:  # an attached agent may not know this keyword
            options["min_confidence"] = min_confidence
        return {**self.load(decision.model).predict(state, questions, **options), "routing": decision}

    system_one = predict

    def predict_long(
        self,
        state: Any,
        questions: Mapping[str, Any],
        model: Location | None = None,
        task: str | None = None,
        lang: str | None = None,
        lang_guess: LanguageGuess = None,
        **long_options: Any,
    ) -> dict[str, Any]:
        decision = self.route(state, questions, model, task, lang, lang_guess)
        result = self.load(decision.model).predict_long(state, questions, **long_options)
        return {**result, "routing": decision}

    def route_batch(self, requests: Iterable[Mapping[str, Any]]) -> list[RouteDecision]:
        """Each request has `state` and `questions`, and may have the other arguments of `route`."""
        optional = ("model", "task", "lang", "lang_guess")
        return [
            self.route(request["state"], request["questions"], **{key: request.get(key) for key in optional})
            for request in _checked(requests)
        ]

    def predict_batch(
        self,
        requests: Iterable[Mapping[str, Any]],
        batch_size: int | None = None,
        *,
        min_confidence: MinConfidence = None,
        sort_by_length: bool = False,
    ) -> list[dict[str, Any]]:
        """Answer the requests in order. Each checkpoint loads once, and equal questions are batched."""
        listed = _checked(requests)
        decisions = self.route_batch(listed)
        groups: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index, request in enumerate(listed):
            alike = repr(plain([request.get(key) for key in ("questions", "max_len", "head_max_len")]))
            groups[decisions[index].model][alike].append(index)

        results: dict[int, dict[str, Any]] = {}
        for model, of_model in groups.items():
            for indices in of_model.values():
                first = listed[indices[0]]
                answered = self.load(model).predict_batch(
                    [listed[index]["state"] for index in indices],
                    first["questions"],
                    batch_size,
                    max_len=first.get("max_len"),
                    head_max_len=first.get("head_max_len"),
                    min_confidence=min_confidence,
                )
                results.update(zip(indices, answered, strict=True))
        return [{**results[index], "routing": decision} for index, decision in enumerate(decisions)]

    def load(self, name: Location) -> Agent:
        """Return the named agent, loading it if need be. Threads that ask at once share one load."""
        key = self._resolve(name)
        with self._lock:
            if key in self._agents:
                return self._keep(key, self._agents[key])
            awaited = self._loading.get(key)
            if awaited is None:
                ours = self._loading[key] = Future()
        if awaited is not None:
            return awaited.result()
        try:
            agent = self._read(key)
        except BaseException as error:  # even ctrl+c must release the threads that wait
            with self._lock:
                del self._loading[key]
            ours.set_exception(error)
            raise
        with self._lock:
            del self._loading[key]
            agent = self._keep(key, self._agents.get(key, agent))  # an agent attached during the load wins
        ours.set_result(agent)
        return agent

    def preload(self, names: Iterable[str] | None = None) -> Self:
        """Load these checkpoints (by default, all), raising `max_loaded` to hold them."""
        keys = [self._resolve(name) for name in (self._sources if names is None else names)]
        with self._lock:
            self.max_loaded = max(self.max_loaded, len({*keys, *self._agents}))
        for key in keys:
            self.load(key)
        return self

    def attach(self, name: str, agent: Agent) -> Agent:
        """Use an agent that is already loaded under this name, raising `max_loaded` to hold it."""
        key = _spelling(name)
        with self._lock:
            self.max_loaded = max(self.max_loaded, len({key, *self._agents}))
            return self._keep(key, agent)

    def unload(self, name: Location | None = None) -> None:
        """Let go of one checkpoint, or of all. A load in progress finishes first."""
        key = None if name is None else self._resolve(name)
        with self._lock:
            loads = [load for loading, load in self._loading.items() if key in (None, loading)]
        for load in loads:
            load.exception()
        with self._lock:
            self._agents = {kept: agent for kept, agent in self._agents.items() if key not in (None, kept)}

    @property
    def loaded(self) -> list[str]:
        """List the loaded checkpoints. The least recently used, which is unloaded next, comes first."""
        return list(self.resident)

    @property
    def resident(self) -> dict[str, Agent]:
        """Return the agents in the order of `loaded`. This neither reorders them nor waits for a load."""
        with self._lock:
            return dict(self._agents)

    def _keep(self, key: str, agent: Agent) -> Agent:
        self._agents.pop(key, None)
        self._agents[key] = agent
        while len(self._agents) > self.max_loaded:
            del self._agents[next(iter(self._agents))]
        return agent

    def _read(self, key: str) -> Agent:
        from laya_runtime.agent import load

        location, subfolder = self._sources.get(key, (key, None))
        options = dict(self._load_options)
        if subfolder:
            options["subfolder"] = subfolder
        if os.environ.get(digests.VARIABLE) and options.get("expected_sha256") is None:
            inside = None if subfolder else options.get("subfolder")
            options["expected_sha256"] = digests.from_environment(key, inside, self._sources)
        return load(location, **options)

    def _resolve(self, name: Location) -> str:
        given = os.fspath(name)
        key = _spelling(given)
        if isinstance(name, str) and (key in self._sources or key in self.resident or key == catalog.STARTER):
            return key
        if _is_path(given) or (given and os.path.isdir(given)):  # noqa: PTH112 (Path.is_dir can raise)
            return given if _is_path(given) else str(Path(given).absolute())
        names = ", ".join([*self._sources, catalog.STARTER])
        raise CheckpointError(
            f"There is no model called {given!r}. Use one of {names}, a folder or a Hub id."
        )

    def _resolve_task(self, task: str) -> str:
        key = _spelling(task)
        if key not in self._sources and key not in self.resident:
            raise InputError(f"There is no task called {task!r}. Use typed_decisions, or leave the task out.")
        return key

    def _repo(self, key: str) -> str:
        location, subfolder = self._sources.get(key, (key, None))
        if location in catalog.PUBLISHED:
            location = catalog.PUBLISHED[location].repo
        return f"{location}/{subfolder}" if subfolder else location


def _checked(requests: Iterable[Mapping[str, Any]]) -> Sequence[Mapping[str, Any]]:
    if isinstance(requests, str | bytes | Mapping):
        raise InputError("Give a list of requests, each a mapping with `state` and `questions`.")
    listed = list(requests)
    for index, request in enumerate(listed):
        if not isinstance(request, Mapping) or None in (request.get("state"), request.get("questions")):
            raise InputError(f"Request {index} must be a mapping with `state` and `questions`.")
    return listed


def _is_path(name: str) -> bool:
    return "/" in name or os.sep in name


def _spelling(name: str) -> str:
    """Names ignore letter case and have aliases; folders and Hub ids stay as they are."""
    return name if _is_path(name) else catalog.canonical(name) or name.strip().lower()
