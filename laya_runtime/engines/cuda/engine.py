"""Hold a network on the card, and replay a graph for each pack."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from laya_runtime.checkpoints.config import Config, EmbedderConfig, EncoderConfig
from laya_runtime.checkpoints.weights import Array, Tensor, Weights, as_floats
from laya_runtime.engines import Obstacle, Placement, Tuning
from laya_runtime.engines.cuda import compiler, driver, layout
from laya_runtime.engines.cuda.plan import Plan, Shape, make_plan, uncovered
from laya_runtime.engines.cuda.tiling import Tiling, product_kernels
from laya_runtime.engines.cuda.weights import HeldWeights, fold_launch
from laya_runtime.errors import InferenceError
from laya_runtime.tokens.packing import Pack, bucket, power_of_two

MOST_GRAPHS = 128
_OLDEST_ARCHITECTURE, _OLDEST_CUDA = 75, 12
_FULL_PACK = Shape(tokens=4096, reads=512)
_FIRST_INBOX_BYTES = 2**19  # Pinning is slow, so the memory that inputs are sent from starts small.


def obstacle(placement: Placement, tuning: Tuning, config: EncoderConfig | None) -> Obstacle | None:
    try:
        card = driver.find_card()
    except InferenceError as error:
        return Obstacle(f"The cuda engine cannot reach the GPU. {error}", wastes_gpu=True)
    if card is None:
        return Obstacle("The cuda engine finds no NVIDIA GPU. See whether `nvidia-smi` lists one.")
    if placement.dtype != "float16" or tuning.quantize:
        need: str | None = "dtype float16 and no quantize; the mlx engine takes the others"
    else:
        need = _unmet_by(card) or (uncovered(config) if config else None)
    return Obstacle(f"The cuda engine needs {need}.", wastes_gpu=True) if need else None


def _unmet_by(card: driver.Card) -> str | None:
    if card.architecture < _OLDEST_ARCHITECTURE:
        return f"a Turing card or a later one, not {card.name}"
    if card.cuda_version < _OLDEST_CUDA:
        return f"a driver for CUDA {_OLDEST_CUDA} or later, and this one is for CUDA {card.cuda_version}"
    advice = f"install this package with its `{'cuda12' if card.cuda_version == 12 else 'cuda13'}` extra"
    try:
        major, _ = compiler.version()
    except (RuntimeError, OSError):
        return f"NVRTC: {advice}"
    if major > card.cuda_version:
        return f"libraries for CUDA {card.cuda_version}, like the driver, and not for CUDA {major}: {advice}"
    return None


def _card() -> driver.Card:
    card = driver.find_card()
    assert card, "`obstacle` has found one."
    return card


def gpu_name() -> str:
    return _card().name


def start(placement: Placement, config: Config, parameters: Weights, tuning: Tuning) -> "CudaEngine":
    return CudaEngine(driver.shared_gpu(_card()), config, parameters)


def start_embedder(
    placement: Placement, config: EmbedderConfig, parameters: Weights, tuning: Tuning
) -> "CudaEmbedder":
    return CudaEmbedder(driver.shared_gpu(_card()), config, parameters)


class _Workspace:
    """The memory that passes work in, and the graphs that were recorded over it, the latest last."""

    def __init__(self, gpu: driver.Gpu, sizes: Sequence[int]) -> None:
        self.sizes = device_bytes, result_bytes = sizes
        self.device, self.outbox = gpu.allocate(device_bytes), gpu.pin(result_bytes)
        self.results = self.outbox.bytes.view(np.float32)
        self.graphs: OrderedDict[Shape, driver.Graph] = OrderedDict()


@dataclass
class _Pass:
    results: Array
    """While the pass runs, this is a view of the workspace. Then it is replaced by a copy."""


class _Runner:
    pack_tokens = _FULL_PACK.tokens

    def __init__(self, gpu: driver.Gpu, config: EncoderConfig, parameters: Weights) -> None:
        self._gpu = gpu
        self._workspace: _Workspace | None = None
        self._running: _Pass | None = None
        self.compiling = False
        self._weights = HeldWeights(parameters)
        tiling = Tiling(product_kernels(gpu.target), gpu.processors)
        self._plan = partial(make_plan, config, self._weights, tiling=tiling)
        full = self._plan(_FULL_PACK)  # to learn what to hold
        self._result_width = full.results.width
        places = layout.side_by_side(self._weights.buffers())
        self.weight_bytes = places.nbytes
        with gpu.turn():
            self._held = gpu.allocate(places.nbytes)
            self._weight_addresses = places.addresses(self._held.address)
            self._load(parameters)
            self._inbox = gpu.pin(_FIRST_INBOX_BYTES)
            # A workspace that grew with the packs would lose its graphs each time.
            self._workspace_for(full, layout.of_plan(full))

    def _load(self, parameters: Weights) -> None:
        gpu, folds = self._gpu, self._weights.folds
        for name, buffer in self._weights.unchanged.items():
            gpu.upload(self._weight_addresses[buffer], _float16(parameters[name]))
        staging = gpu.allocate(max(fold.stored_weight.nbytes for fold in folds.values()))
        for name, fold in folds.items():
            gpu.upload(staging.address, _float16(parameters[name]))
            gpu.launch(fold_launch(fold), self._weight_addresses | {fold.stored_weight: staging.address})
        gpu.wait()

    def _outputs(self, packs: Iterable[Pack]) -> Iterator[Array]:
        """Give each pack's results once the next has started, so that caller and card work together."""
        previous = None
        for pack in packs:
            shape = Shape(bucket(len(pack.tokens)), power_of_two(len(pack.reads)))
            indices, embeddings = pack.indices(*shape), pack.embeddings.astype(np.float16, copy=False)
            with self._gpu.turn():
                self._finish_pass()
                results = self._start_pass(shape, indices, embeddings)
                started = self._running = _Pass(results[: len(pack.reads) * self._result_width])
            if previous:
                yield previous.results
            previous = started
        if previous:
            with self._gpu.turn():
                if self._running is previous:
                    self._finish_pass()
            yield previous.results

    def _finish_pass(self) -> None:
        """Free the workspace of the running pass, whichever thread started it."""
        if self._running:
            self._gpu.wait()
            self._running.results = self._running.results.copy()
            self._running = None

    def _start_pass(self, shape: Shape, indices: Array, embeddings: Array) -> Array:
        """Give the memory that the pass will write its results to."""
        if self._workspace is None or shape not in self._workspace.graphs:
            self.compiling = True
            try:
                self._record(shape)
            finally:
                self.compiling = False
        space = self._workspace
        assert space
        space.graphs.move_to_end(shape)

        nbytes = indices.nbytes + embeddings.nbytes
        if nbytes > self._inbox.nbytes:
            self._inbox = self._gpu.pin(power_of_two(nbytes))
        sent = self._inbox.bytes[:nbytes]
        sent[: indices.nbytes].view(np.int32)[:] = indices
        sent[indices.nbytes :].view(np.float16)[:] = embeddings.ravel()
        self._gpu.upload(space.device.address, sent)
        self._gpu.replay(space.graphs[shape])
        return space.results

    def _record(self, shape: Shape) -> None:
        plan = self._plan(shape)
        places = layout.of_plan(plan)
        space = self._workspace_for(plan, places)
        if len(space.graphs) == MOST_GRAPHS:
            space.graphs.popitem(last=False)
        addresses = self._weight_addresses | places.addresses(space.device.address)
        space.graphs[shape] = self._gpu.record(plan.steps, addresses | {plan.results: space.outbox.address})

    def _workspace_for(self, plan: Plan, places: layout.Layout) -> _Workspace:
        """A workspace that is too small gives way, with its graphs, to a larger one."""
        needed = [places.nbytes, plan.results.nbytes]
        if self._workspace:
            needed = list(map(max, needed, self._workspace.sizes))
            if needed == self._workspace.sizes:
                return self._workspace
        self._workspace = None  # the old memory is freed before the new is asked for
        self._workspace = _Workspace(self._gpu, needed)
        return self._workspace


class CudaEngine(_Runner):
    def run(self, packs: Iterable[Pack]) -> Iterator[list[float]]:
        return (output.tolist() for output in self._outputs(packs))


class CudaEmbedder(_Runner):
    def run(self, packs: Iterable[Pack]) -> Iterator[Array]:
        return (output.reshape(-1, self._result_width) for output in self._outputs(packs))


def _float16(tensor: Tensor) -> Array:
    return as_floats(tensor.map()).astype(np.float16, copy=False)
