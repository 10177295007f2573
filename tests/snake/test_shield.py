import json
from dataclasses import replace
from functools import cache
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laya_snake import policies
from laya_snake.board import DIRECTIONS, VECTORS, Game, grid_of
from laya_snake.frames import Answer
from laya_snake.policies import decide
from laya_snake.prompts import Style, build
from laya_snake.shield import Shield, dead_end, judge, survey, way_round
from tests.snake.games import CYCLE, LOOP, UNASSISTED, always, board


def with_any_food(position):
    return [replace(position, food=cell, ticks=0, score=0) for cell in position.empty_cells()]


def test_no_state_reachable_on_4x4_is_a_dead_end():
    """Every initial length, every permitted move, and every place where the food could fall."""

    waiting = [start for length in range(2, 16) for start in with_any_food(Game(4, 4, 0, length).board)]
    seen, wins = set(waiting), 0
    while waiting:
        now = waiting.pop()
        permitted = survey(now).permitted
        assert permitted
        for direction in permitted:
            after = now.after(direction, lambda cells: cells[0])
            assert after.death is None
            if after.score:
                wins += after.won
                following = with_any_food(after)
            else:
                assert now.grid.ahead(after.head, now.food) < now.grid.ahead(now.head, now.food)
                following = [replace(after, ticks=0)]
            waiting += (fresh := set(following) - seen)
            seen |= fresh
    assert wins
    assert len(seen) == 8693


def on_a_loop(position):
    """The loop shield's rule, by a plain search that shares nothing with it."""
    free, edge = set(position.empty_cells()), {position.head}
    while edge:
        edge = {cell for x, y in edge for cell in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1))}
        if position.tail in edge:
            return True
        edge &= free
        free -= edge
    return False


def test_no_state_reachable_on_4x4_is_a_death_under_the_loop_shield():
    """As above. The shield must also permit every move that its rule allows."""
    grid = grid_of(4, 4)

    @cache
    def outcome(body, direction, eaten):
        """The rule's verdict, and the next body. Food that is not eaten has no part in either."""
        after = board(body, eaten, 4, 4).after(direction, lambda cells: cells[0])
        return after.death is None and (after.won or on_a_loop(after)), after.body

    def any_food(body):
        return {(body, cell) for cell in grid.cycle if cell not in body}

    seen = {state for length in range(2, 16) for state in any_food(Game(4, 4, 0, length).board.body)}
    waiting = list(seen)
    while waiting:
        body, food = waiting.pop()
        verdicts = judge(board(body, food, 4, 4), Shield.LOOP)
        assert any(move.refusal is None for move in verdicts)
        for move in verdicts:
            safe, after = outcome(body, move.direction, food if move.cell == food else None)
            assert (move.refusal is None) == safe
            if safe:
                fresh = (any_food(after) if move.cell == food else {(after, food)}) - seen
                waiting += fresh
                seen |= fresh
    assert len(seen) == 87_260


def hostile(board, truth, style):
    """Wants to crash; failing that, to break the shield's rule; failing that, to dawdle."""
    return Answer(
        {
            m.direction: 1.0
            if m.blocked
            else 0.9
            if m.refusal
            else 0.5 / board.grid.ahead(board.head, m.cell)
            for m in truth.moves
        }
    )


def tail_chaser(board, truth, style):
    x, y = board.tail
    return Answer({m.direction: 1 / (1 + abs(m.cell[0] - x) + abs(m.cell[1] - y)) for m in truth.moves})


POLICIES = st.one_of(
    st.sampled_from([hostile, tail_chaser, policies.planner]),
    st.builds(always, st.sampled_from(DIRECTIONS)),
    st.builds(policies.chance, st.integers()),
)


@given(
    st.sampled_from([(4, 4), (5, 4), (4, 7), (6, 6), (7, 6), (10, 8)]),
    st.integers(),
    st.integers(2, 15),
    POLICIES,
)
def test_any_policy_fills_the_board(size, seed, length, policy):
    game = Game(*size, seed, length)
    while not game.board.over:
        game.step(decide(game.board, policy, CYCLE).executed)
        assert game.board.ticks < game.board.grid.size**2
    assert game.board.won


SIZES = st.sampled_from([(4, 4), (5, 4), (4, 7), (6, 6), (7, 6), (6, 9)])


@settings(max_examples=30)
@given(SIZES, st.integers(), st.integers(2, 15), POLICIES)
def test_no_policy_dies_under_the_loop_shield_and_every_round_ends(size, seed, length, policy):
    game = Game(*size, seed, length, watch_hunger=True)
    while not game.board.over:
        game.step(decide(game.board, policy, LOOP, game.hungry).executed)
        assert game.board.ticks <= 10 * game.board.grid.size**2
    assert game.board.death is None


@given(SIZES, st.integers(), st.integers(2, 15))
def test_the_loop_shields_planner_fills_the_board(size, seed, length):
    game = Game(*size, seed, length, watch_hunger=True)
    while not game.board.over:
        game.step(survey(game.board, Shield.LOOP).planned)
    assert game.board.won


def test_the_planner_fills_the_board_with_a_snake_that_is_coiled_backwards():
    game = Game(8, 8, seed=1, initial_length=40, watch_hunger=True)
    game.board = replace(game.board, body=game.board.body[::-1])
    while not game.board.over:
        game.step(survey(game.board, Shield.LOOP).planned)
    assert game.board.won


def test_a_leading_planner_breaks_out_of_a_lap_on_which_every_meal_is_refused():
    """Each time that the shortest drive reaches the food, the body cuts the food off from the tail."""
    vectors = dict(zip("^v<>", VECTORS.values(), strict=True))
    game, body = Game(24, 16, watch_hunger=True), [(18, 9)]
    for arrow in "<<<<<<<<<<<<<<<<<<v>vv>^^>>>>>>>v<<<<<<v>>v<<<<v>>>>v>^>>^<<^>>>vv>^^>vv>^^>>>v<<vv>^>v>":
        (x, y), (dx, dy) = body[0], vectors[arrow]
        body.insert(0, (x + dx, y + dy))
    game.board = replace(board(body, (0, 8), 24, 16), ticks=21_281)  # the number seeds the planner
    while not (game.board.over or game.board.score):
        game.step(decide(game.board, policies.planner, LOOP, game.hungry).executed)
    assert game.board.score == 1


def test_a_dead_end_and_the_loop_that_is_kept():
    position = board([(1, 0), (1, 1), (0, 1), (0, 2), (0, 3)], (4, 4))
    assert [move.refusal for move in judge(position, Shield.LOOP)] == ["wall", "reverse", "dead end", None]
    assert dead_end(position, "LEFT") == [(0, 0)]
    path = way_round(position, Shield.LOOP, "RIGHT")
    assert (path[:2], path[-1], len(path)) == ([(1, 0), (2, 0)], (0, 2), 6)
    assert all(abs(x - next_x) + abs(y - next_y) == 1 for (x, y), (next_x, next_y) in pairwise(path))


def test_the_hints_follow_the_shield_in_use():
    beside_food = board([(3, 2), (2, 2)], (3, 1))  # column 3 runs down

    def hint_for_up(shield):
        return build(Style.COMPACT, beside_food, survey(beside_food, shield)).questions["move"]["criteria"][
            "UP"
        ]

    assert hint_for_up(Shield.LOOP) == "Safe. Eats, leaves gaps."
    assert hint_for_up(Shield.CYCLE) == "Safe. Eat food now. Best."


def test_one_step_is_singular():
    assert asked(Style.FACTS, board([(3, 2), (2, 2)], (4, 2)))[0].endswith("Path to food: 1 step.")


def test_the_hostile_policy_dies_at_once_with_no_shield():
    game = Game()
    assert game.step(decide(game.board, hostile, UNASSISTED).executed).death == "reverse"


def test_each_refusal_has_its_reason():
    reasons = [move.refusal for move in survey(board([(3, 2), (2, 2)], (5, 2))).moves]
    assert reasons == ["too far", "too far", "reverse", None]
    assert survey(CORNERED).moves[2].refusal == "too far"


def test_an_intervention_plays_the_best_permitted_move_and_ties_go_to_the_first():
    def decision(*probabilities):
        answer = Answer(dict(zip(DIRECTIONS, probabilities, strict=True)))
        made = decide(Game().board, lambda *_: answer, CYCLE)
        return made.proposed, made.executed, made.intervened

    assert decision(0.5, 0.1, 0.2, 0.2) == ("UP", "RIGHT", True)
    assert decision(0.25, 0.25, 0.25, 0.25) == ("UP", "DOWN", True)
    assert decision(0.1, 0.2, 0.3, 0.4) == ("RIGHT", "RIGHT", False)


def test_seed_102_reproduces_the_real_frames(real):
    lines = (real / "snake/showcase-first-13-frames.jsonl").read_text().splitlines()
    frames, game = [json.loads(line) for line in lines[1:]], Game(seed=102)
    assert len(frames) == 13
    for frame in frames:
        now, truth, decision = game.board, survey(game.board), frame["decision"]
        assert json.loads(json.dumps([now.body, now.food])) == [frame["game"]["body"], frame["game"]["food"]]
        assert (list(truth.permitted), truth.planned) == (
            decision["safe_directions"],
            decision["planner_best"],
        )
        game.step(decision["executed"])


def asked(style, position):
    prompt = build(style, position, survey(position))
    return prompt.state, prompt.questions


# The head is in a corner pocket of one cell, and the food is outside it.
CORNERED = board([(1, 0), (2, 0), (2, 1), (1, 1), (0, 1), (0, 2), (0, 3)], (4, 4))


def test_the_compact_prompt_is_laya_mlxs():
    assert asked(Style.COMPACT, Game().board) == (
        "Safe route: yes. Food reachable through empty cells: yes.",
        {
            "move": {
                "type": "choice",
                "instructions": "Choose the best safe move toward food.",
                "criteria": {
                    "UP": "Unsafe. Traps the snake.",
                    "DOWN": "Safe. Best route to food.",
                    "LEFT": "Blocked. Collision.",
                    "RIGHT": "Safe. Slower route.",
                },
            },
            "risk": {"type": "noul", "instructions": "Is a safe route available?"},
            "food": {"type": "noul", "instructions": "Is food reachable through empty cells?"},
        },
    )
    eating = asked(Style.COMPACT, board([(3, 2), (2, 2)], (4, 2)))[1]["move"]["criteria"]
    assert eating["RIGHT"] == "Safe. Eat food now. Best."
    assert asked(Style.COMPACT, CORNERED)[0] == "Safe route: no. Food reachable through empty cells: no."


def test_the_detailed_prompt_gives_the_same_hints_in_sentences():
    state, questions = asked(Style.DETAILED, CORNERED)
    assert state == (
        "The snake is 7 cells long and has 1 open cell around it. No safe route is left. "
        "The food is cut off from the head, with no path of empty cells."
    )
    assert questions["move"]["criteria"]["LEFT"] == "This way is unsafe and could trap the snake."


@pytest.mark.parametrize(
    ("position", "state", "options"),
    [
        (
            CORNERED,
            "Length: 7. Free directions: 1. Path to food: none.",
            ["Blocked.", "Blocked.", "Free. Farther from food, distance 8. Space 1.", "Blocked."],
        ),
        (
            Game().board,
            "Length: 6. Free directions: 3. Path to food: 9 steps.",
            [
                "Free. Closer to food, distance 8. Space 379.",
                "Free. Farther from food, distance 10. Space 379.",
                "Blocked.",
                "Free. Closer to food, distance 8. Space 379.",
            ],
        ),
    ],
)
def test_the_facts_prompt_only_measures(position, state, options):
    text, questions = asked(Style.FACTS, position)
    assert (text, list(questions["move"]["criteria"].values())) == (state, options)
