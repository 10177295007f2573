"""The forward pass, written once against the few operations that an engine supplies.

Activations are [tokens, width]: rows lie end to end, and masks keep them apart.
"""

from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from laya_runtime.answers import softmax, spread
from laya_runtime.config import Config
from laya_runtime.weights import ACT_FEATURES, EMBEDDINGS, Array, Weights

T = TypeVar("T")
_HEAD_EPS = 1e-5


class Inputs(NamedTuple, Generic[T]):
    embeddings: T
    rows: T
    """Per token, the row it belongs to."""
    positions: T
    """Per token, its place in its row."""
    types: T
    reads: T
    """The tokens whose outputs are wanted: each row's first, then its markers."""


class Ops(Protocol[T]):
    """Parameters go by name: `name.weight`, and `name.bias` where there is one."""

    def linear(self, x: T, name: str, residual: T | None = None) -> T: ...
    def norm(self, x: T, name: str, eps: float) -> T: ...
    def add_embedding(self, x: T, name: str, ids: T) -> T: ...
    def gather(self, x: T, indices: T) -> T: ...
    def pad(self, x: T, columns: int) -> T: ...
    def gelu(self, x: T) -> T: ...
    def relu(self, x: T) -> T: ...

    def geglu(self, x: T) -> T:
        """GELU of the first half of the columns, times the second."""

    def mask(self, query_rows: T, key_rows: T, positions: T, window: int | None) -> T:
        """Lets a query see the keys of its own row, no further away than `window`."""

    def split_heads(self, x: T, parts: int, heads: int) -> list[T]:
        """Equal groups of columns, each laid out for `attention`."""

    def rope(self, qkv: T, heads: int, base: float, positions: T) -> list[T]:
        """Like `split_heads` in three, with the queries and keys rotated."""

    def attention(self, queries: T, keys: T, values: T, heads: int, mask: T) -> T: ...


def parameters(config: Config, weights: Weights) -> Weights:
    """What an engine holds. The last head layer's queries are projected apart from its keys and values."""
    held = {
        name: tensor
        for name, tensor in weights.items()
        if name not in (EMBEDDINGS, "temperature") and not name.startswith("act_head.layers.2")
    }
    if config.head_layers:
        attention = f"head.layers.{config.head_layers - 1}.self_attn"
        for kind in ("weight", "bias"):
            joined = held.pop(f"{attention}.in_proj.{kind}")
            held[f"{attention}.q.{kind}"] = joined.rows(0, config.hidden)
            held[f"{attention}.kv.{kind}"] = joined.rows(config.hidden, 3 * config.hidden)
    return held


def _encoder(ops: Ops[T], config: Config, inputs: Inputs[T], masks: dict[int | None, T]) -> T:
    eps = config.norm_eps
    x = ops.norm(inputs.embeddings, "encoder.embeddings.norm", eps)
    for n, layer in enumerate(config.layers):
        name = f"encoder.layers.{n}"
        qkv = ops.linear(ops.norm(x, f"{name}.attn_norm", eps) if n else x, f"{name}.attn.Wqkv")
        q, k, v = ops.rope(qkv, config.heads, layer.rope_base, inputs.positions)
        x = ops.linear(ops.attention(q, k, v, config.heads, masks[layer.window]), f"{name}.attn.Wo", x)
        gated = ops.geglu(ops.linear(ops.norm(x, f"{name}.mlp_norm", eps), f"{name}.mlp.Wi"))
        x = ops.linear(gated, f"{name}.mlp.Wo", x)
    return ops.norm(x, "encoder.final_norm", eps)


def _head(ops: Ops[T], config: Config, inputs: Inputs[T], x: T, mask: T) -> T:
    """The states at `inputs.reads`. Nothing else is read of the last layer, so nothing else is computed."""
    if not config.head_layers:
        return ops.gather(x, inputs.reads)
    heads = max(1, config.hidden // 64)
    for n in range(config.head_layers):
        name = f"head.layers.{n}"
        normed = ops.norm(x, f"{name}.norm1", _HEAD_EPS)
        if n < config.head_layers - 1:
            q, k, v = ops.split_heads(ops.linear(normed, f"{name}.self_attn.in_proj"), 3, heads)
        else:
            (q,) = ops.split_heads(
                ops.linear(ops.gather(normed, inputs.reads), f"{name}.self_attn.q"), 1, heads
            )
            k, v = ops.split_heads(ops.linear(normed, f"{name}.self_attn.kv"), 2, heads)
            mask = ops.mask(ops.gather(inputs.rows, inputs.reads), inputs.rows, inputs.positions, None)
            x = ops.gather(x, inputs.reads)
        x = ops.linear(ops.attention(q, k, v, heads, mask), f"{name}.self_attn.out_proj", x)
        wide = ops.relu(ops.linear(ops.norm(x, f"{name}.norm2", _HEAD_EPS), f"{name}.linear1"))
        x = ops.linear(wide, f"{name}.linear2", x)
    return x


def forward(ops: Ops[T], config: Config, inputs: Inputs[T]) -> tuple[T, T]:
    """At each read: the scorer's logit, and the act head's first layer without its features."""
    windows = dict.fromkeys([None, *(layer.window for layer in config.layers)])
    masks = {window: ops.mask(inputs.rows, inputs.rows, inputs.positions, window) for window in windows}
    x = ops.add_embedding(_encoder(ops, config, inputs, masks), "type_emb", inputs.types)
    x = _head(ops, config, inputs, x, masks[None])
    scored = ops.gelu(ops.linear(ops.norm(x, "scorer.layers.0", _HEAD_EPS), "scorer.layers.1"))
    return ops.linear(scored, "scorer.layers.3"), ops.linear(ops.pad(x, ACT_FEATURES), "act_head.layers.0")


class ActHead:
    """The rest of the act head. Its features depend on a row's finished logits, so it runs on the host."""

    def __init__(self, weights: Weights) -> None:
        self._features = weights["act_head.layers.0.weight"].read()[:, -ACT_FEATURES:].astype(np.float64).T
        self._weight = weights["act_head.layers.2.weight"].read().astype(np.float64).T
        self._bias = weights["act_head.layers.2.bias"].read().astype(np.float64)

    def __call__(self, logits: list[list[float]], partial: Array) -> list[float]:
        features = []
        for row in logits:
            p = softmax(row)
            top, second, *_ = sorted([*p, 0.0], reverse=True)
            features.append((top, top - second, spread(p), max(2, len(p)) / 255))
        actions = _gelu(partial + np.array(features) @ self._features) @ self._weight + self._bias
        return [softmax(row)[0] for row in actions.tolist()]


def _gelu(x: Array) -> Array:
    # NumPy has no erf: Abramowitz and Stegun's formula 7.1.26 is within 1.5e-7.
    t = 1 / (1 + 0.3275911 * np.abs(x) / np.sqrt(2))
    series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))))
    return np.asarray(np.maximum(x, 0) - np.abs(x) / 2 * series * np.exp(-x * x / 2))
