"""The player's panel, with what it read and answered, and the whole prompt."""

import math
import re
import textwrap
from dataclasses import dataclass
from functools import lru_cache

from laya_snake.frames import Decision, Frame, Header, Player
from laya_snake.picture import words
from laya_snake.picture.lines import Line, box, gap, spread, width_of, wrapped
from laya_snake.prompts import Style, build
from laya_snake.shield import Move, Survey

_ROOMY = 48  # cells inside a panel, from which it uses its longer wording
# The length of each prompt's longest option, leaving aside those for a move that eats.
_LONGEST_OPTION = {Style.COMPACT: 25, Style.DETAILED: 51, Style.FACTS: 48}
_OPENINGS = re.compile("^(This way is |Free. .* food, )")  # what an option can best do without
_PROMPTS = {
    Style.COMPACT: ("compact hints", "compact prompt: it names the best move"),
    Style.DETAILED: ("detailed hints", "detailed prompt: it names the best move"),
    Style.FACTS: ("facts, no hints", "facts prompt: it measures, with no hints"),
}


@dataclass(frozen=True, slots=True)
class Detail:
    """How much the player's panel shows besides its four bars."""

    option_lines: int  # under each bar, for the words that the model read
    estimates: bool  # the answers to the two yes-or-no questions

    @property
    def height(self) -> int:
        return 2 + 4 * (1 + self.option_lines) + 2 * self.estimates


def details(header: Header, style: Style, width: int) -> list[Detail]:
    """List the forms that the player's panel can take at that width, the fullest first."""
    if header.player is not Player.MODEL:
        return [Detail(0, estimates=False)]
    option_lines = 0 if header.other_wording else math.ceil(_LONGEST_OPTION[style] / (width - 4))
    with_estimates = [Detail(lines, estimates=True) for lines in range(option_lines, -1, -1)]
    return [*with_estimates, Detail(0, estimates=False)]


def _bar(move: Move, decision: Decision | None, width: int) -> Line:
    """Draw a direction's probability, and the shield's verdict on it."""
    favoured = decision is not None and move.direction == decision.answer.favourite
    ink = "bold text" if favoured else "muted"
    verdict = (" ✗", "error") if move.refusal else (" ✓", "success")
    value = decision.answer.probabilities[move.direction] if decision else 0.0
    label = ((f"{words.named(move.direction):8}", ink),)
    after = ((f"{value:5.0%}" if decision else "    –", ink), verdict)
    track = max(0, width - width_of(label) - width_of(after))
    full, half = divmod(round(value * track * 2), 2)
    filled = ("━" * full + "╸" * half, "primary" if favoured else "muted")
    return (*label, filled, ("━" * (track - full - half), "panel"), *after)


@lru_cache(maxsize=512)
def _option(text: str, width: int, height: int) -> tuple[Line, ...]:
    """Fit the words that the model read about a direction into exactly `height` lines."""
    parts = re.split("(?<=,) ", text)  # a break at the comma stays put while the numbers change
    if len(parts) > height or max(map(len, parts)) > width:
        parts = textwrap.wrap(text, width, max_lines=height, placeholder="…")
    parts += [""] * (height - len(parts))
    return tuple(((part, "secondary"),) for part in parts)


def _estimate(question: str, yes: float | None, true: bool, width: int) -> Line:
    """Show the model's answer to a yes-or-no question, how sure it is, and whether it is correct."""
    if yes is None:
        return spread(((question, "muted"),), (("–  ", "muted"),), width)
    said_yes = yes >= 0.5
    answer = f"yes{yes:5.0%}" if said_yes else f"no{1 - yes:5.0%}"
    mark, word, ink = ("✓", "correct", "success") if said_yes == true else ("✗", "wrong", "bold error")
    verdict = f"{word:>8} {mark}" if width >= _ROOMY else f" {mark}"
    return spread(((question, "muted"),), ((answer, "text"), (verdict, ink)), width)


def player(header: Header, frame: Frame, truth: Survey, width: int, detail: Detail) -> list[Line]:
    decision, inner = frame.decision, width - 4
    options = build(frame.rules.style, frame.board, truth).questions["move"]["criteria"]
    spare = inner * detail.option_lines - _LONGEST_OPTION[frame.rules.style]
    indent = 2 if spare > 2 * detail.option_lines else 0
    rows: list[Line] = []
    for move in truth.moves:
        rows.append(_bar(move, decision, inner))
        if detail.option_lines:
            text = options[move.direction]
            if spare < 0 or len(text) > (inner - indent) * detail.option_lines:
                text = _OPENINGS.sub("…", text)
            rows += [gap(indent) + line for line in _option(text, inner - indent, detail.option_lines)]
    if detail.estimates:
        risk = decision.answer.dead_end_risk if decision else None
        food = decision.answer.food_reachable if decision else None
        rows.append(
            _estimate("Safe route?", None if risk is None else 1 - risk, bool(truth.permitted), inner)
        )
        rows.append(_estimate("Food in reach?", food, truth.food_reachable, inner))
    note = "reads no prompt"
    if header.player is Player.MODEL:
        brief, full = _PROMPTS[frame.rules.style]
        note = full if inner >= _ROOMY else brief
    return box(((header.player.upper(), "bold primary"),), ((note, "secondary"),), rows, width)


def _labelled(label: str, text: str, ink: str, width: int) -> list[Line]:
    lines = wrapped(text, width - 6, "text")
    return [((f"{label if n == 0 else '':6}", ink), *line) for n, line in enumerate(lines)]


def prompt_height(width: int) -> int:
    """Count the lines that the longest prompt needs once it is wrapped."""
    return 2 + math.ceil(600 / (width - 10))


def prompt(header: Header, frame: Frame, truth: Survey, width: int, height: int) -> list[Line]:
    parts = [("", "A baseline is playing: no model is asked.", "muted")]
    if header.player is Player.MODEL:
        asked = build(frame.rules.style, frame.board, truth)
        parts = [("state", asked.state, "bold accent")]
        for name, question in asked.questions.items():
            parts.append((name, question["instructions"], "bold primary"))
            parts += [(f"{way:>5}", text, "secondary") for way, text in question.get("criteria", {}).items()]
    rows = [line for part in parts for line in _labelled(*part, width - 4)]
    note = str(frame.rules.style) if header.player is Player.MODEL else "none"
    if header.other_wording:
        note = "our wording, not the recorded one"
    elif frame.decision and frame.decision.answer.input_tokens:
        note += f" · {frame.decision.answer.input_tokens} tokens"
    if len(rows) > height - 2:
        rows[height - 3 :] = [(("… more in a larger window", "muted"),)]
    rows += [()] * (height - 2 - len(rows))
    return box((("PROMPT", "bold secondary"),), ((note, "muted"),), rows, width)
