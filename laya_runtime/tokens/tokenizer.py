"""A checkpoint's tokenizer, the same on `tokenizers` 0.x and 1.x."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any
from unicodedata import normalize

import tokenizers

from laya_runtime.checkpoints.config import read_json
from laya_runtime.errors import CheckpointError
from laya_runtime.values import without_surrogates

_VISIBLE = re.compile(r"\S")


class Tokenizer:
    def __init__(self, folder: Path, subfolder: str = "tokenizer") -> None:
        path = folder / subfolder / "tokenizer.json"
        try:
            self._backend = _open(path)
        except Exception as error:  # noqa: BLE001 - the 0.x line raises a bare Exception
            raise CheckpointError(f"Cannot read the tokenizer {path}: {error}.") from None
        # The encoder config's token ids are wrong for `multilingual`; these are the ones it was trained with.
        config = read_json(folder / subfolder / "tokenizer_config.json")
        _, self.cls = self._special(config, "cls_token")
        _, self.sep = self._special(config, "sep_token")
        self._mask_text, self.mask = self._special(config, "mask_token")

    def _special(self, config: dict[str, Any], key: str) -> tuple[str, int]:
        token = config.get(key)
        text = token.get("content") if isinstance(token, dict) else token
        if not isinstance(text, str) or (id := self._backend.token_to_id(text)) is None:
            raise CheckpointError(f"{key} in tokenizer_config.json is {text!r}, which the tokenizer lacks.")
        return text, id

    def encode(self, text: str) -> tuple[int, ...]:
        """Tokenise one piece of a row. Users' text can never produce an option marker."""
        text = without_surrogates(text.replace(self._mask_text, " "))
        return tuple(self._backend.encode(text, add_special_tokens=False).ids)

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._backend.decode(list(ids), skip_special_tokens=False))

    def covered(self, text: str, ids: Sequence[int], *, from_end: bool = False) -> int:
        """Count the characters at the start, or end, of `text` that its first, or last, tokens `ids` hold.

        1.x encodings have no offsets, and decoding need not restore spacing, case or the way that accents are
        written. So this counts code points other than white space, with every accent apart from its letter.
        """
        decoded = self._whole_characters(ids, from_end)
        left = len(_VISIBLE.findall(normalize("NFD", decoded)))
        text = text.replace(self._mask_text, " " * len(self._mask_text))
        count = 0
        for character in _VISIBLE.finditer(text[::-1] if from_end else text):
            left -= len(normalize("NFD", character[0]))
            if left < 0:
                break
            count = character.end()
        return count

    def _whole_characters(self, ids: Sequence[int], from_end: bool) -> str:
        """Decode tokens, leaving out a character that the cut has split."""
        parts = []
        for are_bytes, run in groupby(ids, self._bytes.__contains__):
            if are_bytes:  # given one stray byte, the library would garble the whole run
                parts.append(bytes(self._bytes[id] for id in run).decode(errors="ignore"))
            else:
                parts.append(self.decode(list(run)))
        return re.sub("^\ufffd{1,3}" if from_end else "\ufffd$", "", "".join(parts))

    @cached_property
    def _bytes(self) -> dict[int, int]:
        """A tokenizer such as multilingual's has a token for each byte, to spell out rare characters."""
        ids = {self._backend.token_to_id(f"<0x{byte:02X}>"): byte for byte in range(256)}
        return {id: byte for id, byte in ids.items() if id is not None}


def _open(path: Path) -> Any:
    tokenizer: Any = tokenizers.Tokenizer.from_file(str(path))
    if hasattr(tokenizer, "compile"):
        tokenizer.padding = tokenizer.truncation = None
        return tokenizer.compile()
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
