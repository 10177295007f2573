"""`laya-tui tune`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from laya_runtime.checkpoints.catalog import STARTER
from laya_runtime.errors import DownloadError
from laya_runtime.learning.embedder import Embedder
from laya_tui.answering.models import Models
from laya_tui.commands import common, data, fitting
from laya_tui.commands.progress import status_line
from laya_tui.data.selection import Selection
from laya_tui.document.document import Document
from laya_tui.reports import tuning as report
from laya_tui.reports.terminal import print_report
from laya_tui.reports.tuning_json import as_json
from laya_tui.storage.answer_cache import with_cache
from laya_tui.table.memory import recall
from laya_tui.terminal import console, options
from laya_tui.tuning import tuner
from laya_tui.tuning.clock import Clock, Progress
from laya_tui.tuning.promises import DEFAULT_RIGHT
from laya_tui.tuning.result import Goals, Tuned


def _above_zero(value: float | None) -> float | None:
    if value is not None and not value > 0:
        raise typer.BadParameter("must be above 0.")
    return value


def tune(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help=f"Labelled rows: {data.KINDS}.", metavar="DATA")],
    questions: common.QuestionsFile = None,
    preset: common.Preset = None,
    output: fitting.Output = None,
    seconds: Annotated[
        float | None,
        typer.Option(
            help="End within about this time, with the best so far.", metavar="S", callback=_above_zero
        ),
    ] = None,
    embedder: fitting.EmbedderName = None,
    learn: Annotated[bool, typer.Option(help="End by learning from the labels, as `learn` does.")] = True,
    right: fitting.Right = None,
    catch: fitting.Catch = None,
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
    """Find a better way to ask, learn from the labels, and prove the gain on held-out rows."""
    document, selection = fitting.read(file, context.params)
    start = replace(document, **options.given(model=model, max_len=max_len, head_max_len=head_max_len))
    models = with_cache(Models(interactive=False, **options.load_options(context.params)))
    is_pinned = bool(model or endpoint or subfolder or revision)
    memory, goals = recall(selection.sheet.dataset.path), Goals(right, catch)
    tried = {id: [setup.raw for setup in memory.setups(id)] for id in start.ids}
    checkpoints = [] if is_pinned else tuner.downloaded_checkpoints()
    alternatives = tuner.Alternatives(
        checkpoints, tried, _embedder(models, embedder, start, selection) if learn else None
    )
    with _clock(seconds) as clock:
        tuned = tuner.tune(models, start, selection, goals, alternatives, clock)

    try:
        if output:
            fitting.write_new(output, tuned.document if tuned.changed_keys else document, questions)
    finally:  # the report is worth having even if the file could not be written
        if json:
            console.print_json(as_json(tuned))
        else:
            print()
            print_report(report.blocks(tuned, with_doubts=True))
    sys.stdout.flush()
    fitting.say_what_was_unlearned(start, tuned.document)
    console.say(_ending(tuned, output))
    if tuned.has_unwritten_promise:
        console.say(f"To write a threshold where nothing else changes, give --right {DEFAULT_RIGHT}.")
    if clock.stops:
        raise typer.Exit(130)
    fitting.exit_if_unpromised(tuned.unmade_promises(goals))


def _embedder(models: Models, name: str | None, document: Document, selection: Selection) -> Embedder:
    """Tuning is worth running offline too, so the starter stands in for an embedder that was not named."""
    try:
        return fitting.load_embedder(models, name, document, selection)
    except DownloadError:
        if name:
            raise
        console.say("The embedder could not be downloaded, so the starter's is used. It needs more labels.")
        return models.embedder(STARTER)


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
