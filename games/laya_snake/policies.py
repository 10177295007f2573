"""The players, and the one place where a player's answer becomes a move."""

import random
from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING

from laya_snake import prompts
from laya_snake.board import DIRECTIONS, Board
from laya_snake.frames import Answer, Decision
from laya_snake.shield import Survey, favourite, survey

if TYPE_CHECKING:
    from laya_runtime.agent import Agent

Policy = Callable[[Board, Survey], Answer]


def planner(board: Board, truth: Survey) -> Answer:
    return Answer({direction: float(direction == truth.planned) for direction in DIRECTIONS})


def chance(seed: int) -> Policy:
    """Random probabilities, so that the shield's second choice is random too."""
    source = random.Random(f"moves {seed}")  # not the stream that places the food

    def answer(board: Board, truth: Survey) -> Answer:
        weights = [source.expovariate(1) for _ in DIRECTIONS]
        total = sum(weights)
        return Answer(
            {way: round(weight / total, 4) for way, weight in zip(DIRECTIONS, weights, strict=True)}
        )

    return answer


def model(agent: "Agent", style: prompts.Style) -> Policy:
    """A fresh inference for every board: no answer is ever reused."""

    def answer(board: Board, truth: Survey) -> Answer:
        prompt = prompts.build(style, board, truth)
        started = perf_counter()
        result = agent.predict(prompt.state, prompt.questions)
        elapsed = perf_counter() - started
        answers = result["answers"]
        return Answer(
            answers["move"]["probabilities"],
            round(1 - answers["risk"]["noul"], 4),
            answers["food"]["noul"],
            elapsed * 1000,
            result["usage"]["input_tokens"],
        )

    return answer


def decide(board: Board, policy: Policy, guarded: bool) -> Decision:
    started = perf_counter()
    truth = survey(board)
    answer = policy(board, truth)
    proposed = favourite(answer.probabilities)
    executed = favourite(answer.probabilities, truth.permitted) if guarded else proposed
    elapsed = perf_counter() - started
    return Decision(answer, proposed, executed, truth.permitted, truth.planned, elapsed * 1000)
