"""`laya-tui learn`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from laya_runtime.errors import DownloadError
from laya_runtime.methods import tournament
from laya_tui.answering.models import Models
from laya_tui.commands import common, data, fitting
from laya_tui.commands.progress import status_line
from laya_tui.document.document import Document
from laya_tui.reports import learning as report
from laya_tui.reports.terminal import print_report
from laya_tui.storage.answer_cache import with_cache
from laya_tui.terminal import console, options
from laya_tui.tuning.lessons import learn_file
from laya_tui.tuning.result import Goals


def learn(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help=f"Labelled rows: {data.KINDS}.", metavar="DATA")],
    questions: common.QuestionsFile = None,
    preset: common.Preset = None,
    output: fitting.Output = None,
    embedder: fitting.EmbedderName = None,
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
    """Learn the questions from labelled rows. With no questions, start from the labels."""
    document, selection = fitting.read(file, context.params)
    if questions is None and preset is None:
        document = _asked_plainly(document)
    start = replace(document, **options.given(model=model, max_len=max_len, head_max_len=head_max_len))
    models = with_cache(Models(interactive=False, **options.load_options(context.params)))
    try:
        loaded = fitting.load_embedder(models, embedder, start, selection)
    except DownloadError as error:
        raise DownloadError(f"{error} To learn with no download, give --embedder starter.") from None
    with status_line() as show:
        learned, lessons = learn_file(models, start, selection, loaded, Goals(right, catch), show)

    try:
        if output:
            fitting.write_new(output, learned, questions)
    finally:  # the report is worth having even if the file could not be written
        if json:
            console.print_json(report.as_json(lessons))
        else:
            print()
            print_report(report.blocks(lessons))
    sys.stdout.flush()
    fitting.say_what_was_unlearned(start, learned)
    for id, lesson in lessons.items():
        if id in learned.thresholds and lesson.answers.learner.helps and not lesson.promise:
            console.say(
                f"The threshold of {id} stays, though its probabilities have moved. --right sets a new one."
            )
    if output is None:
        console.say("To keep this, give --output NEW.")
    else:
        console.say(f"Wrote {output}{', and what it learned beside it' if learned.learned else ''}.")
    fitting.exit_if_unpromised(
        [id for id, each in lessons.items() if each.promise and not each.promise.supported]
    )


def _asked_plainly(document: Document) -> Document:
    """A choice between a data set's own labels is asked best in plain words, and a few at a time."""
    for question in document.questions:
        if not question.is_ordered:
            size = tournament.usual_size(len(question.options))
            document = document.with_method(str(question.id), spelling="words", tournament=size)
    return document
