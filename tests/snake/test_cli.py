import json
import os
import random
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

import laya_runtime.agent
from laya_snake.cli import main
from laya_snake.recording.audit import audit
from laya_snake.recording.reader import read
from tests.snake.games import SAMPLE, as_lines, sample_records, wait_for
from tests.terminal.process import AS_UNDER_MAKE, Terminal

COMMAND = [sys.executable, "-m", "laya_snake"]
FAST = ("--headless", "--max-speed")
BASELINE = ("--policy", "random")
BURSTS = 15
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and a pty")


def test_the_starter_stands_in_with_a_notice_and_its_game_can_be_asked_again(snake, monkeypatch):
    loads, load = [], laya_runtime.agent.load
    monkeypatch.setattr(laya_runtime.agent, "load", lambda *a, **k: loads.append(k) or load(*a, **k))
    code, out, err = snake(*FAST, "--optimize", "--steps", 12, "--record", "new/game.jsonl")
    assert (code, loads) == (0, [{"compile": True, "pad_to_multiple": 16}])
    assert "not Laya's weights" in err
    assert json.loads(out).keys() >= sample_records()[-1]["summary"].keys()
    assert (json.loads(out)["inference_calls"], json.loads(out)["network"]) == (12, "offline")

    report = json.loads(snake("replay", "new/game.jsonl", "--model", "starter")[1])
    assert (report["valid"], report["prompt"], report["asked_again"]["same_executed"]) == (True, "facts", 12)


@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [
        ("starter", (), ("facts", "loop", "laya-snake-v2")),
        ("multilingual", (), ("compact", "loop", "laya-snake-v2")),
        ("starter", ("--shield", "cycle", "--prompt", "compact"), ("compact", "cycle", "laya-snake-v1")),
    ],
)
def test_the_default_prompt_depends_on_the_model(
    snake, starter, monkeypatch, tmp_path, name, flags, expected
):
    agent = SimpleNamespace(name=name, engine="onnx", dtype="float32", device="cpu", predict=starter.predict)
    monkeypatch.setattr(laya_runtime.agent, "load", lambda *_, **__: agent)
    snake(*FAST, "--model", name, *flags, "--steps", 1, "--record", "game")
    metadata = sample_records(tmp_path / "game")[0]
    assert (metadata["settings"]["prompt"], metadata["settings"]["shield"], metadata["format"]) == expected
    assert audit(read(tmp_path / "game")).prompt == expected[0]


def test_a_game_under_the_loop_shield_is_recorded_checked_and_exported(snake):
    out = snake(*FAST, *BASELINE, "--steps", 40, "--record", "game")[1]
    report = json.loads(snake("replay", "game", "--headless")[1])
    assert (json.loads(out)["shield"], report["shield"], report["valid"]) == ("loop", "loop", True)
    assert snake("export", "game", "--cycle", "-o", "game.cast")[0] == 0


def test_the_benchmark_has_a_row_for_each_policy_prompt_and_shield(snake):
    code, out, _ = snake("benchmark", "--seeds", 1, "--steps", 3)
    entrants = [["planner", "–"], ["random", "–"], *(["model", p] for p in ("compact", "detailed", "facts"))]
    assert [line.split()[:3] for line in out.splitlines()[4:19]] == [
        [*entrant, shield] for entrant in entrants for shield in ("cycle", "loop", "none")
    ]
    assert (code, "3 of 3 moves identical" in out, "not Laya's weights" in out) == (0, True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "needs a terminal"),
        (("replay", SAMPLE), "needs a terminal"),
        (("replay", "--headless"), "Name a recording"),
        (("replay", "absent.jsonl"), "Cannot read absent.jsonl"),
        ((*FAST, "--width", 10**9, "--record", "game"), "4 to 128"),
        ((*FAST, "--fps", "nan"), "above zero"),
        ((*FAST, "--duration", 0), "above zero"),
        ((*FAST, "--model", "./absent", "--record", "game"), "absent"),
        ((*FAST, "--record", SAMPLE / "game"), "Cannot write"),
        (("--seed", 3, "benchmark"), "after the command's name"),
        (("benchmark", "--width", 5, "--height", 5), "one side even"),
    ],
)
def test_bad_input_is_explained_and_leaves_no_file(snake, tmp_path, arguments, message):
    code, out, err = snake(*arguments)
    assert (code, out, list(tmp_path.iterdir())) == (2, "", [])
    assert message in err


@pytest.mark.parametrize("arguments", [(*FAST, "--record"), ("export", SAMPLE, "--output")])
def test_nothing_is_overwritten(snake, tmp_path, arguments):
    (tmp_path / "mine.svg").write_text("mine")
    code, _, err = snake(*arguments, "mine.svg")
    assert (code, "already exists" in err, (tmp_path / "mine.svg").read_text()) == (2, True, "mine")


def test_an_impossible_frame_fails_the_check_and_is_not_exported(snake, tmp_path):
    records = sample_records()
    records[2]["game"]["score"] += 1
    (tmp_path / "forged").write_bytes(as_lines(records))
    code, out, err = snake("replay", "forged", "--headless")
    assert (code, json.loads(out)["valid"], "move 2" in err) == (2, False, True)
    assert snake("export", "forged", "-o", "a.svg")[0] == 2
    assert snake("export", "full-board", "-o", "a.svg")[0] == 0


def test_version_and_help(snake):
    assert snake("--version")[1].startswith("laya-tui ")
    assert all(word in snake("--help")[1] for word in ("replay", "--max-speed", "--install-completion"))


def test_shell_completion(snake, monkeypatch):
    for name, value in {
        "_LAYA_SNAKE_COMPLETE": "complete_bash",
        "COMP_WORDS": "laya-snake --prompt f",
        "COMP_CWORD": "2",
    }.items():
        monkeypatch.setenv(name, value)
    assert snake()[1].split() == ["facts"]


@posix
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT", "SIGTERM"])
def test_a_killed_game_replays_and_an_interrupted_one_ends_properly(tmp_path, name):
    path = tmp_path / "game.jsonl"
    with subprocess.Popen([*COMMAND, *FAST, *BASELINE, "--record", path], stdout=subprocess.PIPE) as game:
        try:
            wait_for(lambda: path.exists() and path.stat().st_size > 20_000)
        finally:
            game.send_signal(getattr(signal, name))
        out = game.communicate(timeout=60)[0]
    found = audit(read(path))
    assert (found.valid, found.complete) == (True, name != "SIGKILL")
    if found.complete:
        assert (game.returncode, json.loads(out)["steps"]) == (0, found.steps)


@posix
def test_a_full_disk_ends_the_game_and_keeps_its_moves(tmp_path):
    path = tmp_path / "game.jsonl"
    limited = ["sh", "-c", 'ulimit -f 20 && exec "$@"', "sh", *COMMAND, *FAST, *BASELINE, "--record", path]
    game = subprocess.run(limited, capture_output=True, text=True, timeout=60)
    assert (game.returncode, game.stderr) == (2, f"laya-snake: Cannot write {path}: File too large.\n")
    assert audit(read(path)).valid


@posix
def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    game = subprocess.run([*COMMAND, *FAST, *BASELINE, "--steps", "3"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (game.returncode, game.stderr) == (1, b"")


@posix
@pytest.mark.parametrize(("flags", "key"), [(("--no-alt-screen",), "q"), ((), None)])
def test_the_terminal_is_given_back_as_it_was(flags, key):
    with Terminal("laya_snake", *BASELINE, *flags) as terminal:
        terminal.expect("SHIELD")
        terminal.send(key) if key else terminal.process.terminate()
        terminal.expect('"mean_inference_ms"')
        assert terminal.finish() == 0
        assert terminal.is_restored
    assert terminal.raw.count(b"\x1b[?1049h") == (not flags)
    assert b"Traceback" not in terminal.raw


@posix
@pytest.mark.parametrize("arguments", [BASELINE, ("replay", "rescue")])
def test_closing_the_terminal_under_make_ends_the_program(arguments):
    with Terminal("laya_snake", *arguments, program=AS_UNDER_MAKE) as terminal:
        terminal.expect("SHIELD")
        terminal.hang_up()
        assert terminal.process.wait(20) == 129


@posix
@pytest.mark.parametrize(
    "arguments", [(*BASELINE, "--width", 8, "--height", 6, "--record", "game"), ("replay", "rescue")]
)
def test_bursts_of_keys_and_resizes_and_then_ctrl_c_end_cleanly(arguments, tmp_path, monkeypatch):
    import termios

    monkeypatch.chdir(tmp_path)
    chance = random.Random(15)
    arrows = [f"\x1b[{letter}" for letter in "ABCD"]
    keys = [*"hlxicprtsnb059 ??\r", *arrows, *arrows]
    with Terminal("laya_snake", *arguments) as terminal:
        terminal.expect("SHIELD")
        for _ in range(BURSTS):
            terminal.send("".join(chance.choices(keys, k=12)))
            termios.tcsetwinsize(terminal.fd, (chance.randint(1, 60), chance.randint(1, 200)))
            terminal.read(0.05)
            while terminal.read(0):
                pass
        terminal.send("\x03")
        assert terminal.finish() == 0, terminal.text[-3000:]
        assert terminal.is_restored
    assert "Traceback" not in terminal.text
    if "--record" in arguments:
        assert '"mean_inference_ms"' in terminal.text
        assert audit(read(tmp_path / "game")).valid


def test_ctrl_c_while_an_engine_is_imported_is_quiet_and_leaves_no_file(tmp_path, monkeypatch):
    def load(*_, **__):
        raise ImportError("initialization failed") from KeyboardInterrupt()

    monkeypatch.setattr(laya_runtime.agent, "load", load)
    monkeypatch.setattr(sys, "argv", ["laya-snake", *FAST, "--record", str(tmp_path / "game")])
    with pytest.raises(SystemExit, match="130"):
        main()
    assert not list(tmp_path.iterdir())
