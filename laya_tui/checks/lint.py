"""Find the known ways in which a request goes wrong, each with a fix where there is one."""

from laya_runtime.checkpoints.catalog import canonical
from laya_runtime.errors import InputError
from laya_runtime.tokens.prompt import Prompter
from laya_tui.checks.budget import budget_findings
from laya_tui.checks.findings import Finding, by_severity
from laya_tui.checks.wording import reference_findings, state_findings, wording_findings
from laya_tui.document.document import Document


def lint(document: Document, model: str, prompter: Prompter | None) -> list[Finding]:
    """Return the findings for the checkpoint `model`, errors first. Checking cuts needs a `prompter`."""
    family = canonical(model) or (prompter.config.family if prompter else None)
    findings = [*wording_findings(document, family), *reference_findings(document)]
    try:
        findings += state_findings(document, family)
        if prompter:
            findings += budget_findings(document, prompter)
    except InputError as error:
        findings.append(Finding("error", "invalid-request", "", str(error)))
    return by_severity(findings)
