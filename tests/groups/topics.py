"""Made-up texts on a few subjects, and an embedder that knows each text's subject."""

import zlib
from itertools import islice, product
from pathlib import Path

import numpy as np

from laya_runtime.learning.embedder import Embedder, unit_length
from laya_runtime.questions import state_text
from laya_tui.data.groups import Embedded

SUBJECTS = ("late parcel", "wrong invoice", "forgotten password", "business loan")
_OPENINGS = ("Hello,", "Sorry,", "Hi team,", "Good morning,", "Quick one:", "Again:", "Dear all,")
_WISHES = ("please help with", "I have a question about", "look into", "what about", "check", "I worry about")


def texts(count, subjects=SUBJECTS, start=0):
    """The subjects take turns. Each text has a number of its own."""
    parts = islice(product(range(1000), _OPENINGS, _WISHES, subjects), start, start + count)
    return [f"{a} {b} my {subject}, ticket {start + n}" for n, (_, a, b, subject) in enumerate(parts)]


def vectors(some, spread=0.04):
    noise = [np.random.default_rng(zlib.crc32(text.encode())).normal(0, spread, 64) for text in some]
    own = [np.pad([float(subject in text) for subject in SUBJECTS], (0, 64 - len(SUBJECTS))) for text in some]
    return unit_length(np.array(noise) + own + 0.1).astype(np.float32)


def embedded(some):
    return Embedded.of(np.arange(len(some)), some, vectors(some))


def embed_by_subject(monkeypatch):
    def embed(embedder, states, pause=None):
        return np.pad(vectors(list(map(state_text, states))), ((0, 0), (0, embedder.width - 64)))

    monkeypatch.setattr(Embedder, "embed", embed)


def write(name, some):
    Path(name).write_text("text\n" + "".join(f'"{text}"\n' for text in some))
