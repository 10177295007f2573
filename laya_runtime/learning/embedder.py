"""Turn states into vectors, with a small encoder on this runtime's own engines."""

import hashlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from laya_runtime import engines
from laya_runtime.checkpoints import hub
from laya_runtime.checkpoints.catalog import STARTER, STARTER_FOLDER
from laya_runtime.checkpoints.config import read_config, read_embedder_config
from laya_runtime.checkpoints.weights import EMBEDDINGS, Array, read_weights, shapes
from laya_runtime.engines import network
from laya_runtime.errors import CheckpointError, InferenceError
from laya_runtime.questions import State, state_text
from laya_runtime.routing.language import is_english
from laya_runtime.tokens.packing import Pack, Piece, split
from laya_runtime.tokens.tokenizer import Tokenizer

_SHARED_OPTIONS = ("engine", "dtype", "device", "threads", "token", "local_files_only")
_STATES_AT_ONCE = 256
_LANGUAGE_SAMPLE = 300
_LEAST_ENGLISH = 0.95


class Embedder:
    """Load `embed-english`, `embed-multilingual` or `starter`, downloading it if need be.

    `name` and `revision` together identify its vectors, so they belong in the key of any cache.
    An embedder is safe to use from several threads.
    """

    def __init__(
        self,
        name: str,
        *,
        revision: str | None = None,
        engine: str = "auto",
        dtype: str | None = None,
        device: str | None = None,
        threads: int | None = None,
        token: str | None = None,
        local_files_only: bool = False,
    ) -> None:
        folder = hub.locate_embedder(name, revision=revision, token=token, local_files_only=local_files_only)
        self.name = name
        self.revision = revision or current_revision(name)
        if name == STARTER:
            if self.revision != current_revision(name):
                raise CheckpointError(
                    f"The bundled starter is not revision {revision}, so what was learned with that one "
                    "must be learned again."
                )
            self._config = read_embedder_config(folder / "encoder/config.json", pooling="mean")
            checkpoint = read_weights(folder, read_config(folder))
            weights = {tensor: checkpoint[tensor] for tensor in shapes(self._config)}
            self._tokenizer = Tokenizer(folder)
        else:
            self._config = read_embedder_config(folder / "config.json", pooling="first")
            weights = read_weights(folder, self._config)
            self._tokenizer = Tokenizer(folder, subfolder="")
        self.width = self._config.hidden
        tuning = engines.Tuning(threads=threads)
        placement, self._engine = engines.start_embedder(
            engine, device, dtype, tuning, self._config, network.parameters(weights)
        )
        self.engine, self.device, self.dtype = placement.engine, placement.device, placement.dtype
        self._table = weights[EMBEDDINGS].map()

    @classmethod
    def like_checkpoint(cls, name: str, load_options: Mapping[str, Any], revision: str | None = None) -> Self:
        """Load an embedder with those of a checkpoint's load options that apply to it."""
        options = {key: load_options[key] for key in _SHARED_OPTIONS if load_options.get(key) is not None}
        return cls(name, revision=revision, **options)

    def embed(self, states: Sequence[State], pause: Callable[[], None] | None = None) -> Array:
        """Give a float32 vector of length 1 for each state, as [state, width].

        A long state is cut into equal pieces, and gets the mean of their vectors.
        `pause` is called between forward passes, so that a caller can run more urgent work, or raise to stop.
        """
        vectors = np.zeros((len(states), self.width), np.float32)
        for start in range(0, len(states), _STATES_AT_ONCE):
            by_state = [self._pieces(state) for state in states[start : start + _STATES_AT_ONCE]]
            firsts = [0, *accumulate(map(len, by_state[:-1]))]
            of_pieces = self._run([piece for pieces in by_state for piece in pieces], pause)
            vectors[start : start + len(by_state)] = np.add.reduceat(unit_length(of_pieces), firsts)
        return unit_length(vectors)

    def _pieces(self, state: State) -> list[Piece]:
        tokenizer = self._tokenizer
        ids = tokenizer.encode(state_text(state))
        count = max(1, math.ceil(len(ids) / (self._config.max_len - 2)))
        bounds = [len(ids) * n // count for n in range(count + 1)]
        return [Piece((tokenizer.cls, *ids[start:stop], tokenizer.sep)) for start, stop in pairwise(bounds)]

    def _run(self, pieces: list[Piece], pause: Callable[[], None] | None) -> Array:
        def packs() -> Iterator[Pack]:
            for run in split(pieces, len(pieces), self._engine.pack_tokens):
                if pause:
                    pause()
                yield Pack.of_pieces(run, self._table)

        vectors = np.concatenate(list(self._engine.run(packs())))
        if not np.isfinite(vectors).all():
            advice = "Try dtype float32." if self.dtype == "float16" else "Its weights may be damaged."
            raise InferenceError(f"{self.name} gave non-finite output in {self.dtype}. {advice}")
        return vectors


def default_embedder(states: Sequence[State]) -> str:
    """Name the published embedder that suits the states' languages, going by an even sample of them."""
    sample = states[:: max(1, len(states) // _LANGUAGE_SAMPLE)]
    english = sum(map(is_english, sample))
    return "embed-english" if english >= _LEAST_ENGLISH * len(sample) else "embed-multilingual"


@cache
def current_revision(name: str) -> str:
    """Give an embedder's pinned commit. The starter has none, so the digest of its weights stands for one."""
    if name != STARTER:
        return hub.embedder_source(name).revision
    with (STARTER_FOLDER / "model.safetensors").open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:40]


def unit_length(vectors: Array) -> Array:
    """Scale each row to length 1. A row of zeros stays as it is."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))
