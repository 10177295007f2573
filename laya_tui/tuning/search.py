"""Go through the stages once, keeping at each the change that wins on the search rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from laya_runtime.errors import InputError
from laya_runtime.specification.settings import Wording
from laya_tui.document.document import Document
from laya_tui.runs.learning import ROWS_TO_ASK
from laya_tui.runs.run import Run
from laya_tui.tuning.changes import STAGES, Change, Situation, Stage
from laya_tui.tuning.halves import Halves
from laya_tui.tuning.race import FIRST_LAP, Candidate, race
from laya_tui.tuning.trials import Trials, tokens_per_row

_RESCUE_GROUP = 10
_ROWS_TO_INSPECT = 3 * FIRST_LAP
"""A stage looks at the answers to this many rows, to see what is cut and which checkpoint answers."""
_EXPECTED_ROWS = 5 * FIRST_LAP
_EXPECTED_COST = 2.0
"""Until its race starts, a candidate is expected to last that many rows, at this many times the tokens."""


@dataclass
class Search:
    """It never sees a held-out row. If it is cut short, `best` is the best so far."""

    trials: Trials
    halves: Sequence[Halves]
    best: Candidate
    changes_question: bool
    """Whether to try changes to the question itself. `halves` then holds that one question's rows."""
    changes_file: bool
    """Whether to try the keys that hold for the whole file."""
    checkpoints: Sequence[str] = ()
    wordings: Mapping[str, Sequence[tuple[str, Wording]]] = field(default_factory=dict)
    rows_afterwards: int = 0
    """About how many answers the run needs after this search. It goes into the estimate of the time left."""
    tried: list[str] = field(default_factory=list)

    def run(self) -> None:
        title = ", ".join(each.id for each in self.halves)
        self.trials.clock.doing = f"{title}: as written"
        if not self._can_be_asked():
            return
        for number, stage in enumerate(STAGES):
            self._ask_best(_ROWS_TO_INSPECT)
            if changes := self._offers(stage):
                self.trials.clock.doing = f"{title}: trying {stage.name}"
                self.tried += [change.name for change in changes]
                self._race([self.best.plus(change) for change in changes], STAGES[number + 1 :])
        if needless := [self.best.without(change) for change in self.best.changes[:-1]]:
            self.trials.clock.doing = f"{title}: looking for a change that is no longer needed"
            self._race(needless, later=())
        self.trials.clock.expect(self._tokens_after_the_races())
        if self.changes_question:
            self.trials.clock.doing = f"{title}: fitting the bias and the temperature"
            self._ask_best(ROWS_TO_ASK)

    def _can_be_asked(self) -> bool:
        """A choice whose options do not fit at all starts from a tournament."""
        self._ask_best(FIRST_LAP)
        id = self.halves[0].id
        run = self._runs_of(self.best.document)[0]
        if run.error and self.changes_question and run.question.type == "choice":
            name = f"tournament: {_RESCUE_GROUP}"
            self.best = self.best.plus(
                Change(name, lambda each: each.with_method(id, tournament=_RESCUE_GROUP))
            )
            self._ask_best(FIRST_LAP)
        errors = [run.error for run in self._runs_of(self.best.document)]
        if self.changes_question and errors[0]:
            raise errors[0]
        return not any(errors)

    def _ask_best(self, rows: int) -> None:
        for each in self.halves:
            self.trials.ask([self.trials.run(self.best.document, each.labels)], each.search[:rows])

    def _race(self, challengers: Sequence[Candidate], later: Sequence[Stage]) -> None:
        clock, to_come = self.trials.clock, sum(len(self._offers(stage)) for stage in later)
        clock.expect(self._tokens_to_race(len(challengers) + to_come) + self._tokens_after_the_races())
        for lap in race(self.trials, [self.best, *challengers], self.halves):
            self.best = lap.leader.candidate
            changes = ", ".join(change.name for change in self.best.changes) or "as written"
            clock.best = f"{changes} ({lap.leader.accuracy:.0%} right on {len(lap.leader.scores)} rows)"
            clock.expect(lap.tokens_left + self._tokens_to_race(to_come) + self._tokens_after_the_races())

    def _offers(self, stage: Stage) -> list[Change]:
        """The stage's changes, less those that would ask just what another does."""
        offers = []
        if self.changes_question and stage.for_question:
            offers.append(stage.for_question)
        if self.changes_file and stage.for_file:
            offers.append(stage.for_file)
        seen, changes = [self._runs_of(self.best.document)], []
        for change in (each for now in self._situations() for offer in offers for each in offer(now)):
            try:
                asked = self._runs_of(change.apply(self.best.document))
            except InputError:
                continue
            if asked not in seen:
                seen.append(asked)
                changes.append(change)
        return changes

    def _runs_of(self, document: Document) -> list[Run]:
        return [self.trials.run(document, each.labels) for each in self.halves]

    def _situations(self) -> Iterator[Situation]:
        document = self.best.document
        for each in self.halves:
            score = self.trials.score(document, each.labels, each.search)
            ((model, _),) = score.answers.run.tokens.most_common(1)
            backend, wordings = self.trials.models.backend(model), self.wordings.get(each.id, ())
            yield Situation(document, score, backend, wordings, self.checkpoints)

    def _tokens_to_race(self, candidates: int) -> float:
        tokens = 0.0
        for each, run in zip(self.halves, self._runs_of(self.best.document), strict=True):
            tokens += tokens_per_row(run) * min(_EXPECTED_ROWS, len(each.search))
        return candidates * _EXPECTED_COST * tokens

    def _tokens_after_the_races(self) -> float:
        """The winner answers the rest of the search rows, and each of its steps the held-out rows."""
        tokens = 0.0
        for each, run in zip(self.halves, self._runs_of(self.best.document), strict=True):
            rows = len(each.held_out) * (1 + len(self.best.changes)) + self.rows_afterwards / len(self.halves)
            if self.changes_question:
                rows += min(len(each.search), ROWS_TO_ASK) - int(run.asked.sum())
            tokens += rows * tokens_per_row(run)
        return tokens
