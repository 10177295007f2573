"""The rules of Snake. A seed gives the same game as in laya-mlx."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from laya_runtime.errors import InputError

Cell = tuple[int, int]
Direction = Literal["UP", "DOWN", "LEFT", "RIGHT"]
Collision = Literal["wall", "reverse", "body"]

# In option order, which also breaks ties.
VECTORS: dict[Direction, Cell] = {"UP": (0, -1), "DOWN": (0, 1), "LEFT": (-1, 0), "RIGHT": (1, 0)}
DIRECTIONS = tuple(VECTORS)
MIN_SIDE, MAX_SIDE = 4, 128


def _cycle(width: int, height: int) -> list[Cell]:
    if height % 2:
        return [(x, y) for y, x in _cycle(height, width)]
    sweep = [(width - x if y % 2 else x, y) for y in range(height) for x in range(1, width)]
    return [(0, 0), *sweep, *((0, y) for y in range(height - 1, 0, -1))]


class Grid:
    """What all boards of one size share: a cycle through every cell, and sets of cells as bit masks.

    A mask has one spare bit at the end of each row, so that a shift never wraps around an edge.
    """

    def __init__(self, width: int, height: int) -> None:
        if not (MIN_SIDE <= width <= MAX_SIDE and MIN_SIDE <= height <= MAX_SIDE):
            raise InputError(
                f"Each side of the board must be {MIN_SIDE} to {MAX_SIDE}, not {width}×{height}."
            )
        if width % 2 and height % 2:
            raise InputError(f"No cycle visits every cell of a {width}×{height} board: make one side even.")
        self.width, self.height, self.size = width, height, width * height
        self.cycle = tuple(_cycle(width, height))
        self.position = {cell: index for index, cell in enumerate(self.cycle)}
        self.bit = {(x, y): 1 << (y * (width + 1) + x) for x, y in self.cycle}.__getitem__
        self.everywhere = self.mask(self.cycle)

    def mask(self, cells: Iterable[Cell]) -> int:
        """The mask of cells that are all different."""
        return sum(map(self.bit, cells))

    def ahead(self, start: Cell, end: Cell) -> int:
        """Steps from `start` to `end` along the cycle."""
        return (self.position[end] - self.position[start]) % self.size

    def flood(self, start: Cell, free: int, goal: int = 0) -> tuple[int, int | None]:
        """The cells of `free` that `start` can reach, and the fewest steps to `goal` if it is among them."""
        row = self.width + 1
        edge, left, steps, found = self.bit(start), free, 0, None
        while edge:
            if found is None and edge & goal:
                found = steps
            left &= ~edge
            edge = (edge << 1 | edge >> 1 | edge << row | edge >> row) & left
            steps += 1
        return free ^ left, found


@lru_cache(maxsize=4)
def grid_of(width: int, height: int) -> Grid:
    return Grid(width, height)


@dataclass(frozen=True, slots=True)
class Board:
    """One position. `body` runs from head to tail, and `occupied` is its mask."""

    grid: Grid
    seed: int
    body: tuple[Cell, ...]
    occupied: int
    food: Cell | None
    score: int = 0
    ticks: int = 0
    death: Collision | None = None

    @property
    def head(self) -> Cell:
        return self.body[0]

    @property
    def tail(self) -> Cell:
        return self.body[-1]

    @property
    def won(self) -> bool:
        return len(self.body) == self.grid.size

    @property
    def over(self) -> bool:
        return self.won or self.death is not None

    def target(self, direction: Direction) -> Cell:
        (x, y), (dx, dy) = self.body[0], VECTORS[direction]
        return x + dx, y + dy

    def collision(self, cell: Cell) -> Collision | None:
        """What the head would hit in a neighbouring cell. The tail leaves in time; the neck never does."""
        if cell not in self.grid.position:
            return "wall"
        if cell == self.body[1]:
            return "reverse"
        return "body" if self.occupied & self.grid.bit(cell) and cell != self.tail else None

    def empty_cells(self) -> list[Cell]:
        """In cycle order."""
        taken = set(self.body)
        return [cell for cell in self.grid.cycle if cell not in taken]

    def after(self, direction: Direction, place_food: Callable[[list[Cell]], Cell]) -> "Board":
        """The next position. After a meal, `place_food` picks among the empty cells."""
        grid, cell, ticks = self.grid, self.target(direction), self.ticks + 1
        if death := self.collision(cell):
            return replace(self, ticks=ticks, death=death)
        if cell != self.food:
            occupied = self.occupied ^ grid.bit(self.tail) | grid.bit(cell)
            return Board(grid, self.seed, (cell, *self.body[:-1]), occupied, self.food, self.score, ticks)
        occupied = self.occupied | grid.bit(cell)
        grown = Board(grid, self.seed, (cell, *self.body), occupied, None, self.score + 1, ticks)
        return grown if grown.won else replace(grown, food=place_food(grown.empty_cells()))


class Game:
    """One round: the current board, and the seeded source of its food."""

    def __init__(self, width: int = 24, height: int = 16, seed: int = 7, initial_length: int = 6) -> None:
        grid = grid_of(width, height)
        if not 2 <= initial_length < grid.size:
            raise InputError(
                f"The initial length must be 2 to {grid.size - 1} on this board, not {initial_length}."
            )
        self._place_food = random.Random(seed).choice
        start = grid.position[width // 2, height // 2]
        body = tuple(grid.cycle[start - behind] for behind in range(initial_length))
        bare = Board(grid, seed, body, grid.mask(body), None)
        self.board = replace(bare, food=self._place_food(bare.empty_cells()))

    def step(self, direction: Direction) -> Board:
        self.board = self.board.after(direction, self._place_food)
        return self.board
