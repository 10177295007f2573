"""Divide a question's labelled rows between the search and the proof."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from laya_runtime.questions import state_text
from laya_tui.data.examples import Example

FEWEST_IN_A_HALF = 15


@dataclass(frozen=True)
class Halves:
    """Each half is in a random order, so its first rows are a fair sample of it."""

    id: str
    search: list[Example]
    held_out: list[Example]
    repeats: int
    """These rows were left out for having the text of an earlier one. A repeat is no new evidence."""

    @property
    def rows(self) -> int:
        return len(self.search) + len(self.held_out)

    @property
    def too_few(self) -> bool:
        return min(len(self.search), len(self.held_out)) < FEWEST_IN_A_HALF


def halves_of(examples: Iterable[Example], id: str) -> Halves:
    """A row's text alone decides its half, so it stays held out when rows are added or reordered."""
    labelled = [example for example in examples if id in example.truth]
    by_digest: dict[bytes, Example] = {}
    for example in labelled:
        words = " ".join(state_text(example.state).casefold().split())
        by_digest.setdefault(hashlib.sha256(words.encode(errors="surrogatepass")).digest(), example)
    shuffled = sorted(by_digest)
    return Halves(
        id,
        search=[by_digest[digest] for digest in shuffled if digest[-1] % 2 == 0],
        held_out=[by_digest[digest] for digest in shuffled if digest[-1] % 2 == 1],
        repeats=len(labelled) - len(by_digest),
    )
