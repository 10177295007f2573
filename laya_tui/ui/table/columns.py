"""Choose the columns that make the state and hold the labels, and how the file is read."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import OptionList, Static

from laya_runtime.kinds import Question
from laya_runtime.specification.data import Source
from laya_runtime.text_files import ENCODINGS
from laya_tui.checks.wording import named_fields
from laya_tui.data.columns import FieldsShape, Shape, TextShape
from laya_tui.data.sheet import Sheet
from laya_tui.terminal import theme
from laya_tui.terminal.text import dump_json, fit, printable
from laya_tui.ui.dialogs import Choice, Dialog, Prompt

_PREVIEW_CHARACTERS = 130


@dataclass(frozen=True)
class ColumnChoice:
    source: Source
    question_from: str | None = None
    """The column whose values are to make a new choice, or a noul each."""


class ColumnsDialog(Dialog[ColumnChoice]):
    DEFAULT_CSS = """
    ColumnsDialog > .box { width: 78; }
    ColumnsDialog > .box > OptionList { max-height: 9; }
    ColumnsDialog #preview { height: 2; margin-top: 1; }
    ColumnsDialog #warning { height: 1; color: $warning; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "toggle_state"),
        Binding("n", "name_field"),
        Binding("l", "toggle_labels"),
        Binding("b", "build_question"),
        Binding("e", "encoding"),
        Binding("h", "header"),
        Binding("s", "sheet"),
    ]

    def __init__(self, sheet: Sheet, question: Question | None) -> None:
        super().__init__()
        self._sheet, self._id = sheet, str(question.id) if question else None
        self._named_by_question = named_fields(question) if question else []
        in_use = [*sheet.shape.columns, *sheet.label_columns.values()]  # these may be dotted paths
        self._fields = {column: column for column in (*sheet.dataset.columns, *in_use)}
        """The name that each column has, or would have, as a field of the state."""
        if isinstance(sheet.shape, FieldsShape):
            self._fields |= {column: name for name, column in sheet.shape.fields.items()}
        self._chosen = set(sheet.shape.columns)
        self._label_column = sheet.label_columns.get(self._id or "")

    def compose(self) -> ComposeResult:
        dataset, palette = self._sheet.dataset, theme.palette(self.app.current_theme.dark)
        keys = {
            "space": "put this column in the state, or take it out",
            "n": "give it another name in the state",
            "l": f"use it as the labels of {self._id or 'the question'}",
            "b": "build a choice from its values, or a noul for each label listed",
            "e h": f"change the encoding or header ({dataset.description})",
        }
        if dataset.sheets:
            keys["s"] = "read another sheet"
        lines = [
            Text.assemble((f"{key:7}", f"bold {palette.accent}"), (printable(meaning), palette.muted))
            for key, meaning in keys.items()
        ]
        with self.box(f"Columns of {dataset.path.name}", "enter applies · esc cancels"):
            yield OptionList(compact=True)
            yield Static(id="preview")
            yield Static(id="warning")
            yield Static(Text("\n").join(lines))

    def on_mount(self) -> None:
        self._draw()

    @property
    def _column(self) -> str:
        return list(self._fields)[self.query_one(OptionList).highlighted or 0]

    def action_toggle_state(self) -> None:
        others = {column for id, column in self._sheet.label_columns.items() if id != self._id}
        if self._column in (self._label_column, *others):
            problem = f"{self._column} holds labels, so the state would give away the answer."
            self.notify(printable(problem), severity="error", markup=False)
            return
        self._chosen ^= {self._column}
        self._draw()

    def action_name_field(self) -> None:
        column = self._column

        def rename(name: str) -> None:
            others = {self._fields[each] for each in self._chosen - {column}}
            if name in others or not name or {"=", ","} & set(name):
                self.notify("A field needs a name of its own, without = or a comma.", severity="error")
                return
            self._fields[column] = name
            if column not in self._chosen:
                self.action_toggle_state()
            self._draw()

        suggested = next(iter(self._missing_fields()), self._fields[column])
        Prompt(f"The name of {column} in the state", suggested).ask(self.app, rename)

    def action_toggle_labels(self) -> None:
        if self._id:
            self._label_column = None if self._label_column == self._column else self._column
            self._chosen.discard(self._column)
            self._draw()

    def action_build_question(self) -> None:
        self._chosen.discard(self._column)
        self._draw()
        if self._chosen:
            self.dismiss(ColumnChoice(replace(self._source(), label_column=None), self._column))

    def on_option_list_option_selected(self) -> None:
        if self._chosen:
            self.dismiss(ColumnChoice(self._source()))

    def action_encoding(self) -> None:
        self._read_again("encoding", "Which encoding was it saved in?", ENCODINGS)

    def action_header(self) -> None:
        self._read_again(
            "header", "Does a row name the columns?", {"Yes": True, "No, every row is data": False}
        )

    def action_sheet(self) -> None:
        if sheets := self._sheet.dataset.sheets:
            self._read_again("sheet", "Which sheet holds the rows?", {sheet: sheet for sheet in sheets})

    def _read_again(self, setting: str, question: str, choices: dict[str, Any]) -> None:
        """The columns may then have other names, so they are guessed anew."""
        source = replace(self._sheet.source, text_column=None, state_columns=(), label_column=None)
        sources = [replace(source, **{setting: value}) for value in choices.values()]
        Choice(self._sheet.dataset.path.name, question, list(choices)).ask(
            self.app, lambda at: self.app.call_later(self.dismiss, ColumnChoice(sources[at]))
        )

    def _state_columns(self) -> list[str]:
        return [column for column in self._fields if column in self._chosen]

    def _is_plain_text(self) -> bool:
        """One column is the whole state, unless it was renamed or the file's own state has such a field."""
        shape = self._sheet.shape
        known = shape.model_state if isinstance(shape, FieldsShape) else {}
        first, *others = self._state_columns()
        return not others and self._fields[first] == first and first not in known

    def _shape(self) -> Shape:
        columns = self._state_columns()
        if self._is_plain_text():
            return TextShape(columns[0])
        return FieldsShape({self._fields[column]: column for column in columns})

    def _missing_fields(self) -> list[str]:
        """Those that the question's instructions name, and the state lacks."""
        present = {self._fields[column] for column in self._chosen}
        return [name for name in self._named_by_question if name not in present]

    def _source(self) -> Source:
        source, shape, before = self._sheet.source, self._shape(), self._sheet.shape
        if self._label_column != self._sheet.label_columns.get(self._id or ""):
            source = replace(source, label_column=self._label_column and f"{self._id}={self._label_column}")
        if isinstance(shape, TextShape):
            return replace(source, text_column=shape.column, state_columns=())
        if isinstance(before, FieldsShape) and before.fields == shape.fields:
            shape = before  # its fields keep their order
        return replace(source, text_column=None, state_columns=shape.entries)

    def _draw(self) -> None:
        dataset, palette = self._sheet.dataset, theme.palette(self.app.current_theme.dark)
        width = min(max(map(cell_len, self._fields)), 24)
        examples = {column: next(iter(dataset.sample_texts(column)), "") for column in self._fields}
        examples = {column: " ".join(text[:200].split()) for column, text in examples.items()}
        lines = []
        for column, example in examples.items():
            role = ("         ", "")
            if column in self._chosen:
                role = (" ✓ state ", palette.accent)
            elif column == self._label_column:
                role = (" ✓ label ", palette.good)
            lines.append(
                Text.assemble(role, (fit(column, width), "bold"), ("  " + printable(example), palette.muted))
            )
        options = self.query_one(OptionList)
        highlighted = options.highlighted or 0
        options.set_options(lines).highlighted = highlighted

        columns = self._state_columns()
        each = _PREVIEW_CHARACTERS // max(2 * len(columns) - 1, 1)
        fields = {self._fields[column]: fit(examples[column], each).rstrip() for column in columns}
        preview = Text("The state needs a column.", palette.warning)
        if columns:
            preview = Text(next(iter(fields.values())) if self._is_plain_text() else dump_json(fields, None))
        self.query_one("#preview", Static).update(preview)

        missing = self._missing_fields() if columns and not self._is_plain_text() else []
        warning = f"The question names `{missing[0]}`. Press n to give a column that name." if missing else ""
        self.query_one("#warning", Static).update(Text(warning))
