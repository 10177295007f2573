"""`laya-tui predict`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from laya_runtime.errors import InputError, ServerError
from laya_runtime.routing.decision import RouteDecision
from laya_runtime.routing.dispatch import Outcome
from laya_runtime.specification.syntax import TextError
from laya_tui.answering.models import Models
from laya_tui.answering.outcome import answer_document, route_document
from laya_tui.commands import common, data
from laya_tui.document.document import Document
from laya_tui.render import bars
from laya_tui.render.server_text import server_facts
from laya_tui.render.words import model_name
from laya_tui.terminal import console, options
from laya_tui.terminal.palette import Palette
from laya_tui.terminal.text import printable


def predict(
    context: typer.Context,
    state: common.StateText = None,
    state_file: common.StateFile = None,
    questions: common.QuestionsFile = None,
    preset: common.Preset = None,
    text: Annotated[
        bool, typer.Option("--text", help="Read the state as text even if it looks like JSON.")
    ] = False,
    input: Annotated[
        Path | None, typer.Option(help=f"Label each row of a data set: {data.KINDS}.", metavar="DATA")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(help="A .jsonl, .csv or .tsv file for those rows; else stdout.", metavar="OUT"),
    ] = None,
    text_column: data.TextColumn = None,
    state_columns: data.StateColumns = None,
    sheet: data.Sheet = None,
    header: data.Header = None,
    encoding: common.Encoding = None,
    cache: Annotated[
        bool, typer.Option(help="Keep those rows' answers on disk, so that a stopped run resumes.")
    ] = True,
    min_confidence: common.MinConfidence = None,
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
    """Answer questions about a state (bars on a terminal, JSON when piped), or label a data set."""
    if str(questions) == str(state_file) == "-":
        raise InputError("Standard input can hold the questions or the state, not both.")
    if input is not None and questions is None and preset is None:
        document = Document()  # the rows may have their own questions
    else:
        document = common.read_questions(questions, preset, encoding)
        document.checked_questions()
    document = replace(document, **options.given(model=model, max_len=max_len, head_max_len=head_max_len))
    models = Models(interactive=False, **options.load_options(context.params))

    if input is not None:
        if state is not None or state_file is not None:
            raise InputError("Give either --input or one state, not both.")
        from laya_tui.commands.label import label_file
        from laya_tui.storage.answer_cache import with_cache

        source = data.read_source(input, document, context.params)
        models = with_cache(models) if cache else models
        label_file(models, document, source, output, min_confidence, plain=text)
        return
    if output is not None:
        raise InputError("--output needs --input DATA.")
    data.refuse_data_flags(context.params, "--input DATA")
    document = common.with_min_confidence(document, min_confidence, document.questions)
    if state is None and state_file is None and (preset or not document.layout):
        raise InputError("Give a state: --state TEXT or --state-file FILE.")
    document = common.with_state(document, state, state_file, encoding)
    document = replace(document, plain=document.plain or text)
    try:
        decision = route_document(models, document)
    except TextError as error:
        raise InputError(f"The state is not valid JSON. {error} To read it as text, add --text.") from None
    outcome, facts = _learned(models, document) if document.learned else _asked(models, document, decision)
    if (
        not outcome.answers
        and outcome.without_probabilities
        and all(answer.refusal for answer in outcome.without_probabilities)
    ):
        raise ServerError(outcome.without_probabilities[0].server_note)
    if json or not sys.stdout.isatty():
        console.print_json(outcome.as_json())
    else:
        _draw(outcome, facts)


def _asked(models: Models, document: Document, decision: RouteDecision) -> tuple[Outcome, list[str]]:
    """The outcome, and the facts for the line under its bars."""
    outcome = answer_document(models, document, decision)
    if outcome.errors:
        raise InputError(next(iter(outcome.errors.values())))
    if outcome.remote:
        facts = [str(outcome.remote.endpoint), *server_facts(outcome)]
    else:
        tokens = sum(answer.reading.input_tokens for answer in outcome.answers)
        facts = [f"{outcome.engine} {outcome.dtype}", f"{tokens} tokens"]
    return outcome, [model_name(outcome.model), *facts, f"{outcome.timings.total_ms:.0f} ms"]


def _learned(models: Models, document: Document) -> tuple[Outcome, list[str]]:
    """The checkpoint is loaded only if an answer needs it."""
    from laya_runtime.learning.file import unpack

    (outcome,) = models.outcomes(document, [document.state], document.questions)
    was_asked = any(each.learning and each.learning.source != "learned" for each in outcome.all_answers)
    asked = f"asked {model_name(outcome.model)}" if was_asked else "no checkpoint was asked"
    return outcome, [asked, f"embedded by {model_name(unpack(document.learned).embedder)}"]


def _draw(outcome: Outcome, facts: list[str]) -> None:
    from rich.console import Console
    from rich.text import Text

    screen = Console(highlight=False)
    width = min(screen.width, 72)
    labels = bars.label_width([answer.question for answer in outcome.answers], width)
    for answer in outcome.answers:
        screen.print(*bars.answer_lines(answer, width, labels, Palette()), "", sep="\n")
    for answer in outcome.without_probabilities:
        screen.print(Text(printable(answer.id), "bold"), Text(printable(answer.server_note)), "", sep="\n")
    screen.print(Text(" · ".join(facts), "bright_black"))
