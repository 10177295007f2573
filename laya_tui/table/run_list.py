"""The runs made on a data set: the setup and score of each, and the answers of the latest few."""

from laya_runtime.errors import InputError
from laya_tui.data.sheet import Sheet
from laya_tui.document.document import Document
from laya_tui.runs.diff import Marks
from laya_tui.runs.run import Run
from laya_tui.runs.setup import Setup
from laya_tui.table.memory import TableMemory
from laya_tui.table.results import Results

_RUNS_IN_MEMORY = 6


class RunList:
    def __init__(self, memory: TableMemory) -> None:
        self._memory = memory
        self._recent: list[Run] = []

    def run_of(self, setup: Setup, sheet: Sheet, document: Document) -> Run:
        """A recent run keeps its answers. Any other starts empty, and fills from the answer cache."""
        run = next((each for each in self._recent if each.setup == setup and not each.error), None)
        if run is None:
            try:
                run = Run(setup, sheet.remapped(setup.with_columns(sheet.source), document, []))
            except InputError as error:  # an earlier setup's column has left the file
                run = Run(setup, sheet)
                run.error = error
        self._recent = [run, *(each for each in self._recent if each is not run)][:_RUNS_IN_MEMORY]
        return run

    def used_another_model(self, routed: str, model: str) -> bool:
        """Whether rows that were routed to `routed` have answers from a checkpoint other than `model`."""
        routes = (route for run in self._recent for route in run.routes)
        return any(route.routed == routed and route.model != model for route in routes)

    def forget_answers(self) -> None:
        self._recent = []

    def add(self, run: Run) -> None:
        if not run.error and self._memory.setups(run.setup.id)[:1] != [run.setup]:
            self._memory.keep(run.setup)

    def note_scores(self, results: Results) -> None:
        """A score counts once every labelled row has its answer."""
        if not results.labels.is_complete or results.waiting or not results.run.models:
            return
        score = results.asked_score
        self._memory.score(results.run.setup, score.right, score.count, results.run.models)
        if other := results.other:
            marks = Marks.of_wording(results.labels, other)
            self._memory.score(
                other.run.setup, int(marks.right.sum()), int(marks.scored.sum()), other.run.models
            )
