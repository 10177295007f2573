"""Write a recording a whole line at a time, so that a killed game leaves a file that replays."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version

from laya_snake.board import Board
from laya_snake.files import Write
from laya_snake.frames import Frame, Header, Proposer, Rules, Summary
from laya_snake.recording import MAX_BYTES, V1, V2, RecordingError
from laya_snake.shield import Shield

_NEW_IN_V2 = {"stalled", "proposer", "prompt", "shield", "stalls", "planner_moves", "viewer_moves"}


class Recorder:
    """A recorder writes the metadata at once. Then give it each frame, and the end.

    The file is of version 1 for as long as a reader of that version would understand it.
    """

    def __init__(self, write: Write, header: Header, rules: Rules, settings: Mapping[str, object]) -> None:
        self._put, self._header, self._first_rules, self._size = write, header, rules, 0
        self._format = V1 if rules.shield is Shield.CYCLE else V2
        line = self._write(
            type="metadata",
            format=self._format,
            created_utc=datetime.now(UTC).isoformat(timespec="seconds"),
            recorder=f"laya-tui {version('laya-tui')}",
            model={
                "name": header.name,
                "hardware": header.hardware,
                "engine": header.engine,
                "prompt": rules.style,
            },
            settings={
                **settings,
                "policy": header.player,
                "prompt": rules.style,
                "shield": rules.shield,
                "unassisted": not rules.guarded,
            },
        )
        self._format_offset = line.index(self._format.encode())

    def frame(self, frame: Frame) -> None:
        at, decision = round(frame.at, 7), frame.decision
        if decision is None:
            self._write(type="round_end", at=at, game=self._game(frame.board))
            return
        if self._format == V1 and (frame.rules != self._first_rules or decision.proposer is Proposer.VIEWER):
            self._format = V2
            self._put(V2.encode(), self._format_offset)  # the two names are equally long
        answer = decision.answer
        decided = {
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
            "proposer": decision.proposer,
        }
        stats = {
            "hardware": self._header.hardware,
            "guarded": frame.rules.guarded,
            "interventions": frame.interventions,
            "best": frame.best,
            "round": frame.round,
            "paused": False,
            "elapsed": at,
            "steps_per_second": round(frame.rate, 2),
            "prompt": frame.rules.style,
            "shield": frame.rules.shield,
        }
        game = self._game(frame.board)
        self._write(type="frame", at=at, game=game, decision=self._known(decided), stats=self._known(stats))

    def end(self, summary: Summary, board: Board) -> None:
        self._write(type="end", summary=self._known(asdict(summary)), game=self._game(board))

    def _game(self, board: Board) -> Mapping[str, object]:
        game = {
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
            "stalled": board.stalled,
        }
        return self._known(game)

    def _known(self, fields: Mapping[str, object]) -> Mapping[str, object]:
        """Keep the fields that the file's version has."""
        if self._format == V2:
            return fields
        return {name: value for name, value in fields.items() if name not in _NEW_IN_V2}

    def _write(self, **record: object) -> bytes:
        line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
        self._size += len(line)
        if self._size > MAX_BYTES:
            raise RecordingError(
                f"The recording has reached the limit of {MAX_BYTES // 10**6} MB. The moves so far are kept."
            )
        self._put(line)
        return line
