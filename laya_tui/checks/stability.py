"""Ask the same question in ways that should not matter, and see whether the answer moves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from laya_runtime.answer import Answer
from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.questions import parse_question
from laya_tui.answering.outcome import Asker

MAX_ROTATIONS = 5


@dataclass(frozen=True)
class Variant:
    name: str
    probabilities: tuple[float, ...]
    """The probabilities, in the order of the options as the question was written."""
    reorders: bool = False
    """Whether it changes nothing but the order of the options."""

    @property
    def winner(self) -> int:
        return self.probabilities.index(max(self.probabilities))


@dataclass(frozen=True)
class Stability:
    variants: tuple[Variant, ...]
    """The question as written comes first."""
    control: Variant
    """The answer for an empty state: the question's own bias."""

    @property
    def ranges(self) -> list[tuple[float, float]]:
        columns = zip(*(variant.probabilities for variant in self.variants), strict=True)
        return [(min(column), max(column)) for column in columns]

    @property
    def flips(self) -> bool:
        return len({variant.winner for variant in self.variants}) > 1

    @property
    def flips_with_order(self) -> bool:
        return any(each.reorders and each.winner != self.variants[0].winner for each in self.variants)


def stability(asker: Asker, answer: Answer) -> Stability:
    question = answer.question
    forms = list(_forms(question))
    try:
        asked = asker.ask(asker.document.state, [form for _, form, _ in forms])
    except InputError:  # A variant does not fit the budget, or the server cannot be asked it.
        forms, asked = [], []
    variants = []
    for (name, form, is_reversed), other in zip(forms, asked, strict=True):
        # The logits go back into the written order first, so that each option meets its own bias.
        logits = other.merged.logits[::-1] if is_reversed else other.merged.logits
        probabilities = answer.policy.probabilities(logits, other.merged.deciding.temperature)
        variants.append(Variant(name, tuple(probabilities), reorders=form.options == question.options))
    (control,) = asker.ask("", [question])
    return Stability(
        (Variant("as written", tuple(answer.probabilities)), *variants),
        Variant("empty state", tuple(control.probabilities)),
    )


def _forms(question: Question) -> Iterator[tuple[str, Question, bool]]:
    """Yield each variant's name and question, and whether its probabilities come back in reverse."""
    order, count = question.order, len(question.order)
    raw = {"type": question.type, "instructions": question.instructions}
    descriptions = [option.description for option in question.options]
    if count < 2:
        return
    if question.type == "score":
        yield "scale reversed", parse_question(question.id, raw | {"criteria": descriptions[::-1]}), True
        return
    yield "order reversed", replace(question, order=order[::-1]), False
    if question.type == "noul":
        criteria = dict(zip(("false", "true"), descriptions, strict=True))
        for false, true in ("AB", "BA"):
            neutral = {**raw, "criteria": criteria, "labels": {"false": false, "true": true}}
            yield f"labels {false}, {true}", parse_question(question.id, neutral), False
    elif count > 2:
        rotations = min(count - 1, MAX_ROTATIONS)
        for shift in (n * count // (rotations + 1) for n in range(1, rotations + 1)):
            yield f"rotated by {shift}", replace(question, order=order[shift:] + order[:shift]), False
