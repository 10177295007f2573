"""The flags that both programs take."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"laya-tui {version('laya-tui')}")
        raise typer.Exit


def model_option(help: str, **more: Any) -> Any:
    return typer.Option(help=help, rich_help_panel="Model", show_default=False, **more)


Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Model = Annotated[
    str | None, model_option("english, multilingual, typed-decisions, starter, a folder or a Hub id.")
]
Endpoint = Annotated[
    str | None,
    model_option("Ask this System One server. --model then names one of its models.", metavar="URL"),
]
Engine = Annotated[str | None, model_option("auto (the default), cuda, mlx or onnx.")]
Dtype = Annotated[str | None, model_option("float16 (the default on a GPU), float32 (on a CPU) or bfloat16.")]
Device = Annotated[str | None, model_option("cpu or gpu.")]
Quantize = Annotated[int | None, model_option("8, for 8-bit weights on MLX.")]
Threads = Annotated[
    int | None, model_option("Threads for the onnx engine; by default one for each core.", min=1)
]
BatchSize = Annotated[int | None, model_option("The most rows in one forward pass.", min=1)]
Subfolder = Annotated[str | None, model_option("The checkpoint's place inside the folder or repository.")]
Revision = Annotated[str | None, model_option("A Hub branch, tag or commit, in place of the pinned one.")]
MaxLen = Annotated[int | None, model_option("The most tokens for a question and its state together.", min=1)]
HeadMaxLen = Annotated[int | None, model_option("The most tokens for an instruction and its options.", min=1)]


def given(**options: Any) -> dict[str, Any]:
    """Keep only the options that were set."""
    return {name: value for name, value in options.items() if value is not None}


def load_options(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Pick from a command's parameters those that were set and that say how a model is run."""
    names = ("engine", "dtype", "device", "quantize", "threads", "batch_size", "subfolder", "revision")
    return given(**{name: flags.get(name) for name in (*names, "endpoint")})
