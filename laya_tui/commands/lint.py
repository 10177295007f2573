"""`laya-tui lint`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from laya_runtime.checkpoints import hub
from laya_runtime.checkpoints.catalog import canonical
from laya_runtime.specification.syntax import TextError
from laya_runtime.tokens.prompt import Prompter
from laya_tui.answering.models import Models
from laya_tui.answering.outcome import route_document
from laya_tui.checks import lint as rules
from laya_tui.checks.findings import tally
from laya_tui.commands import common
from laya_tui.document.file_format import read_document
from laya_tui.terminal import console, options
from laya_tui.terminal.text import printable


def lint(
    file: Annotated[Path, typer.Argument(help="A workbench file, or a file of only questions.")],
    encoding: common.Encoding = None,
    model: options.Model = None,
    max_len: options.MaxLen = None,
    head_max_len: options.HeadMaxLen = None,
    json: options.Json = False,
) -> None:
    """Check questions for the known failures; exit 1 on an error. It runs and downloads no model."""
    document = replace(
        read_document(file, encoding),
        **options.given(model=model, max_len=max_len, head_max_len=head_max_len),
    )
    models = Models(interactive=True)
    try:
        decision = route_document(models, document)
    except TextError:
        decision = models.route(document, document.state_text, document.ids)
    counter, _ = models.choose(decision)
    is_folder = not canonical(counter) and Path(counter).is_dir()  # config and tokenizer are enough
    folder = Path(counter) if is_folder else hub.cached(counter)
    findings = rules.lint(document, decision.model, Prompter(folder) if folder else None)

    if json:
        listed = [
            {key: getattr(finding, key) for key in ("severity", "code", "question", "message")}
            | {"fix": finding.advice}
            for finding in findings
        ]
        console.print_json({"model": decision.model, "tokenizer": folder and counter, "findings": listed})
    else:
        for finding in findings:
            fix = f" Fix: {finding.advice}." if finding.fix else ""
            print(
                printable(
                    f"{finding.severity}: {finding.question or file}: {finding.message}{fix} [{finding.code}]"
                )
            )
        print(tally(findings) or "No problems found")
    if folder is None or counter != decision.model:
        how = f"counted with {counter}'s tokenizer" if folder else "not checked"
        console.say(f"{decision.model} is not downloaded, so token budgets were {how}.")
    if any(finding.severity == "error" for finding in findings):
        raise typer.Exit(1)
