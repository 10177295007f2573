"""Measure Snake: the cost of the screen, eager against --optimize, and memory over a long game.

    python -m benchmarks.snake [screen] [optimize] [memory] [--model M]

`screen` and `memory` run the real command on a pseudo-terminal, so they need a POSIX system. The terminal is
drained and not drawn: a terminal emulator's own work comes on top.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.stand_ins import STAND_INS, checkpoint
from laya_snake.benchmark import duel
from laya_snake.cli import options
from laya_snake.match import Setup
from laya_snake.prompts import Style
from tests.terminal import Terminal

SCREENS = {"headless": None, "80×24": (80, 24), "160×45": (160, 45)}
LOAD_FLAGS = ("engine", "dtype", "device", "quantize")


def game(arguments: argparse.Namespace, *more: object, size: tuple[int, int] | None = None) -> Terminal:
    flags = [f"--{name}={value}" for name in ("model", *LOAD_FLAGS) if (value := getattr(arguments, name))]
    return Terminal("laya_snake", "--optimize", "--max-speed", *flags, *more, size=size or (80, 24))


def screen(arguments: argparse.Namespace) -> None:
    """The three take turns, so that a drift in the machine's speed falls on all alike."""
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in SCREENS}
    for _ in range(arguments.repeats):
        for name, size in SCREENS.items():
            flags = "--duration", arguments.seconds, *["--headless"] * (size is None)
            with game(arguments, *flags, size=size) as terminal:
                if terminal.finish(patience=arguments.seconds + 600):
                    sys.exit(f"The game failed: {terminal.text[-2000:]}")
            written = terminal.raw
            summary = json.loads(written[written.rindex(b"{") : written.rindex(b"}") + 1])
            drawn = len(set(re.findall(rb"move \d+", written)))
            runs[name].append((summary["steps_per_second"], drawn / summary["seconds"]))
    print(f"\n--optimize --max-speed, median of {arguments.repeats} runs of {arguments.seconds:g} s\n")
    print("| screen | moves/s | range | of headless | frames drawn/s |\n|---|--:|--:|--:|--:|")
    headless = median(rate for rate, _ in runs["headless"])
    for name, figures in runs.items():
        rates, frames = zip(*figures, strict=True)
        print(
            f"| {name} | {median(rates):.1f} | {min(rates):.1f}–{max(rates):.1f} "
            f"| {median(rates) / headless:.0%} | {median(frames):.1f} |"
        )


def optimize(arguments: argparse.Namespace) -> None:
    eager, tuned = (options.load_agent(arguments.model, vars(arguments), flag) for flag in (False, True))
    result = duel(eager, tuned, Style.COMPACT, [Setup(seed=seed) for seed in range(7, 11)], arguments.steps)
    print(f"\nSeeds 7 to 10, {arguments.steps} moves each: {result.identical_moves:,} identical\n")
    print("| path | moves | mean score | deaths | interventions | moves/s |\n|---|--:|--:|--:|--:|--:|")
    for name, tally in (("eager", result.eager), ("--optimize", result.optimized)):
        print(
            f"| {name} | {tally.moves:,} | {tally.mean_score:.1f} | {tally.deaths} "
            f"| {tally.interventions} | {tally.moves_per_second:.1f} |"
        )


def memory(arguments: argparse.Namespace) -> None:
    """With the screen on and a recording being written, whose lines tell how far the game is."""
    marks = [arguments.moves * tenth // 10 for tenth in (1, 2, 4, 6, 8, 10)]
    print("\nScreen at 80×24, recording\n\n| moves | resident MB |\n|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path, moves, offset = Path(folder, "game.jsonl"), 0, 0
        with game(arguments, "--record", path) as terminal:
            while marks and terminal.process.poll() is None:
                terminal.read(0.2)
                terminal.raw = b""
                if path.exists():
                    with path.open("rb") as file:
                        file.seek(offset)
                        moves += file.read().count(b'"type":"frame"')
                        offset = file.tell()
                if moves >= marks[0]:
                    kilobytes = int(
                        subprocess.check_output(["ps", "-o", "rss=", "-p", str(terminal.process.pid)])
                    )
                    print(f"| {marks.pop(0):,} | {kilobytes * 1024 / 1e6:.1f} |", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (screen, optimize, memory)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help="left out: all three")
    parser.add_argument("--model", default="starter")
    for name in LOAD_FLAGS:
        parser.add_argument(f"--{name}", type=int if name == "quantize" else str)
    parser.add_argument("--seconds", type=float, default=10, help="of each run of `screen`")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each size in `screen`")
    parser.add_argument("--steps", type=int, default=600, help="for each seed of `optimize`")
    parser.add_argument("--moves", type=int, default=20_000, help="of `memory`")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no part is called {unknown.pop()}; choose from {', '.join(parts)}")
    if arguments.model in STAND_INS:
        arguments.model = str(checkpoint(arguments.model))
    agent = options.load_agent(arguments.model, vars(arguments), optimize=False)
    print(options.header_of(agent, vars(arguments), Style.COMPACT).credit)
    del agent
    for name in arguments.parts or parts:
        parts[name](arguments)


if __name__ == "__main__":
    main()
