"""The one loop that puts rows to a model, for the table, the commands, the pinned cases and tuning."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from laya_runtime.backends.backend import Meter
from laya_runtime.errors import InputError, LayaError
from laya_runtime.kinds import Question
from laya_runtime.questions import State
from laya_runtime.routing.dispatch import BATCH_STATES, Dispatcher, Outcome
from laya_runtime.specification.settings import Settings
from laya_runtime.tokens.prompt import TokenRow
from laya_tui.data.arrays import Flags, Ints
from laya_tui.data.own_questions import own_questions
from laya_tui.data.rows import BadRow, Row
from laya_tui.data.sheet import Sheet
from laya_tui.runs.run import Batch, Route, Run

Pause = Callable[[], None]

_QUICK_STEP_SECONDS = 0.2
_QUICK_SERVER_STEP_SECONDS = 2.0
_SLOW_STEP_SECONDS = 1.5
_ROWS_A_WATCHED_STEP = 2


def ask_rows(
    models: Dispatcher,
    settings: Settings,
    sheet: Sheet,
    rows: Sequence[Row],
    questions: Sequence[Question],
    *,
    all_ids: Sequence[str] | None = None,
    pause: Pause | None = None,
    meter: Meter | None = None,
    left_out: bool = False,
) -> list[Outcome | BadRow]:
    """An outcome for each row, in order. Rows with their own questions are asked those with these ids."""
    found: dict[int, Outcome | BadRow] = {}
    states: dict[tuple[tuple[Question, ...], str | None], dict[int, State]] = defaultdict(dict)
    ids, shared = {question.id for question in questions}, tuple(questions)
    for at, row in enumerate(rows):
        state, asked = sheet.state(row), own_questions(sheet, row) if sheet.asks_own_questions else shared
        if isinstance(state, BadRow):
            found[at] = state
        elif isinstance(asked, BadRow):
            found[at] = asked
        else:
            model = settings.model or sheet.own_model(row)
            states[tuple(each for each in asked if each.id in ids), model][at] = state
    for (asked, model), some in states.items():
        own = settings if model == settings.model else replace(settings, model=model)
        outcomes = models.outcomes(
            own, list(some.values()), asked, pause, all_ids=all_ids, meter=meter, left_out=left_out
        )
        found.update(zip(some, outcomes, strict=True))
    return [found[at] for at in range(len(rows))]


def fill(models: Dispatcher, runs: Sequence[Run], rows: Ints, pause: Pause | None = None) -> Iterator[Batch]:
    """Answer the rows in this order, adding to the runs at each step. Stopping early leaves them usable."""
    for run, batch in Filler(models, runs, rows, pause):
        run.add(batch)
        yield batch


class _StepTooLong(Exception):
    """Cached rows made the steps large, and the rows that follow are slow."""


@dataclass(eq=False)
class _Group:
    """Runs of different questions that share all else, and so are asked in one request."""

    runs: list[Run]
    waiting: Flags
    position: int = 0
    """No row before this place in the order is waiting."""
    step_rows: int = 1


class Filler:
    """It gives each run's batches, and changes no run, so another thread may go through it.

    With a `pause`, which is called often and may raise, the steps are kept short. The runs advance
    together, so that they have rows in common whenever the loop is left.
    """

    def __init__(
        self,
        models: Dispatcher,
        runs: Sequence[Run],
        order: Ints,
        pause: Pause | None = None,
        *,
        urgent: Callable[[], Sequence[int]] = tuple,
        is_watched: Callable[[], bool] = bool,
    ) -> None:
        """The `urgent` rows go first. While `is_watched`, someone waits for each step to end."""
        self._models, self._order, self._pause = models, order, pause
        self._urgent, self._is_watched = urgent, is_watched
        self._laid_out: set[tuple[Run, str]] = set()
        self._groups: list[_Group] = []
        for run in (each for each in runs if not each.error):
            if group := next((each for each in self._groups if _can_join(run, each.runs)), None):
                group.runs.append(run)
                group.waiting |= ~run.asked
            else:
                self._groups.append(_Group([run], ~run.asked))

    def __iter__(self) -> Iterator[tuple[Run, Batch]]:
        while step := self._next_step():
            group, rows = step
            if self._pause:
                self._pause()
            started = time.monotonic()
            try:
                batches = self._ask(group, rows)
            except _StepTooLong:  # nothing is lost, as the passes that ended are remembered
                group.step_rows = 1
                continue
            except LayaError as error:
                self._groups.remove(group)
                if isinstance(error, InputError) and len(group.runs) > 1:  # one question holds up no other
                    self._groups += [_Group([run], group.waiting.copy()) for run in group.runs]
                else:
                    yield from ((run, Batch(error=error)) for run in group.runs)
                continue
            quick = _QUICK_SERVER_STEP_SECONDS if self._models.remote else _QUICK_STEP_SECONDS
            is_quick = time.monotonic() - started < quick
            group.step_rows = min(4 * len(rows), BATCH_STATES) if is_quick else max(len(rows) // 2, 1)
            group.waiting[rows] = False
            yield from zip(group.runs, batches, strict=True)

    def _next_step(self) -> tuple[_Group, list[int]] | None:
        urgent = np.array(self._urgent(), int)
        for group in self._groups:
            if rows := urgent[group.waiting[urgent]].tolist():
                return group, rows[: self._step_rows(group)]
        for group in sorted(self._groups, key=lambda each: each.position):
            while len(ahead := self._order[group.position : group.position + 8 * BATCH_STATES]):
                places = np.flatnonzero(group.waiting[ahead])[: self._step_rows(group)]
                group.position += int(places[0]) if len(places) else len(ahead)
                if len(places):
                    return group, ahead[places].tolist()
        return None

    def _step_rows(self, group: _Group) -> int:
        if self._pause is None:
            return BATCH_STATES
        is_waited_for = self._is_watched() and not self._models.remote
        return min(group.step_rows, _ROWS_A_WATCHED_STEP) if is_waited_for else group.step_rows

    def _ask(self, group: _Group, rows: list[int]) -> list[Batch]:
        first, meter = group.runs[0], Meter()
        started, paused = time.monotonic(), 0.0

        def pause() -> None:
            nonlocal paused
            before = time.monotonic()
            # A request to a server that is given up is paid for all the same.
            if len(rows) > 1 and before - started - paused > _SLOW_STEP_SECONDS and not self._models.remote:
                raise _StepTooLong
            if self._pause:
                self._pause()
            paused += time.monotonic() - before

        methods = {id: each for run in group.runs for id, each in run.setup.document.methods.items()}
        shared = first.setup.document
        outcomes = ask_rows(
            self._models,
            replace(shared, methods=methods, fitted_on=shared.fitted_on if shared.learned else {}),
            first.sheet,
            [first.sheet.rows[row] for row in rows],
            [run.question for run in group.runs],
            all_ids=first.setup.workflow_ids or None,
            pause=self._pause and pause,
            meter=meter,
            left_out=True,
        )
        answered = [
            (row, each) for row, each in zip(rows, outcomes, strict=True) if isinstance(each, Outcome)
        ]
        passes = sum(len(answer.passes) for _, each in answered for answer in each.all_answers)
        seconds = max(meter.total_ms / 1e3 - paused, 0) / len(group.runs)
        work = Batch(rows, seconds=seconds, computed=meter.computed / max(passes, 1))
        return [self._batch(run, work, answered) for run in group.runs]

    def _batch(self, run: Run, work: Batch, outcomes: Sequence[tuple[int, Outcome]]) -> Batch:
        answers = []
        layouts: dict[str, TokenRow] = {}
        for row, outcome in outcomes:
            answer = next(each for each in outcome.all_answers if each.id == run.setup.id)
            route = Route.of(outcome, answer)
            answers.append((row, route, answer))
            if route.source != "learned" and (run, outcome.model) not in self._laid_out:
                self._laid_out.add((run, outcome.model))
                layouts |= self._layout(run, outcome, answer.merged.deciding.request.question)
        return replace(work, answers=answers, layouts=layouts)

    def _layout(self, run: Run, outcome: Outcome, shown: Question) -> dict[str, TokenRow]:
        """A server's tokens cannot be seen, so it has no layout."""
        prompter = self._models.backend(outcome.asked_model).prompter
        return (
            {outcome.model: prompter.rows([""], [shown], *run.setup.document.budgets)[0][0]}
            if prompter
            else {}
        )


def _can_join(run: Run, others: Sequence[Run]) -> bool:
    is_new = all(each.setup.id != run.setup.id for each in others)
    return run.sheet is others[0].sheet and is_new and run.setup.shared_part == others[0].setup.shared_part
