"""Write a copy of a table, with a model's answers, as CSV or JSON Lines."""

import csv
import os
import re
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

from laya_runtime.answer import state_cut
from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.routing.dispatch import Outcome
from laya_runtime.specification.settings import Settings
from laya_tui.data.labels_file import labels_path
from laya_tui.data.rows import BadRow, Dataset, Row
from laya_tui.data.suffixes import JSON_LINES_SUFFIXES
from laya_tui.files import replacing
from laya_tui.terminal.text import dump_json, printable

WriteAnswers = Callable[[Row, Outcome | BadRow], None]

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?")
_HARMLESS = "\n\t\u061c\u200e\u200f"  # right-to-left text needs its direction marks


def answers_writer(
    file: IO[str],
    output: Path | None,
    dataset: Dataset,
    questions: Sequence[Question],
    settings: Settings,
) -> WriteAnswers:
    """In the format that the name of `output` asks for. A bad row has an error in place of answers."""
    if not (delimiter := delimiter_of(output)):
        return lambda row, outcome: write_json(file, _json_record(row, outcome))

    escalating = {*settings.thresholds, *settings.fitted_on}
    learned = settings.learned.questions if settings.learned else {}
    added = []
    for question in questions:
        fields = ["answer", "confidence"]
        fields += ["score"] if question.type == "score" else []
        fields += ["escalate"] if question.id in escalating or question.id in learned else []
        fields += ["source", "unfamiliar"] if question.id in learned else []
        added += [f"{question.id}.{field}" for field in fields]
    added += ["laya.line", "laya.model", "laya.cut", "laya.error"]
    kept = [column for column in dataset.columns if column not in added]
    write_cells = cells_writer(file, delimiter, [*kept, *added])
    return lambda row, outcome: write_cells(
        [*cells_of(row, kept), *map(_answer_cells(row, outcome).get, added)]
    )


def _json_record(row: Row, outcome: Outcome | BadRow) -> dict[str, Any]:
    found = {"error": outcome.reason} if isinstance(outcome, BadRow) else outcome.as_json()
    return {"version": 1, "line": row.line, "input": row.cells or None} | found


def _answer_cells(row: Row, outcome: Outcome | BadRow) -> dict[str, Any]:
    if isinstance(outcome, BadRow):
        return {"laya.line": row.line, "laya.error": outcome.reason}
    cut = state_cut(outcome.all_answers)
    cells: dict[str, Any] = {"laya.line": row.line, "laya.model": outcome.model, "laya.cut": cut}
    for answer in outcome.answers:
        cells |= {
            f"{answer.id}.answer": answer.question.answer_label(answer.winner),
            f"{answer.id}.confidence": round(answer.top, 4),
            f"{answer.id}.score": round(answer.level, 4),
            f"{answer.id}.escalate": answer.escalate,
            f"{answer.id}.source": answer.learning and answer.learning.source,
            f"{answer.id}.unfamiliar": answer.is_unfamiliar,
        }
    for answer in outcome.without_probabilities:
        cells[f"{answer.id}.escalate"] = answer.escalate
        if answer.refusal:
            cells["laya.error"] = f"no answer to {answer.id}: {answer.refusal}"
        else:
            cells[f"{answer.id}.answer"] = answer.question.answer_label(answer.winner)
            cells[f"{answer.id}.score"] = answer.as_json().get("score")
    return cells


def delimiter_of(output: Path | None) -> str | None:
    return _DELIMITERS.get(output.suffix.lower()) if output else None


def write_json(file: IO[str], record: Mapping[str, Any]) -> None:
    file.write(dump_json(record, None) + "\n")


def cells_writer(file: IO[str], delimiter: str, header: Sequence[str]) -> Callable[[Iterable[object]], None]:
    writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL, lineterminator="\n")

    def write_cells(cells: Iterable[object]) -> None:
        writer.writerow(map(_inert, cells))

    write_cells(header)
    return write_cells


def cells_of(row: Row, columns: Sequence[str]) -> list[Any]:
    cells = row.cells
    return [cells[column] if column in cells else row.get(column) for column in columns]


def _inert(value: object) -> str:
    """A cell that no spreadsheet runs and no terminal obeys."""
    if value is None:
        return ""
    lines = (value if isinstance(value, str) else dump_json(value, None)).split("\r\n")
    text = "\r\n".join([printable(line, _HARMLESS) for line in lines])
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


@contextmanager
def destination(
    path: Path | None, source: Path, on_partial: Callable[[Path], None] | None = None
) -> Iterator[IO[str]]:
    """A file takes its name only when it is whole. None is standard output.

    With `on_partial`, the rows of a run that stops are kept beside it, and that is told their path.
    """
    if path is None or str(path) == "-":
        yield sys.stdout
        return
    scratch = None
    try:
        if path.exists() and path.samefile(source):
            raise InputError(f"The output would replace the input, {source}. Give it another name.")
        if path.resolve() == labels_path(source).resolve():
            raise InputError(f"The output would replace the saved labels of {source}. Give it another name.")
        if path.exists() and not path.is_file():  # a device or a pipe
            with path.open("w", encoding="utf-8", newline="") as file:
                yield file
            return
        if path.suffix.lower() not in (*_DELIMITERS, *JSON_LINES_SUFFIXES):
            raise InputError(f"Cannot tell the format of {path}. End its name in .jsonl, .csv or .tsv.")
        target = path.resolve()
        scratch = target.with_name(f"{target.stem}.partial-{secrets.token_hex(2)}{target.suffix}")
        with replacing(target, scratch) as file:
            yield file
    except OSError as error:
        if error.errno is None or isinstance(error, BrokenPipeError):  # not about the output file
            raise
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if scratch and os.path.isfile(scratch):  # noqa: PTH113 - never raises
            if on_partial and _has_rows(scratch):
                on_partial(scratch)
            else:
                scratch.unlink()


def _has_rows(partial: Path) -> bool:
    with partial.open("rb") as file:
        return len(list(islice(file, 2))) > 1
