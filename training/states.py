"""The many ways in which one text may arrive: mistyped, padded, as JSON or in a conversation."""

import json
import re
from random import Random

from training.grammar import Grammar
from training.heldout import PRESETS, preset
from training.samples import Sample

_FIELDS = ("message", "text", "body", "content", "input", "prompt", "post", "request", "review", "ticket")
_EXTRAS = {
    "id": "<id>",
    "user": "<name>",
    "from": "<address>",
    "channel": "{email|chat|web|phone}",
    "plan": "{free|pro|team}",
    "date": "20%%-0%-1%",
}
# Dropping or mistyping one of these would change the right answer.
_NEGATION = re.compile(r"n't|\b(no|not|never|dont|nothing|nobody|without)\b", re.IGNORECASE)


def roughen(text: str, rng: Random) -> str:
    """Text as people type it."""
    parts = text.split(" ")
    for _ in range(1 + len(parts) // 15 if len(parts) > 4 and rng.random() < 0.35 else 0):
        at = rng.randrange(len(parts))
        word = parts[at]
        if not _NEGATION.search(word) and "\n" not in word:
            cut = rng.randrange(len(word) + 1)
            typos = [[word[:cut] + word[cut + 1 :]], [word[: cut + 1] + word[cut:]]]
            filler = rng.choice(("just", "really", "actually", "also", "um", "the", "so", "well", "and"))
            parts[at : at + 1] = rng.choice([[], [], [filler, word], *typos])
    text, style = " ".join(parts), rng.random()
    if style < 0.2:
        text = text.lower()
    elif style < 0.3:
        text = re.sub(r"[.!?]+( |$)", rng.choice((r",\1", r"\1")), text.lower()).rstrip(",")
    elif style < 0.32:
        text = text.upper()
    elif style < 0.6:
        text = text[:1].upper() + text[1:]
    if rng.random() < 0.08:
        text = text.replace("'", rng.choice(("", "’")))
    return text.rstrip(".?") if rng.random() < 0.2 else text


def dress(sample: Sample, grammar: Grammar, rng: Random) -> tuple[str, str | None]:
    """The state as the model reads it, and the name of the field that holds the text, if any."""

    def say(template: str) -> str:
        return grammar.write(template, rng)[0]

    text, shape = roughen(sample.text, rng), rng.random()
    if sample.source in PRESETS and rng.random() < 0.03:
        lines = [say("<padding>") for _ in range(rng.randint(1, rng.choice((4, 8, 24))))]
        lines.insert(rng.choice((0, len(lines), rng.randrange(len(lines)))), text)
        text = " ".join(lines)
    state: object
    if shape < 0.35 or (shape < 0.65 and sample.source not in PRESETS):
        return text + rng.choice(("", "", "", "\n")), None
    if shape > 0.9:
        key, turns = rng.choice(("content", "content", "text")), [("user", text)]
        first, stop, rest = text.partition(". ")
        if rest and rng.random() < 0.4:
            turns = [("user", first + stop.strip()), ("assistant", say("<agent_turn>")), ("user", rest)]
        if rng.random() < 0.6:
            turns.insert(0, (rng.choice(("assistant", "agent", "system")), say("<agent_turn>")))
        if rng.random() < 0.3:
            turns.insert(0, ("user", say("{<hello>|<background>}")))
        if rng.random() < 0.3:
            turns.append(("assistant", say("<agent_turn>")))
        state = [{"role": role, key: said} if shape < 0.99 else said for role, said in turns]
        return json.dumps(state, ensure_ascii=False), None
    own = sample.source in PRESETS and shape < 0.82
    field = list(preset(sample.source)["state"])[-1] if own else rng.choice(_FIELDS)
    if own and sample.source == "email":
        subject, _, body = text.partition("\n")
        subject = subject if rng.random() < 0.85 else say("{<vague>|}")
        state = {"from": say("<address>"), "subject": subject, "body": body}
    else:
        extras = rng.sample(list(_EXTRAS), rng.choice((0, 0, 0, 0, 1, 2)))
        items = [(field, text), *((key, say(_EXTRAS[key])) for key in extras)]
        state = dict(rng.sample(items, len(items)))
    return json.dumps(state, ensure_ascii=False), field
