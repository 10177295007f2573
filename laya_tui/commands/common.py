"""What both programs' commands share: options, output, and turning errors into messages and exit codes."""

import os
import signal
import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from laya_runtime.errors import InputError, LayaError
from laya_runtime.presets import PRESETS
from laya_tui.text import printable
from laya_tui.workbench.document import Document
from laya_tui.workbench.file_format import read_document, read_preset
from laya_tui.workbench.state_files import with_state_file
from laya_tui.workbench.writing import dump_json


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"laya-tui {version('laya-tui')}")
        raise typer.Exit


def _model_option(help: str, **more: Any) -> Any:
    return typer.Option(help=help, rich_help_panel="Model", show_default=False, **more)


Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Preset = Annotated[
    str | None,
    typer.Option(help=f"One of {', '.join(PRESETS)}.", metavar="NAME", autocompletion=lambda: PRESETS),
]
QuestionsFile = Annotated[
    Path | None,
    typer.Option("--questions", help="A workbench file, or bare questions; - for stdin.", metavar="FILE"),
]
StateText = Annotated[
    str | None, typer.Option("--state", help="Text, or a JSON object or list.", metavar="TEXT")
]
StateFile = Annotated[
    Path | None, typer.Option("--state-file", help="A text, JSON or .eml file; - for stdin.", metavar="FILE")
]
Model = Annotated[
    str | None, _model_option("english, multilingual, typed-decisions, starter, a folder or a Hub id.")
]
Engine = Annotated[str | None, _model_option("auto (the default), mlx or onnx.")]
Dtype = Annotated[
    str | None, _model_option("float16 (the default on a GPU), float32 (on a CPU) or bfloat16.")
]
Device = Annotated[str | None, _model_option("cpu or gpu.")]
Quantize = Annotated[int | None, _model_option("8, for 8-bit weights on MLX.")]
BatchSize = Annotated[int | None, _model_option("The most rows in one forward pass.", min=1)]
Subfolder = Annotated[str | None, _model_option("The checkpoint's place inside the folder or repository.")]
Revision = Annotated[str | None, _model_option("A Hub branch, tag or commit, in place of the pinned one.")]
MaxLen = Annotated[int | None, _model_option("Tokens in a whole row.", min=1)]
HeadMaxLen = Annotated[int | None, _model_option("Tokens for an instruction and its options.", min=1)]


def given(**options: Any) -> dict[str, Any]:
    """The options that were set."""
    return {name: value for name, value in options.items() if value is not None}


def load_options(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a command's parameters that go to `laya_runtime.load`, where they were set."""
    names = ("engine", "dtype", "device", "quantize", "batch_size", "subfolder", "revision")
    return given(**{name: flags.get(name) for name in names})


def read_questions(questions: Path | None, preset: str | None) -> Document:
    if questions is not None and preset is None:
        return read_document(questions)
    if preset is not None and questions is None:
        return read_preset(preset)
    raise InputError("Give either --questions FILE or --preset NAME.")


def with_state(document: Document, state: str | None, state_file: Path | None) -> Document:
    if state is not None and state_file is not None:
        raise InputError("Give either --state or --state-file, not both.")
    if state_file is not None:
        return with_state_file(document, state_file)[0]
    return document if state is None else replace(document, state_text=state, plain=False)


def print_json(value: object) -> None:
    print(dump_json(value))


def say(message: object) -> None:
    """To standard error, as text."""
    print(printable(message, keep="\n"), file=sys.stderr)


def require_terminal(otherwise: str) -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError(f"This screen needs a terminal. Without one, use {otherwise}.")


def leave(code: int) -> NoReturn:
    """Exit without waiting for a thread that is inside a forward pass or a download."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


def run(app: typer.Typer, name: str, arguments: Sequence[str] | None = None) -> None:
    """Exit 2 on bad input, 1 on any other failure, 130 on ctrl+c; a closed pipe ends quietly."""
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")  # its transfers cannot be cancelled
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))  # so that it cleans up too
    warnings.formatwarning = lambda message, *_, **__: f"{name}: {message}\n"
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        try:
            app(arguments, prog_name=name)
        finally:
            sys.stdout.flush()
    except LayaError as error:
        say(f"{name}: {error}")
        sys.exit(2 if isinstance(error, ValueError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
