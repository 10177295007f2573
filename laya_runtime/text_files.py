"""Read text as people save it."""

import codecs
import io
import re
import sys
import warnings
from pathlib import Path

from laya_runtime.errors import InputError, Unclear

MAX_FILE_BYTES = 8_000_000
ENCODINGS = {
    "UTF-8": "utf-8",
    "UTF-16": "utf-16",
    "Windows-1252 (Western European)": "cp1252",
    "Mac Roman (Western European)": "mac-roman",
    "Windows-1250 (Central European)": "cp1250",
    "Windows-1251 (Cyrillic)": "cp1251",
    "KOI8-R (Cyrillic)": "koi8-r",
    "Windows-1253 (Greek)": "cp1253",
    "Windows-1254 (Turkish)": "cp1254",
    "Windows-1255 (Hebrew)": "cp1255",
    "Windows-1256 (Arabic)": "cp1256",
    "Windows-1257 (Baltic)": "cp1257",
    "Windows-1258 (Vietnamese)": "cp1258",
    "Windows-874 (Thai)": "cp874",
    "GB18030 (Simplified Chinese, GBK)": "gb18030",
    "Big5 (Traditional Chinese)": "big5hkscs",
    "Shift JIS (Japanese)": "cp932",
    "EUC-JP (Japanese)": "euc_jis_2004",
    "EUC-KR (Korean)": "cp949",
}
"""The encodings that a screen offers. Many more are recognised, and `--encoding` takes any."""

_NOT_ASCII = re.compile(r"[^\0-\x7f\ufeff]")
_CHUNK = 1 << 20


class EncodingUnclear(Unclear):
    setting = "encoding"
    question = "Which encoding was it saved in?"

    def __init__(self, problem: str) -> None:
        advice = "Save it as UTF-8, or name its encoding with --encoding, such as cp1252 or gbk."
        super().__init__(problem, advice, ENCODINGS)


def encoding_of(data: bytes, name: object, encoding: str | None = None) -> str:
    """Name the codec for these bytes. A guess is shown in a warning, so that a wrong one is seen."""
    if encoding is not None:
        return _codec(encoding)
    codec = detect(data, name)
    if codec != "utf-8":
        read_as = f"{name} was read as {encoding_name(codec)}.{_example(data, codec)}"
        warnings.warn(f"{read_as} If that is wrong, give --encoding.", UnicodeWarning, stacklevel=1)
    return codec


def detect(data: bytes, name: object) -> str:
    if is_utf8(data):
        return "utf-8"

    import chardet

    found = chardet.detect(
        data,
        # A short Windows file is easily taken for one from DOS or a mainframe, and its ’ for Mac Latin 2's í.
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC,
        exclude_encodings=["mac-latin2"],
        max_bytes=len(data),
        prefer_superset=True,
        no_match_encoding=None,
    )
    if found["encoding"] is None:
        raise EncodingUnclear(f"{name} is not text in an encoding that can be recognised.")
    return _codec(found["encoding"])


def is_utf8(data: bytes) -> bool:
    """A few stray bytes make damaged UTF-8. A detector would take it for another encoding, and garble it."""
    if b"\0" in data[:2]:  # UTF-16 without a byte-order mark
        return False
    chunks = (data[start : start + _CHUNK] for start in range(0, len(data), _CHUNK))
    sound_bytes = characters = 0
    for text in codecs.iterdecode(chunks, "utf-8", "ignore"):
        sound_bytes += len(text.encode())
        characters += len(text)
    stray_bytes, continuation_bytes = len(data) - sound_bytes, sound_bytes - characters
    return stray_bytes <= continuation_bytes


def encoding_name(codec: str) -> str:
    """The name that people know a codec by."""
    names = {_codec(each): name.partition(" (")[0] for name, each in ENCODINGS.items()}
    return names.get(codec, codec.upper())


def decode(data: bytes, name: object, encoding: str | None = None) -> str:
    """Return text whose lines end in line feeds."""
    codec = encoding_of(data, name, encoding)
    try:
        text = data.decode(codec)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise EncodingUnclear(f"{name}, line {line} has bytes that are not {encoding_name(codec)}.") from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path) -> bytes:
    """The path `-` is standard input."""
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1) if sys.stdin else b""
        else:
            with path.open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")
    return data


def read_text(path: Path, encoding: str | None = None, *, unless_utf8: bool = False) -> str:
    """`unless_utf8` is for a file that is read beside another, which `encoding` may be meant for."""
    data = read_bytes(path)
    if unless_utf8 and data.decode(errors="ignore").encode() == data:
        encoding = None
    return decode(data, path, encoding)


def _codec(encoding: str) -> str:
    try:
        "a".encode(encoding)  # refuses codecs that are not for text, such as base64
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, ValueError):
        raise EncodingUnclear(f"There is no encoding called {encoding!r}.") from None


def _example(data: bytes, codec: str) -> str:
    """Quote the first place that is not ASCII, as this codec reads it."""
    with io.TextIOWrapper(io.BytesIO(data), codec, "replace") as text:
        for number, line in enumerate(text, 1):
            if found := _NOT_ASCII.search(line):
                excerpt = line[max(0, found.start() - 20) : found.start() + 40].strip("\ufeff\n ")
                return f" Line {number} has {excerpt!r}."
    return ""
