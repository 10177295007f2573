"""A live game. The loop runs on a thread of its own, and the screen shows its newest frame when it can."""

import asyncio
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import ClassVar

from textual.binding import BindingType

from laya_snake.frames import Frame, Header, Player, Summary
from laya_snake.loop import FLAT_OUT, Loop
from laya_snake.picture.scene import Scene
from laya_snake.ui.viewer import SHARED_KEYS, Viewer, key

SPEEDS = (1, 2, 4, 8, 12, 20, 30, 60, 120, FLAT_OUT)
_SHORTEST_REST, _LONGEST_REST = 1 / 30, 1 / 6  # seconds between frames
_SHARE = 0.05  # of one core, which is all that drawing may take from a game that is flat out

_KEYS = [
    key("space", "pause", "space", "pause", "Pause or go on"),
    key("right,full_stop", "step", "→", "step", "Play one move, and pause"),
    key("up,plus", "speed(True)", "↑↓", "speed", "Faster or slower, from 1 move a second to flat out"),
    key("down,minus", "speed(False)"),
    key("r,R", "restart", "r", "restart", "Start the next round, with the next seed"),
    *SHARED_KEYS,
]


class PlayApp(Viewer):
    TITLE = "laya-snake"
    BINDINGS: ClassVar[list[BindingType]] = [*_KEYS]

    def __init__(self, header: Header, loop: Loop, notice: str = "") -> None:
        super().__init__(header, _KEYS, header.name if header.player is Player.MODEL else None)
        self._game, self._notice = loop, notice
        self._thread = ThreadPoolExecutor(1, "snake")
        self._result: Future[Summary] | None = None

    def play(self, *, inline: bool = False) -> Summary:
        """Show the game until it ends or is quit, and raise whatever the loop raised."""
        try:
            self.run(inline=inline, inline_no_clear=True, mouse=False)
        finally:
            self._game.stop()
        if self.return_code:
            raise SystemExit(self.return_code)  # Textual has reported why
        return self._result.result() if self._result else self._game.match.summary(0.0)

    def scene(self) -> Scene:
        game = self._game
        speed = "MAX SPEED" if game.fps == FLAT_OUT else f"{game.fps:g}/s"
        badge = [(" PAUSED ", "bold background on warning")] * game.paused + [
            (f" {speed} ", "bold text on panel")
        ]
        frame, log = game.latest
        return Scene(
            self.header,
            frame,
            log,
            tuple(badge),
            self._notice,
            None,
            self.footer,
            self.cycle,
            self.swap_prompt,
        )

    def hold(self) -> Frame:
        self._game.pause(True)
        self.stage.draw()
        return self._game.latest[0]

    def on_ready(self) -> None:
        self.run_worker(self._follow())

    def on_unmount(self) -> None:
        self._game.stop()
        self._thread.shutdown(wait=False)

    async def _follow(self) -> None:
        events, fresh, asked = asyncio.get_running_loop(), asyncio.Event(), threading.Event()

        def wake() -> None:
            # Once for each frame drawn, however many are played meanwhile.
            if not asked.is_set():
                asked.set()
                with suppress(RuntimeError):  # the app has closed
                    events.call_soon_threadsafe(fresh.set)

        self._game.on_change = wake
        self._result = self._thread.submit(self._game.run)
        self._result.add_done_callback(lambda _: wake())
        cost = 0.0
        while not (self._result.done() or self._game.stopped):
            await fresh.wait()
            fresh.clear()
            asked.clear()
            began = time.thread_time()
            self.stage.draw()
            rest = cost / _SHARE if self._game.fps == FLAT_OUT else 0.0
            await asyncio.sleep(min(max(rest, _SHORTEST_REST), _LONGEST_REST))
            cost += (time.thread_time() - began - cost) / 4
        self.stage.draw()
        self.call_after_refresh(self.exit)

    def action_pause(self) -> None:
        self._game.pause(not self._game.paused)
        self.stage.draw()

    def action_step(self) -> None:
        self._game.step()
        self.stage.draw()

    def action_speed(self, faster: bool) -> None:
        fps = self._game.fps
        beyond = [speed for speed in SPEEDS if (speed > fps if faster else speed < fps)]
        self._game.set_fps((min if faster else max)(beyond, default=fps))
        self.stage.draw()

    def action_restart(self) -> None:
        self._game.restart()
