"""The table's pane: its rows or the labelling card, and the keys that act on them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_tui.data.labels import CountsFromOne
from laya_tui.document.renaming import with_levels_named
from laya_tui.table.label_queue import LabelQueue
from laya_tui.table.memory import Filter
from laya_tui.ui.dialogs import Choice
from laya_tui.ui.panes.frame import Captions
from laya_tui.ui.table import row_actions, summary
from laya_tui.ui.table.card import LabelCard
from laya_tui.ui.table.discovery import Discovery
from laya_tui.ui.table.filter_menu import FilterMenu
from laya_tui.ui.table.live_table import LiveTable
from laya_tui.ui.table.rows import RowList
from laya_tui.ui.workspace import Workspace


def _key(keys: str, action: str, meaning: str, footer: str = "") -> Binding:
    return Binding(keys, action, footer or meaning, show=bool(footer), tooltip=meaning)


class TablePane(Vertical):
    ALLOW_MAXIMIZE = True
    HELP = (
        "The cursor's row is in State, with its bars in Answers. The table shows one question: its answer, "
        "the answer's probability p, and your label. Reword the question (ctrl+j q, then enter), and the top "
        "line counts the rows that this fixed and broke; f lists them. "
        "Each label also teaches the question, and that line then shows the score without and with learning."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        _key("l", "label_least_sure", "Label the unlabelled rows, least sure first", "Label"),
        _key("enter", "label_in_order", "Label or correct the listed rows, from this one on"),
        _key("o", "groups", "Group the listed rows by meaning, to find their categories", "Groups"),
        _key("asterisk", "similar", "List the rows that are most like this one"),
        _key("f", "filter", "List only the wrong, broken, unlabelled or other rows", "Filter"),
        _key("slash", "find", "List only the rows with some text"),
        _key("escape", "list_all", "List every row again"),
        _key("s", "sort", "Least sure first, or the file's order"),
        _key("c", "columns", "Choose the columns of the state and the labels", "Columns"),
        _key("right", "turn(1)", "Next question"),
        _key("left", "turn(-1)", "Previous question"),
        _key("e", "app.evaluate('summary')", "The report on the labelled rows", "Report"),
        _key("r", "app.evaluate('runs')", "Runs: compare with an earlier wording, or restore it"),
        _key("t", "app.tune", "Tune: search for a better way to ask"),
        _key("L", "turn_learning", "Turn learning from the labels off, or on again"),
        _key("D", "download_embedder", "Download the embedder that suits these rows"),
        _key("x,delete", "unlabel", "Remove this row's label"),
        _key("u,ctrl+z", "undo", "Undo the last change to the labels"),
        _key("w", "export", "Write a copy of the table, with the labels merged in"),
        _key("p", "pause", "Pause the answering, or go on"),
        _key("question_mark", "app.help", "This help", "Keys"),
    ]

    def __init__(self, workspace: Workspace, live: LiveTable, choose_columns: Callable[[], None]) -> None:
        super().__init__(classes="pane")
        self._workspace, self._live, self._choose_columns = workspace, live, choose_columns
        self._asked_about: set[str | int] = set()
        self._captions = Captions(self)
        self._rows = RowList(workspace, live)
        self._card = LabelCard(workspace, live)
        self._discovery = Discovery(workspace, live, self._open_card)

    def compose(self) -> ComposeResult:
        yield self._rows
        yield self._card

    def on_mount(self) -> None:
        workspace, live = self._workspace, self._live
        live.changed.subscribe(self, self._redraw)
        live.wanted_in_front.subscribe(self, self._come_to_front)
        workspace.edited.subscribe(self, lambda _: live.follow_soon())
        workspace.selection_changed.subscribe(self, lambda _: live.follow_soon())
        workspace.live.changed.subscribe(self, lambda _: live.follow_model())
        self.app.theme_changed_signal.subscribe(self, self._redraw)
        self.watch(self.screen, "focused", self._focus_moved, init=False)
        live.follow()

    def on_unmount(self) -> None:
        workspace = self._workspace
        signals = (workspace.edited, workspace.selection_changed, workspace.live.changed)
        for signal in (*signals, self.app.theme_changed_signal):
            signal.unsubscribe(self)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "list_all":  # with no filter, escape is left to the screen
            return self._live.listing.filter != Filter()
        return not self._card.display

    def _redraw(self, _: object = None) -> None:
        live, palette = self._live, self._workspace.palette
        if live.results and isinstance(live.results.labels.problem, CountsFromOne):
            self._ask_about_counting(live.results.labels.question)
        if self._card.display and live.question != self._card.question:
            self._close_card()  # the question has changed under it
        (self._card if self._card.display else self._rows).redraw()
        status = self._card.status() if self._card.display else summary.status(live, palette)
        self._captions.show(summary.headline(live, palette), status)

    def _focus_moved(self) -> None:
        """Leaving the card ends the labelling. Leaving the editor puts its wording in the list of runs."""
        if self.screen.focused not in (self._card, None):
            self._close_card()
        self._live.follow()
        self._live.refresh()

    def _come_to_front(self, _: None) -> None:
        while len(self.app.screen_stack) > 1:
            self.app.pop_screen()
        self._close_card()
        self.screen.set_focus(self._rows)

    # Browsing

    def action_filter(self) -> None:
        FilterMenu(self.app, self._live).ask()

    def action_find(self) -> None:
        FilterMenu(self.app, self._live).ask_text()

    def action_list_all(self) -> None:
        self._live.list_only(Filter())

    def action_groups(self) -> None:
        self._discovery.show_groups()

    def action_similar(self) -> None:
        self._discovery.list_similar()

    def on_label_card_similar_wanted(self) -> None:
        self._discovery.list_similar()

    def action_sort(self) -> None:
        listing = self._live.listing
        self._live.list_only(listing.filter, least_sure_first=not listing.least_sure_first)

    def action_turn(self, step: int) -> None:
        ids, selected = self._workspace.document.ids, self._workspace.selected
        if ids:
            at = ids.index(selected) if selected in ids else 0
            self._workspace.selected = ids[(at + step) % len(ids)]
            self._live.follow()

    def action_pause(self) -> None:
        live = self._live
        live.set_paused(not (live.paused or (live.results and live.results.error)))

    def action_turn_learning(self) -> None:
        learning = self._live.learning
        learning.turn(on=not learning.is_on)
        self._workspace.tell(
            "Learning is on." if learning.is_on else "Learning is off. Answers are only asked."
        )

    def action_download_embedder(self) -> None:
        from laya_tui.ui.download import DownloadDialog

        learning = self._live.learning
        if name := learning.embedder_to_get:
            DownloadDialog(name).ask(self.app, lambda _: learning.take_up_embedder())
        else:
            self._workspace.tell("There is no embedder to download now.")

    def action_columns(self) -> None:
        self._choose_columns()

    def action_export(self) -> None:
        row_actions.export(self._workspace)

    # Labelling

    def _ask_about_counting(self, question: Question) -> None:
        """It asks once, and not while the scale is being typed. Until the answer is yes, no label is used."""
        if question.id in self._asked_about or not self.has_focus_within or not self.screen.is_active:
            return
        self._asked_about.add(question.id)
        aliases = {str(at + 1): question.stored_label(at) for at in range(len(question.options))}

        def count_from_one() -> None:
            document = with_levels_named(self._workspace.document, question)
            self._workspace.edit(
                document.with_aliases(str(question.id), {**question.aliases, **aliases}), undoable=True
            )

        message = f"The labels of {question.id} go up to {len(aliases)}, and its levels are numbered from 0."
        choices = [
            f"Yes: 1 is {question.names[0]}, and {len(aliases)} is {question.names[-1]}",
            "No, use none of them",
        ]
        Choice("Do the labels count from 1?", message, choices).ask(
            self.app, lambda at: None if at else count_from_one()
        )

    def _labelled_question(self) -> Question | None:
        """Labels are only ever given to the question as it now stands."""
        self._live.follow()
        if self._live.is_current:
            self._live.read_whole_labels()
            return self._live.question
        self._workspace.tell(InputError("Labels belong to a question. Add one, or mend its error, first."))
        return None

    def action_label_least_sure(self) -> None:
        self._open_card(in_order=False)

    def action_label_in_order(self) -> None:
        self._open_card(in_order=True)

    def _open_card(self, suggestions: Mapping[int, int] | None = None, *, in_order: bool = False) -> None:
        if not self._workspace.document.entries:
            self._discovery.offer_a_first_question(self._choose_columns)
        elif question := self._labelled_question():
            self._card.start(
                LabelQueue(
                    self._live.listing, self._live.random_order, in_order=in_order, suggestions=suggestions
                ),
                question,
            )
            self.screen.set_focus(self._card)
            self._rows.display = False
            self.add_class("-labelling")
            self._redraw()

    def on_label_card_left(self) -> None:
        self._close_card()
        self._live.refresh()

    def _close_card(self) -> None:
        if self._card.display:
            self._rows.display = True
            if self.screen.focused is self._card:
                self.screen.set_focus(self._rows)
            self.remove_class("-labelling")
            self._card.display, self._live.blind_row = False, None

    def action_unlabel(self) -> None:
        live, row = self._live, self._live.listing.cursor
        if row is None or (question := self._labelled_question()) is None:
            return
        if str(question.id) in live.sheet.saved.of(live.sheet.rows[row]):
            self._workspace.attempt(partial(live.labelling.save, question, [(row, None, "picked")]))
            live.refresh()
        elif live.results and live.results.labels.has_label[row]:
            self._workspace.tell("This label is in the data file, which is never written. Enter corrects it.")

    def action_undo(self) -> None:
        def undo() -> None:
            if (row := self._live.labelling.undo()) is None:
                self._workspace.tell("There is no label to undo.")
            else:
                self._live.listing.cursor = row
                self._live.answer_rows()

        self._workspace.attempt(undo)
