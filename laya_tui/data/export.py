"""Write a copy of a table with people's labels merged in."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.specification.data import Source
from laya_tui.data.json_rows import as_object
from laya_tui.data.label_columns import choose_label_columns, list_columns
from laya_tui.data.labels import origin_column
from laya_tui.data.labels_file import SavedLabels
from laya_tui.data.rows import BAD_COLUMN, BadRow, Dataset
from laya_tui.data.tags import as_list, tags_in, with_tag
from laya_tui.data.write import cells_of, cells_writer, delimiter_of, destination, write_json

_TRUTHS = {"false": False, "true": True}


def export_columns(
    dataset: Dataset, saved: SavedLabels, source: Source, questions: Sequence[Question]
) -> tuple[dict[str, str], frozenset[str]]:
    """As `choose_label_columns`. With no questions, only a flag, an id or a list can name a column."""
    if questions:
        return choose_label_columns(dataset, source, saved.state_columns, questions)
    given = [pair for by_id in saved.by_row.values() for pair in by_id.items()]
    others = {id for id, each in given if each.label not in (None, *_TRUTHS)}
    listed = list_columns(dataset, source, saved.state_columns, [id for id in saved.ids if id not in others])
    if source.label_column is None or source.label_pairs:
        named = {id: dataset.find(id) for id in saved.ids}
        named |= {id: dataset.column(name) for id, name in source.label_pairs.items()}
        columns = {id: column for id, column in named.items() if column and column not in saved.state_columns}
        return columns | listed, frozenset(listed)
    if listed:
        return listed, frozenset(listed)
    if len(saved.ids) > 1:
        raise InputError(f"{saved.name} has labels for several questions, so give --label-column ID=NAME.")
    return dict.fromkeys(saved.ids, dataset.column(source.label_column)), frozenset()


def export_labels(
    dataset: Dataset,
    saved: SavedLabels,
    label_columns: Mapping[str, str],
    tagged_ids: frozenset[str],
    output: Path,
) -> tuple[int, list[BadRow]]:
    """Write every row, with the saved labels merged in. Return how many rows have one, and the bad rows.

    A label goes to its question's column in `label_columns`, or else to one named after the question.
    """
    if not saved.ids:
        raise InputError(f"{dataset.path} has no saved labels: there are none in {saved.name}.")
    bad = [BadRow(row.line, row.problem, dataset.unit) for row in dataset.read() if row.problem]
    places = {id: label_columns.get(id) or _free_name(dataset, id) for id in saved.ids}
    added = [*places.values(), *map(origin_column, places), *([BAD_COLUMN] if bad else [])]
    columns = list(dict.fromkeys([*dataset.columns, *added]))
    shared = {column for column in places.values() if _holds_objects(dataset, column)}
    labelled = 0
    with destination(output, dataset.path) as file:
        delimiter = delimiter_of(output)
        write_cells = cells_writer(file, delimiter, columns) if delimiter else None
        for row in dataset.read():
            if row.problem and not row.text(BAD_COLUMN):
                row = row.with_cells({BAD_COLUMN: row.problem})
            labels = saved.of(row)
            for id, each in labels.items():
                cell, label = row.get(places[id]), each.label or ""
                if id in tagged_ids:
                    cell = _with_tag(cell, id, label, tagged_ids)
                elif places[id] in shared:
                    cell = (as_object(cell) or {}) | {id: label}
                else:
                    cell = label if as_list(cell) is None else [label]
                row = row.with_cells({places[id]: cell, origin_column(id): each.origin})
            labelled += bool(labels)
            if write_cells:
                write_cells(cells_of(row, columns))
            else:
                write_json(file, row.cells)
    return labelled, bad


def _with_tag(cell: Any, id: str, label: str, tagged_ids: frozenset[str]) -> Any:
    """A noul changes only its own tag. A choice's option takes the place of those that applied."""
    if label in _TRUTHS:
        return with_tag(cell, id, _TRUTHS[label], tagged_ids)
    for other in tags.applying.values() if (tags := tags_in(cell, tagged_ids)) else ():
        cell = with_tag(cell, other, False, tagged_ids)
    return with_tag(cell, label, True, tagged_ids)


def _free_name(dataset: Dataset, id: str) -> str:
    """A column of that name that is not the question's label column holds something else."""
    return f"{id}.label" if dataset.find(id) else id


def _holds_objects(dataset: Dataset, column: str) -> bool:
    return any(as_object(text) and as_list(text) is None for text in dataset.sample_texts(column))
