"""What usually tells columns apart: their names, and whether they hold prose or a few words."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from laya_tui.data.rows import fold

TEXT_NAMES = (
    "text",
    "state",
    "messages",
    "conversation",
    "conversations",
    "message",
    "body",
    "content",
    "description",
    "utterance",
    "sentence",
    "prompt",
    "query",
    "request",
    "post",
    "comment",
    "review",
    "input",
)
LABEL_NAMES = (
    "label",
    "expected",
    "gold",
    "labels",
    "cats",
    "target",
    "category",
    "class",
    "intent",
    "answer",
    "sentiment",
)

# Thai, Japanese and Chinese put no spaces between words, which are about two characters long.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|[^\s\u0e00-\u0e7f\u3040-\u9fff]+")
_WORDS_IN_PROSE = 3
_TIMESTAMP = re.compile(r"(?:\w+,? )?\d+[-/. ]+\w+[-/. ]+\d+\W*[ T]\d+[:.]\d\d.{0,20}")


@dataclass(frozen=True)
class KnownNames:
    """The names that a header is likely to hold, folded."""

    certain: frozenset[str]
    """Those that the user gave as columns."""
    likely: frozenset[str]

    @classmethod
    def of(cls, certain: Iterable[str], likely: Iterable[str]) -> "KnownNames":
        given = frozenset(map(fold, certain))
        return cls(given, given | frozenset(map(fold, (*TEXT_NAMES, *LABEL_NAMES, *likely))))

    def among(self, cells: Iterable[str]) -> set[str]:
        return {cell for cell in cells if cell and fold(cell) in self.likely}


def count_words(text: str) -> int:
    return len(_WORD.findall(text[:500]))


def is_prose(texts: Sequence[str]) -> bool:
    """JSON objects and lists count as prose, however short."""
    if not texts or are_timestamps(texts):
        return False
    return (
        all(text.startswith(("{", "[{")) for text in texts)
        or fmean(map(count_words, texts)) >= _WORDS_IN_PROSE
    )


def are_timestamps(texts: Sequence[str]) -> bool:
    return bool(texts) and all(map(_TIMESTAMP.fullmatch, texts))


def is_repetitive(texts: Sequence[str]) -> bool:
    """As in a column of "open" and "closed". An empty column counts too."""
    return len(set(texts)) <= len(texts) * 2 / 3
