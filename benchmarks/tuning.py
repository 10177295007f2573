"""How quick tuning is, how much it gains, and how often it claims what is not so.

    python -m benchmarks.tuning speed DATA     150 rows with 16 options, from start to exit
    python -m benchmarks.tuning gains DATA     tune on each set's training rows, and score its test rows
    python -m benchmarks.tuning luck           seeded simulations on made-up logits

DATA is the folder of public sets that the starter's model card describes.
"""

import argparse
import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.simulated import SimulatedModels, World, selection_of
from laya_runtime.hardware import describe
from laya_tui.runs.diff import Gain
from laya_tui.tuning.clock import Clock
from laya_tui.tuning.result import Goals
from laya_tui.tuning.tuner import Alternatives, tune

TRAINING_ROWS = 1_000
FRESH_ROWS = 8_000
LEVELS = ["very negative", "negative", "neutral", "positive", "very positive"]


class Task(NamedTuple):
    set: str
    question: dict | None = None
    """None asks for a choice between the set's bare labels."""
    label: Callable = lambda row: row.get("label_id", row["label"])


def noul(instructions, true_label, set):
    return Task(set, {"type": "noul", "instructions": instructions}, lambda row: row["label"] == true_label)


def score(instructions, levels):
    """`levels` names each of the set's five. Neighbours with one name are merged."""
    question = {"type": "score", "instructions": instructions, "criteria": list(dict.fromkeys(levels))}
    return Task("vader_valence", question, lambda row: levels[row["level"]])


TASKS = {
    "banking77": Task("banking77"),
    "support_banking": Task("support_banking"),
    "support_finance": Task("support_finance"),
    "uci_sentiment": Task("uci_sentiment"),
    "sms_spam": noul("Is this an advertisement or a scam?", "spam", "sms_spam"),
    "toxicity": noul("Would a moderator remove this?", "toxic", "toxicity"),
    "goemotions": noul("Is the tone neutral?", "neutral", "goemotions"),
    "banking_transfers": Task(
        "support_banking",
        {"type": "noul", "instructions": "Is this about moving money?"},
        lambda row: "Transfer" in row["label_id"],
    ),
    "vader_mood": score("What mood is the writer in?", ["low", "low", "even", "high", "high"]),
    "vader_words": score("How positive is it?", LEVELS),
    "vader_stars": score("How many stars would the writer give?", ["1", "2", "3", "4", "5"]),
}


def read(data, task, split):
    """Rows with several labels are left out."""
    with gzip.open(data / task.set / f"{split}.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    return [{"text": row["text"], "label": task.label(row)} for row in rows if "labels" not in row]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def write_question(path, question, rows, model):
    if question is None:
        labels = sorted({row["label"] for row in rows}, key=str.casefold)
        question = {"type": "choice", "instructions": "Which label fits best?", "criteria": labels}
    return write(path, [{"version": 1, "model": model, "questions": {"label": question}}])


def run(*arguments, home):
    command = [sys.executable, "-m", "laya_tui", *map(str, arguments), "--json"]
    ended = subprocess.run(command, capture_output=True, env=os.environ | {"LAYA_TUI_HOME": str(home)})
    if ended.returncode and not ended.stdout:
        sys.exit(ended.stderr.decode())
    return json.loads(ended.stdout)


def speed(args, folder):
    """Each run starts with an empty cache of answers."""
    rows = read(args.data, TASKS["support_banking"], "train")
    labels = {label for label, _ in Counter(row["label"] for row in rows).most_common(16)}
    for seed in range(args.runs):
        some = random.Random(seed).sample([row for row in rows if row["label"] in labels], 150)
        data = write(folder / "rows.jsonl", some)
        questions = write_question(folder / "q.json", None, some, args.model)
        output, home = folder / f"{seed}.yaml", folder / str(seed)
        started = time.perf_counter()
        report = run("tune", data, "--questions", questions, "--output", output, home=home)
        seconds, found = time.perf_counter() - started, report["questions"]["label"]
        print(
            f"{seconds:5.1f} s  {found['verdict']}: {found['before']:.1%} to {found['after']:.1%}", flush=True
        )


def gains(args, folder):
    home = args.home or folder
    print("| set | type | rows | test rows | before | after | gain, with its 95% range | changes |")
    for name in args.tasks:
        train, test = read(args.data, TASKS[name], "train"), read(args.data, TASKS[name], "test")
        old = write_question(folder / "q.json", TASKS[name].question, train + test, args.model)
        new = folder / f"{name}.yaml"
        train = random.Random(args.seed).sample(train, min(len(train), TRAINING_ROWS))
        tuned = run(
            "tune", write(folder / "train.jsonl", train), "--questions", old, "--output", new, home=home
        )
        scored = run(
            "eval", write(folder / "test.jsonl", test), "--questions", new, "--baseline", old, home=home
        )
        found, (compared,) = tuned["questions"]["label"], scored["baseline"]["comparisons"]
        gain = Gain(compared["rows"], compared["fixed"], len(compared["broken"]))
        low, high = gain.interval
        changes = ", ".join(step["change"] for step in found["steps"][1:]) or f"none ({found['verdict']})"
        cells = [name, found["type"], f"{len(train):,}", f"{gain.rows:,}", f"{compared['before']:.1%}"]
        cells += [
            f"{compared['after']:.1%}",
            f"{100 * gain.size:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})",
        ]
        print(f"| {' | '.join([*cells, changes])} |", flush=True)
        if found["promise"]["written"]:
            acting = scored["questions"]["label"]["threshold"]
            share, right = acting["coverage"], acting["accuracy"] or 0
            print(f"    its threshold acts on {share:.1%} of the test rows, and {right:.1%} are right")


def simulate(world, rows, goals):
    document = world.document()
    return tune(
        SimulatedModels(world),
        document,
        selection_of(world.rows(rows), document.questions),
        goals,
        Alternatives(),
        Clock(),
    )


def is_kept(world, tuned):
    """Whether the written promise holds on fresh rows. None if there is none."""
    promise = tuned.findings[0].promise
    if not promise or not promise.written:
        return None
    score = world.fresh(tuned.document, FRESH_ROWS)
    reached = 1 - score.errors.miss_rate if promise.kind == "catch" else score.acted_accuracy
    return reached >= promise.target


def unrelated(seed):
    """Even, skewed and very skewed labels."""
    draw = random.Random(seed)
    type, options = draw.choice([("choice", 4), ("choice", 16), ("noul", 2), ("score", 5)])
    world = World(seed, type, options, signal=0, lean=draw.uniform(0, 2), skew=draw.choice([1, 1.5, 4]))
    return simulate(world, draw.choice([80, 150, 400]), Goals(right=draw.choice([0.7, 0.95]))), world


def promising_right(seed):
    draw = random.Random(seed)
    type, options = draw.choice([("choice", 4), ("noul", 2), ("score", 5)])
    world = World(seed, type, options, signal=draw.uniform(2, 3), lean=draw.uniform(0, 2))
    return simulate(world, draw.choice([400, 1_000]), Goals(right=0.95)), world


def promising_catch(seed):
    draw = random.Random(seed)
    world = World(seed, "noul", 2, signal=draw.uniform(2, 4), lean=draw.uniform(0, 2))
    return simulate(world, draw.choice([1_500, 3_000]), Goals(catch=0.99)), world


SIMULATIONS = {each.__name__: each for each in (unrelated, promising_right, promising_catch)}


def luck(args, folder):
    for name in args.kinds:
        claims, kept = 0, Counter()
        for seed in range(args.runs):
            tuned, world = SIMULATIONS[name](seed)
            claims += tuned.findings[0].improved
            kept[is_kept(world, tuned)] += 1
        promises = kept[True] + kept[False]
        print(
            f"{name}: {args.runs} runs, {claims} gains claimed, {kept[True]} of {promises} promises kept",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    parsers = {command: commands.add_parser(command.__name__) for command in (speed, gains, luck)}
    for command, each in parsers.items():
        each.set_defaults(command=command)
    for each in (parsers[speed], parsers[gains]):
        each.add_argument("data", type=Path)
        each.add_argument("--model", default="starter")
    parsers[speed].add_argument("--runs", type=int, default=3)
    parsers[gains].add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parsers[gains].add_argument("--seed", type=int, default=0, help="draws the training rows")
    parsers[gains].add_argument("--home", type=Path, help="a folder that keeps the answers between runs")
    parsers[luck].add_argument("--runs", type=int, default=200)
    parsers[luck].add_argument("--kinds", nargs="+", choices=SIMULATIONS, default=list(SIMULATIONS))
    args = parser.parse_args()
    if args.command is not luck:
        print(f"{args.model} on {describe('cpu')}")
    with tempfile.TemporaryDirectory() as folder:
        args.command(args, Path(folder))


if __name__ == "__main__":
    main()
