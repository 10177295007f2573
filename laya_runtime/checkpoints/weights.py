"""Find each tensor in `model.safetensors`, and check it against the config. Nothing in the file is run."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors
from numpy.typing import NDArray

from laya_runtime.checkpoints.config import Config, EncoderConfig
from laya_runtime.errors import CheckpointError

Array: TypeAlias = NDArray[Any]

EMBEDDINGS = "encoder.embeddings.tok_embeddings.weight"
ACT_WIDTH = 256
ACT_FEATURES = 4
STORAGE: dict[str, np.dtype[Any]] = {"F16": np.dtype("<f2"), "F32": np.dtype("<f4"), "BF16": np.dtype("<u2")}


@dataclass(frozen=True)
class Tensor:
    """This says where a tensor lies in the weights file. Its values are read on demand."""

    path: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * STORAGE[self.dtype].itemsize

    def read(self) -> Array:
        stored = np.fromfile(self.path, STORAGE[self.dtype], self.size, offset=self.offset)
        return as_floats(stored.reshape(self.shape))

    def map(self) -> Array:
        """Return the stored values, left on disk until touched. Pass the part in use through `as_floats`."""
        return np.asarray(np.memmap(self.path, STORAGE[self.dtype], "r", self.offset, self.shape))


Weights: TypeAlias = dict[str, Tensor]


def as_floats(stored: Array) -> Array:
    """NumPy has no bfloat16, so those are stored as integers: the top half of a float32."""
    return (stored.astype("<u4") << 16).view("<f4") if stored.dtype == STORAGE["BF16"] else stored


def converted_name(name: str) -> str:
    """Spell a tensor's name as converted checkpoints do, which is also how this runtime does."""
    name = re.sub(r"^(?=embeddings\.|layers\.|final_norm\.)", "encoder.", name)  # An embedder has no prefix.
    return re.sub(r"^(scorer|act_head)\.(?=\d)", r"\1.layers.", name).replace("in_proj_", "in_proj.")


def shapes(config: EncoderConfig) -> dict[str, tuple[int, ...]]:
    """Return the shape of every tensor that a checkpoint, or an embedder, with this config holds."""
    width = config.hidden
    found: dict[str, tuple[int, ...]] = {"temperature": (3,)} if isinstance(config, Config) else {}

    def add(name: str, *shape: int, bias: bool = False) -> None:
        found[f"{name}.weight"] = shape
        if bias:
            found[f"{name}.bias"] = shape[:1]

    found[EMBEDDINGS] = (config.vocabulary, width)
    add("encoder.embeddings.norm", width)
    for n in range(len(config.layers)):
        layer = f"encoder.layers.{n}"
        if n > 0:  # The first layer follows the embeddings' norm, and has none of its own.
            add(f"{layer}.attn_norm", width)
        add(f"{layer}.attn.Wqkv", 3 * width, width)
        add(f"{layer}.attn.Wo", width, width)
        add(f"{layer}.mlp_norm", width)
        add(f"{layer}.mlp.Wi", 2 * config.intermediate, width)
        add(f"{layer}.mlp.Wo", width, config.intermediate)
    add("encoder.final_norm", width)
    if not isinstance(config, Config):
        return found
    add("type_emb", 3, width)
    for n in range(config.head_layers):
        layer = f"head.layers.{n}"
        add(f"{layer}.norm1", width, bias=True)
        add(f"{layer}.self_attn.in_proj", 3 * width, width, bias=True)
        add(f"{layer}.self_attn.out_proj", width, width, bias=True)
        add(f"{layer}.norm2", width, bias=True)
        add(f"{layer}.linear1", 4 * width, width, bias=True)
        add(f"{layer}.linear2", width, 4 * width, bias=True)
    add("scorer.layers.0", width, bias=True)
    add("scorer.layers.1", width, width, bias=True)
    add("scorer.layers.3", 1, width, bias=True)
    add("act_head.layers.0", ACT_WIDTH, width + ACT_FEATURES, bias=True)
    add("act_head.layers.2", config.actions, ACT_WIDTH, bias=True)
    return found


def read_weights(folder: Path, config: EncoderConfig) -> Weights:
    path = folder / "model.safetensors"
    try:
        with safetensors.safe_open(path, "numpy"), path.open("rb") as file:
            start = 8 + int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(start - 8))
    except OSError as error:
        raise CheckpointError(f"Cannot read {path}: {error.strerror or error}.") from None
    except safetensors.SafetensorError as error:
        raise CheckpointError(
            f"{path} is cut short or damaged ({error}). Delete it and fetch it again."
        ) from None
    header.pop("__metadata__", None)

    expected = shapes(config)
    weights: Weights = {}
    faults = []
    for stored_name, entry in header.items():
        name, shape = converted_name(stored_name), tuple(entry["shape"])
        if name not in expected or name in weights:
            faults.append(f"unexpected tensor {stored_name}")
        elif shape != expected[name]:
            faults.append(f"{stored_name} has shape {list(shape)}, expected {list(expected[name])}")
        elif entry["dtype"] not in STORAGE:
            faults.append(f"{stored_name} is {entry['dtype']}, expected one of {', '.join(STORAGE)}")
        weights[name] = Tensor(path.resolve(), start + entry["data_offsets"][0], entry["dtype"], shape)
    faults += [f"missing tensor {name}" for name in expected if name not in weights and name != "temperature"]
    if faults:
        more = f"; and {len(faults) - 5} more" if len(faults) > 5 else ""
        raise CheckpointError(f"{path} does not match its config: {'; '.join(faults[:5])}{more}.")
    return weights
