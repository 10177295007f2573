"""What is remembered about a data set: the runs made on it, and where its table was left."""

import hashlib
import os
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from laya_tui.runs.setup import Setup
from laya_tui.storage import store
from laya_tui.terminal import home, preferences

KEPT_RUNS = 100
KEPT_TABLES = 50


@dataclass(frozen=True)
class PastRun:
    setup: Setup
    at: float
    right: int = 0
    scored: int = 0
    """The labelled rows that it had answered when it was last looked at."""
    models: tuple[str, ...] = ()


@dataclass(frozen=True)
class Filter:
    """A row is shown if it meets every part that is set."""

    kind: str = "all"
    text: str = ""
    answer: str | None = None
    label: str | None = None
    """Like `answer`, it is an option's label."""
    column: str | None = None
    value: str = ""
    lines: tuple[int, ...] | None = None
    title: str = ""
    """What the rows on `lines` have in common."""


@dataclass(frozen=True)
class Place:
    """Where a table was left."""

    question: str = ""
    line: int = 0
    """The line of the row that had the cursor."""
    least_sure_first: bool = False
    filter: Filter = field(default_factory=Filter)
    learns: bool = True


@dataclass
class TableMemory:
    data: Path
    file: Path | None = None
    """The workbench file that the data set was last open in."""
    place: Place = field(default_factory=Place)
    runs: list[PastRun] = field(default_factory=list)
    """The one used last comes first."""

    def runs_of(self, id: str) -> list[PastRun]:
        return [run for run in self.runs if run.setup.id == id]

    def setups(self, id: str) -> list[Setup]:
        """Those tried for this question, the latest first."""
        return [run.setup for run in self.runs_of(id)]

    def keep(self, setup: Setup) -> None:
        if not self.runs or self.runs[0].setup != setup:
            known = next((run for run in self.runs if run.setup == setup), PastRun(setup, time.time()))
            self.runs = [known, *(run for run in self.runs if run is not known)][:KEPT_RUNS]

    def score(self, setup: Setup, right: int, scored: int, models: tuple[str, ...]) -> None:
        for at, run in enumerate(self.runs):
            if run.setup == setup:
                self.runs[at] = replace(run, right=right, scored=scored, models=models)

    def save(self) -> None:
        if not preferences.keeps("history"):
            return
        runs = [
            {"at": run.at, "right": run.right, "scored": run.scored, "models": run.models}
            | {"setup": store.pack(run.setup.document), "workflow_ids": run.setup.workflow_ids}
            for run in self.runs
        ]
        path = _path(self.data)
        home.write(path, {"file": self.file and str(self.file), "place": asdict(self.place), "runs": runs})
        try:
            oldest_first = sorted(path.parent.glob("*.json"), key=os.path.getmtime)
        except OSError:  # another instance is removing them too
            return
        for old in oldest_first[:-KEPT_TABLES]:
            store.remove(old)


def recall(data: Path) -> TableMemory:
    """A data set that is new, or whose record is damaged, starts afresh."""
    try:
        record = home.read(_path(data))
        file = Path(record["file"]) if record["file"] else None
        return TableMemory(data, file, _place(record["place"]), [_run(each) for each in record["runs"]])
    except home.DAMAGE:
        return TableMemory(data)


def _path(data: Path) -> Path:
    name = hashlib.sha256(os.fsencode(os.path.realpath(data))).hexdigest()[:24]
    return home.folder() / "tables" / f"{name}.json"


def _place(record: dict[str, Any]) -> Place:
    stored = record["filter"]
    texts = {name: str(value) for name, value in stored.items() if value is not None and name != "lines"}
    lines = None if stored["lines"] is None else tuple(map(int, stored["lines"]))
    shown = Filter(lines=lines, **texts)
    return Place(
        str(record["question"]),
        int(record["line"]),
        bool(record["least_sure_first"]),
        shown,
        bool(record.get("learns", True)),
    )


def _run(record: dict[str, Any]) -> PastRun:
    document = store.unpack(record["setup"])
    if len(document.questions) != 1:
        raise ValueError("A setup holds one valid question.")
    setup = replace(
        Setup.of(document, document.questions[0]), workflow_ids=tuple(map(str, record["workflow_ids"]))
    )
    models = tuple(map(str, record["models"]))
    return PastRun(setup, float(record["at"]), int(record["right"]), int(record["scored"]), models)
