"""Boards, games and recordings for the tests."""

import json
from io import BytesIO
from pathlib import Path

from laya_snake import policies
from laya_snake.board import DIRECTIONS, Board, grid_of
from laya_snake.frames import Answer, Header, Player
from laya_snake.loop import Loop, Pace
from laya_snake.match import Match, Setup
from laya_snake.recording.reader import parse
from laya_snake.recording.writer import Recorder

SAMPLE = Path(__file__).with_name("sample-v1.jsonl")
HEADER = Header(Player.MODEL, "starter", "a test machine", "onnx float32")


def board(body, food, width=6, height=6):
    grid = grid_of(width, height)
    return Board(grid, 0, tuple(body), grid.mask(body), food)


def always(direction):
    return lambda board, truth: Answer(
        {way: float(way == direction) for way in DIRECTIONS}, 0.1, 0.9, 1.0, 150
    )


def record(steps, policy=None, header=HEADER, **setup):
    """The bytes of a recording."""
    file, match = BytesIO(), Match(Setup(guarded=header.guarded, **setup))
    recorder = Recorder(file.write, header, {})
    summary = Loop(match, policy or policies.chance(1), Pace(steps=steps), recorder.frame).run()
    recorder.end(summary, match.board)
    return file.getvalue()


def recording(steps, policy=None, header=HEADER, **setup):
    return parse(BytesIO(record(steps, policy, header, **setup)))


def sample_records():
    return [json.loads(line) for line in SAMPLE.read_text().splitlines()]


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()
