"""Reduce an email to what its sender wrote. When in doubt, text is kept."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from laya_runtime.errors import InputError

Reason = Literal["quoted reply", "signature", "footer", "over length"]

# Every repeat in these patterns is bounded, or they are tried on short lines only: time stays linear.
_LONGEST_MARKER_LINE = 300
_SIGNATURE_LINES = 10
_ATTRIBUTION = re.compile(
    r"(?:on|am|le|el|em|il|op)\s(?=.*[\d@]).*"
    r"\b(?:wrote|schrieb|a écrit|escribió|escreveu|ha scritto|schreef)\b.*:",
    re.IGNORECASE,
)
_ORIGINAL = re.compile(
    r"-{2,} ?(?:original message|ursprüngliche nachricht|message d.origine"
    r"|mensaje original|mensagem original) ?-{2,}",
    re.IGNORECASE,
)
_FORWARDED = re.compile(r"-{2,} ?forwarded message ?-{2,}|begin forwarded message:", re.IGNORECASE)
_FROM = re.compile(r"(?:from|von|de|da|van) ?: ?\S.*", re.IGNORECASE)
_SENT = re.compile(
    r"(?:sent|date|gesendet|envoyé|enviad[oa](?: el| em)?|inviato|verzonden) ?:.*", re.IGNORECASE
)
_MAY_OPEN_HEADER = re.compile(r"[-_=*]{2}|\w\w |\w{2,4} ?:")
_RULE = re.compile(r"[-_=*]{5,}")
_SIGN_OFF = re.compile(
    r"--|(?:(?:(?:best|kind|warm|warmest|many|with|thanks and|thanks &) )*(?:regards|wishes|thanks)"
    r"|best|cheers|thank you|(?:yours )?(?:sincerely|faithfully|truly)|mit freundlichen grü(?:ß|ss)en"
    r"|viele grü(?:ß|ss)e|cordialement|saludos|atentamente|atenciosamente|cordiali saluti)[,.!]?",
    re.IGNORECASE,
)
_DEVICE = re.compile(
    r"sent from my (?:iphone|ipad|android|samsung|galaxy|blackberry|(?:mobile |smart)?phone|mobile)"
    r"(?: (?:galaxy|device|phone|smartphone|tablet))*\.?"
    r"|get outlook for \w+|sent from (?:mail|outlook) for \w+",
    re.IGNORECASE,
)
# A footer is a sentence that opens a line, or follows another, in one of the ways that legal notices do.
_MAIL = r"(?:e-?mail|message|communication|transmission)"
_FOOTER = re.compile(
    r"(?:^|(?<=[.!?] ))(?=(?P<sentence>"
    r"(?:(?:confidentiality (?:notice|note)|disclaimer|legal notice|notice|important) ?:\s{0,3})?"
    rf"(?:(?:the (?:information|contents?)\s[\w\s]{{0,25}})?this\s{_MAIL}\b[^.!?]{{0,160}}?"
    r"\b(?:(?:is|are|be|contains?)\s(?:\w{1,12}\s){0,2}(?:confidential|privileged)|intended\s(?:solely|only))"
    r"|if\syou\s(?:are\snot\sthe\s(?:intended|named)\s(?:recipient|addressee)"
    rf"|(?:have\s)?received\s(?:this|it)\s(?:{_MAIL}\s)?(?:in\serror|by\smistake))"
    r"|any\sunauthori[sz]ed\s(?:use|review|disclosure|copying|distribution)"
    r"\b[^.!?]{0,160}?\b(?:prohibited|forbidden)"
    r"|please\sconsider\sthe\senvironment\sbefore\sprinting)"
    r"(?:[^.!?\n]|\n(?=(?-i:[a-z(]))|\.(?=\w)){0,400}[.!]?))",
    re.IGNORECASE | re.MULTILINE,
)
_FIRST_PERSON = re.compile(r"\b(?:i|my|me)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Removed:
    reason: Reason
    text: str


@dataclass(frozen=True, slots=True)
class CleanedEmail:
    text: str
    removed: tuple[Removed, ...]


def clean_email_body(body: str | None, max_chars: int = 3000) -> str:
    """The body without quoted replies, signature and legal footer, cut to `max_chars`."""
    return clean_email(body, max_chars).text


def email_state(
    subject: str | None,
    body: str | None,
    sender: str | None = None,
    clean: bool = True,
    max_chars: int = 3000,
    **extra: Any,
) -> dict[str, Any]:
    """A state for the email questions: `subject`, `body`, `from`, and any extra fields that are not None."""
    text = clean_email_body(body, max_chars) if clean else body or ""
    fields = {"subject": (subject or "").strip(), "body": text, "from": sender or None, **extra}
    return {name: value for name, value in fields.items() if value is not None}


def clean_email(body: str | None, max_chars: int = 3000) -> CleanedEmail:
    """The cleaned body, and each piece that was taken out of it."""
    if max_chars < 0:
        raise InputError(f"max_chars must be zero or more, not {max_chars}.")
    lines = [" ".join(line.split()) for line in (body or "").splitlines()]
    lines, quotes = _without_quotes(lines)
    text, footers = _without_footers("\n".join(lines))
    lines, signatures = _without_signature([line.strip() for line in text.split("\n")])
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
    pieces: list[tuple[Reason, list[str]]] = [
        ("signature", signatures),
        ("footer", footers),
        ("quoted reply", quotes),
        ("over length", [text[max_chars:]]),
    ]
    removed = (Removed(reason, piece) for reason, parts in pieces if (piece := "\n".join(parts).strip()))
    return CleanedEmail(text[:max_chars], tuple(removed))


def _is(pattern: re.Pattern[str], line: str) -> bool:
    return len(line) <= _LONGEST_MARKER_LINE and pattern.fullmatch(line) is not None


def _without_quotes(lines: list[str]) -> tuple[list[str], list[str]]:
    """Lines marked with `>` go one by one, so that answers between and below them stay.

    An unmarked earlier message runs from its header to the end. A forwarded one is the point of the email.
    """
    kept: list[str] = []
    quoted: list[str] = []
    written = forwarded = False
    index = 0
    while index < len(lines):
        line, *following = lines[index : index + 5]
        header = 0 if forwarded else _header_lines(line, following)
        marked = next(filter(None, following[header - 1 :]), "").startswith(">") if header else False
        if header and written and not marked:
            return kept, quoted + lines[index:]
        if marked or line.startswith(">"):
            quoted += lines[index : index + max(header, 1)]
            index += max(header, 1)
            continue
        kept.append(line)
        written = written or bool(line)
        forwarded = forwarded or _is(_FORWARDED, line) or bool(header)
        index += 1
    return (kept, quoted) if written else (lines, [])


def _header_lines(line: str, following: list[str]) -> int:
    """How many lines here introduce an earlier message: usually none."""
    if not _MAY_OPEN_HEADER.match(line):
        return 0
    after, after_that = [*following, "", ""][:2]
    if _is(_ORIGINAL, line) or _is(_ATTRIBUTION, line) or (_is(_FROM, line) and _is(_SENT, after)):
        return 1
    if _is(_RULE, line) and _is(_FROM, after) and _is(_SENT, after_that):
        return 1
    wrapped = ("<" in line or "@" in after or len(after.split()) == 1) and not _is(_ATTRIBUTION, after)
    return 2 if wrapped and _is(_ATTRIBUTION, f"{line} {after}") else 0


def _without_footers(text: str) -> tuple[str, list[str]]:
    kept, footers, done = [], [], 0
    for match in _FOOTER.finditer(text):
        start, end = match.span("sentence")
        if start >= done and not _FIRST_PERSON.search(match["sentence"]):
            kept.append(text[done:start])
            footers.append(match["sentence"])
            done = end
    rest = "".join(kept) + text[done:]
    return (rest, footers) if rest.strip() else (text, [])


def _without_signature(lines: list[str]) -> tuple[list[str], list[str]]:
    """A signature is a sign-off near the end with only names, titles and numbers below it."""
    devices = [line for line in lines if _is(_DEVICE, line)]
    lines = [line for line in lines if not _is(_DEVICE, line)]
    written = [index for index, line in enumerate(lines) if line]
    cut = len(lines)
    for index in reversed(written[1:][-_SIGNATURE_LINES:]):
        if _is(_SIGN_OFF, lines[index]):
            cut = index
        elif _says_something(lines[index]):
            break
    return (lines[:cut], lines[cut:] + devices) if written else (devices, [])


def _says_something(line: str) -> bool:
    words = [word for word in (token.strip(".,!:;") for token in line.split()) if word.isalpha()]
    plain = sum(not word.istitle() for word in words)
    unspaced = any(
        len(word) > 6 and word.lower() == word.upper() for word in words
    )  # Chinese, Japanese, Thai
    return unspaced or line.endswith(("?", "!")) or len(line) > 120 or (plain >= 2 and 2 * plain > len(words))
