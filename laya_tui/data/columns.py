"""Which columns make the state. A guess that is not plain is a question."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from laya_runtime.errors import InputError
from laya_runtime.questions import State
from laya_runtime.specification.data import Source
from laya_runtime.specification.syntax import TextError, load_json
from laya_tui.data.names import LABEL_NAMES, TEXT_NAMES, are_timestamps, is_prose, is_repetitive
from laya_tui.data.rows import Dataset, Row, fold
from laya_tui.data.unclear import TextColumnUnclear
from laya_tui.document.document import Document
from laya_tui.document.state import parse_state

_BOOKKEEPING = (
    *("id", "(column 1)"),  # pandas saves its index under no name
    *("annotator", "annotation id", "created at", "updated at", "lead time"),  # Label Studio's short exports
)
_TITLES = ("subject", "title", "summary", "headline")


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
    if dataset.state_columns:
        return FieldsShape({column: column for column in dataset.state_columns})
    if len(candidates) == 1:
        return TextShape(candidates[0])
    advice = "Name it with --text-column, or several with --state-columns."
    if dataset.header_line and not candidates:
        advice += " If the file has no header, give --no-header."
    likeliest = sorted(
        dataset.columns,
        key=lambda column: (column not in candidates, not is_prose(dataset.sample_texts(column))),
    )
    problem = f"It is not plain which column of {dataset.path} holds the text. {dataset.listing(likeliest)}"
    raise TextColumnUnclear(problem, advice, likeliest)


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
    free = [column for column in dataset.columns if column not in (*labels, *dataset.bookkeeping)]
    samples = {column: dataset.sample_texts(column) for column in free if fold(column) not in LABEL_NAMES}
    prose = [column for column, texts in samples.items() if is_prose(texts)]
    if dataset.is_headerless:
        return free if len(free) == 1 else prose
    named = [column for column in called(dataset, TEXT_NAMES) if column in samples]
    is_evals_row = bool(called(dataset, ["questions"]))
    if named and (fold(named[0]) == "text" or (fold(named[0]) == "state" and is_evals_row)):
        return named[:1]
    if named and not prose and not any(samples[column] for column in named):
        return named[:1]  # its rows are then reported as empty
    # An issue tracker's `state` is "open" or "waiting for a reply", and an address book's is "Ohio".
    varied = [column for column, texts in samples.items() if not is_repetitive(texts)]
    named = [column for column in named if fold(column) != "state" or column in varied]
    # Other prose may as well be the text, unless it is JSON, such as a chat's tools, or a body's title.
    rivals = [each for each in prose if each in varied and not samples[each][0].startswith(("{", "["))]
    if found := [column for column in named if column in (prose or varied)]:
        found = [column for column in found if column in varied] or found
        if fold(found[0]) not in ("description", "comment"):
            rivals = [column for column in rivals if fold(column) not in _TITLES]
        return list(dict.fromkeys([*rivals, *found]))
    left = [column for column in unaccounted(dataset, labels) if fold(column) not in LABEL_NAMES]
    return left if len(left) == 1 else rivals


def unaccounted(dataset: Dataset, used: Collection[str]) -> list[str]:
    """The columns that are not used, and are not ids, times or a tool's own records."""
    return [
        column
        for column in dataset.columns
        if column not in (*used, *dataset.bookkeeping)
        and fold(column) not in _BOOKKEEPING
        and not are_timestamps(dataset.sample_texts(column))
    ]


def called(dataset: Dataset, names: Sequence[str]) -> list[str]:
    """The columns with these names, in the order of the names."""
    typed = list(zip(dataset.columns, map(fold, dataset.names), strict=True))
    return [column for name in names for column, folded in typed if folded == name]
