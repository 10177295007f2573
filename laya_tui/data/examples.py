"""States with their right answers, from a data set or from a workbench file's cases."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question, ScoreQuestion
from laya_runtime.questions import MAX_OPTIONS, State
from laya_runtime.specification.data import Source
from laya_tui.data.columns import label_candidates, only_label_column
from laya_tui.data.json_rows import as_object
from laya_tui.data.labels_file import Origin
from laya_tui.data.own_questions import first_of_each_id, own_questions
from laya_tui.data.rows import BadRow, Dataset, Row, fold
from laya_tui.data.table import Label, Table, open_table
from laya_tui.data.unclear import LabelColumnUnclear
from laya_tui.document.document import Document

MAX_ROWS = 100_000  # an evaluation keeps its rows in memory


@dataclass(frozen=True, slots=True)
class Example:
    line: int
    """In the data set; for a case, its number."""
    state: State
    truth: Mapping[str, int]
    """The right option, for each question that the row has a label for."""
    origins: Mapping[str, Origin] = field(default_factory=dict)
    """Of each label. A case has none."""
    row: Row | None = None
    """With all its cells. A case has none."""
    own_questions: tuple[Question, ...] = ()
    """Asked in place of the document's, where the row brings its own."""


@dataclass(frozen=True)
class Examples:
    """Each row that was read is in `rows`, unlabelled, bad, or left out of a sample."""

    rows: Sequence[Example]
    questions: Sequence[Question]
    """Those that some row has a label for."""
    bad: Sequence[BadRow] = ()
    unlabelled: int = 0
    not_sampled: int = 0
    bad_labels: Sequence[BadRow] = ()
    """Rows that are used, though not for every question."""
    stopped_at_limit: bool = False
    """Whether the file has more rows than were read."""

    @property
    def total(self) -> int:
        return len(self.rows) + self.unlabelled + len(self.bad) + self.not_sampled

    @property
    def account(self) -> str:
        counts = {
            "used": len(self.rows),
            "not sampled": self.not_sampled,
            "unlabelled": self.unlabelled,
            "bad": len(self.bad),
        }
        parts = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        rows = "1 row" if self.total == 1 else f"{self.total:,} rows"
        return f"The first {rows}: {parts}" if self.stopped_at_limit else f"{rows}: {parts}"


@dataclass(frozen=True)
class Labelled:
    document: Document
    """The one that was given, or one made for the data."""
    table: Table
    examples: Examples


def load_examples(
    source: Source,
    document: Document | None,
    *,
    questions: Sequence[Question] | None = None,
    limit: int | None = None,
    sample: int | None = None,
) -> Labelled:
    """From a file, its flags and a document to labelled examples, for all its questions or just `questions`.

    With no document, each row's own questions are asked, or else a choice between the labels found.
    """
    if document is not None:
        questions = questions or document.checked_questions()
        table = open_table(source, document, questions)
        return Labelled(document, table, read_examples(table, questions, limit=limit, sample=sample))

    document, table = Document(), open_table(source, Document())
    if table.questions_column:
        table = table.remapped(source, document, first_of_each_id(table))
        return Labelled(document, table, read_examples(table, None, limit=limit, sample=sample))
    column = _column_to_ask_for(table)
    document, id = with_label_question(document, table.dataset, column)
    table = replace(table, label_columns={id: column})
    return Labelled(document, table, read_examples(table, document.questions, limit=limit, sample=sample))


def read_examples(
    table: Table, questions: Sequence[Question] | None, *, limit: int | None = None, sample: int | None = None
) -> Examples:
    """The first `limit` usable rows, or a seeded random `sample`. With no questions, each row's own."""
    if limit is not None and sample is not None:
        raise InputError("Give either --limit or --sample, not both.")
    if not table.label_columns and not table.saved.ids:
        raise _no_label_column(table, questions or ())
    reader, draw = _Reader(table, questions), random.Random(0)
    rows: list[Example] = []
    unread = table.dataset.read()
    for count, example in enumerate(reader.examples(unread), 1):
        if sample is None or count <= sample:
            rows.append(example)
        elif (place := draw.randrange(count)) < sample:  # each row so far stays with the same chance
            rows[place] = example
        if len(rows) > MAX_ROWS:
            path = table.dataset.path
            raise InputError(f"{path} is past the limit of {MAX_ROWS:,} rows; take fewer with --sample.")
        if len(rows) == limit:
            break
    reader.check_scales()
    if not rows:
        raise reader.nothing_usable()
    labelled = {id for example in rows for id in example.truth}
    return Examples(
        sorted(rows, key=lambda example: example.line),
        [question for question in questions or reader.kinds.values() if str(question.id) in labelled],
        reader.bad,
        reader.unlabelled,
        reader.usable - len(rows),
        reader.bad_labels,
        stopped_at_limit=next(unread, None) is not None,
    )


class _Reader:
    """Turns rows into examples, and keeps count of those that give none."""

    def __init__(self, table: Table, questions: Sequence[Question] | None) -> None:
        self._table, self._questions = table, questions
        self.usable = self.unlabelled = 0
        self.bad: list[BadRow] = []
        self.bad_labels: list[BadRow] = []
        self.kinds: dict[tuple[object, ...], Question] = {}
        """Of rows' own questions: the first with each id, type and set of options."""
        self._kinds_by_id: dict[str | int, int] = defaultdict(int)
        self._seen: dict[str | int, dict[str, int | None]] = defaultdict(dict)
        """The option of each label that a score has been given."""

    def examples(self, rows: Iterator[Row]) -> Iterator[Example]:
        for row in rows:
            example = self._example(row)
            if example is None:
                self.unlabelled += 1
            elif isinstance(example, BadRow):
                self.bad.append(example)
            else:
                self.usable += 1
                yield example
            if len(self.bad) > MAX_ROWS:
                path = self._table.dataset.path
                raise InputError(f"{path} is past the limit of {MAX_ROWS:,} bad rows, such as {self.bad[0]}.")

    def _example(self, row: Row) -> Example | BadRow | None:
        table = self._table
        if isinstance(state := table.state(row), BadRow):
            return state
        if isinstance(questions := self._questions or own_questions(table, row), BadRow):
            return questions
        given = [(question, label) for question in questions if (label := table.label(row, question))]
        for question, label in given:
            if question.type == "score" and label.origin == "data":
                self._seen[question.id][label.text.removesuffix(".0")] = label.option
        fitting = [(self._as_scored(each), label) for each, label in given if label.option is not None]
        if len(fitting) < len(given):
            bad = table.bad(row, _not_options(given))
            if not fitting:
                return bad
            self.bad_labels.append(bad)
        if not fitting:
            return None
        truth = {str(each.id): label.option for each, label in fitting if label.option is not None}
        origins = {str(each.id): label.origin for each, label in fitting}
        own = () if self._questions else tuple(each for each, _ in fitting)
        return Example(row.line, state, truth, origins, row, own)

    def _as_scored(self, question: Question) -> Question:
        """Rows may give one id to questions with different options, which are scored apart, as `id#2`."""
        if self._questions:
            return question
        kind = (question.id, question.type, *(option.label for option in question.options))
        if kind not in self.kinds:
            self._kinds_by_id[question.id] += 1
            number = self._kinds_by_id[question.id]
            self.kinds[kind] = replace(question, id=f"{question.id}#{number}") if number > 1 else question
        return replace(question, id=self.kinds[kind].id)

    def check_scales(self) -> None:
        """Labels that count from another number than the levels would nearly all fit, and be one off."""
        for question in self._questions or ():
            seen, top = self._seen[question.id], str(len(question.options))
            column = self._table.label_columns.get(str(question.id))
            if isinstance(question, ScoreQuestion) and question.is_numbered:
                if "0" in seen and top not in seen and seen["0"] is None:
                    raise InputError(
                        f"Column {column!r} seems to count from 0, but the levels of {question.id} are "
                        f"{question.options[0].description} to {question.options[-1].description}. "
                        "Write each label as its level."
                    )
            elif top in seen and "0" not in seen and seen[top] is None:
                raise InputError(
                    f"Column {column!r} seems to count from 1 to {top}, but the levels of {question.id} "
                    "count from 0. Subtract 1, or use the levels' texts as labels."
                )

    def nothing_usable(self) -> InputError:
        unlabelled = f" {self.unlabelled:,} are unlabelled." if self.unlabelled else ""
        bad = f" The first of {len(self.bad):,} bad rows is {self.bad[0]}." if self.bad else ""
        path = self._table.dataset.path
        return InputError(f"{path} has no row with a text and a usable label.{unlabelled}{bad}")


def _not_options(given: Sequence[tuple[Question, Label]]) -> str:
    return "; ".join(
        f"{label.text[:60]!r} is not an option of {question.id}"
        for question, label in given
        if label.option is None
    )


def _no_label_column(table: Table, questions: Sequence[Question]) -> LabelColumnUnclear:
    dataset, ids = table.dataset, [str(question.id) for question in questions]
    advice = "Name the label column with --label-column."
    if len(ids) > 1:
        advice = f"Name a column after each question ({', '.join(ids[:20])}), or give --label-column ID=NAME."
    free = [column for column in dataset.columns if column not in table.shape.columns]
    return LabelColumnUnclear(f"{dataset.path} has no plain label column. {dataset.listing}", advice, free)


def _column_to_ask_for(table: Table) -> str:
    dataset, named = table.dataset, table.source.label_column
    column = dataset.column(named) if named else None
    column = column or only_label_column(dataset, label_candidates(dataset, table.shape.columns))
    if table.saved.ids and not named:
        raise InputError(f"Give the questions that {table.saved.path} has labels for, with --questions.")
    if column is None:
        raise _no_label_column(table, ())
    return column


def with_label_question(document: Document, dataset: Dataset, column: str) -> tuple[Document, str]:
    """The document with a new choice question whose options are a column's labels, and that question's id."""
    labels: dict[str, str] = {}
    for row in dataset.read():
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
    name = "label" if dataset.is_headerless else fold(column) or "label"
    id = name.replace(" ", "_")
    while id in document.raw_questions:
        id += "_2"
    criteria = [labels[key] for key in sorted(labels)]
    question = {"type": "choice", "instructions": f"Which {name} fits best?", "criteria": criteria}
    return document.with_question(id, question), id


def case_examples(document: Document, limit: int | None = None, sample: int | None = None) -> Examples:
    """A case that no longer fits its question is an error: passing over it would hide a regression."""
    questions = {str(question.id): question for question in document.checked_questions()}
    rows = []
    for number, case in enumerate(document.cases[:limit], 1):
        truth = {}
        for id, answer in case.expect.items():
            index = document.expected_option(questions[id], answer) if id in questions else None
            if index is None:
                raise InputError(f"Case {number} expects {answer!r} for {id!r}, and there is no such answer.")
            truth[id] = index
        if truth:
            rows.append(Example(number, case.state, truth))
    if not rows:
        raise InputError(
            "The file has no cases. Pin some in the workbench, or run: eval DATA --questions FILE"
        )
    if sample is not None and sample < len(rows):
        rows = sorted(random.Random(0).sample(rows, sample), key=lambda example: example.line)
    labelled = {id for example in rows for id in example.truth}
    return Examples(rows, [question for id, question in questions.items() if id in labelled])
