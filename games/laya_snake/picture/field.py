"""The board. At scale s a cell is 2s columns by s rows."""

from collections import defaultdict
from functools import cache, lru_cache

from laya_snake.board import MAX_SIDE, Board, Cell, Direction, Grid
from laya_snake.frames import Frame
from laya_snake.picture.lines import Line, Run, rule
from laya_snake.picture.palette import SHADES

ARROWS: dict[Direction, str] = {"UP": "↑", "DOWN": "↓", "LEFT": "←", "RIGHT": "→"}
MAX_SCALE = 5

Tile = tuple[tuple[str, ...], str]  # its rows, and their ink
_BODY_INKS = [f"body{shade}" for shade in range(SHADES)]
_PIPES = {"LR": "─", "DU": "│", "DR": "╭", "DL": "╮", "RU": "╰", "LU": "╯"}


@cache
def _segment(up: bool, right: bool, scale: int) -> tuple[str, ...]:
    """A gap above and to the right keeps coils apart; it is bridged where the body continues."""
    if scale == 1:
        return (("▆▖", "▆▆"), ("█▌", "██"))[up][right : right + 1]
    top = ("█" if up else "▄") * (2 * scale - 1) + ("▄" if right else " ")
    return top, *["█" * (2 * scale - 1) + ("█" if right else " ")] * (scale - 1)


@cache
def _fruit(scale: int) -> tuple[str, ...]:
    if scale == 1:
        return ("● ",)
    inner = "█" * (2 * scale - 2)
    return f"▟{inner}▙", *[f"█{inner}█"] * (scale - 2), f"▜{inner}▛"


@cache
def _mark(glyph: str, scale: int, joins: str = "") -> tuple[str, ...]:
    """A glyph in the middle of a cell, with lines out to the sides that `joins` names."""

    def row(left: str, middle: str, right: str) -> str:
        return left * (scale - 1) + middle + right * scale

    above, below = (row(" ", "│" if side in joins else " ", " ") for side in "UD")
    middle = row("─" if "L" in joins else " ", glyph, "─" if "R" in joins else " ")
    return *[above] * (scale // 2), middle, *[below] * ((scale - 1) // 2)


def _pipe(grid: Grid, cell: Cell, scale: int) -> tuple[str, ...]:
    place = grid.position[cell]
    neighbours = grid.cycle[place - 1], grid.cycle[(place + 1) % grid.size]
    sides = (
        "L" if x < cell[0] else "R" if x > cell[0] else "U" if y < cell[1] else "D" for x, y in neighbours
    )
    joins = "".join(sorted(sides))
    return _mark(_PIPES[joins], scale, joins)


def _tiles(frame: Frame, scale: int, cycle: bool) -> dict[Cell, Tile]:
    """Everything that is not background. Later entries cover earlier ones."""
    board, decision = frame.board, frame.decision
    grid, body, food = board.grid, board.body, board.food
    tiles: dict[Cell, Tile] = {}
    if food:
        for step in range(1, grid.ahead(board.head, food) if cycle else 0):
            cell = grid.cycle[(grid.position[board.head] + step) % grid.size]
            tiles[cell] = _pipe(grid, cell, scale), "route"
    if decision:
        ink = "bold warning" if decision.intervened else "bold success"
        tiles[board.target(decision.executed)] = _mark(ARROWS[decision.executed], scale), ink
    if food:
        tiles[food] = _fruit(scale), "error"
    length = len(body)
    for index, (ahead, cell, behind) in enumerate(zip((None, *body), body, (*body[1:], None), strict=False)):
        x, y = cell
        shape = _segment((x, y - 1) in (ahead, behind), (x + 1, y) in (ahead, behind), scale)
        tiles[cell] = shape, "muted" if board.death else _BODY_INKS[index * SHADES // length]
    tiles[board.head] = tiles[board.head][0] if scale > 1 else ("██",), "error" if board.death else "head"
    if decision and decision.intervened:
        refused = board.target(decision.proposed)
        if refused == food or refused in body:
            tiles[refused] = tiles[refused][0], "warning"
        else:
            tiles[refused] = _mark("✗", scale), "bold error"
    if board.death and frame.last_move and frame.last_move.decision:
        tiles[board.target(frame.last_move.decision.executed)] = _mark("✗", scale), "bold error"
    return tiles


@lru_cache(maxsize=2 * MAX_SIDE)
def _ground(grid: Grid, y: int, scale: int, cycle: bool) -> tuple[str, ...]:
    cells = (_pipe(grid, (x, y), scale) if cycle else _mark("·", scale) for x in range(grid.width))
    return tuple(map("".join, zip(*cells, strict=True)))


def _row(ground: str, ink: str, xs: range, span: int, placed: list[tuple[int, Tile]], line: int) -> list[Run]:
    """One line of a row of cells, each `span` wide: the placed tiles, and the ground between them."""
    runs, done = [], xs.start
    for x, (shape, colour) in placed:
        text = shape[line]
        if x > done:
            runs.append((ground[done * span : x * span], ink))
        elif runs and runs[-1][1] == colour:
            text = runs.pop()[0] + text
        runs.append((text, colour))
        done = x + 1
    runs.append((ground[done * span : xs.stop * span], ink))
    return runs


def _window(head: int, size: int, room: int) -> range:
    """The part of a side that fits. It moves half a view at a time, which is calmer than scrolling."""
    room = max(1, min(size, room))
    stride = max(1, room // 2)
    start = min(max((head - room // 4) // stride * stride, 0), size - room)
    return range(start, start + room)


def scale_for(grid: Grid, width: int, height: int) -> int:
    return max(1, min((width - 2) // (2 * grid.width), (height - 2) // grid.height, MAX_SCALE))


def _outcome(board: Board) -> tuple[Line, str]:
    if board.won:
        return (("BOARD FILLED", "bold success"),), "success"
    if board.death:
        return ((f"DEAD: {board.death}", "bold error"),), "error"
    return (), "border"


def field(frame: Frame, width: int, height: int, cycle: bool) -> list[Line]:
    """The board in its walls, as large as fits; of a board that does not fit, the part around the head."""
    board, grid = frame.board, frame.board.grid
    scale = scale_for(grid, width, height)
    xs = _window(board.head[0], grid.width, (width - 2) // (2 * scale))
    ys = _window(board.head[1], grid.height, (height - 2) // scale)
    placed: defaultdict[int, list[tuple[int, Tile]]] = defaultdict(list)
    for (x, y), (shape, colour) in _tiles(frame, scale, cycle).items():
        if x in xs:
            placed[y].append((x, (shape, colour + " on surface")))

    outcome, ink = _outcome(board)
    size = f"{grid.width}×{grid.height}"
    if len(xs) * len(ys) < grid.size:
        size = f"{len(xs)}×{len(ys)} of {size}"
    title = outcome or ((f"round {frame.round}", "bold text"), (f" · seed {board.seed}", "muted"))
    outer, wall = 2 * scale * len(xs) + 2, ("│", ink)
    faint = "border on surface" if cycle else "panel on surface"
    rows = (
        (wall, *_row(ground, faint, xs, 2 * scale, sorted(placed[y]), line), wall)
        for y in ys
        for line, ground in enumerate(_ground(grid, y, scale, cycle))
    )
    return [
        rule("╭╮", title, ((size, "muted"),), outer, ink),
        *rows,
        rule("╰╯", (), ((f"move {board.ticks + (not board.over)}", "muted"),), outer, ink),
    ]
