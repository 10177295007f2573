"""What a server reported beside its answers, in words."""

from laya_runtime.answer import cost, state_cut
from laya_runtime.routing.dispatch import Outcome
from laya_tui.answering.outcome import DocumentOutcome


def cost_words(amount: float) -> str:
    """OpenRouter, the one server known to give a cost, counts it in dollars."""
    return f"${amount:.2f}" if amount >= 1 else f"${amount:.6f}"


def spent(outcome: DocumentOutcome) -> list[str]:
    return [f"{outcome.timings.total_ms:,.0f} ms", *server_facts(outcome)]


def server_facts(outcome: Outcome) -> list[str]:
    answers = outcome.all_answers
    facts = []
    if tokens := sum(answer.reading.input_tokens for answer in answers):
        facts.append(f"{tokens:,} tokens")
    if (paid := cost(answers)) is not None:
        facts.append(cost_words(paid))
    if state_cut(answers) is None:
        facts.append("cut unknown")
    return facts
