"""A whole run: the file's shared keys first, and then each labelled question in turn."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from laya_runtime.checkpoints import catalog, hub
from laya_runtime.errors import InputError
from laya_runtime.learning.embedder import Embedder
from laya_runtime.routing.dispatch import Dispatcher
from laya_runtime.specification.settings import Wording
from laya_tui.data.selection import Selection, select_cases
from laya_tui.document.document import Document
from laya_tui.document.learned import without_learners
from laya_tui.runs.diff import Diff, Marks
from laya_tui.runs.learning import Pool
from laya_tui.runs.run import Run
from laya_tui.runs.score import Score
from laya_tui.runs.setup import Setup
from laya_tui.tuning import wordings
from laya_tui.tuning.clock import Clock
from laya_tui.tuning.conclusion import Conclusion
from laya_tui.tuning.halves import FEWEST_IN_A_HALF, Halves
from laya_tui.tuning.proof import Proof
from laya_tui.tuning.race import Candidate
from laya_tui.tuning.result import Goals, Tuned
from laya_tui.tuning.search import Search
from laya_tui.tuning.trials import Trials, question_of

_SEARCH_SHARE = 0.6
"""Under a time limit, the rest is kept for the held-out rows."""
_EMBEDDING_SHARE = 0.4
_ANSWERS_PER_ROW = 4
"""The estimate of the time left assumes this many answers for each labelled row."""
_MOST_TRIED_WORDINGS = 8

Tried: TypeAlias = Mapping[str, Sequence[Mapping[str, Any]]]
"""By id, the questions of earlier runs, the newest first."""


@dataclass(frozen=True)
class Alternatives:
    """What there is to try besides the methods and the wordings that the file lists."""

    checkpoints: Sequence[str] = ()
    tried: Tried = field(default_factory=dict)
    embedder: Embedder | None = None
    """With none, nothing is learned."""


def downloaded_checkpoints() -> list[str]:
    return [name for name in catalog.PUBLISHED if hub.cached(name)]


def tune(
    models: Dispatcher,
    start: Document,
    selection: Selection,
    goals: Goals,
    alternatives: Alternatives,
    clock: Clock,
) -> Tuned:
    started, questions = time.monotonic(), start.checked_questions()
    wordings.check_listed(start)
    every = [Halves.of(labels) for labels in selection.labels.values() if labels.is_labelled.any()]
    goals.check(halves.labels.question for halves in every)
    trials, notes = Trials(models, clock), []
    tunable = [halves for halves in every if not halves.too_few]
    if tunable and alternatives.embedder:
        with clock.limit(_EMBEDDING_SHARE):
            trials.pool = Pool.of_labelled(models, alternatives.embedder, selection, start, clock.show)

    shared = Candidate(replace(start, learned=None))
    if len(tunable) == len(questions) > 1:
        with clock.limit(1 / (len(every) + 1)):
            shared = _shared_keys(trials, shared.start, tunable, alternatives)
    elif tunable and len(questions) > 1:
        notes.append(
            "The checkpoint and the budgets were left alone, as not every question has enough labels."
        )

    document, findings = replace(shared.document, learned=start.learned), []
    for number, halves in enumerate(every):
        later = every[number + 1 :]
        base = without_learners(document, [halves.id])
        search = Search(
            trials,
            [halves],
            Candidate(base),
            changes_question=True,
            changes_file=len(questions) == 1,
            checkpoints=alternatives.checkpoints,
            wordings={halves.id: _named_wordings(document, halves.id, alternatives)},
            rows_afterwards=_ANSWERS_PER_ROW * sum(each.distinct for each in later),
        )
        with clock.limit(1 / (len(later) + 1)):
            if not halves.too_few:
                with clock.limit(_SEARCH_SHARE, searching=True):
                    search.run()
            changed, finding = Conclusion(trials, halves, shared, search, goals).reach()
        if changed != base or shared.changes:  # otherwise the question keeps what it had learned
            document = changed
        findings.append(finding)

    routes = [route for halves in every for route in trials.run(document, halves.labels).routes]
    answering = sorted({route.model for route in routes})
    if document != start:
        if len(answering) == 1 and any(route.routed != route.model for route in routes):
            document = replace(document, model=answering[0])
            notes.append(f"{answering[0]} stood in for the routed checkpoint, so the file now names it.")
        notes += _broken_cases(trials, start, document)
    return Tuned(start, document, findings, answering, time.monotonic() - started, not clock.cut_short, notes)


def _shared_keys(
    trials: Trials, start: Document, every: Sequence[Halves], alternatives: Alternatives
) -> Candidate:
    """A checkpoint or a budget is kept if it is proven to help some question, and is not seen to harm any."""
    search = Search(
        trials,
        every,
        Candidate(start),
        changes_question=False,
        changes_file=True,
        checkpoints=alternatives.checkpoints,
        rows_afterwards=_ANSWERS_PER_ROW * sum(each.distinct for each in every),
    )
    with trials.clock.limit(_SEARCH_SHARE, searching=True):
        search.run()
    if not search.best.changes:
        return search.best
    changed, proofs = search.best.document, []
    trials.clock.doing = "Checking the checkpoint and the budgets on held-out rows"
    for number, halves in enumerate(every):
        with trials.clock.limit(1 / (len(every) - number)):
            proofs.append(Proof(trials, halves.labels, halves.held_out, [start, changed]))
    if any(len(proof.rows) < FEWEST_IN_A_HALF for proof in proofs):
        return Candidate(start)
    gains = [proof.gain(start, changed) for proof in proofs]
    harms = sum(gain.size for gain in gains) <= 0 or any(gain.is_worse for gain in gains)
    helps = any(proof.shows_gain(start, changed) for proof in proofs)
    return search.best if helps and not harms else Candidate(start)


def _named_wordings(document: Document, id: str, alternatives: Alternatives) -> list[tuple[str, Wording]]:
    tried = wordings.usable(document, id, alternatives.tried.get(id, ()))[:_MOST_TRIED_WORDINGS]
    return [
        *((f"wording {number}", each) for number, each in enumerate(document.wordings.get(id, ()), 1)),
        *((f"earlier wording {number}", each) for number, each in enumerate(tried, 1)),
    ]


def _broken_cases(trials: Trials, before: Document, after: Document) -> list[str]:
    if not before.cases:
        return []
    try:
        cases = select_cases(before)
    except InputError as error:
        return [f"The pinned cases were not checked. {error}"]
    trials.clock.doing, broken = "Checking the pinned cases", set()
    with trials.clock.limit(1):
        for labels in cases.labels.values():
            id = str(labels.question.id)
            runs = [Run(Setup.of(each, question_of(each, id)), labels.sheet) for each in (before, after)]
            trials.ask(runs, np.flatnonzero(labels.is_labelled))
            old, new = Score(labels, runs[0].answers(before)), Score(labels, runs[1].answers(after))
            broken.update(new.lines(Diff(labels, Marks.of(old), Marks.of(new)).broken))
        numbers = ", ".join(map(str, sorted(broken)))
        return [f"These pinned cases passed, and fail with the changes: {numbers}."] if broken else []
    return ["There was no time to check the pinned cases."]
