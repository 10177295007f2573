"""Export the request as JSON, Python or a shell command. Each runs as it is, on the checkpoint named."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from laya_runtime.checkpoints.catalog import STARTER
from laya_tui.document.document import Document
from laya_tui.document.file_format import as_data
from laya_tui.terminal.text import dump_json

_LINE_WIDTH = 60


def as_json(document: Document, model: str) -> str:
    """Write a workbench file without cases, which `laya-tui predict --questions FILE` runs."""
    return dump_json(_request(document, model)) + "\n"


def as_shell(document: Document, model: str) -> str:
    return f"laya-tui predict --questions - <<'REQUEST'\n{as_json(document, model)}REQUEST\n"


def as_python(document: Document, model: str) -> str:
    request = _request(document, model)
    state = request.pop("state")
    note = "# The starter is not Laya's weights: name english or multilingual for those.\n"
    source = "workbench)  # or the path of the saved file"
    if document.learned:
        source = "workbench)  # run it in the folder of its learned file"
    return (
        "import json\n\nimport laya_runtime as laya\n\n"
        f"state = {_literal(state)}\n\n"
        f"{note if model == STARTER else ''}"
        f"workbench = {_literal(request)}\n\n"
        f"decider = laya.Decider({source}\n"
        "print(json.dumps(decider.predict(state), indent=2))\n"
    )


def _request(document: Document, model: str) -> dict[str, Any]:
    document.checked_questions()
    return as_data(replace(document.with_state(document.state), model=model, title=None, cases=()))


def _literal(value: object, margin: str = "") -> str:
    """Write a JSON value as Python source. A long mapping or list gets a line for each item."""
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    inner = margin + "    "
    if isinstance(value, dict):
        opening, closing = "{}"
        items = [f"{key!r}: {_literal(item, inner)}" for key, item in value.items()]
    elif isinstance(value, list):
        opening, closing = "[]"
        items = [_literal(item, inner) for item in value]
    else:
        return repr(value)
    if len(one_line := ", ".join(items)) <= _LINE_WIDTH:
        return opening + one_line + closing
    return opening + "\n" + "".join(f"{inner}{item},\n" for item in items) + margin + closing


FORMATS: dict[str, tuple[Callable[[Document, str], str], str]] = {
    "JSON": (as_json, "request.json"),
    "Python": (as_python, "request.py"),
    "a shell command": (as_shell, "request.sh"),
}
