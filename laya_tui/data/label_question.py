"""Where there are no questions yet, build them from the labels that a data set has."""

from dataclasses import replace

from laya_runtime.errors import InputError
from laya_runtime.kinds import folded_label
from laya_runtime.questions import MAX_OPTIONS
from laya_runtime.specification.data import Source
from laya_tui.data.label_columns import label_candidates, no_label_column, only_label_column
from laya_tui.data.labels import are_class_numbers, name_the_numbers
from laya_tui.data.own_questions import first_of_each_id
from laya_tui.data.rows import fold
from laya_tui.data.sheet import Sheet, open_sheet
from laya_tui.data.tags import are_joined, as_list, tag_name, tags_in
from laya_tui.document.document import Document

_MOST_COMBINATIONS = 100_000


def open_without_questions(source: Source) -> tuple[Sheet, Document]:
    """Rows are asked their own questions, if they have any, or else about their labels."""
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
    document, ids = with_label_questions(document, sheet, column)
    return replace(sheet, label_columns=dict.fromkeys(ids, column), tagged_ids=frozenset(ids)), document


def with_label_questions(document: Document, sheet: Sheet, column: str) -> tuple[Document, list[str]]:
    """The document with questions about a column's labels, and their ids.

    That is a choice between the labels, or a noul for each where a row may have several.
    """
    labels, is_choice = _labels(sheet, column)
    name = "label" if sheet.dataset.is_headerless else fold(column) or "label"
    id = name.replace(" ", "_")
    if are_class_numbers(labels) and is_choice:
        advice = name_the_numbers(column, id, labels, ["one option", "another"])
        raise InputError(f"Write a choice question for these labels. {advice}")
    if are_class_numbers(labels):
        raise InputError(
            f"Column {column!r} lists class numbers. Write a noul for each, with its number as its id."
        )
    if not is_choice:
        nouls = {label: {"type": "noul", "instructions": f"Is this about {label}?"} for label in labels}
        new = {label: noul for label, noul in nouls.items() if label not in document.raw_questions}
        return document.with_questions(document.raw_questions | new), labels
    while id in document.raw_questions:
        id += "_2"
    question = {"type": "choice", "instructions": f"Which {name} fits best?", "criteria": labels}
    return document.with_question(id, question), [id]


def _labels(sheet: Sheet, column: str) -> tuple[list[str], bool]:
    """A column's labels, and whether every labelled row has just one."""
    texts: dict[str, None] = {}
    for row in sheet.rows:
        if not row.problem and (text := row.text(column)):
            texts[text] = None
        if len(texts) > _MOST_COMBINATIONS:
            raise _too_many(column)
    is_joined = are_joined(text for text in texts if not text.startswith(("[", "{")))
    labels: dict[str, None] = {}
    is_choice = True
    for text in texts:
        is_one_label = not is_joined and not text.startswith("{") and as_list(text) is None
        tags = tags_in([text] if is_one_label else text)
        if tags is None or (not is_one_label and any(each[0] in "[{" for each in tags.applying.values())):
            raise InputError(
                f"Column {column!r} holds objects, which no question can be built from. "
                "Give the questions with --questions."
            )
        for label in (*tags.applying.values(), *tags.ruled_out.values()):
            labels[" ".join(label.split())] = None
        is_choice &= len(tags.applying) == 1 or not (tags.applying or tags.ruled_out)
    same = folded_label if is_choice else tag_name  # as an option is matched, or as a noul's id is
    first_spellings = {same(label): label for label in reversed(labels)}
    found = [first_spellings[key] for key in sorted(first_spellings)]
    if len(found) > MAX_OPTIONS:
        raise _too_many(column)
    if len(found) < 2 and is_choice and not (found and "[]" in texts):
        raise InputError(f"Column {column!r} has fewer than two different labels to choose from.")
    return found, is_choice and len(found) > 1


def _too_many(column: str) -> InputError:
    return InputError(f"Column {column!r} has over {MAX_OPTIONS:,} different values. Is it the label?")
