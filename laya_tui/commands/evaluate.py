"""`laya-tui eval`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from laya_runtime.errors import InputError
from laya_tui.answering.models import Models
from laya_tui.commands import common, data, label
from laya_tui.data.examples import Examples, case_examples, load_examples
from laya_tui.data.read import holds_rows
from laya_tui.data.rows import Dataset
from laya_tui.document.document import Document
from laya_tui.document.file_format import read_document
from laya_tui.storage.answer_cache import with_cache
from laya_tui.terminal import console, options

if TYPE_CHECKING:
    from laya_tui.evaluation.baselines import SavedReport
    from laya_tui.evaluation.gate import Gate, Verdicts
    from laya_tui.evaluation.results import Results


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    JUNIT = "junit"


@dataclass(frozen=True)
class _Job:
    document: Document
    examples: Examples
    dataset: Dataset | None = None
    """None for pinned cases."""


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
        typer.Option(help="Exit 1 if a question scores below this.", metavar="0..1", callback=label.fraction),
    ] = None,
    min_confidence: label.MinConfidence = None,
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
    format: Annotated[Format | None, typer.Option(help="The report's format; text by default.")] = None,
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
    from laya_tui.evaluation.baselines import read_baseline

    if json and format not in (None, Format.JSON):
        raise InputError("Give either --json or --format, not both.")
    flags = context.params
    is_given = questions is not None or preset is not None
    job = _read(file, common.read_questions(questions, preset, encoding) if is_given else None, flags)
    columns = _slice_columns(job, by or ())
    old = read_baseline(baseline) if baseline else None
    if unlabelled := [str(each.id) for each in job.document.questions if each not in job.examples.questions]:
        console.say(f"No labels for {', '.join(unlabelled)}: not checked.")

    models = with_cache(Models(interactive=False, **options.load_options(flags)))
    results = replace(_run(models, job, flags), by=columns)
    every, gate = [results], None
    if not results.complete:
        console.say(
            f"Stopped after {results.done:,} of {len(job.examples.rows):,} rows. This report is partial."
        )
    elif old:
        every, gate = _gate(models, job, results, old, flags)
    _print(every, gate, Format.JSON if json else format or Format.TEXT, min_accuracy)
    if not results.complete:
        raise typer.Exit(130)

    failures = [
        f"{id}: accuracy {report.accuracy:.4f} is below the minimum of {min_accuracy:g}."
        for id, report in results.reports.items()
        if report.accuracy < (min_accuracy or 0)
    ]
    if gate and gate.failed:
        ids = dict.fromkeys(each.id for each in gate.comparisons if each.failed)
        failures.append(f"Worse than {baseline}: {', '.join(ids)}.")
    if failures:
        console.say("\n".join(failures))
        raise typer.Exit(1)
    if job.dataset is None and not gate and any(report.mistakes for report in results.reports.values()):
        console.say(
            "Some cases fail, and the exit code is 0. To gate on them, add --min-accuracy 1, "
            "or --baseline OLD to fail only on those that used to pass."
        )


def _read(path: Path, document: Document | None, flags: Mapping[str, Any]) -> _Job:
    if document is None and not holds_rows(path, flags["encoding"]):
        document = read_document(path, flags["encoding"])
        if document.cases or document.data is None:
            return _Job(document, case_examples(document, flags["limit"], flags["sample"]))
        path, flags = document.data.found_from(path.parent).path, {**flags, "questions": path}
    labelled = data.read_labelled(path, document, flags)
    return _Job(labelled.document, labelled.examples, labelled.table.dataset)


def _slice_columns(job: _Job, names: Sequence[str]) -> list[str]:
    if job.dataset is not None:
        return [job.dataset.column(name) for name in names]
    if names:
        raise InputError("--by needs a data set, as pinned cases have no columns.")
    return []


def _run(models: Models, job: _Job, flags: Mapping[str, Any]) -> Results:
    """After ctrl+c it gives the results so far, if there are any."""
    from laya_tui.evaluation import scoring
    from laya_tui.evaluation.results import CASE, Results

    overrides = options.given(**{name: flags[name] for name in ("model", "max_len", "head_max_len")})
    document = replace(job.document, **overrides)
    document = label.with_min_confidence(document, flags["min_confidence"], job.examples.questions)
    tallies, done = [scoring.Tally(question) for question in job.examples.questions], 0
    try:
        with label.progress(len(job.examples.rows)) as show:
            for done in scoring.evaluate(models, document, job.examples.rows, tallies):
                show(done)
    except KeyboardInterrupt:
        if not done:
            raise
    return Results.of(job.examples, job.dataset.unit if job.dataset else CASE, done, tallies, document)


def _gate(
    models: Models, job: _Job, results: Results, old: SavedReport | Document, flags: Mapping[str, Any]
) -> tuple[list[Results], Gate]:
    """A saved report gates what it is a report of. A workbench file gates the data set and the cases."""
    from laya_tui.evaluation import baselines
    from laya_tui.evaluation.gate import gate_of

    def run_whole(other: _Job) -> Results:
        found = _run(models, other, flags)
        if not found.complete:
            raise KeyboardInterrupt
        return found

    def verdicts(other: _Job) -> Verdicts:
        try:
            return {id: report.right_by_line for id, report in run_whole(other).reports.items()}
        except InputError as error:
            raise InputError(f"The baseline cannot be asked. {error}") from None

    path = Path(flags["baseline"])
    if isinstance(old, baselines.SavedReport):
        gate = gate_of([(results, old.verdicts(results))], path)
        if job.dataset and job.document.cases:
            gate = gate.with_note("The pinned cases are not gated, as the baseline is a data set's report.")
        return [results], gate
    pairs = []
    if job.dataset:
        source = data.read_source(job.dataset.path, old, {**flags, "questions": path})
        examples = load_examples(source, old, limit=flags["limit"], sample=flags["sample"]).examples
        pairs.append((results, verdicts(_Job(old, examples, job.dataset))))
    if job.document.cases:
        cases = run_whole(_Job(job.document, case_examples(job.document))) if job.dataset else results
        pairs.append((cases, verdicts(_Job(old, baselines.cases_for(old, cases)))))
    gate = gate_of(pairs, path)
    if count := baselines.unpinned(old, job.document):
        gate = gate.with_note(f"Cases of the baseline that are no longer pinned: {count:,}.")
    return [each for each, _ in pairs], gate


def _print(every: Sequence[Results], gate: Gate | None, format: Format, min_accuracy: float | None) -> None:
    """The first results are those that were asked for. Any others are the cases that the gate checked."""
    from laya_tui.evaluation import gate as gates
    from laya_tui.evaluation import results
    from laya_tui.render import junit, markdown, results_text
    from laya_tui.render.printing import printer

    if format is Format.JSON:
        console.print_json(results.as_json(every[0]) | ({"baseline": gates.as_json(gate)} if gate else {}))
    elif format is Format.MARKDOWN:
        print(markdown.markdown(every[0], gate))
    elif format is Format.JUNIT:
        print(junit.junit(every, gate, min_accuracy))
    else:
        screen, palette = printer()
        for part in results_text.results_text(every[0], screen.width, palette):
            screen.print(part)
        if gate:
            screen.print(*results_text.gate_text(gate, screen.width, palette), sep="\n")
