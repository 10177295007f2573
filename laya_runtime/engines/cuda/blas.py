"""Matrix products by cuBLAS, where it is installed. It is three times the size of all else that we need."""

from collections.abc import Mapping
from ctypes import CDLL, byref, c_float, c_size_t, c_void_p

from cuda.pathfinder import load_nvidia_dynamic_lib

from laya_runtime.engines.cuda.steps import BlasProduct, Buffer
from laya_runtime.errors import InferenceError

WORKSPACE_BYTES = 32 * 2**20
# The values of cuBLAS's enumerations.
_AS_IT_IS, _TRANSPOSED, _SUMS_IN_FLOAT32, _ANY_ALGORITHM = 0, 1, 68, -1
_FLOAT32, _FLOAT16 = 0, 2
_NO_SUMS_IN_FLOAT16 = 16


class Blas:
    """Making one raises RuntimeError or OSError if cuBLAS is missing or does not suit the driver."""

    def __init__(self, stream: int) -> None:
        self._library = CDLL(load_nvidia_dynamic_lib("cublas").abs_path)
        self._handle = c_void_p()
        _check(self._library.cublasCreate_v2(byref(self._handle)))
        _check(self._library.cublasSetStream_v2(self._handle, c_void_p(stream)))
        _check(self._library.cublasSetMathMode(self._handle, _NO_SUMS_IN_FLOAT16))

    def work_in(self, address: int) -> None:
        """Without a workspace of ours, cuBLAS would allocate one in every graph."""
        _check(
            self._library.cublasSetWorkspace_v2(self._handle, c_void_p(address), c_size_t(WORKSPACE_BYTES))
        )

    def multiply(self, step: BlasProduct, addresses: Mapping[Buffer, int]) -> None:
        """cuBLAS reads matrices by column, so it is asked for the transposed product."""

        def matrix(buffer: Buffer) -> tuple[c_void_p, int, int]:
            return c_void_p(addresses[buffer]), _FLOAT16 if buffer.item_bytes == 2 else _FLOAT32, buffer.width

        sizes = step.out.width, step.out.height, step.x.width
        product = byref(c_float(1)), *matrix(step.weight), *matrix(step.x)
        added_to = byref(c_float(1 if step.adds else 0)), *matrix(step.out)
        _check(
            self._library.cublasGemmEx(
                self._handle,
                _TRANSPOSED,
                _AS_IT_IS,
                *sizes,
                *product,
                *added_to,
                _SUMS_IN_FLOAT32,
                _ANY_ALGORITHM,
            )
        )


def _check(status: int) -> None:
    if status:
        raise InferenceError(f"cuBLAS failed with status {status}. The GPU may be out of memory.")
