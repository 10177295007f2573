"""One implementation of Laya in a process of its own, driven by `contenders.py` over JSON lines.

It runs under the peers' interpreters too, so it imports a package only when asked for it.
"""

import json
import os
import re
import sys
import time
from pathlib import Path
from typing import Any

Request = dict[str, Any]


def run_as(architecture: int) -> None:
    """Give our cuda engine an older card's kernels, such as 75 for Turing's, as portable code."""
    from laya_runtime.engines.cuda import compiler

    compiler.architectures = lambda: [architecture]


def keep_onnx_runtime_to(threads: int) -> None:
    """The official package sets no limit, and ONNX Runtime then takes every core, even under `taskset`."""
    import onnxruntime

    class Limited(onnxruntime.SessionOptions):
        def __init__(self) -> None:
            super().__init__()
            self.intra_op_num_threads = threads

    onnxruntime.SessionOptions = Limited


class Worker:
    def load(self, package: str, model: str, options: dict[str, Any]) -> None:
        self.package = package
        if architecture := options.pop("architecture", None):
            run_as(architecture)
        if threads := options.pop("onnx_threads", None):
            keep_onnx_runtime_to(threads)
        module = __import__(package)
        self.agent = module.Engine(model) if package == "laya_cuda" else module.load(model, **options)

    def load_embedder(self, package: str, model: str, options: dict[str, Any]) -> None:
        self.package = package
        if package == "laya_runtime":
            from laya_runtime.learning.embedder import Embedder

            self.embedder = Embedder(model, **options)
        else:
            self.embedder = __import__(package).SentenceTransformer(model, **options)

    def _vectors(self, texts: list[str], batch_size: int | None) -> Any:
        if self.package == "laya_runtime":
            return self.embedder.embed(texts)
        return self.embedder.encode(texts, batch_size=batch_size, normalize_embeddings=True)

    def embed(self, texts: list[str]) -> list[list[float]]:
        return self._vectors(texts, batch_size=1).tolist()

    def time_embedding(self, texts: list[str], batch_size: int | None) -> float:
        started = time.perf_counter()
        self._vectors(texts, batch_size)
        return 1e3 * (time.perf_counter() - started)

    def full_precision(self) -> None:
        """Turn off the official package's mixed precision, for which it has no argument."""
        self.agent.amp_enabled = False

    def answer(self, request: Request) -> dict[str, Any]:
        state, questions = request["state"], request["questions"]
        limits = {key: request[key] for key in ("max_len", "head_max_len") if key in request}
        if self.package == "laya_runtime":
            rows = [(row.ids, row.markers) for row in self.agent.prepare(state, questions, **limits)]
        else:
            internal = {id: self.agent._to_internal(question) for id, question in questions.items()}
            items = self.agent._encode_state(state, list(questions), internal, **limits)
            rows = [(item["ids"], item["markers"]) for item in items]
        return {"rows": rows, "result": self.agent.predict(**request)}

    def time(self, requests: list[Request]) -> list[list[float]]:
        """Give, for each request, the milliseconds end to end, and then by stage where the package tells."""
        samples = []
        for request in requests:
            started = time.perf_counter()
            self.agent.predict(**request)
            samples.append([1e3 * (time.perf_counter() - started)])
            if self.package == "laya_runtime":
                samples[-1] += vars(self.agent.timings).values()
        return samples

    def time_batch(self, states: list[Any], questions: dict[str, Any]) -> list[float]:
        """Give the milliseconds by stage. Only this runtime is asked."""
        self.agent.predict_batch(states, questions)
        return list(vars(self.agent.timings).values())

    def peak_mib(self) -> float:
        """Give the process's peak resident memory and, on a Mac, add what MLX held for the GPU."""
        if sys.platform == "linux":  # where getrusage would count the parent's peak too
            return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 2**10
        import resource

        on_gpu = sys.modules["mlx.core"].get_peak_memory() if "mlx.core" in sys.modules else 0
        return float(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss + on_gpu) / 2**20

    def export_onnx(self, path: str) -> None:
        """The official package runs an exported graph, but its wheel has no exporter."""
        import torch

        rows, tokens, markers = (torch.export.Dim.DYNAMIC,) * 3
        inputs = {
            "input_ids": (torch.ones(3, 160, dtype=torch.long), {0: rows, 1: tokens}),
            "attention_mask": (torch.ones(3, 160, dtype=torch.long), {0: rows, 1: tokens}),
            "marker_pos": (torch.ones(3, 4, dtype=torch.long), {0: rows, 1: markers}),
            "marker_mask": (torch.ones(3, 4, dtype=torch.bool), {0: rows, 1: markers}),
            "qtype": (torch.zeros(3, dtype=torch.long), {0: rows}),
        }
        examples, dynamic = zip(*inputs.values(), strict=True)
        names = {"input_names": list(inputs), "output_names": ["logits", "act_logits"]}
        torch.onnx.export(self.agent.model, examples, path, dynamic_shapes=dynamic, verbose=False, **names)


if __name__ == "__main__":
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever the packages print stays out of the replies
    worker = Worker()
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(worker, method)(*arguments)), file=replies, flush=True)
