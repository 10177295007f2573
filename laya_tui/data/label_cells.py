"""Read the one label that a cell gives a question."""

from typing import Any

from laya_tui.data.json_rows import as_object
from laya_tui.data.rows import cell_text, fold
from laya_tui.data.tags import as_list, tags_in

_KEYS_OF_AN_ANSWER = {"label", "probabilities", "noul"}


def label_in(cell: Any, id: str, *, is_tagged: bool = False) -> tuple[str, bool]:
    """A cell holds a label, a list of one, an answer as an object, or an object of those by question id.

    With `is_tagged`, an object may instead give each option 1 or 0. This returns the label's text, and
    whether a number in it is a place on a scale.
    """
    if isinstance(cell, str) and not cell.lstrip().startswith(("[", "{")):
        return cell.strip(), False
    value, is_place = as_object(cell) if as_list(cell) is None else None, False
    if value is not None:
        by_id = {fold(key): each for key, each in value.items()}
        if is_tagged and fold(id) not in by_id and (tags := tags_in(value)):
            cell = list(tags.applying.values())
        elif fold(id) in by_id or not value.keys() & _KEYS_OF_AN_ANSWER:
            cell = value.get(id, by_id.get(fold(id)))
        else:
            cell = value
        if isinstance(cell, dict):
            cell, is_place = _label_of_answer(cell), "label" not in cell
    if (listed := as_list(cell)) is not None and len(listed) <= 1:
        cell = next(iter(listed), None)
    return cell_text(cell), is_place


def _label_of_answer(answer: dict[str, Any]) -> Any:
    if answer.get("label") is not None:
        return answer["label"]
    if isinstance(answer.get("noul"), float):
        return answer["noul"] >= 0.5
    if isinstance(shares := answer.get("probabilities"), dict):
        numbers = {label: share for label, share in shares.items() if isinstance(share, int | float)}
        return max(numbers, key=numbers.__getitem__, default=answer)
    return None if "label" in answer else answer
