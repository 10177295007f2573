"""Where there are no questions yet, build one from the labels that a data set has."""

from dataclasses import replace

from laya_runtime.errors import InputError
from laya_runtime.questions import MAX_OPTIONS
from laya_runtime.specification.data import Source
from laya_tui.data.columns import label_candidates, no_label_column, only_label_column
from laya_tui.data.json_rows import as_object
from laya_tui.data.own_questions import first_of_each_id
from laya_tui.data.rows import fold
from laya_tui.data.sheet import Sheet, open_sheet
from laya_tui.document.document import Document


def open_without_questions(source: Source) -> tuple[Sheet, Document]:
    """Rows are asked their own questions, if they have any, or else a choice between their labels."""
    document = Document()
    sheet = open_sheet(source, document)
    if sheet.questions_column:
        sheet = sheet.remapped(source, document, first_of_each_id(sheet))
        return replace(sheet, asks_own_questions=True), document
    dataset, named = sheet.dataset, source.label_column
    if sheet.saved.ids and not named:
        raise InputError(f"Give the questions that {sheet.saved.name} has labels for, with --questions.")
    column = dataset.column(named) if named else None
    column = column or only_label_column(dataset, label_candidates(dataset, sheet.shape.columns))
    if column is None:
        raise no_label_column(dataset, sheet.shape.columns, [])
    document, id = with_label_question(document, sheet, column)
    return replace(sheet, label_columns={id: column}), document


def with_label_question(document: Document, sheet: Sheet, column: str) -> tuple[Document, str]:
    """The document with a new choice question whose options are a column's labels, and that question's id."""
    labels: dict[str, str] = {}
    for row in sheet.rows:
        if isinstance(row.get(column), dict | list) or as_object(row.get(column)):
            raise InputError(
                f"Column {column!r} holds objects or lists, which no question can be built from. "
                "Give the questions with --questions."
            )
        if not row.problem and (label := " ".join(row.text(column).split())):
            labels.setdefault(label.casefold(), label)
        if len(labels) > MAX_OPTIONS:
            raise InputError(f"Column {column!r} has over {MAX_OPTIONS:,} different values. Is it the label?")
    if len(labels) < 2:
        raise InputError(f"Column {column!r} has fewer than two different labels to choose from.")
    name = "label" if sheet.dataset.is_headerless else fold(column) or "label"
    id = name.replace(" ", "_")
    while id in document.raw_questions:
        id += "_2"
    criteria = [labels[key] for key in sorted(labels)]
    question = {"type": "choice", "instructions": f"Which {name} fits best?", "criteria": criteria}
    return document.with_question(id, question), id
