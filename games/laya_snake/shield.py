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


def survey(board: Board) -> Survey:
    grid, head, food = board.grid, board.head, board.food
    assert food is not None, "a full board has no moves"
    to_tail, to_food = grid.ahead(head, board.tail), grid.ahead(head, food)

    def judge(direction: Direction) -> Move:
        cell = board.target(direction)
        if collision := board.collision(cell):
            return Move(direction, cell, True, False, 0, collision)
        advance = grid.ahead(head, cell)
        # Food is never on the tail, so a move that reaches the tail never eats.
        refusal: Refusal | None = (
            "passes tail" if advance > to_tail else "passes food" if advance > to_food else None
        )
        return Move(direction, cell, False, cell == food, advance, refusal)

    moves = tuple(map(judge, DIRECTIONS))
    safe = [move for move in moves if move.refusal is None]
    planned = max(safe, key=lambda move: move.advance).direction if safe else None
    region, food_steps = grid.flood(head, grid.everywhere ^ board.occupied, grid.bit(food))
    return Survey(moves, tuple(move.direction for move in safe), planned, food_steps, region.bit_count())


def favourite(
    probabilities: Mapping[Direction, float], among: tuple[Direction, ...] = DIRECTIONS
) -> Direction:
    """The likeliest direction, the first on a tie. Among the permitted ones, it is what the shield plays."""
    return max(among, key=probabilities.__getitem__)
