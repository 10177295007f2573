"""Run the network on MLX: Apple silicon, NVIDIA and, slowly, any CPU."""

import os
from collections.abc import Sequence
from functools import partial

import mlx.core as mx
import numpy as np

from laya_runtime import network
from laya_runtime.config import Config
from laya_runtime.engines import Backend, Tuning, mlx_thread, quantizable
from laya_runtime.engines.mlx_ops import QUANTIZED_GROUP, CudaOps, MlxOps
from laya_runtime.errors import InferenceError
from laya_runtime.packing import Pack
from laya_runtime.weights import Array, Weights

# MLX reads these at its first operation. Without this, float32 products on CUDA and M5 keep only ten bits.
os.environ.setdefault("MLX_ENABLE_TF32", "0")

_SPARE_BYTES = 512 * 2**20


def has_gpu() -> bool:
    return mlx_thread.call(lambda: mx.default_device() == mx.gpu)


def gpu_name() -> str:
    return str(mlx_thread.call(lambda: mx.device_info(mx.gpu)["device_name"]))


def hold(parameters: Weights, dtype: mx.Dtype, quantize: bool) -> dict[str, mx.array]:
    held: dict[str, mx.array] = {}
    for name, tensor in parameters.items():
        arrays = [mx.array(tensor.read()).astype(dtype)]
        if quantize and quantizable(name, tensor):
            arrays = list(mx.quantize(arrays[0], QUANTIZED_GROUP, 8))
        mx.eval(arrays)
        held.update(zip((name, f"{name}.scales", f"{name}.offsets"), arrays, strict=False))
    return held


def bucket(count: int) -> int:
    """Round up to a multiple of 16, and to one of eight steps per doubling."""
    return count + -count % max(16, 1 << count.bit_length() >> 4)


class MlxEngine:
    def __init__(self, backend: Backend, config: Config, parameters: Weights, tuning: Tuning) -> None:
        dtype: mx.Dtype = getattr(mx, backend.dtype)
        self._on_gpu = backend.device == "gpu"
        self._device = mx.Device(mx.gpu if self._on_gpu else mx.cpu)
        self._multiple = tuning.pad_to_multiple
        self._shapes: set[tuple[int, int]] = set()
        self._latest_shapes: set[tuple[int, int]] = set()
        self.compiling = False

        def load() -> tuple[dict[str, mx.array], bool]:
            with mx.stream(self._device):
                return hold(parameters, dtype, tuning.quantize), self._on_gpu and CudaOps.suits(config, dtype)

        held, fused = mlx_thread.call(load)
        self.weight_bytes = sum(array.nbytes for array in held.values())
        # Under a mask, attention is quadratic in the pack, and running positions lose precision.
        self.pack_tokens = 4096 if fused else 512 if self._on_gpu else 256
        ops = partial(CudaOps if fused else MlxOps, held, on_gpu=self._on_gpu)

        def forward(embeddings: mx.array, indices: mx.array) -> mx.array:
            starts, stops, types, reads = mx.split(indices, [len(embeddings) * n for n in (1, 2, 3)])
            outputs = network.forward(ops(starts, stops), config, embeddings.astype(dtype), types, reads)
            return mx.concatenate(list(outputs), axis=1).astype(mx.float32)

        self._forward = mx.compile(forward) if tuning.compile else forward

    def run(self, packs: Sequence[Pack]) -> list[tuple[Array, Array]]:
        try:
            outputs = mlx_thread.call(partial(self._run, [self._padded(pack) for pack in packs]))
        except RuntimeError as error:
            raise InferenceError(f"MLX failed: {error}") from error
        return [(output[:, :1], output[:, 1:]) for output in outputs]

    def _padded(self, pack: Pack) -> tuple[Array, Array]:
        """The embeddings, and all the indices in one array: on CUDA each transfer costs a page fault.

        Filler tokens form a row of their own, which nothing reads.
        """
        used = tokens = len(pack.embeddings)
        reads = len(pack.reads)
        if self._multiple or self._on_gpu:
            tokens = used + -used % self._multiple if self._multiple else bucket(used)
            reads = max(16, 1 << (reads - 1).bit_length())
        embeddings = np.empty_like(pack.embeddings, shape=(tokens, pack.embeddings.shape[1]))
        embeddings[:used], embeddings[used:] = pack.embeddings, 0
        indices = np.zeros(3 * tokens + reads, np.int32)
        per_token = indices[: 3 * tokens].reshape(3, tokens)
        per_token[:, :used], per_token[:2, used:] = (pack.starts, pack.stops, pack.types), [[used], [tokens]]
        indices[3 * tokens :][: len(pack.reads)] = pack.reads
        return embeddings, indices

    def _run(self, inputs: list[tuple[Array, Array]]) -> list[Array]:
        shapes = {(len(embeddings), len(indices)) for embeddings, indices in inputs}
        # MLX keeps freed buffers for arrays of the same size, so every new length would add its own.
        if shapes != self._latest_shapes and mx.get_cache_memory() > _SPARE_BYTES:
            mx.clear_cache()
        self._latest_shapes = shapes
        self.compiling = self._on_gpu and not shapes <= self._shapes
        try:
            with mx.stream(self._device):
                outputs = [self._forward(*map(mx.array, pair)) for pair in inputs]
                mx.eval(outputs)
            self._shapes |= shapes
            return [np.array(output) for output in outputs]
        finally:
            self.compiling = False
