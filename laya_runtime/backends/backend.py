"""The contract between a backend and everything above it: requests go in, and a reply to each comes out.

Requests and replies are named tuples because a GPU answers one in microseconds, and they are quick to make.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from laya_runtime.backends.memory import OutputMemory
    from laya_runtime.checkpoints.config import Temperature
    from laya_runtime.kinds import Question
    from laya_runtime.questions import State
    from laya_runtime.tokens.prompt import Prompter, TokenRow

SERVER = "server"
"""The `engine` of every backend that asks a server."""


class Request(NamedTuple):
    """One pass: one question about one state."""

    state: State
    question: Question
    steps: tuple[str, ...] = ()
    """The pass's place in a method, for people to read, such as ("window 2 of 5", "final")."""


class Collision(NamedTuple):
    """Some options were cut until they read alike."""

    total: int
    distinct: int
    tokens_per_option: int | None


class Reading(NamedTuple):
    """How much the model read. None stands for what the backend cannot tell."""

    input_tokens: int
    state_tokens: int | None = None
    state_tokens_dropped: int | None = None
    state_cut: bool | None = None
    collision: Collision | None = None


class Served(NamedTuple):
    """What a server said about one pass."""

    model: str
    """The model that answered, which may not be the one that was asked for."""
    probabilities: Sequence[float] | None = None
    """As they were returned. Without them, the reply's logits show only which option was chosen."""
    level: float | None = None
    """A score's value, where it came without probabilities."""
    refusal: str | None = None
    """Why there is no answer at all. The reply's logits then mean nothing."""
    cost: float | None = None


class Reply(NamedTuple):
    request: Request
    logits: Sequence[float]
    """One for each option, in the caller's order, before any bias or temperature."""
    temperature: Temperature
    """The backend's own for this question."""
    reading: Reading
    act_probability: float | None = None
    token_row: TokenRow | None = None
    """Exactly what was read, from a backend that has tokens."""
    served: Served | None = None


@dataclass
class Meter:
    """A backend adds its work to this, for a caller that wants to know."""

    prepare_ms: float = 0.0
    forward_ms: float = 0.0
    total_ms: float = 0.0
    """All the time spent asking, without routing or loading a checkpoint."""
    computed: int = 0
    """The passes that were run, as opposed to remembered."""


@dataclass(frozen=True)
class Timings:
    prepare_ms: float = 0.0
    forward_ms: float = 0.0
    decode_ms: float = 0.0

    @classmethod
    def of(cls, meter: Meter, seconds: float) -> Timings:
        """Whatever the backend did not spend of `seconds` went on making answers."""
        return cls(meter.prepare_ms, meter.forward_ms, 1e3 * seconds - meter.prepare_ms - meter.forward_ms)

    @property
    def total_ms(self) -> float:
        return self.prepare_ms + self.forward_ms + self.decode_ms


class Budgets(NamedTuple):
    """Tokens for a whole pass, and for its instruction and options. None means the checkpoint's own."""

    max_len: int | None = None
    head_max_len: int | None = None


class RequestOptions(NamedTuple):
    """How a backend goes about its work. None of this changes an answer."""

    batch_size: int | None = None
    memory: OutputMemory | None = None
    """A backend looks here for passes that it has made before, and adds its new ones."""
    pause: Callable[[], None] | None = None
    """If given, the work is done in short steps and this is called between them. It may raise."""
    meter: Meter | None = None


class Backend(Protocol):
    """A backend is safe to use from several threads."""

    @property
    def name(self) -> str: ...

    @property
    def engine(self) -> str: ...

    @property
    def dtype(self) -> str: ...

    @property
    def prompter(self) -> Prompter | None:
        """None where the backend's tokens cannot be seen. Its replies then have no `token_row`."""

    def ask(self, requests: Sequence[Request], budgets: Budgets, options: RequestOptions) -> Iterable[Reply]:
        """A reply to each request, in order. The first can be read while later ones are computed."""

    def count_tokens(self, state: State) -> int:
        """The state's length. A backend without tokens gives an estimate that errs high."""

    def room_for_state(self, question: Question, budgets: Budgets, *, full_head: bool = False) -> int:
        """The most state tokens that are read whole beside the question.

        With `full_head`, it also holds for any other options that fill `head_max_len`.
        """
