"""Compare candidates on ever more search rows, and drop each as soon as it has lost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from laya_tui.data.arrays import Floats
from laya_tui.document.document import Document
from laya_tui.tuning.changes import Change
from laya_tui.tuning.fitting import best_fit
from laya_tui.tuning.halves import Halves
from laya_tui.tuning.trials import Trials, tokens_per_row

FIRST_LAP = 20
LAST_LAP = 320
_EXPECTED_GROWTH = 3
"""A candidate that survives a lap is expected to answer this many times its rows again."""
_NEGLIGIBLE = 0.005
"""A change must add more than this to the mean score."""
_DROP_MARGIN = 1.3
"""A candidate is dropped once it is this many standard errors behind; a costlier one, half as many."""
_SAME_COST = 1.15
"""Within this factor, two candidates cost the same."""
_UNSEEN_DIFFERENCE = 0.25
"""This is added to the squared differences, as a few rows that agree do not show that all rows would."""


@dataclass(frozen=True)
class Candidate:
    """A document with some changes made to it, in order."""

    start: Document
    changes: tuple[Change, ...] = ()

    @cached_property
    def document(self) -> Document:
        document = self.start
        for change in self.changes:
            document = change.apply(document)
        return document

    def plus(self, change: Change) -> "Candidate":
        return Candidate(self.start, (*self.changes, change))

    def without(self, change: Change) -> "Candidate":
        return Candidate(self.start, tuple(each for each in self.changes if each is not change))


@dataclass(frozen=True, eq=False)
class Standing:
    """How a candidate has done on the rows of a lap."""

    candidate: Candidate
    scores: Floats
    """The Brier score of each row."""
    accuracy: float
    tokens: float
    """What it reads for one row."""

    def lead_over(self, other: "Standing") -> tuple[float, float]:
        """The lead in mean score, less a handicap for each further change; and its standard error."""
        differences = self.scores - other.scores
        squares = ((differences - differences.mean()) ** 2).sum() + _UNSEEN_DIFFERENCE
        handicap = _NEGLIGIBLE * (len(self.candidate.changes) - len(other.candidate.changes))
        return float(differences.mean()) - handicap, float(np.sqrt(squares)) / len(differences)

    def has_lost_to(self, other: "Standing") -> bool:
        """It is clearly worse, or costs more and is hardly going to prove better."""
        lead, error = self.lead_over(other)
        costs_more = self.tokens > _SAME_COST * other.tokens
        margin = _DROP_MARGIN / 2 if costs_more else _DROP_MARGIN
        return lead < -margin * error


@dataclass(frozen=True)
class Lap:
    """The state of a race after each candidate has answered some more rows."""

    leader: Standing
    """The one to choose if the race ends here."""
    tokens_left: float
    """About how many tokens the rest of the race will read."""


def race(trials: Trials, candidates: Sequence[Candidate], halves: Sequence[Halves]) -> Iterator[Lap]:
    """Yield after each lap, so that a race that is cut short still has a winner."""
    most_rows = min(max(len(each.search) for each in halves), LAST_LAP)
    for rows in _laps(most_rows):
        standings = [found for each in candidates if (found := _standing(trials, each, halves, rows))]
        if not standings:
            return
        leader = _cheapest_of_the_best(standings)
        survivors = [one for one in standings if not any(map(one.has_lost_to, standings))]
        if len(survivors) == 1:
            yield Lap(leader, 0)
            return
        further_rows = min(most_rows - rows, _EXPECTED_GROWTH * rows)
        yield Lap(leader, further_rows * sum(one.tokens for one in survivors))
        candidates = [one.candidate for one in survivors]


def _laps(rows: int) -> Iterator[int]:
    """Each lap doubles the rows. The last takes in a remainder that is too small for a lap of its own."""
    lap = FIRST_LAP
    while 1.5 * lap < rows:
        yield lap
        lap *= 2
    yield rows


def _standing(trials: Trials, candidate: Candidate, halves: Sequence[Halves], rows: int) -> Standing | None:
    """It is scored as it would be once fitted, since a bias may mend the very fault that sets it back."""
    scores, right, tokens = [], 0, 0.0
    for each in halves:
        run, lap = trials.run(candidate.document, each.labels), np.sort(each.search[:rows])
        trials.ask([run], each.search[:rows])
        score = trials.score(candidate.document, each.labels, lap)
        if run.error or not score.count:
            return None
        fit, by_row = best_fit(score), np.zeros(len(lap))  # a row that a server refused scores nothing
        by_row[score.is_scored[lap]] = fit.scores
        scores += by_row.tolist()
        right += int(fit.right.sum())
        tokens += tokens_per_row(run)
    return Standing(candidate, np.array(scores), right / len(scores), tokens)


def _cheapest_of_the_best(standings: Sequence[Standing]) -> Standing:
    """Those within a standard error of the best are its equals."""

    def best_of(some: Sequence[Standing]) -> Standing:
        return max(some, key=lambda one: one.lead_over(standings[0])[0])

    best, equals = best_of(standings), []
    for one in standings:
        lead, error = best.lead_over(one)
        if lead <= error:
            equals.append(one)
    least = min(one.tokens for one in equals)
    return best_of([one for one in equals if one.tokens <= _SAME_COST * least])
