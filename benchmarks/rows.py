"""Time the triage preset on real rows of varied length: one by one from a fresh process, then as a batch.

    python -m benchmarks.rows FILE [MODEL ...] [--beside PYTHON]

FILE is a CSV with a `text` column, such as banking77's test.csv. Its first 2,000 rows are used.
"""

import argparse
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from benchmarks.contenders import Contender, table
from benchmarks.stand_ins import checkpoint
from benchmarks.workloads import texts_of
from laya_runtime import engines, hardware, triage_questions

_BATCHES = 5


def compare(model: str, contenders: list[Contender], texts: list[str]) -> None:
    folder, questions = checkpoint(model), triage_questions()
    states = [{"message": text} for text in texts]
    requests = [{"state": state, "questions": questions} for state in states]
    rows = []
    with ExitStack() as running:
        for contender in contenders:
            contender.start(folder).close()  # to fill its kernel cache
            running.enter_context(closing(contender.start(folder)))
            first, *later = (sample[0] for sample in contender.ask("time", requests))
            rows.append(
                [contender.name, *(f"{ms:.2f}" for ms in (first, *np.percentile(later, (50, 99, 100))))]
            )
        turns = [[each.ask("time_batch", states, questions) for each in contenders] for _ in range(_BATCHES)]
    for row, batches in zip(rows, np.swapaxes(turns, 0, 1), strict=True):
        row += [f"{ms:,.0f}" for ms in (np.median(batches.sum(axis=1)), *np.median(batches, axis=0))]
    header = [model, "first call, ms", "P50", "P99", "slowest", "batch, ms", "prepare", "forward", "decode"]
    print(table(header, rows), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("models", nargs="*", default=["multilingual-sized", "english-sized"], metavar="MODEL")
    parser.add_argument("--beside", metavar="PYTHON", help="has another version of laya-tui")
    arguments = parser.parse_args()

    contenders = [Contender("ours")]
    if arguments.beside:
        contenders.append(Contender("other version", python=arguments.beside))
    placement = engines.choose()
    print(f"{hardware.describe(placement.device)}; ours is {placement.engine}, {placement.dtype}.\n")
    for model in arguments.models:
        compare(model, contenders, texts_of(arguments.file))


if __name__ == "__main__":
    main()
