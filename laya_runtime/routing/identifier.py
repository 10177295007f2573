"""Weigh English against every other language, with py3langid's model."""

import io
import lzma
import math
import shutil
import threading
from dataclasses import dataclass
from functools import cache
from typing import Any

# Nigerian Pidgin shares most of its words with English, and `zxx` means "not a language".
_NOT_RIVALS = ("pcm", "zxx")
_CANDIDATES = 4
_WEIGHED = 20  # Probabilities are shares among this many of the likeliest languages.
_loading = threading.Lock()


@dataclass(frozen=True, slots=True)
class Candidate:
    language: str
    probability: float


@dataclass(frozen=True, slots=True)
class Reading:
    """`margin` is the log-odds of English over `rival`, the likeliest other language."""

    margin: float
    rival: str
    candidates: tuple[Candidate, ...]


@cache
def _identifier() -> Any:
    """py3langid's own loader needs 65 MB for a temporary file, so its model is unpacked in memory here."""
    import numpy as np
    from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier

    unpacked = io.BytesIO()
    with lzma.open(MODEL_DIR / MODEL_FILE) as packed:
        shutil.copyfileobj(packed, unpacked)
    unpacked.seek(0)
    with np.load(unpacked) as model:
        return LanguageIdentifier(
            model["ptc"],
            model["pc"],
            model["classes"].tolist(),
            memoryview(model["nextmove"]),
            model["out_feat"].tolist(),
            tk_row=memoryview(model["nextmove_row"]),
        )


def identify(words: list[str]) -> Reading:
    with _loading:
        identifier = _identifier()
    text = f" {' '.join(words).lower()} "
    ranking: list[tuple[str, float]] = identifier.rank(text)
    ranked = [(language, score) for language, score in ranking[:_WEIGHED] if language not in _NOT_RIVALS]
    rival, rival_score = next((language, score) for language, score in ranked if language != "en")
    best, worst = ranked[0][1], ranked[-1][1]
    if best == worst:  # The text holds nothing that the model knows.
        return Reading(0.0, rival, ())
    temperature = math.sqrt(len(text))  # This is py3langid's own calibration.
    weights = {language: math.exp((score - best) / temperature) for language, score in ranked}
    total = sum(weights.values())
    candidates = tuple(Candidate(language, weights[language] / total) for language, _ in ranked[:_CANDIDATES])
    return Reading(dict(ranking)["en"] - rival_score, rival, candidates)
