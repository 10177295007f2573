"""A whole run: the file's shared keys first, and then each labelled question in turn."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from laya_runtime.checkpoints import catalog, hub
from laya_runtime.errors import InputError
from laya_runtime.routing.dispatch import Dispatcher
from laya_runtime.specification.settings import Wording
from laya_tui.data.examples import Examples, case_examples
from laya_tui.document.document import Document
from laya_tui.tuning import wordings
from laya_tui.tuning.clock import Clock
from laya_tui.tuning.evidence import RISK
from laya_tui.tuning.halves import FEWEST_IN_A_HALF, Halves, halves_of
from laya_tui.tuning.proof import Measured, Proof
from laya_tui.tuning.race import Candidate
from laya_tui.tuning.result import Tuned
from laya_tui.tuning.search import Search
from laya_tui.tuning.settling import Goals, Settling
from laya_tui.tuning.trials import Trials

_SEARCH_SHARE = 0.6
"""Under a time limit, the rest is kept for the held-out rows."""
_ANSWERS_PER_ROW = 4
"""Tuning a question takes about this many answers for each labelled row. It serves the time left."""
_MOST_TRIED_WORDINGS = 8

Tried: TypeAlias = Mapping[str, Sequence[Mapping[str, Any]]]
"""By id, the questions of earlier runs, the newest first."""


@dataclass(frozen=True)
class Alternatives:
    """What there is to try besides the methods and the wordings that the file lists."""

    checkpoints: Sequence[str] = ()
    tried: Tried = field(default_factory=dict)


def downloaded_checkpoints() -> list[str]:
    return [name for name in catalog.PUBLISHED if hub.cached(name)]


def tune(
    models: Dispatcher,
    start: Document,
    examples: Examples,
    goals: Goals,
    alternatives: Alternatives,
    clock: Clock,
) -> Tuned:
    started, questions = time.monotonic(), start.checked_questions()
    wordings.check_listed(start)
    if goals.catch and not any(question.type == "noul" for question in examples.questions):
        raise InputError("A share to catch is for a noul, and no noul has labels here.")
    trials, notes = Trials(models, clock), []
    every = [halves_of(examples.rows, str(question.id)) for question in examples.questions]
    tunable = [halves for halves in every if not halves.too_few]
    risk = RISK / max(len(tunable), 1)

    shared = Candidate(start)
    if len(tunable) == len(questions) > 1:
        with clock.limit(1 / (len(every) + 1)):
            shared = _shared_keys(trials, start, tunable, alternatives, risk)
    elif tunable and len(questions) > 1:
        notes.append(
            "The checkpoint and the budgets were left alone, as not every question has enough labels."
        )

    document, findings = shared.document, []
    for number, halves in enumerate(every):
        later = every[number + 1 :]
        search = Search(
            trials,
            [halves],
            Candidate(document),
            changes_question=True,
            changes_file=len(questions) == 1,
            checkpoints=alternatives.checkpoints,
            wordings={halves.id: _named_wordings(document, halves.id, alternatives)},
            rows_afterwards=_ANSWERS_PER_ROW * sum(each.rows for each in later),
        )
        with clock.limit(1 / (len(later) + 1)):
            if not halves.too_few:
                with clock.limit(_SEARCH_SHARE, searching=True):
                    search.run()
            has_unlabelled = examples.unlabelled > 0 or halves.rows + halves.repeats < len(examples.rows)
            settling = Settling(trials, halves, shared, search, goals, risk, has_unlabelled)
            document, finding = settling.settle()
        findings.append(finding)

    answers = [each for halves in every for each in trials.of(document, halves.id).answers.values()]
    answering = sorted({each.model for each in answers})
    if document != start:
        if len(answering) == 1 and any(each.route != each.model for each in answers):
            document = replace(document, model=answering[0])
            notes.append(f"{answering[0]} stood in for the routed checkpoint, so the file now names it.")
        notes += _broken_cases(models, start, document, clock)
    return Tuned(start, document, findings, answering, time.monotonic() - started, not clock.cut_short, notes)


def _shared_keys(
    trials: Trials, start: Document, every: Sequence[Halves], alternatives: Alternatives, risk: float
) -> Candidate:
    """A checkpoint or a budget is kept if it is proven to help some question, and is not seen to harm any."""
    search = Search(
        trials,
        every,
        Candidate(start),
        changes_question=False,
        changes_file=True,
        checkpoints=alternatives.checkpoints,
        rows_afterwards=_ANSWERS_PER_ROW * sum(each.rows for each in every),
    )
    with trials.clock.limit(_SEARCH_SHARE, searching=True):
        search.run()
    if not search.best.changes:
        return search.best
    changed, proofs = search.best.document, []
    trials.clock.doing = "Checking the checkpoint and the budgets on held-out rows"
    for number, halves in enumerate(every):
        with trials.clock.limit(1 / (len(every) - number)):
            proofs.append(Proof(trials, halves, [start, changed]))
    if any(len(proof.rows) < FEWEST_IN_A_HALF for proof in proofs):
        return Candidate(start)
    gains = [proof.gain(start, changed) for proof in proofs]
    harms = sum(gain.size for gain in gains) <= 0 or any(gain.interval[1] < 0 for gain in gains)
    helps = any(proof.shows_gain(start, changed, risk) for proof in proofs)
    return search.best if helps and not harms else Candidate(start)


def _named_wordings(document: Document, id: str, alternatives: Alternatives) -> list[tuple[str, Wording]]:
    tried = wordings.usable(document, id, alternatives.tried.get(id, ()))[:_MOST_TRIED_WORDINGS]
    return [
        *((f"wording {number}", each) for number, each in enumerate(document.wordings.get(id, ()), 1)),
        *((f"earlier wording {number}", each) for number, each in enumerate(tried, 1)),
    ]


def _broken_cases(models: Dispatcher, before: Document, after: Document, clock: Clock) -> list[str]:
    if not before.cases:
        return []
    try:
        cases = case_examples(before)
    except InputError as error:
        return [f"The pinned cases were not checked. {error}"]
    trials, broken = Trials(models, clock), set()  # cases are numbered apart from rows
    clock.doing = "Checking the pinned cases"
    with clock.limit(1):
        for id in (str(question.id) for question in cases.questions):
            rows = [case for case in cases.rows if id in case.truth]
            trials.ask([trials.of(before, id), trials.of(after, id)], rows)
            old, new = (Measured.of(trials, document, id, rows).right for document in (before, after))
            broken |= {row.line for row, was, now in zip(rows, old, new, strict=False) if was and not now}
        numbers = ", ".join(map(str, sorted(broken)))
        return [f"These pinned cases passed, and fail with the changes: {numbers}."] if broken else []
    return ["There was no time to check the pinned cases."]
