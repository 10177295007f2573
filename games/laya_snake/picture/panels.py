"""The panels beside the board: what the player proposed, what the shield did, and what was asked."""

import textwrap
from functools import lru_cache

from laya_snake.board import Direction
from laya_snake.frames import Decision, Frame, Header, Player
from laya_snake.picture.field import ARROWS
from laya_snake.picture.lines import Line, box, centred, exactly, rule, spread
from laya_snake.prompts import build
from laya_snake.shield import Move, Refusal, Survey, judge

PLAYER_HEIGHT = 9
SHIELD_HEIGHT = 8  # before any entry of the log
_AFTERGLOW = 0.3  # seconds, so that an intervention shows even when its own frame was never drawn
_ROOMY = 40
# Each reason in brief, and in full.
_REASONS: dict[Refusal, tuple[str, str]] = {
    "wall": ("wall", "would hit the wall"),
    "reverse": ("neck", "would reverse into its neck"),
    "body": ("body", "would hit its body"),
    "passes tail": ("passes tail", "passes the tail on the cycle"),
    "passes food": ("passes food", "passes the food on the cycle"),
}


def _way(direction: Direction) -> str:
    return f"{ARROWS[direction]} {direction.lower()}"


def _gauge(label: Line, value: float | None, ink: str, after: Line, width: int) -> Line:
    number = "    –" if value is None else f"{value:5.0%}"
    track = max(0, width - sum(len(text) for text, _ in (*label, *after)) - len(number))
    full, half = divmod(round((value or 0) * track * 2), 2)
    bar = ("━" * full + "╸" * half, ink), ("━" * (track - full - half), "panel")
    return (*label, *bar, (number, label[0][1]), *after)


def _bar(move: Move, decision: Decision, after: Line, width: int) -> Line:
    chosen = move.direction == decision.proposed
    label = ((f"{_way(move.direction):8}", "bold text" if chosen else "muted"),)
    ink = ("error" if move.refusal else "primary") if chosen else "muted"
    return _gauge(label, decision.answer.probabilities[move.direction], ink, after, width)


def _estimates(decision: Decision, truth: Survey, width: int) -> list[Line]:
    roomy, answer = width >= _ROOMY, decision.answer

    def row(label: str, estimate: float | None, ink: str, true: bool) -> Line:
        verdict = "muted" if estimate is None else "success" if (estimate >= 0.5) == true else "bold error"
        after = ((f"{'yes' if true else 'no':>5}", verdict),)
        return _gauge(((label.ljust(15 if roomy else 10), "muted"),), estimate, ink, after, width)

    return [
        row("dead-end risk" if roomy else "dead end", answer.dead_end_risk, "error", not truth.permitted),
        row(
            "food reachable" if roomy else "food path", answer.food_reachable, "accent", truth.food_reachable
        ),
    ]


def player(header: Header, decision: Decision | None, truth: Survey, width: int) -> list[Line]:
    rows: list[Line] = [(("no answer yet", "muted"),), *[()] * (PLAYER_HEIGHT - 3)]
    if decision:
        rows = [
            *(_bar(move, decision, (), width - 4) for move in truth.moves),
            spread((), (("estimate true", "muted"),), width - 4),
            *_estimates(decision, truth, width - 4),
        ]
    return box(((header.player.upper(), "bold primary"),), (("proposes", "muted"),), rows, width)


def _verdict(move: Move, decision: Decision, roomy: bool) -> Line:
    involved = move.direction in (decision.proposed, decision.executed)
    label = f"{_way(move.direction):8}", "bold text" if involved else "muted"
    if move.refusal:
        return label, ("✗ ", "error"), (_REASONS[move.refusal][roomy], "error" if involved else "muted")
    reason = "planner's pick" if move.direction == decision.planned else "permitted"
    if roomy and move.direction == decision.planned:
        reason = "permitted, the planner's pick"
    return label, ("✓ ", "success"), (reason, "success" if involved else "muted")


def banner(decision: Decision, width: int) -> Line:
    """Proposed against executed."""
    name = _way if width >= _ROOMY else ARROWS.__getitem__
    text = f"proposed {name(decision.proposed)}   executed {name(decision.executed)}"
    ink = "bold background on warning" if decision.intervened else "text on surface"
    return tuple((part, ink) for part, _ in centred(((text, ink),), width))


@lru_cache(maxsize=256)
def _entry(move: Move, executed: Direction, ticks: int, roomy: bool) -> Line:
    assert move.refusal
    way = (lambda direction: f"{_way(direction):7}") if roomy else ARROWS.__getitem__
    return (
        (f"{ticks + 1:>5} ", "muted"),
        (way(executed), "warning"),
        (" not ", "muted"),
        (way(move.direction), "error"),
        (f" {_REASONS[move.refusal][0]}", "muted"),
    )


def _logged(frame: Frame, roomy: bool) -> Line:
    assert frame.decision
    move = judge(frame.board, frame.decision.proposed)
    return _entry(move, frame.decision.executed, frame.board.ticks, roomy) if move.refusal else ()


def shield(
    header: Header, frame: Frame, truth: Survey, log: tuple[Frame, ...], width: int, height: int
) -> list[Line]:
    decision, roomy = frame.decision, width - 4 >= _ROOMY
    rows: list[Line] = [()] * 5
    if decision:
        rows = [*(_verdict(move, decision, roomy) for move in truth.moves), banner(decision, width - 4)]
    room = height - SHIELD_HEIGHT
    entries = [_logged(each, roomy) for each in log[:room]]
    entries = entries or [(("none so far" if header.guarded else "every proposal is played", "muted"),)]
    entries = (entries + [()] * room)[:room]

    recent = bool(log) and frame.at - log[0].at < _AFTERGLOW
    ink = "warning" if frame.intervened else "glow" if recent else "border"
    title = ("SHIELD", "bold accent") if header.guarded else ("SHIELD OFF", "bold error")
    note = (
        ("INTERVENES", "bold warning")
        if frame.intervened
        else ("checks" if header.guarded else "watches", "muted")
    )
    count = ((f"{frame.interventions:,}", "bold warning" if frame.interventions else "muted"),)
    lines = box((title,), (note,), rows + entries, width, ink)
    lines.insert(1 + len(rows), rule("├┤", (("interventions", "muted"),), count, width, ink))
    return lines


def brief(decision: Decision | None, truth: Survey, width: int) -> list[Line]:
    """Both panels in seven bare lines, the most telling first, for a small terminal."""
    if not decision:
        return [exactly((), width)] * 7

    def verdict(move: Move) -> Line:
        reason = f" {_REASONS[move.refusal][0] if move.refusal else '':11}" * (width >= 36)
        return ((f" ✗{reason}", "error"),) if move.refusal else ((f" ✓{reason}", "success"),)

    bars = (_bar(move, decision, verdict(move), width) for move in truth.moves)
    return [
        exactly(line, width) for line in (banner(decision, width), *bars, *_estimates(decision, truth, width))
    ]


@lru_cache(maxsize=256)
def _wrapped(label: str, text: str, ink: str, width: int) -> tuple[Line, ...]:
    parts = textwrap.wrap(text, max(1, width - 6))
    return tuple(((f"{label if n == 0 else '':6}", ink), (part, "text")) for n, part in enumerate(parts))


def prompt(header: Header, frame: Frame, truth: Survey, width: int, height: int) -> list[Line]:
    parts = [("", "A baseline is playing: no model is asked.", "muted")]
    if header.player is Player.MODEL:
        asked = build(header.style, frame.board, truth)
        parts = [("state", asked.state, "bold accent")]
        for name, question in asked.questions.items():
            parts.append((name, question["instructions"], "bold primary"))
            parts += [(f"{way:>5}", text, "secondary") for way, text in question.get("criteria", {}).items()]
    rows = [line for part in parts for line in _wrapped(*part, width - 4)]
    note = str(header.style)
    if header.other_wording:
        note = "our wording, not the recorded one"
    elif frame.decision and frame.decision.answer.input_tokens:
        note += f" · {frame.decision.answer.input_tokens} tokens"
    if len(rows) > height - 2:
        rows[height - 3 :] = [(("… more in a larger window", "muted"),)]
    rows += [()] * (height - 2 - len(rows))
    return box((("PROMPT", "bold secondary"),), ((note, "muted"),), rows, width)
