"""Read a checkpoint's two config files, in their older and newer spellings, into one checked value."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from laya_runtime.errors import CheckpointError
from laya_runtime.kinds import TYPES, QuestionType

TEMPERATURE_RANGE = (0.5, 5.0)
OPTION_RANGES = ("2", "3-5", "6-10", "11+")
_MAX_LAYERS = 1_000
_PIECE_TOKENS = 512
_FAMILIES = {"answerdotai/ModernBERT-large": "english", "jhu-clsp/mmBERT-base": "multilingual"}


@dataclass(frozen=True)
class Layer:
    rope_base: float
    window: int | None
    """A token attends this far to either side. In a global layer it is None."""


@dataclass(frozen=True)
class Temperature:
    value: float
    """The logits are divided by this."""
    shipped: float
    """The config gave this, before it was held to `TEMPERATURE_RANGE`."""
    known: bool = True
    """False for a server's model of which nothing is known. Its probabilities are taken as they come."""

    @property
    def note(self) -> str:
        """Say why probabilities at this temperature may be miscalibrated. With no reason, it is empty."""
        if self.value != self.shipped:
            return f"clamped from {self.shipped:.2g}"
        return "unfitted" if self.value == 1 and self.known else ""


@dataclass(frozen=True)
class EncoderConfig:
    """What a checkpoint and an embedder have in common."""

    vocabulary: int
    hidden: int
    heads: int
    intermediate: int
    norm_eps: float
    layers: tuple[Layer, ...]
    activation: Literal["gelu", "silu"]
    """The function in each layer's gate. A checkpoint's is always GELU."""
    positions: int
    max_len: int


@dataclass(frozen=True)
class EmbedderConfig(EncoderConfig):
    pooling: Literal["first", "mean"]
    """A row's vector is the encoder's output at its first token, or the mean over all its tokens."""


@dataclass(frozen=True)
class Config(EncoderConfig):
    family: str | None
    """This names the published checkpoint with the same encoder, whose known weaknesses are likely too."""
    head_layers: int
    actions: int
    head_max_len: int
    temperatures: Mapping[str, float]
    """The keys are a type ("noul"), or a type and a range of option counts ("choice:3-5")."""

    def temperature(self, type: QuestionType, options: int) -> Temperature:
        return temperature_for(self.temperatures, type, options)


def temperature_for(temperatures: Mapping[str, float], type: QuestionType, options: int) -> Temperature:
    shipped = temperatures.get(f"{type}:{option_range(options)}", temperatures[type])
    if not math.isfinite(shipped):
        return Temperature(1.0, shipped)
    low, high = TEMPERATURE_RANGE
    return Temperature(min(max(shipped, low), high), shipped)


def option_range(options: int) -> str:
    if options <= 2:
        return "2"
    if options <= 5:
        return "3-5"
    return "6-10" if options <= 10 else "11+"


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise CheckpointError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise CheckpointError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(content, dict):
        raise CheckpointError(f"{path} must hold a JSON object.")
    return content


def read_config(folder: Path) -> Config:
    agent, encoder = read_json(folder / "rl_agent_config.json"), read_json(folder / "encoder/config.json")
    try:
        return _config(agent, encoder)
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise CheckpointError(f"Cannot use the config in {folder}: {error}.") from None


def read_embedder_config(path: Path, pooling: Literal["first", "mean"]) -> EmbedderConfig:
    """Read an encoder's config.json. An embedder reads a long state in pieces, so its rows stay short."""
    encoder = read_json(path)
    try:
        return EmbedderConfig(
            **_encoder(encoder), positions=_PIECE_TOKENS, max_len=_PIECE_TOKENS, pooling=pooling
        )
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise CheckpointError(f"Cannot use the config {path}: {error}.") from None


def _encoder(encoder: dict[str, Any]) -> dict[str, Any]:
    """Check an encoder's config, and give the fields of `EncoderConfig` that describe its layers."""
    _require(encoder, "model_type", "modernbert", default=None)
    if (activation := encoder.get("hidden_activation", "gelu")) not in ("gelu", "silu"):
        raise ValueError(f"hidden_activation is {activation!r}, and only 'gelu' and 'silu' are supported")
    _require(encoder, "rope_scaling", None, default=None)
    for bias in ("attention_bias", "mlp_bias", "norm_bias"):
        _require(encoder, bias, False, default=False)
    hidden, heads = _whole(encoder, "hidden_size"), _whole(encoder, "num_attention_heads")
    decision_heads = max(1, hidden // 64)
    # RoPE turns pairs of values, so each of the encoder's heads needs an even width.
    if hidden % (2 * heads) or hidden % decision_heads:
        raise ValueError(f"hidden_size {hidden} does not divide evenly into attention heads")
    return {
        "vocabulary": _whole(encoder, "vocab_size"),
        "hidden": hidden,
        "heads": heads,
        "intermediate": _whole(encoder, "intermediate_size"),
        "norm_eps": _positive(encoder, "norm_eps", 1e-5),
        "layers": _layers(encoder),
        "activation": activation,
    }


def _config(agent: dict[str, Any], encoder: dict[str, Any]) -> Config:
    _require(encoder, "hidden_activation", "gelu", default="gelu")
    _require(agent, "option_layout", "sequential", default="sequential")
    by_type = agent.get("temperature", [1, 1, 1])
    if not isinstance(by_type, list) or len(by_type) != len(TYPES):
        raise ValueError("temperature must be a list of three numbers")
    temperatures = dict(zip(TYPES, by_type, strict=True)) | (agent.get("temperature_by_options") or {})
    return Config(
        **_encoder(encoder),
        family=_FAMILIES.get(str(agent.get("encoder"))),
        positions=_whole(encoder, "max_position_embeddings", 8192),
        head_layers=_whole(agent, "head_layers", 2, least=0, most=_MAX_LAYERS),
        actions=len(agent.get("act_costs", {})) + 1,
        max_len=_whole(agent, "max_len", 512),
        head_max_len=_whole(agent, "head_max_len", 192),
        temperatures={k: float(t) if type(t) in (int, float) else math.nan for k, t in temperatures.items()},
    )


def _layers(encoder: dict[str, Any]) -> tuple[Layer, ...]:
    rope = encoder.get("rope_parameters") or {}

    def base(kind: str, older_key: str, default: float) -> float:
        parameters = rope.get(kind, rope)
        _require(parameters, "rope_type", "default", default=parameters.get("type", "default"))
        _require(parameters, "partial_rotary_factor", 1, default=1)
        return _positive(parameters, "rope_theta", _positive(encoder, older_key, default))

    kinds = {
        "full_attention": Layer(base("full_attention", "global_rope_theta", 160_000), None),
        "sliding_attention": Layer(
            base("sliding_attention", "local_rope_theta", 10_000),
            _whole(encoder, "local_attention", 128) // 2,
        ),
    }
    count = _whole(encoder, "num_hidden_layers", most=_MAX_LAYERS)
    every = _whole(encoder, "global_attn_every_n_layers", 3)
    names = encoder.get("layer_types") or [
        "sliding_attention" if n % every else "full_attention" for n in range(count)
    ]
    if len(names) != count or not set(names) <= kinds.keys():
        raise ValueError(f"layer_types must name {count} layers, each {' or '.join(kinds)}")
    return tuple(kinds[name] for name in names)


def _require(config: dict[str, Any], key: str, supported: object, default: object) -> None:
    if (value := config.get(key, default)) != supported:
        raise ValueError(f"{key} is {value!r}, and only {supported!r} is supported")


def _whole(
    config: dict[str, Any], key: str, default: int | None = None, least: int = 1, most: int = 2**24
) -> int:
    value = config.get(key, default)
    if type(value) is not int or not least <= value <= most:
        raise ValueError(f"{key} must be a whole number from {least} to {most:,}, not {value!r}")
    return value


def _positive(config: dict[str, Any], key: str, default: float) -> float:
    value = config.get(key, default)
    if type(value) not in (int, float) or not 0 < value < math.inf:
        raise ValueError(f"{key} must be a positive number, not {value!r}")
    return float(value)
