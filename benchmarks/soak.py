"""Send requests of changing lengths, as typing makes them, and watch errors, latency and memory.

python -m benchmarks.soak [MODEL] [--requests N] [--compile]
"""

import argparse
import random
import subprocess
import threading
import time
from collections.abc import Iterator
from itertools import islice
from os import getpid

import numpy as np

import laya_runtime as laya
from benchmarks.contenders import table
from benchmarks.stand_ins import checkpoint
from benchmarks.workloads import LONG_TEXT, Request
from laya_runtime import hardware

_STRETCHES = 5


def typing(seed: int) -> Iterator[Request]:
    """Mostly a few more characters; at times a deletion, a paste, a fresh start or other questions."""
    source, text, length = random.Random(seed), LONG_TEXT, 0
    presets = laya.triage_questions(), laya.guard_questions(), laya.router_questions()
    questions = presets[0]
    while True:
        (change,) = source.choices((source.randint(1, 12), -25, 400, -length), (90, 6, 3, 1))
        length = min(max(length + change, 0), len(text))
        if source.random() < 0.02:
            questions = dict(islice(source.choice(presets).items(), source.randint(1, 5)))
        yield {"state": {"message": text[:length]}, "questions": questions}


def _memory_mib(engine: str) -> list[float]:
    resident = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(getpid())])) / 2**10
    if engine != "mlx":
        return [resident, 0, 0]
    import mlx.core as mx

    return [resident, mx.get_active_memory() / 2**20, mx.get_cache_memory() / 2**20]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", nargs="?", default="multilingual-sized")
    parser.add_argument("--requests", type=int, default=5_000)
    parser.add_argument("--compile", action="store_true")
    arguments = parser.parse_args()

    agent = laya.load(checkpoint(arguments.model), compile=arguments.compile, cache_prompts=True)
    done, flagged, sizes, rows = 0, set(), set(), []

    def watch() -> None:
        while True:
            if agent.compiling:
                flagged.add(done)
            time.sleep(0.002)

    threading.Thread(target=watch, daemon=True).start()
    requests = typing(seed=0)
    for _ in range(_STRETCHES):
        flagged.clear()
        spent = []
        for request in islice(requests, arguments.requests // _STRETCHES):
            sizes.add(agent.predict(**request)["usage"]["input_tokens"])
            spent.append(agent.timings.total_ms)
            done += 1
        times = (f"{ms:,.1f}" for ms in np.percentile(spent, (50, 99, 100)))
        rows.append(
            [f"{done:,}", *times, str(len(flagged)), *(f"{n:,.0f}" for n in _memory_mib(agent.engine))]
        )
    print(
        f"{arguments.model}, {agent.engine}, {agent.dtype}, {hardware.describe(agent.device)}: no error in "
        f"{done:,} requests of {len(sizes):,} lengths, from {min(sizes)} to {max(sizes):,} tokens.\n"
    )
    header = [
        "requests",
        "P50, ms",
        "P99",
        "slowest",
        "seen compiling",
        "host, MiB",
        "MLX in use",
        "MLX spare",
    ]
    print(table(header, rows))


if __name__ == "__main__":
    main()
