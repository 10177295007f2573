"""The runs made on a data set: the setup and score of each, and the answers of the latest few."""

from laya_runtime.errors import InputError
from laya_tui.data.table import Table
from laya_tui.document.document import Document
from laya_tui.storage.runs import TableMemory
from laya_tui.storage.setups import Setup
from laya_tui.table.packed_rows import PackedRows
from laya_tui.table.results import Results
from laya_tui.table.run import Run

_RUNS_IN_MEMORY = 6


class RunList:
    def __init__(self, records: PackedRows, memory: TableMemory) -> None:
        self._records, self._memory = records, memory
        self._recent: list[Run] = []

    def setups(self, id: str) -> list[Setup]:
        """Those tried for this question, the latest first."""
        return [run.setup for run in self._memory.runs_of(id)]

    def run_of(self, setup: Setup, table: Table, document: Document) -> Run:
        """A recent run keeps its answers. Any other starts empty, and fills from the answer cache."""
        run = next((each for each in self._recent if each.setup == setup and not each.error), None)
        if run is None:
            run = Run(setup, table, self._records)
            try:
                run.table = table.remapped(setup.with_columns(table.source), document, [])
            except InputError as error:  # an earlier setup's column has left the file
                run.error = str(error)
        self._recent = [run, *(each for each in self._recent if each is not run)][:_RUNS_IN_MEMORY]
        return run

    def used_another_model(self, routed: str, model: str) -> bool:
        """Whether rows that were routed to `routed` have answers from a checkpoint other than `model`."""
        return any(dict(run.routes).get(routed, model) != model for run in self._recent)

    def forget_answers(self) -> None:
        self._recent = []

    def add(self, run: Run) -> None:
        if not run.error and self.setups(run.setup.id)[:1] != [run.setup]:
            self._memory.keep(run.setup)

    def note_scores(self, results: Results) -> None:
        """A score counts once every labelled row has its answer."""
        run, other, score = results.run, results.other, results.score
        if not results.labels.is_complete or results.unscored or not run.models:
            return
        self._memory.score(run.setup, score.right, score.scored, run.models)
        if other and (pair := results.comparison):
            right = pair.right_after if results.other_is_trial else pair.right_before
            self._memory.score(other.setup, int(right.sum()), score.scored, other.models)
