"""What is timed. Each workload is a list of requests, taken in turn."""

import csv
from itertools import islice, product
from pathlib import Path
from typing import Any

from laya_runtime import triage_questions
from laya_snake import prompts
from laya_snake.board import Game
from laya_snake.shield import survey

Request = dict[str, Any]

TICKET = (
    "You billed my card twice for March and nobody has answered my last two emails. "
    "Please send the extra $49 back today, my rent is due tomorrow."
)
LONG_TEXT = " ".join((Path(__file__).parents[1] / "LICENSE").read_text().split())[:6_000]
_SHORT = [f"I was charged twice for my {thing} last week." for thing in ("order", "plan", "ticket", "room")]
_TEAM = {"type": "choice", "instructions": "Which team?", "criteria": ["billing", "technical", "sales"]}
_TOPICS = ("money", "delivery", "login", "privacy", "pricing", "quality", "staff", "delays", "fraud", "bugs")
_FORMS: list[dict[str, Any]] = [
    {"type": "noul", "instructions": "Is it about {}?"},
    {"type": "noul", "instructions": "Does the customer complain of {}?"},
    {"type": "choice", "instructions": "What is the tone on {}?", "criteria": ["good", "neutral", "bad"]},
    {"type": "choice", "instructions": "Who should answer on {}?", "criteria": ["bot", "agent", "manager"]},
    {"type": "score", "instructions": "How much does {} matter?", "criteria": ["little", "some", "a lot"]},
]


def texts_of(path: Path, count: int = 2000) -> list[str]:
    """Read the first texts of a CSV file with a `text` column, such as banking77's test.csv."""
    with path.open(encoding="utf-8", newline="") as file:
        return [row["text"] for row in islice(csv.DictReader(file), count)]


def _snake_frames(count: int) -> list[Request]:
    game, frames = Game(), []
    for _ in range(count):
        truth = survey(game.board)
        prompt = prompts.build(prompts.Style.COMPACT, game.board, truth)
        frames.append({"state": prompt.state, "questions": prompt.questions})
        game.step(truth.planned or "UP")
    return frames


def workloads() -> dict[str, list[Request]]:
    fifty = {
        f"q{n}": form | {"instructions": form["instructions"].format(topic)}
        for n, (topic, form) in enumerate(product(_TOPICS, _FORMS))
    }
    return {
        "one question": [{"state": state, "questions": {"team": _TEAM}} for state in _SHORT],
        "Snake frame": _snake_frames(20),
        "triage preset": [{"state": {"message": TICKET}, "questions": triage_questions()}],
        "50 questions": [{"state": state, "questions": fifty} for state in _SHORT],
        "full context": [{"state": LONG_TEXT, "questions": {"team": _TEAM}}],
    }
