"""Keep replies on disk, so that a stopped run resumes and a reopened table fills at once.

A key is a digest of the checkpoint's content and the exact request, and a value is a few numbers, so no text
is kept. The format's version is in the file's name.
"""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, cast
from weakref import WeakKeyDictionary

from laya_runtime.backends.backend import (
    SERVER,
    Backend,
    Budgets,
    Collision,
    Reading,
    Reply,
    Request,
    RequestOptions,
    Served,
)
from laya_runtime.checkpoints.config import Temperature
from laya_runtime.kinds import Question
from laya_runtime.questions import State, state_text
from laya_tui.answering.models import Models
from laya_tui.storage.key_value import KeyValueFile
from laya_tui.storage.vector_cache import cached_vectors
from laya_tui.terminal import home, preferences

if TYPE_CHECKING:
    from laya_runtime.backends.http.backend import HttpBackend
    from laya_runtime.tokens.prompt import Prompter

FILE_NAME = "answers-v1.sqlite"
MAX_BYTES = 100_000_000
_SAVE_SECONDS = 1.0
_FIRST_STEP = 2
_LEAST_SERVER_STEP = 128  # a server is slow to reach, and is given several calls at once
_CHECKPOINT_FILES = ("model.safetensors", "*.json", "encoder/*.json", "tokenizer/*.json")


def with_cache(models: Models) -> Models:
    """Wrap the models so that they look in the cache first. A cached reply has no `token_row`."""
    return models.through(AnswerCache().around, cached_vectors if preferences.keeps("history") else None)


class AnswerCache:
    def __init__(self) -> None:
        self._file = KeyValueFile(home.folder() / "answers" / FILE_NAME, MAX_BYTES)
        self._identities: WeakKeyDictionary[Backend, str | None] = WeakKeyDictionary()
        self._step = _FIRST_STEP
        """The number of requests that are asked between two saves."""

    def around(self, backend: Backend) -> Backend:
        if not preferences.keeps("history"):
            return backend
        if backend.engine == SERVER:
            return _CachedBackend(backend, self)
        if backend not in self._identities:
            self._identities[backend] = self._identity(backend)
            self._step = _FIRST_STEP
        return _CachedBackend(backend, self) if self._identities[backend] else backend

    def ask(
        self, backend: Backend, requests: Sequence[Request], budgets: Budgets, options: RequestOptions
    ) -> list[Reply]:
        if backend not in self._identities:  # a server's takes a request, which must be able to pause
            self._identities[backend] = cast("HttpBackend", backend).fingerprint(options.pause)
        keys = list(_keys(f"{self._identities[backend]} {tuple(budgets)}", requests))
        known = self._file.get(keys)
        replies = {at: _unpack(requests[at], known[key]) for at, key in enumerate(keys) if key in known}
        missing = [at for at in range(len(requests)) if at not in replies]
        while missing:
            size = max(self._step, _LEAST_SERVER_STEP) if backend.engine == SERVER else self._step
            step, missing = missing[:size], missing[size:]
            started = time.monotonic()
            fresh = list(backend.ask([requests[at] for at in step], budgets, options))
            self._step = int(_SAVE_SECONDS * len(step) / max(time.monotonic() - started, 1e-3)) + 1
            self._file.put(
                {keys[at]: _pack(reply) for at, reply in zip(step, fresh, strict=True) if _lasts(reply)}
            )
            replies.update(zip(step, fresh, strict=True))
            if missing and options.pause:
                options.pause()
        return [replies[at] for at in range(len(requests))]

    def _identity(self, backend: Backend) -> str | None:
        """Describe everything about a backend that decides its replies, or return None if that is unknown."""
        from laya_runtime.backends.local import LocalBackend

        if not isinstance(backend, LocalBackend):
            return f"{backend.name} {backend.engine} {backend.dtype}"
        files = sorted(path for pattern in _CHECKPOINT_FILES for path in backend.folder.glob(pattern))
        try:
            digests = [self._content_digest(path) for path in files]
            if not files or any(path.stat().st_ctime > backend.loaded_at for path in files):
                return None  # what is on the disk now is not what was loaded
        except OSError:
            return None
        return f"{digests} {backend.engine} {backend.device} {backend.dtype} {backend.quantize}"

    def _content_digest(self, path: Path) -> str:
        """Hash a file's content. Weights take seconds to read, so the hash is kept until the file changes."""
        found = path.stat()
        key = _digest(f"{path.resolve()} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}")
        digest = self._file.get([key]).get(key)
        if digest is None:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").digest()
            self._file.put({key: digest})
        return digest.hex()


class _CachedBackend:
    """A backend behind the cache. Each use makes a new one, so that it keeps no unloaded model in memory."""

    def __init__(self, backend: Backend, cache: AnswerCache) -> None:
        self._backend, self._cache = backend, cache
        self.name, self.engine, self.dtype = backend.name, backend.engine, backend.dtype
        self.prompter: Prompter | None = backend.prompter

    def ask(self, requests: Sequence[Request], budgets: Budgets, options: RequestOptions) -> list[Reply]:
        return self._cache.ask(self._backend, requests, budgets, options)

    def count_tokens(self, state: State) -> int:
        return self._backend.count_tokens(state)

    def room_for_state(self, question: Question, budgets: Budgets, *, full_head: bool = False) -> int:
        return self._backend.room_for_state(question, budgets, full_head=full_head)


def _keys(prefix: str, requests: Sequence[Request]) -> Iterator[bytes]:
    """The state's kind counts as well as its text, since a conversation is cut from the other end."""
    question, asked = None, ""
    for request in requests:
        if request.question is not question:
            question = request.question
            options = [(option.label, option.text) for option in question.options]
            asked = json.dumps([question.type, question.instructions, options, question.order])
        yield _digest(f"{prefix} {asked} {type(request.state).__name__} {state_text(request.state)}")


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:16]


def _lasts(reply: Reply) -> bool:
    """Say whether a reply is worth caching. A refusal is not, as the server may answer next time."""
    return reply.served is None or reply.served.refusal is None


def _pack(reply: Reply) -> bytes:
    """A server's reply has a fifth value. It holds no cost, as nothing is paid when it is used again."""
    values = [list(reply.logits), astuple(reply.temperature), reply.reading, reply.act_probability]
    if reply.served:
        values.append(reply.served._replace(cost=None))
    return json.dumps(values).encode()


def _unpack(request: Request, packed: bytes) -> Reply:
    logits, temperature, reading, act_probability, *served = json.loads(packed)
    read = Reading(*reading)
    if read.collision:
        read = read._replace(collision=Collision(*read.collision))
    return Reply(
        request,
        logits,
        Temperature(*temperature),
        read,
        act_probability,
        served=Served(*served[0]) if served else None,
    )
