"""The labelling card: one row's text, its options, and the keys that label it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import ClassVar

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widget import Widget

from laya_runtime.kinds import Question
from laya_tui.data.arrays import NONE
from laya_tui.document.option_lines import with_option
from laya_tui.render.words import short
from laya_tui.table.label_queue import AUDIT_EVERY, LabelQueue, Step, Turn
from laya_tui.table.picker import Picker
from laya_tui.terminal.text import printable
from laya_tui.ui.dialogs import Prompt
from laya_tui.ui.table import card_text, summary
from laya_tui.ui.table.live_table import LiveTable
from laya_tui.ui.workspace import Workspace

_SIDE_BY_SIDE_FROM = 110
_LEAST_TEXT_LINES = 5


class LabelCard(Widget, can_focus=True):
    TITLE = "Labelling"
    HELP = (
        "Press an option's digit, or type a few of its letters and press enter. Each label is saved at once, "
        "in a file beside the data. The least sure rows come first, so the score on them is too low; "
        f"one row in {AUDIT_EVERY} is drawn at random and shown without its answer, and the score on those "
        "is the fair one. A name that matches no option can become a new option."
    )
    DEFAULT_CSS = "LabelCard { height: 1fr; padding-right: 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", "Accept", tooltip="Save the marked option as the label"),
        Binding("right", "skip", "Skip", tooltip="Skip this row; space does too"),
        Binding("left,ctrl+z", "undo", "Undo", tooltip="Take back the last label or skip"),
        Binding("down", "mark(1)", "Mark the next option", show=False),
        Binding("up", "mark(-1)", "Mark the previous option", show=False),
        Binding("pagedown", "scroll_text(1)", "Read on in a long text", show=False),
        Binding("pageup", "scroll_text(-1)", show=False),
        Binding("asterisk", "similar", "Similar", tooltip="List the rows that are most like this one"),
        Binding("backspace", "erase", show=False),
        Binding("escape", "leave", "Done", tooltip="Back to the rows"),
    ]

    class Left(Message):
        pass

    class SimilarWanted(Message):
        pass

    queue: LabelQueue
    question: Question
    """The card is hidden until `start` gives it these."""

    def __init__(self, workspace: Workspace, live: LiveTable) -> None:
        super().__init__()
        self._workspace, self._live = workspace, live
        self.display = False
        self.turn: Turn | None = None
        self._typed = ""
        self._moved_to: int | None = None
        """The option that the arrows have marked."""
        self._text_page = 0

    def start(self, queue: LabelQueue, question: Question) -> None:
        self.queue, self.question, self._text_page, self.display = queue, question, 0, True
        self._type("")
        self._advance()

    def redraw(self) -> None:
        if turn := self.turn:
            self._live.look_at([turn.row])
        self.refresh()

    @property
    def _picker(self) -> Picker:
        results, turn = self._live.results, self.turn
        if results is None or turn is None:
            return Picker(self.question, None, None)
        is_blind, label = turn.row == self._live.blind_row, int(results.labels.option[turn.row])
        probabilities = None if is_blind else results.answers.probabilities_of(turn.row)
        return Picker(
            self.question,
            probabilities,
            turn.suggested if label == NONE else label,
            is_blind,
            self._typed,
            self._moved_to,
        )

    # Labelling

    def _give(self, option: int | None) -> None:
        """None skips the row."""
        live, turn = self._live, self.turn
        if turn is None or live.results is None:
            return
        if option is not None:
            joining = [(row, int(live.results.labels.option[row]), turn.origin) for row in turn.also_drawn]
            live.labelling.save(self.question, [*joining, (turn.row, option, turn.origin)])
        self.queue.steps.append(Step(turn, option))
        self._advance()

    def _give_new_option(self, name: str) -> None:
        if (option := self.question.index_of(name)) is None:
            document = with_option(self._workspace.document, str(self.question.id), name)
            self.question = next(each for each in document.questions if each.id == self.question.id)
            self._workspace.edit(document, undoable=True)
            self._live.follow()
            option = len(self.question.options) - 1
        self._give(option)

    def _undo(self) -> None:
        if self.queue.steps:
            if self.queue.steps[-1].option is not None:
                self._live.labelling.undo()
            self._show(self.queue.steps.pop().turn)

    def _advance(self) -> None:
        results = self._live.results
        labels = self._live.labelling.labels(self.question, whole=True)
        self._show(self.queue.next_turn(replace(results, labels=labels)) if results else None)

    def _show(self, turn: Turn | None) -> None:
        live, self.turn = self._live, turn
        live.blind_row = turn.row if turn and turn.origin == "audit" and not self.queue.in_order else None
        if turn:
            live.go_to_row(turn.row)
        else:
            live.refresh()

    # Keys

    def check_consume_key(self, key: str, character: str | None) -> bool:
        """Letters are typed here, so the footer does not offer the table's."""
        return character is not None and character.isalnum()

    def on_key(self, event: events.Key) -> None:
        if not event.is_printable or not event.character:
            return
        event.prevent_default().stop()
        by_digit = {digit: option for option, digit in self._picker.digits.items()}
        if event.character in by_digit:
            self._step(partial(self._give, by_digit[event.character]))
        elif event.character == " " and not self._typed:
            self.action_skip()
        elif event.character == "*" and not self._typed:
            self.action_similar()
        elif event.character == "?" and not self._typed:
            self.app.call_later(self.app.run_action, "help")
        else:
            self._type(self._typed + event.character)

    def action_erase(self) -> None:
        self._type(self._typed[:-1])

    def action_accept(self) -> None:
        if self.turn is None:
            self.action_leave()
        elif (option := self._picker.marked) is not None:
            self._step(partial(self._give, option))
        elif self._picker.offers_new_option:
            prompt = Prompt(
                f"Add an option to {self.question.id}, and give it to this row", self._typed.strip()
            )
            prompt.ask(self.app, lambda name: self._step(partial(self._give_new_option, name)))

    def action_similar(self) -> None:
        if self.turn:
            self.post_message(self.SimilarWanted())

    def action_skip(self) -> None:
        self._step(partial(self._give, None))

    def action_undo(self) -> None:
        self._step(self._undo)

    def action_mark(self, step: int) -> None:
        self._moved_to = self._picker.next_to_marked(step)
        self.refresh()

    def action_scroll_text(self, step: int) -> None:
        self._text_page = max(self._text_page + step, 0)
        self.refresh()

    def action_leave(self) -> None:
        if self._typed:
            self._type("")
        else:
            self.post_message(self.Left())

    def _type(self, typed: str) -> None:
        self._typed, self._moved_to = typed, None
        self.refresh()

    def _step(self, step: Callable[[], None]) -> None:
        self._workspace.attempt(step)
        self._text_page = 0
        self._type("")

    # Drawing

    def render(self) -> RenderableType:
        palette, turn = self._workspace.palette, self.turn
        width, height = self.size.width, max(self.size.height - 3, 2)
        top, bottom = summary.overview(self._live, palette, 0), self._last_step()
        for line in (top, bottom):
            line.truncate(width, overflow="ellipsis")
        if turn is None:
            return Group(top, Text("\nNo rows are left to label here. Press enter to go back.\n"), bottom)
        if width < _SIDE_BY_SIDE_FROM:
            options = card_text.option_lines(
                self._picker, width, max(height - _LEAST_TEXT_LINES - 3, 2), palette
            )
            text = self._page_of_text(turn.row, width, max(height - len(options) - 2, 1))
            return Group(top, Text(), *text, Text(), *options, Text(), bottom)
        right = width // 2 - 1
        columns = Table.grid(padding=(0, 3))
        columns.add_row(
            Group(*self._page_of_text(turn.row, width - right - 3, height)),
            Group(*card_text.option_lines(self._picker, right, height - 1, palette)),
        )
        return Group(top, Text(), columns, bottom)

    def _page_of_text(self, row: int, width: int, height: int) -> list[Text]:
        """It always has `height` lines, so that what follows stays in one place."""
        live, palette = self._live, self._workspace.palette
        lines = card_text.cell_lines(
            live.sheet.rows[row], live.sheet.shape.columns, width, self.app.console, palette
        )
        if len(lines) > height > 1:
            per_page = height - 1
            self._text_page = min(self._text_page, (len(lines) - 1) // per_page)
            end = (self._text_page + 1) * per_page
            hint = f"{len(lines) - end:,} more lines: page down" if end < len(lines) else "page up goes back"
            lines = [*lines[end - per_page : end], Text(hint, palette.warning)]
        lines = (lines + [Text() for _ in range(height)])[:height]
        for line in lines:
            line.truncate(width, pad=True)
        return lines

    def _last_step(self) -> Text:
        palette = self._workspace.palette
        if not self.queue.steps:
            return Text(
                "Enter accepts the marked option. A digit or a few letters pick another.", palette.muted
            )
        turn, option = self.queue.steps[-1]
        record = self._live.sheet.rows[turn.row]
        longest_cell = max(map(record.text, self._live.sheet.shape.columns), key=len)
        done = ("skipped", palette.warning)
        if option is not None:
            done = (f"✓ {short(self.question.display_name(option), 30)}", palette.good)
        return Text.assemble(done, ("  " + printable(" ".join(longest_cell[:400].split())), palette.muted))

    def status(self) -> Text:
        given = sum(step.option is not None for step in self.queue.steps)
        parts = [Text(f"{given:,} saved")]
        if turn := self.turn:
            place = f"{self._live.sheet.dataset.unit} {self._live.sheet.rows[turn.row].line:,}"
            parts = [Text(place), Text(turn.reason), *parts]
        return summary.joined(parts, self._workspace.palette)
