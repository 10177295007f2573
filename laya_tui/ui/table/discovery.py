"""Find out what is in a table: its groups, the rows that are like one row, and a first question."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from laya_runtime.errors import InputError, LayaError
from laya_runtime.presets import PRESETS
from laya_tui.answering.worker import Slot
from laya_tui.data.arrays import Ints
from laya_tui.data.rows import BadRow
from laya_tui.document.file_format import read_preset
from laya_tui.render.words import counted
from laya_tui.storage.answer_cache import with_cache
from laya_tui.table.memory import Filter
from laya_tui.ui.dialogs import Choice
from laya_tui.ui.groups.live_groups import LiveGroups
from laya_tui.ui.table.live_table import LiveTable
from laya_tui.ui.workspace import Workspace

_SIMILAR_ROWS = 30
_SEARCH_SECONDS = 3.0
_SLOW_SECONDS = 1.0


class Discovery:
    def __init__(
        self, workspace: Workspace, live: LiveTable, label: Callable[[Mapping[int, int]], None]
    ) -> None:
        """`label` starts labelling with these rows, and suggests an option for each."""
        self._workspace, self._live, self._label = workspace, live, label
        self._groups: LiveGroups | None = None
        self._grouped: set[Filter] = set()
        """The filter that those groups were found under, and that of each group which has been opened."""

    def offer_a_first_question(self, choose_columns: Callable[[], None]) -> None:
        app = self._workspace.app
        choices: dict[str, Callable[[], object]] = {
            "Find its categories: group the rows by meaning": self.show_groups,
            "Start from a preset…": self._ask_for_preset,
            "Write a question": partial(app.call_later, app.run_action, "screen.add"),
        }
        if len(self._live.sheet.dataset.columns) > len(self._live.sheet.shape.columns):
            choices["Build a question from a column of labels…"] = choose_columns
        calls, name = list(choices.values()), self._live.sheet.dataset.path.name
        Choice(name, "This table has no questions yet.", list(choices)).ask(app, lambda at: calls[at]())

    def _ask_for_preset(self) -> None:
        def adopt(at: int) -> None:
            document, preset = self._workspace.open_file.document, read_preset(names[at])
            self._workspace.edit(replace(document, questions_text=preset.questions_text), undoable=True)

        names = list(PRESETS)
        Choice("Presets", "Each is a few ready-made questions.", names).ask(self._workspace.app, adopt)

    # Groups

    def show_groups(self) -> None:
        """Group the listed rows. Coming back from one of the groups finds them as they were left."""
        from laya_tui.ui.groups.screen import GroupsScreen

        live, groups = self._live, self._groups
        if not (groups and groups.sheet.shape == live.sheet.shape and live.listing.filter in self._grouped):
            groups = self._groups = LiveGroups(self._workspace, live.sheet, live.listing.rows)
            self._grouped = {live.listing.filter}
        self._workspace.app.push_screen(GroupsScreen(self._workspace, groups, self._open_group, self._offer))

    def _open_group(self, rows: Ints, name: str) -> None:
        self._live.show_rows(self._live.sheet.rows.lines[rows].tolist(), name)
        self._grouped.add(self._live.listing.filter)

    def _offer(self, id: str, suggestions: Mapping[int, int]) -> None:
        self._live.open_rows(Filter(), id)
        self._workspace.app.call_later(self._label, suggestions)

    # Similar rows

    def list_similar(self) -> None:
        """List the rows that are most like the cursor's, the most similar first."""
        workspace, sheet, row = self._workspace, self._live.sheet, self._live.listing.cursor
        if row is None or isinstance(sheet.state(sheet.rows[row]), BadRow):
            workspace.tell(InputError("This row has no text to compare with."))
            return
        live, document, models = workspace.live, workspace.open_file.document, with_cache(workspace.models)

        def work() -> None:
            from laya_tui.runs.grouping import RowEmbedder, in_fair_order
            from laya_tui.runs.learning import at_hand, suited_embedder

            try:
                order = in_fair_order(sheet, np.arange(len(sheet)), live.worker.pause)
                name = at_hand(suited_embedder(sheet, document, order))
                embedder = RowEmbedder(models, name, document, live.worker.pause)
                live.post(
                    self._show_similar, embedder.most_like(sheet, row, order, _SEARCH_SECONDS), len(order)
                )
            except LayaError as error:
                live.post(workspace.tell, error)
            live.post(slow.stop)

        slow = workspace.app.set_timer(_SLOW_SECONDS, partial(workspace.tell, "Looking for similar rows…"))
        live.worker.submit(Slot.SIMILAR, work)

    def _show_similar(self, ranked: Ints, total: int) -> None:
        """They are not shown if the user has moved on meanwhile."""
        live = self._live
        if self._workspace.table is not live or live.listing.cursor != ranked[0]:
            return
        if len(ranked) < total:
            self._workspace.tell(
                f"Searched {len(ranked):,} of {counted(total, 'row')}. Press * to search more."
            )
        lines = live.sheet.rows.lines[ranked[:_SIMILAR_ROWS]].tolist()
        live.show_rows(lines, f"most like {live.sheet.unit} {lines[0]:,}")
