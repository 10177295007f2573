"""Stream the lines of a large text file, gzipped or not, in the encoding that it was saved in."""

import gzip
import io
import re
import zlib
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, cast

from laya_runtime.errors import InputError
from laya_runtime.text_files import EncodingUnclear, encoding_name, encoding_of
from laya_tui.terminal.text import megabytes

MAX_BYTES = 200_000_000  # on disk, and once expanded
MAX_ROW_CHARACTERS = 1_000_000
_FENCE = re.compile(r"\s*```\w*\s*")
_START_CHARACTERS = 100


@dataclass(frozen=True)
class TextFile:
    path: Path
    codec: str
    fence_lines: tuple[int, ...] = ()
    """The lines of a Markdown fence round the whole file, as a chat model writes one. They read as blank."""

    @property
    def encoding(self) -> str:
        return encoding_name(self.codec)

    def lines(self, *, keep_crlf: bool = False) -> Generator[str, None, None]:
        """Any line end becomes a line feed. A byte that does not decode becomes a lone surrogate."""
        with self._text(newline="" if keep_crlf else None) as text:
            for number, line in enumerate(iter(lambda: text.readline(MAX_ROW_CHARACTERS + 1), ""), 1):
                if len(line) > MAX_ROW_CHARACTERS:
                    raise InputError(
                        f"{self.path}, line {number} is over the limit of {MAX_ROW_CHARACTERS:,} characters."
                    )
                if number in self.fence_lines:
                    line = "\n"
                elif line[-1] == "\r":
                    line = f"{line[:-1]}\n"
                yield line.lstrip("\ufeff")  # files joined end to end each bring their mark

    def read(self, characters: int = -1) -> str:
        if self.fence_lines:
            return "".join(self.lines())[: characters if characters >= 0 else None]
        with self._text() as text:
            return text.read(characters).lstrip("\ufeff")

    def undecoded(self, text: str) -> str:
        """The problem of a row with bytes that did not decode; empty for any other."""
        try:
            text.encode()
        except UnicodeEncodeError:
            return f"it has bytes that are not {self.encoding}; if the whole file is not, give --encoding"
        return ""

    @contextmanager
    def _text(self, newline: str | None = None) -> Iterator[IO[str]]:
        errors = "strict" if self.codec.startswith(("utf-16", "utf-32")) else "surrogateescape"
        try:
            with opened(self.path) as raw, io.TextIOWrapper(raw, self.codec, errors, newline) as text:
                yield text
        except UnicodeError:
            raise EncodingUnclear(f"{self.path} is damaged text, or is not {self.encoding}.") from None


def open_text(path: Path, encoding: str | None) -> TextFile:
    """Read the file through once, so that a damaged or oversized one is refused before any work starts."""
    with opened(path) as raw:
        data = raw.read(MAX_BYTES + 1)
    check_size(path, len(data))
    file = TextFile(path, encoding_of(data, path, encoding))
    is_fenced = file.read(_START_CHARACTERS).lstrip().startswith("```")
    return replace(file, fence_lines=_fence_lines(file)) if is_fenced else file


def _fence_lines(file: TextFile) -> tuple[int, ...]:
    """Only the first and the last line can be the fence, as a cell may hold one too."""
    written = ((number, line) for number, line in enumerate(file.lines(), 1) if line.strip())
    ends = [next(written), *deque(written, maxlen=1)]
    return tuple(number for number, line in ends if _FENCE.fullmatch(line))


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} holds more than {megabytes(MAX_BYTES)}, which is the limit. Split it.")


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a pipe or a device. A data set must be a file.")
        check_size(path, path.stat().st_size)
        with path.open("rb") as raw:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged or incomplete gzip file: {error}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
