"""Decide whether the English checkpoint can read a state, and keep the evidence."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from laya_runtime.routing.identifier import Candidate, Reading, identify
from laya_runtime.routing.scripts import LATIN, UNKNOWN, script_shares
from laya_runtime.routing.spans import Span, sentences
from laya_runtime.routing.words import (
    is_phrase,
    is_prose,
    is_technical_english,
    latin_words,
    letters_of_other_scripts,
)

# The log-odds by which another language must beat English. Tuned with benchmarks/routing.py.
ALLOWANCE = 4.0
# Jargon such as "invalid token" looks foreign letter by letter, though every word of it is English.
_JARGON_ALLOWANCE = 40.0
_MAX_SENTENCES = 64


@dataclass(frozen=True, slots=True)
class Evidence:
    """This is what detection found.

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
        span = None
        if self.span:
            span = {
                "field": self.span.field,
                "start": self.span.start,
                "end": self.span.end,
                "text": self.span.text,
            }
        return {
            "script": self.script,
            "script_profile": {script: round(share, 4) for script, share in self.shares.items()},
            "language": self.language,
            "is_english": self.is_english,
            "language_undecided": self.language is None,
            "candidates": {each.language: round(each.probability, 4) for each in self.candidates},
            "margin": None if self.margin is None else round(self.margin, 2),
            "span": span,
        }


def detect_script(state: object) -> str:
    """Name the script of most letters (`latin`, `han`, `cyrillic`, …), or `unknown` when there are none."""
    return _main_script(_shares(sentences(state)))


def detect_language(state: object) -> dict[str, Any]:
    """Report the script and language of a text, a JSON value or a conversation."""
    return examine(state).as_dict()


def is_english(state: object) -> bool:
    """Return False when some of the state is in another script or language."""
    return examine(state).is_english


def examine(state: object) -> Evidence:
    spans = sentences(state)
    shares = _shares(spans)
    if not shares:
        return Evidence(UNKNOWN, shares, is_english=True, undecided=True)
    if shares.keys() != {LATIN}:
        mostly_latin = _main_script(shares) == LATIN
        other_letters = {span: letters_of_other_scripts(span.text, mostly_latin) for span in spans}
        span = max(spans, key=lambda span: len(other_letters[span]))
        if letters := other_letters[span]:
            return Evidence(_main_script(script_shares(letters)), shares, is_english=False, span=span)
    return _examine_latin(spans, shares)


def _shares(spans: list[Span]) -> dict[str, float]:
    return script_shares("".join(span.text for span in spans))


def _main_script(shares: dict[str, float]) -> str:
    return next(iter(shares), UNKNOWN)


class _Sentence(NamedTuple):
    span: Span
    words: list[str]


def _examine_latin(spans: list[Span], shares: dict[str, float]) -> Evidence:
    """Weigh the state as a whole, and then each sentence, to find one foreign turn among English ones."""
    worded = [_Sentence(span, words) for span in spans if (words := latin_words(span.text))]
    prose = [each for each in worded if is_prose(each.span.text, each.words)]
    # Beside a field of prose, a field that holds none is a name, an address or a tag.
    fields = {each.span.path for each in prose or worded}
    counted = [each for each in worded if each.span.path in fields]
    if not counted:
        return Evidence(LATIN, shares, is_english=True, undecided=True)

    whole = _read(counted)
    words = [word for each in counted for word in each.words]
    allowance = _JARGON_ALLOWANCE if is_technical_english(words) else ALLOWANCE
    english = _evidence(shares, whole, allowance)
    if not whole.candidates or (len(words) == 1 and -2 * ALLOWANCE < whole.margin < 0):
        return replace(english, undecided=True, language=None)
    if whole.margin < -allowance:
        span = counted[0].span if len(counted) == 1 else _least_english(prose or counted)[1]
        return _evidence(shares, whole, allowance, span)

    # A field too short to be prose can still hold the request.
    others = (each for each in worded if each.span.path not in fields)
    phrases = [each for each in others if is_phrase(each.span.text, each.words)]
    suspects = prose + phrases if len(counted) > 1 else phrases
    if suspects := [each for each in suspects if not is_technical_english(each.words)]:
        worst, span = _least_english(suspects)
        # Among many English sentences one will look foreign by chance, so each must clear a higher bar.
        allowance = ALLOWANCE * (1 + 1.5 * math.log(len(counted) + len(phrases)))
        if worst.margin < -allowance:
            return _evidence(shares, worst, allowance, span)
    return english


def _evidence(
    shares: dict[str, float], reading: Reading, allowance: float, foreign_span: Span | None = None
) -> Evidence:
    return Evidence(
        LATIN,
        shares,
        is_english=foreign_span is None,
        language="en" if foreign_span is None else reading.rival,
        candidates=reading.candidates,
        margin=reading.margin,
        allowance=allowance,
        span=foreign_span,
    )


def _least_english(suspects: list[_Sentence]) -> tuple[Reading, Span]:
    """Of very many sentences, only those at both ends are weighed."""
    if len(suspects) > _MAX_SENTENCES:
        half = _MAX_SENTENCES // 2
        suspects = suspects[:half] + suspects[-half:]
    readings = [(_read([each]), each.span) for each in suspects]
    return min(readings, key=lambda pair: pair[0].margin)


def _read(passage: list[_Sentence]) -> Reading:
    """Identify the language of some sentences. Foreign names do not make English text foreign."""
    words = [word for each in passage for word in each.words]
    reading = identify(words)
    if reading.margin < -ALLOWANCE:
        unnamed = [word for each in passage for word in _without_names(each.words)]
        if 1 < len(unnamed) < len(words) and (unnamed_reading := identify(unnamed)).margin > 0:
            return unnamed_reading
    return reading


def _without_names(words: list[str]) -> list[str]:
    """Drop capitalised words as names. The first word stays, as any sentence starts with a capital."""
    return [words[0], *(word for word in words[1:] if not word.istitle())]
