"""Install the project as strangers would, in clean environments outside the checkout, and run it.

    python -m tests.installation

It needs git, uv and a package index, so it is no part of `make test`. The git installs use what is committed.
uv downloads the oldest and the newest Python that we allow, unless they are on the path.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv"]
PACKAGES = {"laya_runtime", "laya_tui", "laya_snake"}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LOWEST_MINOR, FIRST_REFUSED_MINOR = map(int, re.findall(r"3\.(\d+)", PROJECT["requires-python"]))
OLDEST_PYTHON, NEWEST_PYTHON = f"3.{LOWEST_MINOR}", f"3.{FIRST_REFUSED_MINOR - 1}"
PYTHON_FOR_EVERY_MACHINE = "3.13"  # the README gives it to `uv tool install`
# Windows has none of these. Textual picks its driver by platform, so ours are the imports to check.
WITHOUT_POSIX = """
import importlib, pkgutil, sys
import asyncio, filelock, huggingface_hub, subprocess, textual.app, typer
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"]))
import scipy.stats, sklearn.cluster
for package in map(importlib.import_module, sys.argv[1:]):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        if not any(word in module.name for word in ("mlx", "cuda", "__main__")):
            importlib.import_module(module.name)
"""


def run(*command, **env):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=os.environ | env)
    if done.returncode:
        sys.exit(f"Failed: {' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def check_commands(folder, how):
    """Both commands, with a preset, the starter and a recording. Returns the answers."""
    tui, snake = folder / "laya-tui", folder / "laya-snake"
    assert run(tui, "--version").startswith("laya-tui")
    missing_argument = subprocess.run([tui, "eval"], capture_output=True, text=True)
    assert missing_argument.returncode == 2, missing_argument.stderr
    check_files(tui)
    result = json.loads(
        run(tui, "predict", "--preset", "triage", "--model", "starter", "--state", "Refund me")
    )
    assert result["answers"]["intent"]["choice"] == "refund"
    assert (
        json.loads(run(snake, "--model", "starter", "--headless", "--max-speed", "--steps", 20))["steps"]
        == 20
    )
    for recording in ROOT.glob("recordings/*.jsonl"):
        assert json.loads(run(snake, "replay", recording.stem, "--headless"))
    if os.name != "nt":
        from tests.terminal.process import Terminal

        with Terminal(program=[tui]) as terminal:
            terminal.expect("▸ refund")
    print(f"ok  {how}", flush=True)
    return result["answers"]


def check_files(tui):
    """Each of these is read by a library of its own."""
    import openpyxl

    book = openpyxl.Workbook()
    for row in (["text", "intent"], ["Refund me", "refund"]):
        book.active.append(row)
    book.save("rows.xlsx")
    Path("rows.csv").write_bytes("text,intent\nRefund the café bill,refund\n".encode("cp1252"))
    Path("mail.eml").write_text("Content-Type: text/html; charset=latin1\n\n<p>Refund me")
    for name in ("rows.xlsx", "rows.csv"):
        run(tui, "eval", name, "--preset", "triage", "--model", "starter", "--min-accuracy", 1)
    run(tui, "route", "--state-file", "mail.eml")


def environment(name, python):
    run(*UV, "venv", "--seed", "--python", python, name)
    return Path(name, "Scripts" if os.name == "nt" else "bin").absolute()


def check_lowest_versions(wheel):
    """Only requirements that are named directly are resolved to their lowest, so ours are listed."""
    folder = environment("lowest", OLDEST_PYTHON)
    lowest = "--resolution", "lowest-direct", "--only-binary", ":all:"
    run(*UV, "pip", "install", "--python", folder / "python", *lowest, wheel, *PROJECT["dependencies"])
    installed = run(folder / "python", "-m", "pip", "list", "--format", "json")
    versions = {canonicalize_name(each["name"]): each["version"] for each in json.loads(installed)}
    for requirement in map(Requirement, PROJECT["dependencies"]):
        (bound,) = (each.version for each in requirement.specifier if each.operator == ">=")
        version = versions.get(canonicalize_name(requirement.name), bound)  # some are for other platforms
        assert Version(version) == Version(bound), f"{requirement} cannot go below {version}"
    run(folder / "python", "-c", WITHOUT_POSIX, *PACKAGES)
    return check_commands(folder, f"wheel, Python {OLDEST_PYTHON}, the lowest version of every dependency")


def resolve(platform, python, *extras):
    target = "--python-platform", platform, "--python-version", python, "--only-binary", ":all:"
    return run(
        *UV, "pip", "compile", ROOT / "pyproject.toml", *target, *extras, MACOSX_DEPLOYMENT_TARGET="14.0"
    )


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(HF_HOME=f"{scratch}/hub", HF_HUB_OFFLINE="1", LAYA_TUI_HOME=f"{scratch}/app")
        os.environ.pop("PYTHONPATH", None)
        run(*UV, "build", "--out-dir", "dist", ROOT)
        (wheel,) = Path("dist").absolute().glob("*.whl")
        top = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
        assert {name for name in top if not name.endswith(".dist-info")} == PACKAGES, top
        url = f"git+{ROOT.as_uri()}"

        answers = check_lowest_versions(wheel)
        new = environment("newest", NEWEST_PYTHON)
        run(new / "python", "-m", "pip", "install", url)
        assert check_commands(new, f"pip, git URL, Python {NEWEST_PYTHON}, the newest versions") == answers
        assert "torch" not in run(new / "python", "-m", "pip", "list")
        run(new / "python", "-c", WITHOUT_POSIX, *PACKAGES)
        print("ok  every module imports without the POSIX-only ones")

        for name, source in (("wheel", wheel), ("git URL", url)):
            tools = Path(name.replace(" ", "-")).absolute()
            places = {"UV_TOOL_DIR": str(tools), "UV_TOOL_BIN_DIR": str(tools / "bin")}
            run(*UV, "tool", "install", "--python", sys.executable, source, **places)
            check_commands(tools / "bin", f"uv tool, {name}")

        for platform, extras, engine, other in (
            ("aarch64-apple-darwin", ["--extra", "cuda13"], "mlx-metal", "cuda-bindings"),
            ("x86_64-apple-darwin", [], "onnxruntime", "mlx"),
            ("x86_64-pc-windows-msvc", [], "onnxruntime", "mlx"),
            ("x86_64-manylinux_2_35", ["--extra", "cuda12"], "nvidia-cuda-nvrtc-cu12", "nvidia-cuda-nvrtc"),
            ("x86_64-manylinux_2_35", ["--extra", "cuda13"], "nvidia-cuda-nvrtc", "mlx"),
            ("x86_64-manylinux_2_35", ["--extra", "mlx-cuda12"], "mlx-cuda-12", "mlx-cpu"),
            ("x86_64-manylinux_2_35", ["--extra", "mlx-cuda13"], "mlx-cuda-13", "mlx-cpu"),
        ):
            newest = PYTHON_FOR_EVERY_MACHINE if platform == "x86_64-apple-darwin" else NEWEST_PYTHON
            for python in (OLDEST_PYTHON, newest):
                resolved = resolve(platform, python, *extras)
                assert f"\n{engine}==" in resolved and f"\n{other}==" not in resolved, resolved
            print(f"ok  {platform} resolves to wheels on Python {OLDEST_PYTHON} and {newest}, with {engine}")


if __name__ == "__main__":
    main()
