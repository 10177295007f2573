"""Play the same seeds with each policy and prompt, with the shield and without."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from operator import eq
from statistics import fmean
from time import perf_counter
from typing import TYPE_CHECKING

from laya_snake import policies
from laya_snake.board import Direction
from laya_snake.frames import Player
from laya_snake.match import Match, Setup, warm_up
from laya_snake.policies import Policy
from laya_snake.prompts import Style

if TYPE_CHECKING:
    from laya_runtime.agent import Agent


@dataclass(frozen=True, slots=True)
class Tally:
    """Totals over the seeds."""

    mean_score: float
    deaths: int
    interventions: int
    moves: int
    moves_per_second: float


@dataclass(frozen=True, slots=True)
class Standing:
    policy: Player
    prompt: Style | None
    shielded: Tally
    unassisted: Tally


@dataclass(frozen=True, slots=True)
class Duel:
    eager: Tally
    optimized: Tally
    identical_moves: int


def _play(
    policy_for: Callable[[int], Policy], setups: Sequence[Setup], steps: int
) -> tuple[Tally, list[list[Direction]]]:
    """One round for each seed: the totals, and each round's executed moves."""
    warm_up(setups[0], policy_for(setups[0].seed))
    matches, rounds, started = [Match(setup) for setup in setups], [], perf_counter()
    for match in matches:
        policy, moves = policy_for(match.setup.seed), []
        while match.steps < steps and not match.board.over:
            decision = policies.decide(match.board, policy, match.setup.guarded)
            match.play(decision, perf_counter())
            moves.append(decision.executed)
        rounds.append(moves)
    seconds, count = perf_counter() - started, sum(map(len, rounds))
    tally = Tally(
        fmean(match.board.score for match in matches),
        sum(match.deaths for match in matches),
        sum(match.interventions for match in matches),
        count,
        round(count / seconds, 1),
    )
    return tally, rounds


def _asking(agent: "Agent", style: Style) -> Callable[[int], Policy]:
    return lambda seed: policies.model(agent, style)


def standings(agent: "Agent", setups: Sequence[Setup], steps: int) -> Iterator[Standing]:
    entrants: list[tuple[Player, Style | None, Callable[[int], Policy]]] = [
        (Player.PLANNER, None, lambda seed: policies.planner),
        (Player.RANDOM, None, policies.chance),
        *((Player.MODEL, style, _asking(agent, style)) for style in Style),
    ]
    alone = [replace(setup, guarded=False) for setup in setups]
    for player, style, policy_for in entrants:
        yield Standing(player, style, _play(policy_for, setups, steps)[0], _play(policy_for, alone, steps)[0])


def duel(eager: "Agent", optimized: "Agent", style: Style, setups: Sequence[Setup], steps: int) -> Duel:
    """Each plays its own games, and a game's moves count as identical up to the first that differs."""
    (first, ours), (second, theirs) = (
        _play(_asking(agent, style), setups, steps) for agent in (eager, optimized)
    )
    same = 0
    for one, other in zip(ours, theirs, strict=True):
        same += sum(takewhile(bool, map(eq, one, other)))
    return Duel(first, second, same)
