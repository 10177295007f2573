"""A recording on screen, with no model."""

from time import perf_counter
from typing import ClassVar

from textual import events
from textual.binding import BindingType

from laya_runtime.checkpoints.catalog import canonical
from laya_snake.frames import Frame
from laya_snake.picture.scene import Scene
from laya_snake.picture.strips import Timeline
from laya_snake.recording.playback import FASTEST, SLOWEST, Playback
from laya_snake.recording.reader import Recording
from laya_snake.ui.viewer import SHARED_KEYS, Viewer, footer_of, key

_KEYS = [
    key("space", "pause", "space", "pause", "Pause or go on; at the end, start again"),
    key("left", "step(-1)", "←→", "step", "One move back or forward"),
    key("right", "step(1)"),
    key("up", "speed(2)", "↑↓", "speed", "Twice or half the speed"),
    key("down", "speed(0.5)"),
    key(
        "n,N", "next_intervention", "n", "next intervention", "The next intervention, marked on the timeline"
    ),
    key("b,B", "previous_intervention", "b", "", "The intervention before"),
    key("0,home,r,R", "seek(0)", "0-9", "seek", "Go to that tenth of the timeline; or click on it"),
    *(key(str(tenth), f"seek({tenth / 10})") for tenth in range(1, 10)),
    key("end", "seek(1)", "home end", "", "The first or the last move"),
    *SHARED_KEYS,
]
_FOOTER = footer_of(_KEYS)


class ReplayApp(Viewer):
    TITLE = "laya-snake replay"
    BINDINGS: ClassVar[list[BindingType]] = [*_KEYS]

    def __init__(self, recording: Recording, speed: float = 1.0, problem: str | None = None) -> None:
        # A name from a file must not send the workbench to a folder or the Hub.
        super().__init__(recording.header, _KEYS, canonical(recording.header.name))
        self.playback, self.speed, self.paused = Playback(recording), speed, False
        self.pause_on_intervention = False
        self._problem, self._ticked = problem, 0.0

    def scene(self) -> Scene:
        playback = self.playback
        state = f" REPLAY {self.speed:g}× ", "bold text on panel"
        if playback.finished:
            state = " END ", "bold background on warning"
        elif self.paused:
            state = f" PAUSED {self.speed:g}× ", "bold background on warning"
        return Scene(
            self.header,
            playback.frame,
            playback.log,
            playback.latencies,
            badge=((" IMPOSSIBLE ", "bold background on error"), state) if self._problem else (state,),
            timeline=Timeline(playback.index, len(playback.frames), playback.marks),
            keys=_FOOTER,
            show_way=self.show_way,
            swap_prompt=self.swap_prompt,
        )

    def hold(self) -> Frame:
        self.paused = True
        self.stage.draw()
        return self.playback.frame

    def on_ready(self) -> None:
        if self._problem:
            self.notify(self._problem, title="This game breaks the rules", severity="error", markup=False)
        self._ticked = perf_counter()
        self.set_interval(1 / 30, self._tick)

    def _tick(self) -> None:
        before, self._ticked, index = self._ticked, perf_counter(), self.playback.index
        if not (self.paused or self.playback.finished):
            self.playback.advance((self._ticked - before) * self.speed)
            mark = self.playback.mark_after(index)
            if self.pause_on_intervention and mark is not None and mark <= self.playback.index:
                self._show_mark(mark)
            elif self.playback.index != index:
                self.stage.draw()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        width, height = self.size
        if event.button and event.screen_y == height - 2 and self.stage.screen.is_active:
            self.action_seek((event.screen_x - 1) / max(1, width - 3))

    def action_pause(self) -> None:
        self.paused = not (self.paused or self.playback.finished)
        if self.playback.finished:
            self.playback.seek(0)
        self.stage.draw()

    def action_pause_on_intervention(self) -> None:
        self.pause_on_intervention = not self.pause_on_intervention
        self.announce_pausing(self.pause_on_intervention)

    def action_step(self, moves: int) -> None:
        self.playback.seek(self.playback.index + moves)
        self.hold()

    def action_speed(self, factor: float) -> None:
        self.speed = min(max(self.speed * factor, SLOWEST), FASTEST)
        self.stage.draw()

    def action_seek(self, fraction: float) -> None:
        self.playback.seek(round(fraction * (len(self.playback.frames) - 1)))
        self.stage.draw()

    def action_next_intervention(self) -> None:
        self._show_mark(self.playback.mark_after(self.playback.index))

    def action_previous_intervention(self) -> None:
        self._show_mark(self.playback.mark_before(self.playback.index))

    def _show_mark(self, mark: int | None) -> None:
        if mark is None:
            self.clear_notifications()
            self.notify("No more interventions that way.")
        else:
            self.playback.seek(mark)
            self.hold()
