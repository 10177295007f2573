"""Rounds of Snake and their running totals, with no notion of pace or threads."""

from collections import Counter, deque
from dataclasses import dataclass, field

from laya_snake.board import Board, Game
from laya_snake.frames import Decision, Frame, Proposer, Rules, Summary
from laya_snake.history import LATENCY_WINDOW, Log
from laya_snake.policies import Policy, decide

OFFLINE = "offline"
_RATE_WINDOW = 60  # moves


@dataclass(frozen=True, slots=True)
class Setup:
    width: int = 24
    height: int = 16
    seed: int = 7
    initial_length: int = 6
    rules: Rules = field(default_factory=Rules)  # of the first round

    def __post_init__(self) -> None:
        self.game(1, self.rules)  # an impossible board is refused here, before any model is loaded

    def game(self, number: int, rules: Rules) -> Game:
        seed = self.seed + number - 1
        return Game(self.width, self.height, seed, self.initial_length, rules.watches_hunger)


def warm_up(setup: Setup, policy: Policy) -> None:
    """Play three moves of a throwaway game, so that compilation and first-call set-up are not timed."""
    game = setup.game(10_001, setup.rules)
    for _ in range(3):
        if not game.board.over:
            game.step(decide(game.board, policy, setup.rules).executed)


class Match:
    """A match keeps only totals and short windows, so its memory does not grow with the number of moves."""

    def __init__(self, setup: Setup, network: str = OFFLINE) -> None:
        self.setup, self.rules, self._network = setup, setup.rules, network
        self.round = 1
        self.game = setup.game(self.round, self.rules)
        self.steps = self.best = self.interventions = self.deaths = self.stalls = self.calls = 0
        self.proposals: Counter[Proposer] = Counter()
        self.log = Log()
        self.latencies: deque[float] = deque(maxlen=LATENCY_WINDOW)
        self._inference_ms = 0.0
        self._times: deque[float] = deque(maxlen=_RATE_WINDOW)

    @property
    def board(self) -> Board:
        return self.game.board

    def frame(self, at: float, decision: Decision | None = None) -> Frame:
        seconds = self._times[-1] - self._times[0] if self._times else 0.0
        rate = (len(self._times) - 1) / seconds if seconds > 0 else 0.0
        return Frame(at, self.board, self.rules, decision, self.round, self.best, self.interventions, rate)

    def play(self, decision: Decision, at: float) -> Frame:
        """Make the move, and return its frame: the board before it, with the decision."""
        self.steps += 1
        self.proposals[decision.proposer] += 1
        if decision.intervened:
            self.interventions += 1
        if decision.answer.from_model:
            self.calls += 1
            self._inference_ms += decision.answer.inference_ms
            self.latencies.append(decision.answer.inference_ms)
        self._times.append(at)
        frame = self.frame(at, decision)
        self.log = self.log.extended(frame)
        board = self.game.step(decision.executed, by_viewer=decision.proposer is Proposer.VIEWER)
        self.best = max(self.best, board.score)
        if board.death:
            self.deaths += 1
        elif board.stalled:
            self.stalls += 1
        return frame

    def next_round(self, rules: Rules | None = None) -> None:
        self.round += 1
        self.rules = rules or self.rules
        self.game = self.setup.game(self.round, self.rules)

    def forget_rate(self) -> None:
        self._times.clear()

    def summary(self, seconds: float) -> Summary:
        return Summary(
            steps=self.steps,
            inference_calls=self.calls,
            seconds=seconds,
            steps_per_second=self.steps / seconds if seconds else 0.0,
            score=self.board.score,
            length=len(self.board.body),
            best_score=self.best,
            interventions=self.interventions,
            deaths=self.deaths,
            guarded=self.rules.guarded,
            network=self._network,
            mean_inference_ms=self._inference_ms / self.calls if self.calls else None,
            shield=self.rules.shield,
            stalls=self.stalls,
            planner_moves=self.proposals[Proposer.PLANNER],
            viewer_moves=self.proposals[Proposer.VIEWER],
        )
