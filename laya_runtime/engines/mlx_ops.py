"""The network's operations on MLX, for one pack."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import mlx.core as mx

from laya_runtime.checkpoints.weights import Tensor, Weights

EIGHT_BITS = 64, 8  # values to a scale, bits to a value
_NO_WINDOW = -1


def quantizable(name: str, tensor: Tensor) -> bool:
    """Only the matrices of the layers are quantized. Norms, the scorer and the act head stay in float."""
    in_layers = name.startswith(("encoder.", "head."))
    return in_layers and len(tensor.shape) == 2 and tensor.shape[1] % EIGHT_BITS[0] == 0


def hold(parameters: Weights, dtype: mx.Dtype, quantize: bool) -> tuple[dict[str, mx.array], int]:
    """Put the parameters on the device, with what a pass would otherwise make anew, and count their bytes."""
    held: dict[str, mx.array] = {}
    size = 0
    for full_name, tensor in parameters.items():
        name, kind = full_name.rsplit(".", 1)
        values = mx.array(tensor.read()).astype(dtype)
        made = {kind: values}
        if quantize and quantizable(full_name, tensor):
            made = dict(zip(("bytes", "scales", "offsets"), mx.quantize(values, *EIGHT_BITS), strict=True))
        size += sum(array.nbytes for array in made.values())
        if "weight" in made:
            made |= {"transposed": values.T, "zeros": mx.zeros(len(values), dtype)}
        mx.eval(made)
        held |= {f"{name}.{part}": array for part, array in made.items()}
    return held, size


def _gelu(x: mx.array) -> mx.array:
    # `mlx.nn.gelu` is always compiled, which on a CPU needs a C++ compiler.
    return 0.5 * x * (1 + mx.erf(x * math.sqrt(0.5)))


def _gelu_gate(value: mx.array, gate: mx.array) -> mx.array:
    return _gelu(value) * gate


def _silu_gate(value: mx.array, gate: mx.array) -> mx.array:
    return value * mx.sigmoid(value) * gate


def _fused(gate: Callable[[mx.array, mx.array], mx.array]) -> Callable[[mx.array, mx.array], mx.array]:
    """Make it one kernel. Within that, float32 costs no time, and spares a rounding after every step."""
    return mx.compile(
        lambda a, b: gate(a.astype(mx.float32), b.astype(mx.float32)).astype(a.dtype), shapeless=True
    )


_GATES = {"gelu": _gelu_gate, "silu": _silu_gate}
_FUSED_GATES = {name: _fused(gate) for name, gate in _GATES.items()}


@dataclass
class MlxOps:
    held: dict[str, mx.array]
    starts: mx.array
    stops: mx.array
    on_gpu: bool
    activation: str
    _masks: dict[int | None, mx.array] = field(default_factory=dict)

    def linear(self, x: mx.array, name: str, residual: mx.array | None = None) -> mx.array:
        addend = self.held.get(f"{name}.bias")
        if residual is not None:
            addend = residual if addend is None else residual + addend
        if f"{name}.weight" in self.held:
            weight = self.held[f"{name}.transposed"]
            return x @ weight if addend is None else mx.addmm(addend, x, weight)
        values, scales, offsets = (self.held[f"{name}.{part}"] for part in ("bytes", "scales", "offsets"))
        product = mx.quantized_matmul(x, values, scales, offsets, True, *EIGHT_BITS)
        return product if addend is None else product + addend

    def norm(self, x: mx.array, name: str, eps: float) -> mx.array:
        # Given no bias, MLX makes a zero on the host, which a CUDA kernel then reads across the bus.
        bias = self.held.get(f"{name}.bias", self.held[f"{name}.zeros"])
        return mx.fast.layer_norm(x, self.held[f"{name}.weight"], bias, eps)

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

    def geglu(self, x: mx.array, name: str) -> mx.array:
        value, gate = mx.split(self.linear(x, name), 2, axis=-1)
        return (_FUSED_GATES if self.on_gpu else _GATES)[self.activation](value, gate)

    def attention(self, qkv: mx.array, heads: int, rope_base: float | None, window: int | None) -> mx.array:
        tokens = len(qkv)
        qk, v = mx.split(qkv.reshape(1, tokens, 3 * heads, -1).transpose(0, 2, 1, 3), [2 * heads], axis=1)
        size = v.shape[-1]
        if rope_base:  # attention sees only distances, so positions may run on across the rows
            qk = mx.fast.rope(qk, size, traditional=False, base=rope_base, scale=1.0, offset=0)
        q, k = mx.split(qk, 2, axis=1)
        if window is not None and window + 1 >= tokens:
            window = None
        if self.on_gpu and mx.metal.is_available():
            # Metal skips the blocks beyond `window_size`, and none for a mask. It counts the token itself.
            mask, window_size = self._mask(None, mx.bool_), _NO_WINDOW if window is None else window + 1
        else:
            # On NVIDIA `window_size` turns the fused kernel off, and each layer would convert a boolean mask.
            mask, window_size = self._mask(window, q.dtype), _NO_WINDOW
        mixed = mx.fast.scaled_dot_product_attention(
            q, k, v, scale=size**-0.5, mask=mask, window_size=window_size
        )
        return mixed.transpose(0, 2, 1, 3).reshape(tokens, -1)

    def _mask(self, window: int | None, dtype: mx.Dtype) -> mx.array:
        """Say which tokens each one sees: as booleans, or in a float type as an addend for the scores."""
        if window not in self._masks:
            keys = mx.arange(len(self.starts))
            queries = keys[:, None]
            seen = (self.starts[:, None] <= keys) & (keys < self.stops[:, None])
            if window is not None:
                seen &= mx.abs(queries - keys) <= window
            seen |= queries == keys  # as a filler token may have nothing else within its window
            self._masks[window] = seen if dtype == mx.bool_ else mx.log(seen.astype(dtype))
        return self._masks[window]
