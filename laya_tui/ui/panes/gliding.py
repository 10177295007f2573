"""Let the bars glide to a new answer, so that the eye sees which of them moved."""

import time
from collections.abc import Sequence

from laya_runtime.answer import Answer

_SECONDS = 0.14
_HEAD_START = 0.3  # the first frame already shows a move
_CALM_SECONDS = 0.5


class Glide:
    def __init__(self) -> None:
        self.lengths: dict[str, list[float]] = {}
        """By question id, how long each bar is in this frame."""
        self.is_moving = False
        self._origins: dict[str, list[float]] = {}
        self._started_at = self._answered_at = 0.0

    def answered(self, *, may_glide: bool) -> None:
        """Start a glide, unless answers are coming so fast that the bars already seem to move."""
        now = time.monotonic()
        if may_glide and now - self._answered_at > _CALM_SECONDS:
            self._origins, self._started_at = self.lengths, now
        self._answered_at = now

    def advance(self, answers: Sequence[Answer]) -> None:
        elapsed = min((time.monotonic() - self._started_at) / _SECONDS + _HEAD_START, 1.0)
        progress = 1 - (1 - elapsed) ** 2  # quick at first, then slow
        self.is_moving = elapsed < 1
        self.lengths = {answer.id: self._on_the_way(answer, progress) for answer in answers}

    def _on_the_way(self, answer: Answer, progress: float) -> list[float]:
        origins, targets = self._origins.get(answer.id, []), answer.probabilities
        if not self.is_moving or len(origins) != len(targets):
            return targets
        return [start + (end - start) * progress for start, end in zip(origins, targets, strict=True)]
