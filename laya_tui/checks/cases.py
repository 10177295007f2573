"""Check a document's pinned cases, and say what an edit fixed or broke."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from laya_runtime.errors import InputError
from laya_runtime.questions import state_text
from laya_tui.answering.models import Models
from laya_tui.document.document import Document

CheckKey = tuple[str, str, str]


@dataclass(frozen=True)
class Check:
    """One expected answer of one case."""

    case: int
    key: CheckKey
    """The state, the question's id and the expected answer. They name the check across edits."""
    given: str = ""
    """The answer's name. It is empty if the question is gone or cannot be asked, or a server refused it."""
    probability: float | None = None
    passed: bool = False


def check_cases(models: Models, document: Document, pause: Callable[[], None]) -> Iterator[Check]:
    if not document.cases:
        return
    # The first screen imports this file, and should not wait for these.
    import numpy as np

    from laya_tui.data.arrays import NONE
    from laya_tui.data.labels import Labels
    from laya_tui.data.sheet import sheet_of_cases
    from laya_tui.runs.filling import fill
    from laya_tui.runs.run import Run
    from laya_tui.runs.setup import Setup

    sheet = sheet_of_cases(document.cases, document)
    expected_ids = {id for case in document.cases for id in case.expect}
    runs = [Run(Setup.of(document, each), sheet) for each in document.questions if each.id in expected_ids]
    for batch in fill(models, runs, np.arange(len(sheet)), pause):
        if batch.error and not isinstance(batch.error, InputError):
            raise batch.error
    found = {run.setup.id: (Labels.read(sheet, run.question), run.answers(document)) for run in runs}
    for row, case in enumerate(document.cases):
        for id, expected in case.expect.items():
            key = (state_text(case.state), id, expected)
            if id not in found or found[id][1].option[row] == NONE:
                yield Check(row, key)
                continue
            labels, answers = found[id]
            question, option = answers.question, int(answers.option[row])
            check = Check(row, key, question.display_name(option), passed=option == int(labels.option[row]))
            if probabilities := answers.probabilities_of(row):
                shown = max(question.shown_options(), key=probabilities.__getitem__)
                check = replace(
                    check, given=question.probability_name(shown), probability=probabilities[shown]
                )
            yield check


def summary(checks: Sequence[Check], baseline: Mapping[CheckKey, bool]) -> str:
    """`baseline` holds whether each check passed before the edits."""
    changed = [check.passed for check in checks if check.passed != baseline.get(check.key, check.passed)]
    if changed:
        return f"{changed.count(True)} fixed, {changed.count(False)} broken"
    cases = {check.case for check in checks}
    failing = {check.case for check in checks if not check.passed}
    return f"{len(cases) - len(failing)}/{len(cases)} cases pass" if cases else ""
