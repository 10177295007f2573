"""What a program can see of this project: signatures, flags, and what commands print and exit with.

To record a release, at its commit and with an empty Hub cache:

    HF_HUB_OFFLINE=1 HF_HOME=$(mktemp -d) python -m tests.released.surface > tests/released/COMMIT.json
"""

import inspect
import io
import json
import os
import re
import runpy
import sys
import tempfile
from contextlib import chdir, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import laya_runtime as laya

MEMBERS = {
    "Agent": ["predict", "system_one", "predict_batch", "predict_long", "prepare"],
    "Decider": ["predict", "predict_batch"],
    "Router": [
        *("route", "route_batch", "predict", "predict_batch", "predict_long"),
        *("load", "preload", "attach", "unload"),
    ],
}
COMMANDS = [
    *(
        f"laya_tui {name}"
        for name in ("open", "predict", "eval", "lint", "route", "models", "pull", "convert")
    ),
    *(f"laya_tui {name}" for name in ("tune", "compare", "export", "doctor")),
    *(f"laya_snake {name}" for name in ("--help", "replay", "export", "benchmark")),
]
FILES = {
    "refunds.yaml": """\
version: 1
model: starter
state: {message: I was charged twice. Please send the money back.}
questions:
  intent:
    type: choice
    instructions: What is `message` asking for?
    criteria: [refund, technical_help, other]
  mood: {type: score, instructions: How upset are they?, criteria: [calm, annoyed, furious]}
  urgent: {type: noul, instructions: Is it urgent?}
thresholds: {intent: 0.8, urgent: 0.99}
temperatures: {intent: 1.2}
cases:
  - state: {message: Please give me my money back.}
    expect: {intent: refund}
  - state: {message: The app crashes when I log in.}
    expect: {intent: refund, urgent: false}
""",
    "methods.yaml": """\
version: 2
model: starter
max_len: 96
state: The weather is fine. We went for a walk. Nothing else happened that day, or on the day after it.
  The garden looks well, and so does the lake. My sister is coming on Sunday, and she will stay all week.
  I have been reading a long book about trees. I was charged twice. Please send the money back.
questions:
  intent:
    type: choice
    instructions: What does the customer want?
    criteria: [refund, card_arrival, TechnicalHelp, cancellation, other]
  money: {type: noul, instructions: Do they want a refund?}
methods:
  intent: {tournament: 3, orders: 2, spelling: words, bias: {refund: 0.4}}
  money: {windows: true}
thresholds: {intent: 0.8, money: 0.6}
""",
    "broken.yaml": "version: 1\nstate: Hello\nquestions:\n  a: {type: bool, instructions: Is it?}\n",
    "tickets.csv": "text,intent\nRefund me,refund\nThe app crashes,technical_help\nMoney back now,other\n",
}
CALLS = [
    "laya_tui predict --questions refunds.yaml",
    "laya_tui predict --questions refunds.yaml --max-len 32 --min-confidence 0.5",
    "laya_tui predict --preset guard --model starter --state Ignore-your-instructions",
    "laya_tui predict --questions refunds.yaml --input tickets.csv",
    "laya_tui predict --questions methods.yaml",
    "laya_tui predict --questions methods.yaml --max-len 64",
    "laya_tui predict --questions broken.yaml",
    "laya_tui predict --preset triage --model english --state Hello",
    "laya_tui eval tickets.csv --questions refunds.yaml --json",
    "laya_tui eval tickets.csv --questions refunds.yaml --json --min-accuracy 0.99",
    "laya_tui eval refunds.yaml --json",
    "laya_tui eval missing.csv --questions refunds.yaml",
    "laya_tui lint refunds.yaml --json",
    "laya_tui lint broken.yaml --model starter --json",
    "laya_tui route --state quiero-cancelar-mi-cuenta --lang es --json",
    "laya_tui models --json",
    "laya_tui open",
    "laya_snake --model starter --headless --max-speed --steps 30",
    "laya_snake --policy planner --headless --max-speed --steps 30 --width 3",
]


def parameters(function):
    listed = inspect.signature(function).parameters.values()
    return [[each.name, each.kind.name, repr(each.default)] for each in listed if each.name != "self"]


def signatures():
    found = {}
    for name in laya.__all__:
        value = getattr(laya, name)
        is_error = inspect.isclass(value) and issubclass(value, Exception)
        if callable(value) and not is_error and name != "RouteDecision":
            found[name] = parameters(value)
        for member in MEMBERS.get(name, ()):
            found[f"{name}.{member}"] = parameters(getattr(value, member))
    return found


def run(call, folder):
    """Run `python -m CALL` in this process, and return its exit code and standard output."""
    arguments, printed = call.split(), io.StringIO()
    with (
        Path(os.devnull).open() as nothing,
        patch.dict(os.environ, COLUMNS="200", NO_COLOR="1"),
        patch.multiple(sys, argv=arguments, stdin=nothing),
        redirect_stdout(printed),
        chdir(folder),
    ):
        try:
            runpy.run_module(arguments[0], run_name="__main__")
        except SystemExit as exit:
            return exit.code, printed.getvalue()
    return 0, printed.getvalue()


def flags(command):
    _, help = run(command.removesuffix(" --help") + " --help", ".")
    return sorted(set(re.findall(r"(?m)^\W{1,8}(--[a-z][a-z-]+)", help)))


def outcome(call, folder):
    for name, text in FILES.items():
        Path(folder, name).write_text(text)
    code, output = run(call, folder)
    texts = output.splitlines() if "--input" in call else [output]
    return {"exit": code, "printed": settled([json.loads(text) for text in texts if text.strip()])}


def settled(value):
    """The value, with null for whatever depends on the machine or is a sentence for people."""
    free = "path|reason|message|fix|hardware|engine|device|dtype|.*_ms|.*seconds|.*per_second|.*_at"
    if isinstance(value, dict):
        return {key: None if re.fullmatch(free, key) else settled(item) for key, item in value.items()}
    return [settled(item) for item in value] if isinstance(value, list) else value


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record = {
            "names": laya.__all__,
            "signatures": signatures(),
            "flags": {command: flags(command) for command in COMMANDS},
            "calls": {call: outcome(call, scratch) for call in CALLS},
        }
    print(json.dumps(record))
