"""One model on a server, as a backend."""

import math
import re
import time
from collections.abc import Callable, Sequence
from functools import cached_property

from laya_runtime.answer import Result, result
from laya_runtime.asking import ask
from laya_runtime.backends.backend import SERVER, Budgets, Reply, Request, RequestOptions
from laya_runtime.backends.http.checkpoints import checkpoint_name
from laya_runtime.backends.http.server import Server
from laya_runtime.checkpoints import hub
from laya_runtime.kinds import Question
from laya_runtime.questions import Questions, State, parse_questions, state_text
from laya_runtime.specification.settings import Settings
from laya_runtime.tokens.prompt import Prompter

_SMALLEST_BUDGETS = (512, 192)  # `max_len` and `head_max_len`, among the published checkpoints
_SEPARATORS = 4
_BYTES_PER_TOKEN = 2.5  # English has about 4, and Chinese about 3
_VERSION = re.compile(r"\d\.\d|\d{4}-?\d\d-?\d\d")  # as in jev-1.2, or a date


class HttpBackend:
    engine = SERVER
    dtype = ""
    prompter = None

    def __init__(self, server: Server, name: str) -> None:
        self.name = name
        """The server is asked for this model. Each reply names the one that answered."""
        self._server = server

    def predict(self, state: State, questions: Questions, pause: Callable[[], None] | None = None) -> Result:
        """As `Agent.predict`. Nothing is remembered, so each call goes to the server."""
        (answers,) = ask(self, [state], parse_questions(questions), Settings(), RequestOptions(pause=pause))
        return result(answers)

    def ask(self, requests: Sequence[Request], budgets: Budgets, options: RequestOptions) -> list[Reply]:
        def send(missing: Sequence[Request]) -> list[Reply]:
            started = time.perf_counter()
            replies = self._server.ask(self.name, missing, budgets, options.pause)
            if options.meter:
                options.meter.computed += len(missing)
                options.meter.forward_ms += 1e3 * (time.perf_counter() - started)
            return replies

        if options.memory is None:
            return send(requests)
        states = {id(request.state): request.state for request in requests}
        texts = {key: (type(state), state_text(state)) for key, state in states.items()}
        keys = [(texts[id(request.state)], request.question, budgets) for request in requests]
        replies = options.memory.recall(keys, requests, send)
        return [reply._replace(request=request) for reply, request in zip(replies, requests, strict=True)]

    def fingerprint(self, pause: Callable[[], None] | None = None) -> str:
        """Text that changes when other weights come to answer under this name.

        A hosted model is known by its versioned name, as its probabilities may wobble from call to call.
        Any other is known by its answers to fixed questions.
        """
        replies = self._server.probe(self.name, pause)
        answering = replies[0].served.model if replies[0].served else ""
        if _VERSION.search(answering) and not self._server.is_layas:
            return f"{self._server.endpoint.url} {answering}"
        seen = [
            (reply.served and reply.served.model, reply.logits, reply.reading.state_cut) for reply in replies
        ]
        return f"{self._server.endpoint.url} {self.name} {seen}"

    def count_tokens(self, state: State) -> int:
        text = state_text(state)
        if self._local_prompter:
            return len(self._local_prompter.tokenizer.encode(text))
        return math.ceil(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN)

    def room_for_state(self, question: Question, budgets: Budgets, *, full_head: bool = False) -> int:
        if self._local_prompter:
            ((row,),) = self._local_prompter.rows([""], [question], *budgets)
            taken = max(len(row.ids), row.head_max_len + _SEPARATORS) if full_head else len(row.ids)
            return max(row.max_len - taken, 0)
        max_len, head_max_len = _SMALLEST_BUDGETS
        return max((budgets.max_len or max_len) - (budgets.head_max_len or head_max_len) - _SEPARATORS, 0)

    @cached_property
    def _local_prompter(self) -> Prompter | None:
        """Where the checkpoint is on this machine too, its tokenizer makes the same windows as here."""
        name = checkpoint_name(self.name)
        folder = hub.cached(name) if name else None
        return Prompter(folder) if folder else None
