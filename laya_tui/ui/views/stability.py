"""How far each answer moves when the question is put in ways that should not matter."""

from rich.cells import cell_len
from rich.text import Text

from laya_runtime.answer import Answer
from laya_tui.answering.outcome import DocumentOutcome
from laya_tui.checks.stability import Variant
from laya_tui.render import bars
from laya_tui.terminal.text import bar, fit, printable
from laya_tui.ui.views.view import QuestionView

_FIXED_CELLS = 27  # a variant's name, its probability and a remark
_NAME_CELLS = 15
_RANGE_CELLS = 10
_LONGEST_BAR = 24


class StabilityView(QuestionView):
    TITLE = "Stability"
    PURPOSE = "The same question, asked in other ways"
    HELP = (
        "A choice is asked again with its options reversed and rotated, a score with its scale reversed, "
        "and a noul with its options swapped and with the neutral labels A and B. If the winner changes, "
        "the question flips. The empty state is a control: “bias?” means that the wording alone gives the "
        "same answer. A noul's number is P(true)."
    )

    def on_mount(self) -> None:
        self.workspace.live.watch_stability(True)

    def retire(self) -> None:
        super().retire()
        self.workspace.live.watch_stability(False)

    def badge(self, answer: Answer) -> Text:
        found, colours = self.workspace.live.stability.get(answer.id), self.workspace.palette
        if found is None:
            return Text("checking…", colours.muted)
        if len(found.variants) == 1:
            return Text("cannot be varied", colours.muted)
        widest = max(high - low for low, high in found.ranges)
        moves = f", moves by {widest:.2f}" if widest >= 0.005 else ""
        return Text(f"flips{moves}", colours.warning) if found.flips else Text(f"steady{moves}", colours.good)

    def about(self, outcome: DocumentOutcome, answer: Answer, width: int) -> list[Text]:
        colours, question = self.workspace.palette, answer.question
        found = self.workspace.live.stability.get(answer.id)
        if found is None:
            return [Text("Checking…", colours.muted)]
        labels = min(bars.label_width([question], width), max(width - 30, 10))
        winners = (question.display_name(each.winner) for each in (*found.variants, found.control))
        winner_cells = min(max(cell_len(printable(name)) for name in winners), width - _FIXED_CELLS)
        cells = min(width - winner_cells - _FIXED_CELLS, _LONGEST_BAR)

        def line(variant: Variant, remark: str) -> Text:
            winner = fit(question.display_name(variant.winner), winner_cells)
            top = question.strength(variant.probabilities)
            return Text.assemble(
                (f"{variant.name:{_NAME_CELLS}}", colours.muted),
                (winner, colours.warning if remark else colours.text),
                " ",
                (bar(top, cells), f"{colours.primary} on {colours.track}"),
                f" {top:.2f} ",
                (remark, colours.warning),
            )

        lines = [Text(f"{'':{_NAME_CELLS}}answer, P(true)", colours.muted)] if question.type == "noul" else []
        lines += [line(each, "" if each.winner == answer.winner else "flips") for each in found.variants]
        lines += [line(found.control, "bias?" if found.control.winner == answer.winner else ""), Text()]
        extras = bars.Extras(ranges=found.ranges, flips=found.flips)
        heading, *drawn = bars.answer_lines(answer, min(width - _RANGE_CELLS, 90), labels, colours, extras)
        for text, index in zip(drawn, bars.shown_options(answer), strict=False):
            low, high = found.ranges[index]
            text.append(f" {low:.2f}–{high:.2f}", colours.muted)
        return [*lines, heading, *drawn]
