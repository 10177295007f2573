"""How a baseline did: read from a saved report, or found by asking an earlier workbench file."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from laya_runtime.errors import InputError
from laya_runtime.kinds import matching_options
from laya_runtime.questions import state_text
from laya_runtime.routing.dispatch import Dispatcher
from laya_runtime.specification.settings import Case
from laya_runtime.text_files import decode
from laya_tui.data.arrays import Flags
from laya_tui.data.labels import Labels
from laya_tui.data.rows import BadRow
from laya_tui.data.sheet import CASE, Sheet, sheet_of_cases
from laya_tui.document.document import Document
from laya_tui.document.file_format import read_document
from laya_tui.runs.diff import Marks
from laya_tui.runs.evaluation import Evaluation, ShowProgress, fill_whole
from laya_tui.runs.gate import Earlier
from laya_tui.runs.run import Run
from laya_tui.runs.score import Score
from laya_tui.runs.setup import Setup

REPORT_VERSION = 1
MAX_REPORT_BYTES = 200_000_000


def row_digests(score: Score, row: int) -> Iterator[str]:
    """What a saved report calls a row, and then what it was called under the label's other names.

    A digest holds no text, and survives a reorder. A row with another label is another row, but a case
    stays itself whatever it expects.
    """
    sheet, question, option = score.labels.sheet, score.question, int(score.labels.option[row])
    label, state = score.labels.label(row), sheet.state(sheet.rows[row])
    if label is None or isinstance(state, BadRow):
        return
    names = [label.text]
    if sheet.unit == CASE:
        names = [""]
    elif score.labels.is_labelled[row]:
        former = [alias for alias in question.aliases if question.index_of(alias) == option]
        names = [question.answer_label(option), *former]
    for name in names:
        named = f"{name}\n{state_text(state)}"
        yield hashlib.sha256(named.encode(errors="surrogatepass")).hexdigest()[:16]


@dataclass(frozen=True)
class SavedReport:
    path: Path
    content: Mapping[str, Any]

    def on_rows_of(self, evaluation: Evaluation) -> dict[str, Earlier | None]:
        try:
            return {
                id: self._earlier(evaluation.scores[id], saved) if id in evaluation.scores else None
                for id, saved in self.content["questions"].items()
            }
        except (AttributeError, KeyError, TypeError):
            raise InputError(f"{self.path} is not a whole report. Save one with: eval … --json") from None

    def _earlier(self, score: Score, saved: Mapping[str, Any]) -> Earlier:
        known, right, escalated = (_by_digest if "right" in saved else self._by_line)(score, saved)
        threshold = saved.get("threshold")
        if threshold and "escalated" not in saved:
            # An older report has only the share that it acted on. Take those to be today's surest rows.
            surest = [row for row in np.argsort(-score.answers.top) if known[row]]
            escalated[surest[round(threshold["coverage"] * len(surest)) :]] = True
        return Earlier(Marks(known, known, right, known & ~escalated), has_threshold=bool(threshold))

    def _by_line(self, score: Score, saved: Mapping[str, Any]) -> tuple[Flags, Flags, Flags]:
        """The first reports name only the lines of their mistakes, so the rows must be the very same."""
        again = "Give the earlier workbench file, or save the report again."
        wrong = {mistake["line"]: str(mistake["expected"]) for mistake in saved["mistakes"]}
        if len(wrong) != round(saved["rows"] * (1 - saved["accuracy"])):
            raise InputError(
                f"{self.path} lists only some of its mistakes for {score.question.id!r}. {again}"
            )
        labels = (str(score.question.options[option].label) for option in score.truth)
        by_line = dict(zip(score.lines(score.is_scored), labels, strict=True))
        has_moved = score.labels.sheet.unit != CASE and not wrong.items() <= by_line.items()
        if saved["rows"] != score.count or has_moved:
            raise InputError(f"{self.path} was made from other rows, and knows them only by line. {again}")
        is_wrong = np.isin(score.labels.sheet.rows.lines, list(wrong))
        return score.is_scored, score.is_scored & ~is_wrong, np.zeros_like(is_wrong)


def _by_digest(score: Score, saved: Mapping[str, Any]) -> tuple[Flags, Flags, Flags]:
    """The rows that the report knows, those that it got right, and those that it escalated."""
    known, right, escalated = np.zeros((3, len(score.is_scored)), bool)
    was_right = dict.fromkeys(saved["wrong"], False) | dict.fromkeys(saved["right"], True)
    was_escalated, unmatched = set(saved.get("escalated", ())), dict(saved["right"])
    for row in np.flatnonzero(score.labels.has_label).tolist():
        if digest := next((each for each in row_digests(score, row) if each in was_right), None):
            known[row], right[row], escalated[row] = True, was_right[digest], digest in was_escalated
            unmatched.pop(digest, None)
    # A row that has become bad may have lost its digest too, so it is found by its line.
    lost = score.is_left_out & ~known & np.isin(score.labels.sheet.rows.lines, list(unmatched.values()))
    return known | lost, right | lost, escalated


def read_baseline(path: Path) -> SavedReport | Document:
    content = _json_in(path)
    if not isinstance(content, dict) or not {"rows", "complete", "questions"} <= content.keys():
        document = read_document(path)
        try:
            document.checked_questions()
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return document
    if content.get("version") != REPORT_VERSION:
        raise InputError(f"{path} is a report of version {content.get('version')!r}. Upgrade laya-tui.")
    if not content["complete"]:
        raise InputError(f"{path} is the report of a run that was stopped. A baseline must be whole.")
    return SavedReport(path, content)


def ask_about_rows(
    models: Dispatcher, old: Document, sheet: Sheet, now: Evaluation, show: ShowProgress
) -> dict[str, Earlier | None]:
    """`sheet` has today's rows, with the states that the old file builds from them."""
    runs = {str(each.id): Run(Setup.of(old, each), sheet) for each in old.questions if each.id in now.scores}
    _fill(models, list(runs.values()), show)
    found: dict[str, Earlier | None] = {id: None for id in old.ids if id in sheet.label_columns}
    for id, run in runs.items():
        answers = run.answers(old)
        found[id] = Earlier(Marks.of_wording(now.scores[id].labels, answers), answers.may_escalate)
    return found


def ask_about_cases(
    models: Dispatcher, old: Document, now: Evaluation, show: ShowProgress
) -> dict[str, Earlier | None]:
    """Today's cases are put to the old file. Where it pins the same state, its own expected answer holds."""
    pinned = {state_text(case.state): case.expect for case in old.cases}
    questions = [each for each in old.questions if each.id in now.scores]
    cases = []
    for row, record in enumerate(now.sheet.rows):
        state, expect = record.get("state"), {}
        for question in questions:
            labels = now.scores[str(question.id)].labels
            as_before = matching_options(labels.question, question)[labels.option[row]]
            if labels.is_labelled[row] and as_before is not None:
                expect[str(question.id)] = old.case_label(question, as_before)
        cases.append(Case(state, expect | dict(pinned.get(state_text(state), {}))))
    sheet = sheet_of_cases(cases, old)
    runs = [Run(Setup.of(old, question), sheet) for question in questions]
    _fill(models, runs, show)
    scores = [Score(Labels.read(sheet, run.question), run.answers(old)) for run in runs]
    return {str(each.question.id): Earlier(Marks.of(each), each.answers.may_escalate) for each in scores}


def _fill(models: Dispatcher, runs: list[Run], show: ShowProgress) -> None:
    try:
        fill_whole(models, runs, show)
    except InputError as error:
        raise InputError(f"The baseline cannot be asked. {error}") from None


def unpinned(old: Document, new: Document) -> int:
    """How many of the old file's cases the new one no longer has."""
    return len(
        {state_text(case.state) for case in old.cases} - {state_text(case.state) for case in new.cases}
    )


def _json_in(path: Path) -> Any:
    """None for anything but a JSON file. A report may be past the size limit of a workbench file."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_REPORT_BYTES:
            return None
        return json.loads(decode(path.read_bytes(), path))
    except (OSError, ValueError, RecursionError):
        return None
