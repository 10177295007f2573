import threading
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from unittest.mock import Mock

import pytest

from laya_snake import benchmark, policies
from laya_snake import loop as loop_module
from laya_snake.loop import Loop, Pace
from laya_snake.match import LOG_LENGTH, Match, Setup
from laya_snake.prompts import Style
from laya_snake.recording.audit import audit
from laya_snake.recording.reader import parse
from laya_snake.recording.writer import Recorder
from tests.snake.games import HEADER, always

PATIENCE = 30


def test_round_n_has_the_seed_plus_n_minus_one():
    frames, match = [], Match(Setup(4, 4, 20, 12))
    summary = Loop(match, policies.planner, Pace(steps=60), frames.append).run()
    assert {(frame.round, frame.board.seed) for frame in frames} == {
        (n, 19 + n) for n in range(1, match.round + 1)
    }
    assert match.round > 2
    assert (summary.steps, summary.best_score, summary.deaths) == (60, 4, 0)
    assert (summary.inference_calls, summary.mean_inference_ms) == (0, None)


def test_an_unassisted_game_stops_after_one_round():
    summary = Loop(Match(Setup(guarded=False)), always("UP"), Pace()).run()
    assert (summary.steps, summary.deaths, summary.interventions, summary.guarded) == (9, 1, 0, False)


def test_only_the_latest_interventions_are_kept():
    match = Match(Setup())
    summary = Loop(match, always("LEFT"), Pace(steps=500)).run()
    assert summary.interventions > len(match.log) == LOG_LENGTH
    assert match.log[0].interventions == summary.interventions


def test_every_move_is_a_fresh_inference(starter):
    agent = Mock(wraps=starter)
    summary = Loop(Match(Setup()), policies.model(agent, Style.COMPACT), Pace(steps=8)).run()
    assert agent.predict.call_count == summary.inference_calls == 8


def test_the_pace_and_the_duration_follow_the_clock(monkeypatch):
    now, frames = [100.0], []
    monkeypatch.setattr(loop_module, "perf_counter", lambda: now[0])
    monkeypatch.setattr(threading.Condition, "wait", lambda _, timeout: now.__setitem__(0, now[0] + timeout))
    summary = Loop(Match(Setup()), policies.planner, Pace(fps=4, seconds=1.125), frames.append).run()
    assert [frame.at for frame in frames] == [0, 0.25, 0.5, 0.75, 1]
    assert (summary.seconds, frames[-1].rate) == (1.125, 4)


@pytest.fixture
def slow_game():
    """A recorded loop on its own thread, whose policy answers only when told to."""
    asked, answer = threading.Semaphore(0), threading.Semaphore(0)

    def policy(board, truth):
        asked.release()
        assert answer.acquire(timeout=PATIENCE)
        return policies.planner(board, truth)

    def move(meanwhile=lambda: None):
        assert asked.acquire(timeout=PATIENCE)
        meanwhile()
        answer.release()

    file = BytesIO()
    loop = Loop(Match(Setup()), policy, Pace(), Recorder(file.write, HEADER, {}).frame)
    with ThreadPoolExecutor(1) as thread:
        yield loop, move, thread.submit(loop.run), file
        loop.stop()
        answer.release()


def test_an_answer_for_a_restarted_or_quit_game_is_dropped(slow_game):
    loop, move, result, file = slow_game
    move()
    move(loop.restart)
    move()
    move(loop.stop)
    assert result.result(PATIENCE).steps == 2
    recording = parse(BytesIO(file.getvalue()))
    assert [(frame.round, frame.board.ticks) for frame in recording.frames] == [(1, 0), (2, 0)]
    assert audit(recording).valid


def test_a_step_plays_one_move_and_stays_paused(slow_game):
    loop, move, result, _ = slow_game
    move(loop.step)
    move()
    with pytest.raises(TimeoutError):
        result.result(0.2)
    loop.stop()
    assert (result.result(PATIENCE).steps, loop.paused) == (2, True)


def test_a_duel_counts_identical_moves_only_up_to_the_first_difference():
    def agent(*directions):
        answers = [
            {
                "move": {"probabilities": always(way)(None, None).probabilities},
                "risk": {"noul": 1},
                "food": {"noul": 1},
            }
            for way in ("RIGHT",) * 3 + directions  # after the warm-up
        ]
        return Mock(predict=Mock(side_effect=[{"answers": a, "usage": {"input_tokens": 1}} for a in answers]))

    one, other = agent("RIGHT", "RIGHT", "DOWN"), agent("RIGHT", "DOWN", "DOWN")
    assert benchmark.duel(one, other, Style.COMPACT, [Setup(guarded=False)], 3).identical_moves == 1
