"""Keep a run within its time, stop it when asked, and say how far it has come."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

_SHOW_EVERY = 0.2


@dataclass(frozen=True)
class Progress:
    doing: str
    best: str = ""
    """The best candidate so far, in words."""
    elapsed: float = 0.0
    seconds_left: float | None = None
    share: float = 0.0
    """How much of the run is done. It never falls, even when the estimate of the time left grows."""


class _OutOfTime(Exception):
    """This ends the innermost `Clock.limit`."""


class Clock:
    """`pause` is called between short steps of the work. `stop` may be called from any thread."""

    def __init__(
        self,
        seconds: float | None = None,
        show: Callable[[Progress], None] = lambda progress: None,
        pause: Callable[[], None] = lambda: None,
    ) -> None:
        self._show, self._pause = show, pause
        self._started = self._shown = time.monotonic()
        self._end = self._deadline = self._started + (seconds or math.inf)
        self._is_searching = False
        self.stops = 0
        self.cut_short = False
        self.paused = 0.0
        """These seconds went to other work."""
        self.doing, self.best = "Loading the model", ""
        self._tokens_done = self._tokens_computed = self._tokens_left = self._share = 0.0
        self._working_since = self._started

    @property
    def has_answers(self) -> bool:
        return self._tokens_done > 0

    def stop(self) -> None:
        """The first call ends the search, and the best so far is checked. The second ends the check too."""
        self.stops += 1

    @contextmanager
    def limit(self, share: float, *, searching: bool = False) -> Iterator[None]:
        """The block has this share of the time that is left, and is left quietly when that has run out."""
        outer = self._deadline, self._is_searching
        now = time.monotonic()
        self._deadline = now + share * (self._deadline - now)
        self._is_searching |= searching
        try:
            with suppress(_OutOfTime):
                yield
        finally:
            self._deadline, self._is_searching = outer

    def expect(self, tokens: float) -> None:
        """About this many tokens are still to be read."""
        self._tokens_left = tokens

    def count(self, tokens: float, computed: float, seconds: float) -> None:
        """Of these tokens, `computed` went through the model. The answers to the rest came from a cache."""
        if not self._tokens_done:
            self._working_since = time.monotonic() - seconds
        self._tokens_done += tokens
        self._tokens_computed += computed
        self._tokens_left -= tokens

    def show(self, doing: str) -> None:
        self.doing = doing
        self.tick()

    def tick(self) -> None:
        before = time.monotonic()
        self._pause()
        now = time.monotonic()
        self.paused += now - before
        if now - self._shown >= _SHOW_EVERY:
            self._report(now)
        is_stopped = self.stops >= (1 if self._is_searching else 2)
        if is_stopped or now >= self._deadline:
            self.cut_short = True
            raise _OutOfTime

    def _report(self, now: float) -> None:
        seconds_left, step = self._seconds_left(now), now - self._shown
        if seconds_left is not None:
            self._share += (1 - self._share) * step / (step + seconds_left)
        self._shown = now
        self._show(Progress(self.doing, self.best, now - self._started, seconds_left, self._share))

    def _seconds_left(self, now: float) -> float | None:
        """Cached answers hide the model's pace, so they count only while there are no others."""
        tokens = self._tokens_computed or self._tokens_done
        if not tokens or self._tokens_left <= 0:
            return None
        at_this_pace = (now - self._working_since) * self._tokens_left / tokens
        return max(0.0, min(at_this_pace, self._end - now))
