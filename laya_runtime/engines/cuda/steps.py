"""The kernels as Python sees them. Each tuple of arguments mirrors the struct of its name in `kernels/`."""

import math
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

WARP = 32
CHUNK = 8
HEAD = 64
ATTENTION_QUERIES, ATTENTION_THREADS = 64, 128


class Activation(IntEnum):
    NONE = 0
    RELU = 1
    GELU = 2
    GEGLU = 3
    ROPE = 4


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
    bias: Buffer
    residual: Buffer | None
    starts: Buffer
    out: Buffer
    tokens: int
    outputs: int
    inputs: int
    activation: Activation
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


class BlasProduct(NamedTuple):
    """A step that cuBLAS runs: `out` becomes `x` times the transposed `weight`, or has that added to it."""

    x: Buffer
    weight: Buffer
    out: Buffer
    adds: bool


class Launch(NamedTuple):
    """A step that one of our kernels runs."""

    kernel: str
    arguments: Product | Fold | Attention | Norm | Gather | Deliver
    blocks: tuple[int, int]
    threads: int
    shared_bytes: int = 0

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


Step = Launch | BlasProduct


class Tile(NamedTuple):
    """The template arguments of `TiledProduct`, in their order."""

    tokens: int
    outputs: int
    depth: int
    stages: int
    token_warps: int
    output_warps: int
    depth_warps: int

    @property
    def threads(self) -> int:
        return WARP * self.token_warps * self.output_warps * self.depth_warps

    @property
    def shared_bytes(self) -> int:
        """The stages and, after them, the sums take the same memory."""
        stages = self.stages * (self.tokens + self.outputs) * self.depth * 2
        sums = self.depth_warps * self.tokens * (self.outputs + CHUNK) * 4
        return max(stages, sums)

    def kernel(self, normed: bool) -> str:
        return "_".join(["normed_product" if normed else "product", *map(str, self)])

    def launch(self, product: Product, normed: bool) -> Launch:
        if product.outputs % self.outputs or product.inputs % CHUNK:
            raise ValueError(f"{self} does not cover a layer of {product.outputs} x {product.inputs}.")
        blocks = product.outputs // self.outputs, math.ceil(product.tokens / self.tokens)
        return Launch(self.kernel(normed), product, blocks, self.threads, self.shared_bytes)


# None needs over 96 KiB of shared memory, which every card since Ampere has.
TINY = Tile(tokens=32, outputs=16, depth=256, stages=4, token_warps=1, output_warps=1, depth_warps=8)
SMALL = Tile(tokens=32, outputs=32, depth=128, stages=6, token_warps=1, output_warps=1, depth_warps=4)
MEDIUM = Tile(tokens=32, outputs=64, depth=128, stages=4, token_warps=1, output_warps=2, depth_warps=4)
LARGE = Tile(tokens=64, outputs=64, depth=128, stages=3, token_warps=2, output_warps=2, depth_warps=2)
HUGE = Tile(tokens=64, outputs=128, depth=64, stages=3, token_warps=2, output_warps=2, depth_warps=1)
# With enough tokens for the largest tile, a norm is quicker as a kernel of its own.
NORMING_TILES = (TINY, SMALL, MEDIUM, LARGE)
TILES = (*NORMING_TILES, HUGE)
PRODUCT_KERNELS = {
    tile.kernel(normed): (tile, normed)
    for normed in (False, True)
    for tile in (NORMING_TILES if normed else TILES)
}
