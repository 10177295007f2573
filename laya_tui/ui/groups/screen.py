"""The groups screen: look through the groups, edit them, and turn them into a question."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import ClassVar

from rich.cells import cell_len
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, OptionList, Static

from laya_tui.data.arrays import Ints
from laya_tui.data.groups import QUESTION_ID, Group, Grouping, with_group_question
from laya_tui.render.words import counted, short
from laya_tui.terminal.text import bar, fit, printable
from laya_tui.ui.dialogs import Choice, Prompt
from laya_tui.ui.download import DownloadDialog
from laya_tui.ui.groups.live_groups import LiveGroups
from laya_tui.ui.panes.bands import TitleBand
from laya_tui.ui.workspace import Workspace

_TYPICAL_ROWS = 40
_LONGEST_EXAMPLE = 240
_SHORTEST_EXAMPLE = 20
_LONGEST_NAME = 30
_BAR_CELLS = 10
_GROUPS_TO_A_STEP = 10
"""A press of + or - adds or merges one group in so many."""


class GroupsScreen(Screen[None]):
    TITLE = "Groups"
    HELP = (
        "The table's listed rows, grouped by meaning and named by their distinctive words. Rename, merge, "
        "split and drop groups until they are the categories that you want. Then press a to make them a "
        "question, and to label their most typical rows. No row gets a label unless you give it one."
    )
    AUTO_FOCUS = "#groups"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "ask", "Ask", tooltip="Make a choice question of the groups"),
        Binding("enter", "open", "Rows", tooltip="List the group's rows in the table", priority=True),
        Binding("r", "rename", "Rename", tooltip="Rename the group; another group's name merges the two"),
        Binding("m", "merge", "Merge", tooltip="Merge another group into this one"),
        Binding("s", "split", "Split", tooltip="Split the group in two"),
        Binding("x,delete", "drop", "Drop", tooltip="Leave the group out of the question"),
        Binding("+,=", "more", "More/fewer", key_display="+ -", tooltip="More groups"),
        Binding("-", "fewer", "Fewer groups", show=False),
        Binding("u,ctrl+z", "undo", "Undo the last edit", show=False),
        Binding("D", "download", "Download the embedder that suits these rows, and start over", show=False),
        Binding("escape", "app.pop_screen", "Back", tooltip="Back to the table; o returns to these groups"),
        Binding("f1,question_mark", "app.help", "Help", key_display="?"),
    ]
    CSS = """
    GroupsScreen {
        #parts { height: 1fr; }
        #groups.pane { height: 3fr; max-height: 100%; padding: 0 1; text-wrap: nowrap; text-overflow: clip; }
        #groups.pane:focus { background-tint: $foreground 0%; }
        #typical.pane { height: 2fr; padding: 0 1; }
        &.-wide #parts { layout: horizontal; }
        &.-wide #groups.pane { width: 1fr; height: 1fr; }
        &.-wide #typical.pane { width: 1fr; height: 1fr; }
        #note { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    }
    """

    def __init__(
        self,
        workspace: Workspace,
        live: LiveGroups,
        open_rows: Callable[[Ints, str], None],
        offer: Callable[[str, Mapping[int, int]], None],
    ) -> None:
        """`offer` is given the new question's id, and the option to suggest for each typical row."""
        super().__init__()
        self._workspace, self._live, self._open_rows, self._offer = workspace, live, open_rows, offer
        self._list = OptionList(id="groups", classes="pane")
        self._lines: list[Text] = []

    def compose(self) -> ComposeResult:
        yield TitleBand(self._workspace)
        with Container(id="parts"):
            yield self._list
            yield VerticalScroll(Static(id="examples"), id="typical", classes="pane")
        yield Static(id="note")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self._live.changed = self._redraw
        self._live.go_on()

    def on_unmount(self) -> None:
        self._live.changed = lambda: None
        self._live.stop()

    def on_resize(self) -> None:
        self.call_after_refresh(self._redraw)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "download":
            return self._live.embedder != self._live.suited_embedder
        return self._live.grouping is not None or action in ("app.pop_screen", "app.help")

    # Editing

    @property
    def _present(self) -> tuple[Grouping, Group]:
        """Give the grouping, and the group that has the cursor."""
        grouping = self._live.grouping
        assert grouping
        return grouping, grouping.groups[min(self._live.cursor, len(grouping.groups) - 1)]

    def _edit(self, make: Callable[[], Grouping], follow: Group | None = None) -> None:
        """The cursor goes to the group that then holds `follow`, or else stays in its place."""

        def edit() -> None:
            edited = make()
            if follow:
                self._live.cursor = edited.groups.index(edited.holding(follow))
            self._live.edit(edited)

        self._workspace.attempt(edit)

    def action_rename(self) -> None:
        _, group = self._held()
        Prompt("Name this group", group.name).ask(
            self.app, lambda name: self._edit(lambda: self._present[0].renamed(group, name), group)
        )

    def action_merge(self) -> None:
        grouping, group = self._held()
        others = grouping.others_like(group)
        message = f"Which group joins “{short(group.name, _LONGEST_NAME)}”? The most similar come first."
        Choice("Merge", message, [each.name for each in others]).ask(
            self.app, lambda at: self._edit(lambda: self._present[0].merged(group, others[at]), group)
        )

    def _held(self) -> tuple[Grouping, Group]:
        """Keep the groups as they are from now on, as a dialog is about to name them."""
        self._live.hold()
        return self._present

    def action_split(self) -> None:
        grouping, group = self._present
        self._edit(partial(grouping.split, group))

    def action_drop(self) -> None:
        grouping, group = self._present
        self._edit(partial(grouping.dropped, group))

    def action_more(self) -> None:
        grouping, group = self._present
        self._edit(partial(grouping.with_more, _step(grouping)), group)

    def action_fewer(self) -> None:
        grouping, group = self._present
        self._edit(partial(grouping.with_fewer, _step(grouping)), group)

    def action_undo(self) -> None:
        if not self._live.undo():
            self._workspace.tell("There is no edit to undo.")

    def action_download(self) -> None:
        DownloadDialog(self._live.suited_embedder).ask(self.app, lambda _: self._live.start_over())

    # Leaving with something

    def action_open(self) -> None:
        grouping, group = self._held()
        self._open_rows(grouping.rows_of(group), group.name)

    def action_ask(self) -> None:
        grouping, _ = self._held()

        def make(id: str) -> None:
            self._workspace.edit(with_group_question(self._workspace.document, grouping, id), undoable=True)
            self._offer(id, grouping.rows_to_label())

        prompt = Prompt(f"Name the question that chooses between these {len(grouping.groups)}", QUESTION_ID)
        prompt.ask(self.app, lambda id: self._workspace.attempt(partial(make, id or QUESTION_ID)))

    # Drawing

    def on_option_list_option_highlighted(self) -> None:
        if self._list.highlighted not in (None, self._live.cursor):
            self._live.cursor = self._list.highlighted or 0
            self.query_one("#typical").scroll_home(animate=False)
            self._draw_examples()

    def on_option_list_option_selected(self) -> None:
        self.action_open()

    def _redraw(self) -> None:
        grouping = self._live.grouping
        if (lines := self._group_lines(grouping) if grouping else []) != self._lines:
            scrolled = self._list.scroll_y
            self._lines = lines
            self._list.set_options(lines).scroll_y = scrolled
        self._list.highlighted = min(self._live.cursor, len(lines) - 1) if lines else None
        title = f"{counted(len(lines), 'group')} in " if lines else "Groups in "
        self._list.border_title = Text(title + short(self._live.sheet.dataset.path.name, 30))
        self._list.border_subtitle = Text(self._row_counts(grouping) if grouping else "")
        self.query_one("#note", Static).update(self._note())
        self._draw_examples()
        self.refresh_bindings()

    def _group_lines(self, grouping: Grouping) -> list[Text]:
        """Where there is room, the most typical row follows the figures."""
        palette, sizes = self._workspace.palette, list(map(grouping.size, grouping.groups))
        name_cells = min(max(cell_len(each.name) for each in grouping.groups), _LONGEST_NAME)
        size_cells, lines = len(f"{max(sizes):,}"), []
        for group, size in zip(grouping.groups, sizes, strict=True):
            line = Text.assemble(
                (fit(group.name, name_cells) + " ", palette.accent if group.is_named_by_user else ""),
                (bar(size / max(sizes), _BAR_CELLS), f"{palette.primary} on {palette.track}"),
                (f" {size:{size_cells},}", "bold"),
                (f" {size / len(grouping.rows):4.0%}  ", palette.muted),
            )
            if (room := self._list.content_size.width - line.cell_len - 2) >= _SHORTEST_EXAMPLE:
                line.append(fit(grouping.typical(group, 1)[0][1], room), palette.muted)
            lines.append(line)
        return lines

    def _row_counts(self, grouping: Grouping) -> str:
        dropped = len(grouping.rows) - sum(map(grouping.size, grouping.groups))
        counts = {"dropped": dropped, "with no text": len(self._live.rows) - self._live.total}
        others = (f"{count:,} {name}" for name, count in counts.items() if count)
        return ", ".join([counted(len(grouping.rows), "row"), *others])

    def _note(self) -> Text:
        live, palette = self._live, self._workspace.palette
        if live.error or live.grouping is None:
            return Text()
        if not live.is_complete:
            done = f"{len(live.grouping.rows):,} of {live.total:,} rows"
            return Text(f"Still embedding. These groups come from a fair sample: {done}.", palette.warning)
        if live.embedder != live.suited_embedder:
            return Text(
                f"The starter made these. D gets {live.suited_embedder}, which groups far better.",
                palette.warning,
            )
        return Text(
            "Edit them until they are your categories, then press a to ask about them.", palette.muted
        )

    def _draw_examples(self) -> None:
        live, palette, pane = self._live, self._workspace.palette, self.query_one("#typical")
        pane.border_title = Text("Typical rows")
        words: RenderableType = Text(f"Embedding {counted(live.total, 'row')}…", palette.muted)
        if live.error:
            words = Text(printable(live.error), palette.bad)
        elif live.grouping:
            grouping, group = self._present
            pane.border_title = Text(f"Typical rows of {short(group.name, _LONGEST_NAME)}")
            examples = (short(text, _LONGEST_EXAMPLE) for _, text in grouping.typical(group, _TYPICAL_ROWS))
            words = Table.grid(padding=(0, 1))
            for example in examples:
                words.add_row(Text("•", palette.muted), Text(example))
        self.query_one("#examples", Static).update(words)


def _step(grouping: Grouping) -> int:
    return max(len(grouping.groups) // _GROUPS_TO_A_STEP, 1)
