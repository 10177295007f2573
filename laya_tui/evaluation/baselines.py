"""What a baseline got right: read from a saved report, or found by asking an earlier workbench file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from laya_runtime.errors import InputError
from laya_runtime.questions import state_text
from laya_runtime.text_files import decode
from laya_tui.data.examples import Example, Examples
from laya_tui.document.document import Document
from laya_tui.document.file_format import read_document
from laya_tui.evaluation.gate import Verdicts
from laya_tui.evaluation.results import CASE, REPORT_VERSION, Results

MAX_REPORT_BYTES = 200_000_000


@dataclass(frozen=True)
class SavedReport:
    path: Path
    content: Mapping[str, Any]

    def verdicts(self, results: Results) -> Verdicts:
        try:
            return {id: self._verdicts(results, id, saved) for id, saved in self.content["questions"].items()}
        except (AttributeError, KeyError, TypeError):
            raise InputError(f"{self.path} is not a whole report. Save one with: eval … --json") from None

    def _verdicts(self, results: Results, id: str, saved: Mapping[str, Any]) -> dict[int, bool]:
        if id not in results.reports:
            return {}
        if "right" not in saved:
            return self._by_line(results, id, saved)
        was_right = dict.fromkeys(saved["wrong"], False) | dict.fromkeys(saved["right"], True)
        digests = results.digests(id)
        present = set(digests.values())
        unusable = {
            bad.line for bad in (*results.examples.bad, *results.examples.bad_labels)
        } - digests.keys()
        lost = [line for digest, line in saved["right"].items() if digest not in present and line in unusable]
        found = {line: was_right[digest] for line, digest in digests.items() if digest in was_right}
        return dict.fromkeys(lost, True) | found

    def _by_line(self, results: Results, id: str, saved: Mapping[str, Any]) -> dict[int, bool]:
        """The first reports name only the lines of their mistakes, so the rows must be the very same."""
        report, again = results.reports[id], "Give the earlier workbench file, or save the report again."
        wrong = {mistake["line"]: str(mistake["expected"]) for mistake in saved["mistakes"]}
        if len(wrong) != round(saved["rows"] * (1 - saved["accuracy"])):
            raise InputError(f"{self.path} lists only some of its mistakes for {id!r}. {again}")
        labels = {
            each.line: str(report.question.options[each.truth[id]].label)
            for each in results.examples.rows
            if id in each.truth
        }
        has_moved = results.unit != CASE and not wrong.items() <= labels.items()
        if saved["rows"] != report.rows or has_moved:
            raise InputError(f"{self.path} was made from other rows, and knows them only by line. {again}")
        return {line: line not in wrong for line in report.right_by_line}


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


def cases_for(old: Document, now: Results) -> Examples:
    """Today's cases, as the old file is to be asked them. Where it pins a state too, its own answer holds."""
    questions = {str(question.id): question for question in old.questions}
    pinned = {state_text(case.state): case.expect for case in old.cases}
    rows = []
    for case in now.examples.rows:
        own, truth = pinned.get(state_text(case.state), {}), {}
        for id in case.truth.keys() & questions.keys():
            if id in own:
                index = old.expected_option(questions[id], own[id])
            else:
                index = questions[id].index_of(now.reports[id].question.answer_label(case.truth[id]))
            if index is not None:
                truth[id] = index
        if truth:
            rows.append(Example(case.line, case.state, truth))
    return Examples(rows, [each for id, each in questions.items() if any(id in row.truth for row in rows)])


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
