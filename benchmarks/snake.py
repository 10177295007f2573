"""Measure Snake: its rescues, the screen's and shields' cost, eager against --optimize, whole games, memory.

    python -m benchmarks.snake [rescues] [screen] [shield] [optimize] [fill] [memory] [--model M]

`rescues`, `screen` and `memory` run the real command on a pseudo-terminal, so they need a POSIX system. It is
drained and not drawn: a terminal emulator's own work comes on top.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean, median
from time import perf_counter

from benchmarks.stand_ins import STAND_INS, checkpoint
from laya_snake import policies
from laya_snake.benchmark import duel, play_rounds
from laya_snake.board import Board
from laya_snake.cli import options
from laya_snake.frames import Player, Rules
from laya_snake.match import Match, Setup
from laya_snake.prompts import Style
from laya_snake.recording.reader import read
from laya_snake.shield import Shield, survey
from tests.terminal.process import Terminal

SCREENS = {"headless": None, "80×24": (80, 24), "160×45": (160, 45)}
LOAD_FLAGS = ("engine", "dtype", "device", "quantize")


def game(arguments: argparse.Namespace, *more: object, size: tuple[int, int] | None = None) -> Terminal:
    flags = [f"--{name}={value}" for name in ("model", *LOAD_FLAGS) if (value := getattr(arguments, name))]
    return Terminal("laya_snake", "--optimize", "--max-speed", *flags, *more, size=size or (80, 24))


def rescues(arguments: argparse.Namespace) -> None:
    """Play the command's default game, with the screen on, on five seeds."""
    steps = 1500
    print(f"\n{steps:,} moves each\n\n| seed | deaths | rescues | moves refused |\n|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(7, 12):
            path = Path(folder, f"{seed}.jsonl")
            with game(arguments, f"--seed={seed}", f"--steps={steps}", "--record", path) as terminal:
                if terminal.finish(patience=3600):
                    sys.exit(f"The game failed: {terminal.text[-2000:]}")
            frames = read(path).frames
            deaths = sum(frame.board.death is not None for frame in frames)
            rescued = sum(frame.rescued for frame in frames)
            print(f"| {seed} | {deaths} | {rescued} | {frames[-1].interventions / steps:.1%} |", flush=True)


def screen(arguments: argparse.Namespace) -> None:
    """The three take turns, so that a drift in the machine's speed falls on all alike."""
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in SCREENS}
    rules = f"--shield={arguments.shield}", f"--prompt={arguments.prompt}"
    for _ in range(arguments.repeats):
        for name, size in SCREENS.items():
            flags = [f"--duration={arguments.seconds}", *rules]
            if size is None:
                flags.append("--headless")
            with game(arguments, *flags, size=size) as terminal:
                if terminal.finish(patience=arguments.seconds + 600):
                    sys.exit(f"The game failed: {terminal.text[-2000:]}")
            written = terminal.raw
            summary = json.loads(written[written.rindex(b"{") : written.rindex(b"}") + 1])
            drawn = len(set(re.findall(rb"move \d+", written)))
            runs[name].append((summary["steps_per_second"], drawn / summary["seconds"]))
    print(f"\n--optimize --max-speed --shield {arguments.shield} --prompt {arguments.prompt}")
    print(f"Median of {arguments.repeats} runs of {arguments.seconds:g} s\n")
    print("| screen | moves/s | range | of headless | frames drawn/s |\n|---|--:|--:|--:|--:|")
    headless = median(rate for rate, _ in runs["headless"])
    for name, figures in runs.items():
        rates, frames = zip(*figures, strict=True)
        print(
            f"| {name} | {median(rates):.1f} | {min(rates):.1f}–{max(rates):.1f} "
            f"| {median(rates) / headless:.0%} | {median(frames):.1f} |"
        )


def _boards(player: Player, rules: Rules) -> list[Board]:
    """Collect every board of one whole game on the default board."""
    match, policy, boards = Match(Setup(rules=rules)), policies.baseline(player, seed=7), []
    while not match.board.over:
        boards.append(match.board)
        match.play(policies.decide(match.board, policy, rules, match.game.hungry), at=0)
    return boards


def _survey_ms(board: Board, shield: Shield) -> float:
    """Take the best of three, so that a pause of the machine is not charged to the board."""
    times = []
    for _ in range(3):
        started = perf_counter()
        survey(board, shield)
        times.append(perf_counter() - started)
    return min(times) * 1000


def shield(arguments: argparse.Namespace) -> None:
    """Time all that a move costs a shield: the verdicts, the planner's choice and the true values."""
    print("\n24×16, every board of a whole game by the planner and one by random moves; ms a move\n")
    print("| shield | length | boards | mean | P99 | most |\n|---|---|--:|--:|--:|--:|")
    for kind in Shield:
        boards = _boards(Player.PLANNER, Rules(shield=kind)) + _boards(Player.RANDOM, Rules(shield=kind))
        for shortest in range(0, 384, 96):
            lengths = range(shortest, shortest + 96)
            times = sorted(_survey_ms(board, kind) for board in boards if len(board.body) in lengths)
            print(
                f"| {kind} | {lengths[0]}–{lengths[-1]} | {len(times):,} | {fmean(times):.3f} "
                f"| {times[len(times) * 99 // 100]:.3f} | {times[-1]:.3f} |"
            )


def fill(arguments: argparse.Namespace) -> None:
    """Play whole games under the loop shield, to a full board or a stall."""
    agent = options.load_agent(arguments.model, vars(arguments), optimize=True)
    width, height = arguments.board
    print(f"\n{width}×{height}, of {width * height} cells; the model reads `{arguments.prompt}`\n")
    print("| player | seed | cells filled | deaths | moves | led by the planner |\n|---|--:|--:|--:|--:|--:|")
    rules = Rules(Style(arguments.prompt), Shield.LOOP)
    for player in (Player.PLANNER, Player.RANDOM, Player.MODEL):
        for seed in range(101, 105):
            setup = Setup(width, height, seed)
            tally, _ = play_rounds(player, agent, rules, [setup], sys.maxsize)
            print(
                f"| {player} | {seed} | {setup.initial_length + tally.mean_score:.0f} | {tally.deaths} "
                f"| {tally.moves:,} | {tally.planner_moves / tally.moves:.0%} |",
                flush=True,
            )


def optimize(arguments: argparse.Namespace) -> None:
    eager, tuned = (options.load_agent(arguments.model, vars(arguments), flag) for flag in (False, True))
    result = duel(eager, tuned, [Setup(seed=seed) for seed in range(7, 11)], arguments.steps)
    print(f"\nSeeds 7 to 10, {arguments.steps} moves each: {result.identical_moves:,} identical\n")
    print("| path | moves | mean score | deaths | interventions | moves/s |\n|---|--:|--:|--:|--:|--:|")
    for name, tally in (("eager", result.eager), ("--optimize", result.optimized)):
        print(
            f"| {name} | {tally.moves:,} | {tally.mean_score:.1f} | {tally.deaths} "
            f"| {tally.interventions} | {tally.moves_per_second:.1f} |"
        )


def memory(arguments: argparse.Namespace) -> None:
    """Play with the screen on and a recording being written, whose lines tell how far the game is."""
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
    parts = {part.__name__: part for part in (rescues, screen, shield, optimize, fill, memory)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help="left out: all of them")
    parser.add_argument("--model", default="starter")
    for name in LOAD_FLAGS:
        parser.add_argument(f"--{name}", type=int if name == "quantize" else str)
    parser.add_argument("--shield", choices=list(Shield), default=Shield.LOOP, help="of `screen`")
    parser.add_argument("--prompt", choices=list(Style), default=Style.FACTS, help="of `screen` and `fill`")
    parser.add_argument("--board", type=int, nargs=2, default=(12, 8), help="the width and height in `fill`")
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
    print(options.header_of(agent, vars(arguments)).credit)
    del agent
    for name in arguments.parts or parts:
        parts[name](arguments)


if __name__ == "__main__":
    main()
