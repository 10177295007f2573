"""Compile the kernels with NVRTC, which needs no GPU, and keep the result on disk."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs
from cuda.bindings import nvrtc

from laya_runtime.engines.cuda.tiling import HOPPER, HopperTile, Target, product_kernels
from laya_runtime.errors import InferenceError

_FILES = ("common.cu", "finish.cu", "product.cu", "attention.cu", "tokenwise.cu", "deliver.cu")
_OPTIONS = ("--std=c++17", "--ftz=true", "--device-as-default-execution-space")
_DIGEST_BYTES = hashlib.sha256().digest_size


def source(target: Target) -> str:
    kernels, parts = product_kernels(target), list(map(_read, _FILES))
    if widths := {each.tile.outputs for each in kernels if isinstance(each.tile, HopperTile)}:
        parts += [*map(_group_product, sorted(widths)), _read("hopper_product.cu")]
    for each in kernels:
        macro = "HOPPER_PRODUCT_KERNEL" if isinstance(each.tile, HopperTile) else "PRODUCT_KERNEL"
        parts.append(f"{macro}({each.name}, {', '.join(map(str, each.tile))}, {int(each.normed)})")
    return "\n".join(parts)


def _read(name: str) -> str:
    return (Path(__file__).with_name("kernels") / name).read_text("utf-8")


def _group_product(outputs: int) -> str:
    """Write the function that starts sums[64, outputs] += x[64, 16] * transposed weights[outputs, 16].

    The instruction names each of its registers, which no template of C++ can do.
    """
    *sums, x0, x1, x2, x3, weights = (f"%{number}" for number in range(outputs // 2 + 5))
    return f"""
__device__ inline void start_group_product(
    float (&sums)[{outputs // 8}][4], uint4 x, unsigned long long weights) {{
  asm volatile("wgmma.mma_async.sync.aligned.m64n{outputs}k16.f32.f16.f16 "
               "{{{", ".join(sums)}}}, {{{x0}, {x1}, {x2}, {x3}}}, {weights}, 1, 1, 1, 0;"
               : {", ".join(f"FOUR_SUMS(sums[{n}])" for n in range(outputs // 8))}
               : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w), "l"(weights));
}}"""


def version() -> tuple[int, int]:
    _, major, minor = nvrtc.nvrtcVersion()
    return major, minor


def architectures() -> list[int]:
    _, known = nvrtc.nvrtcGetSupportedArchs()
    return list(known)


def target_for(architecture: int) -> Target:
    """A card that is newer than NVRTC gets portable code for the latest one that NVRTC knows."""
    nearest = max(known for known in architectures() if known <= architecture)
    return Target(nearest, portable=nearest != architecture)


def cache_folder() -> Path:
    home = os.environ.get("LAYA_TUI_HOME") or platformdirs.user_cache_dir("laya-tui", appauthor=False)
    return Path(home, "kernels")


def machine_code(target: Target) -> bytes:
    """Give the kernels, from the cache if it has a sound copy.

    A file starts with the SHA-256 of the rest, because damaged machine code can crash the driver.
    """
    text = source(target)
    key = hashlib.sha256(repr((text, _OPTIONS, version())).encode()).hexdigest()[:16]
    path = cache_folder() / f"v1-{_name(target)}-{key}.bin"
    with suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(stored[_DIGEST_BYTES:]).digest() == stored[:_DIGEST_BYTES]:
            return stored[_DIGEST_BYTES:]
    code = _compile(text, target)
    with suppress(OSError):  # without a cache, every start is only slower
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            Path(scratch, path.name).write_bytes(hashlib.sha256(code).digest() + code)
            Path(scratch, path.name).replace(path)
    return code


def _name(target: Target) -> str:
    if target.portable:
        return f"compute_{target.architecture}"
    return "sm_90a" if target == HOPPER else f"sm_{target.architecture}"


def _compile(text: str, target: Target) -> bytes:
    options = f"--gpu-architecture={_name(target)}", *_OPTIONS
    _, program = nvrtc.nvrtcCreateProgram(text.encode(), b"laya.cu", 0, [], [])
    try:
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [option.encode() for option in options])
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
            nvrtc.nvrtcGetProgramLog(program, log)
            details = log.decode(errors="replace").strip("\0\n")
            raise InferenceError(f"NVRTC could not compile the kernels ({status.name}): {details}")
        if target.portable:
            nvrtc.nvrtcGetPTX(program, code := bytearray(nvrtc.nvrtcGetPTXSize(program)[1]))
        else:
            nvrtc.nvrtcGetCUBIN(program, code := bytearray(nvrtc.nvrtcGetCUBINSize(program)[1]))
        return bytes(code)
    finally:
        nvrtc.nvrtcDestroyProgram(program)
