"""Ask what to try against the present run."""

from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Grid
from textual.content import Content
from textual.suggester import SuggestFromList
from textual.widgets import Input, Label, Select, Static

from laya_runtime.checkpoints.catalog import PUBLISHED, STARTER
from laya_runtime.errors import InputError
from laya_tui.document.document import Document
from laya_tui.runs.setup import Setup
from laya_tui.terminal.text import printable
from laya_tui.ui.dialogs import Dialog
from laya_tui.ui.fields import Field


class CompareDialog(Dialog[Setup]):
    AUTO_FOCUS = "#wording"
    DEFAULT_CSS = """
    CompareDialog {
        Grid {
            height: auto; margin-top: 1;
            grid-size: 2; grid-columns: 14 1fr; grid-rows: 1; grid-gutter: 1 0;
        }
        Grid > Label, #note { color: $text-muted; }
        Grid Input, Grid SelectCurrent { margin: 0; padding: 0 1; background: $panel; }
        Grid Input:focus, Grid Select:focus > SelectCurrent { background: $primary 30%; }
        #note { margin: 1 0; }
        #note.error { color: $error; }
    }
    """

    def __init__(self, document: Document, present: Setup, server_model: str | None) -> None:
        """A model that is pinned on a server answers whatever checkpoint a setup names."""
        super().__init__()
        self._server_model = server_model
        self._document, self._present = document, present
        self._wordings = {
            str(question.id): printable(" ".join(question.instructions.split()))
            for question in document.questions
            if question.type == present.question.type
        }

    def compose(self) -> ComposeResult:
        ids = [(Content(printable(id[:200])), id) for id in self._wordings]
        names = SuggestFromList([*PUBLISHED, STARTER])
        with self.box("Compare on the same rows", "enter runs · esc cancels"):
            with Grid():
                yield Label("Question")
                yield Select(ids, value=self._present.id, allow_blank=False, compact=True)
                yield Label("Instructions")
                yield Field(self._wordings[self._present.id], id="wording", select_on_focus=False)
                yield Label("Checkpoint")
                field = Field(
                    placeholder="the same; or a name, folder or Hub id", id="model", suggester=names
                )
                if self._server_model:
                    field.placeholder, field.disabled = (
                        printable(f"{self._server_model}, on the server"),
                        True,
                    )
                yield field
            yield Static("Change any of these. Your file stays as it is.", id="note")

    def on_select_changed(self, event: Select.Changed) -> None:
        self.query_one("#wording", Input).value = self._wordings[str(event.value)]

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        try:
            self.dismiss(self._trial())
        except InputError as error:
            self.query_one("#note", Static).add_class("error").update(Content(printable(error)))

    def _trial(self) -> Setup:
        id, document = str(self.query_one(Select).value), self._document
        wording, model = (self.query_one(f"#{name}", Input).value.strip() for name in ("wording", "model"))
        if wording != self._wordings[id]:
            document = document.with_question(id, {**document.raw_questions[id], "instructions": wording})
        trial = Setup.named(replace(document, model=model or document.model), id)
        if trial is None:
            raise InputError("The instructions are empty.")
        if trial == self._present:
            raise InputError("Nothing differs yet. Change the question, its wording or the checkpoint.")
        return trial
