"""Choose a checkpoint by trying the routing rules in order. The first that applies decides."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

from laya_runtime.routing.scripts import LATIN, UNKNOWN

if TYPE_CHECKING:
    from laya_runtime.routing.language import Evidence

Rule = Literal["model", "task", "workflow", "lang", "detection", "default"]
RULES: tuple[Rule, ...] = get_args(Rule)
LanguageGuess: TypeAlias = str | Callable[[Any], str | None] | None
"""A language code, or a function from a state to one. None leaves the choice to detection."""

WORKFLOWS = {
    "agent_trace_observability": {"action", "needs_review", "outcome", "risk", "urgency"},
    "customer_service": {"action", "category", "churn_risk", "needs_human", "urgency"},
    "invoice_processing": {"discrepancy_severity", "disposition", "duplicate", "matches_order", "urgency"},
    "security_incidents": {"credential_compromise", "disposition", "severity", "true_positive", "urgency"},
}
_ENGLISH_CODES = {"en", "eng", "english"}
# Locales and ISO 639 codes that name no language, and so leave the choice to detection.
_SILENT_CODES = {"", "c", "posix", "und", "mul", "zxx"}


class RouteDecision(dict[str, Any]):
    """A result's `routing` entry, ready for JSON, that also carries its rule and typed evidence."""

    def __init__(
        self,
        model: str,
        repo: str | None,
        rule: Rule,
        reason: str,
        evidence: Evidence | None,
        workflow: str | None,
    ) -> None:
        detection = evidence.as_dict() if evidence else None
        super().__init__(model=model, repo=repo, reason=reason, detection=detection, workflow=workflow)
        self.model = model
        self.rule = rule
        self.reason = reason
        self.evidence = evidence
        self.workflow = workflow


def decide(
    state: object,
    question_ids: Iterable[str],
    *,
    model: str | None,
    task: str | None,
    lang: str | None,
    guesses: Iterable[LanguageGuess],
    auto_task_detection: bool,
    default: str,
    repo_of: Callable[[str], str | None],
) -> RouteDecision:
    """Apply the rules. `model`, `task` and `default` are names that the router has already resolved."""
    ids = set(question_ids)
    workflow = next((name for name, wanted in WORKFLOWS.items() if ids == wanted), None)

    def chosen(name: str, rule: Rule, reason: str, evidence: Evidence | None = None) -> RouteDecision:
        reached_workflow = RULES.index(rule) >= RULES.index("workflow")
        return RouteDecision(
            name, repo_of(name), rule, reason, evidence, workflow if reached_workflow else None
        )

    if model is not None:
        return chosen(model, "model", f"the model is set to {model}")
    if task is not None:
        return chosen(task, "task", f"the task is set to {task}")
    if workflow and auto_task_detection:
        return chosen("typed-decisions", "workflow", f"the question ids are those of the {workflow} workflow")
    if name := _for_language(lang):
        return chosen(name, "lang", f"the language is set to {lang}")
    for guess in guesses:
        code = guess(state) if callable(guess) else guess
        if name := _for_language(code):
            return chosen(name, "lang", f"the caller's guess at the language is {code}")

    from laya_runtime.routing.language import examine  # its word lists load only if they are needed

    evidence = examine(state)
    if evidence.undecided:
        cause = "no letters" if evidence.script == UNKNOWN else "too few words to tell the language"
        return chosen(default, "default", f"{cause}: undecided, default used", evidence)
    return chosen(
        "english" if evidence.is_english else "multilingual", "detection", _found(evidence), evidence
    )


def _for_language(locale: str | None) -> str | None:
    code = re.split(r"[-_.@]", str(locale or "").strip().lower())[0]
    if code in _SILENT_CODES:
        return None
    return "english" if code in _ENGLISH_CODES else "multilingual"


def _found(evidence: Evidence) -> str:
    if evidence.span is None:
        return "the text reads as English"
    where = evidence.span.field or "the text"
    if evidence.script != LATIN:
        return f"{where} has {evidence.script.title()} script, which the English checkpoint cannot read"
    return f"{where} reads as {evidence.language}, not English"
