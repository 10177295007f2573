"""Time this runtime beside its peers, in fresh processes that take turns, and print Markdown.

    python -m benchmarks.compare [MODEL ...] [--seconds S] [--official PYTHON] [--laya-mlx PYTHON] ...

MODEL is any checkpoint, or a stand-in of `stand_ins.py`. With a GPU the peers are the official package,
laya-mlx and, on NVIDIA, laya-cuda. Without one they are the official package and its ONNX path, as MLX's
CPU build is far too slow. `--beside PYTHON` times another version of laya-tui in place of the peers.
"""

import argparse
import hashlib
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.contenders import Contender, interpreter, nvidia_mib, table, write_bytecode
from benchmarks.drawn_snake import ms_per_move
from benchmarks.stand_ins import CACHE, checkpoint
from benchmarks.workloads import Request, workloads
from laya_runtime import engines, hardware

_OPTIMIZED = {"compile": True, "pad_to_multiple": 16, "cache_prompts": True, "batch_size": 64}
_DRAWS_SNAKE = ("ours", "other version", "laya-mlx")
_MOST_STARTS, _SECONDS_FOR_STARTS = 5, 6


def line_up(arguments: argparse.Namespace, folder: Path, placement: engines.Placement) -> list[Contender]:
    """Ours comes first, with its default settings."""
    if arguments.beside:
        return [Contender("ours"), Contender("other version", python=arguments.beside)]
    python = interpreter("laya", arguments.official)
    ours, official = [Contender("ours")], Contender("official", "laya", python)
    if placement.device == "cpu":
        options: dict[str, object] = {"backend": "onnx", "onnx_path": _exported(official, folder)}
        if hardware.cores() != os.cpu_count():
            options["onnx_threads"] = hardware.cores()
        return [*ours, official, Contender("official, ONNX", "laya", python, options)]

    if engines.obstacle(engines.Placement("mlx", "gpu", "float16")) is None:
        ours.append(Contender("ours, MLX", options=_OPTIMIZED | {"engine": "mlx"}))
        if arguments.quantize:
            ours.append(Contender("ours, MLX, 8-bit", options=_OPTIMIZED | {"quantize": 8}))
    peers = []
    if sys.platform != "darwin":
        peers.append(Contender("laya-cuda", "laya_cuda", interpreter("laya_cuda", arguments.laya_cuda)))
    python = interpreter("laya_mlx", arguments.laya_mlx)
    faster_on_nvidia = {"MLX_USE_CUDA_GRAPHS": "0"}
    return [*ours, *peers, Contender("laya-mlx", "laya_mlx", python, _OPTIMIZED, faster_on_nvidia), official]


def _exported(official: Contender, folder: Path) -> str:
    weights = (folder / "model.safetensors").resolve()
    key = hashlib.sha256(f"{weights} {weights.stat().st_mtime}".encode()).hexdigest()[:12]
    target = CACHE / f"onnx-{key}"
    if not target.is_dir():
        CACHE.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch, closing(official.start(folder)):
            Path(scratch, "export").mkdir()
            official.ask("export_onnx", f"{scratch}/export/laya.onnx")
            Path(scratch, "export").rename(target)
    return str(target / "laya.onnx")


def fill_kernel_caches(contenders: list[Contender], folder: Path, requests: list[Request]) -> None:
    def run_once(contender: Contender) -> None:
        with closing(contender.start(folder)):
            contender.ask("time", requests)

    with ThreadPoolExecutor() as pool:
        list(pool.map(run_once, (each for each in contenders if each.package != "laya")))


def timed_start(contender: Contender, folder: Path, request: Request) -> float:
    """Give the median seconds from launching the interpreter to an answer. The last one is left running."""
    _read_through(Path(contender.options.get("onnx_path", folder / "model.safetensors")).parent)
    seconds: list[float] = []
    while True:
        started = time.perf_counter()
        contender.start(folder).ask("time", [request])
        seconds.append(time.perf_counter() - started)
        if len(seconds) == _MOST_STARTS or sum(seconds) > _SECONDS_FOR_STARTS:
            return statistics.median(seconds)
        contender.close()


def take_turns(
    contenders: list[Contender], requests: list[Request], seconds: float, on_gpu: bool
) -> dict[str, list[list[float]]]:
    """Collect each contender's samples. The first round is a warm-up, unless a CPU has no time for more."""
    samples: dict[str, list[list[float]]] = defaultdict(list)
    coming = cycle(requests)

    def one_round() -> float:
        turn, started = list(islice(coming, 20 if on_gpu else 1)), time.perf_counter()
        for contender in contenders:
            time.sleep(0 if on_gpu else 0.1)  # until the last contender's threads have stopped spinning
            samples[contender.name] += contender.ask("time", turn)
        return time.perf_counter() - started

    if one_round() < seconds / 2 or on_gpu:
        samples.clear()
        deadline = time.perf_counter() + seconds
        while one_round() < deadline - time.perf_counter():
            pass
    return samples


def memory_mib(contender: Contender, on_gpu: bool) -> float:
    """On NVIDIA this ends the contender, to see how much of the card it gives back."""
    if not on_gpu or sys.platform == "darwin":
        return float(contender.ask("peak_mib"))
    before = nvidia_mib()
    contender.close()
    return before - nvidia_mib()


def compare(model: str, arguments: argparse.Namespace, placement: engines.Placement) -> None:
    folder, on_gpu, loads = checkpoint(model), placement.device == "gpu", workloads()
    contenders = line_up(arguments, folder, placement)
    summary: dict[str, list[float | None]] = defaultdict(list)
    spreads, stages, starts = [], [], []
    if on_gpu:
        _progress("Filling the kernel caches, which takes minutes the first time")
        fill_kernel_caches(contenders, folder, [requests[0] for requests in loads.values()])

    with ExitStack() as running:
        for contender in contenders:
            starts.append(timed_start(contender, folder, loads["one question"][0]))
            running.enter_context(closing(contender))
            _progress(f"{contender.name} starts in {_figure(starts[-1])} s")
        for name, requests in loads.items():
            samples = take_turns(contenders, requests, arguments.seconds, on_gpu)
            for who, taken in samples.items():
                spread = np.percentile([sample[0] for sample in taken], (50, 95, 99))
                summary[f"{name}, ms"].append(spread[0])
                spreads.append([name, who, str(len(taken)), *map(_figure, spread)])
            stages.append([name, *map(_figure, np.median(samples["ours"], axis=0)[1:])])
            _progress(f"{name} takes {', '.join(map(_figure, summary[f'{name}, ms']))} ms")
        summary["start to first answer, s"] += starts
        memory = "GPU memory" if on_gpu and sys.platform != "darwin" else "peak memory"
        summary[f"{memory}, MiB"] += [memory_mib(contender, on_gpu) for contender in contenders]

    if on_gpu:
        _progress("Playing Snake")
        seconds = min(10, arguments.seconds)
        summary["Snake with drawing, moves a second"] += [
            1e3 / ms_per_move(each, folder, seconds) if each.name in _DRAWS_SNAKE else None
            for each in contenders
        ]
    rows = [[label, *map(_figure, values)] for label, values in summary.items()]
    print(table([model, *(contender.name for contender in contenders)], rows))
    print(table(["workload", "runtime", "samples", "P50, ms", "P95", "P99"], spreads))
    print(table(["ours", "prepare, ms", "forward", "decode"], stages), flush=True)


def _progress(text: str) -> None:
    print(f"{time.strftime('%X')} {text}", file=sys.stderr)


def _figure(value: float | None) -> str:
    if value is None:
        return ""
    if value >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def _read_through(folder: Path) -> None:
    """Read the files once, so that every contender finds its weights in the page cache."""
    for path in filter(Path.is_file, folder.iterdir()):
        with path.open("rb") as file:
            while file.read(2**24):
                pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*", default=["multilingual-sized", "english-sized"], metavar="MODEL")
    parser.add_argument("--official", metavar="PYTHON", help="has laya 0.4.15; installed if left out")
    parser.add_argument("--laya-mlx", metavar="PYTHON", help="has laya-mlx 0.5.0; installed if left out")
    parser.add_argument("--laya-cuda", metavar="PYTHON", help="has laya-cuda 0.1.1, which needs Python 3.12")
    parser.add_argument("--beside", metavar="PYTHON", help="has another version of laya-tui")
    parser.add_argument("--seconds", type=float, default=30, help="for each workload (default 30)")
    parser.add_argument("--quantize", action="store_true", help="on a GPU, add MLX with 8-bit weights")
    arguments = parser.parse_args()

    write_bytecode(sys.executable)
    if arguments.beside:
        write_bytecode(arguments.beside)
    placement = engines.choose()
    print(
        f"{hardware.describe(placement.device)}; ours is {placement.engine}, {placement.dtype}.\n", flush=True
    )
    for model in arguments.models:
        compare(model, arguments, placement)


if __name__ == "__main__":
    main()
