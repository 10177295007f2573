"""The network's operations on ONNX Runtime. Each adds nodes to a graph that is built once, at load time."""

import os
from collections.abc import Iterable, Iterator
from functools import cache, partial

import numpy as np

from laya_runtime import hardware
from laya_runtime.checkpoints.config import Config, EmbedderConfig, EncoderConfig
from laya_runtime.checkpoints.weights import Array, Weights
from laya_runtime.engines import Obstacle, Placement, Tuning, network
from laya_runtime.engines.onnx_graph import FLOAT, INT32, INT64, Graph
from laya_runtime.engines.tiles import Tiles, tiles
from laya_runtime.errors import InferenceError
from laya_runtime.tokens.packing import Pack

# Left alone, ONNX Runtime stores a device id and reports to its maker. It reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime as ort
from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors

_FAILURES = (ort_errors.Fail, ort_errors.InvalidArgument, ort_errors.RuntimeException, RuntimeError)


def obstacle(placement: Placement, tuning: Tuning, config: EncoderConfig | None) -> Obstacle | None:
    if tuning.quantize:
        return Obstacle(
            "quantize=8 needs the mlx engine. On the onnx engine, 8-bit products change too many "
            "answers for the speed they gain, so leave it out."
        )
    return None


def start(placement: Placement, config: Config, parameters: Weights, tuning: Tuning) -> "OnnxEngine":
    return OnnxEngine(config, parameters, tuning.threads)


def start_embedder(
    placement: Placement, config: EmbedderConfig, parameters: Weights, tuning: Tuning
) -> "OnnxEmbedder":
    return OnnxEmbedder(config, parameters, tuning.threads)


class OnnxOps:
    def __init__(self, graph: Graph, config: EncoderConfig, parameters: Weights) -> None:
        self._graph, self._node, self._config, self._parameters = graph, graph.node, config, parameters
        self._positions = graph.input("positions", INT64, 1, "tokens")
        self._angles: dict[float, list[str]] = {}
        self.tiles: dict[int | None, Tiles[str]] = {}

    def _parameter(self, name: str) -> str:
        return self._node("Cast", self._graph.stored(self._parameters[name]), to=FLOAT)

    def _bias(self, name: str) -> list[str]:
        return [self._parameter(f"{name}.bias")] if f"{name}.bias" in self._parameters else []

    def _integers(self, *values: int) -> str:
        return self._graph.constant(np.array(values, np.int64))

    def linear(self, x: str, name: str, residual: str | None = None) -> str:
        addend = self._bias(name)
        if residual is not None:
            addend = [self._node("Add", residual, *addend) if addend else residual]
        return self._node("Gemm", x, self._parameter(f"{name}.weight"), *addend, transB=1)

    def norm(self, x: str, name: str, eps: float) -> str:
        return self._node(
            "LayerNormalization", x, self._parameter(f"{name}.weight"), *self._bias(name), epsilon=eps
        )

    def add_embedding(self, x: str, name: str, ids: str) -> str:
        return self._node("Add", x, self.gather(self._parameter(f"{name}.weight"), ids))

    def gather(self, x: str, indices: str) -> str:
        return self._node("Gather", x, indices)

    def pad(self, x: str, columns: int) -> str:
        return self._node("Pad", x, self._integers(0, 0, 0, columns))

    def gelu(self, x: str) -> str:
        return self._node("Gelu", x)

    def relu(self, x: str) -> str:
        return self._node("Relu", x)

    def geglu(self, x: str, name: str) -> str:
        value, gate = self._graph.nodes(2, "Split", self.linear(x, name), axis=-1, num_outputs=2)
        if self._config.activation == "silu":
            return self._node("Mul", self._node("Mul", value, self._node("Sigmoid", value)), gate)
        return self._node("Mul", self.gelu(value), gate)

    def attention(self, qkv: str, heads: int, rope_base: float | None, window: int | None) -> str:
        q, k, v = self._graph.nodes(3, "Split", qkv, axis=-1, num_outputs=3)
        if rope_base:
            q, k = self._rope(q, heads, rope_base), self._rope(k, heads, rope_base)
        if window not in self.tiles:
            self.tiles[window] = Tiles(
                self._graph.input(f"queries {window}", INT32, "", ""),
                self._graph.input(f"keys {window}", INT32, "", ""),
                self._graph.input(f"bias {window}", FLOAT, "", 1, "", ""),
                self._graph.input(f"places {window}", INT32, "tokens"),
            )
        queries, keys, bias, places = self.tiles[window]
        tiled = self.gather(q, queries), self.gather(k, keys), self.gather(v, keys)
        mixed = self._node("com.microsoft.MultiHeadAttention", *tiled, "", "", bias, num_heads=heads)
        return self.gather(self._node("Flatten", mixed, axis=2), places)

    def _rope(self, x: str, heads: int, base: float) -> str:
        if base not in self._angles:
            size = self._config.hidden // heads
            rates = 1 / np.float32(base) ** (np.arange(0, size, 2, dtype=np.float32) / size)
            places = np.arange(max(self._config.positions, self._config.max_len), dtype=np.float32)
            self._angles[base] = [self._graph.constant(f(places[:, None] * rates)) for f in (np.cos, np.sin)]
        batched = self._node("Unsqueeze", x, self._integers(0))
        rotated = self._node("com.microsoft.RotaryEmbedding", batched, self._positions, *self._angles[base])
        return self._node("Flatten", rotated, axis=2)


class _Session:
    """A finished graph, loaded, and what a pack feeds it."""

    pack_tokens = 512

    def __init__(self, graph: Graph, ops: OnnxOps, parameters: Weights, threads: int | None) -> None:
        self._tiles = ops.tiles
        options = ort.SessionOptions()
        options.log_severity_level = 4
        # By default it pins a thread to each physical core, whether or not this process may use them all.
        if threads or hardware.cores() != os.cpu_count():
            options.intra_op_num_threads = threads or hardware.cores()
        # Workers that spin for long take the cores from a UI thread, and burn them while the app is idle.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "50")
        options.add_session_config_entry("session.force_spinning_stop", "1")
        folder = next(iter(parameters.values())).path.parent
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
        try:
            self._session = ort.InferenceSession(
                graph.model(), options, ["CPUExecutionProvider"], enable_fallback=False
            )
        except _FAILURES as error:
            raise InferenceError(f"ONNX Runtime could not load the model: {error}") from error

    def _outputs(self, pack: Pack) -> list[Array]:
        try:
            return list(self._session.run(None, self._feed(pack)))
        except _FAILURES as error:
            raise InferenceError(f"ONNX Runtime failed: {error}") from error

    def _feed(self, pack: Pack) -> dict[str, Array]:
        feed: dict[str, Array] = {
            "embeddings": pack.embeddings.astype(np.float32)[pack.tokens],
            "positions": (np.arange(len(pack.starts), dtype=np.int64) - pack.starts)[None],
            "types": pack.types,
            "reads": pack.reads,
        }
        longest = int((pack.stops - pack.starts).max())
        tiled = cache(partial(tiles, pack))
        for window, names in self._tiles.items():
            # A window that hides nothing is no window, and those layers can share their tiles.
            hides_tokens = window is not None and window < longest
            feed.update(zip(names, tiled(window if hides_tokens else None), strict=True))
        return feed


class OnnxEngine(_Session):
    compiling = False

    def __init__(self, config: Config, parameters: Weights, threads: int | None) -> None:
        self.weight_bytes = 4 * sum(tensor.size for tensor in parameters.values())
        self._act_head = network.ActHead(parameters)
        graph = Graph()
        ops = OnnxOps(graph, config, parameters)
        logits, actions = network.forward(
            ops,
            config,
            graph.input("embeddings", FLOAT, "tokens", config.hidden),
            graph.input("types", INT32, "tokens"),
            graph.input("reads", INT32, "reads"),
        )
        graph.output(logits, "reads", "")
        graph.output(actions, "reads", "")
        super().__init__(graph, ops, parameters, threads)

    def run(self, packs: Iterable[Pack]) -> Iterator[list[float]]:
        return (self._act_head.finish(pack, *self._outputs(pack)) for pack in packs)


class OnnxEmbedder(_Session):
    def __init__(self, config: EmbedderConfig, parameters: Weights, threads: int | None) -> None:
        self._config = config
        graph = Graph()
        ops = OnnxOps(graph, config, parameters)
        embeddings = graph.input("embeddings", FLOAT, "tokens", config.hidden)
        graph.input("types", INT32, "tokens")  # Every pack feeds these, and an embedder ignores them.
        graph.output(network.embed(ops, config, embeddings, graph.input("reads", INT32, "reads")), "", "")
        super().__init__(graph, ops, parameters, threads)

    def run(self, packs: Iterable[Pack]) -> Iterator[Array]:
        return (network.pool(self._config, pack, *self._outputs(pack)) for pack in packs)
