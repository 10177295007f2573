"""Put a routing decision and a run into words for the first screen, and into figures for the inspector."""

from collections.abc import Collection, Iterable

from laya_runtime.routing.decision import RouteDecision
from laya_tui.answering.models import Models
from laya_tui.answering.outcome import DocumentOutcome
from laya_tui.render.server_text import spent
from laya_tui.terminal.text import megabytes

Fact = tuple[str, str]
"""A label and its value."""

_CLEAR_MARGIN = 10.0


def plain_reason(decision: RouteDecision) -> str:
    evidence = decision.evidence
    if evidence and evidence.undecided:
        return "too few words to tell the language"
    if evidence is None or not evidence.is_english:
        return decision.reason
    is_clear = evidence.margin is None or evidence.margin >= _CLEAR_MARGIN
    return "the text is English" if is_clear else "the text is probably English"


def stand_in_note(outcome: DocumentOutcome) -> str:
    """Return words such as "in place of english", or nothing if the routed model itself answered."""
    return "" if outcome.model == outcome.decision.model else f"in place of {outcome.decision.model}"


def deciding_text(decision: RouteDecision) -> str:
    """Quote the sentence that looked least like English, with its field, or return nothing."""
    span = decision.evidence.span if decision.evidence else None
    return f"{span.field} “{span.text[:160]}”".strip() if span else ""


def language_facts(decision: RouteDecision) -> list[Fact]:
    evidence = decision.evidence
    if evidence is None:
        return []
    facts = [("scripts", _shares(evidence.shares.items()) or "no letters")]
    if evidence.candidates:
        facts.append(
            ("languages", _shares((each.language, each.probability) for each in evidence.candidates))
        )
    if evidence.margin is not None:
        margin = f"{evidence.margin:+.1f} for English, in log-odds. It needs {-evidence.allowance:+.1f}"
        facts.append(("margin", margin))
    if quote := deciding_text(decision):
        facts.append(("because", quote))
    return facts


def resident_fact(models: Models) -> Fact:
    names = [f"{name} {megabytes(agent.weight_bytes)}" for name, agent in models.router.resident.items()]
    order = " (the first is unloaded next)" if len(names) >= models.router.max_loaded else ""
    return "resident", ", ".join(names) + order if names else "none"


def run_facts(outcome: DocumentOutcome, latencies: Collection[float]) -> list[Fact]:
    times, passes = outcome.timings, outcome.passes
    steps = f"prepare {times.prepare_ms:.1f} + forward {times.forward_ms:.1f} + decode {times.decode_ms:.1f}"
    facts = [
        ("engine", f"{outcome.engine} {outcome.dtype}"),
        ("last run", f"{outcome.computed} of {passes} passes computed"),
        ("", f"{steps} ms"),
    ]
    if outcome.remote:
        facts = [("answered", outcome.model), ("last run", " · ".join(spent(outcome)))]
    if ordered := sorted(latencies):
        median, worst = ordered[len(ordered) // 2], ordered[len(ordered) * 99 // 100]
        facts.append(("all runs", f"P50 {median:.0f} ms, P99 {worst:.0f} ms"))
    return facts


def _shares(pairs: Iterable[tuple[str, float]]) -> str:
    return ", ".join([f"{name} {share:.0%}" for name, share in pairs if share >= 0.005][:4])
