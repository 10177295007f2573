"""Which column holds each question's labels. A guess that is not plain is a question."""

from collections.abc import Collection, Sequence

from laya_runtime.errors import InputError
from laya_runtime.kinds import NoulQuestion, Question
from laya_runtime.specification.data import Source
from laya_tui.data.columns import called, unaccounted
from laya_tui.data.json_rows import as_object
from laya_tui.data.label_cells import label_in
from laya_tui.data.names import LABEL_NAMES
from laya_tui.data.rows import Dataset, fold
from laya_tui.data.tags import Tags, tag_name, tags_in
from laya_tui.data.unclear import LabelColumnUnclear

_NAMES_OF_NESTED_LABELS = ("expected", "gold", "labels", "cats")
_ROWS_TO_FIND_A_LIST = 5_000
_ROWS_TO_FIND_A_LABEL = 100_000


def choose_label_columns(
    dataset: Dataset, source: Source, state_columns: Collection[str], questions: Sequence[Question]
) -> tuple[dict[str, str], frozenset[str]]:
    """By id, the column of each question that has one; and the ids of those whose cells are `Tags`."""
    columns = _plain_columns(dataset, source, state_columns, questions)
    nouls = {str(each.id): each for each in questions if isinstance(each, NoulQuestion)}
    taken = [column for id, column in columns.items() if id not in nouls and not _keys(dataset, column)]
    listed = list_columns(dataset, source, [*state_columns, *taken], list(nouls))
    for id in listed.keys() & columns.keys():
        if listed[id] != columns[id] and _share_of_options(dataset, columns[id], nouls[id]):
            del listed[id]  # another column already says true or false
    columns = {
        id: column for id, column in columns.items() if id not in nouls or column not in listed.values()
    }
    if not columns and not listed and source.label_column is not None and not source.label_pairs:
        ids = [str(question.id) for question in questions]
        raise InputError(
            f"There are {len(ids)} questions, and {source.label_column!r} is not the id of one. "
            f"Give it as ID={source.label_column}, with one of: {', '.join(ids[:20])}."
        )
    one_hot = [
        id
        for each in questions
        if (id := str(each.id)) in columns and id not in nouls and _flags_options(dataset, columns[id], each)
    ]
    return columns | listed, frozenset([*listed, *one_hot])


def list_columns(
    dataset: Dataset, source: Source, used: Collection[str], nouls: Sequence[str]
) -> dict[str, str]:
    """By id, the column of each noul that is true where that column lists it.

    A noul that is never listed may be about something else, so only `ID=NAME` makes it false on every row.
    """
    pairs = source.label_pairs
    paired = {id: dataset.find(pairs[id]) for id in nouls if id in pairs}
    free = [id for id in nouls if id not in pairs and dataset.find(id) in (None, *used)]
    if not (known := frozenset([*paired, *free])):
        return {}
    named = [*paired.values(), dataset.find(source.label_column)] if source.label_column else []
    candidates = named or [*label_candidates(dataset, used), *called(dataset, ["tags"])]
    shares = {each: _share_of_nouls(dataset, each, known) for each in candidates if each and each not in used}
    listed = {id: column for id, column in paired.items() if column and shares.get(column)}
    if any(shares.values()):
        likeliest = max(shares, key=shares.__getitem__)
        found = labels_listed(dataset, likeliest, known)
        listed |= {id: likeliest for id in free if tag_name(id) in found}
    return listed


def labels_listed(dataset: Dataset, column: str, known: frozenset[str]) -> dict[str, str]:
    """Those that a column's lists name, each by its `tag_name`."""
    every = _tags(dataset, column, known, _ROWS_TO_FIND_A_LABEL)
    return {name: label for tags in every for name, label in {**tags.ruled_out, **tags.applying}.items()}


def _share_of_nouls(dataset: Dataset, column: str, ids: frozenset[str]) -> float:
    """Of the labels that a column's cells name, the share that are these nouls."""
    if not all(tags_in(text) for text in dataset.sample_texts(column)):
        return 0.0
    every = _tags(dataset, column, ids, _ROWS_TO_FIND_A_LIST)
    names = {name for tags in every for name in (*tags.applying, *tags.ruled_out)}
    return len(names.intersection(map(tag_name, ids))) / max(len(names), 1)


def _tags(dataset: Dataset, column: str, known: frozenset[str], rows: int) -> list[Tags]:
    return [tags for text in dataset.different_texts(column, rows) if (tags := tags_in(text, known))]


def _keys(dataset: Dataset, column: str) -> set[str]:
    """The folded keys of the objects among a column's first cells."""
    objects = (as_object(text) or {} for text in dataset.sample_texts(column))
    return {fold(key) for each in objects if each.keys() != {"choices"} for key in each}


def _flags_options(dataset: Dataset, column: str, question: Question) -> bool:
    """Whether a column's objects have the question's options as their keys, as spaCy's `cats` do."""
    keys = _keys(dataset, column)
    return fold(str(question.id)) not in keys and not keys.isdisjoint(
        map(fold, [*question.names, *question.aliases])
    )


def _plain_columns(
    dataset: Dataset, source: Source, state_columns: Collection[str], questions: Sequence[Question]
) -> dict[str, str]:
    """A question has a column of its own, or shares one of objects."""
    ids = [str(question.id) for question in questions]
    by_id = {id: found for id in ids if (found := dataset.find(id)) and found not in state_columns}
    if source.label_pairs and not dataset.find(source.label_column or ""):
        # A pair for a question that is not asked this time is no error: a file remembers them all.
        paired = {id: name for id, name in source.label_pairs.items() if id in ids}
        return by_id | {id: dataset.column(name) for id, name in paired.items()}
    if source.label_column is not None:
        column = dataset.column(source.label_column)
        return dict.fromkeys(_owners(dataset, column, questions), column)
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
    return LabelColumnUnclear(f"{dataset.path} has no plain label column. {dataset.listing()}", advice, free)


def label_candidates(dataset: Dataset, state_columns: Collection[str]) -> list[str]:
    """The columns with a usual name for labels, or else the only one that is left."""
    named = [column for column in called(dataset, LABEL_NAMES) if column not in state_columns]
    left = unaccounted(dataset, state_columns)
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
    is_unseen = fold(column) in _NAMES_OF_NESTED_LABELS and not dataset.sample_texts(column)
    if is_unseen or _keys(dataset, column).intersection(map(fold, ids)):
        return ids
    if named := [id for id in ids if fold(column) in (fold(id), fold(f"{id}.answer"))]:
        return named[:1]
    choices = [question for question in questions if question.type == "choice"]
    fitting = [str(each.id) for each in choices if _share_of_options(dataset, column, each) > 0.5]
    return fitting if len(fitting) == 1 else []


def _may_hold_labels(dataset: Dataset, column: str, questions: Sequence[Question]) -> bool:
    """A `category` that is never an option is about something else."""
    if fold(column) in ("label", *_NAMES_OF_NESTED_LABELS) or not dataset.sample_texts(column):
        return True
    holds_objects = any(as_object(row.get(column)) for row in dataset.sample)
    return holds_objects or any(_share_of_options(dataset, column, question) for question in questions)


def _share_of_options(dataset: Dataset, column: str, question: Question) -> float:
    """Of a column's first values, the share that are options of the question."""
    labels = (label_in(text, str(question.id), is_tagged=True)[0] for text in dataset.sample_texts(column))
    texts = list(filter(None, labels))
    options = {text for text in set(texts) if question.index_of(text) is not None}
    return sum(text in options for text in texts) / len(texts) if texts else 0.0
