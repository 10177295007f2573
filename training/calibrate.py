"""Fit a checkpoint's temperatures on the development sets: python -m training.calibrate DATA FOLDER"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import laya_runtime as laya
from training.corpus import read_all
from training.evaluate import Trial, answer, choices, suites

CANDIDATES = np.geomspace(0.5, 5, 200)  # the range that the format allows


def losses(agent: laya.Agent, trial: Trial) -> NDArray[np.float64]:
    """The negative log-likelihood of the right answers at each candidate temperature."""
    found = answer(agent, trial)
    shares = found.get("probabilities") or {"False": 1 - found["noul"], "True": found["noul"]}
    weights = np.maximum(list(shares.values()), 5e-5) ** (1 / CANDIDATES[:, None])
    right = np.isin(list(shares), [str(each) for each in trial.right])
    return np.asarray(np.log(weights.sum(1) / weights[:, right].sum(1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("folder", type=Path, help="the checkpoint, whose rl_agent_config.json is rewritten")
    args = parser.parse_args()
    file = args.folder / "rl_agent_config.json"
    config = json.loads(file.read_text(encoding="utf-8"))
    if config["temperature"] != [1, 1, 1]:
        parser.error(f"{file} already has fitted temperatures")
    agent, totals = laya.load(str(args.folder)), defaultdict[str, NDArray[np.float64]](lambda: 0 * CANDIDATES)
    trials = [trial for _, suite in suites(args.data, "dev") for trial in suite]
    trials += [trial for n in (2, 8, 16) for trial in choices(read_all(args.data, "support_finance"), n)[::4]]
    for trial in trials:
        totals[trial.question["type"]] += losses(agent, trial)
    fitted = [round(float(CANDIDATES[totals[kind].argmin()]), 3) for kind in ("choice", "score", "noul")]
    file.write_text(json.dumps(config | {"temperature": fitted}, indent=2) + "\n", encoding="utf-8")
    print("choice, score, noul:", *fitted)


if __name__ == "__main__":
    main()
