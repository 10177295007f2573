"""A place in a recording, and the ways to move it."""

from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise

from laya_snake.frames import Frame
from laya_snake.match import LOG_LENGTH
from laya_snake.recording.reader import Recording

SLOWEST, FASTEST = 1 / 16, 256.0  # times the real speed


def _least_gap(frame: Frame, following: Frame) -> float:
    """Time to see a round's last move and last board, which the recording's clock leaves out."""
    return 1.0 if frame.decision is None else 0.1 if following.decision is None else 0.0


class Playback:
    def __init__(self, recording: Recording) -> None:
        self.frames = frames = recording.frames
        self.marks = tuple(index for index, frame in enumerate(frames) if frame.intervened)
        gaps = (max(b.at - a.at, _least_gap(a, b)) for a, b in pairwise(frames))
        self.times = list(accumulate(gaps, initial=0.0))
        self.index, self.time = 0, 0.0

    @property
    def frame(self) -> Frame:
        return self.frames[self.index]

    @property
    def finished(self) -> bool:
        return self.index == len(self.frames) - 1

    @property
    def log(self) -> tuple[Frame, ...]:
        """The latest interventions up to here, newest first."""
        count = bisect_right(self.marks, self.index)
        return tuple(self.frames[mark] for mark in reversed(self.marks[max(0, count - LOG_LENGTH) : count]))

    def seek(self, index: int) -> None:
        self.index = min(max(index, 0), len(self.frames) - 1)
        self.time = self.times[self.index]

    def advance(self, seconds: float) -> None:
        self.time += seconds
        self.index = bisect_right(self.times, self.time) - 1

    def jump(self, forwards: bool) -> bool:
        """Go to the nearest intervention on that side, if there is one."""
        place = bisect_right(self.marks, self.index) if forwards else bisect_left(self.marks, self.index) - 1
        if found := 0 <= place < len(self.marks):
            self.seek(self.marks[place])
        return found
