"""Stand in for `driver.Gpu` with NumPy, so that plans and their memory are tested without a card.

Each function does what the kernel of its name is meant to do. Only a real card tests the kernels themselves.
"""

import threading
import weakref
from functools import partial
from itertools import combinations

import numpy as np

from laya_runtime.engines.cuda.driver import Card, Graph, Memory
from laya_runtime.engines.cuda.steps import Activation, Buffer
from laya_runtime.engines.cuda.tiling import HOPPER
from laya_runtime.engines.network import _act_features, gelu
from laya_runtime.errors import InferenceError
from laya_runtime.policy import softmax

H100 = Card("H100", architecture=90, processors=132, cuda_version=99)
_INDICES = ("starts", "stops", "indices", "reads")


class SimulatedGpu:
    def __init__(self, capacity=2**32):
        self.target, self.processors, self.capacity = HOPPER, H100.processors, capacity
        self.graphs, self.recorded = weakref.WeakSet(), []
        self._blocks, self._lock = weakref.WeakKeyDictionary(), threading.Lock()

    @property
    def used(self):
        return sum(memory.nbytes for memory in self._blocks)

    def turn(self):
        return self._lock

    def allocate(self, nbytes):
        if self.used + nbytes > self.capacity:
            raise InferenceError("The GPU is out of memory.")
        block = np.full(nbytes, 255, np.uint8)  # these bytes are NaN in every float type
        memory = Memory(block.ctypes.data, nbytes)
        self._blocks[memory] = block
        return memory

    pin = allocate

    def _bytes(self, address, nbytes):
        for memory, block in self._blocks.items():
            if memory.address <= address <= memory.address + memory.nbytes - nbytes:
                return block[address - memory.address :][:nbytes]
        raise AssertionError("A buffer lies outside all allocated memory.")

    def upload(self, address, values):
        self._bytes(address, values.nbytes)[:] = values.reshape(-1).view(np.uint8)

    def wait(self):
        pass

    def record(self, steps, addresses):
        self.recorded.append(steps)
        graph = Graph((steps, addresses))
        self.graphs.add(graph)
        return graph

    def replay(self, graph):
        steps, addresses = graph.handle
        for step in steps:
            self.launch(step, addresses)

    def launch(self, step, addresses):
        kernel, arguments = step[:2]
        arrays = {}
        for name, buffer in arguments._asdict().items():
            if isinstance(buffer, Buffer):
                assert addresses[buffer] % 16 == 0
                dtype = np.int32 if name in _INDICES else f"f{buffer.item_bytes}"
                arrays[name] = (
                    self._bytes(addresses[buffer], buffer.nbytes).view(dtype).reshape(-1, buffer.width)
                )
        assert not any(np.may_share_memory(*pair) for pair in combinations(arrays.values(), 2))
        with np.errstate(over="ignore", invalid="ignore"):
            _KERNELS[kernel if kernel in _KERNELS else kernel.rstrip("_0123456789")](
                arguments._replace(**arrays)
            )


def _wide(values):
    return 0 if values is None else values.astype(np.float32)


def _deviation(x, eps):
    return np.sqrt(x.var(1, keepdims=True) + eps)


def _store(values, *buffers):
    for buffer in buffers:
        if buffer is not None:
            buffer[:] = values


def _finish(p, sums):
    assert sums.shape == (p.tokens, p.outputs)
    v = sums + _wide(p.bias) + _wide(p.residual)
    if p.activation == Activation.GEGLU:
        v = gelu(v[:, ::2]) * v[:, 1::2]
    elif p.activation == Activation.SWIGLU:
        v = v[:, ::2] / (1 + np.exp(-v[:, ::2])) * v[:, 1::2]
    elif p.activation == Activation.GELU:
        v = gelu(v)
    elif p.activation == Activation.RELU:
        v = np.maximum(v, 0)
    elif p.activation == Activation.ROPE:
        pairs = v.view(np.complex64)[:, : p.outputs // 3]
        rates = 2 ** (-(np.arange(pairs.shape[1]) % (p.head // 2)) / (p.head // 2) * p.log2_rope_base)
        pairs *= np.exp(1j * (np.arange(p.tokens)[:, None] - p.starts) * rates)
    _store(v, p.out, p.residual)


def _fold(f):
    order = np.arange(f.stored_outputs)
    if f.activation.is_gate:
        order = order.reshape(2, -1).T.ravel()
    if f.activation == Activation.ROPE:
        turned = order[: 2 * f.outputs // 3]
        turned[:] = turned.reshape(-1, 2, f.head // 2).transpose(0, 2, 1).ravel()
    weight = _wide(f.stored_weight)[:, : f.inputs]
    bias = np.zeros((1, f.stored_outputs)) + _wide(f.stored_bias)
    if f.norm_shift is not None:
        bias += _wide(f.norm_shift) @ weight.T
    if f.norm_scale is not None:
        weight = weight * f.norm_scale
        weight -= weight.mean(1, keepdims=True)
    f.weight[:], f.bias[:] = 0, 0
    f.weight[: len(order)], f.bias[:, : len(order)] = weight[order], bias[:, order]


def _attention(head, a):
    q, k, v = _wide(a.qkv).reshape(a.tokens, 3, -1, head).transpose(1, 2, 0, 3)
    a.out[:] = 0
    for start, stop in np.unique(np.hstack([a.starts, a.stops]), axis=0):
        distances = abs(np.arange(start, stop)[:, None] - np.arange(start, stop))
        scores = np.where(
            distances <= a.window, q[:, start:stop] @ k[:, start:stop].transpose(0, 2, 1) / head**0.5, -np.inf
        )
        weights = np.exp(scores - scores.max(2, keepdims=True))
        mixed = _wide(weights.astype(np.float16)) @ v[:, start:stop] / weights.sum(2, keepdims=True)
        a.out[start:stop] = mixed.transpose(1, 0, 2).reshape(-1, a.width)


def _norm(n):
    x = _wide(n.x)
    normed = (x - x.mean(1, keepdims=True)) / _deviation(x, n.eps)
    _store(normed if n.scale is None else normed * n.scale, n.out, n.exact_out)


def _gather(g):
    _store(_wide(g.table[g.indices[:, 0]]) + _wide(g.addend), g.out, g.exact_out)


def _deliver(d):
    tokens, logits = d.reads[:, 0], _wide(d.scores[:, 0])
    starts, d.out[:, 0] = d.starts[tokens, 0], logits
    for read in np.flatnonzero(tokens == starts):
        row = logits[(starts == tokens[read]) & (tokens != starts)].tolist()
        units = gelu(d.partial[read] + _wide(d.first_weight[:, -4:]) @ _act_features(softmax(row)))
        d.out[read] = softmax((d.second_weight @ units + d.second_bias[0]).tolist())[0]


def _pool(p):
    for row, first in enumerate(p.reads[:, 0]):
        p.out[row] = p.x[first : first + 1 if p.stops is None else p.stops[first, 0]].mean(0)


_KERNELS = {
    "product": lambda p: _finish(p, _wide(p.x) @ _wide(p.weight).T),
    "normed_product": lambda p: _finish(p, _wide(p.x) @ _wide(p.weight).T / _deviation(_wide(p.x), p.eps)),
    "fold": _fold,
    "attention_32": partial(_attention, 32),
    "attention_64": partial(_attention, 64),
    "norm_tokens": _norm,
    "gather": _gather,
    "deliver": _deliver,
    "pool": _pool,
}
