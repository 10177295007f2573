"""A checkpoint loaded on this machine, as a backend."""

import ctypes
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from functools import cache, partial
from itertools import groupby, islice
from operator import itemgetter

from laya_runtime import engines
from laya_runtime.backends.backend import Budgets, Collision, Meter, Reading, Reply, Request, RequestOptions
from laya_runtime.backends.memory import Output
from laya_runtime.checkpoints import catalog, digests, hub
from laya_runtime.checkpoints.config import read_config
from laya_runtime.checkpoints.weights import EMBEDDINGS, read_weights
from laya_runtime.engines import network
from laya_runtime.errors import InferenceError, InputError
from laya_runtime.kinds import Question
from laya_runtime.questions import State, state_text
from laya_runtime.tokens.packing import Pack, split
from laya_runtime.tokens.prompt import CACHED_PREFIXES, Prompter, TokenRow

_MOST_PADDING = 4096
_MOST_THREADS = 1024
_REPLIES_AT_ONCE = 64  # The caller decodes this many in less time than a GPU takes for its next pack.
_SMALL_MODEL_BYTES = 50_000_000
_SEPARATORS = 4  # the special tokens round the instruction, the options and the state


class LocalBackend:
    """Load a checkpoint by name, folder or Hub id."""

    def __init__(
        self,
        model: str | os.PathLike[str] = "english",
        *,
        engine: str = "auto",
        dtype: str | None = None,
        device: str | None = None,
        batch_size: int = 256,
        revision: str | None = None,
        expected_sha256: Mapping[str, str] | None = None,
        subfolder: str | None = None,
        token: str | None = None,
        local_files_only: bool = False,
        compile: bool = False,
        pad_to_multiple: int | None = None,
        cache_prompts: bool = True,
        quantize: int | None = None,
        threads: int | None = None,
    ) -> None:
        self._batch_size = _count("batch_size", batch_size)
        if pad_to_multiple is not None and _count("pad_to_multiple", pad_to_multiple) > _MOST_PADDING:
            raise InputError(f"pad_to_multiple can be {_MOST_PADDING} at most, not {pad_to_multiple}.")
        if quantize not in (None, 8):
            raise InputError(f"quantize must be 8 (bits) or left out, not {quantize!r}.")
        if threads is not None and _count("threads", threads) > _MOST_THREADS:
            raise InputError(f"threads can be {_MOST_THREADS} at most, not {threads}.")
        tuning = engines.Tuning(compile, pad_to_multiple, quantize is not None, threads)
        name = (isinstance(model, str) and catalog.canonical(model)) or os.fspath(model)
        self.name = f"{name}/{subfolder}" if subfolder else name
        self.quantize = quantize

        if expected_sha256 is None:
            expected_sha256 = digests.from_environment(name, subfolder)
        if hub.cached(model, revision=revision, subfolder=subfolder) is None:
            engines.choose(engine, device, dtype, tuning)  # so that bad options cost no download
        self.folder = hub.locate(
            model, revision=revision, subfolder=subfolder, token=token, local_files_only=local_files_only
        )
        self.loaded_at = time.time()
        digests.verify(self.folder, expected_sha256)
        config = read_config(self.folder)
        # A large tokenizer takes as long to load as all the rest.
        prompter = _in_background(partial(Prompter, self.folder, CACHED_PREFIXES if cache_prompts else 0))
        weights = read_weights(self.folder, config)
        self._embeddings = weights[EMBEDDINGS].map()
        parameters = network.parameters(weights)
        placement, self._engine = engines.start(engine, device, dtype, tuning, config, parameters)
        self.engine, self.device, self.dtype = placement.engine, placement.device, placement.dtype
        self.weight_bytes = self._engine.weight_bytes
        self.prompter = prompter.result()
        self._temperature = cache(config.temperature)
        self._per_thread = threading.local()

    @property
    def compiling(self) -> bool:
        """True while the GPU meets a shape for the first time, which can be slow. Any thread may ask."""
        return self._engine.compiling

    def ask(self, requests: Sequence[Request], budgets: Budgets, options: RequestOptions) -> Iterator[Reply]:
        meter, started = options.meter or Meter(), time.perf_counter()
        rows = self._token_rows(requests, budgets)
        meter.prepare_ms += 1e3 * (time.perf_counter() - started)
        replies = map(self._reply, requests, rows, self._outputs(rows, options))
        for _ in range(0, len(rows), _REPLIES_AT_ONCE):
            started = time.perf_counter()
            some = list(islice(replies, _REPLIES_AT_ONCE))
            meter.forward_ms += 1e3 * (time.perf_counter() - started)
            yield from some

    def count_tokens(self, state: State) -> int:
        return len(self.prompter.tokenizer.encode(state_text(state)))

    def room_for_state(self, question: Question, budgets: Budgets, *, full_head: bool = False) -> int:
        ((row,),) = self.prompter.rows([""], [question], *budgets)
        taken = max(len(row.ids), row.head_max_len + _SEPARATORS) if full_head else len(row.ids)
        return max(row.max_len - taken, 0)

    def forward(self, rows: Sequence[TokenRow], batch_size: int | None = None) -> Iterator[Output]:
        """Run rows of any states and questions. A GPU works on later rows while the caller reads these."""
        limit = self._batch_size if batch_size is None else _count("batch_size", batch_size)
        runs = list(split(rows, limit, self._engine.pack_tokens))
        packs = (Pack.of(run, self._embeddings) for run in runs)
        for run, numbers in zip(runs, self._engine.run(packs), strict=True):
            if not math.isfinite(sum(numbers)):
                advice = "Try dtype float32." if self.dtype == "float16" else "Its weights may be damaged."
                raise InferenceError(f"{self.name} gave non-finite output in {self.dtype}. {advice}")
            logits = iter(numbers[len(run) :])
            yield from map(Output, [tuple(islice(logits, len(row.markers))) for row in run], numbers)

    def _token_rows(self, requests: Sequence[Request], budgets: Budgets) -> list[TokenRow]:
        """Neighbouring requests that share a state, or their questions, have those tokenised once."""
        by_state = []
        for _, group in groupby(requests, lambda request: id(request.state)):
            states, questions, _ = zip(*group, strict=True)
            by_state.append((states[0], questions))
        rows = []
        for questions, pairs in groupby(by_state, itemgetter(1)):
            for of_state in self.prompter.rows([state for state, _ in pairs], questions, *budgets):
                rows += of_state
        return rows

    def _outputs(self, rows: Sequence[TokenRow], options: RequestOptions) -> Iterator[Output]:
        def compute(missing: Sequence[TokenRow]) -> Iterator[Output]:
            if options.meter:
                options.meter.computed += len(missing)
            return self.forward(missing, options.batch_size)

        def compute_or_recall(some: Sequence[TokenRow]) -> Iterable[Output]:
            if options.memory is None:
                return compute(some)
            return options.memory.outputs(some, lambda missing: list(compute(missing)))

        if options.pause is None:
            yield from compute_or_recall(rows)
            return
        for start in range(0, len(rows), self._rows_per_step):
            if start:
                options.pause()
            yield from compute_or_recall(rows[start : start + self._rows_per_step])

    @property
    def _rows_per_step(self) -> int:
        """A step is short enough that a keystroke's request can wait for its end."""
        if self.device == "gpu":
            return 64
        return 8 if self.weight_bytes < _SMALL_MODEL_BYTES else 1

    def _reply(self, request: Request, row: TokenRow, output: Output) -> Reply:
        question, count = request.question, len(row.markers)
        logits = [0.0] * count
        for option, logit in zip(question.order, output.logits, strict=True):
            logits[option] = logit
        collision = None
        if row.distinct_options < count:
            collision = Collision(count, row.distinct_options, row.tokens_per_option)
        dropped = row.state.dropped
        reading = Reading(len(row.ids), len(row.state.tokens), dropped, dropped > 0, collision)
        temperature = self._temperature(question.type, count)
        return Reply(request, logits, temperature, reading, output.act_probability, row)


def _in_background(job: Callable[[], Prompter]) -> Future[Prompter]:
    """An executor would refuse the job once the main thread has ended, when others may still load."""
    future: Future[Prompter] = Future()

    def run() -> None:
        try:
            future.set_result(job())
        except BaseException as error:  # noqa: BLE001 - raised again by `result`, a panic in Rust included
            future.set_exception(error)
        _return_freed_memory()

    threading.Thread(target=run, name="laya-tokenizer", daemon=False).start()
    return future


def _return_freed_memory() -> None:
    """Reading a large tokenizer frees 200 MiB, which glibc would keep for a thread that is about to end."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


def _count(name: str, value: int) -> int:
    if type(value) is not int or value < 1:
        raise InputError(f"{name} must be a whole number above zero, not {value!r}.")
    return value
