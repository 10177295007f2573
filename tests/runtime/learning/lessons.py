"""Made-up rows to learn from: clusters of vectors for the arithmetic, and short texts for the answer path."""

from functools import cache
from itertools import product

import numpy as np

from laya_runtime.learning.embedder import Embedder
from laya_runtime.learning.features import Features
from laya_runtime.learning.file import pack
from laya_runtime.learning.fitting import fit
from laya_runtime.questions import parse_questions

# A house rule that the starter cannot guess: each subject belongs to a desk.
DESKS = {"parcel": "north", "invoice": "south", "password": "east"}
_OPENINGS = ("Hello,", "Sorry,", "Hi team,", "Good morning,", "Quick one:", "Again:", "Dear all,")
_WISHES = ("please help with", "I have a question about", "look into", "what about", "check", "I worry about")
_PLACES = ("today", "now")
TEXTS = [f"{a} {b} my {subject} {c}" for a, b, c, subject in product(_OPENINGS, _WISHES, _PLACES, DESKS)]
QUESTIONS = {
    "desk": {"type": "choice", "instructions": "Which desk?", "criteria": list(DESKS.values())},
    "tier": {"type": "score", "instructions": "Which tier?", "criteria": ["one", "two", "three"]},
    "blue": {"type": "noul", "instructions": "Is it for the blue team?"},
}
LABELS = {"desk": np.arange(len(TEXTS)) % 3, "tier": (np.arange(len(TEXTS)) + 1) % 3}
LABELS["blue"] = (LABELS["desk"] == 1).astype(int)


def question(kind="choice", options=3):
    criteria = {} if kind == "noul" else {"criteria": [f"option {n}" for n in range(options)]}
    return parse_questions({"q": {"type": kind, "instructions": "So?", **criteria}})[0]


def clusters(truth, noise=0.5, seed=0):
    """Give features in which the rows of an option lie round a centre of their own."""
    random = np.random.default_rng(seed)
    vectors = random.normal(size=(truth.max() + 1, 16))[truth] + noise * random.normal(size=(len(truth), 16))
    return Features.of([random.bytes(6).hex() for _ in truth], vectors.astype(np.float32))


def asked_logits(truth, options, lead=2.0, seed=1):
    return np.random.default_rng(seed).normal(size=(len(truth), options)) + lead * np.eye(options)[truth]


def first(count, labels):
    return np.where(np.arange(len(labels)) < count, labels, -1)


@cache
def text_features():
    return Features.of(TEXTS, Embedder("starter").embed(TEXTS))


def asked_of(agent):
    """The log-probabilities of each question about each text."""
    results = [each["answers"] for each in agent.predict_batch(TEXTS, QUESTIONS)]
    tables = {id: [list(each[id]["probabilities"].values()) for each in results] for id in ("desk", "tier")}
    tables["blue"] = [[1 - each["blue"]["noul"], each["blue"]["noul"]] for each in results]
    return {id: np.log(np.array(table) + 1e-9) for id, table in tables.items()}


def taught(count, asked, asked_by="starter"):
    """Give the learners of the first `count` texts, and their file."""
    learners = {
        each.id: fit(
            text_features(), each, first(count, LABELS[each.id]), asked[each.id], asked_by=[asked_by]
        )
        for each in parse_questions(QUESTIONS)
    }
    return learners, pack(learners, "starter", "desks")
