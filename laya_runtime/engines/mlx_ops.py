"""The network's operations on MLX, for one pack."""

import math
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import mlx.core as mx

from laya_runtime.config import Config

QUANTIZED_GROUP = 64


def _gelu(x: mx.array) -> mx.array:
    # `mlx.nn.gelu` is always compiled, which on a CPU needs a C++ compiler.
    return 0.5 * x * (1 + mx.erf(x * math.sqrt(0.5)))


def _gate(value: mx.array, gate: mx.array) -> mx.array:
    return _gelu(value) * gate


_fused_gate = mx.compile(_gate, shapeless=True)


@dataclass
class MlxOps:
    held: dict[str, mx.array]
    starts: mx.array
    stops: mx.array
    on_gpu: bool
    _masks: dict[int | None, mx.array] = field(default_factory=dict)

    def linear(self, x: mx.array, name: str, residual: mx.array | None = None) -> mx.array:
        weight, addend = self.held[f"{name}.weight"], self.held.get(f"{name}.bias")
        if residual is not None:
            addend = residual if addend is None else residual + addend
        if weight.dtype != mx.uint32:
            return x @ weight.T if addend is None else mx.addmm(addend, x, weight.T)
        scales, offsets = self.held[f"{name}.weight.scales"], self.held[f"{name}.weight.offsets"]
        product = mx.quantized_matmul(x, weight, scales, offsets, group_size=QUANTIZED_GROUP, bits=8)
        return product if addend is None else product + addend

    def norm(self, x: mx.array, name: str, eps: float) -> mx.array:
        return mx.fast.layer_norm(x, self.held[f"{name}.weight"], self.held.get(f"{name}.bias"), eps)

    def add_embedding(self, x: mx.array, name: str, ids: mx.array) -> mx.array:
        return x + self.held[f"{name}.weight"][ids]

    def gather(self, x: mx.array, indices: mx.array) -> mx.array:
        return x[indices]

    def pad(self, x: mx.array, columns: int) -> mx.array:
        return mx.pad(x, [(0, 0), (0, columns)])

    def gelu(self, x: mx.array) -> mx.array:
        return _gelu(x)

    def relu(self, x: mx.array) -> mx.array:
        return mx.maximum(x, 0)

    def geglu(self, x: mx.array) -> mx.array:
        gated: mx.array = (_fused_gate if self.on_gpu else _gate)(*mx.split(x, 2, axis=-1))
        return gated

    def attention(self, qkv: mx.array, heads: int, rope_base: float | None, window: int | None) -> mx.array:
        tokens = len(qkv)
        qk, v = mx.split(qkv.reshape(1, tokens, 3 * heads, -1).transpose(0, 2, 1, 3), [2 * heads], axis=1)
        size = v.shape[-1]
        if rope_base:  # attention sees only distances, so positions may run on across the rows
            qk = mx.fast.rope(qk, size, traditional=False, base=rope_base, scale=1.0, offset=0)
        q, k = mx.split(qk, 2, axis=1)
        if window not in self._masks:
            places = mx.arange(tokens)
            seen = (self.starts[:, None] <= places) & (places < self.stops[:, None])
            self._masks[window] = seen if window is None else seen & (abs(places[:, None] - places) <= window)
        mixed = mx.fast.scaled_dot_product_attention(q, k, v, scale=size**-0.5, mask=self._masks[window])
        return mixed.transpose(0, 2, 1, 3).reshape(tokens, -1)


class CudaOps(MlxOps):
    """On NVIDIA, time goes to launching kernels, and cuDNN plans its attention anew for every length."""

    @staticmethod
    def suits(config: Config, dtype: mx.Dtype) -> bool:
        return (
            mx.cuda.is_available()
            and int(str(mx.device_info(mx.gpu)["architecture"]).removeprefix("sm_")) >= 80
            and dtype.size == 2
            and config.hidden == 64 * config.heads
        )

    def attention(self, qkv: mx.array, heads: int, rope_base: float | None, window: int | None) -> mx.array:
        mixed: list[mx.array] = _attention_kernel("f16" if qkv.dtype == mx.float16 else "bf16")(
            inputs=[qkv, self.starts, self.stops, _layer(rope_base, window)],
            output_shapes=[(len(qkv), 64 * heads)],
            output_dtypes=[qkv.dtype],
            grid=(32 * math.ceil(len(qkv) / 16), heads, 1),
            threadgroup=(32, 1, 1),
        )
        return mixed[0]


@cache
def _attention_kernel(format: str) -> Any:
    return mx.fast.cuda_kernel(
        f"laya_attention_{format}",
        ["qkv", "starts", "stops", "layer"],
        ["out"],
        "attend(qkv, starts, stops, layer, out, qkv_shape[0]);",
        header=f'#define FORMAT "{format}"\n{Path(__file__).with_name("attention.cu").read_text()}',
    )


@cache
def _layer(rope_base: float | None, window: int | None) -> mx.array:
    rates = [rope_base ** (-n / 32) if rope_base else 0.0 for n in range(32)]
    return mx.array([*rates, 2**24 if window is None else window])
