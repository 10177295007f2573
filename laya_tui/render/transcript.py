"""Draw a conversation as who said what, with the part that the model never read struck out."""

import json
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from rich.text import Text

from laya_runtime.conversations import ROLE_KEYS
from laya_runtime.questions import state_text
from laya_tui.terminal.palette import Palette
from laya_tui.terminal.text import printable

_WORDS_KEYS = ("content", "text", "message", "value")
_SHOWN_CHARACTERS = 20_000


def is_conversation(state: Any) -> bool:
    """Recognise a list of turns. A list of other records or of numbers is better shown as JSON."""
    if not isinstance(state, list) or not state:
        return False
    return all(isinstance(turn, str) or (isinstance(turn, dict) and _words_key(turn)) for turn in state)


def readable(state: Any, colours: Palette) -> Text:
    """Draw a conversation as its transcript, and any other state as its text."""
    if is_conversation(state):
        return transcript(state, colours)
    text = state_text(state)
    shown = text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]} …"
    return Text(printable(shown, keep="\n"))


def transcript(turns: Sequence[Any], colours: Palette, unread: int = 0, deciding: range = range(0)) -> Text:
    """`unread` counts the characters lost from the start of the JSON; `deciding` holds turns to mark.

    Of a very long conversation only the end is drawn, as that is what the model keeps.
    """
    drawn: list[Text] = []
    room, end_of_turn = _SHOWN_CHARACTERS, len(_as_json(turns)) - len("]")
    for number in reversed(range(len(turns))):
        if room <= 0:
            drawn.append(Text(f"… {number + 1:,} earlier turns", colours.muted))
            break
        start = end_of_turn - len(_as_json(turns[number]))
        text = _turn(turns[number], unread - start, room, colours)
        drawn.append(Text.assemble(("▌", colours.accent), text) if number in deciding else text)
        room, end_of_turn = room - max(len(text), 80), start - len(", ")
    return Text("\n").join(reversed(drawn))


def _turn(turn: Any, unread: int, room: int, colours: Palette) -> Text:
    fields = dict(turn) if isinstance(turn, dict) else {"content": turn}
    speaker = next((str(fields.pop(key)) for key in ROLE_KEYS if key in fields), "")
    value = fields.pop(_words_key(fields) or "")
    words = value if isinstance(value, str) else _as_json(value)
    body = Text(printable(words, keep="\n"), colours.text)
    if unread > 0:
        unread_words = unread - _as_json(turn).rfind(_as_json(value))
        # JSON spells some characters with two, so the cut's place in the words has to be searched for.
        lost = bisect_left(
            range(len(words)), unread_words, key=lambda count: len(_as_json(words[:count])) - 1
        )
        body.stylize(f"strike {colours.muted}", 0, lost)
        if 0 < lost < len(words):
            body.stylize(f"not strike reverse {colours.bad}", lost - 1, lost)
    if len(body) > room:
        body = Text("… ", colours.muted) + body[-room:]
    colour = colours.accent if speaker.lower() in ("user", "customer", "human") else colours.primary
    return Text.assemble(
        (printable(f"{speaker[:40]}: " if speaker else "› "), f"bold {colour}"),
        body,
        (printable(f" {_as_json(fields)[:200]}") if fields else "", colours.muted),
    )


def _words_key(turn: dict[str, Any]) -> str | None:
    return next((key for key in _WORDS_KEYS if key in turn), None)


def _as_json(value: Any) -> str:
    """Write JSON exactly as the model is given it, so that character positions match."""
    return json.dumps(value, ensure_ascii=False)
