"""Can the English checkpoint read this state? The answer, with the evidence for it."""

import math
import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Any

from laya_runtime.routing.identifier import Candidate, Reading, identify
from laya_runtime.routing.scripts import LATIN, UNKNOWN, script_of, script_shares
from laya_runtime.routing.spans import Span, sentences

# The log-odds by which another language must beat English. Tuned with benchmarks/routing.py.
ALLOWANCE = 4.0
_MAX_SENTENCES = 64
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
_MACHINE_TOKEN = re.compile(r"[@\\_=<>\d]|\w\.\w\w|/.*/")  # addresses, ids, paths, code
_URL_TAIL = re.compile(r"://\S+")


@dataclass(frozen=True, slots=True)
class Evidence:
    """What detection found.

    `margin` is the log-odds of English over its best rival; the text counts as English down to
    `-allowance`. It is None, and there are no candidates, where the script settled the matter.
    `span` is the sentence that speaks most against English, when the state is not English.
    """

    script: str
    shares: dict[str, float]
    is_english: bool
    undecided: bool = False
    language: str | None = None
    candidates: tuple[Candidate, ...] = ()
    margin: float | None = None
    allowance: float = ALLOWANCE
    span: Span | None = None

    def as_dict(self) -> dict[str, Any]:
        span = self.span
        return {
            "script": self.script,
            "script_profile": {script: round(share, 4) for script, share in self.shares.items()},
            "language": self.language,
            "is_english": self.is_english,
            "language_undecided": self.language is None,
            "candidates": {each.language: round(each.probability, 4) for each in self.candidates},
            "margin": None if self.margin is None else round(self.margin, 2),
            "span": span and {"field": span.field, "start": span.start, "end": span.end, "text": span.text},
        }


def detect_script(state: object) -> str:
    """The script of most letters (`latin`, `han`, `cyrillic`, …), or `unknown` when there are none."""
    return next(iter(_shares(sentences(state))), UNKNOWN)


def detect_language(state: object) -> dict[str, Any]:
    """The script and language of a text, a JSON value or a conversation."""
    return examine(state).as_dict()


def is_english(state: object) -> bool:
    """False when some of the state is in another script or language."""
    return examine(state).is_english


def examine(state: object) -> Evidence:
    spans = sentences(state)
    shares = _shares(spans)
    if not shares:
        return Evidence(UNKNOWN, shares, is_english=True, undecided=True)
    if shares.keys() != {LATIN}:
        mostly_latin = next(iter(shares)) == LATIN
        letters, span = max(
            ((_other_script(s.text, mostly_latin), s) for s in spans), key=lambda p: len(p[0])
        )
        if letters:
            return Evidence(next(iter(script_shares(letters))), shares, is_english=False, span=span)
    return _examine_latin(spans, shares)


def _shares(spans: list[Span]) -> dict[str, float]:
    return script_shares("".join(span.text for span in spans))


def _other_script(text: str, mostly_latin: bool) -> str:
    """The letters that are not Latin. Amid Latin text, a lone symbol (π) or a name (Иван) does not count."""
    found = []
    for token in _URL_TAIL.sub("", text).split():
        letters = "".join(char for char in token if script_of(char) not in (LATIN, None))
        if not mostly_latin or (len(set(letters)) > 1 and not letters.istitle()):
            found.append(letters)
    return "".join(found)


def _examine_latin(spans: list[Span], shares: dict[str, float]) -> Evidence:
    worded = [(span, words) for span in spans if (words := _words(span.text))]
    prose = [(span, words) for span, words in worded if _is_prose(span.text, words)]
    # Beside a field of prose, a field that holds none is a name, an address or a tag.
    fields = {span.path for span, _ in prose or worded}
    counted = [(span, words) for span, words in worded if span.path in fields]
    if not counted:
        return Evidence(LATIN, shares, is_english=True, undecided=True)

    whole = _read([words for _, words in counted])
    english = Evidence(LATIN, shares, True, False, "en", whole.candidates, whole.margin)
    one_word = sum(len(words) for _, words in counted) == 1
    if not whole.candidates or (one_word and -2 * ALLOWANCE < whole.margin < 0):
        return replace(english, undecided=True, language=None)

    span, worst = counted[0][0], whole
    suspects = _both_ends(prose or counted) if len(counted) > 1 else []
    if suspects:
        span, worst = min(((s, _read([words])) for s, words in suspects), key=lambda pair: pair[1].margin)
    if whole.margin < -ALLOWANCE:
        return replace(english, is_english=False, language=whole.rival, span=span)

    # Among many English sentences one will look foreign by chance, so each must clear a higher bar.
    allowance = ALLOWANCE * (1 + 1.5 * math.log(len(counted)))
    if prose and worst.margin < -allowance:
        return Evidence(
            LATIN, shares, False, False, worst.rival, worst.candidates, worst.margin, allowance, span
        )
    return english


def _both_ends(items: list[tuple[Span, list[str]]]) -> list[tuple[Span, list[str]]]:
    half = _MAX_SENTENCES // 2
    return items if len(items) <= _MAX_SENTENCES else items[:half] + items[-half:]


def _words(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text.lower() if text.isupper() else text)
    tokens = (token for token in text.split() if not _MACHINE_TOKEN.search(token[:200]))
    return _WORD.findall(" ".join(tokens))


def _is_prose(text: str, words: list[str]) -> bool:
    """Names and addresses are capitals and numbers, joined at most by short particles (de la, van der)."""
    plain = [word for word in words if word.islower()]
    return len(words) >= 3 and sum(map(len, plain)) >= 8 and len(plain) >= 0.45 * len(text.split())


def _read(word_lists: list[list[str]]) -> Reading:
    """Identify some sentences. If they are English but for their names, they are English."""
    reading = identify([word for words in word_lists for word in words])
    if reading.margin < -ALLOWANCE:
        plain = [word for words in word_lists for i, word in enumerate(words) if not (i and word.istitle())]
        if 1 < len(plain) < sum(map(len, word_lists)) and (unnamed := identify(plain)).margin > 0:
            return unnamed
    return reading
