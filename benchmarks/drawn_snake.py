"""Time a whole game of Snake, drawn on a pseudo-terminal of 120 by 40 cells."""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from benchmarks.contenders import ENVIRONMENT, Contender

# Both play the same game: laya-mlx has only the cycle shield, and its default prompt is compact.
_COMMANDS = {
    "laya_runtime": ["laya_snake", "--shield", "cycle", "--prompt", "compact"],
    "laya_mlx": ["laya_mlx.snake"],
}


def ms_per_move(contender: Contender, folder: Path, seconds: float) -> float:
    """Take the figure from the game's own summary, which leaves out loading and warm-up."""
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 120))
    flags = ["--model", str(folder), "--optimize", "--max-speed", "--duration", str(seconds)]
    with subprocess.Popen(
        [contender.python, "-m", *_COMMANDS[contender.package], *flags],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=ENVIRONMENT | contender.environment | {"TERM": "xterm-256color", "COLORTERM": "truecolor"},
    ):
        os.close(theirs)
        tail = b""
        with suppress(OSError):  # how Linux reports the end of a terminal's output
            while chunk := os.read(ours, 2**16):
                tail = (tail + chunk)[-8_000:]
        os.close(ours)
    text = re.sub(r"\x1b\[[\d;]*m", "", tail.decode(errors="replace"))
    if not (rate := re.search(r'"steps_per_second": ([\d.]+)', text)):
        raise SystemExit(f"The Snake of {contender.name} gave no summary:\n{text[-2_000:]!r}")
    return 1e3 / float(rate[1])
