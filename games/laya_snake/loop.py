"""Play a match at a pace. One thread runs the loop; any other may steer it and read its newest frame."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter

from laya_snake.board import Board
from laya_snake.frames import Decision, Frame, Summary
from laya_snake.match import Match
from laya_snake.policies import Policy, decide

FLAT_OUT = math.inf


@dataclass(frozen=True, slots=True)
class Pace:
    fps: float = FLAT_OUT
    steps: float = math.inf
    seconds: float = math.inf
    linger: float = 0.0  # how long a round's last board stays up


class Loop:
    """The lock is never held during inference, so steering never waits for the model.

    The clock stops while the game is paused or a finished round lingers.
    """

    def __init__(
        self, match: Match, policy: Policy, pace: Pace, record: Callable[[Frame], None] | None = None
    ) -> None:
        self.match, self.fps = match, pace.fps
        self.paused = self.stopped = False
        self.latest = match.frame(0.0), match.log  # replaced whole, so it can be read with no lock
        self.on_change: Callable[[], None] = lambda: None
        self._policy, self._pace, self._record = policy, pace, record
        self._changed = threading.Condition()
        self._step_wanted = False
        self._origin, self._last_turn = 0.0, -math.inf

    def run(self) -> Summary:
        self._origin = perf_counter()
        while board := self._next_turn():
            self._play(board, decide(board, self._policy, self.match.setup.guarded))
        return self.match.summary(self._clock())

    def stop(self) -> None:
        with self._changed:
            self.stopped = True
            self._changed.notify()
        self.on_change()

    def pause(self, paused: bool) -> None:
        with self._changed:
            self.paused = paused
            self._changed.notify()

    def step(self) -> None:
        """Pause after one more move."""
        with self._changed:
            self._step_wanted = True
            self.pause(True)

    def set_fps(self, fps: float) -> None:
        with self._changed:
            self.fps = fps
            self.match.forget_rate()
            self._changed.notify()

    def restart(self) -> None:
        with self._changed:
            self.match.next_round()
            self._show(self.match.frame(self._clock()))
            self._changed.notify()

    def _clock(self) -> float:
        return perf_counter() - self._origin

    def _rest(self, until: Callable[[], bool], timeout: float | None = None) -> None:
        began = perf_counter()
        self._changed.wait_for(lambda: self.stopped or until(), timeout)
        self._origin += perf_counter() - began

    def _next_turn(self) -> Board | None:
        """Wait until a move is due, and return its board; None when the match is over."""
        match, pace = self.match, self._pace
        with self._changed:
            while not self.stopped and match.steps < pace.steps and (now := self._clock()) < pace.seconds:
                due = self._last_turn + 1 / self.fps
                if self.paused and not self._step_wanted:
                    self._rest(lambda: self._step_wanted or not self.paused)
                elif match.board.over:
                    self._rest(lambda: self._step_wanted or not match.board.over, pace.linger)
                    if match.board.over and not match.setup.guarded:
                        break
                    if match.board.over and not self.stopped and (self._step_wanted or not self.paused):
                        match.next_round()
                elif now < due and not self._step_wanted:
                    self._changed.wait(min(due, pace.seconds, now + 60) - now)
                else:
                    # Keep the beat through a late wake-up, but never hurry to catch up.
                    self._last_turn = due if 0 <= now - due < 1 / self.fps else now
                    self._step_wanted = False
                    return match.board
        return None

    def _play(self, board: Board, decision: Decision) -> None:
        with self._changed:
            if self.stopped or board is not self.match.board:
                return  # quit or restarted while the model was thinking
            frames = [self.match.play(decision, self._clock())]
            if self.match.board.over:
                frames.append(frames[0].ending(self.match.board))
            self._show(frames[-1])
        if self._record:
            for frame in frames:
                self._record(frame)

    def _show(self, frame: Frame) -> None:
        self.latest = frame, self.match.log
        self.on_change()
