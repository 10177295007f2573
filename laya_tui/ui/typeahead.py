"""Give keys that arrive in one burst the effect that they have when typed slowly.

Every Textual widget has its own message queue, and a key is routed as soon as it arrives. So the second
key of a burst can reach a dialog that the first has dismissed, or a screen that has not mounted yet.
Here each key waits until all that the one before it set off has happened.
"""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress

from textual import events
from textual.lazy import Lazy
from textual.widget import Widget
from textual.widgets import Input, TextArea

from laya_tui.terminal.any_size import AnySizeApp

# Background work can keep widgets busy for ever, so a key waits only so long.
_MOST_ROUNDS = 50
_MOST_SECONDS = 5


class TypeaheadApp(AnySizeApp[None]):
    """An app that queues its input. Its screens and dialogs need no code of their own for this."""

    def __init__(self) -> None:
        super().__init__()
        self._typeahead: asyncio.Queue[events.Event] = asyncio.Queue()
        self._drawn: list[int] = []

    def on_ready(self) -> None:
        self.run_worker(self._pass_on_input(), group="typeahead")

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.InputEvent | events.Paste) and not event.is_forwarded:
            self._typeahead.put_nowait(event)
        else:
            await super().on_event(event)

    async def input_handled(self) -> None:
        """Wait until the input so far has had its effect."""
        await _round_trip([self.call_later])
        await self._typeahead.join()
        await self._settle()

    async def _pass_on_input(self) -> None:
        group = None
        while True:
            event = await self._typeahead.get()
            if group is None or group != self._group_of(event):
                await self._settle()
                group = self._group_of(event)
            self.call_later(super().on_event, event)
            self._typeahead.task_done()

    def _group_of(self, event: events.Event) -> str | None:
        """Name the event's group, if events of that group need no wait between them, as for a held key.

        Such events all go to one widget and open nothing, so they stay in order by themselves.
        """
        if isinstance(event, events.MouseMove | events.MouseScrollDown | events.MouseScrollUp):
            return "mouse"
        if not isinstance(event, events.Key) or not self.screen_stack:
            return None
        in_text = isinstance(self.focused, Input | TextArea)
        if in_text and event.is_printable:
            return "letters"
        if event.key in ("up", "down") or (in_text and event.key in ("left", "right", "backspace", "delete")):
            return event.key
        return None

    async def _settle(self) -> None:
        """Wait until no widget has a message to handle, and new widgets have been laid out."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_MOST_SECONDS):
                await _round_trip([self.call_later])
                for _ in range(_MOST_ROUNDS):
                    if not self.screen_stack:
                        return
                    nodes = self.screen.walk_children(Widget, with_self=True)
                    busy = [node for node in nodes if node.message_queue_size or not node.is_mounted]
                    shown = [id(node) for node in (self.focused, *nodes)]
                    if busy or self.message_queue_size:
                        # A running handler shows in no queue, so the path that keys take is asked too.
                        path = (self.focused or self.screen).ancestors_with_self
                        await _round_trip(node.call_later for node in {*busy, *path})
                    elif shown != self._drawn or any(isinstance(node, Lazy) for node in nodes):
                        self._drawn = shown
                        await _round_trip([self.call_after_refresh])
                    else:
                        return


async def _round_trip(schedulers: Iterable[Callable[[Callable[[], None]], bool]]) -> None:
    """Schedule a callback on each widget, and wait until all have run. A closing widget refuses its own."""
    pending = []
    for schedule in schedulers:
        called = asyncio.Event()
        if schedule(called.set):
            pending.append(called)
    for called in pending:
        await called.wait()
