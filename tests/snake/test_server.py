"""Snake against a server. It is a mock on loopback; any other host is answered inside the process."""

import json
import os
from dataclasses import replace

import pytest

from laya_runtime.backends.http.remote import Remote
from laya_snake import policies
from laya_snake.match import Match, Setup
from laya_snake.picture.scene import paint
from laya_snake.prompts import Style
from laya_snake.recording.audit import audit
from laya_snake.recording.playback import Playback
from laya_snake.recording.reader import read
from laya_snake.runner import Pace, Runner
from laya_snake.served import ServedModel
from laya_snake.ui.play import PlayApp
from tests.remote.conftest import elsewhere, no_keys_and_short_waits, server  # noqa: F401
from tests.remote.mock_server import SHAPES, cut, hang, reply
from tests.snake.games import LOOP, recording, screen, shows, until, wait_for
from tests.terminal.process import Terminal

# ruff: noqa: F811  (the imported fixtures are also the tests' arguments)

GAME = ("--headless", "--max-speed", "--steps", 6, "--record", "game")
WARM_UP = [lambda handler: handler.answer()] * 3


@pytest.fixture(scope="module")
def local_moves(starter):
    game = recording(6, policies.model(starter), rules=replace(LOOP, style=Style.FACTS))
    return [decision.executed for _, decision in game.moves]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_server_plays_the_same_game_and_the_recording_says_where(
    snake, server, tmp_path, shape, local_moves
):
    server.shape = shape
    code, out, _ = snake(*GAME, "--endpoint", server.url, "--model", "starter", "--prompt", "facts")
    assert (code, json.loads(out)["network"], json.loads(out)["inference_calls"]) == (0, server.url, 6)
    assert len(server.seen) == len(WARM_UP) + 6
    end = json.loads((tmp_path / "game").read_text().splitlines()[-1])
    assert end["summary"]["network"] == server.url
    found = audit(read(tmp_path / "game"))
    assert (found.valid, found.hardware) == (True, f"server at 127.0.0.1:{server.server_port}")
    assert [decision.executed for _, decision in read(tmp_path / "game").moves] == local_moves


def test_the_model_that_answered_is_named_and_a_replay_sends_nothing(snake, server):
    assert "starter, not Laya's weights" in snake(*GAME, "--endpoint", server.url)[2]
    assert server.seen[0].body["model"] == "multilingual"
    server.seen.clear()
    report = json.loads(snake("replay", "game", "--headless")[1])
    assert (report["model"], report["prompt"]) == ("starter", "facts")
    assert not server.seen


def test_a_server_may_leave_out_the_tokens_and_the_side_questions(snake, server, tmp_path):
    def edit(result, state):
        del result["usage"]
        result["answers"] = dict(list(result["answers"].items())[:1])

    server.edit = edit
    assert json.loads(snake(*GAME, "--endpoint", server.url)[1])["inference_calls"] == 6
    playback = Playback(read(tmp_path / "game"))
    answer = playback.frame.decision.answer
    assert (answer.dead_end_risk, answer.food_reachable, len(playback.latencies)) == (None, None, 1)


def without_probabilities(handler):
    handler.send(200, {"answers": {next(iter(handler.body["questions"])): {"choice": "UP"}}})


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (reply(401, {"detail": "no key"}), "answered 401: no key. Put the key in LAYA_API_KEY."),
        (cut, "was cut"),
        (reply(200, {"answers": {}}), "gave no move: the server left it out."),
        (without_probabilities, "with no probabilities"),
    ],
)
def test_a_server_that_fails_at_the_start_is_explained(snake, server, tmp_path, failure, message):
    server.always = failure
    code, out, err = snake(*GAME, "--endpoint", server.url)
    assert (code, out, list(tmp_path.iterdir())) == (1, "", [])
    assert message in err


def test_a_failure_ends_a_headless_game_and_keeps_its_moves(snake, server, tmp_path):
    server.script, server.always = WARM_UP * 2, reply(503, {"detail": "overloaded"})
    code, _, err = snake(*GAME, "--endpoint", server.url)
    assert (code, "answered 503: overloaded" in err) == (1, True)
    found = audit(read(tmp_path / "game"))
    assert (found.valid, found.complete, found.steps) == (True, False, 3)


@pytest.mark.parametrize("flags", [("--policy", "planner"), ("--optimize",), ("--engine", "onnx")])
def test_flags_that_a_server_would_ignore_are_refused(snake, server, flags):
    code, _, err = snake(*GAME, "--endpoint", server.url, *flags)
    assert (code, flags[0] in err, server.seen) == (2, True, [])


def test_a_key_over_plain_http_is_warned_of_and_never_recorded(snake, tmp_path, monkeypatch):
    monkeypatch.setenv("LAYA_API_KEY", "sk-secret")
    code, out, err = snake(*GAME, "--endpoint", "http://laya.example")
    assert (code, json.loads(out)["network"], "over plain HTTP" in err) == (0, "http://laya.example", True)
    assert "sk-secret" not in out + err + (tmp_path / "game").read_text()


def app_for(url):
    model = ServedModel(Remote.at(url, "starter"))
    runner = Runner(Match(Setup()), policies.model(model), Pace(fps=12))
    return PlayApp(model.header, runner, endpoint=model.endpoint), runner


@pytest.mark.parametrize("width", [30, 80, 160])
def test_the_top_line_says_when_text_leaves_this_machine(width):
    app, _ = app_for("https://laya.example")
    assert "text goes to laya.example" in "".join(part for part, _ in paint(app.scene(), width, 24)[0])


async def test_a_failure_pauses_the_screen_and_space_asks_again(server):
    server.always = reply(401, {"detail": "[/bad] key"})
    app, runner = app_for(server.url)
    async with app.run_test(size=(80, 24)) as pilot:
        await shows(app, "NO ANSWER")
        await until(lambda: any("answered 401: [/bad] key" in each.message for each in app._notifications))
        assert "server at 127.0.0.1" in screen(app) and "text goes to" not in screen(app)
        server.always = None
        await pilot.press("space")
        await until(lambda: runner.match.steps and not app._notifications)


@pytest.mark.skipif(os.name != "posix", reason="needs a pty")
def test_quitting_does_not_wait_for_a_server_that_hangs(server):
    server.script, server.always = [*WARM_UP], hang
    with Terminal("laya_snake", "--endpoint", server.url) as terminal:
        terminal.expect("SHIELD")
        wait_for(lambda: len(server.seen) > len(WARM_UP))
        terminal.send("q")
        assert terminal.finish(patience=25) == 0  # the request's own timeout is longer
    assert '"steps": 0' in terminal.text
