"""Refuse a checkpoint whose files do not have the SHA-256 digests that a deployment expects."""

import hashlib
import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path, PureWindowsPath

from laya_runtime.checkpoints.catalog import PUBLISHED, STARTER, canonical
from laya_runtime.errors import CheckpointError

VARIABLE = "LAYA_SHA256_DIGESTS"


def from_environment(model: str, subfolder: str | None, other_names: Collection[str] = ()) -> dict[str, str]:
    """The variable holds `{file: digest}` for every checkpoint, or `{model: {file: digest}}`.

    `other_names` are a router's own models. Any other unknown name is an error, as it would verify nothing.
    """
    try:
        given = json.loads(os.environ.get(VARIABLE, "").strip() or "{}")
    except ValueError:
        given = None
    if _is_by_file(given):
        return dict(given)
    if not isinstance(given, dict) or not all(map(_is_by_file, given.values())):
        raise CheckpointError(f"{VARIABLE} must be JSON: {{file: digest}}, or {{model: {{file: digest}}}}.")
    by_model = {_name(name): digests for name, digests in given.items()}
    own = _name(subfolder if subfolder and _name(model) == "english" else model)
    if unknown := by_model.keys() - {own, STARTER, *PUBLISHED, *other_names}:
        raise CheckpointError(f"{VARIABLE} names {min(unknown)!r}, and there is no model called that.")
    return dict(by_model.get(own, {}))


def verify(folder: Path, expected: Mapping[str, str]) -> None:
    if not _is_by_file(expected):
        raise CheckpointError("expected_sha256 must map each file's path to its digest.")
    for name, wanted in expected.items():
        path = PureWindowsPath(name)  # It splits on both kinds of slash.
        if path.anchor or ".." in path.parts:
            raise CheckpointError(f"A digest is given for {name!r}, which is outside the checkpoint.")
        try:
            with folder.joinpath(*path.parts).open("rb") as file:
                found = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise CheckpointError(f"Cannot verify {name} in {folder}: {error.strerror}.") from None
        if found != wanted.strip().lower():
            raise CheckpointError(f"{folder} is not loaded: the SHA-256 of {name} is {found}, not {wanted}.")


def _is_by_file(digests: object) -> bool:
    return isinstance(digests, Mapping) and all(isinstance(digest, str) for digest in digests.values())


def _name(model: str) -> str:
    by_repo = {published.repo: name for name, published in PUBLISHED.items()}
    return canonical(model) or by_repo.get(model.lower()) or model.strip().lower()
