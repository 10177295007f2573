"""The exact tokens of each pass behind an answer, with what was cut."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from laya_runtime.answer import Answer
from laya_runtime.backends.backend import Reply
from laya_runtime.tokens.prompt import Piece, TokenRow
from laya_runtime.tokens.tokenizer import Tokenizer
from laya_tui.answering.budgets import identical_options
from laya_tui.answering.outcome import DocumentOutcome
from laya_tui.render.bars import calibration
from laya_tui.terminal.text import fit, printable
from laya_tui.ui.views.view import QuestionView

_SHOWN_DROPPED = 120
_LISTED_PASSES = 5


class ReadView(QuestionView):
    TITLE = "Read"
    PURPOSE = "What the model read"
    NEEDS_TOKENS = True
    HELP = (
        "The tokens behind each answer; every second one is shaded. Text after ✂ was cut, and the model "
        "never saw it. The instruction and options share head_max_len, and the state gets what is left of "
        "max_len. A method asks in several passes, and the view opens on the one that decides."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "turn(1)", "Next pass"),
        Binding("p", "turn(-1)", "Previous pass"),
    ]
    _chosen_pass: tuple[str, int] | None = None
    """The id of the question, and the number of the pass, that the user last chose with n or p."""

    def stands_out(self, answer: Answer) -> bool:
        return any(_tokens_lost(answer).values())

    def badge(self, answer: Answer) -> Text:
        colours = self.workspace.palette
        if cuts := [f"{name} −{count:,}" for name, count in _tokens_lost(answer).items() if count]:
            return Text(f"✂ {', '.join(cuts)}", colours.bad)
        passes = len(answer.passes)
        size = f"{passes:,} passes" if passes > 1 else f"{answer.reading.input_tokens:,} tokens"
        return Text(f"{size}, all read", colours.muted)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "turn" or bool(self.workspace.document.methods)

    def action_turn(self, step: int) -> None:
        if self.index < len(self.answers):
            answer = self.answers[self.index]
            self._chosen_pass = answer.id, (self._pass_index(answer) + step) % len(answer.passes)
            self.redraw()

    def _pass_index(self, answer: Answer) -> int:
        if self._chosen_pass and self._chosen_pass[0] == answer.id:
            return min(self._chosen_pass[1], len(answer.passes) - 1)
        return next(index for index, reply in enumerate(answer.passes) if reply is answer.merged.deciding)

    def about(self, outcome: DocumentOutcome, answer: Answer, width: int) -> list[Text]:
        colours, index = self.workspace.palette, self._pass_index(answer)
        row = answer.passes[index].token_row
        assert outcome.prompter and row  # the view needs tokens
        lines = self._pass_list(answer, index, width) if len(answer.passes) > 1 else []
        lines += self._budget(row, width)
        for labels in identical_options(row):
            lines.append(Text(printable(f"Identical after the cut: {', '.join(labels)}"), colours.bad))
        tokens = self._tokens(row, outcome.prompter.tokenizer)
        return [*lines, Text(), *tokens, Text(), Text(calibration(answer), colours.muted)]

    def _pass_list(self, answer: Answer, shown: int, width: int) -> list[Text]:
        """List the passes around the one that is shown, each with the option that it favours."""
        colours, count = self.workspace.palette, len(answer.passes)
        decides = ", which decides" if answer.passes[shown] is answer.merged.deciding else ""
        lines = [Text(f"Pass {shown + 1:,} of {count:,}{decides}", "bold")]
        first = max(min(shown - _LISTED_PASSES // 2, count - _LISTED_PASSES), 0)
        for index, reply in enumerate(answer.passes[first : first + _LISTED_PASSES], first):
            words = fit(f"{' · '.join(reply.request.steps)} → {_favourite(reply)}", width - 2)
            lines.append(
                Text(f"▸ {words}", colours.accent) if index == shown else Text(f"  {words}", colours.muted)
            )
        return lines

    def _tokens(self, row: TokenRow, tokenizer: Tokenizer) -> list[Text]:
        colours = self.workspace.palette

        def special(id: int) -> Text:
            return Text(printable(tokenizer.decode([id])), colours.muted)

        instruction = self._piece(tokenizer, row.instruction, colours.primary)
        lines = [special(tokenizer.cls) + instruction + special(tokenizer.sep)]
        lines += [
            special(tokenizer.mask) + self._piece(tokenizer, piece, colours.accent) for piece in row.options
        ]
        # A row that overflows max_len loses the separators after its options and its state.
        end_of_options = row.markers[-1] + 1 + row.options[-1].stop
        separators = len(row.ids) - end_of_options - len(row.state.kept)
        if separators > 0:
            lines[-1] += special(tokenizer.sep)
        state = self._piece(tokenizer, row.state, colours.text)
        return [*lines, state + special(tokenizer.sep) if separators > 1 else state]

    def _budget(self, row: TokenRow, width: int) -> list[Text]:
        colours = self.workspace.palette
        instruction, state = row.markers[0], len(row.state.kept)
        parts = [
            ("instruction", instruction, "█", colours.primary),
            ("options", len(row.ids) - instruction - state, "▓", colours.accent),
            ("state", state, "▒", colours.text),
            ("free", row.max_len - len(row.ids), "·", colours.muted),
        ]
        bar, used = Text(), 0
        for _, count, cell, colour in parts:
            used += count
            bar.append(cell * (round(used / row.max_len * width) - len(bar)), colour)
        legend = Text(" ").join(
            Text(f"{cell} {name} {count}", colour) for name, count, cell, colour in parts[:-1]
        )
        limits = f"{len(row.ids)} of max_len {row.max_len} · head_max_len {row.head_max_len}"
        return [bar, legend, Text(limits, colours.muted)]

    def _piece(self, tokenizer: Tokenizer, piece: Piece, colour: str) -> Text:
        before, after = piece.tokens[: piece.start], piece.tokens[piece.stop :]
        kept = Text(style=colour)
        for n, text in enumerate(_token_texts(tokenizer, piece.kept)):
            kept.append(printable(text), f"on {self.workspace.palette.track}" if n % 2 else "")
        scissors = Text(f" ✂ {piece.dropped:,} cut ", f"bold reverse {self.workspace.palette.bad}")
        parts = [self._dropped(tokenizer, before), scissors] if before else []
        parts += [kept, scissors, self._dropped(tokenizer, after)] if after else [kept]
        return Text.assemble(*parts)

    def _dropped(self, tokenizer: Tokenizer, ids: Sequence[int]) -> Text:
        half = _SHOWN_DROPPED // 2
        ends = [ids] if len(ids) <= _SHOWN_DROPPED else [ids[:half], ids[-half:]]
        return Text(
            printable(" […] ".join(map(tokenizer.decode, ends))), f"strike {self.workspace.palette.bad}"
        )


def _tokens_lost(answer: Answer) -> dict[str, int]:
    """Count, for each part of the request, the most tokens that any pass lost of it."""
    rows = [reply.token_row for reply in answer.passes if reply.token_row]
    return {
        "state": max((row.state.dropped for row in rows), default=0),
        "instruction": max((row.instruction.dropped for row in rows), default=0),
        "options": max((sum(option.dropped for option in row.options) for row in rows), default=0),
    }


def _favourite(reply: Reply) -> str:
    return reply.request.question.display_name(reply.logits.index(max(reply.logits)))


def _token_texts(tokenizer: Tokenizer, ids: Sequence[int]) -> list[str]:
    """Find the text that each token adds. Decoded alone, a token could lose its space or split a letter."""
    texts, context, start = [], 0, 0
    for stop in range(1, len(ids) + 1):
        text = tokenizer.decode(ids[context:stop])
        if not text.endswith("\ufffd") or stop - start >= 4 or stop == len(ids):
            texts.append(text[len(tokenizer.decode(ids[context:start])) :])
            context, start = start, stop
    return texts
