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
ENVIRONMENT = {"ORT_DISABLE_TELEMETRY": "1"} | dict(os.environ)
_REQUIREMENTS = {
    "laya": ["laya==0.4.15", "onnxruntime", "onnxscript"],
    "laya_mlx": ["laya-mlx[demo]==0.5.0", "mlx[cuda13]; sys_platform == 'linux'"],
    "laya_cuda": ["laya-cuda==0.1.1"],
    "sentence_transformers": ["sentence-transformers"],
}
_WRITE_BYTECODE = """
import compileall, laya_runtime, laya_snake, laya_tui
for package in (laya_runtime, laya_snake, laya_tui):
    compileall.compile_dir(package.__path__[0], quiet=1)
"""


def interpreter(package: str, given: str | None) -> str:
    """Give a Python that has a peer: the one given, or that of an environment made on first use."""
    if given:
        return given
    folder = CACHE / f"venv-{package}"
    python = str(folder / "bin/python")
    if not (folder / "ready").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *_REQUIREMENTS[package]], check=True)
        (folder / "ready").touch()
    return python


def write_bytecode(python: str) -> None:
    """Compile the laya-tui that this Python has, as an install does, so that no start pays for it."""
    subprocess.run([python, "-P", "-c", _WRITE_BYTECODE], check=True)


@dataclass
class Contender:
    name: str
    package: str = "laya_runtime"
    python: str = sys.executable
    options: dict[str, Any] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)

    def start(self, model: Path | str, load: str = "load") -> "Contender":
        self._process = subprocess.Popen(
            [self.python, Path(__file__).with_name("worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=ENVIRONMENT | self.environment,
            text=True,
        )
        self.ask(load, self.package, str(model), self.options)
        return self

    def ask(self, method: str, *arguments: Any) -> Any:
        """Call a method of `worker.Worker` in the process."""
        assert self._process.stdin and self._process.stdout
        print(json.dumps([method, *arguments]), file=self._process.stdin, flush=True)
        if not (reply := self._process.stdout.readline()):
            raise SystemExit(f"{self.name} failed in `{method}`; its error is above.")
        return json.loads(reply)

    def close(self) -> None:
        if self._process.returncode is None:
            self._process.communicate()


def nvidia_mib() -> float:
    """Give the memory that all processes use on the first card."""
    query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return float(subprocess.check_output(query))


def table(header: list[str], rows: list[list[str]]) -> str:
    """Lay the cells out in Markdown."""
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
