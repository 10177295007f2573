"""What the token budget does to a question."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Self

from laya_runtime.tokens.prompt import TokenRow


@dataclass(frozen=True)
class Budget:
    """What a checkpoint's token budget does to the question, whatever the state."""

    model: str
    options: int
    distinct: int
    options_cut: int
    tokens_per_option: int | None
    instruction_tokens_lost: int
    state_tokens: int
    """The room left for a state."""
    identical: list[list[str]]

    @classmethod
    def of(cls, model: str, row: TokenRow) -> Self:
        return cls(
            model,
            len(row.options),
            row.distinct_options,
            sum(option.dropped > 0 for option in row.options),
            max(option.stop for option in row.options) if row.tokens_per_option else None,
            row.instruction.dropped,
            row.max_len - len(row.ids) + len(row.state.kept),
            identical_options(row),
        )


def identical_options(row: TokenRow) -> list[list[str]]:
    """Groups of labels that the cuts left with the same tokens."""
    groups = defaultdict(list)
    for piece, index in zip(row.options, row.question.order, strict=True):
        groups[piece.kept].append(str(row.question.options[index].label))
    return [labels for labels in groups.values() if len(labels) > 1]
