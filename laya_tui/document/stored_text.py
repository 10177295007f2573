"""Turn a file's new text into bytes in the way that its old bytes were written."""

import codecs
import re
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

from laya_runtime.errors import InputError
from laya_runtime.specification.blocks import lines_of
from laya_runtime.text_files import detect, encoding_name, encoding_of, is_utf8, read_bytes
from laya_tui.document.matching import keeping_lines

_MARK = "\ufeff"
_LINE_END = re.compile(r"\r\n?|\n")


class StoredText:
    """A file that is about to be written over. One that is missing, or is not text, counts as empty."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        """`encoding` is the one that the user named, for files that are not UTF-8."""
        self._name, self._named_encoding = path.name, encoding
        self._codec, written = "utf-8", ""
        with suppress(InputError, OSError, UnicodeError):
            data = read_bytes(path) if path.is_file() else b""
            codec = self._codec_of(data)
            self._codec, written = codec, data.decode(codec)
        self._mark = _MARK if written.startswith(_MARK) else ""
        self._written = written.removeprefix(_MARK)
        self.text = _LINE_END.sub("\n", self._written)

    def encode(self, text: str) -> bytes:
        """Keep the encoding, the byte-order mark and the line ends.

        Where that encoding cannot hold the text, or would not be recognised again, UTF-8 is written.
        """
        text = self._mark + self._with_line_ends(text)
        if self._codec != "utf-8":
            with suppress(InputError, UnicodeError):
                data = text.encode(self._codec)
                if data.decode(self._codec_of(data)) == text:
                    return data
            message = f"{self._name} is now UTF-8, as {encoding_name(self._codec)} would garble its text."
            warnings.warn(message, UnicodeWarning, stacklevel=2)
        return text.encode("utf-8", "backslashreplace")

    def _codec_of(self, data: bytes) -> str:
        """Return a codec that has a fixed byte order, and so neither adds nor removes a mark."""
        if self._named_encoding and not is_utf8(data):
            codec = encoding_of(data, self._name, self._named_encoding)
        else:
            codec = detect(data, self._name)
        if codec not in ("utf-16", "utf-32"):
            return codec
        is_big_endian = data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
        return f"{codec}-be" if is_big_endian else f"{codec}-le"

    def _with_line_ends(self, text: str) -> str:
        counts = Counter(_LINE_END.findall(self._written))
        usual = max(counts, key=lambda end: counts[end], default="\n")
        written = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", self._written)
        return keeping_lines(
            written, lines_of(self.text), lines_of(text), lambda line: line.replace("\n", usual)
        )
