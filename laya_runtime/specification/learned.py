"""The `learned` key, which names a learned file beside the workbench file, and saving the two together."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any, Self

from laya_runtime.errors import InputError
from laya_runtime.text_files import MAX_FILE_BYTES

_DIGITS_IN_NAME = 12
_OWN_NAME = re.compile(rf"(?P<stem>.+)\.(?P<digits>[0-9a-f]{{{_DIGITS_IN_NAME}}})\.safetensors")


@dataclass(frozen=True)
class LearnedFile:
    """Which file a workbench file has learned into. `learning.file` makes and reads what is in it."""

    file: str = field(compare=False)
    sha256: str
    questions: Mapping[str, int] = field(hash=False)
    """For each learned question's id, its number in the file. Rename or remove an id here with no new fit."""
    folder: Path = field(default=Path(), compare=False)
    held: bytes | None = field(default=None, compare=False, repr=False)
    """The file's content, where it is in memory. It need not be on disk then."""

    @classmethod
    def holding(cls, content: bytes, stem: str, questions: Mapping[str, int]) -> Self:
        """The name includes the digest, so a new file never replaces one that is still in use."""
        sha256 = hashlib.sha256(content).hexdigest()
        return cls(f"{stem}.{sha256[:_DIGITS_IN_NAME]}.safetensors", sha256, questions, held=content)

    def content(self) -> bytes:
        if self.held is not None:
            return self.held
        path = self.folder / self.file
        way_out = "Put the right file there, learn again, or remove `learned` from the workbench file."
        try:
            if not path.is_file():
                raise InputError(f"The learned file {path} is missing. {way_out}")
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read the learned file {path}: {error.strerror}.") from None
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise InputError(
                f"The learned file {path} has been altered: it does not match its `sha256`. {way_out}"
            )
        return content

    def for_ids(self, questions: Mapping[str, int]) -> Self | None:
        """The same file, for these questions. With none, there is no need of a file."""
        return replace(self, questions=questions) if questions else None

    def in_memory(self) -> Self:
        """Read and check the file now, so that nothing that happens to it later matters."""
        return replace(self, held=self.content())

    def as_data(self) -> dict[str, Any]:
        return {"file": self.file, "sha256": self.sha256, "questions": dict(self.questions)}


def read_learned(data: Any) -> LearnedFile:
    if not isinstance(data, dict) or data.keys() != {"file", "sha256", "questions"}:
        raise InputError("must be a mapping with the keys file, sha256 and questions.")
    file, sha256, questions = data["file"], data["sha256"], data["questions"]
    # A Windows path splits on both kinds of slash.
    if not isinstance(file, str) or PureWindowsPath(file).name != file or not file.endswith(".safetensors"):
        raise InputError("must have for `file` the name of a .safetensors file in the same folder.")
    if not isinstance(sha256, str) or not re.fullmatch("[0-9a-f]{64}", sha256):
        raise InputError("must have 64 hexadecimal digits for `sha256`.")
    if not isinstance(questions, dict) or not all(type(n) is int and n >= 0 for n in questions.values()):
        raise InputError("must have for `questions` a mapping of question id to its number in that file.")
    return LearnedFile(file, sha256, {str(id): number for id, number in questions.items()})


def save_pair(path: Path, learned: LearnedFile | None, write_workbench: Callable[[], None]) -> None:
    """Save the workbench file `path` with its learned file. A crash at any point leaves a working pair.

    The learned file is written first, under a name of its own. `write_workbench` must then replace `path`
    in one step. Last, this workbench file's older learned files go, unless a file beside them names them.
    """
    path = path.resolve()
    if learned:
        _write(path.with_name(learned.file), learned.content(), like=path)
    write_workbench()
    with suppress(OSError):  # A file that is left behind does no harm, and the next save tries again.
        _remove_unused(path)


def _write(target: Path, content: bytes, like: Path) -> None:
    scratch = target.with_name(f".laya-{os.urandom(4).hex()}.tmp")
    try:
        if target.is_file() and target.read_bytes() == content:
            return
        try:
            with scratch.open("xb") as file:
                if like.exists():
                    shutil.copymode(like, scratch)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from None


def _remove_unused(workbench: Path) -> None:
    beside = [path for path in workbench.parent.iterdir() if path.is_file()]
    names = [(path, _OWN_NAME.fullmatch(path.name)) for path in beside]
    unused = {
        path: name["digits"].encode() for path, name in names if name and name["stem"] == workbench.stem
    }
    others = [path for path in beside if {".yaml", ".yml", ".json"} & set(map(str.lower, path.suffixes))]
    for path in (workbench, *others):
        if unused and path.stat().st_size <= MAX_FILE_BYTES:
            text = path.read_bytes().replace(b"\0", b"")  # The digits are then ASCII in UTF-16 too.
            unused = {file: digits for file, digits in unused.items() if digits not in text}
    for file in unused:
        file.unlink()
