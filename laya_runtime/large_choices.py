"""The official package's `predict_tournament`. Unlike the `tournament` method, it reports only finalists."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from laya_runtime.errors import InputError
from laya_runtime.kinds import Label
from laya_runtime.methods.tournament import groups_of
from laya_runtime.questions import Questions, State, parse_questions


def predict_tournament(
    agent: Any, state: State, questions: Questions, group_size: int = 16, **predict_options: Any
) -> dict[str, Any]:
    """Narrow each large choice to its groups' winners, then ask an `Agent` or a `Router` every question."""
    if type(group_size) is not int or group_size < 2:
        raise InputError(f"group_size must be a whole number of at least 2, not {group_size!r}.")
    tournament: dict[Any, dict[str, Any]] = {}
    for question in parse_questions(questions):
        if question.type == "choice":
            labels = [option.label for option in question.options]
            tournament[question.id] = {"labels": labels, "n": len(labels), "rounds": 0}
            if len(labels) > group_size and "option_order" in questions[question.id]:
                warnings.warn(f"A tournament ignores the option_order of {question.id!r}.", RuntimeWarning, 2)

    while crowded := {id: entry for id, entry in tournament.items() if len(entry["labels"]) > group_size}:
        groups = [
            (id, group) for id, entry in crowded.items() for group in groups_of(entry["labels"], group_size)
        ]
        asked = {str(number): _narrowed(questions[id], group) for number, (id, group) in enumerate(groups)}
        answers = agent.predict(state, asked, **predict_options)["answers"]
        for entry in crowded.values():
            entry.update(labels=[], rounds=entry["rounds"] + 1)
        for number, (id, _) in enumerate(groups):
            tournament[id]["labels"].append(answers[str(number)]["choice"])

    finals = {
        id: _narrowed(questions[id], entry["labels"]) for id, entry in tournament.items() if entry["rounds"]
    }
    return {**agent.predict(state, {**questions, **finals}, **predict_options), "tournament": tournament}


def _narrowed(question: Mapping[str, Any], labels: Sequence[Label]) -> dict[str, Any]:
    criteria = question["criteria"]
    kept = {label: criteria[label] for label in labels} if isinstance(criteria, Mapping) else list(labels)
    return {"type": "choice", "instructions": question["instructions"], "criteria": kept}
