"""Questions about a sample's facts, worded afresh each time, with their right answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Literal

from training.grammar import Grammar
from training.heldout import HERE, PRESETS, preset, read_yaml
from training.samples import Sample

Kind = Literal["choice", "score", "noul"]
NO, YES = "no, the statement does not hold", "yes, the statement holds"
WORDINGS = read_yaml(HERE / "wordings.yaml")
ABOUT = (
    "{Is TEXT {about|about|about|related to|to do with|a question about} LABEL?|TEXT is about LABEL.|"
    "Does TEXT {mention|concern|involve|talk about|discuss|refer to|describe|report} {|||a |the }LABEL?|"
    "Is the {topic|subject|intent} LABEL?|Is TEXT {a |}LABEL{| issue| request| problem| question}?|"
    "{Is|Are} {the user|the customer|they} {asking|talking|writing} about {||a |the |their }LABEL?|"
    "{Does the user|Does the customer|Do they} {want|want to|need|ask for|ask about|mention} LABEL?|LABEL?}"
)
NOT_ABOUT = "{Is TEXT {unrelated to|about something other than|not about} LABEL?|TEXT is not about LABEL.}"
WHICH = (
    "{What is TEXT about?|What is the {intent|topic|subject|category|purpose}{| of TEXT}?|Classify TEXT.|"
    "What does the {user|customer|writer|sender} {want|need|ask for}?|{Pick|Choose|Select} {one|a category|"
    "the best {label|match|option}}.|Which {label|category|topic|intent|option|team|department} {fits|"
    "describes|matches|suits} TEXT{| best}?|What {kind|type} of {message|request|text|issue} is this?|"
    "{Intent|Topic|Category}{|?}}"
)
_NAMES = "{this|this|this|it|the {message|text|request|ticket}|this {message|text|email|post|comment}}"


@dataclass(frozen=True, slots=True)
class Question:
    kind: Kind
    instructions: str
    options: Sequence[str]  # as the model reads them
    target: Sequence[float]  # weights, not yet normalised
    phrases: Sequence[str] = ()  # the bare label of each option, where the teacher knows it


def level_target(value: float, count: int) -> list[float]:
    """A fractional level is shared by its neighbours, and near misses are a little right."""
    return [max(0, 1 - abs(level - value)) + 0.12 * math.exp(-abs(level - value)) for level in range(count)]


class Asker:
    """Words questions about one state, whose text is in `field` when the state is a mapping."""

    def __init__(self, grammar: Grammar, rng: Random, field: str | None) -> None:
        self.grammar, self.rng, self.field = grammar, rng, field

    def say(self, template: str, label: str = "") -> str:
        text = self.grammar.write(template, self.rng)[0]
        if "TEXT" in text:
            named = self.field and self.rng.random() < 0.3
            text = text.replace("TEXT", f"`{self.field}`" if named else self.say(_NAMES))
        return text.replace("LABEL", label)

    def instruct(self, template: str, label: str = "") -> str:
        text = self.say(template, label)
        return text.lower().rstrip("?.") if self.rng.random() < 0.1 else text[0].upper() + text[1:]

    def noul(self, instructions: str, truth: float, no: str = NO, yes: str = YES) -> Question:
        labels, style = ("false", "true"), self.rng.random()
        if style < 0.05:
            return self._shuffled(
                "choice", instructions, self.say("{no yes|No Yes}").split(), [1 - truth, truth]
            )
        if style < 0.17:
            labels = self.rng.choice((("no", "yes"), ("A", "B"), ("B", "A"), ("0", "1"), ("No", "Yes")))
        if yes == YES and self.rng.random() < 0.15:
            no, yes = self.rng.choice((("no", "yes"), ("it is not", "it is"), ("it does not", "it does")))
        options = [f"{labels[0]}: {no}", f"{labels[1]}: {yes}"]
        if self.rng.random() < 0.15:
            return Question("noul", instructions, options[::-1], [truth, 1 - truth])
        return Question("noul", instructions, options, [1 - truth, truth])

    def about(self, label: str, truth: float) -> Question:
        if self.rng.random() < 0.08:
            return self.noul(self.instruct(NOT_ABOUT, label), 1 - truth)
        if self.rng.random() < 0.15:
            no, yes = (
                self.say("{something else|not LABEL|it is not}", label),
                self.say("{|about }LABEL", label),
            )
            return self.noul(self.instruct(ABOUT, label), truth, no, yes)
        return self.noul(self.instruct(ABOUT, label), truth)

    def choice(
        self, instructions: str, labels: Sequence[str], target: Sequence[float], notes: Sequence[str] = ()
    ) -> Question:
        """A choice among `labels`, written in one of the styles that people use."""
        style, names = self.rng.random(), list(labels)
        if style < 0.15:
            names = [label.replace(" ", "_") for label in labels]
        elif style < 0.25:
            names = [label.capitalize() for label in labels]
        elif style < 0.3 and len(labels) <= 8:
            names, notes = self.rng.sample("ABCDEFGH", len(labels)), notes or labels
        options = [f"{name}: {note}" for name, note in zip(names, notes, strict=True)] if notes else names
        return self._shuffled("choice", instructions, options, target, labels)

    def _shuffled(
        self,
        kind: Kind,
        instructions: str,
        options: Sequence[str],
        target: Sequence[float],
        phrases: Sequence[str] = (),
    ) -> Question:
        order = self.rng.sample(range(len(options)), len(options))
        moved = [phrases[i] for i in order] if phrases else ()
        return Question(kind, instructions, [options[i] for i in order], [target[i] for i in order], moved)

    def fact(self, sample: Sample) -> Question:
        key, value = self.rng.choice(list(sample.facts.items()))
        spec = preset(sample.source)["questions"].get(key) if sample.source in PRESETS else None
        if spec and self.rng.random() < 0.5:
            return self._preset(spec, value)
        if isinstance(value, str):
            return self._class(WORDINGS["classes"][key], value.split("/"))
        if key in WORDINGS["scales"]:
            return self._scale(WORDINGS["scales"][key], value)
        if key == "is_urgent" and self.rng.random() < 0.2:
            return self._scale(WORDINGS["scales"]["urgency"], 0.2 + 1.8 * value)
        return self._flag(WORDINGS["flags"][key], value)

    def _preset(self, spec: Any, value: float | str) -> Question:
        instructions, criteria = spec["instructions"], spec["criteria"]
        if isinstance(value, str):
            options = [f"{label}: {note}" for label, note in criteria.items()]
            target = [float(label in value.split("/")) for label in criteria]
            if self.rng.random() < 0.5:
                return self._shuffled("choice", instructions, options, target)
            return Question("choice", instructions, options, target)
        if spec["type"] == "score":
            return self._score(instructions, criteria, value)
        if self.rng.random() < 0.15:
            return self.noul(instructions, value)
        return self.noul(instructions, value, criteria["false"], criteria["true"])

    def _flag(self, wording: Any, truth: float) -> Question:
        style = self.rng.random()
        if style < 0.15:
            names = [self.say(name) for name in wording["names"]]
            return self.choice(
                self.instruct("{" + wording["ask"] + "|" + WHICH + "}"), names, [truth, 1 - truth]
            )
        denied = "deny" in wording and self.rng.random() < 0.2
        notes = [self.say(wording["no"]), self.say(wording["yes"])] if style < 0.45 else []
        if denied:
            return self.noul(self.instruct(wording["deny"]), 1 - truth, *notes[::-1])
        return self.noul(self.instruct(wording["ask"]), truth, *notes)

    def _class(self, wording: Any, right: list[str]) -> Question:
        rng, labels = self.rng, wording["labels"]
        rest = next((label for label in ("other", "general") if label in labels), None)
        named = [label for label in labels if label != rest]
        if rng.random() < 0.35:
            label = rng.choice(right if rng.random() < 0.35 and rest not in right else named)
            name, truth = self.say(labels[label][0]).replace("_", " "), (label in right) / len(right) ** 0.5
            if "is" in wording:
                return self.noul(self.instruct(wording["is"], name), truth)
            return self.about(name, truth)
        shown = rng.sample(list(labels), rng.randint(2, min(len(labels), 8)))
        if not set(shown) & set(right):
            if rest in shown and rng.random() < 0.5:
                right = [str(rest)]
            else:
                shown.append(right[0])
        names = [self.say(labels[label][0]) for label in shown]
        notes = [self.say(labels[label][1]) for label in shown] if rng.random() < 0.4 else []
        target = [float(label in right) for label in shown]
        if rng.random() < 0.15:
            # An option that the user added, and that is not the answer.
            names.append(
                self.say("{<item>|<subject>|<city>|<person>|<device> rental|legal|press|partnership}")
            )
            notes += names[-1:] if notes else []
            target.append(0)
        return self.choice(
            self.instruct(wording["ask"] if rng.random() < 0.8 else WHICH), names, target, notes
        )

    def _scale(self, wording: Any, value: float) -> Question:
        rng, top, style = self.rng, len(wording["levels"]) - 1, self.rng.random()
        if style < 0.2:
            template, level = wording["above"]
            return self.noul(self.instruct(template), min(1, max(0, (value - level + 0.8) / 0.8)))
        instructions = self.instruct(wording["ask"])
        if style < 0.4:
            scale = "{low,medium,high|low,high|not at all,somewhat,very|1,2,3,4,5|none,low,medium,high}"
            levels = self.say(scale).split(",")
        else:
            levels = [self.say(level) for level in wording["levels"]]
            if top > 2 and rng.random() < 0.25:
                levels = [levels[0], levels[2], levels[-1]]
        value *= (len(levels) - 1) / top
        if rng.random() < 0.1:
            return self.choice(instructions, levels, level_target(value, len(levels)))
        return self._score(instructions, levels, value)

    def _score(self, instructions: str, levels: list[str], value: float) -> Question:
        target = level_target(value, len(levels))
        if self.rng.random() < 0.2:
            levels, target = levels[::-1], target[::-1]
        options = [f"level {index}: {level}" for index, level in enumerate(levels)]
        if self.rng.random() < 0.15:
            return self._shuffled("score", instructions, options, target)
        return Question("score", instructions, options, target)
