"""Measure a checkpoint as the starter's model card does: python -m training.evaluate DATA"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, Literal

import laya_runtime as laya
from laya_snake.prompts import Style, build
from training import snake
from training.corpus import Record, read, read_all
from training.heldout import PRESETS, Answer, cases, chosen, preset


@dataclass(frozen=True, slots=True)
class Trial:
    state: str | dict[str, str]
    question: dict[str, Any]
    right: Sequence[Answer]


def choices(records: Sequence[Record], options: int = 5) -> list[Trial]:
    """Each text with its own label and others of its set, drawn and ordered at random."""
    rng, labels, trials = Random(0), sorted({record.label for record in records}), []
    for record in records:
        shown = rng.sample([label for label in labels if label != record.label], options - 1)
        shown.insert(rng.randrange(options), record.label)
        question = {"type": "choice", "instructions": "What is this message about?", "criteria": shown}
        trials.append(Trial(record.text, question, [record.label]))
    return trials


def topics(records: Sequence[Record]) -> list[Trial]:
    """Each text asked about its own label, or, half of the time, about another."""
    rng, labels, trials = Random(0), sorted({record.label for record in records}), []
    for index, record in enumerate(records):
        label = record.label if index % 2 else rng.choice([each for each in labels if each != record.label])
        question = {"type": "noul", "instructions": f"Is this about {label}?"}
        trials.append(Trial(record.text, question, [label == record.label]))
    return trials


def levels(records: Sequence[Record]) -> list[Trial]:
    scale = ["very negative", "negative", "neutral", "positive", "very positive"]
    question = {"type": "score", "instructions": "How positive is this?", "criteria": scale}
    return [Trial(record.text, question, [scale.index(record.label)]) for record in records]


def flags(records: Sequence[Record], instructions: str, label: str) -> list[Trial]:
    question = {"type": "noul", "instructions": instructions}
    return [Trial(record.text, question, [record.label == label]) for record in records]


def tickets(name: str, split: Literal["dev", "test"]) -> list[Trial]:
    questions = preset(name)["questions"]
    return [
        Trial(case.state, questions[key], case.right[key]) for case in cases(name, split) for key in questions
    ]


def frames(style: Style) -> list[Trial]:
    """New Snake positions, as many of each kind, asked the three questions."""
    rng, trials = Random(0), []
    for group in snake.positions(200, seed=2):
        for board, truth in rng.sample(group, min(len(group), 30)):
            prompt, worth = build(style, board, truth), snake.worth(style, board, truth)
            best = [move.direction for move, w in zip(truth.moves, worth, strict=True) if w == max(worth)]
            trials += [
                Trial(prompt.state, prompt.questions["move"], best),
                Trial(prompt.state, prompt.questions["risk"], [snake.has_route(style, truth)]),
                Trial(prompt.state, prompt.questions["food"], [truth.food_reachable]),
            ]
    return trials


def suites(data: Path, split: Literal["dev", "test"]) -> Iterator[tuple[str, list[Trial]]]:
    unseen = "support_banking" if split == "test" else "support_finance"
    yield "banking77, five-way", choices(read(data, "banking77", split))
    yield f"{unseen}, five-way", choices(read_all(data, unseen))
    yield f"{unseen}, yes or no", topics(read_all(data, unseen))
    yield "uci_sentiment, two-way", choices(read(data, "uci_sentiment", split), 2)
    yield "vader_valence, five levels", levels(read(data, "vader_valence", split))
    yield "sms_spam, yes or no", flags(read(data, "sms_spam", split), "Is this spam?", "spam")
    yield "toxicity, yes or no", flags(read(data, "toxicity", split), "Is this toxic?", "toxic")
    for name in PRESETS:
        yield f"{name} preset", tickets(name, split)
    if split == "test":
        yield from ((f"Snake, {style} prompt", frames(style)) for style in Style)


def answer(agent: laya.Agent, trial: Trial) -> dict[str, Any]:
    found: dict[str, Any] = agent.predict(trial.state, {"q": trial.question})["answers"]["q"]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--model", default="starter")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    args = parser.parse_args()
    agent, mistakes = laya.load(args.model), []
    print("| test | answers | accuracy | mean top probability |\n|---|--:|--:|--:|")
    for name, trials in suites(args.data, args.split):
        answers = [answer(agent, trial) for trial in trials]
        wrong = [(t, chosen(a)) for t, a in zip(trials, answers, strict=True) if chosen(a) not in t.right]
        sure = sum(each["answer_confidence"] for each in answers) / len(trials)
        print(f"| {name} | {len(trials):,} | {1 - len(wrong) / len(trials):.3f} | {sure:.3f} |", flush=True)
        mistakes += wrong if name.endswith("preset") else []
    for trial, given in mistakes:
        print(f"\n{trial.state}\n  {trial.question['instructions']} {given}, not {trial.right}")


if __name__ == "__main__":
    main()
