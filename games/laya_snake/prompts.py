"""What the model is asked about a board, at three levels of help.

The starter is trained on this wording, and `compact` is laya-mlx's to the letter: change none of it.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from laya_snake.board import Board
from laya_snake.shield import Move, Survey


class Style(StrEnum):
    COMPACT = "compact"
    DETAILED = "detailed"
    FACTS = "facts"


@dataclass(frozen=True, slots=True)
class Prompt:
    """The two arguments of `Agent.predict`. The questions are `move`, `risk` and `food`."""

    state: str
    questions: dict[str, dict[str, Any]]


# Each hint as (compact, detailed).
_BLOCKED = ("Blocked. Collision.", "This way is blocked, so the snake would crash.")
_UNSAFE = ("Unsafe. Traps the snake.", "This way is unsafe and could trap the snake.")
_EATS = ("Safe. Eat food now. Best.", "This way is safe and eats the food now, so it is the best.")
_PLANNED = ("Safe. Best route to food.", "This way is safe and is the best route to the food.")
_SLOWER = ("Safe. Slower route.", "This way is safe but is a slower route to the food.")


def build(style: Style, board: Board, truth: Survey) -> Prompt:
    """The prompt for `board`, whose survey is `truth`."""
    if style is Style.FACTS:
        return _facts(board, truth)
    if style is Style.DETAILED:
        return _detailed(board, truth)
    return _compact(truth)


def _prompt(state: str, move: str, options: list[str], risk: str, food: str, truth: Survey) -> Prompt:
    criteria = {each.direction: text for each, text in zip(truth.moves, options, strict=True)}
    questions: dict[str, dict[str, Any]] = {
        "move": {"type": "choice", "instructions": move, "criteria": criteria},
        "risk": {"type": "noul", "instructions": risk},
        "food": {"type": "noul", "instructions": food},
    }
    return Prompt(state, questions)


def _hint(move: Move, truth: Survey) -> tuple[str, str]:
    if move.refusal:
        return _BLOCKED if move.blocked else _UNSAFE
    if move.eats:
        return _EATS
    return _PLANNED if move.direction == truth.planned else _SLOWER


def _compact(truth: Survey) -> Prompt:
    safe, reachable = ("yes" if fact else "no" for fact in (truth.permitted, truth.food_reachable))
    return _prompt(
        f"Safe route: {safe}. Food reachable through empty cells: {reachable}.",
        "Choose the best safe move toward food.",
        [_hint(move, truth)[0] for move in truth.moves],
        "Is a safe route available?",
        "Is food reachable through empty cells?",
        truth,
    )


def _detailed(board: Board, truth: Survey) -> Prompt:
    route = "A safe route lies ahead." if truth.permitted else "No safe route is left."
    food = "can be reached through" if truth.food_reachable else "is cut off from the head, with no path of"
    return _prompt(
        f"The snake is {len(board.body)} cells long and has {truth.open_cells} open cells around it. "
        f"{route} The food {food} empty cells.",
        "Which way should the snake go to stay safe and reach the food soonest?",
        [_hint(move, truth)[1] for move in truth.moves],
        "Does the snake have a safe route ahead?",
        "Can the snake reach the food through empty cells?",
        truth,
    )


def spaces(board: Board, truth: Survey) -> list[int]:
    """For each move, the size of the free region it enters, counting the cell that the tail leaves."""
    grid = board.grid
    free = grid.everywhere ^ board.occupied | grid.bit(board.tail)
    region, sizes = 0, []
    for move in truth.moves:
        if not move.blocked and not region & grid.bit(move.cell):
            region, _ = grid.flood(move.cell, free)
        sizes.append(0 if move.blocked else region.bit_count())
    return sizes


def _facts(board: Board, truth: Survey) -> Prompt:
    assert board.food is not None
    x, y = board.food
    now = abs(board.head[0] - x) + abs(board.head[1] - y)

    def measure(move: Move, space: int) -> str:
        if move.blocked:
            return "Blocked."
        distance = abs(move.cell[0] - x) + abs(move.cell[1] - y)
        trend = "Closer to" if distance < now else "Farther from"
        return f"Free. {trend} food, distance {distance}. Space {space}."

    path = "none" if truth.food_steps is None else f"{truth.food_steps} steps"
    free = sum(not move.blocked for move in truth.moves)
    return _prompt(
        f"Length: {len(board.body)}. Free directions: {free}. Path to food: {path}.",
        "Choose a move that stays alive and reaches the food.",
        list(map(measure, truth.moves, spaces(board, truth))),
        "Is a safe route available?",
        "Is food reachable through empty cells?",
        truth,
    )
