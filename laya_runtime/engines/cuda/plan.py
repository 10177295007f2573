"""Turn `network.forward` into the steps for one shape of pack. Nothing here needs a GPU."""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from laya_runtime.checkpoints.config import Config, EmbedderConfig, EncoderConfig
from laya_runtime.engines import network
from laya_runtime.engines.cuda import steps
from laya_runtime.engines.cuda.steps import CHUNK, HEAD_WIDTHS, WARP, Activation, Buffer, Launch
from laya_runtime.engines.cuda.tiling import SPAN, Tiling
from laya_runtime.engines.cuda.weights import HeldWeights

# The kernels index with 32 bits, which a product of two of these must fit.
_MOST_TOKENS, _MOST_WIDTH = 2**16, 2**14
_THREADS = 256


class Shape(NamedTuple):
    tokens: int
    reads: int


@dataclass(frozen=True)
class Plan:
    inputs: list[Buffer]
    """They are sent end to end: the arrays of `Pack.indices`, and then the embeddings."""
    steps: list[Launch]
    results: Buffer
    """It lies in the host's memory, and has a line for each read: a number of `Engine.run`, or a vector."""


def uncovered(config: EncoderConfig) -> str | None:
    """Say what the kernels cannot run of this network, if anything."""
    if (head := config.hidden // config.heads) not in HEAD_WIDTHS:
        return f"attention heads 32 or 64 wide, not {head}"
    if config.hidden % 64:
        return f"a hidden_size that divides by 64, not {config.hidden}"
    if 2 * config.intermediate % SPAN:
        return f"an intermediate_size that divides by {SPAN // 2}, not {config.intermediate}"
    if max(4 * config.hidden, 2 * config.intermediate) > _MOST_WIDTH:
        return f"layers at most {_MOST_WIDTH:,} wide"
    if max(config.positions, config.max_len) > _MOST_TOKENS:
        return f"rows of at most {_MOST_TOKENS:,} tokens"
    return None


def make_plan(config: EncoderConfig, weights: HeldWeights, shape: Shape, tiling: Tiling) -> Plan:
    tokens, starts, stops, types = (Buffer(shape.tokens, 1, item_bytes=4) for _ in range(4))
    reads, embeddings = Buffer(shape.reads, 1, item_bytes=4), Buffer(shape.tokens, config.hidden)
    gate = Activation.SWIGLU if config.activation == "silu" else Activation.GEGLU
    ops = _Planner(weights, starts, stops, gate, tiling)
    x = ops.gather(embeddings, tokens)
    if isinstance(config, Config):
        scores, partial = map(ops.computed, network.forward(ops, config, x, types, reads))
        results = Buffer(shape.reads, 1, item_bytes=4)
        last = _deliver(config, weights, scores, partial, reads, starts, results)
    else:
        assert isinstance(config, EmbedderConfig)
        encoded = ops.stream(network.encode(ops, config, x)).exact
        results = Buffer(shape.reads, config.hidden, item_bytes=4)
        pool = steps.Pool(encoded, reads, stops if config.pooling == "mean" else None, results, config.hidden)
        last = Launch("pool", pool, (shape.reads, 1), min(_THREADS, config.hidden // CHUNK))
    return Plan([tokens, starts, stops, types, reads, embeddings], [*ops.steps, last], results)


def _deliver(
    config: Config,
    weights: HeldWeights,
    scores: Buffer,
    partial: Buffer,
    reads: Buffer,
    starts: Buffer,
    results: Buffer,
) -> Launch:
    first_weight = weights.tensor("act_head.layers.0.weight")
    deliver = steps.Deliver(
        scores=scores,
        partial=partial,
        reads=reads,
        starts=starts,
        first_weight=first_weight,
        second_weight=weights.tensor("act_head.layers.2.weight"),
        second_bias=weights.tensor("act_head.layers.2.bias"),
        out=results,
        read_count=reads.height,
        score_width=scores.width,
        first_inputs=first_weight.width,
        actions=config.actions,
    )
    return Launch("deliver", deliver, (reads.height, 1), WARP)


@dataclass(frozen=True)
class _Stream:
    """The residual stream, which every layer adds to.

    Rounding it after each addition would be float16's largest error, so the sum is kept in float32, and
    products read a rounded copy.
    """

    exact: Buffer
    rounded: Buffer


@dataclass(frozen=True)
class _Normed:
    stream: _Stream
    name: str
    eps: float


@dataclass(frozen=True)
class _Linear:
    x: "_Value"
    name: str


_Value = Buffer | _Stream | _Normed | _Linear


class _Planner:
    """The network's operations, each of which adds steps.

    A norm or a linear layer is put off until its consumer is known. That way one kernel can do a norm,
    the layer after it and the activation after that.
    """

    def __init__(
        self, weights: HeldWeights, starts: Buffer, stops: Buffer, gate: Activation, tiling: Tiling
    ) -> None:
        self._weights, self._starts, self._stops = weights, starts, stops
        self._gate, self._tiling = gate, tiling
        self._quickest = cache(tiling.quickest)
        self.steps: list[Launch] = []

    def computed(self, x: _Value) -> Buffer:
        """Give a value in float16."""
        if isinstance(x, Buffer):
            return x
        if isinstance(x, _Linear):
            return self._product(x)
        return self.stream(x).rounded

    def stream(self, x: _Value) -> _Stream:
        if isinstance(x, _Normed):  # only the encoder's first and last norms, which have no shift
            exact = replace(x.stream.exact)  # another buffer of the same shape
            return _Stream(exact, self._norm(x, self._weights.tensor(f"{x.name}.weight"), exact))
        assert isinstance(x, _Stream), "Only the residual stream is normed or added to."
        return x

    def linear(self, x: _Value, name: str, residual: _Value | None = None) -> _Value:
        if residual is None:
            return _Linear(x, name)
        # The network never reads a residual again, so the sum can take its place.
        exact = self.stream(residual).exact
        return _Stream(exact, self._product(_Linear(x, name), residual=exact))

    def norm(self, x: _Value, name: str, eps: float) -> _Value:
        return _Normed(self.stream(x), name, eps)

    def add_embedding(self, x: _Value, name: str, ids: _Value) -> _Value:
        return self._gather(self._weights.tensor(f"{name}.weight"), self.computed(ids), self.stream(x).exact)

    def gather(self, x: _Value, indices: _Value) -> _Value:
        return self._gather(self.computed(x), self.computed(indices), None)

    def pad(self, x: _Value, columns: int) -> _Value:
        """Add nothing, as the next layer leaves out the weights that would meet the zeros."""
        return x

    def gelu(self, x: _Value) -> _Value:
        return self._product(x, Activation.GELU)

    def relu(self, x: _Value) -> _Value:
        return self._product(x, Activation.RELU)

    def geglu(self, x: _Value, name: str) -> _Value:
        return self._product(_Linear(x, name), self._gate)

    def attention(self, qkv: _Value, heads: int, rope_base: float | None, window: int | None) -> _Value:
        assert isinstance(qkv, _Linear), "Attention can only follow a linear layer."
        width = self._weights.parameters[f"{qkv.name}.weight"].shape[0] // 3
        head = width // heads
        if rope_base:
            turned = self._product(qkv, Activation.ROPE, head=head, rope_base=rope_base)
        else:
            turned = self.computed(qkv)
        tokens = turned.height
        out = Buffer(tokens, width)
        reach = tokens if window is None else window
        arguments = steps.Attention(turned, self._starts, self._stops, out, tokens, out.width, reach)
        blocks = math.ceil(tokens / steps.ATTENTION_QUERIES), heads
        self.steps.append(Launch(f"attention_{head}", arguments, blocks, steps.ATTENTION_THREADS))
        return out

    def _norm(self, norm: _Normed, scale: Buffer | None = None, exact_out: Buffer | None = None) -> Buffer:
        x = norm.stream.exact
        out = Buffer(x.height, x.width)
        arguments = steps.Norm(x, scale, out, exact_out, x.width, norm.eps)
        self.steps.append(Launch("norm_tokens", arguments, (x.height, 1), WARP))
        return out

    def _gather(self, table: Buffer, indices: Buffer, addend: Buffer | None) -> _Stream:
        out, exact = Buffer(indices.height, table.width), Buffer(indices.height, table.width, item_bytes=4)
        arguments = steps.Gather(table, indices, addend, out, exact, table.width)
        self.steps.append(Launch("gather", arguments, (out.height, 1), min(_THREADS, table.width // CHUNK)))
        return _Stream(exact, out)

    def _product(
        self,
        linear: _Value,
        activation: Activation = Activation.NONE,
        residual: Buffer | None = None,
        head: int = 1,
        rope_base: float = 1.0,
    ) -> Buffer:
        assert isinstance(linear, _Linear), "An activation can only follow a linear layer."
        norm = linear.x if isinstance(linear.x, _Normed) else None
        x = norm.stream.exact if norm else self.computed(linear.x)
        layer = self._weights.layer(linear.name, x.width, norm.name if norm else None, activation, head)
        kernel = self._quickest(x.height, layer.outputs, norm is not None)
        if norm:
            x = self.computed(norm.stream) if kernel.normed else self._norm(norm)
        product = steps.Product(
            x=x,
            weight=layer.weight,
            bias=layer.bias if layer.stored_bias or layer.norm_shift else None,
            residual=residual,
            starts=self._starts,
            out=Buffer(x.height, layer.outputs // 2 if activation.is_gate else layer.outputs),
            tokens=x.height,
            outputs=layer.outputs,
            inputs=layer.inputs,
            activation=activation,
            head=head,
            eps=norm.eps if norm else 0.0,
            log2_rope_base=math.log2(rope_base),
        )
        self.steps.append(self._tiling.launch(kernel, product))
        return product.out
