"""The board, at any scale. At scale s a cell is s pixels a side: s columns by half as many rows."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

from laya_snake.board import Board, Cell, Grid
from laya_snake.frames import Decision, Frame
from laya_snake.picture import words
from laya_snake.picture.canvas import Canvas, Place
from laya_snake.picture.lines import Line, rule
from laya_snake.picture.palette import SHADES
from laya_snake.shield import Shield, dead_end, way_round

MIN_SCALE, _MAX_SCALE = 2, 10  # of the live board; a still is drawn at scale 1
_BODY_COLOURS = [f"body{shade}" for shade in range(SHADES)]
# At scale 2 the gap between coils is thinner than a pixel. The key: does the body go on up, and right?
_SMALL_SEGMENTS = {(True, True): "██", (True, False): "█▌", (False, True): "▆▆", (False, False): "▆▖"}


@dataclass(frozen=True, slots=True)
class _View:
    """The columns and rows of cells that are on show, and their scale."""

    xs: range
    ys: range
    scale: int

    def corner(self, cell: Cell) -> tuple[int, int]:
        """Find the cell's top left pixel."""
        return (cell[0] - self.xs.start) * self.scale, (cell[1] - self.ys.start) * self.scale

    def centre(self, cell: Cell) -> Place:
        """Find the character that is nearest to the middle of the cell."""
        x, y = self.corner(cell)
        return x + (self.scale - 1) // 2, (y + self.scale // 2) // 2


def _view(board: Board, scale: int, columns: int, rows: int) -> _View:
    """Choose as much of the board as fits, around the head."""
    (x, y), grid = board.head, board.grid
    return _View(_window(x, grid.width, columns // scale), _window(y, grid.height, 2 * rows // scale), scale)


def _window(head: int, size: int, room: int) -> range:
    """Choose the rows or columns to show. They follow the head in jumps, which is calmer than scrolling."""
    room = max(1, min(size, room))
    stride = max(1, room // 2)
    start = min(max((head - room // 4) // stride * stride, 0), size - room)
    return range(start, start + room)


def _fill(canvas: Canvas, view: _View, cell: Cell, colour: str) -> None:
    canvas.fill(*view.corner(cell), view.scale, view.scale, colour)


def _dot(canvas: Canvas, view: _View, cell: Cell, colour: str) -> None:
    """Dot the middle of a cell. At an odd scale that is the upper or the lower half of a character."""
    if view.scale > 1:
        middle = view.corner(cell)[1] + view.scale // 2
        canvas.write(view.centre(cell), "˙."[middle % 2] if view.scale % 2 else "·", colour)


def _sign(canvas: Canvas, view: _View, cell: Cell, symbol: str, colour: str) -> None:
    """Fill a cell with a colour, and put a symbol on it."""
    if cell[0] not in view.xs or cell[1] not in view.ys:
        return
    _fill(canvas, view, cell, colour)
    if view.scale > 1:
        canvas.write(view.centre(cell), symbol, "bold background")


def _segment(canvas: Canvas, view: _View, cell: Cell, joined: tuple[Cell, ...], colour: str) -> None:
    """Draw a cell of the body. A gap above and to the right keeps coils apart."""
    scale, (x, y) = view.scale, view.corner(cell)
    up, right = (cell[0], cell[1] - 1) in joined, (cell[0] + 1, cell[1]) in joined
    if scale == 2:
        canvas.write(view.centre(cell), "██" if colour == "head" else _SMALL_SEGMENTS[up, right], colour)
        return
    gap = (scale + 1) // 4
    canvas.fill(x, y + gap, scale if right else scale - gap, scale - gap, colour)
    if up:
        canvas.fill(x, y, scale - gap, gap, colour)


def _food(canvas: Canvas, view: _View, cell: Cell) -> None:
    """Draw the food, round where the cell is made of whole characters."""
    scale, (x, y) = view.scale, view.corner(cell)
    if scale % 2:
        _segment(canvas, view, cell, (), "food")
    elif scale == 2:
        canvas.write(view.centre(cell), "● ", "food")
    else:
        middle = "█" * (scale - 2)
        rows = f"▟{middle}▙", *["█" * scale] * (scale // 2 - 2), f"▜{middle}▛"
        for row, text in enumerate(rows, y // 2):
            canvas.write((x, row), text, "food")


@lru_cache(maxsize=8)
def _empty_board(grid: Grid, view: _View, show_cycle: bool) -> Canvas:
    canvas = Canvas.blank(len(view.xs) * view.scale, len(view.ys) * view.scale)
    if show_cycle:
        canvas.trace([view.centre(cell) for cell in (*grid.cycle, *grid.cycle[:2])], "border")
    else:
        for cell in product(view.xs, view.ys):
            _dot(canvas, view, cell, "panel")
    return canvas


def _reasons(canvas: Canvas, view: _View, frame: Frame, decision: Decision, show_way: bool) -> None:
    """Draw what the shield sees: the safe way on and, in a rescue, the dead end that was refused."""
    board = frame.board
    if frame.rescued:
        for cell in dead_end(board, decision.proposed):
            _fill(canvas, view, cell, "trap")
            _dot(canvas, view, cell, "error")
    # A wall or the body is reason enough for an intervention, with no path drawn.
    needs_path = frame.intervened and not board.collision(board.target(decision.proposed))
    if (show_way or needs_path) and decision.executed in decision.permitted:
        path = way_round(board, frame.rules.shield, decision.executed)
        if view.scale > 1:
            canvas.trace([view.centre(cell) for cell in path], "route")
        else:
            for cell in path:
                _fill(canvas, view, cell, "trail")


def _move(canvas: Canvas, view: _View, frame: Frame, decision: Decision) -> None:
    """Mark the move that is played and, in an intervention, the one that was refused."""
    board, arrow = frame.board, words.ARROWS[decision.executed]
    played, refused = board.target(decision.executed), board.target(decision.proposed)
    if frame.intervened:
        _sign(canvas, view, played, arrow, "success")
        if refused not in board.body:
            _sign(canvas, view, refused, "✗", "error")
    elif played in board.grid.position and played != board.food:
        safe = decision.executed in decision.permitted
        canvas.write(view.centre(played), arrow, "bold success" if safe else "bold error")


def _draw(frame: Frame, view: _View, show_way: bool) -> list[Line]:
    board, decision, body = frame.board, frame.decision, frame.board.body
    canvas = _empty_board(board.grid, view, show_way and frame.rules.shield is Shield.CYCLE).copy()
    refused = board.target(decision.proposed) if decision and frame.intervened else None
    if decision:
        _reasons(canvas, view, frame, decision, show_way)
    if board.food:
        _food(canvas, view, board.food)
    if decision and not frame.waiting:
        _move(canvas, view, frame, decision)
    for index, cell in enumerate(body):
        colour = "muted" if board.death else _BODY_COLOURS[index * SHADES // len(body)]
        if index == 0:
            colour = "head"
        elif cell == refused:
            colour = "error"
        _segment(canvas, view, cell, body[max(0, index - 1) : index + 2], colour)
    if board.death and frame.last_move and frame.last_move.decision:
        hit = board.head if board.death == "wall" else board.target(frame.last_move.decision.executed)
        _sign(canvas, view, hit, "✗", "error")
    return canvas.lines()


def _outcome(board: Board) -> tuple[Line, str]:
    if board.won:
        return (("BOARD FILLED", "bold success"),), "success"
    if board.death:
        return ((f"DEAD: it {words.DEATHS[board.death]}", "bold error"),), "error"
    if board.stalled:
        return (("STALLED: no way to eat", "bold warning"),), "warning"
    return (), "border"


def scale_for(grid: Grid, width: int, height: int) -> int:
    """Choose the largest scale at which the board and its walls fit in that many columns and rows."""
    return max(MIN_SCALE, min((width - 2) // grid.width, 2 * (height - 2) // grid.height, _MAX_SCALE))


def field(frame: Frame, width: int, height: int, show_way: bool) -> list[Line]:
    """Draw the board in its walls, as large as fits. If it does not fit, draw the part around the head."""
    board, grid = frame.board, frame.board.grid
    scale = scale_for(grid, width, height)
    view = _view(board, scale, width - 2, height - 2)

    outcome, ink = _outcome(board)
    size = f"{grid.width}×{grid.height}"
    if len(view.xs) * len(view.ys) < grid.size:
        size = f"{len(view.xs)}×{len(view.ys)} of {size}"
    place = (f"move {board.ticks + 1}", "bold text"), (f" · round {frame.round} · seed {board.seed}", "muted")
    outer, wall = scale * len(view.xs) + 2, ("│", ink)
    return [
        rule("╭╮", outcome or place, ((size, "muted"),), outer, ink),
        *((wall, *line, wall) for line in _draw(frame, view, show_way)),
        rule("╰╯", words.caption(frame, outer - 5), (), outer, ink),
    ]


def still(frame: Frame, width: int, height: int) -> list[Line]:
    """Draw the board at one pixel a cell, with no walls."""
    return _draw(frame, _view(frame.board, 1, width, height), show_way=False)
