"""Lay a question and a state out as one row of tokens, and record every cut.

[CLS] instruction [SEP] [MASK] option [MASK] option … [SEP] state [SEP]
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from laya_runtime.checkpoints.config import read_config
from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.questions import State, state_text
from laya_runtime.tokens.tokenizer import Tokenizer

OPTION_TOKENS = 48
INSTRUCTION_RESERVE = 16
CACHED_PREFIXES = 128


class Piece(NamedTuple):
    """The tokens of one text, of which the model reads `tokens[start:stop]`."""

    tokens: tuple[int, ...]
    start: int
    stop: int

    @property
    def kept(self) -> tuple[int, ...]:
        return self.tokens[self.start : self.stop]

    @property
    def dropped(self) -> int:
        return len(self.tokens) - (self.stop - self.start)


class TokenRow(NamedTuple):
    """Exactly what the model reads for one question."""

    question: Question
    ids: tuple[int, ...]
    markers: tuple[int, ...]
    instruction: Piece
    options: tuple[Piece, ...]
    """These are in the order shown to the model, like `markers`."""
    state: Piece
    tokens_per_option: int | None
    """The share that each option, marker included, was cut to when they did not all fit."""
    distinct_options: int
    max_len: int
    head_max_len: int


class _Prefix(NamedTuple):
    ids: tuple[int, ...]
    markers: tuple[int, ...]
    instruction: Piece
    options: tuple[Piece, ...]
    tokens_per_option: int | None
    distinct_options: int


class Prompter:
    """This makes a checkpoint's token rows. It needs the config and the tokenizer, but no weights."""

    def __init__(self, folder: Path, cached_prefixes: int = CACHED_PREFIXES) -> None:
        self.config = read_config(folder)
        self.tokenizer = Tokenizer(folder)
        self._prefix = lru_cache(cached_prefixes)(partial(_prefix, self.tokenizer))

    def rows(
        self,
        states: Sequence[State],
        questions: Sequence[Question],
        max_len: int | None = None,
        head_max_len: int | None = None,
    ) -> list[list[TokenRow]]:
        """Give a list of token rows for each state, with one for each question."""
        max_len = self._budget("max_len", max_len, self.config.max_len)
        head_max_len = self._budget("head_max_len", head_max_len, self.config.head_max_len)
        prefixes = [
            self._prefix(
                f"{question.type} question: {question.instructions}",
                tuple(question.options[index].text for index in question.order),
                head_max_len,
            )
            for question in questions
        ]
        rows = []
        for state in states:
            tokens = self.tokenizer.encode(state_text(state))
            keep_end = isinstance(state, list)
            rows.append(
                [
                    self._row(question, prefix, tokens, keep_end, max_len, head_max_len)
                    for question, prefix in zip(questions, prefixes, strict=True)
                ]
            )
        return rows

    def _budget(self, name: str, value: int | None, default: int) -> int:
        if value is not None and (type(value) is not int or not 1 <= value <= self.config.positions):
            raise InputError(
                f"{name} must be a whole number from 1 to {self.config.positions}, not {value!r}."
            )
        return value or default

    def _row(
        self,
        question: Question,
        prefix: _Prefix,
        tokens: tuple[int, ...],
        keep_end: bool,
        max_len: int,
        head_max_len: int,
    ) -> TokenRow:
        if prefix.markers[-1] >= max_len:
            fitting = sum(marker < max_len for marker in prefix.markers)
            raise InputError(
                f"Question {question.id!r}: only {fitting} of its {len(prefix.markers)} options fit in "
                f"max_len={max_len}. Raise max_len to {len(prefix.ids) + 1} or more, or use fewer options."
            )
        room = min(max(0, max_len - len(prefix.ids) - 1), len(tokens))
        state = Piece(tokens, len(tokens) - room, len(tokens)) if keep_end else Piece(tokens, 0, room)
        ids, options = (*prefix.ids, *state.kept, self.tokenizer.sep), prefix.options
        if len(ids) > max_len:  # every marker fits, so this cut can only reach the last option
            last = options[-1]
            ids = ids[:max_len]
            options = (*options[:-1], _start(last.tokens, min(last.stop, max_len - prefix.markers[-1] - 1)))
        return TokenRow(
            question=question,
            ids=ids,
            markers=prefix.markers,
            instruction=prefix.instruction,
            options=options,
            state=state,
            tokens_per_option=prefix.tokens_per_option,
            distinct_options=prefix.distinct_options,
            max_len=max_len,
            head_max_len=head_max_len,
        )


def _start(tokens: tuple[int, ...], count: int) -> Piece:
    return Piece(tokens, 0, min(count, len(tokens)))


def _prefix(
    tokenizer: Tokenizer, instruction_text: str, option_texts: tuple[str, ...], budget: int
) -> _Prefix:
    options = [_start(tokenizer.encode(" " + text), OPTION_TOKENS) for text in option_texts]

    def left() -> int:
        return budget - sum(1 + option.stop for option in options)

    share = None
    if left() < INSTRUCTION_RESERVE:
        share = max(4, (budget - INSTRUCTION_RESERVE) // len(options))
        options = [_start(option.tokens, min(option.stop, share - 1)) for option in options]
    instruction = _start(tokenizer.encode(instruction_text), max(8, left()))

    ids, markers = [tokenizer.cls, *instruction.kept, tokenizer.sep], []
    for option in options:
        markers.append(len(ids))
        ids += (tokenizer.mask, *option.kept)
    distinct = len({option.kept for option in options})
    return _Prefix((*ids, tokenizer.sep), tuple(markers), instruction, tuple(options), share, distinct)
