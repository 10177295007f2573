"""Choose an engine for this machine. Each supplies the operations that `network.forward` is written in."""

import importlib
import importlib.util
import os
import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar, cast

from laya_runtime.errors import InferenceError, InputError

if TYPE_CHECKING:
    from laya_runtime.checkpoints.config import Config, EmbedderConfig, EncoderConfig
    from laya_runtime.checkpoints.weights import Array, Weights
    from laya_runtime.tokens.packing import Pack

T = TypeVar("T")


@dataclass(frozen=True)
class Placement:
    """The engine that runs a checkpoint, on "cpu" or "gpu", and the type that it computes in."""

    engine: str
    device: str
    dtype: str


@dataclass(frozen=True)
class Tuning:
    compile: bool = False
    pad_to_multiple: int | None = None
    quantize: bool = False
    threads: int | None = None


@dataclass(frozen=True)
class Obstacle:
    """Why an engine cannot run as asked, and the way out."""

    reason: str
    wastes_gpu: bool = False
    """The machine has a GPU, so its owner should be told before the CPU takes over."""


class Engine(Protocol):
    pack_tokens: int
    """The most tokens in one pack, unless a single row is longer."""
    weight_bytes: int
    compiling: bool

    def run(self, packs: "Iterable[Pack]") -> Iterator[list[float]]:
        """Give a number for each read of each pack: a row's act probability, or a marker's logit.

        Any thread may call this. A GPU may run one pack while the caller makes the next and reads the last.
        """


class EmbeddingEngine(Protocol):
    pack_tokens: int

    def run(self, packs: "Iterable[Pack]") -> "Iterator[Array]":
        """Give each pack's vectors in float32, as [row, width]. Any thread may call this."""


class EngineModule(Protocol):
    """The functions of an engine's module. Only an engine that runs on a GPU needs `gpu_name`."""

    def obstacle(
        self, placement: Placement, tuning: Tuning, config: "EncoderConfig | None"
    ) -> Obstacle | None: ...
    def start(
        self, placement: Placement, config: "Config", parameters: "Weights", tuning: Tuning
    ) -> Engine: ...
    def start_embedder(
        self, placement: Placement, config: "EmbedderConfig", parameters: "Weights", tuning: Tuning
    ) -> EmbeddingEngine: ...
    def gpu_name(self) -> str: ...


class _Source(NamedTuple):
    module: str
    library: str
    advice: str


_WITH_EXTRA = "install this package with its `{0}cuda12` or `{0}cuda13` extra, to match `nvidia-smi`"
_SOURCES = {
    "cuda": _Source("laya_runtime.engines.cuda.engine", "cuda.bindings", _WITH_EXTRA.format("")),
    "mlx": _Source("laya_runtime.engines.mlx", "mlx", _WITH_EXTRA.format("mlx-")),
    "onnx": _Source("laya_runtime.engines.onnx", "onnxruntime", "install this package again"),
}
FASTEST_FIRST = (("cuda", "gpu"), ("mlx", "gpu"), ("onnx", "cpu"), ("mlx", "cpu"))
ENGINES = ("auto", *_SOURCES)
DTYPES = ("float16", "float32", "bfloat16")
_DEFAULT_DTYPES = {"gpu": "float16", "cpu": "float32"}
_DEVICES = {"auto": None, "cpu": "cpu"} | dict.fromkeys(("gpu", "metal", "mps", "cuda", "cuda:0"), "gpu")
_UNTUNED = Tuning()


def choose(
    engine: str = "auto",
    device: str | None = None,
    dtype: str | None = None,
    tuning: Tuning = _UNTUNED,
) -> Placement:
    """Pick the fastest engine that suits this machine and these options."""
    return _first_that_works(engine, device, dtype, tuning, None, lambda placement: placement)


def start(
    engine: str,
    device: str | None,
    dtype: str | None,
    tuning: Tuning,
    config: "Config",
    parameters: "Weights",
) -> tuple[Placement, Engine]:
    """Load a checkpoint on the fastest engine that suits it or, if that fails under "auto", on the next."""

    def load(placement: Placement) -> tuple[Placement, Engine]:
        return placement, _module(placement.engine).start(placement, config, parameters, tuning)

    return _first_that_works(engine, device, dtype, tuning, config, load)


def start_embedder(
    engine: str,
    device: str | None,
    dtype: str | None,
    tuning: Tuning,
    config: "EmbedderConfig",
    parameters: "Weights",
) -> tuple[Placement, EmbeddingEngine]:
    def load(placement: Placement) -> tuple[Placement, EmbeddingEngine]:
        return placement, _module(placement.engine).start_embedder(placement, config, parameters, tuning)

    return _first_that_works(engine, device, dtype, tuning, config, load)


def _first_that_works(
    engine: str,
    device: str | None,
    dtype: str | None,
    tuning: Tuning,
    config: "EncoderConfig | None",
    use: Callable[[Placement], T],
) -> T:
    obstacles: list[Obstacle] = []
    failures: list[str] = []
    for placement in _candidates(engine, device, dtype):
        if found := obstacle(placement, tuning, config):
            obstacles.append(found)
            continue
        notices = [each.reason for each in obstacles if each.wastes_gpu and placement.device == "cpu"]
        if failures or notices:
            where = "the CPU" if placement.device == "cpu" else f"the {placement.engine} engine"
            warnings.warn(f"Running on {where}. {' '.join(failures + notices)}", stacklevel=1)
        if placement.engine == "onnx" and placement.dtype != "float32":
            warnings.warn(f"The onnx engine computes in float32, not {dtype}.", stacklevel=1)
            placement = Placement("onnx", "cpu", "float32")
        try:
            return use(placement)
        except InferenceError as error:  # as when the card is full, or another process has it to itself
            if engine not in (None, "auto") or placement.device == "cpu":
                raise
            failures.append(f"The {placement.engine} engine could not start. {error}")
    if failures:
        raise InferenceError(" ".join(failures))
    raise InputError(" ".join(dict.fromkeys(each.reason for each in obstacles)))


def _candidates(engine: str | None, device: str | None, dtype: str | None) -> list[Placement]:
    if isinstance(device, str) and device.startswith("cuda:") and device not in _DEVICES:
        raise InputError(
            f"Cannot use device {device!r}. Pick a card with CUDA_VISIBLE_DEVICES, and use cuda."
        )
    for name, value, known in (
        ("engine", engine, ENGINES),
        ("device", device, tuple(_DEVICES)),
        ("dtype", dtype, DTYPES),
    ):
        if value is not None and value not in known:
            raise InputError(f"Unknown {name} {value!r}. Use {', '.join(known)}.")
    wanted = _DEVICES[device or "auto"]
    candidates = [
        Placement(name, kind, dtype or _DEFAULT_DTYPES[kind])
        for name, kind in FASTEST_FIRST
        if engine in (None, "auto", name) and wanted in (None, kind)
    ]
    if not candidates:
        raise InputError(f"The {engine} engine runs on the {'CPU' if wanted == 'gpu' else 'GPU'} only.")
    return candidates


def obstacle(
    placement: Placement, tuning: Tuning = _UNTUNED, config: "EncoderConfig | None" = None
) -> Obstacle | None:
    source = _SOURCES[placement.engine]
    if not _installed(source.library):
        has_card = placement.engine == "cuda" and shutil.which("nvidia-smi") is not None
        return Obstacle(f"The {placement.engine} engine needs {source.library}: {source.advice}.", has_card)
    try:
        module = _module(placement.engine)
    except (ImportError, RuntimeError) as error:  # as MLX does without a CUDA driver or a Metal device
        return Obstacle(
            f"The {placement.engine} engine cannot load {source.library}: {error}.", wastes_gpu=True
        )
    return module.obstacle(placement, tuning, config)


def check_process(engine: str, started_in: int) -> None:
    """A forked process has neither its parent's threads nor its hold on the GPU, and would wait for ever."""
    if os.getpid() != started_in:
        raise InferenceError(
            f"The {engine} engine was started before this process was forked, and cannot run in it. "
            'Load models only after the fork, or start processes with the "spawn" method.'
        )


def gpu_name() -> str:
    return _module(choose(device="gpu").engine).gpu_name()


def _module(engine: str) -> EngineModule:
    return cast(EngineModule, importlib.import_module(_SOURCES[engine].module))


def _installed(library: str) -> bool:
    try:
        return importlib.util.find_spec(library) is not None
    except ModuleNotFoundError:  # the package that should hold it is missing too
        return False
