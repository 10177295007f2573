"""Hold this runtime to the official package: token rows, usage, selected answers and probabilities.

    python -m benchmarks.parity [MODEL] [--official PYTHON] [--run ENGINE[:DTYPE] ...] [--save FILE]

MODEL is any checkpoint, or a stand-in of `stand_ins.py`. The official package computes in float32.
"""

import argparse
import hashlib
import json
import statistics
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.contenders import Contender, interpreter, table
from benchmarks.parity_cases import CASES
from benchmarks.stand_ins import checkpoint
from laya_runtime import engines, hardware

TOLERANCE = 2e-4
NEAR_TIE = 0.02
"""In a 16-bit type, two options this close in the official answer may change places."""
Replies = dict[str, Any]


@dataclass
class Verdict:
    same_answers: int = 0
    worst: float = 0.0
    near_ties: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def _probabilities(answer: dict[str, Any]) -> dict[str, float]:
    return answer.get("probabilities") or {"false": 1 - answer["noul"], "true": answer["noul"]}


def _numbers(answer: dict[str, Any]) -> list[float]:
    """Give every number in an answer, on the scale of a probability."""
    probabilities = _probabilities(answer)
    expected_level = answer.get("score", 0) / len(probabilities)
    others = answer["confidence"], answer["answer_confidence"], answer["action"]["act_probability"]
    return [*probabilities.values(), expected_level, *others]


def _form(answer: dict[str, Any]) -> tuple[Any, ...]:
    return answer.keys(), answer["type"], list(_probabilities(answer)), answer.get("legend")


def _selected(answer: dict[str, Any]) -> Any:
    probabilities = _probabilities(answer)
    return answer.get("choice", max(probabilities, key=probabilities.__getitem__))


def judge(official: Replies, ours: Replies, *, float32: bool = True) -> Verdict:
    verdict = Verdict()
    for case, expected in official.items():
        theirs, mine = expected["result"], ours[case]["result"]
        if expected["rows"] != ours[case]["rows"]:
            verdict.faults.append(f"{case}: the token rows differ")
        if theirs | {"answers": list(theirs["answers"])} != mine | {"answers": list(mine["answers"])}:
            verdict.faults.append(f"{case}: {mine | {'answers': ...}}, not {theirs | {'answers': ...}}")
            continue
        for id, wanted in theirs["answers"].items():
            given, where = mine["answers"][id], f"{case}, {id}"
            if _form(given) != _form(wanted):
                verdict.faults.append(f"{where}: {given}, not {wanted}")
                continue
            error = round(max(abs(a - b) for a, b in zip(_numbers(given), _numbers(wanted), strict=True)), 6)
            verdict.worst = max(verdict.worst, error)
            if float32 and error > TOLERANCE:
                verdict.faults.append(f"{where}: off by {error:.4f}")
            if _selected(given) == _selected(wanted):
                verdict.same_answers += 1
                continue
            top, second, *_ = sorted(_probabilities(wanted).values(), reverse=True)
            tied = top - second <= (TOLERANCE if float32 else NEAR_TIE)
            note = f"{where}: another answer, where the official top two are {top:.4f} and {second:.4f}"
            (verdict.near_ties if tied else verdict.faults).append(note)
    return verdict


def fingerprint(folder: Path) -> str:
    with (folder / "model.safetensors").open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _replies(contender: Contender, folder: Path) -> Replies:
    with closing(contender.start(folder)):
        if contender.package == "laya":
            contender.ask("full_precision")
        return {case: contender.ask("answer", request) for case, request in CASES.items()}


def _default_runs() -> list[str]:
    """MLX on a Linux CPU is left out, as it would take hours at full size."""
    runs = ["onnx"]
    for engine, dtype in (("cuda", "float16"), ("mlx", "float32"), ("mlx", "float16")):
        if engines.obstacle(engines.Placement(engine, "gpu", dtype)) is None:
            runs.append(f"{engine}:{dtype}")
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", nargs="?", default="modernbert-large")
    parser.add_argument("--official", metavar="PYTHON", help="has laya 0.4.15; installed if left out")
    parser.add_argument("--run", nargs="*", metavar="ENGINE[:DTYPE]", help="by default, all that suit")
    parser.add_argument("--architecture", type=int, help="run an older card's kernels, such as 75")
    parser.add_argument("--save", type=Path, metavar="FILE", help="keep the official replies as a fixture")
    arguments = parser.parse_args()

    folder = checkpoint(arguments.model)
    official = _replies(Contender("official", "laya", interpreter("laya", arguments.official)), folder)
    if arguments.save:
        fixture = {"version": 1, "weights_sha256": fingerprint(folder), "replies": official}
        arguments.save.write_text(json.dumps(fixture, separators=(",", ":")) + "\n")
    answers = [_probabilities(a) for reply in official.values() for a in reply["result"]["answers"].values()]
    print(
        f"{arguments.model}: {len(answers)} questions. The mean top probability is "
        f"{statistics.mean(max(p.values()) for p in answers):.2f}; uniform answers would give "
        f"{statistics.mean(1 / len(p) for p in answers):.2f}.\n"
    )

    rows, notes, failed = [], [], False
    for run in arguments.run or _default_runs():
        engine, _, dtype = run.partition(":")
        placement = engines.choose(engine, None, dtype or None)
        options = {"engine": placement.engine, "dtype": placement.dtype}
        ours = _replies(Contender(run, options=options | {"architecture": arguments.architecture}), folder)
        verdict = judge(official, ours, float32=placement.dtype == "float32")
        where = [placement.engine, placement.dtype, hardware.describe(placement.device)]
        rows.append([*where, f"{verdict.same_answers} of {len(answers)}", f"{verdict.worst:.4f}"])
        notes += [f"- Near tie in {run}. {note}" for note in verdict.near_ties]
        notes += [f"- FAULT in {run}. {note}" for note in verdict.faults]
        failed |= bool(verdict.faults)
    print(table(["engine", "dtype", "hardware", "same answer", "largest difference"], rows), *notes, sep="\n")
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
