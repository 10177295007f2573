"""A question's criteria as the lines that the form edits: one option a line, `label: description`."""

from typing import Any

from laya_runtime.errors import InputError
from laya_tui.document.document import Document
from laya_tui.terminal.text import dump_json, printable


def as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else dump_json(value, None)


def to_lines(type: str, criteria: Any) -> str:
    if type == "noul" and not criteria:
        return "true: \nfalse: "
    return "\n".join(_by_line(criteria))


def from_lines(type: str, text: str, before: Any) -> Any:
    """Parse the lines into criteria. A line that was not edited keeps its exact value from `before`."""
    lines, known = [line.strip() for line in text.split("\n") if line.strip()], _by_line(before)
    if type == "score":
        return [known[line][0] if line in known and isinstance(before, list) else line for line in lines]
    pairs = [known.get(line) or _pair(line) for line in lines]
    if type == "noul":
        pairs = [(label, text) for label, text in pairs if text or label not in ("true", "false")]
    elif not any(text for _, text in pairs):
        return [label for label, _ in pairs]
    criteria: dict[str, Any] = {}
    for label, description in pairs:
        if as_text(label) in criteria:
            raise InputError(f"The label {label!r} appears twice.")
        criteria[as_text(label)] = description or None
    return criteria or None


def carried_over(criteria: Any, type: str) -> Any:
    """Convert a question's criteria for a change of its type to `type`."""
    if type == "noul":
        return criteria if isinstance(criteria, dict) and criteria.keys() <= {"true", "false"} else None
    return list(_by_line(criteria)) if type == "score" else criteria


def with_option(document: Document, id: str, label: str) -> Document:
    """Add an option at the end of a choice."""
    raw = document.raw_questions[id]
    criteria = (
        {**raw["criteria"], label: None} if isinstance(raw["criteria"], dict) else [*raw["criteria"], label]
    )
    edited = document.with_question(id, {**raw, "criteria": criteria})
    if not label or id not in (str(each.id) for each in edited.questions):
        raise InputError(f"{label!r} cannot be an option of {id}.")
    return edited


def _pair(line: str) -> tuple[str, str]:
    label, _, description = (line + " ").partition(": ")
    return label.strip(), description.strip()


def _by_line(criteria: Any) -> dict[str, tuple[Any, Any]]:
    """Map each line that the form shows to the label and description that it stands for."""
    if isinstance(criteria, dict):
        return {_line(label, text): (label, text) for label, text in criteria.items()}
    if isinstance(criteria, list):
        return {_line(label, None): (label, None) for label in criteria}
    return {}


def _line(label: Any, description: Any) -> str:
    line = f"{as_text(label)}: {as_text(description)}" if as_text(description) else as_text(label)
    return printable(line).strip()
