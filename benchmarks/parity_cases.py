"""The requests on which this runtime must agree with the official package."""

from typing import Any

Request = dict[str, Any]

_TICKET = "You billed my card twice in March. Please refund $49 today."
_STORY = (
    "The parcel left the depot on Monday and the tracking page has shown the same scan ever since. "
    "I called twice, waited forty minutes each time, and was told that somebody would write back. "
    "Nobody did. Meanwhile the invoice arrived, with a late fee for goods that I have never seen. "
    "My neighbour ordered the same lamp a week after me and has been reading by it since Friday. "
    "I would like either the lamp or my money, and I would like the fee removed in both cases. "
    "If neither can be done by the end of the month, close the account and delete my details. "
)
_THREAD = [
    {"role": "user", "content": "My card was declined at the station."},
    {"role": "assistant", "content": "Sorry about that. Is it frozen in the app?"},
    {"role": "user", "content": "No, and now I have missed my train!"},
]
_WORDS = list(dict.fromkeys(word.strip(".,").lower() for word in _STORY.split()))


def _choice(criteria: Any, instructions: Any = "Which fits?", **more: Any) -> dict[str, Any]:
    return {"type": "choice", "instructions": instructions, "criteria": criteria, **more}


def _score(criteria: list[Any], instructions: Any = "How bad?", **more: Any) -> dict[str, Any]:
    return {"type": "score", "instructions": instructions, "criteria": criteria, **more}


def _noul(instructions: Any = "Is it urgent?", **more: Any) -> dict[str, Any]:
    return {"type": "noul", "instructions": instructions, **more}


def _ask(state: Any, *questions: dict[str, Any], **limits: int) -> Request:
    return {"state": state, "questions": {f"q{n}": q for n, q in enumerate(questions)}, **limits}


_TEAM = _choice(["billing", "technical", "sales"], "Which team?")
_MOOD = _score(["calm", "annoyed", "furious"], "How upset?")
_EACH = _TEAM, _MOOD, _noul()

CASES: dict[str, Request] = {
    "every type": _ask(_TICKET, *_EACH),
    "few options": _ask("Where is my parcel?", *(_choice(_WORDS[:n]) for n in (1, 2, 3, 4, 5, 6))),
    "many options": _ask("Late fee.", *(_choice(_WORDS[:n]) for n in (10, 11, 20, 50))),
    "levels": _ask("Awful.", *(_score(_WORDS[:n]) for n in (1, 2, 5, 7, 11))),
    "descriptions": _ask(
        "The app crashes.",
        _choice({"bug": "a fault", "idea": None, "praise": "", "other": "anything else"}),
        _choice({"a": {"kind": "café"}, "b": [1, 2], "c": 0, "d": False}),
        _score([{"level": "none"}, 2, "très grave"]),
    ),
    "scalar labels": _ask("Table for two.", _choice([1, 2, 3]), _choice([0.5, "x"]), _choice([True, False])),
    "noul criteria and labels": _ask(
        "Cancel my plan.",
        _noul(criteria={"true": "it cannot wait", "false": "no hurry"}),
        _noul(criteria={"True": "they will leave"}),
        _noul(labels={"false": "stay", "true": " go "}),
        _noul(labels={"false": "no", "true": "yes"}, criteria={"false": "", "true": "at once"}),
    ),
    "option_order": _ask(
        "Send an invoice.",
        _TEAM | {"option_order": [2, 0, 1]},
        _MOOD | {"option_order": [1, 2, 0]},
        _noul(option_order=[1, 0]),
    ),
    "instructions as JSON": _ask(
        "Hello.", _noul({"ask": "Un café?"}), _choice(["a", "b"], ["pick", "one"]), _score(["x", "y"], 42)
    ),
    "mask text": _ask(
        "a [MASK] b <mask> [SEP] [CLS]",
        _choice(["[MASK]", "x[MASK]y", "<mask>"], "Fill [MASK] in."),
        _noul("[MASK]?", criteria={"true": "[MASK] [SEP]"}),
    ),
    "JSON state": _ask({"from": "zoë@example.com", "paid": False, "items": [1, None]}, *_EACH),
    "other scripts": _ask("Не работает 😡 退款\n\t  e\u0301", _TEAM, _noul("¿Es urgente?")),
    "empty state": _ask("", *_EACH),
    "conversation": _ask(_THREAD, _TEAM, _noul()),
    "beyond the window": _ask(_STORY + _STORY[:330], _MOOD, _noul("Is a refund wanted?")),
    "long and short rows": _ask("Hi.", _noul(), _noul(_STORY), _TEAM),
    "cut 1, a long option": _ask("Late.", _choice({"delivery": _STORY, "other": None})),
    "cut 2, options share": _ask(
        "Late.",
        _choice(dict.fromkeys(_WORDS[:4], _TICKET)),
        _choice([f"the very same opening words {word}" for word in _WORDS[:9]]),
        head_max_len=48,
    ),
    "cut 3, the instruction": _ask("Late.", _noul(_STORY), _score(_WORDS[:4], _STORY), head_max_len=32),
    "cut 4, the state's end": _ask(_STORY, *_EACH, max_len=48),
    "cut 4, the state's start": _ask(_THREAD, _TEAM, _MOOD, max_len=40),
    "cut 4, at full context": _ask(_STORY * 10, _TEAM),
    "cut 5, the row": _ask(_TICKET, _choice({"a": None, "b": _STORY}), _noul("Late?"), max_len=26),
}
