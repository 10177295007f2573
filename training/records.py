"""Questions whose answer is written in the state: a field of a JSON record, or a plain statement."""

import json

from training.asking import Asker, Question

_VALUES = {
    "status": "{open|closed|pending|shipped|delivered|cancelled|failed|active|approved|rejected|draft}",
    "color": "{red|green|blue|black|white|yellow|grey|brown|pink|orange}",
    "size": "{small|medium|large|tiny|huge}",
    "priority": "{low|medium|high|critical}",
    "plan": "{free|basic|pro|team|enterprise}",
    "role": "{admin|guest|owner|editor|viewer}",
    "city": "<city>",
    "country": "<country>",
    "name": "<name>",
    "day": "<day>",
    "month": "<month>",
    "product": "<item>",
    "device": "<device>",
    "language": "<language>",
}
_FLAGS = ("paid", "verified", "active", "enabled", "locked", "signed", "available", "expired", "late", "open")
_THING = "{order|user|account|item|ticket|door|car|box|invoice|job|house|<item>}"


def ask(asker: Asker) -> tuple[str, Question]:
    rng, thing = asker.rng, asker.say(_THING)
    keys = rng.sample([*_VALUES, *_FLAGS], rng.randint(1, 4))
    record = {key: asker.say(_VALUES[key]) if key in _VALUES else rng.random() < 0.5 for key in keys}
    if rng.random() < 0.35:
        claims = {key: key if value is True else value or f"not {key}" for key, value in record.items()}
        plain = (*_FLAGS, "color", "size", "status")
        state = " ".join(f"The {thing if key in plain else key} is {claim}." for key, claim in claims.items())
    else:
        state = json.dumps({thing: record} if rng.random() < 0.3 else record)
    key, value = rng.choice(list(record.items()))
    if isinstance(value, bool):
        return state, asker.noul(asker.instruct(f"Is {{the {thing}|it|this}} {key}?"), value)
    others = sorted({asker.say(_VALUES[key]) for _ in range(4)} - set(record.values())) or ["unknown"]
    if rng.random() < 0.5:
        instructions = asker.instruct(f"{{What is the|Which|What}} {key}?")
        return state, asker.choice(instructions, [value, *others], [1.0] + [0.0] * len(others))
    guess = rng.choice((value, rng.choice(others)))
    return state, asker.noul(asker.instruct(f"Is the {{{key}|{thing}}} LABEL?", guess), guess == value)
