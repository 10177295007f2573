"""Lay the board, the panels and the strips out for a terminal of any size."""

from dataclasses import dataclass

from laya_snake.frames import Frame, Header, Player
from laya_snake.history import Log
from laya_snake.picture import panels, shield_panel, strips, words
from laya_snake.picture.field import MIN_SCALE, field, scale_for
from laya_snake.picture.lines import Line, beside, centred, exactly, gap, width_of
from laya_snake.picture.strips import Keys, Timeline
from laya_snake.picture.totals import totals
from laya_snake.shield import Survey

MIN_WIDTH, MIN_HEIGHT = 20, 8
_SIDE_MIN, _SIDE_MAX = 29, 64
_TOTALS_WIDTH, _LARGE_TOTALS_WIDTH = 50, 64
_TOTALS_HEIGHT = 6  # with large digits and a margin
_BOARD_HEIGHT = 18  # of the default board at its smallest
_STACKED_PANELS_HEIGHT = 13  # the totals, the player's bars and the directions that are ruled out
_EMPTY_LOG = Log()


@dataclass(frozen=True, slots=True)
class Scene:
    header: Header
    frame: Frame
    log: Log = _EMPTY_LOG
    latencies: tuple[float, ...] = ()
    badge: Line = ()
    sending_to: str = ""  # the other machine that the prompts go to
    notice: str = ""
    timeline: Timeline | None = None  # takes the notice's row
    keys: Keys = ()
    max_speed: bool = False  # the game does not wait at a rescue, so its still must stay in view
    show_way: bool = False  # the shield's cycle or loop is drawn at every move
    swap_prompt: bool = False  # hide the whole prompt where it has room, and show it where it has none


def paint(scene: Scene, width: int, height: int) -> list[Line]:
    """Draw exactly `height` lines of exactly `width` cells."""
    if width < MIN_WIDTH or height < MIN_HEIGHT:
        return [
            exactly((("Too small to draw" if row == 0 else "", "muted"),), width) for row in range(height)
        ]
    inner = width - 2
    below = []
    if scene.timeline:
        below.append(strips.timeline(scene.timeline, inner))
    elif scene.notice and height > MIN_HEIGHT * 2:
        below.append(strips.notice(scene.notice, inner))
    if scene.keys:
        below.append(strips.footer(scene.keys, inner))
    headline = exactly(words.headline(scene.header, scene.frame), inner)
    above = strips.masthead(scene.header, scene.badge, scene.sending_to, inner), headline
    room = height - len(above) - len(below)

    lay_out = _side_by_side if width >= 2 * _SIDE_MIN + 2 else _stacked
    body = lay_out(scene, scene.frame.in_play.truth(), width, room)[:room]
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
        return _prompt_under_board(scene, truth, width, height)
    board_height = max(height - _STACKED_PANELS_HEIGHT, height * 3 // 5)
    rows = [centred(line, width) for line in field(frame, width, board_height, scene.show_way)]
    rows += totals(frame, scene.latencies, width, large=False)
    return rows + _panels(scene, truth, width, height - len(rows))


def _side_by_side(scene: Scene, truth: Survey, width: int, height: int) -> list[Line]:
    """Put the board on the left, as large as fits, and the panels on the right.

    The totals go under the board, unless their two rows would keep it at its smallest.
    """
    header, frame, grid = scene.header, scene.frame, scene.frame.board.grid
    most_width = width - _SIDE_MIN - 1
    scale_with_totals, scale_alone = (scale_for(grid, most_width, rows) for rows in (height - 2, height))
    totals_under = scale_with_totals > MIN_SCALE or scale_with_totals == scale_alone
    board = field(frame, most_width, height - 2 if totals_under else height, scene.show_way)
    left_width = max(width_of(board[0]), min(_TOTALS_WIDTH, most_width))
    side_width = min(width - left_width - 1, _SIDE_MAX)
    side = [] if totals_under else totals(frame, scene.latencies, side_width, large=False)

    fullest = panels.details(header, frame.rules.style, side_width)[0]
    side_height = len(side) + fullest.height + shield_panel.FULL_HEIGHT
    prompt_height = panels.prompt_height(side_width)
    prompt_fits = header.player is Player.MODEL and height >= side_height + prompt_height
    if prompt_fits:
        side_height += prompt_height
    height = min(height, max(side_height, len(board) + _TOTALS_HEIGHT))

    left = [centred(line, left_width) for line in board]
    if scene.swap_prompt and not prompt_fits:
        left = _prompt_under_board(scene, truth, left_width, height)
    elif totals_under:
        left += _totals_under_board(scene, left_width, height - len(left))
    prompt = []
    if prompt_fits and not scene.swap_prompt:
        prompt = panels.prompt(header, frame.in_play, truth, side_width, prompt_height)
    side += _panels(scene, truth, side_width, height - len(side) - len(prompt)) + prompt
    return beside(left, left_width, side, side_width)


def _totals_under_board(scene: Scene, width: int, height: int) -> list[Line]:
    rows = totals(scene.frame, scene.latencies, width, large=width >= _LARGE_TOTALS_WIDTH and height >= 4)
    margin = min((height - len(rows) + 1) // 2, 2)
    return [gap(width)] * margin + rows


def _prompt_under_board(scene: Scene, truth: Survey, width: int, height: int) -> list[Line]:
    """Shrink the board to make room for the prompt. In a small terminal the prompt takes its place."""
    board_height = height - panels.prompt_height(width)
    board = field(scene.frame, width, board_height, scene.show_way) if board_height >= _BOARD_HEIGHT else []
    prompt = panels.prompt(scene.header, scene.frame.in_play, truth, width, height - len(board))
    return [*(centred(line, width) for line in board), *prompt]


def _panels(scene: Scene, truth: Survey, width: int, height: int) -> list[Line]:
    """Draw the player above the shield. Short of room, the player's panel shows less."""
    header, frame = scene.header, scene.frame.in_play
    log = scene.log.of_round(frame.round)
    needed = shield_panel.HEIGHT_WITH_STILL if scene.max_speed and log.rescue else shield_panel.USUAL_HEIGHT
    details = panels.details(header, frame.rules.style, width)
    detail = next((each for each in details if each.height + needed <= height), details[-1])
    rows = panels.player(header, frame, truth, width, detail)
    if height - len(rows) >= shield_panel.MIN_HEIGHT:
        rows += shield_panel.draw(frame, truth, log, width, height - len(rows))
    return rows
