from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from laya_runtime.errors import InputError
from laya_snake.board import VECTORS, Game, grid_of
from laya_snake.shield import survey
from tests.snake.games import board


def first(cells):
    return cells[0]


@pytest.mark.parametrize("size", [(4, 4), (5, 4), (4, 5), (6, 9), (24, 16), (128, 127)])
def test_the_cycle_visits_every_cell_once_in_single_steps(size):
    cycle = grid_of(*size).cycle
    assert sorted(cycle) == [(x, y) for x in range(size[0]) for y in range(size[1])]
    assert {abs(a[0] - b[0]) + abs(a[1] - b[1]) for a, b in pairwise((*cycle, cycle[0]))} == {1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((3, 8), "4 to 128"),
        ((10**9, 10**9), "4 to 128"),
        ((-4, 4), "4 to 128"),
        ((5, 5), "make one side even"),
        ((4, 4, 7, 1), "2 to 15"),
        ((4, 4, 7, 16), "2 to 15"),
    ],
)
def test_impossible_boards_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Game(*arguments)


@pytest.mark.parametrize(
    ("body", "direction", "death"),
    [
        ([(0, 0), (1, 0)], "UP", "wall"),
        ([(5, 0), (4, 0)], "RIGHT", "wall"),
        ([(0, 0), (1, 0)], "RIGHT", "reverse"),
        ([(1, 1), (1, 0), (0, 0), (0, 1), (0, 2)], "LEFT", "body"),
        ([(1, 1), (1, 0), (0, 0), (0, 1)], "LEFT", None),
    ],
)
def test_deaths_and_the_cell_that_the_tail_leaves(body, direction, death):
    after = board(body, (4, 4)).after(direction, first)
    assert (after.death, after.ticks, len(after.body)) == (death, 1, len(body))
    assert after.occupied == after.grid.mask(after.body)


def test_food_falls_as_in_laya_mlx():
    """The expected values here and below are laya-mlx 0.5.0's, with its planner playing."""
    game, foods = Game(), []
    while game.board.ticks < 600:
        if len(foods) == game.board.score:
            foods.append(game.board.food)
        game.step(survey(game.board).planned)
    assert foods[:8] == [(20, 7), (16, 3), (21, 9), (20, 14), (23, 1), (2, 2), (10, 12), (2, 2)]
    assert (game.board.score, game.board.head, game.board.food) == (21, (11, 15), (5, 10))


@pytest.mark.parametrize(
    ("width", "height", "seed", "moves", "head"),
    [(6, 5, 1, 205, (3, 3)), (8, 6, 2, 412, (2, 1)), (4, 4, 3, 55, (3, 2))],
)
def test_whole_games_end_as_in_laya_mlx(width, height, seed, moves, head):
    game = Game(width, height, seed, 3)
    while not game.board.over:
        game.step(survey(game.board).planned)
    assert (game.board.won, game.board.ticks, game.board.head, game.board.food) == (True, moves, head, None)


CELLS = st.tuples(st.integers(0, 4), st.integers(0, 3))


@given(st.sets(CELLS, min_size=8), CELLS, CELLS)
def test_the_bitwise_flood_equals_a_plain_search(free, start, goal):
    distances, queue = {start: 0}, [start]
    for x, y in queue:
        for dx, dy in VECTORS.values():
            if (cell := (x + dx, y + dy)) in free and cell not in distances:
                distances[cell] = distances[x, y] + 1
                queue.append(cell)
    grid = grid_of(5, 4)
    found = grid.flood(start, grid.mask(free), grid.bit(goal))
    assert found == (grid.mask(free & set(distances)), distances.get(goal))
