import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from io import BytesIO
from unittest.mock import Mock

import pytest

from laya_snake import benchmark, policies
from laya_snake import runner as runner_module
from laya_snake.frames import Proposer
from laya_snake.history import LOG_LENGTH
from laya_snake.match import Match, Setup
from laya_snake.prompts import Style
from laya_snake.recording.audit import audit
from laya_snake.recording.reader import parse
from laya_snake.runner import Pace, Runner
from laya_snake.shield import Shield
from tests.snake.games import LOOP, UNASSISTED, always, dawdler, recorder_in_memory, recording, wait_for

PATIENCE = 30


def test_round_n_has_the_seed_plus_n_minus_one():
    frames, match = [], Match(Setup(4, 4, 20, 12))
    summary = Runner(match, policies.planner, Pace(steps=60), frames.append).run()
    assert {(frame.round, frame.board.seed) for frame in frames} == {
        (n, 19 + n) for n in range(1, match.round + 1)
    }
    assert match.round > 2
    assert (summary.steps, summary.best_score, summary.deaths) == (60, 4, 0)
    assert (summary.inference_calls, summary.mean_inference_ms) == (0, None)


def test_an_unassisted_game_stops_after_one_round():
    summary = Runner(Match(Setup(rules=UNASSISTED)), always("UP"), Pace()).run()
    assert (summary.steps, summary.deaths, summary.interventions, summary.guarded) == (9, 1, 0, False)


def test_only_the_latest_interventions_are_kept():
    match = Match(Setup())
    summary = Runner(match, always("LEFT"), Pace(steps=500)).run()
    assert summary.interventions > len(match.log.entries) == LOG_LENGTH
    assert match.log.total == summary.interventions


def test_every_move_is_a_fresh_inference(starter):
    agent = Mock(wraps=starter, spec=["predict"])
    summary = Runner(Match(Setup()), policies.model(agent), Pace(steps=8)).run()
    assert agent.predict.call_count == summary.inference_calls == 8


def test_the_pace_and_the_duration_follow_the_clock(monkeypatch):
    now, frames = [100.0], []
    monkeypatch.setattr(runner_module, "perf_counter", lambda: now[0])
    monkeypatch.setattr(threading.Condition, "wait", lambda _, timeout: now.__setitem__(0, now[0] + timeout))
    summary = Runner(Match(Setup()), policies.planner, Pace(fps=4, seconds=1.125), frames.append).run()
    assert [frame.at for frame in frames] == [0, 0.25, 0.5, 0.75, 1]
    assert (summary.seconds, frames[-1].rate) == (1.125, 4)


@pytest.fixture
def slow_game():
    """A recorded runner on its own thread, whose policy answers only when told to."""
    asked, answer = threading.Semaphore(0), threading.Semaphore(0)

    def policy(board, truth, style):
        asked.release()
        assert answer.acquire(timeout=PATIENCE)
        return policies.planner(board, truth, style)

    def move(meanwhile=lambda: None):
        assert asked.acquire(timeout=PATIENCE)
        meanwhile()
        answer.release()

    recorder, file = recorder_in_memory()
    runner = Runner(Match(Setup()), policy, Pace(), recorder.frame)
    with ThreadPoolExecutor(1) as thread:
        yield runner, move, thread.submit(runner.run), file
        runner.stop()
        answer.release()


def test_an_answer_for_a_restarted_or_quit_game_is_dropped(slow_game):
    runner, move, result, file = slow_game
    move()
    move(runner.restart)
    move()
    move(runner.stop)
    assert result.result(PATIENCE).steps == 2
    recorded = parse(BytesIO(file.getvalue()))
    assert [(frame.round, frame.board.ticks) for frame in recorded.frames] == [(1, 0), (2, 0)]
    assert audit(recorded).valid


def test_a_step_plays_one_move_and_stays_paused(slow_game):
    runner, move, result, _ = slow_game
    move(runner.step)
    move()
    with pytest.raises(TimeoutError):
        result.result(0.2)
    runner.stop()
    assert (result.result(PATIENCE).steps, runner.paused) == (2, True)


def test_a_change_of_rules_starts_a_round_and_raises_the_recordings_version(slow_game):
    runner, move, result, file = slow_game

    def version():
        return json.loads(file.getvalue().splitlines()[0])["format"]

    other = replace(LOOP, style=Style.FACTS)
    move()
    move(lambda: runner.restart(other))
    assert version() == "laya-snake-v1"
    move()
    move(runner.stop)
    assert (result.result(PATIENCE).shield, version()) == (Shield.LOOP, "laya-snake-v2")
    recorded = parse(BytesIO(file.getvalue()))
    assert [(frame.round, frame.rules == other) for frame in recorded.frames] == [(1, False), (2, True)]
    assert audit(recorded).valid


def test_the_viewers_moves_wait_for_an_arrow_and_are_checked_and_marked():
    recorder, file = recorder_in_memory()
    runner = Runner(Match(Setup()), always("DOWN"), Pace(steps=3), recorder.frame)
    runner.set_steering(True)
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(runner.run)
        try:
            for played, arrow in enumerate(("RIGHT", "LEFT")):
                wait_for(lambda: runner.latest[0].waiting and runner.latest[0].board.ticks == played)  # noqa: B023
                assert runner.match.steps == played
                runner.steer(arrow)
            wait_for(lambda: runner.match.steps == 2)
            runner.set_steering(False)
            assert result.result(PATIENCE).viewer_moves == 2
        finally:
            runner.stop()
    recorded = parse(BytesIO(file.getvalue()))
    assert [(each.proposer, each.proposed, each.executed) for _, each in recorded.moves[:2]] == [
        ("viewer", "RIGHT", "RIGHT"),
        ("viewer", "LEFT", "DOWN"),
    ]
    assert (recorded.moves[2][1].proposer, audit(recorded).valid) == ("player", True)
    assert b"laya-snake-v2" in file.getvalue()


def test_the_duration_ends_a_game_that_waits_for_the_viewer():
    runner = Runner(Match(Setup()), policies.planner, Pace(seconds=0.05))
    runner.set_steering(True)
    assert runner.run().steps == 0


def test_it_can_pause_on_each_intervention():
    runner = Runner(Match(Setup(rules=LOOP)), always("UP"), Pace())
    runner.pause_on_intervention = True
    with ThreadPoolExecutor(1) as thread:
        thread.submit(runner.run)
        try:
            wait_for(lambda: runner.paused and runner.latest[0].intervened)
            assert (runner.match.steps, runner.match.interventions) == (9, 1)  # the top wall
        finally:
            runner.stop()


def test_the_planner_leads_a_hungry_snake_until_it_eats():
    recorded = recording(120, dawdler, width=6, height=6, rules=LOOP)
    moves = [(frame.board.score, decision.proposer) for frame, decision in recorded.moves]
    first_meal = [score for score, _ in moves].index(1)
    assert moves[:36] == [(0, Proposer.PLAYER)] * 36
    assert set(moves[36:first_meal]) == {(0, Proposer.PLANNER)}
    assert moves[first_meal] == (1, Proposer.PLAYER)
    assert audit(recorded).valid


def test_a_round_that_cannot_progress_stalls_and_the_next_begins(monkeypatch):
    def never_eat(board, permitted, hungry):
        return next(way for way, cell in permitted.items() if cell != board.food)

    monkeypatch.setattr("laya_snake.streets.plan", never_eat)
    recorded = recording(361, dawdler, width=6, height=6, initial_length=2, rules=LOOP)
    found = audit(recorded)
    assert (found.valid, found.stalls, found.deaths, found.rounds) == (True, 1, 0, 2)
    assert recorded.frames[-2].board.stalled


def test_runs_of_the_same_intervention_fold_and_each_round_has_its_own_log():
    match = Match(Setup(rules=LOOP))
    Runner(match, always("UP"), Pace(steps=12)).run()
    assert [(entry.first, entry.last, entry.count, entry.what.refusal) for entry in match.log.entries] == [
        (11, 12, 2, "reverse"),
        (9, 10, 2, "wall"),
    ]
    match.next_round()
    Runner(match, always("UP"), Pace(steps=21)).run()
    assert (match.log.round, match.log.total, [entry.count for entry in match.log.entries]) == (2, 1, [1])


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
    assert benchmark.duel(one, other, [Setup()], 3).identical_moves == 1
