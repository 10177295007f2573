"""The two views that ask a question many times over, on demand: sensitivity and windows."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Generic, TypeVar

from rich.text import Text
from textual.color import Color

from laya_runtime.answer import Answer
from laya_tui.answering.outcome import Asker, DocumentOutcome
from laya_tui.checks.sensitivity import Effect, effects
from laya_tui.checks.windows import WindowAnswer, scan, worst
from laya_tui.render.bars import headline
from laya_tui.render.methods import deciding_window, window_place
from laya_tui.render.transcript import readable
from laya_tui.terminal.text import bar, fit, printable
from laya_tui.ui.views.view import QuestionView
from laya_tui.ui.workspace import Workspace

T = TypeVar("T")
_LISTED_WINDOWS = 300
_FIXED_CELLS = 19  # a window's number, probability and mark
_SHORTEST_BAR, _LONGEST_BAR = 8, 24
_REDRAW_SECONDS = 0.25


class Probe(QuestionView, Generic[T]):
    """A view that probes the highlighted question, and draws the results as they arrive."""

    def __init__(self, workspace: Workspace, tabs: Sequence[str]) -> None:
        super().__init__(workspace, tabs)
        self._probed: Answer | None = None
        self._shown: tuple[Answer, list[T]] | None = None
        """The results on screen. While the user types, they stay until the first new one arrives."""

    def probe(self, asker: Asker, answer: Answer) -> Iterator[T]:
        raise NotImplementedError

    def draw(self, answer: Answer, results: list[T], width: int) -> list[Text]:
        raise NotImplementedError

    def about(self, outcome: DocumentOutcome, answer: Answer, width: int) -> list[Text]:
        if answer is not self._probed:
            self._probed, self.busy = answer, True
            self.work(partial(self._work_probe, outcome, answer))
        if self._shown is None or self._shown[0].id != answer.id or self.failure:
            return []
        probed, results = self._shown
        if not results:
            return [Text("The state is empty.", self.workspace.palette.muted)]
        return self.draw(probed, results, width)

    def _work_probe(self, outcome: DocumentOutcome, answer: Answer) -> None:
        live, drawn_at = self.workspace.live, time.monotonic()
        results: list[T] = []
        for found in self.probe(live.asker(outcome), answer):
            results.append(found)
            if time.monotonic() - drawn_at > _REDRAW_SECONDS:
                live.post(self._arrived, answer, results.copy(), False)
                drawn_at = time.monotonic()
        live.post(self._arrived, answer, results, True)

    def _arrived(self, answer: Answer, results: list[T], finished: bool) -> None:
        if answer is self._probed:
            self._shown, self.busy = (answer, results), not finished
            self.redraw()


class SensitivityView(Probe[Effect]):
    TITLE = "Sensitivity"
    PURPOSE = "Which words decide?"
    HELP = (
        "Each sentence or field is removed in turn. Green parts hold the answer up: its probability falls "
        "without them. Red parts pull it down. The number after a part is what it adds."
    )

    def probe(self, asker: Asker, answer: Answer) -> Iterator[Effect]:
        return effects(asker, answer)

    def draw(self, answer: Answer, results: list[Effect], width: int) -> list[Text]:
        colours, question = self.workspace.palette, answer.question
        winner = printable(question.display_name(answer.winner))
        lines = [Text(f"What each part adds to {winner}:", colours.muted)]
        scale, field = max(0.1, *(abs(effect.support) for effect in results)), None
        for effect in results:
            if effect.field != field:
                field = effect.field
                heading = f"{printable(field)}: " if field else ""
                lines += [Text(), Text.assemble((heading, f"bold {colours.primary}"))]
            colour = colours.good if effect.support > 0 else colours.bad
            shade = Color.parse(colours.track).blend(Color.parse(colour), 0.45 * abs(effect.support) / scale)
            text = effect.text.strip()
            if len(text) >= 400:
                text = f"{text[:200]} […] {text[-200:]}"
            lines[-1].append(printable(text), f"{colours.text} on {shade.hex}")
            remark = f" {effect.support:+.2f} "
            if effect.winner != answer.winner:
                remark += f"(without it: {printable(question.display_name(effect.winner))}) "
            lines[-1].append(remark, colour if abs(effect.support) >= 0.005 else colours.muted)
        return lines


class WindowsView(Probe[WindowAnswer]):
    TITLE = "Windows"
    PURPOSE = "The whole of a long state"
    HELP = (
        "Each window that `windows: true` reads of a long state, with its own answer; for a noul, P(true). "
        "With that method on, one window decides. Without it, the worst is marked: the most true for a "
        "noul, the highest for a score, and for a choice the one least like the cut answer."
    )

    def stands_out(self, answer: Answer) -> bool:
        return bool(answer.reading.state_cut or deciding_window(answer.window))

    def badge(self, answer: Answer) -> Text:
        colours, reading = self.workspace.palette, answer.reading
        if decides := deciding_window(answer.window):
            return Text(printable(decides), colours.accent)
        if reading.state_cut is None:
            return Text("cut unknown", colours.muted)
        if not reading.state_cut:
            return Text("all read", colours.muted)
        dropped = reading.state_tokens_dropped
        return Text(f"{dropped:,} tokens unread" if dropped else "partly unread", colours.bad)

    def probe(self, asker: Asker, answer: Answer) -> Iterator[WindowAnswer]:
        return scan(asker, answer)

    def draw(self, answer: Answer, results: list[WindowAnswer], width: int) -> list[Text]:
        colours, total = self.workspace.palette, results[0].window.total
        if total == 1:
            return [Text("This state fits in one window, so there is nothing more to scan.", colours.muted)]
        if answer.window and answer.window.number < len(results):
            marked, mark, colour = results[answer.window.number], "decides", colours.accent
        else:
            marked, mark, colour = worst(results, answer), "worst", colours.bad
        listed = results[:_LISTED_WINDOWS]
        if marked.window.number >= _LISTED_WINDOWS:
            listed.append(marked)
        names = min(max(len(headline(each.answer)[0]) for each in listed), 14)
        room = width - names - _FIXED_CELLS
        places = max(len(window_place(each.window)) for each in listed)
        if places + _SHORTEST_BAR > room:
            places = 0
        cells = min(room - places, _LONGEST_BAR)

        def line(each: WindowAnswer) -> Text:
            name, value = headline(each.answer)
            place = f"{fit(window_place(each.window), places)} " if places else ""
            return Text.assemble(
                (f"{each.window.number + 1:>3} {place}", colours.muted),
                f"{fit(name, names)} ",
                (bar(value, cells), f"{colour if each is marked else colours.primary} on {colours.track}"),
                f" {value:.2f} ",
                (mark if each is marked else "", f"bold {colour}"),
            )

        heading = f"Window {marked.window.number + 1} of {total} ({window_place(marked.window)}) reads:"
        return [
            *map(line, listed),
            Text(),
            Text(printable(heading), colours.muted),
            readable(marked.window.state, colours),
        ]
