"""Start this runtime and its peers, each in a fresh process. The peers are installed apart."""

import json
import os
import subprocess
import sys
import venv
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.stand_ins import CACHE

# Taken before our MLX engine is imported, so that its settings never reach a peer.
ENVIRONMENT = dict(os.environ)
_REQUIREMENTS = {"laya": ["laya==0.4.15", "onnxruntime", "onnxscript"], "laya_mlx": ["laya-mlx==0.5.0"]}


def interpreter(package: str, given: str | None) -> str:
    """A Python that has a peer: the one given, or that of an environment made on first use."""
    if given:
        return given
    folder = CACHE / f"venv-{package}"
    python = str(folder / "bin/python")
    if not (folder / "ready").exists():
        venv.create(folder, with_pip=True)
        cuda = ["mlx[cuda13]"] if package == "laya_mlx" and sys.platform == "linux" else []
        subprocess.run([python, "-m", "pip", "install", "-q", *_REQUIREMENTS[package], *cuda], check=True)
        (folder / "ready").touch()
    return python


@dataclass
class Contender:
    name: str
    package: str = "laya_runtime"
    python: str = sys.executable
    options: dict[str, Any] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)

    def start(self, folder: Path) -> "Contender":
        self._process = subprocess.Popen(
            [self.python, Path(__file__).with_name("worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=ENVIRONMENT | self.environment,
            text=True,
        )
        self.ask("load", self.package, str(folder), self.options)
        return self

    def ask(self, method: str, *arguments: Any) -> Any:
        """Call a method of `worker.Worker` in the process."""
        assert self._process.stdin and self._process.stdout
        print(json.dumps([method, *arguments]), file=self._process.stdin, flush=True)
        if not (reply := self._process.stdout.readline()):
            raise SystemExit(f"{self.name} failed in `{method}`; its error is above.")
        return json.loads(reply)

    def close(self) -> None:
        self._process.communicate()


def table(header: list[str], rows: list[list[str]]) -> str:
    """In Markdown."""
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
