import asyncio
import subprocess
import sys
import threading
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest

from laya_snake import policies
from laya_snake.frames import Rules
from laya_snake.match import Match, Setup
from laya_snake.prompts import Style, build
from laya_snake.recording.reader import read, shipped
from laya_snake.runner import MAX_SPEED, Pace, Runner
from laya_snake.shield import survey
from laya_snake.ui.help import Help
from laya_snake.ui.picker import Picker
from laya_snake.ui.play import PlayApp
from laya_snake.ui.replay import ReplayApp
from laya_tui.document.file_format import read_document
from tests.snake.games import HEADER, LOOP, SAMPLE, always, recording, screen, shows, until


async def test_pause_step_speed_restart_and_resize():
    runner = Runner(Match(Setup()), policies.planner, Pace(fps=12))
    runner.pause(True)
    app = PlayApp(HEADER, runner)
    async with app.run_test(size=(80, 24)) as pilot:
        await shows(app, "PAUSED")
        for move in (1, 2):
            await pilot.press("right")
            await until(lambda move=move: runner.match.steps >= move)
        await pilot.press("up", "up", "down", "R")
        await shows(app, "round 2 · seed 8")
        assert (runner.match.steps, runner.fps) == (2, 20)
        await pilot.resize_terminal(160, 45)
        await shows(app, "PROMPT")
        await pilot.press("p", "c")
        assert "PROMPT" not in screen(app)
        assert "·   ·" not in screen(app)  # the cycle has taken the dots' place
        await pilot.press("space")
        await until(lambda: runner.match.steps >= 4)
        await pilot.press("Q")
    assert runner.stopped


async def test_keys_switch_the_prompt_and_the_shield_in_a_new_round():
    app = PlayApp(HEADER, Runner(Match(Setup()), policies.planner, Pace(fps=1)))
    async with app.run_test(size=(80, 24)) as pilot:
        await shows(app, "h take the hints away  l other shield  x try to crash it")
        await pilot.press("h", "l")
        await shows(app, "round 3")
        assert all(part in screen(app) for part in ("facts, no hints", "LOOP SHIELD", "h give hints"))
        await pilot.press("h")
        await shows(app, "detailed hints")
        await pilot.press("h", "l")
        await shows(app, "round 6")
        assert all(part in screen(app) for part in ("compact hints", "CYCLE SHIELD"))


async def test_the_viewer_tries_to_crash_it():
    runner = Runner(Match(Setup(rules=LOOP)), always("DOWN"), Pace(fps=12))
    runner.pause(True)
    app = PlayApp(HEADER, runner)
    async with app.run_test(size=(80, 24)) as pilot:
        await pilot.press("i", "x")
        await shows(app, "the advice is ↓ down")
        await pilot.press("up")
        await shows(app, "move 2")
        await pilot.press("down")
        await shows(app, "down turns back; ")
        assert (runner.paused, runner.fps, runner.match.steps) == (True, 12, 2)


async def test_a_replay_pauses_on_each_intervention_at_any_speed():
    app = ReplayApp(read(shipped()["rescue"]), speed=256)
    app.paused = True
    async with app.run_test(size=(80, 24)) as pilot:
        await pilot.press("i")
        for mark in app.playback.marks[:2]:
            await pilot.press("space")
            await until(lambda: app.paused)
            assert app.playback.index == mark


async def test_keys_stay_live_while_the_model_thinks():
    thinking, done = threading.Event(), threading.Event()

    def stuck(board, truth, style):
        thinking.set()
        done.wait(60)
        return policies.planner(board, truth, style)

    runner = Runner(Match(Setup()), stuck, Pace())
    app = PlayApp(HEADER, runner)
    try:
        async with app.run_test() as pilot:
            assert await asyncio.to_thread(thinking.wait, 30)
            await pilot.press("space", "r", "p", "up")
            assert all(part in screen(app) for part in ("PAUSED MAX", "Safe route: yes."))
            assert app.scene().max_speed
            await pilot.press("question_mark")
            assert isinstance(app.screen, Help)
            await pilot.press("escape", "q")
        assert (runner.match.steps, runner.match.round, runner.fps, runner.stopped) == (0, 2, MAX_SPEED, True)
    finally:
        done.set()


async def test_play_goes_on_while_the_screen_is_busy():
    go, finished = threading.Event(), threading.Event()

    def gated(board, truth, style):
        go.wait(60)
        return policies.planner(board, truth, style)

    runner = Runner(
        Match(Setup()), gated, Pace(steps=300), lambda frame: frame.board.ticks == 299 and finished.set()
    )
    app = PlayApp(HEADER, runner)
    async with app.run_test() as pilot:
        await pilot.pause()
        go.set()
        assert finished.wait(30)  # this blocks the screen's own thread
        assert app.scene().frame.board.ticks == 299


@pytest.fixture
def replay():
    app = ReplayApp(recording(101, rules=Rules(Style.FACTS)))
    app.paused = True
    return app


async def test_replay_steps_seeks_and_jumps(replay):
    playback = replay.playback
    async with replay.run_test(size=(80, 24)) as pilot:
        await pilot.press("left", "right", "right", "right", "left")
        assert playback.index == 2
        await pilot.press("5", "n")
        assert playback.index == min(mark for mark in playback.marks if mark > 50)
        assert " SHIELD  " in screen(replay)
        await pilot.press("b")
        assert playback.index == max(mark for mark in playback.marks if mark <= 50)
        await pilot.click(offset=(78, 22))
        assert playback.finished
        await pilot.press("home", "up", "up", "space")
        await shows(replay, " END ")
        assert replay.speed == 4


async def test_a_board_is_saved_for_the_workbench_and_nothing_is_overwritten(replay, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with replay.run_test() as pilot:
        await pilot.press("right", "s", "s")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["snake-move-2-2.yaml", "snake-move-2.yaml"]
    document, board = read_document(Path("snake-move-2.yaml")), replay.playback.frame.board
    prompt = build(Style.FACTS, board, survey(board))
    assert (document.state, document.raw_questions, document.model) == (
        prompt.state,
        prompt.questions,
        "starter",
    )


async def test_one_key_opens_the_workbench_but_not_on_a_model_that_a_file_names(monkeypatch):
    app, commands = ReplayApp(recording(1, header=replace(HEADER, name="someone/else"))), []
    monkeypatch.setattr(app, "suspend", nullcontext)
    monkeypatch.setattr(subprocess, "call", commands.append)
    async with app.run_test() as pilot:
        await pilot.press("w")
    ((*program, file),) = commands
    assert program == [sys.executable, "-m", "laya_tui"]
    assert (read_document(Path(file)).model, len(read_document(Path(file)).questions)) == (None, 3)


async def test_the_picker_gives_the_chosen_recording():
    choices = {"first": read(SAMPLE), "[/second]": recording(2)}
    picker = Picker(choices)
    async with picker.run_test() as pilot:
        await pilot.press("down", "enter")
    assert picker.return_value is choices["[/second]"]
