"""Turn the bytes of an email's parts and headers into text."""

import re
import unicodedata
from dataclasses import dataclass
from email import policy
from email.message import Message
from pathlib import Path

import webencodings

from laya_runtime import text_files
from laya_runtime.errors import InputError

_LONGEST_HEADER = 10_000  # The standard parser's time grows with the square of a header's length.
# Browsers read these with a larger decoder than Python's of that name.
_LARGER_CODECS = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext"}
# Mail programs put these labels on anything, so such text is read as if it had no label.
_DEFAULT_LABELS = ("", "us-ascii", "ascii", "utf-8")
_ENCODED_WORD_LABEL = re.compile(r"(?<==\?)[\w*:.-]{1,40}(?=\?[bq]\?)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Decoder:
    """`encoding` is the user's choice for text that has no usable label, and errors name `path`."""

    path: Path
    encoding: str | None

    def body(self, part: Message) -> str:
        data = part.get_payload(decode=True)
        if not isinstance(data, bytes):
            return ""
        text = self._text(data, part.get_content_charset(""))
        if _has_parameter(part, "format", "flowed"):
            return _unwrapped(text, delete_space=_has_parameter(part, "delsp", "yes"))
        return text

    def header(self, message: Message, name: str) -> str:
        raw = next((value for key, value in message.raw_items() if key.lower() == name), "")
        if len(raw) > _LONGEST_HEADER:
            raise InputError(f"{self.path} has a {name} header of more than {_LONGEST_HEADER:,} characters.")
        data = "".join(raw.splitlines()).encode("utf-8", "surrogateescape")
        # A header has no label for raw bytes. They are UTF-8, or else in the charset of the body.
        text = self._text(
            data, "" if text_files.is_utf8(data) else next(filter(None, message.get_charsets()), "")
        )
        if name == "from" and (sender := _well_formed_sender(_relabelled(text))):
            return sender
        return _header_text(text)

    def _text(self, data: bytes, label: str) -> str:
        chosen = None if text_files.is_utf8(data) else self.encoding
        codec = _codec(label) or text_files.encoding_of(data, self.path, chosen)
        text = data.decode(codec, "replace").removeprefix("\ufeff")
        return unicodedata.normalize("NFC", text)  # An accent typed apart from its letter looks the same.


def _codec(label: str) -> str | None:
    """Name the Python codec for a charset label, which is read as browsers read it: gb2312 means GB18030."""
    if label.lower() in _DEFAULT_LABELS:
        return None
    known = webencodings.lookup(label)
    if known and known.name not in ("replacement", "x-user-defined"):
        return _LARGER_CODECS.get(known.name, str(known.codec_info.name))
    try:  # Mail has a few charsets that the web has not, such as UTF-7.
        b"a".decode(label, "replace")
    except (LookupError, ValueError):
        return None
    return label


def file_name(part: Message) -> str:
    return _header_text(part.get_filename("")[:_LONGEST_HEADER])


def _header_text(text: str) -> str:
    """Decode words such as =?utf-8?q?Caf=C3=A9?=, as in a subject."""
    return str(policy.default.header_factory("subject", _relabelled(text))).strip()


def _relabelled(header: str) -> str:
    """Give each encoded word a label that Python knows. A label may end in a language, as in utf-8*de."""
    return _ENCODED_WORD_LABEL.sub(lambda label: _codec(label[0].partition("*")[0]) or "utf-8", header)


def _has_parameter(part: Message, name: str, value: str) -> bool:
    return str(part.get_param(name)).lower() == value


def _well_formed_sender(text: str) -> str | None:
    """The standard parser tidies a correct From header, but drops words from a faulty one, or fails."""
    try:
        header = policy.default.header_factory("from", text)
    except (AttributeError, IndexError, TypeError, ValueError):
        return None
    return None if header.defects else str(header)


def _unwrapped(text: str, *, delete_space: bool) -> str:
    """Undo format=flowed (RFC 3676), in which a line that ends in a space goes on in the next line."""
    paragraphs: list[tuple[int, list[str]]] = []
    open_depth = None
    for line in text.splitlines():
        unquoted = line.lstrip(">")
        depth = len(line) - len(unquoted)
        words = unquoted.removeprefix(" ")
        is_separator = words == "-- "
        if depth != open_depth or is_separator:
            paragraphs.append((depth, []))
        goes_on = words.endswith(" ") and not is_separator
        paragraphs[-1][1].append(words[:-1] if goes_on and delete_space else words)
        open_depth = depth if goes_on else None
    return "\n".join(f"{'>' * depth} {''.join(pieces)}".strip() for depth, pieces in paragraphs)
