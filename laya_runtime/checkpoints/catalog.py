"""The checkpoints and embedders that have names, and where each is published."""

from dataclasses import dataclass
from pathlib import Path

STARTER = "starter"
STARTER_FOLDER = Path(__file__).parents[1] / "starter"
BUNDLE = "convaiinnovations/laya"  # It holds `english` at its root and the other two in subfolders.


@dataclass(frozen=True)
class Published:
    repo: str
    revision: str
    size: int
    """This many bytes of weights and tokenizer are downloaded."""
    converted_repo: str = ""
    """This repository holds the same weights in laya-mlx's layout."""


PUBLISHED = {
    "english": Published(BUNDLE, "55cf4c4ebb4ebe31b2550e8bdf3bd21b99753851", 846_192_438, "aac6fef/laya-mlx"),
    "multilingual": Published(
        "convaiinnovations/laya-multilingual",
        "e4e9ddf21a7b1903b7acffd8814ad4307bf63a67",
        678_198_702,
        "aac6fef/laya-multilingual-mlx",
    ),
    "typed-decisions": Published(
        "convaiinnovations/laya-typed-decisions",
        "1a793eb568e6718f15941d08f85432581df534e3",
        846_192_448,
        "aac6fef/laya-typed-decisions-mlx",
    ),
}

EMBEDDERS = {
    "embed-english": Published(
        "ibm-granite/granite-embedding-small-english-r2",
        "2ab6fa8ea2d674564defd37171ae19079b864b33",
        98_915_276,
    ),
    "embed-multilingual": Published(
        "ibm-granite/granite-embedding-97m-multilingual-r2",
        "d0638e6c9b1f30388df3fd3187951b547c422883",
        220_191_240,
    ),
}
"""These turn a state into a vector, and answer no questions. The starter's encoder is an embedder too."""

_ALIASES = {
    "english": ("en", "laya", "default"),
    "multilingual": ("multi", "ml", "laya-multilingual"),
    "typed-decisions": ("typed", "typed_decisions", "decisions", "laya-typed-decisions"),
    STARTER: (),
}


def canonical(name: str) -> str | None:
    """Return the checkpoint that a name or alias means, or None for a folder, a Hub id or anything else."""
    key = name.strip().lower()
    return next((known for known, aliases in _ALIASES.items() if key == known or key in aliases), None)
