"""Choose an engine for this machine. Each supplies the operations that `network.forward` is written in."""

import importlib
import importlib.util
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

from laya_runtime.errors import InputError

if TYPE_CHECKING:
    from laya_runtime.checkpoints.config import Config, EmbedderConfig, EncoderConfig
    from laya_runtime.checkpoints.weights import Array, Weights
    from laya_runtime.tokens.packing import Pack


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

    def run(self, packs: "Sequence[Pack]") -> list[list[float]]:
        """Give a number for each read of each pack: a row's act probability, or a marker's logit.

        Any thread may call this.
        """


class EmbeddingEngine(Protocol):
    pack_tokens: int

    def run(self, packs: "Sequence[Pack]") -> "list[Array]":
        """Give each pack's vectors in float32, as [row, width]. Any thread may call this."""


class EngineModule(Protocol):
    """The functions of an engine's module.

    Only an engine that runs on a GPU needs `gpu_name`, and only one in `EMBEDDING_ENGINES` `start_embedder`.
    """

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
    extra: str


_SOURCES = {
    "cuda": _Source("laya_runtime.engines.cuda.engine", library="cuda.bindings", extra="nvidia"),
    "mlx": _Source("laya_runtime.engines.mlx", library="mlx", extra="cuda"),
    "onnx": _Source("laya_runtime.engines.onnx", library="onnxruntime", extra="onnx"),
}
FASTEST_FIRST = (("cuda", "gpu"), ("mlx", "gpu"), ("onnx", "cpu"), ("mlx", "cpu"))
ENGINES = ("auto", *_SOURCES)
EMBEDDING_ENGINES = ("mlx", "onnx")
DTYPES = ("float16", "float32", "bfloat16")
_DEFAULT_DTYPES = {"gpu": "float16", "cpu": "float32"}
_DEVICES = {"auto": None, "cpu": "cpu"} | dict.fromkeys(("gpu", "metal", "mps", "cuda", "cuda:0"), "gpu")
_UNTUNED = Tuning()


def choose(
    engine: str = "auto",
    device: str | None = None,
    dtype: str | None = None,
    tuning: Tuning = _UNTUNED,
    config: "EncoderConfig | None" = None,
) -> Placement:
    """Pick the fastest engine that suits this machine, these options and, if it is given, this config."""
    obstacles: list[Obstacle] = []
    for placement in _candidates(engine, device, dtype):
        if found := obstacle(placement, tuning, config):
            obstacles.append(found)
            continue
        notices = [each.reason for each in obstacles if each.wastes_gpu]
        if notices and placement.device == "cpu":
            warnings.warn(f"Running on the CPU. {' '.join(notices)}", stacklevel=1)
        if placement.engine == "onnx" and placement.dtype != "float32":
            warnings.warn(f"The onnx engine computes in float32, not {dtype}.", stacklevel=1)
            return Placement("onnx", "cpu", "float32")
        return placement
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
        return Obstacle(
            f"The {placement.engine} engine needs {source.library}: "
            f"install this package with its `{source.extra}` extra."
        )
    try:
        module = _module(placement.engine)
    except (ImportError, RuntimeError) as error:  # as MLX does without a CUDA driver or a Metal device
        return Obstacle(
            f"The {placement.engine} engine cannot load {source.library}: {error}.", wastes_gpu=True
        )
    if hasattr(config, "pooling") and placement.engine not in EMBEDDING_ENGINES:
        return module.obstacle(placement, tuning, None) or Obstacle(
            f"The {placement.engine} engine does not run embedders; the mlx engine does.", wastes_gpu=True
        )
    return module.obstacle(placement, tuning, config)


def start(placement: Placement, config: "Config", parameters: "Weights", tuning: Tuning) -> Engine:
    return _module(placement.engine).start(placement, config, parameters, tuning)


def start_embedder(
    placement: Placement, config: "EmbedderConfig", parameters: "Weights", tuning: Tuning
) -> EmbeddingEngine:
    return _module(placement.engine).start_embedder(placement, config, parameters, tuning)


def gpu_name() -> str:
    return _module(choose(device="gpu").engine).gpu_name()


def _module(engine: str) -> EngineModule:
    return cast(EngineModule, importlib.import_module(_SOURCES[engine].module))


def _installed(library: str) -> bool:
    try:
        return importlib.util.find_spec(library) is not None
    except ModuleNotFoundError:  # the package that should hold it is missing too
        return False
