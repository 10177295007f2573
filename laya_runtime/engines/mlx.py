"""The network's operations on MLX: Apple silicon, NVIDIA and, slowly, any CPU."""

import math
import os
from collections.abc import Sequence
from functools import partial

import mlx.core as mx
import numpy as np

from laya_runtime import network
from laya_runtime.config import Config
from laya_runtime.engines import Backend, mlx_thread
from laya_runtime.errors import InferenceError
from laya_runtime.network import Inputs
from laya_runtime.weights import Array, Weights

# Otherwise float32 products on CUDA and M5 keep only ten bits. MLX reads this at its first product.
os.environ.setdefault("MLX_ENABLE_TF32", "0")


def has_gpu() -> bool:
    return mlx_thread.call(lambda: mx.default_device() == mx.gpu)


def gpu_name() -> str:
    return str(mlx_thread.call(lambda: mx.device_info(mx.gpu)["device_name"]))


class MlxOps:
    def __init__(self, parameters: Weights, dtype: mx.Dtype) -> None:
        self._held: dict[str, mx.array] = {}
        for name, tensor in parameters.items():
            self._held[name] = mx.array(tensor.read()).astype(dtype)
            mx.eval(self._held[name])

    def linear(self, x: mx.array, name: str, residual: mx.array | None = None) -> mx.array:
        weight, addend = self._held[f"{name}.weight"].T, self._held.get(f"{name}.bias")
        if residual is not None:
            addend = residual if addend is None else residual + addend
        return x @ weight if addend is None else mx.addmm(addend, x, weight)

    def norm(self, x: mx.array, name: str, eps: float) -> mx.array:
        return mx.fast.layer_norm(x, self._held[f"{name}.weight"], self._held.get(f"{name}.bias"), eps)

    def add_embedding(self, x: mx.array, name: str, ids: mx.array) -> mx.array:
        return x + self._held[f"{name}.weight"][ids]

    def gather(self, x: mx.array, indices: mx.array) -> mx.array:
        return x[indices]

    def pad(self, x: mx.array, columns: int) -> mx.array:
        return mx.pad(x, [(0, 0), (0, columns)])

    def gelu(self, x: mx.array) -> mx.array:
        # `mlx.nn.gelu` is always compiled, which on a CPU needs a C++ compiler.
        return 0.5 * x * (1 + mx.erf(x * math.sqrt(0.5)))

    def relu(self, x: mx.array) -> mx.array:
        return mx.maximum(x, 0)

    def geglu(self, x: mx.array) -> mx.array:
        value, gate = mx.split(x, 2, axis=-1)
        return self.gelu(value) * gate

    def mask(
        self, query_rows: mx.array, key_rows: mx.array, positions: mx.array, window: int | None
    ) -> mx.array:
        visible = mx.equal(query_rows[:, None], key_rows)
        return visible if window is None else visible & (mx.abs(positions[:, None] - positions) <= window)

    def split_heads(self, x: mx.array, parts: int, heads: int) -> list[mx.array]:
        return list(mx.split(_by_head(x, parts * heads), parts, axis=1))

    def rope(self, qkv: mx.array, heads: int, base: float, positions: mx.array) -> list[mx.array]:
        # Attention sees only distances, so positions may run on across a pack's rows.
        qk, v = mx.split(_by_head(qkv, 3 * heads), [2 * heads], axis=1)
        qk = mx.fast.rope(qk, qk.shape[-1], traditional=False, base=base, scale=1.0, offset=0)
        return [*mx.split(qk, 2, axis=1), v]

    def attention(
        self, queries: mx.array, keys: mx.array, values: mx.array, heads: int, mask: mx.array
    ) -> mx.array:
        scale = queries.shape[-1] ** -0.5
        mixed = mx.fast.scaled_dot_product_attention(queries, keys, values, scale=scale, mask=mask)
        return mixed.transpose(0, 2, 1, 3).reshape(queries.shape[2], -1)


def _by_head(x: mx.array, heads: int) -> mx.array:
    return x.reshape(1, x.shape[0], heads, -1).transpose(0, 2, 1, 3)


def _forward(
    ops: MlxOps, config: Config, dtype: mx.Dtype, embeddings: mx.array, *indices: mx.array
) -> list[mx.array]:
    outputs = network.forward(ops, config, Inputs(embeddings.astype(dtype), *indices))
    return [output.astype(mx.float32) for output in outputs]


def _padded(pack: Inputs[Array], multiple: int) -> Inputs[Array]:
    """Filler tokens form a row of their own, which nothing reads."""
    filler = -len(pack.rows) % multiple
    return Inputs(
        embeddings=np.pad(pack.embeddings, ((0, filler), (0, 0))),
        rows=np.pad(pack.rows, (0, filler), constant_values=-1),
        positions=np.pad(pack.positions, (0, filler)),
        types=np.pad(pack.types, (0, filler)),
        reads=np.pad(pack.reads, (0, -len(pack.reads) % multiple)),
    )


class MlxEngine:
    def __init__(
        self,
        backend: Backend,
        config: Config,
        parameters: Weights,
        *,
        compile: bool,
        pad_to_multiple: int | None,
    ) -> None:
        dtype: mx.Dtype = getattr(mx, backend.dtype)
        self._device = mx.Device(mx.gpu if backend.device == "gpu" else mx.cpu)
        self._multiple = pad_to_multiple
        # Running positions lose precision, and attention is quadratic in the pack.
        self.pack_tokens = 1024 if backend.device == "gpu" else 256
        self.weight_bytes = dtype.size * sum(tensor.size for tensor in parameters.values())

        def load() -> MlxOps:
            with mx.stream(self._device):
                return MlxOps(parameters, dtype)

        forward = partial(_forward, mlx_thread.call(load), config, dtype)
        self._forward = mx.compile(forward) if compile else forward

    def run(self, packs: Sequence[Inputs[Array]]) -> list[tuple[Array, Array]]:
        if self._multiple:
            packs = [_padded(pack, self._multiple) for pack in packs]
        try:
            return mlx_thread.call(lambda: [self._run(pack) for pack in packs])
        except RuntimeError as error:
            raise InferenceError(f"MLX failed: {error}") from error

    def _run(self, pack: Inputs[Array]) -> tuple[Array, Array]:
        with mx.stream(self._device):
            logits, actions = self._forward(*map(mx.array, pack))
            mx.eval(logits, actions)
        return np.array(logits), np.array(actions)
