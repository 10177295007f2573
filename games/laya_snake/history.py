"""The recent past that the screen shows: the log of interventions, and the latencies."""

from dataclasses import dataclass, replace

from laya_snake.board import DIRECTIONS, Direction
from laya_snake.frames import Frame
from laya_snake.shield import Refusal, judge

LOG_LENGTH = 32  # entries
LATENCY_WINDOW = 200  # moves


@dataclass(frozen=True, slots=True)
class Intervention:
    proposed: Direction
    refusal: Refusal


@dataclass(frozen=True, slots=True)
class Entry:
    """The same intervention, made `count` times from move `first` to move `last`."""

    what: Intervention
    first: int
    last: int
    count: int


@dataclass(frozen=True, slots=True, eq=False)
class Log:
    """The interventions of one round. It hashes by identity, so what is drawn from it can be cached."""

    round: int = 1
    entries: tuple[Entry, ...] = ()  # newest first
    total: int = 0
    latest_at: float = 0.0  # the time of the latest intervention
    rescue: Frame | None = None  # the latest rescue

    def of_round(self, number: int) -> "Log":
        """Give this log, or an empty one if this was left by another round."""
        return self if number == self.round else Log(number)

    def extended(self, frame: Frame) -> "Log":
        """Add the frame's intervention, if it has one. One that repeats the latest joins its entry."""
        if not (what := intervention_of(frame)):
            return self
        log, move = self.of_round(frame.round), frame.board.ticks + 1
        earlier = log.entries
        if earlier and earlier[0].what == what:
            entries = replace(earlier[0], last=move, count=earlier[0].count + 1), *earlier[1:]
        else:
            entries = Entry(what, move, move, 1), *earlier[: LOG_LENGTH - 1]
        return Log(frame.round, entries, log.total + 1, frame.at, frame if frame.rescued else log.rescue)


def intervention_of(frame: Frame) -> Intervention | None:
    if not (frame.decision and frame.intervened):
        return None
    proposed = frame.decision.proposed
    refusal = judge(frame.board, frame.rules.shield)[DIRECTIONS.index(proposed)].refusal
    # A recording that breaks the rules may claim an intervention with no reason.
    return Intervention(proposed, refusal) if refusal else None
