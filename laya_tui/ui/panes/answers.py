"""The probability bars."""

from itertools import zip_longest
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.timer import Timer

from laya_runtime.answer import Answer
from laya_tui.answering.outcome import DocumentOutcome
from laya_tui.render import bars
from laya_tui.terminal.palette import faded
from laya_tui.terminal.text import printable
from laya_tui.ui.panes.frame import Captions
from laya_tui.ui.panes.gliding import Glide
from laya_tui.ui.workspace import Workspace

_GLIDING_LINES = 80  # with more, redrawing them all would hold up typing
_FRAME_SECONDS = 1 / 25
_LEAST_WIDTH, _MOST_WIDTH = 24, 110
_BLIND = "This row was drawn at random for the fair score, so its answers are hidden until you label it."


class AnswersPane(ScrollView, can_focus=True):
    ALLOW_MAXIMIZE = True
    HELP = (
        "▸ marks the winner, and ▲▼ the change since you last paused. The focused question is underlined. "
        f"With more than {bars.MANY_OPTIONS} options, the likeliest come first and the rest are folded. "
        "Shading (▒░) is the range over option orders and neutral labels; “flips” means that the winner "
        "changes with them. “read 40%” means the state was cut, and “cut” that the question was. "
        "“T” flags a temperature that is clamped or unfitted. Dim bars are out of date. "
        "Where labels had a part, the bar is the final answer, and ┃ marks what asking alone gives."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "unfold", "All options", tooltip="Show every option, or fold the unlikely ones")
    ]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(classes="pane")
        self._workspace, self._captions = workspace, Captions(self)
        self._outcome: DocumentOutcome | None = None
        self._lines: list[Text] = []
        self._places: dict[str, range] = {}
        """By question id, the lines that its answer takes."""
        self._unfolded = False
        self._glide = Glide()
        self._frames: Timer | None = None

    def on_mount(self) -> None:
        self._frames = self.set_interval(_FRAME_SECONDS, self._draw, pause=True)
        self._follow()
        self._workspace.live.changed.subscribe(self, self._follow)
        self._workspace.selection_changed.subscribe(self, self._show_focused)

    def on_resize(self) -> None:
        self._show_focused()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        questions = self._workspace.document.questions
        return action != "unfold" or any(len(each.options) > bars.MANY_OPTIONS for each in questions)

    def action_unfold(self) -> None:
        self._unfolded = not self._unfolded
        self._draw()

    def _follow(self, _: None = None) -> None:
        live = self._workspace.live
        if live.outcome is not self._outcome:
            self._outcome = live.outcome
            is_animated = self.app.animation_level != "none"
            self._glide.answered(may_glide=is_animated and len(self._lines) <= _GLIDING_LINES)
        had_focused = self._workspace.selected in self._places
        self._draw()
        if not had_focused:
            self._scroll_to_focused()

    def _show_focused(self, _: None = None) -> None:
        self._draw()
        self._scroll_to_focused()

    def _scroll_to_focused(self) -> None:
        place, height = self._places.get(self._workspace.selected), self.size.height
        if place and height and (place.start < self.scroll_y or place.stop > self.scroll_y + height):
            self.scroll_to(y=place.start, animate=False)

    def _draw(self) -> None:
        live, colours = self._workspace.live, self._workspace.palette
        width = min(max(self.size.width - 1, _LEAST_WIDTH), _MOST_WIDTH)
        answers = live.answers_so_far
        self._move_bars(answers)
        labels = bars.label_width([answer.question for answer in answers], width)
        blocks = {answer.id: self._block(answer, width, labels) for answer in answers}
        for answer in live.outcome.without_probabilities if live.outcome else ():
            note = Text.assemble(
                (printable(answer.id), "bold"), (f"  {printable(answer.server_note)}", colours.warning)
            )
            blocks[answer.id] = list(note.wrap(self.app.console, width))
        spaced = sum(len(block) + 1 for block in blocks.values()) <= self.size.height + 1

        before, self._lines, self._places = self._lines, [], {}
        if live.error:
            self._lines += Text(printable(live.error), colours.bad).wrap(self.app.console, width)
        elif live.is_blind:
            self._lines += Text(_BLIND, colours.muted).wrap(self.app.console, width)
        elif live.outcome and not blocks:
            self._lines.append(Text("Answers appear here.", colours.muted))
        for id, block in blocks.items():
            if spaced and self._lines:
                self._lines.append(Text())
            self._places[id] = range(len(self._lines), len(self._lines) + len(block))
            self._lines += block
        self.virtual_size = Size(width, len(self._lines))
        for y, (old, new) in enumerate(zip_longest(before, self._lines)):
            if old != new:
                self.refresh_line(y)
        self._captions.show(self._title(answers), Text(printable(live.activity), colours.warning))

    def _title(self, answers: list[Answer]) -> Text:
        """A folded pane has only its title, so that carries the focused answer."""
        focused = next((answer for answer in answers if answer.id == self._workspace.selected), None)
        if focused is None or not self.has_class("-folded"):
            return Text("Answers")
        name, value = bars.headline(focused)
        colours = self._workspace.palette
        colour = colours.muted if self._workspace.live.stale else colours.accent
        return Text.assemble("Answers · ", (printable(f"{name[:24]} {value:.2f}"), colour))

    def _block(self, answer: Answer, width: int, labels: int) -> list[Text]:
        workspace, live = self._workspace, self._workspace.live
        is_new = answer.id in live.arrived
        found = None if is_new or bars.asked_alone(answer) else live.stability.get(answer.id)
        extras = bars.Extras(
            lengths=self._glide.lengths[answer.id],
            previous=self._previous(answer),
            ranges=found.ranges if found else None,
            flips=found is not None and found.flips,
            focused=answer.id == workspace.selected,
            unfolded=self._unfolded,
        )
        colours = faded(workspace.palette) if live.stale and not is_new else workspace.palette
        asked = live.outcome.document if live.outcome and not is_new else workspace.document
        return bars.answer_lines(answer, width, labels, colours, extras, asked.method(answer.question))

    def _previous(self, answer: Answer) -> list[float]:
        """Each option's probability at the last pause. An option that is new has not changed."""
        previous = self._workspace.live.previous
        before = {
            option.label: probability
            for old in (previous.final_answers if previous else ())
            if old.id == answer.id
            for option, probability in zip(old.question.options, old.probabilities, strict=True)
        }
        pairs = zip(answer.question.options, answer.probabilities, strict=True)
        return [before.get(option.label, probability) for option, probability in pairs]

    def _move_bars(self, answers: list[Answer]) -> None:
        self._glide.advance(answers)
        if self._frames and self._glide.is_moving:
            self._frames.resume()
        elif self._frames:
            self._frames.pause()

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        style = self.visual_style.rich_style
        # Rendering leaves out a text's own style, and keeps that of its parts.
        line = Text.assemble(self._lines[index]) if index < len(self._lines) else Text()
        return (
            Strip(line.render(self.app.console)).apply_style(style).adjust_cell_length(self.size.width, style)
        )
