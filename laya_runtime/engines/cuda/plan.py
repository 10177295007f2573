"""Turn `network.forward` into the steps for one shape of pack. Nothing here needs a GPU."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from laya_runtime.checkpoints.config import Config
from laya_runtime.engines import network
from laya_runtime.engines.cuda import steps
from laya_runtime.engines.cuda.steps import (
    CHUNK,
    HEAD,
    SMALL,
    WARP,
    Activation,
    BlasProduct,
    Buffer,
    Launch,
    Step,
    Tile,
)
from laya_runtime.engines.cuda.weights import HeldWeights

# The kernels index with 32 bits, which a product of two of these must fit.
_MOST_TOKENS, _MOST_WIDTH = 2**16, 2**14
_THREADS = 256
# These were measured on Hopper: the activations in a pack from which cuBLAS is quicker,
_BLAS_FROM = 350_000
# and for each tile, the size of a product, in small tiles, from which it is the quickest.
_TILES_FROM = ((steps.HUGE, 1950), (steps.LARGE, 530), (steps.MEDIUM, 265), (SMALL, 50), (steps.TINY, 0))


class Shape(NamedTuple):
    tokens: int
    reads: int


@dataclass(frozen=True)
class Plan:
    inputs: list[Buffer]
    """They are sent end to end: the arrays of `Pack.indices`, and then the embeddings."""
    steps: list[Step]
    results: Buffer
    """It lies in the host's memory, and has a number for each read, as `Engine.run` gives them."""


def uncovered(config: Config) -> str | None:
    """Say what the kernels cannot run of this network, if anything."""
    if config.hidden != HEAD * config.heads:
        return f"attention heads {HEAD} wide, not {config.hidden // config.heads}"
    if 2 * config.intermediate % SMALL.outputs:
        return f"an intermediate_size that divides by {SMALL.outputs // 2}, not {config.intermediate}"
    if max(4 * config.hidden, 2 * config.intermediate) > _MOST_WIDTH:
        return f"layers at most {_MOST_WIDTH:,} wide"
    if max(config.positions, config.max_len) > _MOST_TOKENS:
        return f"rows of at most {_MOST_TOKENS:,} tokens"
    return None


def wants_blas(config: Config, tokens: int) -> bool:
    """On a large pack, the faster products of cuBLAS make up for the kernels that must go around them."""
    return tokens * config.hidden >= _BLAS_FROM


def choose_tile(tokens: int, outputs: int) -> Tile:
    """Take the largest tile that divides the outputs and still makes enough blocks to fill a GPU."""
    small_blocks = math.ceil(tokens / SMALL.tokens) * outputs // SMALL.outputs
    return next(tile for tile, least in _TILES_FROM if small_blocks >= least and outputs % tile.outputs == 0)


def make_plan(config: Config, weights: HeldWeights, shape: Shape, use_blas: bool) -> Plan:
    tokens, starts, stops, types = (Buffer(shape.tokens, 1, item_bytes=4) for _ in range(4))
    reads, embeddings = Buffer(shape.reads, 1, item_bytes=4), Buffer(shape.tokens, config.hidden)
    ops = _Planner(weights, starts, stops, blas_tokens=shape.tokens if use_blas else None)
    outputs = network.forward(ops, config, ops.gather(embeddings, tokens), types, reads)
    scores, partial = map(ops.computed, outputs)
    results, first_weight = Buffer(shape.reads, 1, item_bytes=4), weights.tensor("act_head.layers.0.weight")
    deliver = steps.Deliver(
        scores=scores,
        partial=partial,
        reads=reads,
        starts=starts,
        first_weight=first_weight,
        second_weight=weights.tensor("act_head.layers.2.weight"),
        second_bias=weights.tensor("act_head.layers.2.bias"),
        out=results,
        read_count=shape.reads,
        score_width=scores.width,
        first_inputs=first_weight.width,
        actions=config.actions,
    )
    ops.steps.append(Launch("deliver", deliver, (shape.reads, 1), WARP))
    return Plan([tokens, starts, stops, types, reads, embeddings], ops.steps, results)


@dataclass(frozen=True)
class _Stream:
    """The residual stream, which every layer adds to.

    Rounding it after each addition would be float16's largest error, so the sum is kept in float32, and
    products read a rounded copy. cuBLAS makes no copy, and on its packs only a norm reads the sum next.
    """

    exact: Buffer
    rounded: Buffer | None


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

    def __init__(self, weights: HeldWeights, starts: Buffer, stops: Buffer, blas_tokens: int | None) -> None:
        self._weights, self._starts, self._stops, self._blas_tokens = weights, starts, stops, blas_tokens
        self.steps: list[Step] = []

    def computed(self, x: _Value) -> Buffer:
        """Give a value in float16."""
        if isinstance(x, Buffer):
            return x
        if isinstance(x, _Linear):
            return self._product(x)
        rounded = self._stream(x).rounded
        assert rounded, "Only a norm or another sum can follow a sum by cuBLAS."
        return rounded

    def _stream(self, x: _Value) -> _Stream:
        if isinstance(x, _Normed):  # only the encoder's first and last norms, which have no shift
            exact = replace(x.stream.exact)  # another buffer of the same shape
            return _Stream(exact, self._norm(x, self._weights.tensor(f"{x.name}.weight"), exact))
        assert isinstance(x, _Stream), "Only the residual stream is normed or added to."
        return x

    def linear(self, x: _Value, name: str, residual: _Value | None = None) -> _Value:
        if residual is None:
            return _Linear(x, name)
        # The network never reads a residual again, so the sum can take its place.
        exact = self._stream(residual).exact
        out = self._product(_Linear(x, name), residual=exact)
        return _Stream(exact, None if out is exact else out)

    def norm(self, x: _Value, name: str, eps: float) -> _Value:
        return _Normed(self._stream(x), name, eps)

    def add_embedding(self, x: _Value, name: str, ids: _Value) -> _Value:
        return self._gather(self._weights.tensor(f"{name}.weight"), self.computed(ids), self._stream(x).exact)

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
        return self._product(_Linear(x, name), Activation.GEGLU)

    def attention(self, qkv: _Value, heads: int, rope_base: float | None, window: int | None) -> _Value:
        turned = self._product(qkv, Activation.ROPE, rope_base=rope_base) if rope_base else self.computed(qkv)
        tokens = turned.height
        out = Buffer(tokens, HEAD * heads)
        reach = tokens if window is None else window
        arguments = steps.Attention(turned, self._starts, self._stops, out, tokens, out.width, reach)
        blocks = math.ceil(tokens / steps.ATTENTION_QUERIES), heads
        self.steps.append(Launch("attention", arguments, blocks, steps.ATTENTION_THREADS))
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
        rope_base: float = 1.0,
    ) -> Buffer:
        assert isinstance(linear, _Linear), "An activation can only follow a linear layer."
        norm = linear.x if isinstance(linear.x, _Normed) else None
        x = norm.stream.exact if norm else self.computed(linear.x)
        layer = self._weights.layer(linear.name, x.width, norm.name if norm else None, activation)
        tile, by_blas = choose_tile(x.height, layer.outputs), x.height == self._blas_tokens
        norms_within = norm is not None and tile in steps.NORMING_TILES and not by_blas
        if norm:
            x = self.computed(norm.stream) if norms_within else self._norm(norm)
        product = steps.Product(
            x=x,
            weight=layer.weight,
            bias=layer.bias,
            residual=residual,
            starts=self._starts,
            out=Buffer(x.height, layer.outputs // 2 if activation == Activation.GEGLU else layer.outputs),
            tokens=x.height,
            outputs=layer.outputs,
            inputs=layer.inputs,
            activation=activation,
            eps=norm.eps if norm else 0.0,
            log2_rope_base=math.log2(rope_base),
        )
        if by_blas:
            return self._blas_product(product, layer)
        self.steps.append(tile.launch(product, norms_within))
        return product.out

    def _blas_product(self, product: steps.Product, layer: steps.Fold) -> Buffer:
        """cuBLAS only multiplies, so whatever comes after that is a kernel of its own."""
        if product.residual and not (layer.stored_bias or layer.norm_shift):
            self.steps.append(BlasProduct(product.x, product.weight, product.residual, adds=True))
            return product.residual
        sums = Buffer(product.tokens, product.outputs)
        blocks = math.ceil(sums.height * sums.width / CHUNK / _THREADS), 1
        self.steps.append(BlasProduct(product.x, product.weight, sums, adds=False))
        self.steps.append(Launch("finish", product._replace(x=sums), blocks, _THREADS))
        return product.out
