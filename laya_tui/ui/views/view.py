"""What the deeper views share: the tabs, a list, and the detail of its highlighted item."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.message import Message
from textual.signal import Signal
from textual.widgets import OptionList, Static

from laya_runtime.answer import Answer
from laya_runtime.errors import LayaError
from laya_tui.answering.outcome import DocumentOutcome
from laya_tui.answering.worker import Slot
from laya_tui.terminal.text import fit, printable
from laya_tui.ui.panes.frame import Captions
from laya_tui.ui.workspace import Workspace

_LEAST_WIDTH = 36
_TITLE_MARGIN = 4  # the border takes this much of a title's line


def _hidden(keys: str, action: str, meaning: str = "") -> Binding:
    return Binding(keys, action, meaning, show=False, priority=True)


class View(Vertical, can_focus=True, can_focus_children=False):
    """A pane beside the editor. It is drawn again after every edit and every answer."""

    ALLOW_MAXIMIZE = True
    TITLE = ""
    PURPOSE = ""
    NEEDS_TOKENS = False
    """Whether the view needs a backend that shows its tokens, which a server does not."""
    ITEM_ACTIONS: ClassVar[tuple[str, ...]] = ()
    """The actions that are offered only while the list has an item."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "right",
            "step(1)",
            "Views",
            key_display="←→",
            tooltip="Next view; a digit goes straight to one",
            priority=True,
        ),
        _hidden("left", "step(-1)", "Previous view"),
        _hidden("pagedown,space", "page(1)", "Scroll the detail down"),
        _hidden("pageup", "page(-1)", "Scroll the detail up"),
        Binding("escape", "close", "Close", tooltip="Close the view. Tab leaves it open", priority=True),
        _hidden("up", "in_list('cursor_up')", "Previous item"),
        _hidden("down", "in_list('cursor_down')", "Next item"),
        _hidden("home", "in_list('first')"),
        _hidden("end", "in_list('last')"),
        Binding("enter", "in_list('select')", show=False),
        *(_hidden(str(index + 1), f"jump({index})") for index in range(9)),
    ]

    class Closed(Message):
        """The view asks to be taken off the screen."""

    def __init__(self, workspace: Workspace, tabs: Sequence[str]) -> None:
        super().__init__(classes="pane")
        self.workspace, self.tabs = workspace, tabs
        self.list = OptionList(id="items", compact=True)
        self.failure = ""
        self.busy = False
        self._captions = Captions(self)
        self._detail = Static()
        self._scroll = VerticalScroll(self._detail, id="detail")
        self._drawn: list[Text] | None = None
        self._detailed = 0
        self._purpose = ""

    def items(self) -> list[Text]:
        raise NotImplementedError

    def detail(self, index: int, width: int) -> list[Text]:
        raise NotImplementedError

    def nothing(self) -> str:
        """Return the message to show when there are no items."""
        return self.workspace.live.error or "There are no answers yet."

    def first_index(self) -> int:
        return 0

    @property
    def index(self) -> int:
        return self.list.highlighted or 0

    @property
    def _signals(self) -> tuple[Signal[None], ...]:
        return self.workspace.edited, self.workspace.live.changed, self.workspace.selection_changed

    def compose(self) -> ComposeResult:
        self.show_purpose(self.PURPOSE)
        yield self.list
        yield self._scroll

    def show_purpose(self, purpose: str) -> None:
        """Set the heading above the detail."""
        if purpose != self._purpose:
            self._purpose, self._scroll.border_title = purpose, Text(f" {purpose} ")

    def on_mount(self) -> None:
        for signal in self._signals:
            signal.subscribe(self, lambda _: self.redraw())
        self.redraw()

    def retire(self) -> None:
        """Hide the view and unsubscribe it before its removal, as a subscription would keep it alive."""
        self.display = False
        for signal in self._signals:
            signal.unsubscribe(self)
        self.workspace.live.worker.cancel(Slot.VIEW)

    def close(self) -> None:
        if self.display:
            self.post_message(self.Closed())

    def on_resize(self) -> None:
        self.redraw()

    def on_option_list_option_highlighted(self) -> None:
        self.moved()

    def moved(self) -> None:
        """Redraw the detail if the highlight has moved to another item."""
        if self.index != self._detailed:
            self._detailed = self.index
            self._scroll.scroll_home(animate=False)
            self.refresh_bindings()
            self.redraw()

    def redraw(self) -> None:
        if not (self.is_attached and self.display):
            return
        colours, outcome = self.workspace.palette, self.workspace.live.outcome
        lacks_tokens = self.NEEDS_TOKENS and outcome is not None and outcome.prompter is None
        items = [] if lacks_tokens else self.items()
        self._show_items(items)
        if items:
            lines = self.detail(self.index, max(self.size.width - 1, _LEAST_WIDTH))
        elif outcome and lacks_tokens:
            reason = f"This view needs tokens, and {outcome.model} shows none. A local checkpoint does."
            lines = [Text(printable(reason), colours.muted)]
        else:
            lines = [Text(printable(self.nothing()), colours.muted)]
        if self.failure:
            lines = [Text(printable(self.failure), colours.bad), *lines]
        if (text := Text("\n").join(lines)) != self._detail.content:
            self._detail.update(text)
        activity = "working…" if self.busy and items and not self.failure else ""
        self._captions.show(self._tab_strip(), Text(activity, colours.warning))

    def _show_items(self, items: list[Text]) -> None:
        at = self.wanted_index() if self._drawn else self.first_index()
        if items != self._drawn:
            self._drawn = items
            self.list.set_options(items)
            self.list.display = bool(items)
            self.refresh_bindings()
        self.list.highlighted = min(at, len(items) - 1) if items else None

    def wanted_index(self) -> int:
        """Return the item to highlight when the list is drawn again."""
        return self.index

    def _tab_strip(self) -> Text:
        """Draw this view's tab, and as many of its neighbours as fit."""
        colours, here = self.workspace.palette, self.tabs.index(self.TITLE)

        def strip(first: int, last: int) -> Text:
            names = []
            for index in range(first, last + 1):
                style = f"bold underline {colours.accent}" if index == here else f"not bold {colours.muted}"
                click = Style.from_meta({"@click": f"screen.view({self.tabs[index]!r})"})
                names.append(Text.assemble((self.tabs[index], Style.parse(style) + click)))
            before = "‹ " if first > 0 else ""
            after = " ›" if last < len(self.tabs) - 1 else ""
            return Text.assemble(before, Text("  ").join(names), after)

        first, last = 0, len(self.tabs) - 1
        while first < last and strip(first, last).cell_len > self.size.width - _TITLE_MARGIN:
            if here - first > last - here:
                first += 1
            else:
                last -= 1
        return strip(first, last)

    def work(self, job: Callable[[], None], slot: Slot = Slot.VIEW, delay: float = 0.0) -> None:
        """Run `job` on the worker, and show its error if it fails."""

        def guarded() -> None:
            try:
                job()
            except LayaError as error:
                self.failure = str(error)
            self.workspace.live.post(self.redraw)

        self.failure = ""
        self.workspace.live.worker.submit(slot, guarded, delay)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in self.ITEM_ACTIONS or bool(self._drawn)

    def action_close(self) -> None:
        self.close()

    async def action_in_list(self, action: str) -> None:
        await self.list.run_action(action)
        self.moved()

    async def action_jump(self, index: int) -> None:
        if index < len(self.tabs):
            await self.run_action(f"screen.view({self.tabs[index]!r})")

    async def action_step(self, step: int) -> None:
        await self.action_jump((self.tabs.index(self.TITLE) + step) % len(self.tabs))

    def action_page(self, step: int) -> None:
        self._scroll.scroll_relative(y=step * max(self._scroll.size.height - 1, 1), animate=False)


class QuestionView(View):
    """A view with an item for each answered question. It follows the focused question, and moves it."""

    def badge(self, answer: Answer) -> Text:
        return Text(printable(answer.question.display_name(answer.winner)), self.workspace.palette.muted)

    def about(self, outcome: DocumentOutcome, answer: Answer, width: int) -> list[Text]:
        raise NotImplementedError

    def stands_out(self, answer: Answer) -> bool:
        """Say whether an answer deserves attention. The view opens on one that does."""
        return False

    @property
    def answers(self) -> Sequence[Answer]:
        live = self.workspace.live
        return live.outcome.answers if live.outcome and not live.error else ()

    def wanted_index(self) -> int:
        ids = [answer.id for answer in self.answers]
        return ids.index(self.workspace.selected) if self.workspace.selected in ids else self.index

    def first_index(self) -> int:
        notable = [answer.id for answer in self.answers if self.stands_out(answer)]
        if self._drawn is None and notable and self.workspace.selected not in notable:
            self.workspace.selected = notable[0]
        return self.wanted_index()

    def moved(self) -> None:
        if self.index != self.wanted_index():
            self.workspace.selected = self.answers[self.index].id
        super().moved()

    def items(self) -> list[Text]:
        longest = max((len(answer.id) for answer in self.answers), default=0)
        return [
            Text.assemble((fit(answer.id, min(longest, 18)), "bold"), "  ", self.badge(answer))
            for answer in self.answers
        ]

    def detail(self, index: int, width: int) -> list[Text]:
        assert self.workspace.live.outcome
        return self.about(self.workspace.live.outcome, self.answers[index], width)
