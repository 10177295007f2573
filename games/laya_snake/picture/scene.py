"""Lay the board, the panels and the strips out for a terminal of any size."""

import math
from dataclasses import dataclass
from functools import partial

from laya_snake.frames import Frame, Header
from laya_snake.picture import panels, strips
from laya_snake.picture.field import field
from laya_snake.picture.lines import Line, beside, centred, exactly, gap, width_of
from laya_snake.picture.strips import Timeline
from laya_snake.shield import Survey, survey

MIN_WIDTH, MIN_HEIGHT = 20, 8
_SIDE_MIN, _SIDE_MAX = 29, 60
_TOTALS_WIDTH, _LARGE_TOTALS_WIDTH = 40, 48
_PANELS_HEIGHT = panels.PLAYER_HEIGHT + panels.SHIELD_HEIGHT
_PROMPT_MIN = 38
_LOG_ROWS = 4


@dataclass(frozen=True, slots=True)
class Scene:
    header: Header
    frame: Frame
    log: tuple[Frame, ...] = ()
    badge: Line = ()
    notice: str = ""
    timeline: Timeline | None = None  # takes the notice's row
    keys: tuple[tuple[str, str], ...] = ()
    cycle: bool = False
    swap_prompt: bool = False  # the prompt shows where it has room of its own; this reverses that


def paint(scene: Scene, width: int, height: int) -> list[Line]:
    """Exactly `height` lines of exactly `width` cells."""
    if width < MIN_WIDTH or height < MIN_HEIGHT:
        return [exactly((("Too small to draw", "muted"),) * (row == 0), width) for row in range(height)]
    inner = width - 2
    below = []
    if scene.timeline:
        below.append(strips.timeline(scene.timeline, inner))
    elif scene.notice and height > MIN_HEIGHT * 2:
        below.append(strips.notice(scene.notice, inner))
    if scene.keys:
        below.append(strips.footer(scene.keys, inner))
    above = strips.masthead(scene.header, scene.badge, inner)
    room = height - len(above) - len(below)

    truth = survey(scene.frame.in_play.board)
    body = (_side_by_side if width >= 2 * _SIDE_MIN + 2 else _stacked)(scene, truth, width, room)[:room]
    spare = width - width_of(body[0])
    before, after, blank, edge = gap(spare // 2), gap(spare - spare // 2), gap(width), gap(1)
    return [
        *(edge + line + edge for line in above),
        *[blank] * ((room - len(body) + 1) // 2),
        *(before + line + after for line in body),
        *[blank] * ((room - len(body)) // 2),
        *(edge + line + edge for line in below),
    ]


def _stacked(scene: Scene, truth: Survey, width: int, height: int) -> list[Line]:
    frame = scene.frame
    if scene.swap_prompt:
        return panels.prompt(scene.header, frame.in_play, truth, width, height)
    rows = [
        centred(line, width) for line in field(frame, width, max(height - 7, height * 2 // 3), scene.cycle)
    ]
    rows += strips.totals(frame, width, large=False)
    return rows + _panels(scene, truth, width, height - len(rows))


def _side_by_side(scene: Scene, truth: Survey, width: int, height: int) -> list[Line]:
    frame = scene.frame
    board = field(frame, width - _SIDE_MIN - 1, height - 2, scene.cycle)
    left_width = max(width_of(board[0]), min(_TOTALS_WIDTH, width - _SIDE_MIN - 1))
    if left_width > width_of(board[0]):
        board = [centred(line, left_width) for line in board]
    large = left_width >= _LARGE_TOTALS_WIDTH and height - len(board) >= 5
    left = board + [gap(left_width)] * large + strips.totals(frame, left_width, large)

    rest = width - left_width - 1
    side_width = min(rest, _SIDE_MAX)
    level = min(height, max(len(left), _PANELS_HEIGHT + _LOG_ROWS))
    asked = partial(panels.prompt, scene.header, frame.in_play, truth)
    tall, under = height - _PANELS_HEIGHT - _LOG_ROWS, _prompt_height(side_width)
    fits_under, fits_beside = tall >= under, tall >= 0 and rest > _SIDE_MIN + _PROMPT_MIN
    if fits_under and not scene.swap_prompt:
        level = max(level, height - tall + under)
        side = _panels(scene, truth, side_width, level - under) + asked(side_width, under)
    elif fits_beside and not scene.swap_prompt:
        side_width = min(max(rest * 9 // 20, _SIDE_MIN), _SIDE_MAX)
        prompt_width = min(rest - side_width - 1, _SIDE_MAX)
        level = min(height, max(level, _prompt_height(prompt_width)))
        side = _panels(scene, truth, side_width, level)
        side = beside(side, side_width, asked(prompt_width, level), prompt_width)
    else:
        side = _panels(scene, truth, side_width, level)
        if scene.swap_prompt and not (fits_under or fits_beside):
            left = asked(left_width, min(height, max(level, _prompt_height(left_width))))
    return beside(left, left_width, side, width_of(side[0]))


def _prompt_height(width: int) -> int:
    """Enough for the longest prompt once it is wrapped."""
    return 2 + math.ceil(700 / (width - 10))


def _panels(scene: Scene, truth: Survey, width: int, height: int) -> list[Line]:
    frame = scene.frame.in_play
    if height <= _PANELS_HEIGHT:
        return [gap(1) + line + gap(1) for line in panels.brief(frame.decision, truth, width - 2)]
    return [
        *panels.player(scene.header, frame.decision, truth, width),
        *panels.shield(scene.header, frame, truth, scene.log, width, height - panels.PLAYER_HEIGHT),
    ]
