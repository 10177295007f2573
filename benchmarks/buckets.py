"""Hold a GPU's 16-bit engine to float32 at every length that it rounds packs up to.

    python -m benchmarks.buckets [MODEL] [--engine ENGINE] [--architecture N] [--longest TOKENS]

Each bucket gets one row that needs the most filler, and a pack of three rows that fills it exactly.
"""

import argparse
from collections.abc import Iterator

import numpy as np

import laya_runtime as laya
from benchmarks.stand_ins import checkpoint
from benchmarks.worker import run_as
from benchmarks.workloads import LONG_TEXT
from laya_runtime.checkup import TOLERANCES
from laya_runtime.policy import softmax
from laya_runtime.tokens.packing import bucket
from laya_runtime.tokens.prompt import TokenRow

_QUESTION = {"type": "choice", "instructions": "Pick.", "criteria": ["a", "b"]}
_MLX_BYTES = 16 * 2**30


def row_lengths(longest: int) -> Iterator[list[int]]:
    shortest = 9
    for length in sorted({bucket(tokens) for tokens in range(1, longest + 1)}):
        yield [shortest]
        yield [4, length // 3, length - length // 3 - 4]
        shortest = length + 1


def rows_of(agent: laya.Agent, lengths: list[int]) -> list[TokenRow]:
    (row,) = agent.prepare(LONG_TEXT, {"q": _QUESTION})
    ids = row.ids * (max(lengths) // len(row.ids) + 1)
    return [row._replace(ids=ids[:length], markers=(1, length // 2, length - 1)) for length in lengths]


def numbers(agent: laya.Agent, rows: list[TokenRow]) -> np.ndarray:
    return np.array([[*softmax(output.logits), output.act_probability] for output in agent.forward(rows)])


def share_the_card() -> None:
    """On long float32 rows, MLX queues layers until it has filled the card, as if it were alone there."""
    import mlx.core as mx

    mx.set_memory_limit(_MLX_BYTES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", nargs="?", default="multilingual-sized")
    parser.add_argument("--engine", default="auto")
    parser.add_argument("--architecture", type=int, help="run an older card's kernels, such as 75")
    parser.add_argument("--longest", type=int, default=8192, metavar="TOKENS")
    arguments = parser.parse_args()

    if arguments.architecture:
        run_as(arguments.architecture)
    folder = checkpoint(arguments.model)
    agent, exact = laya.load(folder, engine=arguments.engine), laya.load(folder, dtype="float32")
    if exact.engine == "mlx":
        share_the_card()
    differences = {}
    for lengths in row_lengths(arguments.longest):
        rows = rows_of(agent, lengths)
        differences[tuple(lengths)] = np.abs(numbers(agent, rows) - numbers(exact, rows)).max()
    worst = max(differences, key=differences.__getitem__)
    print(
        f"{arguments.model}, {agent.engine} in {agent.dtype} against {exact.engine} in float32: "
        f"{len(differences) // 2} buckets; the largest difference is {differences[worst]:.4f}, at {worst}."
    )
    raise SystemExit(0 if differences[worst] <= TOLERANCES[agent.dtype] else 1)


if __name__ == "__main__":
    main()
