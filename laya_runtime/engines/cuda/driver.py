"""The few calls to NVIDIA's driver that the engine needs. Memory and graphs are freed with their objects."""

import ctypes
import os
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
from cuda.bindings import driver as cu

from laya_runtime.checkpoints.weights import Array
from laya_runtime.engines import check_process
from laya_runtime.engines.cuda import compiler
from laya_runtime.engines.cuda.steps import Axis, Buffer, Launch
from laya_runtime.errors import InferenceError

_FIRST_TO_OVERLAP_KERNELS = 90
_TENSOR_MAP_BYTES, _TENSOR_MAP_ALIGNMENT = 128, 64
_NO_CARD = cu.CUresult.CUDA_ERROR_NO_DEVICE, cu.CUresult.CUDA_ERROR_STUB_LIBRARY
_EXPLANATIONS = {
    cu.CUresult.CUDA_ERROR_OUT_OF_MEMORY: "The GPU is out of memory. Close other programs that use it.",
    cu.CUresult.CUDA_ERROR_DEVICE_UNAVAILABLE: "The GPU is busy: another program has it to itself.",
    cu.CUresult.CUDA_ERROR_SYSTEM_DRIVER_MISMATCH: (
        "The NVIDIA driver's library does not match its kernel module. After an update, restart the machine."
    ),
}


def _checked(result: tuple[Any, ...]) -> Any:
    """Every call returns a status, and then the value that it made, if any."""
    status = result[0]
    if status == cu.CUresult.CUDA_SUCCESS:
        return result[-1]
    raise InferenceError(_EXPLANATIONS.get(status, f"The NVIDIA driver reported {status.name}."))


@dataclass(frozen=True)
class Card:
    name: str
    architecture: int
    """For example 90, for compute capability 9.0."""
    processors: int
    cuda_version: int
    """The newest major version that its driver runs."""


@cache
def find_card() -> Card | None:
    """Describe the first card, if there is one. A driver that cannot start raises InferenceError."""
    try:
        started = cu.cuInit(0)
    except (RuntimeError, OSError):  # no driver is installed
        return None
    if started[0] in _NO_CARD:
        return None
    _checked(started)
    device, attributes = _checked(cu.cuDeviceGet(0)), cu.CUdevice_attribute
    major, minor, processors = (
        _checked(cu.cuDeviceGetAttribute(attribute, device))
        for attribute in (
            attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
            attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
            attributes.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
        )
    )
    name = _checked(cu.cuDeviceGetName(256, device)).partition(b"\0")[0].decode()
    version = _checked(cu.cuDriverGetVersion())
    return Card(name, 10 * major + minor, processors, version // 1000)


@dataclass(frozen=True, eq=False)
class Memory:
    address: int
    nbytes: int

    @cached_property
    def bytes(self) -> Array:
        """A view of pinned memory, which is valid only while this object lives."""
        return np.ctypeslib.as_array((ctypes.c_uint8 * self.nbytes).from_address(self.address))


@dataclass(frozen=True, eq=False)
class Graph:
    handle: Any


class Gpu:
    """One stream of work on the card. Call its methods within `turn`."""

    def __init__(self, card: Card) -> None:
        self.target, self.processors = compiler.target_for(card.architecture), card.processors
        self._overlaps = self.target.architecture >= _FIRST_TO_OVERLAP_KERNELS
        self._lock, self._process = threading.Lock(), os.getpid()
        self._functions: dict[str, Any] = {}
        self._context = _checked(cu.cuDevicePrimaryCtxRetain(_checked(cu.cuDeviceGet(0))))
        with self.turn():
            self._stream = _checked(cu.cuStreamCreate(cu.CUstream_flags.CU_STREAM_NON_BLOCKING))
            self._module = _checked(cu.cuModuleLoadData(compiler.machine_code(self.target)))

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Have the stream to oneself. Any CUDA context that the thread had is put back afterwards."""
        check_process("cuda", self._process)
        with self._lock:
            _checked(cu.cuCtxPushCurrent(self._context))
            try:
                yield
            finally:
                cu.cuCtxPopCurrent()

    def _release(self, free: Callable[[Any], Any], handle: Any) -> None:
        # This takes no turn, because the garbage collector may call it in the middle of one.
        cu.cuCtxPushCurrent(self._context)
        free(handle)
        cu.cuCtxPopCurrent()

    def _free_with(self, owner: object, free: Callable[[Any], Any], handle: Any) -> None:
        # At exit another thread may still be in a pass, and the driver frees everything anyway.
        weakref.finalize(owner, self._release, free, handle).atexit = False

    def allocate(self, nbytes: int) -> Memory:
        memory = Memory(int(_checked(cu.cuMemAlloc(nbytes))), nbytes)
        self._free_with(memory, cu.cuMemFree, memory.address)
        return memory

    def pin(self, nbytes: int) -> Memory:
        """Allocate memory of the host that kernels can reach at the same address."""
        memory = Memory(int(_checked(cu.cuMemHostAlloc(nbytes, cu.CU_MEMHOSTALLOC_DEVICEMAP))), nbytes)
        self._free_with(memory, cu.cuMemFreeHost, memory.address)
        return memory

    def upload(self, address: int, values: Array) -> None:
        """Copy a contiguous array in stream order. Unless it is pinned, it may be dropped at once."""
        _checked(cu.cuMemcpyHtoDAsync(address, values.ctypes.data, values.nbytes, self._stream))

    def wait(self) -> None:
        _checked(cu.cuStreamSynchronize(self._stream))

    def launch(self, step: Launch, addresses: Mapping[Buffer, int], overlap: bool = False) -> None:
        config = cu.CUlaunchConfig()
        config.gridDimX, config.gridDimY, config.gridDimZ = *step.blocks, 1
        config.blockDimX, config.blockDimY, config.blockDimZ = step.threads, 1, 1
        config.sharedMemBytes, config.hStream = step.shared_bytes, self._stream
        if overlap:
            config.attrs, config.numAttrs = [_overlap_attribute()], 1
        arguments = ctypes.create_string_buffer(step.packed(addresses))
        maps = [_tensor_map(addresses[buffer], axes) for buffer, axes in step.maps]
        pointers = (ctypes.c_void_p * 3)(ctypes.addressof(arguments), *(each.ctypes.data for each in maps))
        _checked(cu.cuLaunchKernelEx(config, self._function(step), ctypes.addressof(pointers), 0))

    def _function(self, step: Launch) -> Any:
        if step.kernel not in self._functions:
            function = _checked(cu.cuModuleGetFunction(self._module, step.kernel.encode()))
            limit = cu.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            _checked(cu.cuFuncSetAttribute(function, limit, step.shared_bytes))
            self._functions[step.kernel] = function
        return self._functions[step.kernel]

    def record(self, steps: Sequence[Launch], addresses: Mapping[Buffer, int]) -> Graph:
        _checked(cu.cuStreamBeginCapture(self._stream, cu.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED))
        try:
            for number, step in enumerate(steps):
                self.launch(step, addresses, overlap=self._overlaps and number > 0)
        finally:
            ended = cu.cuStreamEndCapture(self._stream)
        recording = _checked(ended)
        try:
            graph = Graph(_checked(cu.cuGraphInstantiate(recording, 0)))
        finally:
            cu.cuGraphDestroy(recording)
        self._free_with(graph, cu.cuGraphExecDestroy, graph.handle)
        return graph

    def replay(self, graph: Graph) -> None:
        _checked(cu.cuGraphLaunch(graph.handle, self._stream))


@cache
def shared_gpu(card: Card) -> Gpu:
    """All engines of a process share the kernels and the stream."""
    return Gpu(card)


@lru_cache(4096)
def _tensor_map(address: int, axes: tuple[Axis, ...]) -> Array:
    """The driver is called directly, because it asks for an alignment that the bindings' own struct lacks."""
    spare = np.zeros(_TENSOR_MAP_BYTES + _TENSOR_MAP_ALIGNMENT, np.uint8)
    encoded = spare[-spare.ctypes.data % _TENSOR_MAP_ALIGNMENT :]
    sizes, strides, copied = zip(*axes, strict=True)
    longs, ints = ctypes.c_uint64 * len(axes), ctypes.c_uint32 * len(axes)
    status = _encode_tensor_map()(
        ctypes.c_void_p(encoded.ctypes.data),
        int(cu.CUtensorMapDataType.CU_TENSOR_MAP_DATA_TYPE_FLOAT16),
        len(axes),
        ctypes.c_void_p(address),
        longs(*sizes),
        longs(*(2 * stride for stride in strides[1:])),
        ints(*copied),
        ints(*[1] * len(axes)),
        int(cu.CUtensorMapInterleave.CU_TENSOR_MAP_INTERLEAVE_NONE),
        int(cu.CUtensorMapSwizzle.CU_TENSOR_MAP_SWIZZLE_128B),
        int(cu.CUtensorMapL2promotion.CU_TENSOR_MAP_L2_PROMOTION_L2_256B),
        int(cu.CUtensorMapFloatOOBfill.CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
    )
    _checked((cu.CUresult(status),))
    return encoded


@cache
def _encode_tensor_map() -> Any:
    status, address, _ = cu.cuGetProcAddress(b"cuTensorMapEncodeTiled", 12000, 0)
    return ctypes.CFUNCTYPE(ctypes.c_int)(int(_checked((status, address))))


@cache
def _overlap_attribute() -> Any:
    """It lets a kernel start early: see `await_previous_kernel` in `kernels/common.cu`."""
    attribute = cu.CUlaunchAttribute()
    attribute.id = cu.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION
    attribute.value.programmaticStreamSerializationAllowed = 1
    return attribute
