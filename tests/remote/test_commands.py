"""`--endpoint` on the commands, and `compare`."""

import csv
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from laya_tui.commands import main
from tests.alike import assert_alike
from tests.remote.mock_server import COST, answer_when, reply

QUESTIONS = """\
questions:
  intent:
    type: choice
    instructions: What does the customer want?
    criteria: [refund, technical_help, cancellation]
"""
TEXTS = {
    "refund": "Please refund order {}",
    "technical_help": "The app crashes on screen {}",
    "cancellation": "Cancel my subscription number {}",
}


def write_rows(count):
    rows = [f"{text.format(number)},{label}" for number in range(count) for label, text in TEXTS.items()]
    Path("data.csv").write_text("\n".join(["text,intent", *rows]))


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys, server):
    monkeypatch.chdir(tmp_path)
    Path("q.yaml").write_text(QUESTIONS)
    write_rows(10)

    def run(line, remote=True):
        flags = [
            "--questions",
            "q.yaml",
            "--model",
            "starter",
            *(["--endpoint", server.url] if remote else []),
        ]
        monkeypatch.setattr(sys, "argv", ["laya-tui", *line.split(), *flags])
        with pytest.raises(SystemExit) as ended:
            main()
        return SimpleNamespace(code=ended.value.code, **capsys.readouterr()._asdict())

    return run


@pytest.mark.parametrize("shape", ["laya", "strict"])
def test_an_evaluation_equals_the_local_one(cli, server, shape):
    server.shape = shape
    remote, local = (json.loads(cli("eval data.csv --json", where).out) for where in (True, False))
    remote, local = remote["questions"]["intent"], local["questions"]["intent"]
    assert remote["cuts_known"] == (shape == "laya")
    for key in ("accuracy", "confusion", "right", "wrong", "routes", "calibration_error"):
        assert_alike(remote[key], local[key], within=1e-3)
    assert ("unknown, as the server" in cli("eval data.csv").out) == (shape == "strict")


def test_an_evaluation_accounts_for_rows_without_probabilities(cli, server):
    answer_when(server, "order 3", {"type": "refusal"})
    report = json.loads(cli("eval data.csv --json").out)["questions"]["intent"]
    assert (report["rows"], report["unscored_lines"]) == (29, [11])
    assert "line 11: No answer: the server refused" in cli("eval data.csv").out


@pytest.mark.parametrize("command", ["eval", "tune"])
def test_nothing_is_measured_on_a_server_that_gives_no_probabilities(cli, server, command):
    answer_when(server, "", {"type": "choice", "choice": "refund"})
    ended = cli(f"{command} data.csv")
    assert ended.code != 0 and "gave no probabilities" in ended.err


def test_tuning_asks_only_the_server(cli, server):
    assert cli("tune data.csv --output new.yaml").code == 0
    assert {each.body["model"] for each in server.seen} == {"starter"}
    assert "127.0.0.1" not in Path("new.yaml").read_text()


@pytest.mark.parametrize(("status", "code"), [(401, 1), (422, 2)])
def test_a_failure_gives_the_reason_and_an_exit_code(cli, server, status, code):
    server.always = reply(status, {"detail": "not today"})
    ended = cli("predict --state Hello")
    assert (ended.code, ended.out) == (code, "")
    assert "not today" in ended.err


def test_bars_are_drawn_only_for_numbers_that_came(cli, server, monkeypatch):
    server.shape = "openrouter"
    answer_when(server, "", {"type": "choice", "choice": "refund"})
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    drawn = cli("predict --state Hello").out
    assert "answered refund, and gave no probabilities" in drawn and "%" not in drawn
    assert all(fact in drawn for fact in ("typesafe/jev-1.2", "$0.000030", "cut unknown"))


def test_a_labelled_table_leaves_empty_what_the_server_did_not_say(cli, server):
    server.shape = "strict"
    answer_when(server, "order 0", {"type": "refusal"})
    cli("predict --input data.csv --output out.csv")
    refused, answered, *_ = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert (refused["intent.answer"], refused["intent.confidence"]) == ("", "")
    assert "refused" in refused["laya.error"]
    assert (answered["intent.answer"], answered["laya.cut"]) == ("technical_help", "")


def test_a_stopped_run_resumes_unless_the_servers_model_has_changed(cli, server):
    write_rows(50)
    answer = type(server).result
    server.always = lambda handler: (
        handler.send(401, {}) if "order 49" in str(handler.body) else handler.answer()
    )
    assert cli("predict --input data.csv --output out.jsonl").code == 1
    server.always, server.seen = None, []
    assert cli("predict --input data.csv --output out.jsonl").code == 0
    assert len(server.states) == 1 + 150 - 128
    resumed = Path("out.jsonl").read_text()
    cli("predict --input data.csv --output whole.jsonl --no-cache")
    assert_alike(
        *(
            [json.loads(line) for line in text.splitlines()]
            for text in (resumed, Path("whole.jsonl").read_text())
        ),
        within=1e-3,
    )

    server.result, server.seen = lambda state, body: answer(server, state + " Thanks.", body), []
    cli("predict --input data.csv --output new.jsonl")
    assert len(server.states) == 1 + 150


def test_compare_passes_when_both_decide_alike(cli):
    for line, scope in (("compare --state Refund", "this state"), ("compare data.csv --limit 7", "7 rows")):
        ended = cli(line)
        assert ended.code == 0 and f"The server agrees on {scope}." in ended.out


def test_compare_lists_the_rows_that_differ_with_what_each_side_spent(cli, server):
    server.shape = "openrouter"
    answer_when(server, "order 3", {"type": "choice", "choice": "cancellation"})
    ended = cli("compare data.csv --json")
    found = json.loads(ended.out)
    (differing,) = found["questions"]["intent"]["disagreements"]
    assert (ended.code, differing["line"], differing["local"]["label"]) == (1, 11, "refund")
    assert differing["server"] == {"label": "cancellation", "probability": None, "escalate": None}
    assert (found["local"]["models"], found["server"]["models"]) == (["starter"], ["typesafe/jev-1.2"])
    assert found["server"]["cost"] == pytest.approx(30 * COST)
    assert found["server"]["input_tokens"] == found["local"]["input_tokens"]
    assert "line 11  Please refund order 3" in cli("compare data.csv").out


def test_compare_needs_a_server(cli):
    assert "--endpoint URL" in cli("compare data.csv", remote=False).err
