"""Run the network on MLX: Apple silicon, NVIDIA and, slowly, any CPU."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import islice
from typing import NamedTuple, TypeAlias

import mlx.core as mx
import numpy as np

from laya_runtime.checkpoints.config import Config, EmbedderConfig, EncoderConfig
from laya_runtime.checkpoints.weights import Array, Weights
from laya_runtime.engines import Obstacle, Placement, Tuning, mlx_thread, network
from laya_runtime.engines.mlx_ops import MlxOps, hold
from laya_runtime.errors import InferenceError
from laya_runtime.tokens.packing import Pack, bucket, power_of_two, round_up

# MLX reads both on first use. Without the first, float32 products on CUDA and M5 keep only ten bits.
# Without the second, every pass is captured as a CUDA graph afresh, which is slower than launching it.
os.environ.setdefault("MLX_ENABLE_TF32", "0")
os.environ.setdefault("MLX_USE_CUDA_GRAPHS", "0")

_SPARE_BYTES = 2**30
_GPU_PACKS_AT_ONCE = 8


def obstacle(placement: Placement, tuning: Tuning, config: EncoderConfig | None) -> Obstacle | None:
    gpu_obstacle = _try_gpu()
    return gpu_obstacle if placement.device == "gpu" else None


@cache
def _try_gpu() -> Obstacle | None:
    """A Mac's default device is its GPU even where none can be opened, as in a sandbox, so use it once."""

    def add_two_numbers() -> Obstacle | None:
        if mx.default_device() != mx.gpu:
            return Obstacle(
                "MLX finds no GPU. It needs Apple silicon, or NVIDIA and this package's "
                "`mlx-cuda12` or `mlx-cuda13` extra."
            )
        try:
            mx.eval(mx.add(mx.array(1.0), mx.array(1.0), stream=mx.Device(mx.gpu)))
        except (RuntimeError, ValueError) as error:
            mx.set_default_device(mx.Device(mx.cpu))
            return Obstacle(f"MLX cannot use the GPU: {str(error).rstrip('.')}.", wastes_gpu=True)
        return None

    return mlx_thread.call(add_two_numbers)


def gpu_name() -> str:
    return str(mlx_thread.call(lambda: mx.device_info(mx.gpu)["device_name"]))


def start(placement: Placement, config: Config, parameters: Weights, tuning: Tuning) -> "MlxEngine":
    return MlxEngine(placement, config, parameters, tuning)


def start_embedder(
    placement: Placement, config: EmbedderConfig, parameters: Weights, tuning: Tuning
) -> "MlxEmbedder":
    return MlxEmbedder(placement, config, parameters, tuning)


def _pack_tokens(on_gpu: bool) -> int:
    """Under a mask, attention is quadratic in the pack. On NVIDIA that costs less than another pass does."""
    if not on_gpu:
        return 256
    return 2048 if mx.cuda.is_available() else 512


class _Input(NamedTuple):
    embeddings: Array
    indices: Array
    length: int


_Network: TypeAlias = Callable[[MlxOps, mx.array, mx.array, mx.array], mx.array]
"""It is given the operations, and a pack's embeddings, types and reads."""


class _Runner:
    """Hold a network's parameters on the device, and run packs through it."""

    def __init__(
        self, placement: Placement, config: EncoderConfig, parameters: Weights, tuning: Tuning, run: _Network
    ) -> None:
        dtype: mx.Dtype = getattr(mx, placement.dtype)
        self._on_gpu = placement.device == "gpu"
        self._device = mx.Device(mx.gpu if self._on_gpu else mx.cpu)
        self._multiple = tuning.pad_to_multiple
        self._shapes: set[tuple[int, int, int]] = set()
        self._latest_shapes: set[tuple[int, int, int]] = set()
        self.compiling = False
        self.pack_tokens = _pack_tokens(self._on_gpu)

        def load() -> tuple[dict[str, mx.array], int]:
            with mx.stream(self._device):
                return hold(parameters, dtype, tuning.quantize)

        try:
            held, self.weight_bytes = mlx_thread.call(load)
        except RuntimeError as error:
            raise InferenceError(f"MLX could not load the model: {error}") from error
        ops = partial(MlxOps, held, on_gpu=self._on_gpu, activation=config.activation)

        def forward(embeddings: mx.array, indices: mx.array, length: int) -> mx.array:
            tokens, starts, stops, types, reads = mx.split(indices, [length * n for n in (1, 2, 3, 4)])
            x = embeddings.astype(dtype)[tokens]
            return run(ops(starts, stops), x, types, reads).astype(mx.float32)

        self._forward = mx.compile(forward) if tuning.compile else forward

    def _outputs(self, packs: Iterable[Pack]) -> Iterator[tuple[Pack, Array]]:
        """Give each pack with its output."""
        waiting = iter(packs)
        while group := list(islice(waiting, _GPU_PACKS_AT_ONCE if self._on_gpu else 1)):
            try:
                outputs = mlx_thread.call(partial(self._run, [self._padded(pack) for pack in group]))
            except RuntimeError as error:
                raise InferenceError(f"MLX failed: {error}") from error
            yield from zip(group, outputs, strict=True)

    def _padded(self, pack: Pack) -> _Input:
        """On a GPU every new shape costs time, so all three sizes are rounded up."""
        length, reads, (distinct, width) = len(pack.tokens), len(pack.reads), pack.embeddings.shape
        if self._multiple or self._on_gpu:
            length = round_up(length, self._multiple) if self._multiple else bucket(length)
            distinct, reads = power_of_two(distinct), power_of_two(reads)
        embeddings = np.zeros((distinct, width), pack.embeddings.dtype)
        embeddings[: len(pack.embeddings)] = pack.embeddings
        return _Input(embeddings, pack.indices(length, reads), length)

    def _run(self, inputs: list[_Input]) -> list[Array]:
        shapes = {(len(embeddings), len(indices), length) for embeddings, indices, length in inputs}
        # MLX keeps freed buffers for arrays of the same size, so every new length would add its own.
        if shapes != self._latest_shapes and mx.get_cache_memory() > _SPARE_BYTES:
            mx.clear_cache()
        self._latest_shapes = shapes
        self.compiling = self._on_gpu and not shapes <= self._shapes
        try:
            outputs = []
            with mx.stream(self._device):
                for embeddings, indices, length in inputs:
                    outputs.append(self._forward(mx.array(embeddings), mx.array(indices), length))
                    mx.async_eval(outputs[-1])  # type: ignore[no-untyped-call]
                mx.eval(outputs)
            self._shapes |= shapes
            return [np.array(output) for output in outputs]
        finally:
            self.compiling = False


class MlxEngine(_Runner):
    def __init__(self, placement: Placement, config: Config, parameters: Weights, tuning: Tuning) -> None:
        def forward(ops: MlxOps, x: mx.array, types: mx.array, reads: mx.array) -> mx.array:
            return mx.concatenate(list(network.forward(ops, config, x, types, reads)), axis=1)

        super().__init__(placement, config, parameters, tuning, forward)
        self._act_head = network.ActHead(parameters)

    def run(self, packs: Iterable[Pack]) -> Iterator[list[float]]:
        for pack, output in self._outputs(packs):
            yield self._act_head.finish(pack, output[:, :1], output[:, 1:])


class MlxEmbedder(_Runner):
    def __init__(
        self, placement: Placement, config: EmbedderConfig, parameters: Weights, tuning: Tuning
    ) -> None:
        def embed(ops: MlxOps, x: mx.array, types: mx.array, reads: mx.array) -> mx.array:
            return network.embed(ops, config, x, reads)

        super().__init__(placement, config, parameters, tuning, embed)
        self._config = config

    def run(self, packs: Iterable[Pack]) -> Iterator[Array]:
        return (network.pool(self._config, pack, output) for pack, output in self._outputs(packs))
