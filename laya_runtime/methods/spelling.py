"""Show the model labels such as `GetWeather` and `card_arrival` as plain words."""

import re
from collections import Counter
from dataclasses import replace

from laya_runtime.kinds import Question

_JOINERS = re.compile(r"_+|(?<=[^\W\d])[-./](?=[^\W\d])")
_HUMPS = re.compile(r"(?<=[a-z0-9][a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z][a-z])")


def as_words(label: str) -> str:
    """Spell a label as plain words. One that already has spaces is left as its author spelt it."""
    if " " in label:
        return label
    words = _HUMPS.sub(" ", _JOINERS.sub(" ", label)).split()
    if label.isupper() and len(words) > 1:  # REFUND_REQUEST is shouted, while ATM is an abbreviation
        return " ".join(words).lower()
    return " ".join(word.lower() if word.istitle() else word for word in words) or label


def in_words(question: Question) -> Question:
    """Respell the text that the model reads. Options that would then read alike keep their spelling."""
    spelt = [as_words(str(option.label)) for option in question.options]
    uses = Counter(spelt)
    options = tuple(
        replace(option, text=words + option.text.removeprefix(str(option.label)))
        if uses[words] == 1
        else option
        for option, words in zip(question.options, spelt, strict=True)
    )
    return replace(question, options=options)
