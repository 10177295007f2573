"""`laya-tui predict --input DATA --output OUT`: label a data set as a stream."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

from laya_runtime.errors import InputError
from laya_runtime.routing.dispatch import BATCH_STATES
from laya_runtime.specification.data import Source
from laya_tui.answering.models import Models
from laya_tui.commands.common import with_min_confidence
from laya_tui.commands.data import SHOWN_BAD_ROWS, say_if_model_is_replaced
from laya_tui.commands.progress import status_line
from laya_tui.data.columns import TextShape
from laya_tui.data.own_questions import first_of_each_id
from laya_tui.data.rows import BadRow
from laya_tui.data.sheet import open_sheet
from laya_tui.data.write import answers_writer, destination
from laya_tui.document.document import Document
from laya_tui.runs.filling import ask_rows
from laya_tui.terminal import console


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
    sheet = open_sheet(source, document, ())
    if not document.questions and not sheet.questions_column:
        raise InputError("Give either --questions FILE or --preset NAME.")
    sheet = replace(sheet, asks_own_questions=not document.questions)
    if plain and isinstance(sheet.shape, TextShape):
        sheet = replace(sheet, shape=replace(sheet.shape, as_is=True))
    questions = document.questions or first_of_each_id(sheet)
    document = with_min_confidence(document, min_confidence, questions)
    console.say(f"{source.path.name} ({sheet.dataset.description}): {sheet.shape.description}")
    say_if_model_is_replaced(sheet, document.model)

    done, bad, unread = 0, 0, iter(sheet.rows)
    with (
        destination(output, source.path, _say_partial) as file,
        status_line(wanted=not file.isatty()) as show,
    ):
        write = answers_writer(file, output, sheet.dataset, questions, document)
        while rows := list(islice(unread, BATCH_STATES)):
            for row, outcome in zip(rows, ask_rows(models, document, sheet, rows, questions), strict=True):
                write(row, outcome)
                if not isinstance(outcome, BadRow):
                    done += 1
                elif (bad := bad + 1) <= SHOWN_BAD_ROWS:
                    console.say(f"{source.path.name}, {outcome}")
            file.flush()
            show(f"{done:,} rows")
        if not done:
            raise InputError(f"{source.path} has no row with {sheet.shape.description}.")
    failed = f"; {bad:,} bad, with an error in place of answers" if bad else ""
    console.say(f"Labelled {done:,} of {done + bad:,} rows{failed}.")


def _say_partial(path: Path) -> None:
    console.say(f"The rows labelled so far are in {path}.")
