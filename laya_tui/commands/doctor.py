"""`laya-tui doctor`."""

import platform
import sys
import textwrap
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from importlib import metadata
from typing import TYPE_CHECKING, Annotated, Any

import typer

from laya_runtime import hardware
from laya_runtime.checkpoints import hub
from laya_runtime.checkpoints.catalog import EMBEDDERS, PUBLISHED, STARTER
from laya_runtime.errors import InferenceError
from laya_tui.terminal import console, options
from laya_tui.terminal.text import printable

if TYPE_CHECKING:
    from laya_runtime.checkup import Comparison, EmbedderComparison

_PACKAGES = (
    "laya-tui",
    "mlx",
    "onnxruntime",
    "cuda-bindings",
    "nvidia-cuda-nvrtc",
    "nvidia-cuda-nvrtc-cu12",
    "tokenizers",
    "numpy",
    "textual",
)


@dataclass
class _Report:
    """These are the keys of the JSON. A field stays None if a failure came before it was measured."""

    model: str
    ok: bool = False
    largest_difference: float | None = None
    tolerance: float | None = None
    error: str | None = None
    engine: str | None = None
    device: str | None = None
    dtype: str | None = None
    quantize: int | None = None
    hardware: str = field(default_factory=hardware.describe)
    system: str = field(default_factory=platform.platform)
    versions: dict[str, str] = field(default_factory=dict)
    requests: "list[Comparison]" = field(default_factory=list)
    embedder: "EmbedderComparison | None" = None


def doctor(
    context: typer.Context,
    model: options.Model = None,
    embedder: Annotated[
        str | None, typer.Option(help=f"{', '.join(EMBEDDERS)} or {STARTER}.", metavar="NAME")
    ] = None,
    engine: options.Engine = None,
    dtype: options.Dtype = None,
    device: options.Device = None,
    quantize: options.Quantize = None,
    threads: options.Threads = None,
    batch_size: options.BatchSize = None,
    subfolder: options.Subfolder = None,
    revision: options.Revision = None,
    json: options.Json = False,
) -> None:
    """Check this machine's engine against a float32 reference on its CPU.

    It prints agreement, latency, versions and hardware, ready for a bug report, and exits 1 on disagreement.
    Without --model it checks a published checkpoint if one is downloaded, and otherwise the starter.
    It picks an embedder to check in the same way.
    """
    report = _Report(model or next(filter(hub.cached, PUBLISHED), STARTER), versions=_versions())
    embedder = embedder or next(filter(hub.cached, EMBEDDERS), STARTER)
    if sys.stderr.isatty():
        console.say(f"Checking {report.model}…")
    try:
        _examine(report, embedder, options.load_options(context.params))
    except InferenceError as error:
        report.error = str(error)
    if json:
        console.print_json(asdict(report))
    else:
        print(printable("\n".join([*_facts(report), "", *_table(report), _verdict(report)]), keep="\n"))
    if not report.ok:
        raise typer.Exit(1)


def _examine(report: _Report, embedder: str, load_options: dict[str, Any]) -> None:
    from laya_runtime import checkup, load

    agent = load(report.model, **load_options)
    report.model, report.quantize, report.tolerance = agent.name, agent.quantize, checkup.tolerance(agent)
    report.engine, report.device, report.dtype = agent.engine, agent.device, agent.dtype
    if agent.device == "gpu":
        report.hardware = f"{hardware.describe('gpu')}; {report.hardware}"
    for comparison in checkup.compare(agent):
        report.requests.append(comparison)
    report.largest_difference = max(each.largest_difference for each in report.requests)
    report.embedder = checkup.compare_embedder(embedder, load_options)
    vectors_agree = report.embedder.smallest_cosine >= report.embedder.least_allowed
    report.ok = vectors_agree and report.largest_difference <= report.tolerance


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def _facts(report: _Report) -> list[str]:
    engine = f"{report.engine}, {report.dtype}, on the {report.device}" if report.engine else "did not start"
    facts = {
        "model": f"{STARTER} (not Laya's weights)" if report.model == STARTER else report.model,
        "engine": f"{engine}, with 8-bit weights" if report.quantize else engine,
        "embedder": _embedder_fact(report.embedder),
        "reference": "onnx, float32, on the cpu, one question at a time",
        "hardware": report.hardware,
        "system": report.system,
        "versions": ", ".join(f"{package} {version}" for package, version in report.versions.items()),
    }
    return [
        textwrap.fill(
            fact, 80, initial_indent=f"{name:11}", subsequent_indent=" " * 11, break_on_hyphens=False
        )
        for name, fact in facts.items()
    ]


def _embedder_fact(found: "EmbedderComparison | None") -> str:
    if found is None:
        return "was not checked"
    return f"{found.name} on {found.engine}, cosine {found.smallest_cosine:.5f} with the reference"


def _table(report: _Report) -> list[str]:
    if not report.requests:
        return []
    lines = [f"{'request':15}{'tokens':>7}{'same answer':>14}{'difference':>13}{'ms':>11}"]
    for each in report.requests:
        same = f"{each.same_answers} of {each.questions}"
        figures = f"{each.tokens:7,}{same:>14}{each.largest_difference:13.4f}{each.latency_ms:11,.1f}"
        lines.append(f"{each.request:15}{figures}")
    return [*lines, ""]


def _verdict(report: _Report) -> str:
    if report.error:
        return f"FAILED: {report.error}"
    found = f"probabilities differ by up to {report.largest_difference:.4f}"
    if report.ok:
        return f"OK: {found}, and rounding allows {report.tolerance}."
    fault = f"{found}, but rounding allows only {report.tolerance}"
    if report.embedder and report.embedder.smallest_cosine < report.embedder.least_allowed:
        fault = f"the embedder's cosine with the reference is below {report.embedder.least_allowed}"
    return f"FAILED: {fault}.\nUse --device cpu for now, and please report this output as a bug."
