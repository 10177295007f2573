"""The forward pass, written once against the few operations that an engine supplies.

Activations are [tokens, width]: rows lie end to end, and `attention` keeps them apart.
"""

from typing import Protocol, TypeVar

import numpy as np

from laya_runtime.answer import spread
from laya_runtime.checkpoints.config import Config, EmbedderConfig, EncoderConfig
from laya_runtime.checkpoints.weights import ACT_FEATURES, EMBEDDINGS, Array, Weights
from laya_runtime.policy import softmax
from laya_runtime.tokens.packing import Pack

T = TypeVar("T")
_HEAD_EPS = 1e-5


class Ops(Protocol[T]):
    """Parameters go by name: `name.weight`, and `name.bias` where there is one."""

    def linear(self, x: T, name: str, residual: T | None = None) -> T: ...
    def norm(self, x: T, name: str, eps: float) -> T: ...
    def add_embedding(self, x: T, name: str, ids: T) -> T: ...
    def gather(self, x: T, indices: T) -> T: ...
    def pad(self, x: T, columns: int) -> T: ...
    def gelu(self, x: T) -> T: ...
    def relu(self, x: T) -> T: ...

    def geglu(self, x: T, name: str) -> T:
        """Apply a linear layer, and multiply the GELU of its columns' first half by the second half.

        SiLU takes the place of GELU where an embedder's config says so.
        """

    def attention(self, qkv: T, heads: int, rope_base: float | None, window: int | None) -> T:
        """Each token sees the tokens of its own row, no further away than `window`."""


def encode(ops: Ops[T], config: EncoderConfig, embeddings: T) -> T:
    eps = config.norm_eps
    x = ops.norm(embeddings, "encoder.embeddings.norm", eps)
    for n, layer in enumerate(config.layers):
        name = f"encoder.layers.{n}"
        qkv = ops.linear(ops.norm(x, f"{name}.attn_norm", eps) if n else x, f"{name}.attn.Wqkv")
        x = ops.linear(ops.attention(qkv, config.heads, layer.rope_base, layer.window), f"{name}.attn.Wo", x)
        gated = ops.geglu(ops.norm(x, f"{name}.mlp_norm", eps), f"{name}.mlp.Wi")
        x = ops.linear(gated, f"{name}.mlp.Wo", x)
    return ops.norm(x, "encoder.final_norm", eps)


def _head(ops: Ops[T], config: Config, x: T, reads: T) -> T:
    """Give the activations at `reads`. The last layer is finished only there, as nothing else is read."""
    for n in range(config.head_layers):
        name = f"head.layers.{n}"
        qkv = ops.linear(ops.norm(x, f"{name}.norm1", _HEAD_EPS), f"{name}.self_attn.in_proj")
        mixed = ops.attention(qkv, max(1, config.hidden // 64), None, None)
        if n == config.head_layers - 1:
            x, mixed = ops.gather(x, reads), ops.gather(mixed, reads)
        x = ops.linear(mixed, f"{name}.self_attn.out_proj", x)
        wide = ops.relu(ops.linear(ops.norm(x, f"{name}.norm2", _HEAD_EPS), f"{name}.linear1"))
        x = ops.linear(wide, f"{name}.linear2", x)
    return x if config.head_layers else ops.gather(x, reads)


def forward(ops: Ops[T], config: Config, embeddings: T, types: T, reads: T) -> tuple[T, T]:
    """Give, at each read, the scorer's logit and the act head's first layer without its features."""
    x = _head(ops, config, ops.add_embedding(encode(ops, config, embeddings), "type_emb", types), reads)
    scored = ops.gelu(ops.linear(ops.norm(x, "scorer.layers.0", _HEAD_EPS), "scorer.layers.1"))
    return ops.linear(scored, "scorer.layers.3"), ops.linear(ops.pad(x, ACT_FEATURES), "act_head.layers.0")


def embed(ops: Ops[T], config: EmbedderConfig, embeddings: T, reads: T) -> T:
    """Give the encoder's outputs that `pool` needs: each row's first, or every token's."""
    x = encode(ops, config, embeddings)
    return ops.gather(x, reads) if config.pooling == "first" else x


def pool(config: EmbedderConfig, pack: Pack, outputs: Array) -> Array:
    """Turn the output of `embed`, which may end in filler, into a vector for each row."""
    if config.pooling == "first":
        return outputs[: len(pack.reads)]
    lengths = (pack.stops - pack.starts)[pack.reads, None].astype(np.float32)
    return np.asarray(np.add.reduceat(outputs[: len(pack.tokens)], pack.reads) / lengths)


def parameters(weights: Weights) -> Weights:
    """Give the tensors that an engine holds."""
    return {name: tensor for name, tensor in weights.items() if name not in (EMBEDDINGS, "temperature")}


class ActHead:
    """The rest of the act head. Its features depend on a row's finished logits, so it follows the pass."""

    def __init__(self, weights: Weights) -> None:
        self._features = weights["act_head.layers.0.weight"].read()[:, -ACT_FEATURES:].astype(np.float32).T
        self._weight = weights["act_head.layers.2.weight"].read().astype(np.float32).T
        self._bias = weights["act_head.layers.2.bias"].read().astype(np.float32)

    def finish(self, pack: Pack, scores: Array, partial: Array) -> list[float]:
        """Turn the outputs of `forward` into what `Engine.run` gives."""
        rows = len(pack.marker_counts)
        logits = scores[rows : len(pack.reads), 0].tolist()
        features = np.array([_act_features(softmax(row)) for row in pack.by_row(logits)], np.float32)
        with np.errstate(invalid="ignore", over="ignore"):  # the caller reports results that are not finite
            actions = gelu(partial[:rows] + features @ self._features) @ self._weight + self._bias
            odds = np.exp(actions - actions.max(axis=1, keepdims=True))
        return [*(odds[:, 0] / odds.sum(axis=1)).tolist(), *logits]


def _act_features(probabilities: list[float]) -> tuple[float, float, float, float]:
    ranked = sorted(probabilities, reverse=True)
    second = ranked[1] if len(ranked) > 1 else 0.0
    return ranked[0], ranked[0] - second, spread(probabilities), max(2, len(ranked)) / 255


def gelu(x: Array) -> Array:
    # NumPy has no erf: Abramowitz and Stegun's formula 7.1.26 is within 1.5e-7.
    size = np.abs(x)
    t = 1 / (1 + 0.3275911 * 0.5**0.5 * size)
    series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))))
    return np.asarray(np.maximum(x, 0) - 0.5 * size * series * np.exp(-0.5 * x * x))
