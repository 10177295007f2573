"""`laya-tui predict --input DATA --output OUT`: label a data set as a stream. `eval` shares its options."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.specification.data import Source
from laya_tui.answering.models import Models
from laya_tui.commands.data import SHOWN_BAD_ROWS
from laya_tui.data.answers import answer_rows
from laya_tui.data.own_questions import first_of_each_id
from laya_tui.data.rows import BadRow
from laya_tui.data.table import open_table
from laya_tui.data.write import answers_writer, destination
from laya_tui.document.document import Document
from laya_tui.terminal import console


def fraction(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise typer.BadParameter("give a number from 0 to 1, such as 0.9.")
    return value


MinConfidence = Annotated[
    float | None,
    typer.Option(
        help="Escalate answers whose top probability is below this.", metavar="0..1", callback=fraction
    ),
]


def with_min_confidence(
    document: Document, minimum: float | None, questions: Iterable[Question] | None = None
) -> Document:
    """For `questions`, which are the document's unless given."""
    if minimum is None:
        return document
    return replace(document, thresholds={str(each.id): minimum for each in questions or document.questions})


@contextmanager
def progress(total: int | None, wanted: bool = True) -> Iterator[Callable[[int], None]]:
    """A count of rows on standard error, when that is a terminal."""
    shown = wanted and sys.stderr.isatty()

    def show(done: int) -> None:
        if shown:
            print(f"{done:,}{f' of {total:,}' if total else ''} rows", end="\r", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown:
            print("\r" + " " * 32, end="\r", file=sys.stderr)


def label_file(
    models: Models,
    document: Document,
    source: Source,
    output: Path | None,
    min_confidence: float | None,
    *,
    plain: bool = False,
) -> None:
    """Write one record for each row, in order. A document with no questions asks each row's own."""
    table = open_table(source, document, ())
    if not document.questions and not table.questions_column:
        raise InputError("Give either --questions FILE or --preset NAME.")
    questions = document.questions or first_of_each_id(table)
    document = with_min_confidence(document, min_confidence, questions)
    console.say(f"{source.path.name} ({table.dataset.description}): {table.shape.description}")

    done = bad = 0
    with destination(output, source.path, _say_partial) as file, progress(None, not file.isatty()) as show:
        write = answers_writer(file, output, table.dataset, questions, document.thresholds)
        for batch in answer_rows(table, partial(models.outcomes, document), document.questions, plain=plain):
            for row, outcome in batch:
                write(row, outcome)
                if not isinstance(outcome, BadRow):
                    done += 1
                elif (bad := bad + 1) <= SHOWN_BAD_ROWS:
                    console.say(f"{source.path.name}, {outcome}")
            file.flush()
            show(done)
        if not done:
            raise InputError(f"{source.path} has no row with {table.shape.description}.")
    failed = f"; {bad:,} bad, with an error in place of answers" if bad else ""
    console.say(f"Labelled {done:,} of {done + bad:,} rows{failed}.")


def _say_partial(path: Path) -> None:
    console.say(f"The rows labelled so far are in {path}.")
