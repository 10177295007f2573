"""`laya-tui eval`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from laya_runtime.errors import InputError
from laya_tui.answering.models import Models
from laya_tui.commands import common, data, formats
from laya_tui.commands.progress import status_line
from laya_tui.data.read import holds_rows
from laya_tui.data.selection import Selection, select_cases
from laya_tui.data.sheet import CASE
from laya_tui.document.document import Document
from laya_tui.document.file_format import read_document
from laya_tui.reports import evaluation as report
from laya_tui.reports.evaluation_json import as_json
from laya_tui.reports.question import foreign_notes
from laya_tui.runs import baselines
from laya_tui.runs.baselines import SavedReport
from laya_tui.runs.evaluation import Evaluation, ShowProgress
from laya_tui.runs.evaluation import evaluate as run_evaluation
from laya_tui.runs.gate import Comparison, Gate, Minimum, compare
from laya_tui.storage.answer_cache import with_cache
from laya_tui.terminal import console, options


def evaluate(
    context: typer.Context,
    file: Annotated[
        Path, typer.Argument(help=f"{data.KINDS}; or a workbench file with cases.", metavar="DATA")
    ],
    questions: common.QuestionsFile = None,
    preset: common.Preset = None,
    text_column: data.TextColumn = None,
    state_columns: data.StateColumns = None,
    label_column: data.LabelColumn = None,
    sheet: data.Sheet = None,
    header: data.Header = None,
    encoding: common.Encoding = None,
    limit: data.Limit = None,
    sample: data.Sample = None,
    min_accuracy: Annotated[
        float | None,
        typer.Option(
            help="Exit 1 if a question scores below this.", metavar="0..1", callback=common.fraction
        ),
    ] = None,
    min_confidence: common.MinConfidence = None,
    baseline: Annotated[
        Path | None,
        typer.Option(
            help="An earlier workbench file, or a report saved with --json. Exit 1 if this run is worse.",
            metavar="OLD",
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(help="Report the accuracy for each value of this column too.", metavar="COLUMN"),
    ] = None,
    format: formats.FormatOption = None,
    json: options.Json = False,
    model: options.Model = None,
    endpoint: options.Endpoint = None,
    engine: options.Engine = None,
    dtype: options.Dtype = None,
    device: options.Device = None,
    quantize: options.Quantize = None,
    batch_size: options.BatchSize = None,
    subfolder: options.Subfolder = None,
    revision: options.Revision = None,
    max_len: options.MaxLen = None,
    head_max_len: options.HeadMaxLen = None,
) -> None:
    """Check questions against labelled data or pinned cases. With no questions, ask for the data's labels."""
    format = formats.chosen(format, json=json)
    flags = context.params
    is_given = questions is not None or preset is not None
    document, selection = _read(
        file, common.read_questions(questions, preset, encoding) if is_given else None, flags
    )
    is_of_cases = selection.sheet.unit == CASE
    if by and is_of_cases:
        raise InputError("--by needs a data set, as pinned cases have no columns.")
    columns = [selection.sheet.dataset.column(name) for name in by or ()]
    old = baselines.read_baseline(baseline) if baseline else None
    if unlabelled := [id for id in document.ids if id not in selection.labels]:
        console.say(f"No labels for {', '.join(unlabelled)}: not checked.")

    models = with_cache(Models(interactive=False, **options.load_options(flags)))
    document = _with_flags(document, selection, flags)
    with status_line() as status:

        def show(done: int, total: int) -> None:
            status(f"{done:,} of {total:,} answers")

        evaluation = run_evaluation(models, document, selection, show)
        gate = Gate(
            []
            if min_accuracy is None
            else [Minimum(*each, min_accuracy) for each in evaluation.scores.items()]
        )
        if old and evaluation.complete:
            comparisons, notes = _compare(models, document, evaluation, old, flags, show)
            gate = replace(gate, comparisons=comparisons, notes=notes)
    blocks = report.blocks(evaluation, gate, columns)
    formats.print_as(format, blocks, lambda: as_json(evaluation, gate, columns), "laya-tui eval")
    _conclude(evaluation, gate, baseline)


def _read(path: Path, document: Document | None, flags: Mapping[str, Any]) -> tuple[Document, Selection]:
    if document is None and not holds_rows(path, flags["encoding"]):
        document = read_document(path, flags["encoding"])
        if document.cases or document.data is None:
            return document, select_cases(document, flags["limit"], flags["sample"])
        path, flags = document.data.found_from(path.parent).path, {**flags, "questions": path}
    return data.read_labelled(path, document, flags)


def _with_flags(document: Document, selection: Selection, flags: Mapping[str, Any]) -> Document:
    overrides = options.given(**{name: flags[name] for name in ("model", "max_len", "head_max_len")})
    asked = [labels.question for labels in selection.labels.values()]
    return common.with_min_confidence(replace(document, **overrides), flags["min_confidence"], asked)


def _compare(
    models: Models,
    document: Document,
    now: Evaluation,
    old: SavedReport | Document,
    flags: Mapping[str, Any],
    show: ShowProgress,
) -> tuple[list[Comparison], list[str]]:
    """A saved report gates what it is a report of. A workbench file gates the data set and the cases."""
    path, has_rows = Path(flags["baseline"]), now.sheet.unit != CASE
    if isinstance(old, SavedReport):
        comparisons, notes = compare(now, old.on_rows_of(now))
        if has_rows and document.cases:
            notes.append("The pinned cases are not gated, as the baseline is a data set's report.")
    else:
        old, comparisons, notes = _with_flags(old, now.selection, flags), [], []
        if has_rows:
            source = data.read_source(now.sheet.dataset.path, old, {**flags, "questions": path})
            sheet = now.sheet.remapped(source, old, old.questions)
            comparisons, notes = compare(now, baselines.ask_about_rows(models, old, sheet, now, show))
        if document.cases:
            cases = run_evaluation(models, document, select_cases(document), show) if has_rows else now
            if not cases.complete:
                raise KeyboardInterrupt
            more_comparisons, more_notes = compare(cases, baselines.ask_about_cases(models, old, cases, show))
            comparisons, notes = comparisons + more_comparisons, notes + more_notes
        if count := baselines.unpinned(old, document):
            notes.append(f"Cases of the baseline that are no longer pinned: {count:,}.")
    if not comparisons:  # such a gate would pass whatever happened
        raise InputError(f"{path} has no question and row in common with this run, so nothing is gated.")
    return comparisons, notes


def _conclude(evaluation: Evaluation, gate: Gate, baseline: Path | None) -> None:
    """Say on standard error what the exit code means."""
    scores = evaluation.scores.values()
    for note in (note for score in scores for note in foreign_notes(score)):
        console.say(note)
    if not evaluation.complete:
        used = evaluation.selection.account.used
        console.say(f"Stopped after {evaluation.done:,} of {used:,} rows. This report is partial.")
        raise typer.Exit(130)
    for each in gate.minimums:
        if each.failed:
            name = "accuracy" if each.judged is each.whole else "the fair score"
            console.say(
                f"{each.id}: {name} {each.judged.strict_accuracy:.4f} is below the minimum of {each.least:g}."
            )
    if gate.is_worse:
        ids = dict.fromkeys(each.id for each in gate.comparisons if each.failed)
        console.say(f"Worse than {baseline}: {', '.join(ids)}.")
    if gate.failed:
        raise typer.Exit(1)
    if evaluation.sheet.unit == CASE and not baseline and any(score.is_wrong.any() for score in scores):
        console.say(
            "Some cases fail, and the exit code is 0. To gate on them, add --min-accuracy 1, "
            "or --baseline OLD to fail only on those that used to pass."
        )
