"""Made-up logits behind the real answer path, so that tuning can be run hundreds of times.

A state is a row's number. The backend has no tokens, as a server has none.
"""

import zlib
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from laya_runtime.backends.backend import Reading, Reply
from laya_runtime.checkpoints.config import Temperature
from laya_runtime.routing.dispatch import Dispatcher
from laya_tui.data.examples import Example, Examples
from laya_tui.document.document import Document
from laya_tui.evaluation.report import decided
from laya_tui.evaluation.scoring import Scored

ROWS = 12_000
FIRST_FRESH_ROW = 4_000
_SHADES = 8


@dataclass(eq=False)
class World:
    """Rows, their labels, and a model that reads them."""

    seed: int
    type: str = "choice"
    options: int = 4
    signal: float = 3.0
    """The right option's logit is raised by this. At 0 the labels are unrelated to the text."""
    lean: float = 0.0
    """The first option's logit is raised by this, whatever the text."""
    skew: float = 1.0
    """Each label is this many times as common as the one before."""
    signal_with: dict = field(default_factory=dict)
    """The signal instead, for a checkpoint of this name or a prompt that holds these words."""
    asked: list = field(default_factory=list)

    def __post_init__(self):
        draw = np.random.default_rng(self.seed)
        shares = self.skew ** np.arange(self.options)
        self.truth = draw.choice(self.options, ROWS, p=shares / shares.sum())
        self._noise = draw.normal(size=(ROWS, self.options))
        self._noise[:, 0] += self.lean
        # Each way of asking adds a little noise of its own, so that some win by luck.
        self._shade = cache(
            lambda number: np.random.default_rng([self.seed, number]).normal(0, 0.5, self._noise.shape)
        )

    @cached_property
    def labels(self):
        if self.type == "choice":
            return [f"option_{index}" for index in range(self.options)]
        return ["false", "true"] if self.type == "noul" else [str(index) for index in range(self.options)]

    def question(self):
        criteria = {"choice": self.labels, "score": [f"grade {label}" for label in self.labels]}
        raw = {"type": self.type, "instructions": "Which?"}
        return raw | {"criteria": criteria[self.type]} if self.type in criteria else raw

    def document(self, **settings):
        return Document(**{"model": "made/up"} | settings).with_questions({"q": self.question()})

    def examples(self, document, rows, first=0):
        truths = ({id: int(self.truth[row]) for id in document.ids} for row in range(first, first + rows))
        listed = [Example(row, f"{row} of {self.seed}", truth) for row, truth in enumerate(truths, first)]
        return Examples(listed, document.questions)

    def logits(self, model, state, question):
        row = int(state.split()[0])
        prompt = " ".join(
            [model, question.instructions, *(question.options[at].text for at in question.order)]
        )
        signal = next((value for words, value in self.signal_with.items() if words in prompt), self.signal)
        logits = self._noise[row] + self._shade(zlib.crc32(prompt.encode()) % _SHADES)[row]
        logits[self.truth[row]] += signal
        return [float(logits[self.labels.index(option.label)]) for option in question.options]

    def fresh(self, document, rows):
        """The labels of rows that tuning never had, and the document's probabilities for them."""
        examples = self.examples(document, rows, FIRST_FRESH_ROW).rows
        question = document.questions[0]
        outcomes = SimulatedModels(self).outcomes(document, [each.state for each in examples], [question])
        scored = [
            Scored.of(example, outcome.answers[0], outcome.model, outcome.model)
            for example, outcome in zip(examples, outcomes, strict=True)
        ]
        return np.array([each.truth for each in scored]), decided(scored, question, document)[1]


class SimulatedBackend:
    engine, dtype, prompter = "simulated", "float64", None

    def __init__(self, world, name):
        self.world, self.name = world, name

    def ask(self, requests, budgets, handling):
        self.world.asked += requests
        return [
            Reply(
                request,
                self.world.logits(self.name, request.state, request.question),
                Temperature(1.0, 1.0),
                Reading(30 + 3 * len(request.question.options), state_cut=False),
            )
            for request in requests
        ]

    def count_tokens(self, state):
        return 3

    def room_for_state(self, question, budgets, *, full_head=False):
        return 300


class SimulatedModels(Dispatcher):
    def __init__(self, world):
        super().__init__()
        self._backend = cache(lambda name: SimulatedBackend(world, name))

    def backend(self, name):
        return self._backend(name)
