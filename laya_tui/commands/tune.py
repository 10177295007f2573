"""`laya-tui tune`."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from laya_runtime.errors import InputError
from laya_tui.answering.models import Models
from laya_tui.commands import common, data
from laya_tui.commands.progress import status_line
from laya_tui.document.document import Document
from laya_tui.document.file_format import write_document
from laya_tui.reports import tuning as report
from laya_tui.reports.terminal import print_report
from laya_tui.reports.tuning_json import as_json
from laya_tui.storage.answer_cache import with_cache
from laya_tui.table.memory import recall
from laya_tui.terminal import console, options
from laya_tui.tuning import tuner
from laya_tui.tuning.clock import Clock, Progress
from laya_tui.tuning.conclusion import DEFAULT_RIGHT
from laya_tui.tuning.result import Goals, Tuned


def _share(value: float | None) -> float | None:
    if value is not None and not 0 < value < 1:
        raise typer.BadParameter("must be above 0 and below 1, such as 0.95.")
    return value


def _above_zero(value: float | None) -> float | None:
    if value is not None and not value > 0:
        raise typer.BadParameter("must be above 0.")
    return value


def tune(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help=f"Labelled rows: {data.KINDS}.", metavar="DATA")],
    questions: common.QuestionsFile = None,
    preset: common.Preset = None,
    output: Annotated[
        Path | None, typer.Option(help="The new workbench file. It must not exist yet.", metavar="NEW")
    ] = None,
    seconds: Annotated[
        float | None,
        typer.Option(
            help="End within about this time, with the best so far.", metavar="S", callback=_above_zero
        ),
    ] = None,
    right: Annotated[
        float | None,
        typer.Option(
            help="Set a threshold that promises this share right of what is acted on.",
            metavar="0..1",
            callback=_share,
        ),
    ] = None,
    catch: Annotated[
        float | None,
        typer.Option(
            help="Set each noul's cut point to catch this share of true rows.",
            metavar="0..1",
            callback=_share,
        ),
    ] = None,
    json: options.Json = False,
    text_column: data.TextColumn = None,
    state_columns: data.StateColumns = None,
    label_column: data.LabelColumn = None,
    sheet: data.Sheet = None,
    header: data.Header = None,
    encoding: common.Encoding = None,
    limit: data.Limit = None,
    sample: data.Sample = None,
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
    """Find a better way to ask, and prove it on held-out rows. With no questions, start from the labels."""
    if output:
        _check_free(output)
    is_given = questions is not None or preset is not None
    asked = common.read_questions(questions, preset, encoding) if is_given else None
    document, selection = data.read_labelled(file, asked, context.params)
    if selection.sheet.asks_own_questions:
        raise InputError(
            "Each of these rows brings its own questions. Give the ones to tune with --questions."
        )
    start = replace(document, **options.given(model=model, max_len=max_len, head_max_len=head_max_len))
    if unlabelled := [id for id in start.ids if id not in selection.labels]:
        console.say(f"No labels for {', '.join(unlabelled)}: not tuned.")

    models = with_cache(Models(interactive=False, **options.load_options(context.params)))
    is_pinned = bool(model or endpoint or subfolder or revision)
    memory, goals = recall(selection.sheet.dataset.path), Goals(right, catch)
    tried = {id: [setup.raw for setup in memory.setups(id)] for id in start.ids}
    alternatives = tuner.Alternatives([] if is_pinned else tuner.downloaded_checkpoints(), tried)
    with _clock(seconds) as clock:
        tuned = tuner.tune(models, start, selection, goals, alternatives, clock)

    try:
        if output:
            _write_new(output, tuned.document if tuned.changed_keys else document, questions)
    finally:  # the report is worth having even if the file could not be written
        if json:
            console.print_json(as_json(tuned))
        else:
            print()
            print_report(report.blocks(tuned, with_doubts=True))
    sys.stdout.flush()
    console.say(_ending(tuned, output))
    if tuned.has_unwritten_promise:
        console.say(f"To write a threshold where nothing else changes, give --right {DEFAULT_RIGHT}.")
    if clock.stops:
        raise typer.Exit(130)
    if unmade := tuned.unmade_promises(goals):
        console.say(f"The promise was not made for {', '.join(unmade)}, as the labels cannot support it.")
        raise typer.Exit(1)


def _check_free(output: Path) -> None:
    """This comes first, so that a long run is not made in vain."""
    if os.path.lexists(output):
        raise InputError(f"{output} already exists, and is never overwritten. Give another name.")
    if str(output) == "-" or not os.access(output.parent, os.W_OK) or not output.parent.is_dir():
        raise InputError(f"Cannot write {output}. Name a new file, in a folder that can be written to.")


def _write_new(output: Path, document: Document, questions: Path | None) -> None:
    if document.data and questions and questions.parent.resolve() != output.parent.resolve():
        document = replace(
            document, data=document.data.found_from(questions.parent).relative_to(output.parent)
        )
    try:
        output.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}.") from None
    try:
        write_document(output, document)
    except InputError:
        output.unlink()
        raise


@contextmanager
def _clock(seconds: float | None) -> Iterator[Clock]:
    """It shows its progress on a terminal, and takes the first two presses of ctrl+c."""

    def show(progress: Progress) -> None:
        hint = "; ctrl+c ends it" if clock.stops else ""
        status(f"{progress.doing} ({report.time_words(progress)}{hint})")

    def interrupted(*_: object) -> None:
        if clock.stops >= 2 or not clock.has_answers:
            raise KeyboardInterrupt
        clock.stop()

    clock = Clock(seconds, show)
    before = signal.signal(signal.SIGINT, interrupted)
    try:
        with status_line() as status:
            yield clock
    finally:
        signal.signal(signal.SIGINT, before)


def _ending(tuned: Tuned, output: Path | None) -> str:
    keys = ", ".join(tuned.changed_keys)
    if output is None:
        return f"To keep the changes to {keys}, give --output NEW." if keys else "Nothing changes."
    if keys:
        return f"Wrote {output}, with changes to {keys}."
    return f"Nothing changes: {output} asks as before."
