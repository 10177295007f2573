"""Name a group of texts by the words that most of them have, and that few other texts do."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import count
from statistics import median

from laya_tui.data.arrays import Ints

_TOPICS = "amount back bill call detail empty find fire found full interest move name not system"
_COURTESIES = "able afternoon did does got hello help hey hi just know like morning need thank thanks want"
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+)")
"""Thai, Japanese and Chinese have no spaces, so each pair of their characters stands for a word."""
_LONGEST_WORD = 24
_MOST_WORDS = 3
_LEAST_SCORE = 0.4
"""A further word must score this share of what the best one does."""
_SHORTEST_STEM = 4
_SMOOTHING = 0.05


class Namer:
    def __init__(self, texts: Sequence[str]) -> None:
        self._words = [list(dict.fromkeys(_words(text))) for text in texts]
        self._everywhere = Counter(word for words in self._words for word in words)

    def name(self, members: Ints, taken: Collection[str]) -> str:
        """Name the texts at these places. The name is none of `taken`, whatever their letter case."""
        texts = [self._words[member] for member in members.tolist()]
        scores = self._scores(texts)
        best = max(scores.values(), default=0)
        strong = sum(score >= _LEAST_SCORE * best for score in scores.values())

        def usual_place(word: str) -> float:
            return median(words.index(word) / len(words) for words in texts if word in words)

        names = [
            " ".join(sorted(list(scores)[:length], key=usual_place)) or "other"
            for length in range(min(strong, _MOST_WORDS), _MOST_WORDS + 2)
        ]
        folded = {name.casefold() for name in taken}
        free = next((name for name in names if name.casefold() not in folded), None)
        numbered = (f"{names[0]} {number}" for number in count(2))
        return free or next(name for name in numbered if name.casefold() not in folded)

    def _scores(self, texts: Sequence[Sequence[str]]) -> dict[str, float]:
        """Give the few best words, the best first, with one form of each."""
        inside = Counter(word for words in texts for word in words)
        others = max(len(self._words) - len(texts), 1)

        def score(word: str) -> float:
            share, elsewhere = inside[word] / len(texts), (self._everywhere[word] - inside[word]) / others
            return share * math.log((share + _SMOOTHING) / (elsewhere + _SMOOTHING))

        chosen: dict[str, float] = {}
        for word in sorted(inside, key=score, reverse=True):
            if len(chosen) > _MOST_WORDS or score(word) <= 0:
                break
            if not any(_are_forms_of_one_word(word, other) for other in chosen):
                chosen[word] = score(word)
        return chosen


def _words(text: str) -> Iterator[str]:
    """A word is a run of two or more letters and their marks."""
    letters = (each if unicodedata.category(each)[0] in "LM" else " " for each in _without_endings(text))
    for word in _UNSPACED.sub(r" \1 ", "".join(letters)).split():
        if _UNSPACED.match(word):
            yield from (word[at : at + 2] for at in range(len(word) - 1))
        elif 1 < len(word) <= _LONGEST_WORD and word not in _stop_words():
            yield word


@cache
def _stop_words() -> frozenset[str]:
    """The usual English list has some words that may well be a topic, and lacks those of a polite request."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset(ENGLISH_STOP_WORDS).difference(_TOPICS.split()).union(_COURTESIES.split())


def _without_endings(text: str) -> str:
    """Make "can't" and "didn't" into "not", and "I've" into "I"."""
    text = re.sub(r"\b\w+n['’]t\b", "not", text.lower())
    return re.sub(r"['’](ve|ll|re)\b", "", text)


def _are_forms_of_one_word(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return longer.startswith(shorter[: max(_SHORTEST_STEM, len(shorter) - 2)])
