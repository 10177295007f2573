"""A place in a recording, and the ways to move it."""

from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise

from laya_snake.frames import Frame
from laya_snake.history import LATENCY_WINDOW, Log
from laya_snake.recording.reader import Recording

SLOWEST, FASTEST = 1 / 16, 256.0  # times the real speed


def _least_gap(frame: Frame, following: Frame) -> float:
    """Give the fewest seconds that `frame` stays on show. Recorded times leave out the game's own pauses."""
    if frame.rescued:
        return 1.5
    if frame.decision is None:
        return 1.0
    return 0.1 if following.decision is None else 0.0


class Playback:
    def __init__(self, recording: Recording) -> None:
        self.frames = frames = recording.frames
        self.marks = tuple(index for index, frame in enumerate(frames) if frame.intervened)
        self._logs = [Log()]  # before any mark, and then after each
        for mark in self.marks:
            self._logs.append(self._logs[-1].extended(frames[mark]))
        gaps = (max(after.at - frame.at, _least_gap(frame, after)) for frame, after in pairwise(frames))
        self.times = list(accumulate(gaps, initial=0.0))
        self.index, self.time = 0, 0.0

    @property
    def frame(self) -> Frame:
        return self.frames[self.index]

    @property
    def finished(self) -> bool:
        return self.index == len(self.frames) - 1

    @property
    def log(self) -> Log:
        return self._logs[bisect_right(self.marks, self.index)]

    @property
    def latencies(self) -> tuple[float, ...]:
        """The model's latest latencies, up to here."""
        recent = self.frames[max(0, self.index + 1 - LATENCY_WINDOW) : self.index + 1]
        answers = (frame.decision.answer for frame in recent if frame.decision)
        return tuple(answer.inference_ms for answer in answers if answer.from_model)

    def seek(self, index: int) -> None:
        self.index = min(max(index, 0), len(self.frames) - 1)
        self.time = self.times[self.index]

    def advance(self, seconds: float) -> None:
        self.time += seconds
        self.index = bisect_right(self.times, self.time) - 1

    def mark_after(self, index: int) -> int | None:
        place = bisect_right(self.marks, index)
        return self.marks[place] if place < len(self.marks) else None

    def mark_before(self, index: int) -> int | None:
        place = bisect_left(self.marks, index)
        return self.marks[place - 1] if place else None
