"""Other wordings of a question. Each keeps the type and the options, so that the labels still apply."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.questions import parse_question
from laya_runtime.specification.settings import WORDING_FIELDS, Wording
from laya_tui.document.document import Document


def wording_of(raw: Mapping[str, Any]) -> Wording:
    return {name: raw.get(name) for name in WORDING_FIELDS}


def reworded(document: Document, id: str, wording: Wording) -> dict[str, Any]:
    """The question with the wording's fields in place of its own. A field that is null is removed."""
    raw = document.raw_questions[id]
    fields = {"instructions": wording} if isinstance(wording, str) else dict(wording)
    if raw["type"] == "choice" and isinstance(fields.get("criteria"), dict | list):
        fields["criteria"] = _same_options(raw["criteria"], fields["criteria"])
    new = {name: value for name, value in {**raw, **fields}.items() if value is not None}
    before, after = parse_question(id, raw), parse_question(id, new)
    if len(after.options) != len(before.options):
        raise InputError(f"It has {len(after.options)} levels, and the question has {len(before.options)}.")
    if moved := [
        name for at, name in enumerate(after.names) if name in before.names and name != before.names[at]
    ]:
        raise InputError(f"It moves the level {moved[0]!r}, so the labels would no longer fit.")
    return new


def with_wording(document: Document, id: str, wording: Wording) -> Document:
    """The words that it replaces are kept under `wordings`, so nothing that the user wrote is lost."""
    old, new = document.raw_questions[id], reworded(document, id, wording)
    changed = _with_former_levels(
        document.with_question(id, new), parse_question(id, old), parse_question(id, new)
    )
    replaced = {name: old.get(name) for name in WORDING_FIELDS if old.get(name) != new.get(name)}
    only_adds = not any(replaced.values())
    listed = document.wordings.get(id, ())
    if only_adds or replaced in listed:
        return changed
    return replace(changed, wordings={**document.wordings, id: (*listed, replaced)})


def _with_former_levels(document: Document, before: Question, after: Question) -> Document:
    """A level that is reworded keeps its old text as an alias, so that its labels still find it."""
    renamed = {old: new for old, new in zip(before.names, after.names, strict=True) if old != new}
    aliases = {
        alias: renamed.get(name, name) for alias, name in document.aliases.get(str(after.id), {}).items()
    }
    kept = {alias: name for alias, name in (aliases | renamed).items() if alias not in after.names}
    return document.with_aliases(str(after.id), kept) if renamed else document


def check_listed(document: Document) -> None:
    for id, wordings in document.wordings.items():
        if id not in document.raw_questions:
            raise InputError(f"`wordings` names {id!r}, and no question has that id.")
        for number, wording in enumerate(wordings, 1):
            try:
                reworded(document, id, wording)
            except InputError as error:
                raise InputError(f"Wording {number} of {id!r} cannot be used. {error}") from None


def usable(document: Document, id: str, tried: Iterable[Mapping[str, Any]]) -> list[Wording]:
    """The other wordings among those earlier questions that have this one's type and options."""
    raw, wordings = document.raw_questions[id], []
    for earlier in tried:
        if earlier.get("type") != raw["type"]:
            continue
        if raw["type"] == "choice" and set(map(str, earlier["criteria"])) != set(map(str, raw["criteria"])):
            continue
        wording = wording_of(earlier)
        with suppress(InputError):
            if reworded(document, id, wording) != raw and wording not in wordings:
                wordings.append(wording)
    return wordings


def _same_options(own: Any, given: Any) -> Any:
    """A choice's own options in their own order, with the descriptions that are given for some of them."""
    new = {str(label): text for label, text in _descriptions(given).items()}
    old = _descriptions(own)
    if strays := [label for label in new if label not in map(str, old)]:
        raise InputError(f"It names {strays[0]!r}, which is not one of the options.")
    merged = {label: new.get(str(label), text) for label, text in old.items()}
    return merged if isinstance(own, dict) or any(merged.values()) else own


def _descriptions(criteria: Any) -> dict[Any, Any]:
    return criteria if isinstance(criteria, dict) else dict.fromkeys(map(str, criteria))
