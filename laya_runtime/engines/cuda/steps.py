"""The kernels as Python sees them. Each tuple of arguments mirrors the struct of its name in `kernels/`."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

WARP = 32
CHUNK = 8
HEAD_WIDTHS = 32, 64
ATTENTION_QUERIES, ATTENTION_THREADS = 64, 128


class Activation(IntEnum):
    NONE = 0
    RELU = 1
    GELU = 2
    GEGLU = 3
    SWIGLU = 4
    ROPE = 5

    @property
    def is_gate(self) -> bool:
        return self in (Activation.GEGLU, Activation.SWIGLU)


@dataclass(frozen=True, eq=False)
class Buffer:
    """A matrix in the GPU's memory, of float16 by default. It gets an address only when the plan is whole."""

    height: int
    width: int
    item_bytes: int = 2

    @property
    def nbytes(self) -> int:
        return self.height * self.width * self.item_bytes


class Product(NamedTuple):
    x: Buffer
    weight: Buffer
    bias: Buffer | None
    residual: Buffer | None
    starts: Buffer
    out: Buffer
    tokens: int
    outputs: int
    inputs: int
    activation: Activation
    head: int
    eps: float
    log2_rope_base: float


class Fold(NamedTuple):
    stored_weight: Buffer
    stored_bias: Buffer | None
    norm_scale: Buffer | None
    norm_shift: Buffer | None
    weight: Buffer
    bias: Buffer
    stored_outputs: int
    stored_inputs: int
    outputs: int
    inputs: int
    activation: Activation
    head: int


class Attention(NamedTuple):
    qkv: Buffer
    starts: Buffer
    stops: Buffer
    out: Buffer
    tokens: int
    width: int
    window: int


class Norm(NamedTuple):
    x: Buffer
    scale: Buffer | None
    out: Buffer
    exact_out: Buffer | None
    width: int
    eps: float


class Gather(NamedTuple):
    table: Buffer
    indices: Buffer
    addend: Buffer | None
    out: Buffer
    exact_out: Buffer
    width: int


class Deliver(NamedTuple):
    scores: Buffer
    partial: Buffer
    reads: Buffer
    starts: Buffer
    first_weight: Buffer
    second_weight: Buffer
    second_bias: Buffer
    out: Buffer
    read_count: int
    score_width: int
    first_inputs: int
    actions: int


class Pool(NamedTuple):
    x: Buffer
    reads: Buffer
    stops: Buffer | None
    out: Buffer
    width: int


class Axis(NamedTuple):
    size: int
    stride: int
    """In items."""
    copied: int
    """How many places along it one copy takes."""


class TensorMap(NamedTuple):
    """A view of a float16 buffer for Hopper's copy unit. A copy's first axis runs fastest."""

    buffer: Buffer
    axes: tuple[Axis, ...]


class Launch(NamedTuple):
    """One step of a pass."""

    kernel: str
    arguments: Product | Fold | Attention | Norm | Gather | Deliver | Pool
    blocks: tuple[int, int]
    threads: int
    shared_bytes: int = 0
    maps: tuple[TensorMap, ...] = ()
    """The kernel takes these after its struct."""

    def packed(self, addresses: Mapping[Buffer, int]) -> bytes:
        """Give the arguments as the bytes of their struct."""
        layout, values = "", list[float]()
        for value in self.arguments:
            if isinstance(value, int | float):
                layout += "f" if isinstance(value, float) else "i"
                values.append(value)
            else:
                layout += "P"
                values.append(0 if value is None else addresses[value])
        return struct.pack(f"{layout}0P", *values)  # "0P" pads the end, as C does
