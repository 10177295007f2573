"""`laya-tui` without a screen."""

import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import laya_runtime as laya
from laya_tui.commands import main
from laya_tui.document import export
from laya_tui.document.file_format import write_document
from tests.checkpoints import copy_of_starter, in_cache
from tests.ui.driver import document

STARTER = "--model", "starter"
TRIAGE = "predict", "--preset", "triage"
SPAM = {"spam": {"type": "noul", "instructions": "Is this spam?", "criteria": {"true": "an advert"}}}


@pytest.fixture
def cli(monkeypatch, capsys):
    def call(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["laya-tui", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, *capsys.readouterr()

    return call


def test_predict_prints_the_librarys_result(cli, starter):
    code, out, _ = cli(
        *TRIAGE,
        *STARTER,
        "--state-file",
        "-",
        "--max-len",
        64,
        stdin=b'{"message": "%s"}' % (b"refund " * 99),
    )
    result = json.loads(out)
    assert (code, result.pop("routing")["model"]) == (0, "starter")
    assert result == starter.predict({"message": "refund " * 99}, laya.triage_questions(), max_len=64)


def test_predict_honours_a_files_state_threshold_and_temperature(cli, tmp_path):
    opened = document(
        "Win a prize", SPAM, model="starter", thresholds={"spam": 0.9}, temperatures={"spam": 100}
    )
    write_document(tmp_path / "a.yaml", opened)
    answer = json.loads(cli("predict", "--questions", tmp_path / "a.yaml")[1])["answers"]["spam"]
    assert answer["escalate"] is True
    assert answer["noul"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ((*TRIAGE, "--state", "Cancel my subscription"), 1, "Cannot download convaiinnovations/laya:"),
        ((*TRIAGE, *STARTER), 2, "Give a state"),
        ((*TRIAGE, *STARTER, "--state", '{"a": '), 2, "add --text"),
        ((*TRIAGE, *STARTER, "--state-file", "absent\x1b.txt"), 2, "Cannot read absent␛.txt"),
        ((*TRIAGE, "--state", "a", "--model", "englsh"), 2, "englsh"),
        (("predict", "--state", "a"), 2, "--questions FILE or --preset NAME"),
        (("predict", "--state", "a", "--preset", "x"), 2, "Unknown preset"),
        (("predict", "--questions", "-", "--state-file", "-"), 2, "not both"),
        (("pull", "nonsense"), 2, "No model"),
        ((), 2, "needs a terminal"),
    ],
)
def test_failures_name_their_cause(cli, arguments, code, cause):
    found, out, err = cli(*arguments)
    assert (found, out) == (code, "")
    assert cause in err


def test_non_finite_output_is_a_failure(cli, tmp_path):
    copy_of_starter(tmp_path, tensors=lambda weights: weights["scorer.3.bias"].fill(np.inf))
    code, out, err = cli(*TRIAGE, "--state", "a", "--model", tmp_path)
    assert (code, out) == (1, "")
    assert "non-finite" in err


def test_route(cli):
    assert (
        json.loads(cli("route", "--state", "quiero cancelar mi cuenta", "--json")[1])["model"]
        == "multilingual"
    )
    assert cli("route", "--state", "Cancel my subscription")[1].startswith("model     english")


def test_pull_then_models_then_convert(cli, mock_hub, tmp_path):
    assert "not here: laya-tui pull english" in cli("models")[1]
    assert cli("pull", "english")[0] == 0
    listed = json.loads(cli("models", "--json")[1])["models"]
    assert [name for name in listed if listed[name]["cached"]] == ["english", "starter"]
    converting = "convert", "--model", "english", "--dtype", "float32", "--output", tmp_path / "out"
    assert (cli(*converting)[0], cli(*converting)[0]) == (0, 2)


def test_lint_exits_1_on_errors_only(cli, tmp_path, cache):
    in_cache(cache, "english")
    write_document(
        path := tmp_path / "a.yaml",
        document("Please help me with this. " * 200, SPAM | {"q": {"type": "noul", "instructions": "So?"}}),
    )
    code, out, _ = cli("lint", path, "--model", "english", "--json")
    serious = [(f["severity"], f["code"]) for f in json.loads(out)["findings"] if f["severity"] != "note"]
    assert (code, serious) == (1, [("error", "state-cut"), ("warning", "noul-without-criteria")])
    assert cli("lint", path, "--model", "english", "--max-len", 2048)[0] == 0


def test_version_and_help(cli):
    assert cli("--version")[1].startswith("laya-tui 0.")
    assert all(word in cli("--help")[1] for word in ("predict", "eval", "lint", "--install-completion"))


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize("format", export.FORMATS)
def test_each_export_runs_as_it_is(tmp_path, starter, format):
    state = 'it\'s "$(exit 1)" `x` \\ \nREQUEST\n\x1b é'
    write, name = export.FORMATS[format]
    (tmp_path / name).write_text(write(document(state, SPAM, max_len=40), "starter"))
    runner = {".json": ["laya-tui", "predict", "--questions"], ".py": ["python"], ".sh": ["sh"]}[
        Path(name).suffix
    ]
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = json.loads(subprocess.check_output([*runner, name], cwd=tmp_path, env=env))
    assert printed["answers"] == starter.predict(state, SPAM, max_len=40)["answers"]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX pipes and signals")
def test_a_closed_pipe_and_ctrl_c_end_quietly(mock_hub):
    def start(*arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "laya_tui", *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )

    with start("models") as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    mock_hub.weights_may_flow.clear()
    with start("pull", "english") as process:
        assert b"Downloading" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert (b"Traceback" in process.stderr.read(), process.wait()) == (False, 130)


def test_shell_completion_offers_commands():
    env = os.environ | {
        "_LAYA_TUI_COMPLETE": "complete_bash",
        "COMP_WORDS": "laya-tui pre",
        "COMP_CWORD": "1",
    }
    assert subprocess.check_output([sys.executable, "-m", "laya_tui"], env=env, text=True).split() == [
        "predict"
    ]
