"""`laya-tui models`, `pull` and `convert`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from laya_runtime import engines, hardware
from laya_runtime.checkpoints import download, hub
from laya_runtime.checkpoints.catalog import EMBEDDERS, PUBLISHED, STARTER
from laya_tui.terminal import console, options
from laya_tui.terminal.text import megabytes, printable

_DOWNLOADS = PUBLISHED | EMBEDDERS


def models(json: options.Json = False) -> None:
    """List the checkpoints and embedders, which of them are here, and the engine in use."""
    backend = engines.choose()
    folders = {name: hub.cached(name) for name in (*PUBLISHED, STARTER, *EMBEDDERS)}
    if json:
        checkpoints = {name: _entry(name, folders[name]) for name in (*PUBLISHED, STARTER)}
        embedders = {name: _entry(name, folders[name]) for name in (*EMBEDDERS, STARTER)}
        console.print_json({**vars(backend), "models": checkpoints, "embedders": embedders})
        return
    for name, folder in folders.items():
        place = str(folder) if folder else f"not here: laya-tui pull {name}"
        if name == STARTER:
            place = "bundled; not Laya's weights"
        print(f"{name:19}{megabytes(_size(name, folder)):>7}  {printable(place)}")
    print(f"\nEngine: {backend.engine}, {backend.dtype}, on {hardware.describe(backend.device)}")


def _entry(name: str, folder: Path | None) -> dict[str, object]:
    return {"cached": bool(folder), "bytes": _size(name, folder), "path": str(folder) if folder else None}


def _size(name: str, folder: Path | None) -> int:
    if folder is None:
        return _DOWNLOADS[name].size
    files = download.EMBEDDER_FILES if name in EMBEDDERS else download.FILES
    return sum((folder / file).stat().st_size for file in files)


def pull(
    names: Annotated[
        list[str],
        typer.Argument(help=f"{', '.join(_DOWNLOADS)} or a Hub id.", autocompletion=lambda: list(_DOWNLOADS)),
    ],
    subfolder: options.Subfolder = None,
    revision: options.Revision = None,
) -> None:
    """Download checkpoints and embedders into the Hugging Face cache, or bring them up to date."""
    for name in names:
        folder = hub.cached(name, revision=revision, subfolder=subfolder, only_commits=True)
        if folder is None:
            plan = download.plan(hub.source(name, revision, subfolder))
            if not hub.cached(name, revision=plan.commit, subfolder=subfolder):
                console.say(f"Downloading {plan.source.repo} ({megabytes(plan.size)})")
            folder = _download_with_bar(plan)
        print(printable(f"{name}: {folder}"))


def _download_with_bar(plan: download.Plan) -> Path:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

    columns = BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("", total=plan.size)
        return download.download(plan, progress=lambda done: bar.update(task, completed=done))


def convert(
    model: Annotated[str, typer.Option(help="A name, a folder or a Hub id.")],
    output: Annotated[Path, typer.Option(help="A folder that does not exist yet.", metavar="DIR")],
    dtype: Annotated[str, typer.Option(help="float16, float32 or bfloat16.")] = "float16",
    subfolder: options.Subfolder = None,
    revision: options.Revision = None,
) -> None:
    """Write a checkpoint in laya-mlx's layout, in the dtype given."""
    from laya_runtime.checkpoints.convert import convert

    convert(model, output, dtype=dtype, revision=revision, subfolder=subfolder)
    print(printable(output))
