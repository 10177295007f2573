"""The `data` key of a workbench file: where its data set is, and how to read it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from laya_runtime.errors import InputError, Unclear

_TEXT_KEYS = ("encoding", "sheet", "text_column", "label_column")


@dataclass(frozen=True)
class Source:
    """A data set and how to read it. Each field has a flag, and is guessed if it is unset and obvious."""

    path: Path
    """In a workbench file, it is relative to that file's folder."""
    encoding: str | None = None
    sheet: str | None = None
    header: bool | None = None
    text_column: str | None = None
    """The column that is the whole state."""
    state_columns: tuple[str, ...] = ()
    """The columns that are the state's fields, each as `column` or `field=column`."""
    label_column: str | None = None
    """A column, or `id=column` for each of some questions, with commas between."""

    @property
    def state_fields(self) -> dict[str, str]:
        """Map each field of the state to its column."""
        pairs = (each.partition("=") for each in self.state_columns)
        return {field.strip(): (column or field).strip() for field, _, column in pairs}

    @property
    def label_pairs(self) -> dict[str, str]:
        """Map question ids to their label columns, if `label_column` is written as `id=column`."""
        pairs = [each.partition("=") for each in (self.label_column or "").split(",")]
        return {id.strip(): column.strip() for id, _, column in pairs if column}

    @property
    def named_columns(self) -> list[str]:
        names = [self.text_column, *self.state_fields.values(), self.label_column]
        return [name for name in names if name] + list(self.label_pairs.values())

    def with_choice(self, unclear: Unclear, choice: str) -> Self:
        """Return this source with the user's answer to an `Unclear` error, which is one of its `choices`."""
        return replace(self, **{unclear.setting: unclear.choices[choice]})

    def with_remembered(self, remembered: "Source | None", folder: Path) -> Self:
        """Fill in the unset fields from a workbench file in `folder`, if that names the same data set."""
        if remembered is None or (folder / remembered.path).resolve() != self.path.resolve():
            return self
        unset = [field.name for field in fields(self) if getattr(self, field.name) in (None, ())]
        if self.text_column is not None or self.state_columns:
            unset = [name for name in unset if name not in ("text_column", "state_columns")]
        return replace(self, **{name: getattr(remembered, name) for name in unset})

    def relative_to(self, folder: Path) -> Self:
        """Make the path relative, as a workbench file in that folder stores it."""
        try:
            return replace(self, path=Path(os.path.relpath(self.path.resolve(), folder.resolve())))
        except ValueError:  # it is on another drive
            return replace(self, path=self.path.resolve())

    def found_from(self, folder: Path) -> Self:
        """Resolve the path from the workbench file's folder. This undoes `relative_to`."""
        return replace(self, path=folder / self.path)

    def as_data(self) -> dict[str, Any]:
        data = {field.name: getattr(self, field.name) for field in fields(self)}
        data |= {"path": self.path.as_posix(), "state_columns": list(self.state_columns) or None}
        return {key: value for key, value in data.items() if value is not None}


def read_source(data: Any) -> Source:
    """Read the `data` key, which is a mapping of the fields or just a path."""
    if isinstance(data, str):
        data = {"path": data}
    if not isinstance(data, Mapping) or not isinstance(data.get("path"), str) or not data["path"].strip():
        raise InputError("must be a mapping with the `path` of a data set.")
    known = [field.name for field in fields(Source)]
    if strays := [key for key in data if key not in known]:
        raise InputError(f"has an unknown key {strays[0]!r}. Its keys are {', '.join(known)}.")
    if not isinstance(data.get("header"), bool | None):
        raise InputError("must have true or false for `header`.")
    columns = data.get("state_columns") or []
    if not isinstance(columns, list) or not all(map(_is_name, columns)):
        raise InputError("must have a list of column names for `state_columns`.")
    texts = {key: data[key] for key in _TEXT_KEYS if data.get(key) is not None}
    if wrong := [key for key, value in texts.items() if not _is_name(value)]:
        raise InputError(f"must have a name for `{wrong[0]}`.")
    return Source(
        Path(data["path"].replace("\\", "/")),
        header=data.get("header"),
        state_columns=tuple(map(str, columns)),
        **{key: str(value) for key, value in texts.items()},
    )


def _is_name(value: Any) -> bool:
    """Accept a number as a name too, because a sheet or a column may be called 2024."""
    return type(value) in (str, int)
