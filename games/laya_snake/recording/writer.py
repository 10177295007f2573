"""Write a recording a whole line at a time, so that a killed game leaves a file that replays."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version

from laya_snake.board import Board
from laya_snake.frames import Frame, Header, Summary
from laya_snake.recording import FORMAT, MAX_BYTES, RecordingError


class Recorder:
    """Writes the metadata at once; then give it each frame, and the end."""

    def __init__(
        self, write: Callable[[bytes], None], header: Header, settings: Mapping[str, object]
    ) -> None:
        self._put, self._header, self._size = write, header, 0
        self._write(
            type="metadata",
            format=FORMAT,
            created_utc=datetime.now(UTC).isoformat(timespec="seconds"),
            recorder=f"laya-tui {version('laya-tui')}",
            model={
                "name": header.name,
                "hardware": header.hardware,
                "engine": header.engine,
                "prompt": header.style,
            },
            settings={**settings, "policy": header.player, "unassisted": not header.guarded},
        )

    def frame(self, frame: Frame) -> None:
        at, decision = round(frame.at, 7), frame.decision
        if decision is None:
            self._write(type="round_end", at=at, game=_game(frame.board))
            return
        answer = decision.answer
        self._write(
            type="frame",
            at=at,
            game=_game(frame.board),
            decision={
                "probabilities": answer.probabilities,
                "proposed": decision.proposed,
                "executed": decision.executed,
                "safe_directions": decision.permitted,
                "intervened": decision.intervened,
                "dead_end_risk": answer.dead_end_risk,
                "food_reachable": answer.food_reachable,
                "inference_ms": round(answer.inference_ms, 3),
                "decision_ms": round(decision.decision_ms, 3),
                "input_tokens": answer.input_tokens,
                "safe_count": len(decision.permitted),
                "planner_best": decision.planned or "NONE",
            },
            stats={
                "hardware": self._header.hardware,
                "guarded": self._header.guarded,
                "interventions": frame.interventions,
                "best": frame.best,
                "round": frame.round,
                "paused": False,
                "elapsed": at,
                "steps_per_second": round(frame.rate, 2),
            },
        )

    def end(self, summary: Summary, board: Board) -> None:
        self._write(type="end", summary=asdict(summary), game=_game(board))

    def _write(self, **record: object) -> None:
        line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
        self._size += len(line)
        if self._size > MAX_BYTES:
            raise RecordingError(
                f"The recording has reached the limit of {MAX_BYTES // 10**6} MB. The moves so far are kept."
            )
        self._put(line)


def _game(board: Board) -> dict[str, object]:
    return {
        "width": board.grid.width,
        "height": board.grid.height,
        "seed": board.seed,
        "body": board.body,
        "food": board.food,
        "score": board.score,
        "length": len(board.body),
        "ticks": board.ticks,
        "alive": board.death is None,
        "won": board.won,
        "death_reason": board.death,
    }
