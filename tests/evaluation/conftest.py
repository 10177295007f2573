import sys
from types import SimpleNamespace

import pytest

from laya_tui.commands import main
from tests.evaluation.helpers import QUESTIONS, script_answers, tickets


@pytest.fixture
def scripted(monkeypatch):
    return script_answers(monkeypatch)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with `q.yaml` and `data.csv` in it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "q.yaml").write_text(QUESTIONS)
    (tmp_path / "data.csv").write_text(tickets())
    return tmp_path


@pytest.fixture
def cli(folder, monkeypatch, capsys):
    def run(line, model="starter"):
        monkeypatch.setattr(
            sys, "argv", ["laya-tui", *line.split(), *(["--model", str(model)] if model else [])]
        )
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code, out=out, err=err)

    return run
