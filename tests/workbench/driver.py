"""Drive the workbench as a person would, and read what is on its screen."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual import events

from laya_tui.answering.models import Models
from laya_tui.document.document import Document
from laya_tui.document.file_format import read_preset
from laya_tui.storage.open_file import OpenFile
from laya_tui.ui.app import WorkbenchApp

PATIENCE_SECONDS = 60


def document(state, questions, **settings):
    return Document(**settings).with_state(state).with_questions(questions)


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.workspace, self.live = app, pilot, app.workspace, app.workspace.live

    @property
    def document(self):
        return self.workspace.document

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    def answer(self, id):
        return next(answer for answer in self.live.outcome.answers if answer.id == id)

    def choice(self, id):
        answer = self.answer(id)
        return answer.question.options[answer.winner].label

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"It never happened. The screen:\n{self.text}"
            await asyncio.sleep(0.03)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))

    async def answered(self):
        await self.until(
            lambda: self.live.outcome and self.live.outcome.document == self.document and not self.live.stale
        )

    async def settled(self):
        """Until the background work is done too."""
        await self.answered()
        await self.until(lambda: self.live.worker.idle)
        await self.pilot.pause(0.05)

    @asynccontextmanager
    async def giving_input(self):
        """Wait until the input is handled. An app that has crashed never handles it."""
        async with asyncio.timeout(PATIENCE_SECONDS):
            yield
            await self.app.input_handled()

    async def press(self, *keys):
        async with self.giving_input():
            await self.pilot.press(*keys)

    async def paste(self, text):
        async with self.giving_input():
            self.app.post_message(events.Paste(text))
        await self.pilot.pause(0.05)

    async def retype(self, text):
        """Replace all that the focused field holds."""
        self.app.focused.select_all()
        await self.paste(text)

    async def command(self, title):
        commands = {each.title: each.callback for each in self.app.get_system_commands(self.app.screen)}
        self.app.call_later(commands[title])
        await self.pilot.pause(0.05)


@asynccontextmanager
async def workbench(opened=None, size=(160, 45), models=None, data=None, server=None):
    open_file = opened if isinstance(opened, OpenFile) else OpenFile(opened or read_preset("triage"))
    app = WorkbenchApp(open_file, models or Models(interactive=True), data, server)
    app.animation_level = "none"
    async with app.run_test(size=size, notifications=True) as pilot:
        yield Driver(app, pilot)
    app.workspace.live.worker.join()
