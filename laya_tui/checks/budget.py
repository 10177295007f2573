"""Lint rules that need a checkpoint's tokenizer and config: cuts and temperatures."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.methods.combining import LEAST_ROOM, first_round
from laya_runtime.questions import state_text
from laya_runtime.tokens.prompt import INSTRUCTION_RESERVE, OPTION_TOKENS, Prompter, TokenRow
from laya_tui.answering.budgets import identical_options
from laya_tui.checks.findings import Finding, Fix, method_fix
from laya_tui.checks.wording import without_id
from laya_tui.document.document import Document

_STEP = 32
_LARGEST_GROUP = 10  # english has a usable temperature for at most ten options


def budget_findings(document: Document, prompter: Prompter) -> Iterator[Finding]:
    prompter.rows([], [], *document.budgets)  # a bad budget or state is no one question's fault
    state_tokens = len(prompter.tokenizer.encode(state_text(document.state_as_read)))
    fitting: list[Question] = []
    for question in document.questions:
        asked = first_round(question, document.method(question))
        try:
            rows = prompter.rows([""], asked, *document.budgets)[0]
        except InputError as error:
            (roomy, *_) = prompter.rows([""], asked, prompter.config.positions, document.head_max_len)[0]
            fixes = _head_fixes(roomy, state_tokens, document, prompter)
            id = str(question.id)
            yield Finding("error", "options-overflow", id, without_id(str(error), id), *fixes)
            continue
        fitting += asked
        findings = (
            finding
            for row in rows
            for finding in _head_findings(row, _head_fixes(row, state_tokens, document, prompter), prompter)
        )
        yield from _without_repeats(findings)

    read_once = [question for question in fitting if not document.method(question).windows]
    rows = prompter.rows([document.state_as_read], read_once, *document.budgets)[0]
    if cut := [row for row in rows if row.state.dropped]:
        yield _state_finding(cut, prompter)
    yield from _temperature_findings({str(each.id): each for each in fitting}, document, prompter)


def _without_repeats(findings: Iterable[Finding]) -> Iterable[Finding]:
    """A tournament's groups repeat one another. Of the findings that one fix cures, one is enough."""
    distinct = {(each.code, None if each.fix else each.message): each for each in findings}
    return distinct.values()


def _temperature_findings(
    questions: dict[str, Question], document: Document, prompter: Prompter
) -> Iterator[Finding]:
    unfitted = []
    for id, question in questions.items():
        temperature = prompter.config.temperature(question.type, len(question.options))
        if id in document.temperatures or not temperature.note:
            continue
        if temperature.note == "unfitted":
            unfitted.append(id)
        else:
            message = (
                f"Its temperature is {temperature.value:g}, {temperature.note}: do not trust its confidence."
            )
            yield Finding("warning", "temperature-clamped", id, message)
    if unfitted:
        message = f"The checkpoint's temperature is unfitted for {_some(unfitted)}. Fit one on labelled data."
        yield Finding("note", "temperature-unfitted", "", message)


def _head_findings(row: TokenRow, fixes: list[Fix], prompter: Prompter) -> Iterator[Finding]:
    id, decode = str(row.question.id), prompter.tokenizer.decode
    shared = [piece for piece in row.options if piece.stop < min(len(piece.tokens), OPTION_TOKENS)]
    if groups := identical_options(row):
        distinct = f"Only {row.distinct_options} of {len(row.options)} options stay distinct once cut."
        message = f"{distinct} For example, these read the same: {_some(groups[0], most=3)}."
        yield Finding("error", "options-identical", id, message, *(fixes if shared else ()))
    elif shared:
        message = f"{len(shared)} of its options are cut to {shared[0].stop} tokens to share the budget."
        yield Finding("warning", "options-cut", id, message, *fixes)
    if row.instruction.dropped:
        lost = _quoted(decode(row.instruction.tokens[row.instruction.stop :]))
        yield Finding(
            "error", "instruction-cut", id, f"The end of the instruction is never read: {lost}", *fixes
        )
    for piece, index in zip(row.options, row.question.order, strict=True):
        if len(piece.tokens) > OPTION_TOKENS:
            lost, label = _quoted(decode(piece.tokens[OPTION_TOKENS:])), row.question.options[index].label
            message = f"Options keep {OPTION_TOKENS} tokens. Shorten {str(label)[:40]!r}, which loses: {lost}"
            yield Finding("warning", "option-too-long", id, message)


def _state_finding(cut: list[TokenRow], prompter: Prompter) -> Finding:
    worst = max(cut, key=lambda row: row.state.dropped)
    state = worst.state
    lost = state.tokens[: state.start][-200:] if state.start else state.tokens[state.stop :][-200:]
    ids = list(dict.fromkeys(str(row.question.id) for row in cut))
    message = (
        f"Up to {state.dropped:,} of the state's {len(state.tokens):,} tokens are never read by "
        f"{_some(ids)}: {_quoted(prompter.tokenizer.decode(lost))}"
    )
    fixes = []
    if len(state.kept) >= LEAST_ROOM:
        fixes.append(method_fix("read the state in windows", ids, windows=True))
    needed = _rounded(worst.markers[-1] + len(worst.options[-1].tokens) + len(state.tokens) + 3)
    if needed <= prompter.config.positions:
        fixes.append(Fix(f"raise max_len to {needed}", lambda document: replace(document, max_len=needed)))
    return Finding("error", "state-cut", "", message, *fixes)


def _head_fixes(row: TokenRow, state_tokens: int, document: Document, prompter: Prompter) -> list[Fix]:
    """List the fixes. A tournament comes first, as it keeps the budgets that were used in training."""
    fixes = [_smaller_groups(row), _room_for_head(row, state_tokens, document, prompter)]
    return [fix for fix in fixes if fix]


def _smaller_groups(row: TokenRow) -> Fix | None:
    """Offer the largest tournament groups in which the longest options fit beside the instruction."""
    room = row.head_max_len - max(len(row.instruction.tokens), INSTRUCTION_RESERVE)
    longest_first = sorted((1 + min(len(piece.tokens), OPTION_TOKENS) for piece in row.options), reverse=True)
    size = min(sum(total <= room for total in accumulate(longest_first)), _LARGEST_GROUP)
    if row.question.is_ordered or not 2 <= size < len(row.options):
        return None
    return method_fix(f"ask it as a tournament in groups of {size}", [str(row.question.id)], tournament=size)


def _room_for_head(row: TokenRow, state_tokens: int, document: Document, prompter: Prompter) -> Fix | None:
    """Offer budgets that hold the whole instruction and options, and no less of the state than now."""
    config = prompter.config
    options = sum(1 + min(len(piece.tokens), OPTION_TOKENS) for piece in row.options)
    head = max(_rounded(options + max(len(row.instruction.tokens), INSTRUCTION_RESERVE)), row.head_max_len)
    current = document.max_len or config.max_len
    whole = min(max(_rounded(head + min(state_tokens, current) + 4), current), config.positions)
    if head >= whole:
        return None
    label, max_len = f"raise head_max_len to {head}", document.max_len
    if whole > current:
        label, max_len = f"{label} and max_len to {whole}", whole
    return Fix(label, lambda document: replace(document, head_max_len=head, max_len=max_len))


def _rounded(tokens: int) -> int:
    return math.ceil(tokens / _STEP) * _STEP


def _quoted(text: str) -> str:
    text = " ".join(text.split())
    return f"“…{text[-120:]}”"


def _some(names: list[str], most: int = 5) -> str:
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed
