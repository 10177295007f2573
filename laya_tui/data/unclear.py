"""The guesses about a data set that may need a person. `EncodingUnclear` is with the text files."""

from collections.abc import Sequence

from laya_runtime.errors import Unclear


class HeaderUnclear(Unclear):
    setting = "header"
    question = "Does the table have a header?"

    def __init__(self, problem: str) -> None:
        choices = {"No, every row is data": False, "Yes, that row names the columns": True}
        super().__init__(problem, "Give --no-header if every row is data, or else --header.", choices)


class SheetUnclear(Unclear):
    setting = "sheet"
    question = "Which sheet holds the rows?"

    def __init__(self, problem: str, sheets: Sequence[str]) -> None:
        advice = f"Choose one with --sheet: {', '.join(map(repr, sheets[:20]))}."
        super().__init__(problem, advice, {sheet: sheet for sheet in sheets})


class ColumnUnclear(Unclear):
    def __init__(self, problem: str, advice: str, columns: Sequence[str]) -> None:
        super().__init__(problem, advice, {column: column for column in columns})


class TextColumnUnclear(ColumnUnclear):
    setting = "text_column"
    question = "Which column holds the text?"


class LabelColumnUnclear(ColumnUnclear):
    setting = "label_column"
    question = "Which column holds the right answers?"
