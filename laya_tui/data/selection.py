"""Take the labelled rows out of a sheet, to be scored or tuned on, and account for all the others."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_tui.data.label_columns import no_label_column
from laya_tui.data.labels import Labels, label_of, labels_of, not_an_option
from laya_tui.data.own_questions import own_questions
from laya_tui.data.rows import BadRow, Row
from laya_tui.data.sheet import Sheet, sheet_of_cases
from laya_tui.document.document import Document

MAX_ROWS = 100_000


@dataclass
class Account:
    """Each row that was read is used, not sampled, unlabelled or bad."""

    used: int = 0
    not_sampled: int = 0
    unlabelled: int = 0
    bad: list[BadRow] = field(default_factory=list)
    bad_labels: list[BadRow] = field(default_factory=list)
    """These rows are used, though one of their labels is not an option."""
    stopped_at_limit: bool = False
    """Whether the file has more rows than were read."""

    @property
    def total(self) -> int:
        return self.used + self.not_sampled + self.unlabelled + len(self.bad)

    def __str__(self) -> str:
        counts = {
            "used": self.used,
            "not sampled": self.not_sampled,
            "unlabelled": self.unlabelled,
            "bad": len(self.bad),
        }
        parts = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        rows = "1 row" if self.total == 1 else f"{self.total:,} rows"
        return f"The first {rows}: {parts}" if self.stopped_at_limit else f"{rows}: {parts}"


@dataclass(frozen=True)
class Selection:
    sheet: Sheet
    """It has the rows that are used, and the bad rows that have a label."""
    labels: Mapping[str, Labels]
    """For each question that has any, by its id."""
    account: Account


def select_labelled(
    sheet: Sheet,
    questions: Sequence[Question],
    *,
    limit: int | None = None,
    sample: int | None = None,
    pause: Callable[[], None] = lambda: None,
) -> Selection:
    """The first `limit` usable rows, or a seeded random `sample` of them, or else all."""
    path = sheet.dataset.path
    if limit is not None and sample is not None:
        raise InputError("Give either --limit or --sample, not both.")
    if not sheet.label_columns and not sheet.saved.ids:
        raise no_label_column(sheet.dataset, sheet.shape.columns, questions)
    account, draw, unread = Account(), random.Random(0), iter(sheet.rows)
    used: list[Row] = []
    unusable: list[Row] = []
    for count, row in enumerate(_usable(sheet, unread, questions, account, unusable, pause), 1):
        if sample is None or count <= sample:
            used.append(row)
        elif (place := draw.randrange(count)) < sample:  # each row so far stays with the same chance
            used[place] = row
        account.used, account.not_sampled = len(used), count - len(used)
        if len(used) > MAX_ROWS:
            raise InputError(f"{path} is past the limit of {MAX_ROWS:,} rows; take fewer with --sample.")
        if len(used) == limit:
            account.stopped_at_limit = next(unread, None) is not None
            break

    # A sample keeps the same share of the rows that cannot be used, so that a gate weighs them rightly.
    stride = math.ceil(1 + account.not_sampled / max(account.used, 1))
    part = sheet.only(sorted(used + unusable[::stride], key=lambda row: row.line))
    part = replace(part, omits_unlabelled=bool(account.unlabelled or account.stopped_at_limit))
    every = _labels_by_kind(part) if sheet.asks_own_questions else _labels_by_id(part, questions)
    if problem := next((each.problem for each in every.values() if each.problem), None):
        raise problem
    if not used:
        unlabelled = f" {account.unlabelled:,} are unlabelled." if account.unlabelled else ""
        bad = f" The first of {len(account.bad):,} bad rows is {account.bad[0]}." if account.bad else ""
        raise InputError(f"{path} has no row with a text and a usable label.{unlabelled}{bad}")
    return Selection(part, {id: each for id, each in every.items() if each.has_label.any()}, account)


def select_cases(document: Document, limit: int | None = None, sample: int | None = None) -> Selection:
    """A case that no longer fits its question is an error, as passing over it would hide a regression."""
    questions = {str(question.id): question for question in document.checked_questions()}
    for number, case in enumerate(document.cases, 1):
        for id, answer in case.expect.items():
            if id not in questions or document.expected_option(questions[id], answer) is None:
                raise InputError(f"Case {number} expects {answer!r} for {id!r}, and there is no such answer.")
    if not any(case.expect for case in document.cases):
        raise InputError(
            "The file has no cases. Pin some in the workbench, or run: eval DATA --questions FILE"
        )
    sheet = sheet_of_cases(document.cases, document)
    return select_labelled(sheet, list(questions.values()), limit=limit, sample=sample)


def _usable(
    sheet: Sheet,
    rows: Iterator[Row],
    questions: Sequence[Question],
    account: Account,
    unusable: list[Row],
    pause: Callable[[], None],
) -> Iterator[Row]:
    """The rows with a state and a label that is an option. Bad rows with a label are added to `unusable`."""
    for row in rows:
        pause()
        asked = own_questions(sheet, row) if sheet.asks_own_questions else questions
        listed = () if isinstance(asked, BadRow) else asked
        given = [
            (label, each) for label, each in zip(labels_of(sheet, row, listed), listed, strict=True) if label
        ]
        misfits = [not_an_option(label, each) for label, each in given if label.option_of(each) is None]
        bad = next((each for each in (sheet.state(row), asked) if isinstance(each, BadRow)), None)
        if bad or (given and len(misfits) == len(given)):
            account.bad.append(bad or sheet.bad(row, "; ".join(misfits)))
            if given:
                unusable.append(row)
        elif given:
            if misfits:
                account.bad_labels.append(sheet.bad(row, "; ".join(misfits)))
            yield row
        else:
            account.unlabelled += 1
        if len(account.bad) > MAX_ROWS:
            path, first = sheet.dataset.path, account.bad[0]
            raise InputError(f"{path} is past the limit of {MAX_ROWS:,} bad rows, such as {first}.")


def _labels_by_id(sheet: Sheet, questions: Sequence[Question]) -> dict[str, Labels]:
    return {str(labels.question.id): labels for labels in Labels.read_each(sheet, questions)}


def _labels_by_kind(sheet: Sheet) -> dict[str, Labels]:
    """Rows may give one id to questions with different options. Each has a sheet of its own, as `id#2`."""
    first: dict[tuple[str | int, ...], Question] = {}
    rows: dict[tuple[str | int, ...], list[Row]] = defaultdict(list)
    for row in sheet.rows:
        asked = own_questions(sheet, row)
        for question in () if isinstance(asked, BadRow) else asked:
            if label_of(sheet, row, question):
                kind = (question.id, question.type, *question.names)
                first.setdefault(kind, question)
                rows[kind].append(row)
    labels: dict[str, Labels] = {}
    seen: Counter[str | int] = Counter()
    for kind, question in first.items():
        seen[question.id] += 1
        name = f"{question.id}#{seen[question.id]}" if seen[question.id] > 1 else str(question.id)
        labels[name] = Labels.read(sheet.only(rows[kind]), question)
    return labels
