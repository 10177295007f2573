"""The presets, and the held-out states written for them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import yaml

HERE = Path(__file__).parent
PRESETS = ("triage", "email", "guard", "moderation", "router")
Answer = str | bool | int


@dataclass(frozen=True, slots=True)
class Case:
    state: dict[str, str]
    right: dict[str, list[Answer]]


@cache
def read_yaml(path: Path) -> Any:
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def preset(name: str) -> Any:
    return read_yaml(HERE.parent / "presets" / f"{name}.yaml")


def cases(name: str, split: Literal["dev", "test"]) -> list[Case]:
    found = []
    for text, *answers in read_yaml(HERE / "tickets" / f"{split}.yaml")[name]:
        values = ["sender@example.com", *text] if name == "email" else [text]
        right = [answer if isinstance(answer, list) else [answer] for answer in answers]
        state = dict(zip(preset(name)["state"], values, strict=True))
        found.append(Case(state, dict(zip(preset(name)["questions"], right, strict=True))))
    return found


def chosen(answer: dict[str, Any]) -> Answer:
    """The likeliest option of one answer in a result: a label, a level or a truth value."""
    if answer["type"] == "noul":
        return bool(answer["noul"] > 0.5)
    top: str = max(answer["probabilities"], key=answer["probabilities"].get)
    return int(top) if answer["type"] == "score" else top
