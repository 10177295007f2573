"""Made-up logits behind the real answer path, so that tuning can be run hundreds of times.

A state is a row's number. The backend has no tokens, as a server has none.
"""

import zlib
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from laya_runtime.backends.backend import Reading, Reply
from laya_runtime.checkpoints.config import Temperature
from laya_runtime.routing.dispatch import Dispatcher
from laya_runtime.specification.data import Source
from laya_tui.data.columns import TextShape
from laya_tui.data.pages import Pages
from laya_tui.data.rows import Dataset, Row
from laya_tui.data.selection import select_labelled
from laya_tui.data.sheet import Sheet
from laya_tui.document.document import Document
from laya_tui.runs.evaluation import evaluate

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

    def rows(self, count, first=0):
        """Each has a text, and a label for any question."""
        numbers = range(first, first + count)
        return [{"text": f"{row} of {self.seed}", "label": self.labels[self.truth[row]]} for row in numbers]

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
        """The document's score on rows that tuning never had."""
        selection = selection_of(self.rows(rows, FIRST_FRESH_ROW), document.questions[:1])
        (score,) = evaluate(SimulatedModels(self), document, selection, lambda *_: None).scores.values()
        return score


def selection_of(records, questions):
    """The labelled rows among these, as a command would take them from a file."""
    rows = [Row(line, tuple(each), tuple(each.values())) for line, each in enumerate(records)]
    dataset = Dataset(Path("made-up"), rows[0].names, "made up", lambda: iter(rows))
    label_columns = {question.id: "label" for question in questions}
    pages = Pages(dataset.read, dataset.path)
    return select_labelled(
        Sheet(Source(dataset.path), dataset, TextShape("text"), label_columns, pages), questions
    )


class SimulatedBackend:
    engine, dtype, prompter = "simulated", "float64", None

    def __init__(self, world, name):
        self.world, self.name = world, name

    def ask(self, requests, budgets, options):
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
