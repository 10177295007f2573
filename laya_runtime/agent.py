"""A loaded checkpoint with the official package's methods: state and questions in, results out."""

import time
from collections.abc import Iterable
from functools import partial
from typing import Self

from laya_runtime import long_states
from laya_runtime.answer import Result, result
from laya_runtime.asking import ask
from laya_runtime.backends.backend import Meter, RequestOptions, Timings
from laya_runtime.backends.local import LocalBackend
from laya_runtime.errors import InputError
from laya_runtime.policy import MinConfidence, confidence_gate, mark_abstentions
from laya_runtime.questions import Questions, State, list_of_states, parse_questions
from laya_runtime.specification.settings import Settings
from laya_runtime.tokens.prompt import TokenRow


class Agent(LocalBackend):
    """Load a checkpoint by name, folder or Hub id. An agent is safe to use from several threads.

    `lang` and `sort_by_length` are taken so that the official package's scripts run. They change nothing:
    there `lang` only picks among temperatures that a caller supplied, and packed rows need no sorting.
    """

    def __repr__(self) -> str:
        return f"<Agent {self.name}: {self.engine}, {self.device}, {self.dtype}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """The weights are freed with the last reference to the agent, so there is nothing to close."""

    @property
    def timings(self) -> Timings:
        """Return how long each stage of this thread's latest prediction took."""
        return getattr(self._per_thread, "timings", Timings())

    def prepare(
        self,
        state: State,
        questions: Questions,
        *,
        max_len: int | None = None,
        head_max_len: int | None = None,
    ) -> list[TokenRow]:
        """Return the tokens that `predict` would give the model: a row for each question, with every cut."""
        return self.prompter.rows([state], parse_questions(questions), max_len, head_max_len)[0]

    def predict(
        self,
        state: State,
        questions: Questions,
        lang: str | None = None,
        *,
        max_len: int | None = None,
        head_max_len: int | None = None,
        min_confidence: MinConfidence = None,
    ) -> Result:
        return self.predict_batch(
            [state], questions, max_len=max_len, head_max_len=head_max_len, min_confidence=min_confidence
        )[0]

    system_one = predict

    def predict_batch(
        self,
        states: Iterable[State],
        questions: Questions,
        batch_size: int | None = None,
        lang: str | None = None,
        *,
        max_len: int | None = None,
        head_max_len: int | None = None,
        sort_by_length: bool = False,
        min_confidence: MinConfidence = None,
    ) -> list[Result]:
        """Ask the same questions about each state, and return the results in order."""
        started, meter, gate = time.perf_counter(), Meter(), confidence_gate(min_confidence)
        listed, parsed = list_of_states(states), parse_questions(questions)
        settings = Settings(max_len=max_len, head_max_len=head_max_len)
        if not (listed and parsed):  # no pass will be made, so check the states and budgets here
            self.prompter.rows(listed, parsed, max_len, head_max_len)
        results = list(
            map(result, ask(self, listed, parsed, settings, RequestOptions(batch_size, meter=meter)))
        )
        if gate:
            for each in results:
                mark_abstentions(each, gate)
        self._per_thread.timings = Timings.of(meter, time.perf_counter() - started)
        return results

    def predict_long(
        self,
        state: State,
        questions: Questions,
        window: int | None = None,
        stride: int | None = None,
        aggregate: str = "auto",
        batch_size: int | None = None,
        lang: str | None = None,
    ) -> Result:
        """Read a long state in overlapping runs of `window` tokens, as the official package does."""
        if aggregate != "auto":
            raise InputError(f"aggregate must be 'auto', not {aggregate!r}.")
        predict_batch = partial(self.predict_batch, questions=questions, batch_size=batch_size)
        return long_states.predict_long(self, predict_batch, state, questions, window, stride)


load = Agent
