"""Weigh English against every other language, with py3langid's model."""

import math
import threading
from dataclasses import dataclass
from functools import cache
from typing import Any

# Nigerian Pidgin shares most of its words with English, and `zxx` means "not a language".
_NOT_RIVALS = ("pcm", "zxx")
_CANDIDATES = 4
_WEIGHED = 20  # probabilities are shares among this many of the likeliest languages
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
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


def identify(words: list[str]) -> Reading:
    with _loading:
        identifier = _identifier()
    text = f" {' '.join(words).lower()} "
    # The public `rank` spends more time merging and sorting 142 languages than scoring them.
    scores, languages = identifier._decide(text), identifier.nb_classes
    order = (-scores).argsort(kind="stable")[:_WEIGHED].tolist()
    ranked = [(languages[n], float(scores[n])) for n in order if languages[n] not in _NOT_RIVALS]
    best = ranked[0][1]
    rival, rival_score = ranked[ranked[0][0] == "en"]
    if best == ranked[-1][1]:  # the text holds nothing that the model knows
        return Reading(0.0, rival, ())
    temperature = math.sqrt(len(text))  # py3langid's own calibration
    weights = [math.exp((score - best) / temperature) for _, score in ranked]
    total = sum(weights)
    candidates = (Candidate(ranked[i][0], weights[i] / total) for i in range(_CANDIDATES))
    return Reading(float(scores[languages.index("en")]) - rival_score, rival, tuple(candidates))
