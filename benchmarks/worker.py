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


class Worker:
    def load(self, package: str, model: str, options: dict[str, Any]) -> None:
        self.package = package
        self.agent = __import__(package).load(model, **options)

    def full_precision(self) -> None:
        """The official package has no argument for it."""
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
        """For each request, milliseconds end to end, and then by stage where the package tells."""
        samples = []
        for request in requests:
            started = time.perf_counter()
            self.agent.predict(**request)
            samples.append([1e3 * (time.perf_counter() - started)])
            if self.package == "laya_runtime":
                samples[-1] += vars(self.agent.timings).values()
        return samples

    def peak_mib(self, on_gpu: bool) -> float:
        """The process's resident memory, or what the framework has allocated on the GPU."""
        if on_gpu and self.package != "laya":
            return float(sys.modules["mlx.core"].get_peak_memory() / 2**20)
        if on_gpu and sys.platform != "darwin":
            return float(sys.modules["torch"].cuda.max_memory_allocated() / 2**20)
        if sys.platform == "linux":  # where getrusage would count the parent's peak too
            return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 2**10
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20

    def kernels(self, request: Request) -> int:
        """Count a request's CUDA kernels. PyTorch's profiler sees MLX's as well."""
        from torch import profiler  # type: ignore[import-not-found]

        with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]) as profile:
            self.agent.predict(**request)
        return sum(e.device_type.name == "CUDA" and not e.name.startswith("Mem") for e in profile.events())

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
