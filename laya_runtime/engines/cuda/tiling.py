"""Cut a matrix product into the tiles that suit its size and the card."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from laya_runtime.engines.cuda.steps import CHUNK, WARP, Axis, Launch, Product, TensorMap

SPAN = 32
"""Every layer's outputs are padded to a multiple of this."""
_HOPPER_DEPTH = 64
_NORM_MICROSECONDS = 2.5


class Target(NamedTuple):
    """What the kernels are compiled for."""

    architecture: int
    """For example 90, for compute capability 9.0."""
    portable: bool = False
    """Portable code (PTX) also runs on later cards, whose driver translates it."""


HOPPER = Target(90)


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
    def shared_bytes(self) -> int:
        """The stages and, after them, the sums take the same memory."""
        stages = self.stages * (self.tokens + self.outputs) * self.depth * 2
        sums = self.depth_warps * self.tokens * (self.outputs + CHUNK) * 4
        return max(stages, sums)

    def covers(self, outputs: int) -> bool:
        return outputs % self.outputs == 0

    def launch(self, kernel: str, product: Product, processors: int) -> Launch:
        blocks = product.outputs // self.outputs, math.ceil(product.tokens / self.tokens)
        threads = WARP * self.token_warps * self.output_warps * self.depth_warps
        return Launch(kernel, product, blocks, threads, self.shared_bytes)


class HopperTile(NamedTuple):
    """The template arguments of `HopperProduct`, in their order."""

    tokens: int
    outputs: int
    stages: int

    @property
    def shared_bytes(self) -> int:
        """Each stage has two barriers of 8 bytes."""
        return self.stages * ((self.tokens + self.outputs) * _HOPPER_DEPTH * 2 + 16)

    def covers(self, outputs: int) -> bool:
        return True

    def launch(self, kernel: str, product: Product, processors: int) -> Launch:
        inputs, row = Axis(product.inputs, 1, _HOPPER_DEPTH), product.inputs
        x = TensorMap(product.x, (inputs, Axis(product.tokens, row, self.tokens)))
        # A span's outputs arrive as 0, 1, 8, 9, 16, 17, 24, 25, 2, 3, 10, …: see `compute_tile`.
        within_span = Axis(2, row, 2), Axis(4, CHUNK * row, 4), Axis(4, 2 * row, 4)
        spans = Axis(product.outputs // SPAN, SPAN * row, self.outputs // SPAN)
        weights = TensorMap(product.weight, (inputs, *within_span, spans))
        warps, blocks_at_once = (6, 2) if self.tokens == 64 else (12, 1)
        blocks = min(_count(self, product.tokens, product.outputs), blocks_at_once * processors), 1
        return Launch(kernel, product, blocks, WARP * warps, self.shared_bytes, (x, weights))


def _count(tile: Tile | HopperTile, tokens: int, outputs: int) -> int:
    return math.ceil(tokens / tile.tokens) * math.ceil(outputs / tile.outputs)


class ProductKernel(NamedTuple):
    """A kernel, and the microseconds that it took on an H100 for a layer of 1,024 inputs."""

    tile: Tile | HopperTile
    normed: bool
    """It also applies the norm before the layer."""
    start: float
    each_round: float
    """In a round, each of the card's multiprocessors computes one tile."""

    @property
    def name(self) -> str:
        return "_".join(["normed_product" if self.normed else "product", *map(str, self.tile)])


# None of these needs over 96 KiB of shared memory, which every card since Ampere has.
_TINY = Tile(tokens=32, outputs=16, depth=256, stages=4, token_warps=1, output_warps=1, depth_warps=8)
_SMALL = Tile(tokens=32, outputs=32, depth=128, stages=6, token_warps=1, output_warps=1, depth_warps=4)
_MEDIUM = Tile(tokens=32, outputs=64, depth=128, stages=4, token_warps=1, output_warps=2, depth_warps=4)
_LARGE = Tile(tokens=64, outputs=64, depth=128, stages=3, token_warps=2, output_warps=2, depth_warps=2)
_HUGE = Tile(tokens=64, outputs=128, depth=64, stages=3, token_warps=2, output_warps=2, depth_warps=1)
_VAST = Tile(tokens=128, outputs=128, depth=64, stages=3, token_warps=2, output_warps=2, depth_warps=1)

# The times are fits to the four layers of three encoders, at 32 to 4,096 tokens. Choosing by them is on
# average within 2% of the quickest of 23 tiles on Hopper, and within 5% of the quickest of Ampere's.
_FOR_AMPERE = (
    ProductKernel(_TINY, False, 1.4, 1.2),
    ProductKernel(_SMALL, False, 1.8, 1.6),
    ProductKernel(_LARGE, False, 2.1, 4.3),
    ProductKernel(_HUGE, False, 5.1, 5.7),
    ProductKernel(_VAST, False, 6.7, 10.8),
    ProductKernel(_SMALL, True, 2.3, 1.9),
    ProductKernel(_MEDIUM, True, 2.1, 3.4),
    ProductKernel(_LARGE, True, 2.3, 4.9),
)
_FOR_HOPPER = (
    ProductKernel(_TINY, False, 1.6, 1.0),
    ProductKernel(_SMALL, False, 2.4, 1.2),
    ProductKernel(HopperTile(64, 32, stages=8), False, 2.8, 1.6),
    ProductKernel(HopperTile(64, 64, stages=6), False, 1.5, 3.3),
    ProductKernel(HopperTile(64, 96, stages=5), False, 0.3, 5.2),
    ProductKernel(HopperTile(128, 128, stages=6), False, 0.0, 10.3),
    ProductKernel(HopperTile(128, 192, stages=5), False, 4.0, 11.2),
    ProductKernel(_SMALL, True, 3.3, 1.2),
    ProductKernel(HopperTile(64, 64, stages=6), True, 3.5, 2.2),
    ProductKernel(HopperTile(64, 96, stages=5), True, 3.4, 3.1),
    ProductKernel(HopperTile(64, 128, stages=4), True, 3.2, 3.6),
    ProductKernel(HopperTile(128, 160, stages=6), True, 2.2, 9.3),
    ProductKernel(HopperTile(128, 192, stages=5), True, 2.3, 10.3),
    ProductKernel(HopperTile(128, 256, stages=4), True, 2.3, 12.4),
)
# Turing has 64 KiB, and copies only one step ahead.
_FOR_TURING = tuple(
    each._replace(tile=each.tile._replace(stages=2)) for each in _FOR_AMPERE if each.tile != _VAST
)


def product_kernels(target: Target) -> tuple[ProductKernel, ...]:
    if target == HOPPER:
        return _FOR_HOPPER
    return _FOR_TURING if target.architecture < 80 else _FOR_AMPERE


@dataclass(frozen=True)
class Tiling:
    kernels: tuple[ProductKernel, ...]
    processors: int

    def quickest(self, tokens: int, outputs: int, after_norm: bool) -> ProductKernel:
        """Unless the kernel is a normed one, a norm before the layer must be a step of its own."""

        def microseconds(kernel: ProductKernel) -> float:
            rounds = math.ceil(_count(kernel.tile, tokens, outputs) / self.processors)
            norm = _NORM_MICROSECONDS if after_norm and not kernel.normed else 0
            return norm + kernel.start + rounds * kernel.each_round

        able = (
            each for each in self.kernels if each.tile.covers(outputs) and (after_norm or not each.normed)
        )
        return min(able, key=microseconds)

    def launch(self, kernel: ProductKernel, product: Product) -> Launch:
        return kernel.tile.launch(kernel.name, product, self.processors)
