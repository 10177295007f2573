"""Rounds of Snake and their running totals, with no notion of pace or threads."""

from collections import deque
from dataclasses import dataclass

from laya_snake.board import Board, Game
from laya_snake.frames import Decision, Frame, Summary
from laya_snake.policies import Policy, decide

LOG_LENGTH = 64
_RATE_WINDOW = 60  # moves


@dataclass(frozen=True, slots=True)
class Setup:
    width: int = 24
    height: int = 16
    seed: int = 7
    initial_length: int = 6
    guarded: bool = True

    def game(self, number: int = 1) -> Game:
        return Game(self.width, self.height, self.seed + number - 1, self.initial_length)


def warm_up(setup: Setup, policy: Policy) -> None:
    """Pay for compilation and first-call set-up before the clock starts, on a game that does not count."""
    game = setup.game(10_001)
    for _ in range(3):
        if not game.board.over:
            game.step(decide(game.board, policy, guarded=True).executed)


class Match:
    """Keeps only totals and short windows, so its memory does not grow with the number of moves."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.round = 1
        self.steps = self.best = self.interventions = self.deaths = self.calls = 0
        self.log: tuple[Frame, ...] = ()  # the latest interventions, newest first
        self._game = setup.game()
        self._inference_ms = 0.0
        self._times: deque[float] = deque(maxlen=_RATE_WINDOW)

    @property
    def board(self) -> Board:
        return self._game.board

    def frame(self, at: float, decision: Decision | None = None) -> Frame:
        times = self._times
        rate = (len(times) - 1) / (times[-1] - times[0]) if times and times[-1] > times[0] else 0.0
        return Frame(at, self.board, decision, self.round, self.best, self.interventions, rate)

    def play(self, decision: Decision, at: float) -> Frame:
        """Make the move, and return the frame that announces it."""
        self.steps += 1
        self.interventions += decision.intervened
        self.calls += decision.answer.input_tokens > 0
        self._inference_ms += decision.answer.inference_ms
        self._times.append(at)
        frame = self.frame(at, decision)
        if decision.intervened:
            self.log = (frame, *self.log[: LOG_LENGTH - 1])
        board = self._game.step(decision.executed)
        self.best = max(self.best, board.score)
        self.deaths += board.death is not None
        return frame

    def next_round(self) -> None:
        self.round += 1
        self._game = self.setup.game(self.round)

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
            guarded=self.setup.guarded,
            network="offline",
            mean_inference_ms=self._inference_ms / self.calls if self.calls else None,
        )
