"""The sentences that tell a viewer what is happening."""

from laya_snake.board import Collision, Direction
from laya_snake.frames import Frame, Header, Player, Proposer, Rules
from laya_snake.history import Entry, intervention_of
from laya_snake.picture.lines import Line, width_of, wrapped
from laya_snake.shield import Refusal, Shield, dead_end

ARROWS: dict[Direction, str] = {"UP": "↑", "DOWN": "↓", "LEFT": "←", "RIGHT": "→"}

# Each of these follows a direction, as in "left hits the wall".
REASONS: dict[Refusal, str] = {
    "wall": "hits the wall",
    "reverse": "turns back",
    "body": "hits its body",
    "too far": "skips too far",
    "dead end": "is a dead end",
}
PERMITTED = {Shield.CYCLE: "keeps the cycle", Shield.LOOP: "keeps the loop"}
DEATHS: dict[Collision, str] = {"wall": "hit the wall", "reverse": "turned back", "body": "hit its body"}
_RULES = {  # each in full, and in brief
    Shield.CYCLE: (
        "One fixed cycle visits every cell. A move may take a shortcut along it, but never past the food "
        "or the tail. So the snake cannot die, and it fills the board.",
        "Keep to one fixed cycle.",
    ),
    Shield.LOOP: (
        "A move must leave a free path from the head to the tail, so that the body and the path form a "
        "loop. The snake can always follow that loop, so it cannot die.",
        "Keep a path to the tail.",
    ),
}
_PLAYERS = {
    Player.MODEL: "A text model reads a prompt and picks each move",
    Player.PLANNER: "No model plays: the planner picks each move",
    Player.RANDOM: "No model plays: each move is drawn at random",
}


def named(direction: Direction) -> str:
    return f"{ARROWS[direction]} {direction.lower()}"


def headline(header: Header, frame: Frame) -> Line:
    """Say who picks the moves, and who checks them."""
    decision = frame.in_play.decision
    proposer = decision.proposer if decision else Proposer.PLAYER
    check = "the shield checks it" if frame.rules.guarded else "the shield is off"
    if frame.board.stalled:
        return (
            ("The round has stalled: ", "bold warning"),
            ("the snake is safe, but cannot reach the food.", "text"),
        )
    if frame.waiting or proposer is Proposer.VIEWER:
        return (
            ("Try to crash it: ", "bold accent"),
            (f"you pick each move with the arrows; {check}.", "text"),
        )
    if proposer is Proposer.PLANNER:
        return (
            ("The planner leads ", "bold warning"),
            ("until the next meal: the snake went too long without one.", "text"),
        )
    return ((f"{_PLAYERS[header.player]}; {check}.", "text"),)


def caption(frame: Frame, width: int) -> Line:
    """Explain an intervention, in the colours that the board shows it in, or ask the viewer for a move."""
    if frame.waiting and frame.decision:
        advice = named(frame.decision.answer.favourite)
        return ((" YOUR MOVE ", "bold background on accent"), (f" the advice is {advice}", "text"))
    if not (frame.decision and (what := intervention_of(frame))):
        return ()
    tag = ((" SHIELD ", "bold background on warning"), (" ", "text"))
    proposed, executed = what.proposed, frame.decision.executed
    reason, outcome = REASONS[what.refusal], PERMITTED[frame.rules.shield]

    def sentence(refused: str, played: str) -> Line:
        return (refused, "bold error"), ("; ", "text"), (played, "bold success")

    longest_first = (
        tag + sentence(f"{named(proposed)} {reason}", f"{named(executed)} {outcome}"),
        tag + sentence(f"{proposed.lower()} {reason}", f"{executed.lower()} is safe"),
        sentence(f"{ARROWS[proposed]} {reason}", f"{ARROWS[executed]} is safe"),
    )
    return next((line for line in longest_first if width_of(line) <= width), longest_first[-1])


def rule_of(rules: Rules, width: int, height: int) -> tuple[Line, ...]:
    """State the shield's rule, in full if that fits."""
    if not rules.guarded:
        return wrapped("Every move is played.", width, "muted")
    full, brief = (wrapped(text, width, "muted") for text in _RULES[rules.shield])
    return full if len(full) <= height else brief


def rescue_caption(rescue: Frame) -> tuple[str, str]:
    """Describe the move that a rescue refused, and the one that it played."""
    assert rescue.decision is not None
    proposed, executed = rescue.decision.proposed, rescue.decision.executed
    cells = len(dead_end(rescue.board, proposed))
    size = "one cell" if cells == 1 else f"{cells} cells"
    return f"{proposed.title()} was a dead end of {size}.", f"{executed.title()} kept the loop."


def logged(entry: Entry, width: int) -> tuple[Line, Line]:
    """Give the left and the right end of a line of the log. The moves' numbers show where they fit."""
    left: Line = ((f"{entry.what.proposed.lower()} {REASONS[entry.what.refusal]}", "muted"),)
    moves = [f" move {entry.last}", ""]
    if entry.count > 1:
        left += ((f" ×{entry.count}", "warning"),)
        moves.insert(0, f" moves {entry.first}–{entry.last}")
    room = max(0, width - width_of(left))
    return left, ((next(text for text in moves if len(text) <= room), "muted"),)
