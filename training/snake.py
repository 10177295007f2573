"""Snake positions from played games, as questions in each of the three prompts."""

import math
from collections import defaultdict
from random import Random

from laya_snake.board import Board, Game
from laya_snake.prompts import Style, build, spaces
from laya_snake.shield import Survey, survey
from training.asking import NO, YES, Question

Position = tuple[Board, Survey]
_SIZES = ((24, 16), (24, 16), (24, 16), (4, 4), (6, 6), (8, 6), (12, 8), (16, 12), (32, 20), (40, 24))


def positions(games: int, seed: int) -> list[list[Position]]:
    """Positions grouped by the truth of the two nouls, so that rare answers can be drawn often."""
    rng, groups = Random(seed), defaultdict(list)
    for _ in range(games):
        width, height = rng.choice(_SIZES)
        length = rng.choice((6, rng.randint(2, width * height // 3), rng.randint(2, width * height - 2)))
        game, reckless = Game(width, height, rng.randrange(10**6), length), rng.choice((0, 0.1, 1))
        while not game.board.over and game.board.ticks < 80:
            truth = survey(game.board)
            free = [move.direction for move in truth.moves if not move.blocked]
            groups[bool(truth.permitted), truth.food_reachable, bool(free)].append((game.board, truth))
            moves = truth.permitted if truth.permitted and rng.random() >= reckless else free
            game.step(rng.choice(moves or ["UP"]))
    return list(groups.values())


def worth(style: Style, board: Board, truth: Survey) -> list[float]:
    """How good each move looks, going only by what the prompt says."""
    if style is not Style.FACTS:
        return [
            -7 if move.blocked else -4.5 if move.refusal else 0 if move.direction == truth.planned else -2.5
            for move in truth.moves
        ]
    assert board.food is not None
    now = math.dist(board.head, board.food)
    return [
        -10
        if move.blocked
        else 2.5 * (math.dist(move.cell, board.food) < now) - 4 * (space < len(board.body))
        for move, space in zip(truth.moves, spaces(board, truth), strict=True)
    ]


def has_route(style: Style, truth: Survey) -> bool:
    """The measurements say nothing of the cycle, so there any free direction counts as a route."""
    return any(not move.blocked for move in truth.moves) if style is Style.FACTS else bool(truth.permitted)


def ask(groups: list[list[Position]], rng: Random) -> tuple[str, Question]:
    board, truth = rng.choice(rng.choice(groups) if rng.random() < 0.4 else max(groups, key=len))
    style = rng.choice((Style.COMPACT, Style.DETAILED, Style.FACTS, Style.FACTS))
    prompt = build(style, board, truth)
    key = rng.choice(("move", "move", "move", "risk", "food"))
    instructions = prompt.questions[key]["instructions"]
    if key == "move":
        criteria = prompt.questions[key]["criteria"]
        hints = rng.sample(list(zip(criteria.values(), worth(style, board, truth), strict=True)), 4)
        names = list(criteria) if rng.random() < 0.8 else rng.sample(list(criteria), 4)
        options = [f"{name}: {hint}" for name, (hint, _) in zip(names, hints, strict=True)]
        return prompt.state, Question("choice", instructions, options, [math.exp(w) for _, w in hints])
    holds = float(has_route(style, truth) if key == "risk" else truth.food_reachable)
    return prompt.state, Question("noul", instructions, [f"false: {NO}", f"true: {YES}"], [1 - holds, holds])
