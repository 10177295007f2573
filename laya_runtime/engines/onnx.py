"""The network's operations on ONNX Runtime. Each adds nodes to a graph that is built once, at load time."""

from collections.abc import Sequence

import numpy as np
import onnxruntime as ort
from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors

from laya_runtime import network
from laya_runtime.config import Config
from laya_runtime.engines.onnx_graph import FLOAT, INT32, INT64, Graph
from laya_runtime.errors import InferenceError
from laya_runtime.network import Inputs
from laya_runtime.weights import ACT_WIDTH, Array, Weights

_FAILURES = (ort_errors.Fail, ort_errors.InvalidArgument, ort_errors.RuntimeException, RuntimeError)


class OnnxOps:
    def __init__(self, graph: Graph, config: Config, parameters: Weights) -> None:
        self._graph, self._node, self._config, self._parameters = graph, graph.node, config, parameters
        self._angles: dict[float, list[str]] = {}

    def _parameter(self, name: str) -> str:
        return self._node("Cast", self._graph.stored(self._parameters[name]), to=FLOAT)

    def _bias(self, name: str) -> list[str]:
        return [self._parameter(f"{name}.bias")] if f"{name}.bias" in self._parameters else []

    def _integers(self, *values: int) -> str:
        return self._graph.constant(np.array(values, np.int64))

    def _unsqueeze(self, x: str, *axes: int) -> str:
        return self._node("Unsqueeze", x, self._integers(*axes))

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

    def geglu(self, x: str) -> str:
        value, gate = self._graph.nodes(2, "Split", x, axis=-1, num_outputs=2)
        return self._node("Mul", self.gelu(value), gate)

    def mask(self, query_rows: str, key_rows: str, positions: str, window: int | None) -> str:
        node, constant = self._node, self._graph.constant
        visible = node("Equal", self._unsqueeze(query_rows, 1), key_rows)
        if window is not None:
            distance = node("Abs", node("Sub", self._unsqueeze(positions, 1), positions))
            visible = node(
                "And", visible, node("LessOrEqual", distance, constant(np.array(window, np.int32)))
            )
        bias = node(
            "Where", visible, constant(np.array(0, np.float32)), constant(np.array(-1e30, np.float32))
        )
        return self._unsqueeze(bias, 0, 1)

    def split_heads(self, x: str, parts: int, heads: int) -> list[str]:
        return self._graph.nodes(parts, "Split", self._unsqueeze(x, 0), axis=-1, num_outputs=parts)

    def rope(self, qkv: str, heads: int, base: float, positions: str) -> list[str]:
        if base not in self._angles:
            size = self._config.hidden // heads
            rates = 1 / np.float32(base) ** (np.arange(0, size, 2, dtype=np.float32) / size)
            angles = (
                np.arange(max(self._config.positions, self._config.max_len), dtype=np.float32)[:, None]
                * rates
            )
            self._angles[base] = [
                self._unsqueeze(self._node("Cast", positions, to=INT64), 0),
                self._graph.constant(np.cos(angles)),
                self._graph.constant(np.sin(angles)),
            ]
        *qk, v = self.split_heads(qkv, 3, heads)
        return [*(self._node("com.microsoft.RotaryEmbedding", x, *self._angles[base]) for x in qk), v]

    def attention(self, queries: str, keys: str, values: str, heads: int, mask: str) -> str:
        mixed = self._node(
            "com.microsoft.MultiHeadAttention", queries, keys, values, "", "", mask, num_heads=heads
        )
        return self._node("Squeeze", mixed, self._integers(0))


def _model(config: Config, parameters: Weights) -> bytes:
    graph = Graph()
    inputs = Inputs(
        embeddings=graph.input("embeddings", FLOAT, "tokens", config.hidden),
        rows=graph.input("rows", INT32, "tokens"),
        positions=graph.input("positions", INT32, "tokens"),
        types=graph.input("types", INT32, "tokens"),
        reads=graph.input("reads", INT32, "reads"),
    )
    logits, actions = network.forward(OnnxOps(graph, config, parameters), config, inputs)
    graph.output(logits, "reads", 1)
    graph.output(actions, "reads", ACT_WIDTH)
    return graph.model()


class OnnxEngine:
    # Long enough for efficient matrix products; attention is quadratic in the pack.
    pack_tokens = 256

    def __init__(self, config: Config, parameters: Weights) -> None:
        self.weight_bytes = 4 * sum(tensor.size for tensor in parameters.values())
        options = ort.SessionOptions()
        options.log_severity_level = 4
        folder = next(iter(parameters.values())).path.parent
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
        try:
            self._session = ort.InferenceSession(
                _model(config, parameters), options, ["CPUExecutionProvider"]
            )
        except _FAILURES as error:
            raise InferenceError(f"ONNX Runtime could not load the model: {error}") from error

    def run(self, packs: Sequence[Inputs[Array]]) -> list[tuple[Array, Array]]:
        feeds = (pack._replace(embeddings=pack.embeddings.astype(np.float32))._asdict() for pack in packs)
        try:
            return [tuple(self._session.run(None, feed)) for feed in feeds]
        except _FAILURES as error:
            raise InferenceError(f"ONNX Runtime failed: {error}") from error
