"""How `make run` chooses a Python. Scripts stand in for the interpreters, so nothing is installed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt" or not shutil.which("make"), reason="needs make")

OLD_PYTHON = "exit 1"
# It passes every check. Asked for an environment, it puts itself in one, beside an app that says who made it.
MAKER = """case "$*" in *venv*.venv)
  mkdir -p .venv/bin; touch .venv/pyvenv.cfg; cp "$0" .venv/bin/python
  echo "echo made by ${0##*/}" > .venv/bin/laya-tui; chmod +x .venv/bin/laya-tui
esac"""


def python_of(version, system="linux", machine="x86_64"):
    """It runs the Makefile's real check, as this version would on this machine."""
    pretend = (
        f"import ensurepip, platform, sys; sys.version_info, sys.platform = {version}, '{system}'; "
        f"platform.machine = lambda: '{machine}'"
    )
    return f'case "$3" in *ensurepip*) exec {sys.executable} -c "{pretend}; $3";; esac\n{MAKER}'


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def make_run(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "Makefile", tmp_path)
    (tmp_path / "pyproject.toml").touch()
    script(tmp_path / "path/python3", OLD_PYTHON)
    for tool in ("make", "mkdir", "touch", "cp", "chmod", "rm"):
        (tmp_path / "path" / tool).symlink_to(shutil.which(tool))

    def run():
        env = {"PATH": str(tmp_path / "path"), "PYTHON": "python3 python3.12"}
        return subprocess.run(["make", "run"], cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


UNFIT = [python_of((3, 10, 9)), python_of((3, 15, 0)), python_of((3, 14, 0), "darwin")]


@pytest.mark.parametrize("python", UNFIT, ids=["3.10", "3.15", "3.14 on an Intel Mac"])
def test_an_unfit_python_is_passed_over_or_it_says_which_to_get(make_run, tmp_path, python):
    script(tmp_path / "path/python3", python)
    assert "needs Python 3.11 to 3.14" in make_run().stderr
    assert not (tmp_path / ".venv").exists()
    script(tmp_path / "path/python3.12", python_of((3, 12, 0), "darwin"))
    assert "made by python3.12" in make_run().stdout


@pytest.mark.parametrize("machine", [("linux", "x86_64"), ("darwin", "arm64")])
def test_the_newest_python_that_has_wheels_is_taken(make_run, tmp_path, machine):
    script(tmp_path / "path/python3", python_of((3, 14, 9), *machine))
    assert "made by python3" in make_run().stdout


@pytest.mark.parametrize("maker", ["python3.12", "uv"])
def test_an_unfit_environment_is_replaced_once(make_run, tmp_path, maker):
    script(tmp_path / ".venv/bin/python", OLD_PYTHON)
    for name in ("pyvenv.cfg", ".run"):
        (tmp_path / ".venv" / name).touch()
    script(tmp_path / "path" / maker, MAKER)
    first, second = make_run().stdout, make_run().stdout
    assert "pip install" in first and f"made by {maker}" in first
    assert second == f".venv/bin/laya-tui \nmade by {maker}\n"
