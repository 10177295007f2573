"""A live game. The runner has a thread of its own, and the screen shows its newest frame when it can."""

import asyncio
import math
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

from textual.binding import BindingType

from laya_runtime.backends.http.endpoint import Endpoint
from laya_runtime.checkpoints.catalog import canonical
from laya_runtime.errors import ServerError
from laya_snake.board import Direction
from laya_snake.frames import Frame, Header, Player, Summary
from laya_snake.picture.scene import Scene
from laya_snake.picture.strips import Keys
from laya_snake.prompts import Style
from laya_snake.runner import MAX_SPEED, Runner
from laya_snake.shield import Shield
from laya_snake.ui.viewer import SHARED_KEYS, Viewer, footer_of, key
from laya_tui.terminal.text import printable

SPEEDS = (1, 2, 4, 8, 12, 20, 30, 60, 120, MAX_SPEED)
_SHORTEST_REST, _LONGEST_REST = 1 / 30, 1 / 6  # seconds between frames
_DRAWING_SHARE = 0.05  # the most of one core that drawing takes at max speed

_KEYS = [
    key("h,H", "next_prompt", "h", "", "A new round with the next prompt: compact, facts, detailed"),
    key("l,L", "next_shield", "l", "other shield", "A new round with the other shield: cycle or loop"),
    key("x,X", "steer", "x", "try to crash it", "Steer with the arrows yourself, or hand them back"),
    key("space", "pause", "space", "pause", "Pause or go on"),
    key("right", "arrow('RIGHT')", "→", "step", "Play one move, and pause"),
    key("up", "arrow('UP')", "↑↓", "speed", "Faster or slower, from 1 move a second to max speed"),
    key("down", "arrow('DOWN')"),
    key("left", "arrow('LEFT')"),
    key("r,R", "restart", "r", "restart", "Start the next round, with the next seed"),
    *SHARED_KEYS,
]
_FOOTER = footer_of(_KEYS)
_STEERING_FOOTER = (("←↑↓→", "move"), ("x", "hand back"), _FOOTER[0], *footer_of(SHARED_KEYS))
# For each prompt, the one that `h` goes on to, and what the footer calls that step.
_NEXT_PROMPT = {
    Style.COMPACT: (Style.FACTS, "take the hints away"),
    Style.FACTS: (Style.DETAILED, "give hints"),
    Style.DETAILED: (Style.COMPACT, "shorter hints"),
}


class PlayApp(Viewer):
    TITLE = "laya-snake"
    BINDINGS: ClassVar[list[BindingType]] = [*_KEYS]

    def __init__(
        self, header: Header, runner: Runner, notice: str = "", endpoint: Endpoint | None = None
    ) -> None:
        model = header.name if header.player is Player.MODEL else None
        # A name from a server must not send the workbench to a folder or the Hub.
        super().__init__(header, _KEYS, canonical(header.name) if endpoint else model)
        self._game, self._notice = runner, notice
        self._game.pause_on_failure = True
        self._failure_shown: ServerError | None = None
        self._sending_to = str(endpoint) if endpoint and not endpoint.on_this_machine else ""
        self._thread = ThreadPoolExecutor(1, "snake")
        self._result: Future[Summary] | None = None

    def play(self, *, inline: bool = False) -> Summary:
        """Show the game until it ends or is quit, and raise whatever the runner raised."""
        try:
            self.run(inline=inline, inline_no_clear=True, mouse=False)
        finally:
            self._game.stop()
        if self.return_code:
            raise SystemExit(self.return_code)  # Textual has reported why
        return self._result.result() if self._result else self._game.match.summary(0.0)

    def scene(self) -> Scene:
        game = self._game
        speed = "MAX SPEED" if game.fps == MAX_SPEED else f"{game.fps:g}/s"
        badge = f" {speed} ", "bold text on panel"
        if game.failure:
            badge = " NO ANSWER ", "bold background on error"
        elif game.paused:
            badge = f" PAUSED {speed.removesuffix(' SPEED')} ", "bold background on warning"
        elif game.steering:
            badge = " YOU STEER ", "bold background on accent"
        frame, log = game.latest
        return Scene(
            self.header,
            frame,
            log,
            tuple(game.match.latencies),
            badge=(badge,),
            sending_to=self._sending_to,
            notice=self._notice,
            keys=self._footer(frame),
            max_speed=game.fps == MAX_SPEED,
            show_way=self.show_way,
            swap_prompt=self.swap_prompt,
        )

    def _footer(self, frame: Frame) -> Keys:
        if self._game.steering:
            return _STEERING_FOOTER
        if self.header.player is not Player.MODEL:
            return _FOOTER
        _, step = _NEXT_PROMPT[frame.rules.style]
        return ("h", step), *_FOOTER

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
        """Start the game's thread, and draw its newest frame until the game ends."""
        events, fresh, asked = asyncio.get_running_loop(), asyncio.Event(), threading.Event()

        def wake() -> None:
            # The screen is woken once for each frame that it draws, however many are played meanwhile.
            if not asked.is_set():
                asked.set()
                with suppress(RuntimeError):  # the app has closed
                    events.call_soon_threadsafe(fresh.set)

        self._game.on_change = wake
        self._result = self._thread.submit(self._game.run)
        self._result.add_done_callback(lambda _: wake())
        cost = 0.0  # a moving average of the CPU seconds that a frame takes to draw
        while not (self._result.done() or self._game.stopped):
            await fresh.wait()
            fresh.clear()
            asked.clear()
            began = time.thread_time()
            self.stage.draw()
            self._show_failure()
            rest = cost / _DRAWING_SHARE if self._game.fps == MAX_SPEED else 0.0
            await asyncio.sleep(min(max(rest, _SHORTEST_REST), _LONGEST_REST))
            cost += (time.thread_time() - began - cost) / 4
        self.stage.draw()
        self.call_after_refresh(self.exit)

    def _show_failure(self) -> None:
        """Keep a server's failure on show until the server is asked again."""
        failure = self._game.failure
        if failure is self._failure_shown:
            return
        self._failure_shown = failure
        self.clear_notifications()
        if failure:
            title = "Paused. Press space to ask again."
            self.notify(printable(failure), title=title, severity="error", timeout=math.inf, markup=False)

    def action_pause(self) -> None:
        self._game.pause(not self._game.paused)
        self.stage.draw()

    def action_arrow(self, direction: Direction) -> None:
        game = self._game
        if game.steering:
            game.steer(direction)
        elif direction == "UP":
            game.set_fps(min((speed for speed in SPEEDS if speed > game.fps), default=game.fps))
        elif direction == "DOWN":
            game.set_fps(max((speed for speed in SPEEDS if speed < game.fps), default=game.fps))
        elif direction == "RIGHT":
            game.step()
        self.stage.draw()

    def action_steer(self) -> None:
        self._game.set_steering(not self._game.steering)
        self.stage.draw()

    def action_pause_on_intervention(self) -> None:
        self._game.pause_on_intervention = not self._game.pause_on_intervention
        self.announce_pausing(self._game.pause_on_intervention)

    def action_restart(self) -> None:
        self._game.restart()

    def action_next_prompt(self) -> None:
        rules = self._game.match.rules
        style, _ = _NEXT_PROMPT[rules.style]
        self._game.restart(replace(rules, style=style))

    def action_next_shield(self) -> None:
        rules = self._game.match.rules
        other = Shield.CYCLE if rules.shield is Shield.LOOP else Shield.LOOP
        self._game.restart(replace(rules, shield=other))
