"""The rows. Only those in view are drawn, so a table's size costs nothing here."""

from itertools import zip_longest
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.strip import Strip
from textual.widget import Widget

from laya_tui.data.arrays import NONE
from laya_tui.data.rows import BadRow, Row
from laya_tui.runs.run import Answers
from laya_tui.table.results import Results
from laya_tui.terminal.text import fit
from laya_tui.ui.table import summary
from laya_tui.ui.table.live_table import LiveTable
from laya_tui.ui.workspace import Workspace

_HEAD_LINES = 2
_GAP = "  "
_WIDE = 110
_NARROWEST_CELL = 10
_NARROWEST_TEXT = 30
_MEASURED_ROWS = 60
_WHEEL_ROWS = 3
_USUAL_ROWS = 10
_NOTE = ""
"""The heading of the last column, which says "broken", "cut" and the like."""


class _Widths(NamedTuple):
    """In cells. The two mappings go by heading."""

    line: int
    state: dict[str, int]
    results: dict[str, int]


class RowList(Widget, can_focus=True):
    DEFAULT_CSS = """
    RowList { height: 1fr; margin-right: 1; }
    RowList > .rows--cursor { background: $surface; }
    RowList:focus > .rows--cursor { background: $primary 25%; }
    """
    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", "Next row", show=False),
        Binding("up,k", "move(-1)", "Previous row", show=False),
        Binding("pagedown,space", "page(1)", "A page down", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("home,g", "first", "First row", show=False),
        Binding("end,G", "last", "Last row", show=False),
    ]

    def __init__(self, workspace: Workspace, live: LiveTable) -> None:
        super().__init__()
        self._workspace, self._live = workspace, live
        self._room = _USUAL_ROWS
        self._top = 0
        """The position of the first row in view."""
        self._lines: list[tuple[Text, bool]] = []
        """Each with whether it is the cursor's."""

    def on_resize(self) -> None:
        if self.size.height > _HEAD_LINES:  # a folded table goes on answering the rows that it last showed
            self._room = self.size.height - _HEAD_LINES
        self.redraw()

    def action_move(self, step: int) -> None:
        self._live.move_to(self._live.listing.position + step)

    def action_page(self, step: int) -> None:
        self._top += step * self._room
        self.action_move(step * self._room)

    def action_first(self) -> None:
        self._live.move_to(0)

    def action_last(self) -> None:
        self._live.move_to(len(self._live.listing.rows))

    def on_mouse_scroll_down(self) -> None:
        self.action_move(_WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-_WHEEL_ROWS)

    def on_click(self, event: events.Click) -> None:
        if event.y >= _HEAD_LINES:
            self._live.move_to(self._top + event.y - _HEAD_LINES)

    def redraw(self) -> None:
        live, listing, palette = self._live, self._live.listing, self._workspace.palette
        if abs(listing.position - self._top) > 2 * self._room:  # after a jump, show the rows on both sides
            self._top = listing.position - self._room // 2
        self._top = min(max(self._top, listing.position - self._room + 1), listing.position)
        self._top = max(min(self._top, len(listing.rows) - self._room), 0)
        live.look_at(listing.rows[self._top : self._top + self._room].tolist())

        widths = self._widths()
        headings = [live.sheet.dataset.unit.rjust(widths.line)]
        headings += [fit(name, width) for name, width in (*widths.state.items(), *widths.results.items())]
        lines = [
            (summary.overview(live, palette, self.size.width), False),
            (Text(_GAP.join(headings), "bold"), False),
        ]
        lines += [(self._row(row, widths), row == listing.cursor) for row in live.in_view]
        if not live.in_view:
            lines.append((Text(summary.why_no_rows(live), palette.muted), False))
        for line, _ in lines:
            line.truncate(self.size.width, overflow="ellipsis")
        before, self._lines = self._lines, lines
        for y, (old, new) in enumerate(zip_longest(before, lines)):
            if old != new or (old and new and old[0].style != new[0].style):
                self.refresh(self.size.region.at_offset((0, y)).crop_size((self.size.width, 1)))

    def render_line(self, y: int) -> Strip:
        line, has_cursor = self._lines[y] if y < len(self._lines) else (Text(), False)
        style = self.get_component_rich_style("rows--cursor") if has_cursor else self.rich_style
        segments = Text.assemble(line).render(self.app.console)
        return Strip(segments).apply_style(style).adjust_cell_length(self.size.width, style)

    def _widths(self) -> _Widths:
        sheet, results, width = self._live.sheet, self._live.results, self.size.width
        last_line = sheet.rows.lines[-1]
        line = max(len(str(last_line)), len(sheet.unit))
        own: dict[str, int] = {}
        if results:
            names = (results.run.question.display_name(at) for at in range(len(results.run.question.options)))
            option = min(max(6, *map(cell_len, names)), max(width // 6, 6))
            own = {"answer": option, "p": 4}
            if not results.labels.is_unlabelled.all():
                own["label"] = option
            has_changes = bool(results.changed.any())
            if has_changes and width >= _WIDE:
                own["trial" if results.other_is_trial else "was"] = option
            if results.unfamiliar.any():
                own[_NOTE] = len("unfamiliar")
            elif has_changes or results.answers.cut.any() or results.answers.escalated.any():
                own[_NOTE] = len("escalate" if results.answers.escalated.any() else "changed")
        left = width - line - sum(own.values()) - len(_GAP) * len(own)
        sample = sheet.dataset.sample[:_MEASURED_ROWS]
        wanted = {
            column: max(len(column), *(len(row.text(column)) for row in sample), 1)
            for column in sheet.shape.columns
        }
        return _Widths(line, _shared_out(wanted, left), own)

    def _row(self, row: int, widths: _Widths) -> Text:
        live, palette = self._live, self._workspace.palette
        record = live.sheet.rows[row]
        cells = [Text(str(record.line).rjust(widths.line), palette.muted)]
        if isinstance(state := live.sheet.state(record), BadRow):
            return Text(_GAP).join(
                [*cells, Text(fit(f"Bad row: {state.reason}", self.size.width), palette.bad)]
            )
        cells += [Text(_cell(record, column, width)) for column, width in widths.state.items()]
        if live.results:
            found = self._result_cells(row, live.results)
            cells += [
                Text(fit(found[name][0], size), found[name][1]) for name, size in widths.results.items()
            ]
        return Text(_GAP).join(cells)

    def _result_cells(self, row: int, results: Results) -> dict[str, tuple[str, str]]:
        """The text and style under each heading."""
        palette, answers = self._workspace.palette, results.answers
        other = _answer(results.other, row) if results.other else ""
        has_changed = bool(results.changed[row])
        cells = dict.fromkeys(("was", "trial"), (other if has_changed else "", palette.muted))
        if answers.is_measured[row]:
            cells["answer"] = (
                _answer(answers, row),
                palette.bad if results.score.is_wrong[row] else palette.accent,
            )
            cells["p"] = f"{answers.top[row]:.2f}", palette.warning if answers.escalated[row] else ""
        elif answers.asked[row]:
            cells["answer"], cells["p"] = ("none given", palette.warning), ("", "")
        else:
            cells["answer"], cells["p"] = (other or "…", f"dim {palette.muted}"), ("", "")

        label, option = results.labels.label(row), int(results.labels.option[row])
        if label is None:
            cells["label"] = "", ""
        elif option == NONE:
            cells["label"] = f"{label.text}?", palette.warning
        else:
            cells["label"] = answers.question.display_name(option), palette.good

        notes = [
            ("broken", palette.bad, has_changed and results.of_kind("broken")[row]),
            ("fixed", palette.good, has_changed and results.of_kind("fixed")[row]),
            ("changed", palette.warning, has_changed),
            ("cut", palette.warning, answers.cut[row]),
            ("unfamiliar", palette.warning, results.unfamiliar[row]),
            ("escalate", palette.warning, answers.escalated[row]),
        ]
        cells[_NOTE] = next(((word, style) for word, style, applies in notes if applies), ("", ""))
        return cells


def _answer(answers: Answers, row: int) -> str:
    return "" if answers.option[row] == NONE else answers.question.display_name(int(answers.option[row]))


def _cell(record: Row, column: str, width: int) -> str:
    return fit(" ".join(record.text(column)[: 4 * width].split()), width)


def _shared_out(wanted: dict[str, int], room: int) -> dict[str, int]:
    """Short columns get what they want, and long ones share the rest by their length.

    Where there is no room for all, the longest are kept.
    """
    longest_first = sorted(wanted, key=wanted.__getitem__, reverse=True)
    kept, free = longest_first[:1], room - min(wanted[longest_first[0]], _NARROWEST_TEXT)
    for column in longest_first[1:]:
        free -= min(wanted[column], _NARROWEST_CELL) + len(_GAP)
        if free >= 0:
            kept.append(column)
    room -= len(_GAP) * len(kept)
    widths = {column: min(wanted[column], _NARROWEST_CELL) for column in kept}
    widths[kept[0]] = min(wanted[kept[0]], _NARROWEST_TEXT)
    spare = max(room - sum(widths.values()), 0)
    lacking = sum(wanted[column] - widths[column] for column in kept)
    for column in kept[1:]:
        widths[column] += (wanted[column] - widths[column]) * spare // max(lacking, spare, 1)
    widths[kept[0]] = max(room - sum(widths[column] for column in kept[1:]), 1)
    return {column: widths[column] for column in wanted if column in widths}
