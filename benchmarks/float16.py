"""Hold float16 to float32 on real ModernBERT weights, whose activations are far larger than a stand-in's.

    python -m benchmarks.float16 {mlx,cuda} [MODEL]

It needs no GPU. The cuda engine's plan runs on the tests' simulated card. MLX runs on the CPU, with its slow
16-bit products done by NumPy as a GPU does them: summed in float32, and then rounded.
"""

import argparse
from typing import Any
from unittest.mock import patch

import numpy as np

import laya_runtime as laya
from benchmarks.stand_ins import checkpoint
from laya_runtime import checkup


def on_mlx(model: str, peaks: list[float]) -> laya.Agent:
    import mlx.core as mx

    from laya_runtime.engines.mlx_ops import MlxOps

    def linear(ops: MlxOps, x: mx.array, name: str, residual: mx.array | None = None) -> mx.array:
        sums = np.array(x, np.float32) @ np.array(ops.held[f"{name}.weight"], np.float32).T
        for addend in (ops.held.get(f"{name}.bias"), residual):
            if addend is not None:
                sums += np.array(addend, np.float32)
        peaks.append(np.abs(sums).max())
        return mx.array(sums).astype(x.dtype)

    patch.object(MlxOps, "linear", linear).start()
    return laya.load(checkpoint(model), engine="mlx", device="cpu", dtype="float16", pad_to_multiple=16)


def on_cuda(model: str, peaks: list[float]) -> laya.Agent:
    from laya_runtime.engines.cuda import driver
    from tests.runtime import simulated_gpu

    finish = simulated_gpu._finish

    def finish_and_measure(product: Any, sums: np.ndarray) -> None:
        finish(product, sums)
        peaks.append(np.abs(product.out.astype(np.float32)).max())

    patch.object(simulated_gpu, "_finish", finish_and_measure).start()
    patch.object(driver, "find_card", lambda: simulated_gpu.H100).start()
    patch.object(driver, "shared_gpu", lambda card: simulated_gpu.SimulatedGpu()).start()
    return laya.load(checkpoint(model), engine="cuda")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("engine", choices=["mlx", "cuda"])
    parser.add_argument("model", nargs="?", default="modernbert-large")
    arguments = parser.parse_args()

    peaks: list[float] = []
    agent = (on_mlx if arguments.engine == "mlx" else on_cuda)(arguments.model, peaks)
    compared = list(checkup.compare(agent))
    same, asked = sum(each.same_answers for each in compared), sum(each.questions for each in compared)
    largest = max(each.largest_difference for each in compared)
    print(
        f"{arguments.model}, {agent.engine} in float16: {same} of {asked} answers are the same, and the "
        f"largest difference is {largest:.4f}. Activations reach {max(peaks):,.0f} of a possible 65,504."
    )
    raise SystemExit(0 if largest <= checkup.tolerance(agent) else 1)


if __name__ == "__main__":
    main()
