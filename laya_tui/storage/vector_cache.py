"""Keep the embedders' vectors on disk, so that each row is embedded once. A key is a digest of the state."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from laya_runtime.questions import State, state_text
from laya_tui.storage.key_value import KeyValueFile
from laya_tui.terminal import home

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from laya_runtime.learning.embedder import Embedder

FILE_NAME = "vectors-v1.sqlite"
MAX_BYTES = 500_000_000
_ROWS_BETWEEN_SAVES = 256


def cached_vectors(
    embedder: Embedder, states: Sequence[State], pause: Callable[[], None] | None
) -> NDArray[Any]:
    file = KeyValueFile(home.folder() / "answers" / FILE_NAME, MAX_BYTES)
    prefix = f"{embedder.name} {embedder.revision} {embedder.dtype} "
    vectors = np.empty((len(states), embedder.width), np.float32)
    for start in range(0, len(states), _ROWS_BETWEEN_SAVES):
        some = states[start : start + _ROWS_BETWEEN_SAVES]
        keys = [
            hashlib.sha256((prefix + state_text(each)).encode(errors="surrogatepass")).digest()[:16]
            for each in some
        ]
        known = file.get(keys)
        if missing := {key: state for key, state in zip(keys, some, strict=True) if key not in known}:
            fresh = dict(
                zip(
                    missing,
                    map(np.ndarray.tobytes, embedder.embed(list(missing.values()), pause)),
                    strict=True,
                )
            )
            file.put(fresh)
            known |= fresh
        vectors[start : start + len(some)] = [np.frombuffer(known[key], np.float32) for key in keys]
        if pause:
            pause()
    return vectors
