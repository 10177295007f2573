"""The labelled sets of the learning benchmark, with their vectors and the starter's answers."""

import gzip
import hashlib
import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import laya_runtime as laya
from laya_runtime.asking import ask
from laya_runtime.backends.backend import RequestOptions
from laya_runtime.learning.embedder import Embedder
from laya_runtime.questions import parse_questions
from laya_runtime.specification.settings import Settings

EMBEDDER = "embed-english"
# The house rules of an imagined bank, which no model could know. An intent that is not listed gets 0.
SPECIALIST = {
    "apply loan", "pay loan", "close account", "cancel check", "purchase stocks", "change pin",
    "get credit report", "add user to account", "make transfer", "update street address", "net income",
}  # fmt: skip
PRIORITY = {
    **dict.fromkeys(("cancel check", "change pin", "request new card", "close account", "make transfer"), 2),
    **dict.fromkeys(("purchase stocks", "pay loan", "make credit card payment", "set auto payment"), 2),
    **dict.fromkeys(("apply loan", "apply credit card", "open account", "add user to account"), 1),
    **dict.fromkeys(("update email", "update phone number", "update street address", "order check"), 1),
}


@dataclass(frozen=True)
class Task:
    """One question about one set's rows."""

    name: str
    texts: list[str]
    question: dict[str, Any]
    labels: np.ndarray
    options: int


class Sets:
    """Vectors and answers take minutes to compute, so they are kept in `store` for the next run."""

    def __init__(self, data: Path, store: Path) -> None:
        self._data, self._store = data, store
        store.mkdir(parents=True, exist_ok=True)

    def rows(self, name: str, *parts: str) -> list[dict[str, Any]]:
        rows = []
        for part in parts:
            with gzip.open(self._data / name / f"{part}.jsonl.gz") as lines:
                rows += map(json.loads, lines)
        return rows

    def shuffled(self, name: str) -> list[dict[str, Any]]:
        rows = self.rows(name, "train", "test")
        random.Random(1).shuffle(rows)
        return rows

    def intents(self, name: str) -> Task:
        return _choice(name, self.shuffled(name))

    def house_noul(self) -> Task:
        question = {"type": "noul", "instructions": "Does this need a specialist?"}
        rows = self.shuffled("support_finance")
        return _task("house noul", rows, question, lambda row: row["label"] in SPECIALIST)

    def house_score(self) -> Task:
        levels = ["low", "normal", "high"]
        question = {"type": "score", "instructions": "What priority does this get?", "criteria": levels}
        rows = self.shuffled("support_finance")
        return _task("house score", rows, question, lambda row: PRIORITY.get(row["label"], 0))

    def rare_noul(self) -> Task:
        question = {"type": "noul", "instructions": "Does the customer want to transfer money?"}
        rows = self.shuffled("support_finance")
        return _task("rare noul", rows, question, lambda row: row["label"] == "make transfer")

    def team(self) -> Task:
        teams = ["other", "loan", "credit card", "account"]
        question = {"type": "choice", "instructions": "Which product is it about?", "criteria": teams}

        def team_of(row: dict[str, Any]) -> int:
            return next((number for number, team in enumerate(teams) if team in row["label"]), 0)

        return _task("team", self.shuffled("support_finance"), question, team_of)

    def banking77(self) -> tuple[Task, int]:
        """Give all its rows, and how many of those at the start are for training."""
        return _choice("banking77", self.rows("banking77", "train", "test")), len(
            self.rows("banking77", "train")
        )

    def sentiment(self) -> Task:
        """The test rows alone, as the starter was trained on the others."""
        options = ["negative", "positive"]
        question = {"type": "choice", "instructions": "What is the sentiment?", "criteria": options}
        rows = self.rows("uci_sentiment", "test")
        return _task("uci_sentiment", rows, question, lambda row: options.index(row["label"]))

    def valence(self) -> Task:
        levels = ["very negative", "negative", "neutral", "positive", "very positive"]
        question = {"type": "score", "instructions": "How positive is the text?", "criteria": levels}
        return _task("vader_valence", self.rows("vader_valence", "test"), question, lambda row: row["level"])

    def spam(self) -> Task:
        question = {"type": "noul", "instructions": "Is this message spam?"}
        return _task("sms_spam", self.rows("sms_spam", "test"), question, lambda row: row["label"] == "spam")

    def vectors(self, texts: list[str]) -> np.ndarray:
        return self._stored([EMBEDDER, texts], lambda: Embedder(EMBEDDER).embed(texts))

    def asked(self, task: Task) -> np.ndarray:
        """The starter's logits, divided by its temperature."""

        def compute() -> np.ndarray:
            questions, settings = parse_questions({"q": task.question}), Settings(head_max_len=400)
            answered = ask(laya.load("starter"), task.texts, questions, settings, RequestOptions())
            return np.array([np.divide(each.merged.logits, each.temperature.value) for (each,) in answered])

        return self._stored([task.question, task.texts], compute)

    def _stored(self, key: object, compute: Callable[[], np.ndarray]) -> np.ndarray:
        path = self._store / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:16]}.npy"
        if not path.exists():
            np.save(path, compute())
        return np.load(path)


def _choice(name: str, rows: list[dict]) -> Task:
    options = sorted({row["label"] for row in rows})
    question = {"type": "choice", "instructions": "What does the customer want?", "criteria": options}
    return _task(name, rows, question, lambda row: options.index(row["label"]))


def _task(name: str, rows: list[dict], question: dict[str, Any], label: Callable[[dict], int]) -> Task:
    labels = np.array([int(label(row)) for row in rows])
    return Task(name, [row["text"] for row in rows], question, labels, len(question.get("criteria", "ft")))
