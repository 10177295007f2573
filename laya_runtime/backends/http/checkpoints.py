"""What is known here of the checkpoint behind a model's name on a server.

A server returns probabilities at the checkpoint's own temperature. A file's bias and temperature apply to
the logits before that, so they give the local answers only if the server's temperature is undone first.
"""

from collections.abc import Mapping
from functools import lru_cache

from laya_runtime.checkpoints import catalog
from laya_runtime.checkpoints.config import Temperature, read_config, temperature_for
from laya_runtime.kinds import Question

UNKNOWN_TEMPERATURE = Temperature(1.0, 1.0, known=False)

# These come from the published configs at the catalog's revisions, so that nothing needs downloading.
_BY_OPTIONS = {
    "choice:2": 1.9063563346862793,
    "choice:3-5": 1.7601518630981445,
    "choice:6-10": 1.0000158548355103,
    "choice:11+": 0.10058280825614929,
    "score:3-5": 1.2514300346374512,
    "noul": 1.983399510383606,
}
_PUBLISHED_TEMPERATURES = {
    "english": _BY_OPTIONS | {"choice": 1.6369030475616455, "score": 1.2514300346374512},
    "multilingual": {"choice": 1.0, "score": 1.0, "noul": 1.0},
    "typed-decisions": _BY_OPTIONS | {"choice": 1.0148024559020996, "score": 1.0374259948730469},
}


def checkpoint_name(model: str) -> str | None:
    """The published checkpoint, or the starter, that a name, an alias or a Hub id means."""
    for name, published in catalog.PUBLISHED.items():
        if model.lower() in (published.repo, published.converted_repo):
            return name
    return catalog.canonical(model)


def temperature_of(model: str, question: Question) -> Temperature:
    """The temperature that the server has applied."""
    name = checkpoint_name(model)
    if name is None:
        return UNKNOWN_TEMPERATURE
    return temperature_for(_temperatures(name), question.type, len(question.options))


@lru_cache
def _temperatures(name: str) -> Mapping[str, float]:
    return _PUBLISHED_TEMPERATURES.get(name) or read_config(catalog.STARTER_FOLDER).temperatures
