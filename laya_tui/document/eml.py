"""Read an .eml file as a state for the email questions.

Whatever a mail client would show of the body reaches the state, or is listed as removed.
"""

import base64
import binascii
import codecs
import re
from contextlib import suppress
from email import message_from_bytes
from email.message import Message
from pathlib import Path

from laya_runtime import text_files
from laya_runtime.email import CleanedEmail, Removed, clean_email, email_state
from laya_runtime.errors import InputError
from laya_runtime.questions import State
from laya_tui.document.eml_decoding import Decoder, file_name

_MAIL_HEADERS = ("from", "to", "subject", "date", "content-type", "received", "message-id")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_ATTACHED_MAIL = ("message/rfc822", "message/global")
_WORD = re.compile(r"\w+")


def read_email(path: Path, encoding: str | None = None) -> tuple[State, tuple[Removed, ...]]:
    """Return the state, and what was left out of it. Only the model's token budget cuts the body.

    `encoding` is for text that does not name its own charset.
    """
    return parse_email(text_files.read_bytes(path), path, encoding)


def parse_email(data: bytes, path: Path, encoding: str | None) -> tuple[State, tuple[Removed, ...]]:
    """As `read_email`, for a mail that came from the file at `path`."""
    if not data.strip():
        raise InputError(f"{path} is empty.")
    if b"\0" in data[:100]:  # An editor saved the whole file as UTF-16.
        data, encoding = text_files.decode(data, path, encoding).encode(), "utf-8"
    decoder = Decoder(path, encoding)
    try:
        message = _parse(data)
        if message.get_content_type() in _ENCRYPTED:
            raise InputError(f"{path} is encrypted or sealed. Copy its text from a mail client instead.")
        subject, sender = decoder.header(message, "subject"), decoder.header(message, "from")
        body = _read_part(message, subject, decoder)
    except RecursionError:
        raise InputError(f"{path} cannot be read as an email: its parts are nested too deeply.") from None
    except InputError:
        raise
    except (TypeError, ValueError) as error:  # The standard parser raises these on some damaged headers.
        raise InputError(f"{path} cannot be read as an email: a header is damaged ({error}).") from None
    return email_state(subject, body.text, sender, clean=False), body.removed


def _parse(data: bytes) -> Message:
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    message = message_from_bytes(data)
    if any(name in message for name in _MAIL_HEADERS):
        return message
    return message_from_bytes(b"\n" + data)  # It is all body, even a first line such as "Problem: no sound".


def _read_part(part: Message, subject: str, decoder: Decoder) -> CleanedEmail:
    """Each part is cleaned alone, so that a quoted reply at the end of one cannot swallow the next."""
    kind = part.get_content_type()
    name = file_name(part)
    if kind in _ATTACHED_MAIL or name.lower().endswith(".eml"):
        return _read_attached_mail(part, decoder)
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        children = [_read_part(child, subject, decoder) for child in _children(part)]
        return _one_version(children) if kind == "multipart/alternative" else _joined(children)
    # A multipart whose boundary never comes holds plain text.
    is_text = kind in ("text/plain", "text/html", "text/enriched") or kind.startswith("multipart/")
    if not is_text or (name and part.get_content_disposition() == "attachment"):
        return CleanedEmail("", (Removed("attachment", name or kind),))

    text, hidden = decoder.body(part), ""
    if kind == "text/html":
        from laya_tui.document.html_text import html_to_text

        text, hidden = html_to_text(text)
    cleaned = clean_email(text, max_chars=None, subject=subject)
    if hidden:
        return CleanedEmail(cleaned.text, (*cleaned.removed, Removed("hidden text", hidden)))
    return cleaned


def _children(part: Message) -> list[Message]:
    return [child for child in part.get_payload() if isinstance(child, Message)]


def _read_attached_mail(part: Message, decoder: Decoder) -> CleanedEmail:
    data = part.get_payload(decode=True)
    message = _parse(data) if isinstance(data, bytes) else _children(part)[0]
    if part.is_multipart() and str(part["content-transfer-encoding"]).strip().lower() == "base64":
        # The standard forbids this, so the parser took the encoded text for a body.
        with_padding = f"{message.get_payload()}==".encode("ascii", "ignore")
        with suppress(binascii.Error):
            message = _parse(base64.b64decode(with_padding))
    subject, sender = decoder.header(message, "subject"), decoder.header(message, "from")
    heading = ["---------- Forwarded message ----------"]
    heading += [f"{name}: {value}" for name, value in (("From", sender), ("Subject", subject)) if value]
    return _joined([CleanedEmail("\n".join(heading), ()), _read_part(message, subject, decoder)])


def _joined(parts: list[CleanedEmail]) -> CleanedEmail:
    text = "\n\n".join(part.text for part in parts if part.text)
    return CleanedEmail(text, tuple(piece for part in parts for piece in part.removed))


def _one_version(versions: list[CleanedEmail]) -> CleanedEmail:
    """Choose among the versions of one message, which run from the plainest to the richest.

    A mail client shows the richest. A plainer one is taken when it has all the same words, as it keeps the
    sender's paragraphs and links. When it is a stub, or says something else, it is listed as removed.
    """
    written = [version for version in versions if version.text]
    if not written:
        return _joined(versions)
    shown_words = _words(written[-1])
    chosen = next(version for version in written if shown_words <= _words(version))
    chosen_words = _words(chosen)
    removed = list(chosen.removed)
    for version in versions:
        if not _words(version) <= chosen_words:
            removed.append(Removed("other version", version.text))
        if version is not chosen:
            removed += [piece for piece in version.removed if piece.reason == "attachment"]
    return CleanedEmail(chosen.text, tuple(removed))


def _words(email: CleanedEmail) -> set[str]:
    return set(_WORD.findall(email.text.lower()))
