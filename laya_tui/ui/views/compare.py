"""Two models on the same request: two checkpoints, or a checkpoint and a server."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from rich.text import Text

from laya_runtime.answer import Answer
from laya_tui.answering.models import Models
from laya_tui.answering.outcome import DocumentOutcome, answer_document, route_document
from laya_tui.answering.worker import Slot
from laya_tui.document.document import Document
from laya_tui.render import bars
from laya_tui.render.server_text import spent
from laya_tui.terminal.text import fit, printable
from laya_tui.ui.live import typing_pause
from laya_tui.ui.views.view import QuestionView
from laya_tui.ui.workspace import Workspace

_SIDE_BY_SIDE_FROM = 64


class CompareView(QuestionView):
    TITLE = "Router"
    PURPOSE = "Two models, one request"
    HELP = "The model that answers now comes first. ≠ marks a disagreement."

    def __init__(self, workspace: Workspace, tabs: Sequence[str], models: Models, model: str | None) -> None:
        """Compare the present answers with those of `models`. A given `model` replaces the file's."""
        super().__init__(workspace, tabs)
        self._models, self._model = models, model
        self._asked: DocumentOutcome | None = None
        self._pair: tuple[DocumentOutcome, DocumentOutcome] | None = None
        """The present model's outcome, and the other model's."""

    def on_mount(self) -> None:
        self.workspace.servers.set_compared(self, self._models.remote)

    def retire(self) -> None:
        super().retire()
        self.workspace.servers.set_compared(self, None)

    @property
    def answers(self) -> Sequence[Answer]:
        live = self.workspace.live
        return live.outcome.all_answers if live.outcome and not live.error else ()

    def items(self) -> list[Text]:
        outcome = self.workspace.live.outcome
        if outcome and outcome.document != self.workspace.document:  # typing goes on
            self._asked = self._pair = None
            self.workspace.live.worker.cancel(Slot.VIEW)
        elif outcome and outcome is not self._asked:
            self._ask_other(outcome)
        return super().items()

    def _ask_other(self, outcome: DocumentOutcome) -> None:
        live, our_models = self.workspace.live, self.workspace.models
        is_timed = bool(outcome.remote or self._models.remote)

        def answer(models: Models, document: Document) -> DocumentOutcome:
            asked = models.afresh() if is_timed else models
            return answer_document(asked, document, route_document(asked, document), live.worker.pause)

        def answered(ours: DocumentOutcome, theirs: DocumentOutcome) -> None:
            if outcome is self._asked:
                self._pair = ours, theirs

        def job() -> None:
            document = outcome.document
            theirs = answer(self._models, replace(document, model=self._model or document.model))
            # The time of an answer that was partly remembered would say nothing.
            ours = answer(our_models, document) if is_timed and outcome.computed < outcome.passes else outcome
            live.post(answered, ours, theirs)

        self._asked, self._pair = outcome, None
        self.work(job, delay=typing_pause(self._models))

    def _theirs(self, answer: Answer) -> Answer | None:
        return _answer_in(self._pair[1], answer.id) if self._pair else None

    def badge(self, answer: Answer) -> Text:
        colours, other = self.workspace.palette, self._theirs(answer)
        if other is None:
            return Text("…", colours.muted)
        ours, theirs = _verdict(answer), _verdict(other)
        if ours == theirs:
            return Text(f"= {ours}", colours.muted)
        return Text(f"≠ {ours} / {theirs}", f"bold {colours.warning}")

    def about(self, outcome: DocumentOutcome, answer: Answer, width: int) -> list[Text]:
        colours, other = self.workspace.palette, self._theirs(answer)
        if self._pair is None or other is None:
            name = self._models.remote.endpoint if self._models.remote else self._model or "This machine"
            state = "is working…" if self._pair is None and not self.failure else "gave no answer."
            return [Text(printable(f"{name} {state}"), colours.muted)]
        column = (width - 3) // 2 if width >= _SIDE_BY_SIDE_FROM else width
        ours, theirs = self._side(self._pair[0], answer, column), self._side(self._pair[1], other, column)
        if column == width:
            return [*ours, *theirs]
        pairs = zip_longest(ours, theirs, fillvalue=Text(" " * column))
        return [Text.assemble(left, (" │ ", colours.muted), right) for left, right in pairs]

    def _side(self, outcome: DocumentOutcome, answer: Answer, width: int) -> list[Text]:
        colours, name, facts = self.workspace.palette, outcome.model, []
        if self._models.remote or self.workspace.models.remote:
            name += f" at {outcome.remote.endpoint}" if outcome.remote else " on this machine"
            facts = [Text(fit(" · ".join(spent(outcome)), width), colours.muted)]
        if answer.lacks_probabilities:
            note = Text(printable(answer.server_note), colours.warning).wrap(self.app.console, width)
            drawn = [Text(fit(line.plain, width), colours.warning) for line in note]
        else:
            drawn = bars.answer_lines(answer, width, bars.label_width([answer.question], width), colours)
        return [Text(fit(name, width), f"bold {colours.primary}"), *facts, *drawn]


def _answer_in(outcome: DocumentOutcome, id: str) -> Answer | None:
    return next((answer for answer in outcome.all_answers if answer.id == id), None)


def _verdict(answer: Answer) -> str:
    if answer.refusal:
        return "no answer"
    name = printable(answer.question.display_name(answer.winner))
    return f"{name}, escalated" if answer.escalate else name
