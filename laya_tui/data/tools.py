"""The exports of labelling tools, whose labels are not in a plain column."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from laya_tui.data.json_rows import as_object
from laya_tui.data.rows import Dataset, Row, cell_text, check_width
from laya_tui.data.tags import as_list
from laya_tui.data.textfile import TextFile

FASTTEXT_LABEL = re.compile(r"(?:^|[\s,;]|(?<=\"))__label__([^\s,;\"]+)")
_PRODIGY_ANSWERS = {"accept": True, "reject": False, "ignore": None}


def with_tool_labels(dataset: Dataset) -> Dataset:
    """The data set itself, unless it is Prodigy's or Label Studio's."""
    columns = set(dataset.columns)
    if "answer" in columns and columns & {"label", "accept"}:
        answers = set(dataset.sample_texts("answer"))
        if answers and answers <= _PRODIGY_ANSWERS.keys():
            return _prodigy(dataset)
    if "data" in columns and any(_annotations(row) is not None for row in dataset.sample):
        return _label_studio(dataset)
    return dataset


# fastText


def read_fasttext(file: TextFile) -> Dataset:
    names = ("text", "label")

    def read() -> Iterator[Row]:
        with closing(file.lines()) as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    text = FASTTEXT_LABEL.sub("", line).strip().strip(",;").strip()
                    labels = _plain(FASTTEXT_LABEL.findall(line)) or None
                    yield Row(number, names, (text, labels), file.undecoded(line))

    return Dataset(file.path, names, f"fastText, {file.encoding}", read)


# Prodigy


def _prodigy(dataset: Dataset) -> Dataset:
    """`label` comes to hold what the annotator said about it, which is in `answer`."""

    def read() -> Iterator[Row]:
        for row in dataset.read():
            is_judged = row.text("answer") in _PRODIGY_ANSWERS
            yield row.with_cells({"label": _prodigy_label(row)}) if is_judged else row

    names = dataset.names if "label" in dataset.columns else (*dataset.names, "label")
    return replace(dataset, names=names, description=f"Prodigy, {dataset.description}", read=read)


def _prodigy_label(row: Row) -> Any:
    label, verdict = row.get("label"), _PRODIGY_ANSWERS[row.text("answer")]
    if as_object(label) is not None or as_list(label) is not None:  # as in our own export
        return label
    if (chosen := as_list(row.get("accept"))) is None:
        return {cell_text(label): verdict} if cell_text(label) else None
    options = [each for each in as_list(row.get("options")) or () if isinstance(each, dict)]
    numbered = {
        str(each["id"]): each.get("text", each["id"]) for each in options if type(each.get("id")) is int
    }
    labels = [cell_text(numbered.get(str(each), each)) for each in chosen]
    return labels if verdict else dict.fromkeys(labels, verdict)


# Label Studio


def _label_studio(dataset: Dataset) -> Dataset:
    """Each field of `data` becomes a column, and so does each control that judges a whole text."""
    fields: dict[str, None] = {}
    controls: dict[str, None] = {}
    for row in dataset.read():
        fields |= dict.fromkeys(_task_data(row))
        for annotation in _annotations(row) or ():
            controls |= dict.fromkeys(_answers(annotation))
        check_width(dataset.path, len(fields) + len(controls))
    # A field that has a control's name was imported with the task, so the annotation stands in its place.
    added = [name for name in fields | controls if name not in dataset.columns]

    def read() -> Iterator[Row]:
        for row in dataset.read():
            cells = _task_data(row) | {name: _agreed(_annotations(row) or (), name) for name in controls}
            yield row.with_cells({name: cells.get(name) for name in added})

    return replace(
        dataset,
        names=(*dataset.names, *added),
        description=f"Label Studio, {dataset.description}",
        read=read,
        bookkeeping=tuple(name for name in dataset.columns if name not in fields | controls),
    )


def _task_data(row: Row) -> dict[str, Any]:
    return as_object(row.get("data")) or {}


def _annotations(row: Row) -> list[dict[str, Any]] | None:
    """Those that were not skipped. None if the row is not a task. Old versions call them completions."""
    found = as_list(row.get("annotations" if "annotations" in row.names else "completions"))
    if found is None or not _task_data(row):
        return None
    return [
        each
        for each in found
        if isinstance(each, dict) and isinstance(each.get("result"), list) and not each.get("was_cancelled")
    ]


def _answers(annotation: dict[str, Any]) -> dict[str, tuple[str, ...]]:
    """By the name of its control. A result with a `start` is about a span of the text."""
    answers = {}
    for result in annotation["result"]:
        value = result.get("value") if isinstance(result, dict) else None
        if not isinstance(value, dict) or "start" in value:
            continue
        for kind in value.keys() & {"choices", "taxonomy", "rating", "number"}:
            given = value[kind] if isinstance(value[kind], list) else [value[kind]]
            leaves = (each[-1] if isinstance(each, list) and each else each for each in given)
            answers[str(result.get("from_name"))] = tuple(sorted(map(cell_text, leaves)))
    return answers


def _agreed(annotations: Sequence[dict[str, Any]], control: str) -> str | list[str] | None:
    """The ground truth, or else what most annotators said. A tie is no label."""
    trusted = [each for each in annotations if each.get("ground_truth")] or annotations
    votes = Counter(_answers(each).get(control, ()) for each in trusted).most_common(2)
    if not votes or (len(votes) > 1 and votes[0][1] == votes[1][1]):
        return None
    return _plain(votes[0][0])


def _plain(labels: Sequence[str]) -> str | list[str]:
    return labels[0] if len(labels) == 1 else list(labels)
