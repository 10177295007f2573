"""The planner of the loop shield. It drives as if the rows and columns were one-way streets.

The streets alternate in direction, so every junction has as many ways in as out, and a snake that keeps to
them always lies on a loop. Any cells that it cuts off touch its body at a junction, which opens when the tail
passes. So the planner alone fills the board. After another player's moves, the last few gaps may be out of
its reach.
"""

import random
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise

from laya_snake.board import VECTORS, Board, Cell, Direction, Grid

Step = tuple[Cell, Cell]
_DETOUR_SHARE = 1 / 2  # of a hungry snake's moves


class Streets:
    """The steps that are allowed, and for each direction the mask of the cells that may be left that way."""

    def __init__(self, grid: Grid, steps: set[Step]) -> None:
        self.steps = steps
        self.exits = {
            direction: grid.mask((x, y) for x, y in grid.cycle if ((x, y), (x + dx, y + dy)) in steps)
            for direction, (dx, dy) in VECTORS.items()
        }


def _clockwise_steps(width: int, height: int) -> Iterator[Step]:
    """Even rows run right and odd rows left; even columns run up and odd columns down."""
    for y in range(height):
        for x in range(width):
            yield (x, y), (x - 1 if y % 2 else x + 1, y)
            if x < width - 1:
                yield (x, y), (x, y + 1 if x % 2 else y - 1)
            elif width % 2 == 0 or y % 2 == 0:  # the last column of an odd width only joins pairs of rows
                yield (x, y), (x, y + 1)


@lru_cache(maxsize=8)
def _streets(grid: Grid, with_the_cycle: bool) -> Streets:
    """Lay out the streets that the grid's cycle keeps to, or the same streets reversed."""
    if grid.height % 2:
        transposed = _clockwise_steps(grid.height, grid.width)
        steps = {(start[::-1], end[::-1]) for start, end in transposed}
    else:
        steps = set(_clockwise_steps(grid.width, grid.height))
    return Streets(grid, steps if with_the_cycle else {(end, start) for start, end in steps})


def _streets_for(board: Board) -> Streets:
    """Choose the streets that run the way the snake is coiled, as a long snake has no room to turn round."""
    grid, body = board.grid, board.body
    usual = _streets(grid, with_the_cycle=True)
    if len(body) <= grid.size // 4 or usual.steps.issuperset(pairwise(reversed(body))):
        return usual
    # The area that the body encloses, by the shoelace formula, is positive when it runs clockwise.
    area = sum([x * next_y - next_x * y for (next_x, next_y), (x, y) in pairwise((*body, board.head))])
    body_is_clockwise, cycle_is_clockwise = area >= 0, grid.height % 2 == 0
    return _streets(grid, with_the_cycle=body_is_clockwise == cycle_is_clockwise)


def plan(board: Board, permitted: Mapping[Direction, Cell], hungry: bool) -> Direction:
    """Choose the permitted move that starts the shortest drive to the food.

    While there is none the snake wanders, on the streets if it can, until its tail opens a way. A
    `hungry` snake also takes detours: it may be repeating a lap at whose end the shield refuses the meal.
    """
    assert board.food is not None, "a full board has no moves"
    if len(permitted) == 1:
        return next(iter(permitted))
    grid, streets = board.grid, _streets_for(board)
    lawful = {way: grid.bit(cell) for way, cell in permitted.items() if (board.head, cell) in streets.steps}
    if hungry and random.Random(f"detour {board.ticks}").random() < _DETOUR_SHARE:
        return _wander(board, list(lawful or permitted))
    up, down, left, right = streets.exits.values()
    # Search backwards from the food, a step at a time, until the search meets one of the moves.
    wanted, row = sum(lawful.values()), grid.width + 1
    edge, unseen = grid.bit(board.food), board.empty
    while edge and not edge & wanted:
        unseen ^= edge
        below, above, to_the_right, to_the_left = edge << row, edge >> row, edge << 1, edge >> 1
        edge = ((below & up) | (above & down) | (to_the_right & left) | (to_the_left & right)) & unseen
    if edge:
        return next(way for way, bit in lawful.items() if edge & bit)
    return _wander(board, list(lawful or permitted))


def _wander(board: Board, ways: list[Direction]) -> Direction:
    """Choose at random. The move's number is the seed, so games are repeatable."""
    return random.Random(board.ticks).choice(ways)
