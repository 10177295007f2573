"""Drive the workbench as a person would, and read what is on its screen."""

import asyncio
import hashlib
import pickle
import time
from contextlib import asynccontextmanager
from dataclasses import replace
from unittest.mock import patch
from weakref import WeakKeyDictionary

from textual import events
from textual._compositor import Compositor
from textual._context import visible_screen_stack
from textual.css.stylesheet import Stylesheet
from textual.keys import _character_to_key, key_to_character

from laya_runtime.engines.onnx import OnnxEngine
from laya_tui.answering.models import Models
from laya_tui.answering.worker import Slot
from laya_tui.document.document import Document
from laya_tui.document.file_format import read_preset
from laya_tui.storage.open_file import OpenFile
from laya_tui.ui.app import WorkbenchApp

PATIENCE_SECONDS = 60
# These jobs wait until the user stops typing. A test that waits for their results need not sit out the pause.
_CHECKS = (Slot.LINT, Slot.CASES, Slot.STABILITY)
_parsed_css = {}
_outputs = WeakKeyDictionary()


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
        return [strip.text for strip in self._compositor().render_strips()]

    def _compositor(self):
        visible_screen_stack.set(self.app._background_screens)  # These show around a dialog.
        return self.app.screen._compositor

    @property
    def text(self):
        return "\n".join(self.lines)

    def answer(self, id):
        return next(answer for answer in self.live.outcome.answers if answer.id == id)

    def choice(self, id):
        answer = self.answer(id)
        return answer.question.options[answer.winner].label

    async def until(self, condition):
        started = time.monotonic()
        while not condition():
            assert self.app._exception is None, "The app crashed."
            waited = time.monotonic() - started
            assert waited < PATIENCE_SECONDS, f"It never happened. The screen:\n{self.text}"
            if waited > 0.1 and self._is_answered():
                self._start_now(*_CHECKS)
            if waited > 0.3 and list(self.live.worker._jobs) == [Slot.HISTORY]:
                self._start_now(Slot.HISTORY)
            await asyncio.sleep(min(0.005 + waited / 3, 0.05))

    async def sees(self, *texts):
        def shows_them_all():
            shown = self.text
            return all(text in shown for text in texts)

        await self.until(shows_them_all)

    async def answered(self):
        await self.until(self._is_answered)
        await self.caught_up()

    def _is_answered(self):
        return self.live.outcome and self.live.outcome.document == self.document and not self.live.stale

    async def settled(self):
        """Wait until the background work is done too."""

        def is_idle():
            self._start_now(*_CHECKS, Slot.HISTORY)
            return self.live.worker.idle

        await self.answered()
        await self.until(is_idle)
        await self.caught_up()

    def _start_now(self, *slots):
        worker = self.live.worker
        with worker._wake:
            for slot, job in worker._jobs.items():
                if slot in slots and job.due > time.monotonic():
                    worker._jobs[slot] = replace(job, due=0)
            worker._wake.notify()

    async def _input_handled(self):
        async with asyncio.timeout(PATIENCE_SECONDS):  # An app that has crashed never handles it.
            await self.app.input_handled()

    async def caught_up(self):
        """Wait until every message is handled, then draw the screen, so that a fault in drawing it shows."""
        await self._input_handled()
        if self.app.screen_stack:
            self.app.screen._on_timer_update()
            list(self._compositor()._get_renders())

    async def press(self, *keys):
        for key in keys:
            self.app.post_message(_key_event(key))
            await self._input_handled()
        await self.caught_up()

    async def burst(self, *keys):
        """Send the keys all at once, as a slow connection does."""
        for key in keys:
            self.app.post_message(_key_event(key))
        await self.caught_up()

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.caught_up()

    async def retype(self, text):
        """Replace all that the focused field holds."""
        self.app.focused.select_all()
        await self.paste(text)

    async def command(self, title):
        commands = {each.title: each.callback for each in self.app.get_system_commands(self.app.screen)}
        self.app.call_later(commands[title])
        await self.caught_up()


def _key_event(key):
    if len(key) > 1:
        return events.Key(key, key_to_character(key))
    return events.Key(key if key.isalnum() else _character_to_key(key), key)


def _skip_frame(compositor, full=False, *, render=Compositor.render_update, **options):
    """With no terminal, Textual draws each frame and throws it away. The driver draws what it needs."""
    if full:  # a screenshot
        return render(compositor, full, **options)
    compositor._dirty_regions.clear()
    return None


def _run_once(engine, packs, *, run=OnnxEngine.run):
    """Most screen tests start on the same request, and the same tokens always give the same numbers."""
    packs = list(packs)
    known, key = _outputs.setdefault(engine, {}), hashlib.sha256(pickle.dumps(packs)).digest()
    if key not in known:
        known[key] = list(run(engine, packs))
    return known[key]


def _parse_once(sheet, *source, parse=Stylesheet._parse_rules, **options):
    key = (source, *options.items(), *sheet._variables.items())
    if key not in _parsed_css:
        _parsed_css[key] = parse(sheet, *source, **options)
    return _parsed_css[key]


@asynccontextmanager
async def workbench(opened=None, size=(160, 45), models=None, data=None, server=None):
    open_file = opened if isinstance(opened, OpenFile) else OpenFile(opened or read_preset("triage"))
    app = WorkbenchApp(open_file, models or Models(interactive=True), data, server)
    app.animation_level = "none"

    async def wait_for_input(_):
        """Pilot would wait until the whole process is idle, which takes up to a second while a model runs."""
        await asyncio.sleep(0.02)
        await app.input_handled()

    with (
        patch.object(Compositor, "render_update", _skip_frame),
        patch.object(Stylesheet, "_parse_rules", _parse_once),
        patch.object(OnnxEngine, "run", _run_once),
        patch("textual.pilot.wait_for_idle", wait_for_input),
    ):
        async with app.run_test(size=size, notifications=True) as pilot:
            yield Driver(app, pilot)
    app.workspace.live.worker.join()
