"""The labelled texts that the starter learns from: generated ones, and the public training splits."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

from training.corpus import Record, read
from training.grammar import Facts, Grammar
from training.heldout import PRESETS, cases, preset

# How many texts each seed pool writes, and the facts that it labels besides its preset's questions.
GENERATED = {
    "triage": (
        140_000,
        ("area", "sentiment", "kind", "wants_human", "complaint", "follow_up", "rude", "threat", "spam"),
    ),
    "email": (50_000, ()),
    "guard": (50_000, ()),
    "moderation": (40_000, ("sentiment",)),
    "router": (30_000, ()),
    "general": (30_000, ("theme", "sentiment")),
}
# Sets whose labels are offered as options, as they are.
LABELLED = ("banking77", "clinc150", "hwu64", "mmlu_topics", "goemotions", "nlupp", "langid")
# Sets whose labels become facts.
CONVERTED = ("uci_sentiment", "vader_valence", "sms_spam")
_VALENCE = ("very negative", "negative", "neutral", "positive", "very positive")


@dataclass(frozen=True, slots=True)
class Sample:
    source: str
    text: str
    facts: Facts
    labels: tuple[str, ...] = ()


@cache
def grammar(data: Path | None) -> Grammar:
    """The seeds, mixed with public sentences, which are blank when there is no data folder."""

    def texts(name: str, labels: list[str]) -> list[str]:
        if data is None:
            return [""]
        records = read(data, name, "train")
        if unknown := set(labels) - {record.label for record in records}:
            raise ValueError(f"{name} has no label {unknown}")
        return [record.text for record in records if record.label in labels and len(record.text) < 300]

    return Grammar(texts)


def words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[a-z0-9']+", text.lower()))


def generate(data: Path | None, source: str, count: int, seed: int) -> list[Sample]:
    """Up to `count` texts from one pool. One that repeats a held-out state is dropped."""
    rng = Random(f"{source} {seed}")
    kept = {*GENERATED[source][1], *(preset(source)["questions"] if source in PRESETS else ())}
    held = [case.state for name in PRESETS for case in cases(name, "dev") + cases(name, "test")]
    banned = {words(list(state.values())[-1]) for state in held}
    samples = []
    for _ in range(count):
        text, facts = grammar(data).write(f"<{source}>", rng)
        text = re.sub(r" +", " ", text).strip()
        text = re.sub(r"(^|[.!?] |\n)([a-z])", lambda match: match[1] + match[2].upper(), text)
        if words(text.rpartition("\n")[2]) not in banned:
            samples.append(Sample(source, text, {key: facts[key] for key in facts if key in kept}))
    return samples


def _facts(name: str, record: Record) -> Facts:
    if name == "sms_spam":
        return {"spam": float(record.label == "spam")}
    if name == "uci_sentiment":
        return {"sentiment": record.label, "valence": 3.4 if record.label == "positive" else 0.6}
    if name == "vader_valence":
        return {
            "sentiment": record.label.removeprefix("very "),
            "valence": float(_VALENCE.index(record.label)),
        }
    if name == "langid":
        return {"is_english": float(record.label == "English")}
    facts: Facts = {"is_english": 1.0}
    if name in ("banking77", "goemotions", "nlupp") and re.fullmatch(r"[^.!?]+[.!?]", record.text):
        facts["is_question"] = float(record.text.endswith("?"))
    return facts


def public(data: Path) -> list[Sample]:
    return [
        Sample(name, record.text, _facts(name, record), record.labels if name in LABELLED else ())
        for name in LABELLED + CONVERTED
        for record in read(data, name, "train")
        if record.labels and len(record.text) < 500
    ]
