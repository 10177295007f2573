"""Which columns make the state, and which hold the labels. A guess that is not plain is a question."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.questions import State
from laya_runtime.specification.data import Source
from laya_runtime.specification.syntax import TextError, load_json
from laya_tui.data.json_rows import as_object
from laya_tui.data.names import LABEL_NAMES, TEXT_NAMES, is_prose, is_repetitive
from laya_tui.data.rows import Dataset, Row, fold
from laya_tui.data.unclear import LabelColumnUnclear, TextColumnUnclear
from laya_tui.document.document import Document
from laya_tui.document.state import parse_state

_NAMES_OF_NESTED_LABELS = ("expected", "gold", "labels")
_BOOKKEEPING = ("id", "(column 1)")  # pandas saves its index under no name


@dataclass(frozen=True)
class TextShape:
    """One column is the whole state."""

    column: str
    as_is: bool = False
    """Whether text stays text, even where it looks like JSON."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def description(self) -> str:
        return f"text in {self.column!r}"

    def state(self, row: Row) -> State:
        """As with `--state`, text that is a JSON object or list is read as one."""
        value = row.get(self.column)
        if isinstance(value, dict | list):
            return value
        with suppress(TextError):
            return row.text(self.column) if self.as_is else parse_state(row.text(self.column))
        return row.text(self.column)


@dataclass(frozen=True)
class FieldsShape:
    """The state is an object, with a field for each of some columns."""

    fields: Mapping[str, str]
    """The column of each field."""
    model_state: Mapping[str, Any] = field(default_factory=dict)
    """The workbench file's own state. Where a field of it is not text, a cell is read as JSON."""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.fields.values())

    @property
    def entries(self) -> tuple[str, ...]:
        """As `--state-columns` takes them."""
        return tuple(
            name if fold(name) == fold(column) else f"{name}={column}" for name, column in self.fields.items()
        )

    @property
    def description(self) -> str:
        missing = [name for name in self.model_state if name not in self.fields]
        lacking = f" (without {', '.join(missing)})" if missing else ""
        return f"state {{{', '.join(self.entries)}}}{lacking}"

    def state(self, row: Row) -> State:
        """A row with nothing in any of the columns gives an empty state."""
        if not any(map(row.text, self.columns)):
            return {}
        return {name: self._value(name, row.get(column)) for name, column in self.fields.items()}

    def _value(self, name: str, value: Any) -> Any:
        if isinstance(value, str) and not isinstance(self.model_state.get(name), str | None):
            with suppress(TextError):
                return load_json(value.lower() if value in ("TRUE", "FALSE", "True", "False") else value)
        return "" if value is None else value


Shape = TextShape | FieldsShape


def state_fields(document: Document) -> Mapping[str, Any]:
    """Those of the document's own state, if it has any."""
    with suppress(TextError):
        if isinstance(document.state, dict):
            return document.state
    return {}


def choose_shape(dataset: Dataset, source: Source, document: Document) -> Shape:
    """By the flags, else as the document remembers, else like the document's state, else by a guess."""
    if source.text_column is not None and source.state_columns:
        raise InputError("Give either --text-column or --state-columns, not both.")
    own_fields = state_fields(document)
    if shape := _stated_shape(dataset, source, own_fields):
        return shape
    with suppress(InputError):  # the document may remember another file, with other columns
        if document.data and (shape := _stated_shape(dataset, document.data, own_fields)):
            return shape

    labels = _surely_labels(dataset, source, document.ids)
    matched = {name: column for name in own_fields if (column := dataset.find(name)) and column not in labels}
    if matched and len(matched) == len(own_fields):
        return FieldsShape(matched, own_fields)
    candidates = _text_candidates(dataset, labels)
    if matched and candidates and set(candidates) <= set(matched.values()):
        return FieldsShape(matched, own_fields)
    if len(candidates) == 1:
        return TextShape(candidates[0])
    advice = "Name it with --text-column, or several with --state-columns."
    if dataset.header_line and not candidates:
        advice += " If the file has no header, give --no-header."
    others = [column for column in dataset.columns if column not in candidates]
    problem = f"It is not plain which column of {dataset.path} holds the text. {dataset.listing}"
    raise TextColumnUnclear(problem, advice, [*candidates, *others])


def _stated_shape(dataset: Dataset, source: Source, own_fields: Mapping[str, Any]) -> Shape | None:
    if source.text_column is not None:
        return TextShape(dataset.column(source.text_column))
    fields = {name: dataset.column(column) for name, column in source.state_fields.items()}
    return FieldsShape(fields, own_fields) if fields else None


def _surely_labels(dataset: Dataset, source: Source, ids: Sequence[str]) -> set[str]:
    named = {column for id in ids if (column := dataset.find(id))}
    labels = {column for column in named if not is_prose(dataset.sample_texts(column))}
    stated = [source.label_column or "", *source.label_pairs.values()]
    return labels | {column for name in stated if name and (column := dataset.find(name))}


def _text_candidates(dataset: Dataset, labels: Collection[str]) -> list[str]:
    """The columns that may be the text. There is one where that is plain."""
    free = [column for column in dataset.columns if column not in labels]
    samples = {column: dataset.sample_texts(column) for column in free if fold(column) not in LABEL_NAMES}
    prose = [column for column, texts in samples.items() if is_prose(texts)]
    if dataset.is_headerless:
        return free if len(free) == 1 else prose
    named = [column for column in _called(dataset, TEXT_NAMES) if column in free]
    is_evals_row = bool(_called(dataset, ["questions"]))
    if named and (fold(named[0]) == "text" or (fold(named[0]) == "state" and is_evals_row)):
        return named[:1]
    if named and not prose and not any(samples[column] for column in named):
        return named[:1]  # its rows are then reported as empty
    # An issue tracker's `state` is "open" or "waiting for a reply", and an address book's is "Ohio".
    varied = [column for column, texts in samples.items() if not is_repetitive(texts)]
    named = [column for column in named if fold(column) != "state" or column in varied]
    if found := [column for column in named if column in (prose or varied)]:
        return [column for column in found if column in varied] or found
    left = [column for column in free if fold(column) not in (*_BOOKKEEPING, *LABEL_NAMES)]
    return left if len(left) == 1 else []


def choose_label_columns(
    dataset: Dataset, source: Source, state_columns: Collection[str], questions: Sequence[Question]
) -> dict[str, str]:
    """By id, the column of each question that has one. Questions may share a column of objects."""
    ids = [str(question.id) for question in questions]
    by_id = {id: found for id in ids if (found := dataset.find(id)) and found not in state_columns}
    if source.label_pairs and not dataset.find(source.label_column or ""):
        # A pair for a question that is not asked this time is no error: a file remembers them all.
        paired = {id: name for id, name in source.label_pairs.items() if id in ids}
        return by_id | {id: dataset.column(name) for id, name in paired.items()}
    if source.label_column is not None:
        column = dataset.column(source.label_column)
        if not (owners := _owners(dataset, column, questions)):
            raise InputError(
                f"There are {len(ids)} questions, and {source.label_column!r} is not the id of one. "
                f"Give it as ID={source.label_column}, with one of: {', '.join(ids[:20])}."
            )
        return dict.fromkeys(owners, column)
    if by_id:
        return by_id
    candidates = label_candidates(dataset, state_columns)
    fitting = {
        column: owners
        for column in candidates
        if (owners := _owners(dataset, column, questions)) and _may_hold_labels(dataset, column, questions)
    }
    only = only_label_column(dataset, list(fitting))
    return dict.fromkeys(fitting[only], only) if only else {}


def no_label_column(
    dataset: Dataset, state_columns: Collection[str], questions: Sequence[Question]
) -> LabelColumnUnclear:
    ids = [str(question.id) for question in questions]
    advice = "Name the label column with --label-column."
    if len(ids) > 1:
        advice = f"Name a column after each question ({', '.join(ids[:20])}), or give --label-column ID=NAME."
    free = [column for column in dataset.columns if column not in state_columns]
    return LabelColumnUnclear(f"{dataset.path} has no plain label column. {dataset.listing}", advice, free)


def label_candidates(dataset: Dataset, state_columns: Collection[str]) -> list[str]:
    """The columns with a usual name for labels, or else the only one that is left."""
    free = [column for column in dataset.columns if column not in state_columns]
    named = [column for column in _called(dataset, LABEL_NAMES) if column in free]
    left = [column for column in free if fold(column) not in _BOOKKEEPING]
    return named or (left if len(left) == 1 else [])


def only_label_column(dataset: Dataset, candidates: Sequence[str]) -> str | None:
    """The candidates are likeliest first. One called `label` or `expected` needs no second look."""
    if len(candidates) > 1 and fold(candidates[0]) not in ("label", *_NAMES_OF_NESTED_LABELS):
        problem = f"In {dataset.path}, any of {', '.join(map(repr, candidates))} may hold the labels."
        raise LabelColumnUnclear(problem, "Name the label column with --label-column.", candidates)
    return next(iter(candidates), None)


def _owners(dataset: Dataset, column: str, questions: Sequence[Question]) -> list[str]:
    """The ids of the questions whose labels a column would hold."""
    ids = [str(question.id) for question in questions]
    if len(ids) == 1:
        return ids
    keys = {fold(key) for row in dataset.sample for key in as_object(row.get(column)) or ()}
    is_unseen = fold(column) in _NAMES_OF_NESTED_LABELS and not dataset.sample_texts(column)
    if is_unseen or keys.intersection(map(fold, ids)):
        return ids
    if named := [id for id in ids if fold(column) in (fold(id), fold(f"{id}.answer"))]:
        return named[:1]
    choices = [question for question in questions if question.type == "choice"]
    fitting = [str(each.id) for each in choices if share_of_options(dataset, column, each) > 0.5]
    return fitting if len(fitting) == 1 else []


def _may_hold_labels(dataset: Dataset, column: str, questions: Sequence[Question]) -> bool:
    """A `category` that is never an option is about something else."""
    if fold(column) in ("label", *_NAMES_OF_NESTED_LABELS) or not dataset.sample_texts(column):
        return True
    holds_objects = any(as_object(row.get(column)) for row in dataset.sample)
    return holds_objects or any(share_of_options(dataset, column, question) for question in questions)


def share_of_options(dataset: Dataset, column: str, question: Question) -> float:
    """Of a column's first values, the share that are options of the question."""
    texts = dataset.sample_texts(column)
    options = {text for text in set(texts) if question.index_of(text) is not None}
    return sum(text in options for text in texts) / len(texts) if texts else 0.0


def _called(dataset: Dataset, names: Sequence[str]) -> list[str]:
    """The columns with these names, in the order of the names."""
    typed = list(zip(dataset.columns, map(fold, dataset.names), strict=True))
    return [column for name in names for column, folded in typed if folded == name]
