"""The shield's panel: its verdict on each direction, and under that what it has done in this round."""

from functools import lru_cache

from laya_snake.frames import Frame
from laya_snake.history import Log
from laya_snake.picture import words
from laya_snake.picture.field import still
from laya_snake.picture.lines import Block, Line, beside, box, centred, gap, rule, spread, width_of, wrapped
from laya_snake.shield import Move, Survey

_STILL_WIDTH, _STILL_HEIGHT = 24, 8  # the default board fits whole
_MOST_RULED_OUT = 3  # a shield always permits one of the four directions
MIN_HEIGHT = 3
USUAL_HEIGHT = 2 + 4 + 2  # the edges, the verdicts, and a heading with one line of the log
HEIGHT_WITH_STILL = 2 + _MOST_RULED_OUT + 1 + _STILL_HEIGHT
FULL_HEIGHT = HEIGHT_WITH_STILL + 1  # with all four verdicts
_ROOMY = 36  # cells inside the panel, from which it uses its longer wording
_CAPTION_WIDTH, _LOG_WIDTH = 13, 28  # the least that each needs beside the still
_AFTERGLOW = 0.3  # seconds, so that an intervention shows even when its own frame was never drawn


def draw(frame: Frame, truth: Survey, log: Log, width: int, height: int) -> list[Line]:
    """Short of room, show only the directions that are ruled out."""
    inner, room = width - 4, height - 2
    shows_still = log.rescue is not None and height >= HEIGHT_WITH_STILL
    verdict_rows = min(len(truth.moves), room - 1 - _STILL_HEIGHT if shows_still else room)
    moves = [move for move in truth.moves if move.refusal or verdict_rows == len(truth.moves)]
    verdicts = _padded([_verdict(move, frame, inner) for move in moves], verdict_rows)

    ink = "border"
    if frame.intervened:
        ink = "warning"
    elif log.total and frame.at - log.latest_at < _AFTERGLOW:
        ink = "glow"
    title, count = _title(frame, log, inner)
    past_rows = room - verdict_rows - 1
    if past_rows < 1:
        return box(title, count, _padded(verdicts, room), width, ink)

    if log.rescue and shows_still:
        heading = f"latest rescue: move {log.rescue.board.ticks + 1}"
        past = _latest_rescue(log, inner, past_rows)
    elif log.entries:
        heading, past = "refused", _entries(log, inner, past_rows)
    else:
        heading, past = "the rule", words.rule_of(frame.rules, inner, past_rows)
    if width < _ROOMY:
        heading = heading.removeprefix("latest ")
    return [
        *box(title, count, verdicts, width, ink)[:-1],
        rule("├┤", ((heading, "muted"),), (), width, ink),
        *box((), (), _padded(past, past_rows), width, ink)[1:],
    ]


def _padded(rows: Block, height: int) -> list[Line]:
    return [*rows, *[()] * height][:height]


def _title(frame: Frame, log: Log, width: int) -> tuple[Line, Line]:
    if not frame.rules.guarded:
        return (("SHIELD OFF", "bold error"),), ()
    title, count = f"{frame.rules.shield.upper()} SHIELD", f"acted {log.total:,}×"
    if width >= _ROOMY + 4:
        count += " this round"
    elif len(title + count) > width - 4:
        count = f"{log.total:,}×"
    return ((title, "bold accent"),), ((count, "bold warning" if log.total else "muted"),)


def _verdict(move: Move, frame: Frame, width: int) -> Line:
    """Say why the shield rules a direction out, or that it permits it."""
    name, decision = f"{move.direction.lower():6}", frame.decision
    line: Line = ("✓ ", "success"), (name + words.PERMITTED[frame.rules.shield], "muted")
    if move.refusal:
        line = ("✗ ", "error"), (name + words.REASONS[move.refusal], "text" if move.blocked else "bold error")
    if decision and not frame.waiting and width >= _ROOMY:
        if move.direction == decision.executed:
            return spread(line, (("played", "error" if move.refusal else "success"),), width)
        if move.direction == decision.proposed:
            return spread(line, ((" REFUSED ", "bold background on warning"),), width)
    return line


def _entries(log: Log, width: int, height: int) -> list[Line]:
    return [spread(*words.logged(entry, width), width) for entry in log.entries[:height]]


@lru_cache(maxsize=2)
def _latest_rescue(log: Log, width: int, height: int) -> Block:
    """Draw the rescue as a small still board. Its caption and the log take the room that is left."""
    assert log.rescue is not None
    board = still(log.rescue, min(width, _STILL_WIDTH), _STILL_HEIGHT)
    board_width = width_of(board[0])
    rest = width - board_width - 2
    if rest < _CAPTION_WIDTH:
        return [*(centred(line, width) for line in board), *_entries(log, width, height)]
    refused, played = words.rescue_caption(log.rescue)
    caption = [*wrapped(refused, rest, "error"), *wrapped(played, rest, "success")]
    log_fits_beside = rest >= _LOG_WIDTH
    if log_fits_beside:
        caption += [(), *_entries(log, rest, height)]
    rows = beside(board, board_width, [gap(1) + line for line in caption], rest + 1)
    return rows if log_fits_beside else [*rows, (), *_entries(log, width, height)]
