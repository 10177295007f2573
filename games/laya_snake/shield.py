"""Which moves can never lead to a dead end. The proof is in docs/snake.md."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from laya_snake.board import DIRECTIONS, Board, Cell, Collision, Direction

Refusal = Collision | Literal["passes tail", "passes food"]


@dataclass(frozen=True, slots=True)
class Move:
    direction: Direction
    cell: Cell
    blocked: bool
    eats: bool
    advance: int  # along the cycle; 0 when blocked
    refusal: Refusal | None


@dataclass(frozen=True, slots=True)
class Survey:
    """The truth about a board that is still in play, which the model's answers are held against."""

    moves: tuple[Move, ...]  # in option order
    permitted: tuple[Direction, ...]
    planned: Direction | None  # the permitted move that advances most
    food_steps: int | None  # the shortest path through empty cells, the tail counting as occupied
    open_cells: int  # empty cells that the head can reach

    @property
    def food_reachable(self) -> bool:
        return self.food_steps is not None


def judge(board: Board, direction: Direction) -> Move:
    cell = board.target(direction)
    if collision := board.collision(cell):
        return Move(direction, cell, True, False, 0, collision)
    assert board.food is not None, "a full board has no moves"
    ahead, head = board.grid.ahead, board.head
    advance = ahead(head, cell)
    refusal: Refusal | None = None
    if advance > ahead(head, board.tail):  # food is never on the tail, so reaching the tail never eats
        refusal = "passes tail"
    elif advance > ahead(head, board.food):
        refusal = "passes food"
    return Move(direction, cell, False, cell == board.food, advance, refusal)


def survey(board: Board) -> Survey:
    grid, head, food = board.grid, board.head, board.food
    assert food is not None, "a full board has no moves"
    moves = tuple([judge(board, direction) for direction in DIRECTIONS])
    safe = [move for move in moves if move.refusal is None]
    planned = max(safe, key=lambda move: move.advance).direction if safe else None
    region, food_steps = grid.flood(head, grid.everywhere ^ board.occupied, grid.bit(food))
    return Survey(moves, tuple(move.direction for move in safe), planned, food_steps, region.bit_count())


def favourite(
    probabilities: Mapping[Direction, float], among: tuple[Direction, ...] = DIRECTIONS
) -> Direction:
    """The likeliest direction, the first on a tie. Among the permitted ones, it is what the shield plays."""
    return max(among, key=probabilities.__getitem__)
