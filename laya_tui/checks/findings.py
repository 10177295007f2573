"""What lint reports."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from laya_tui.document.document import Document

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


@dataclass(frozen=True)
class Fix:
    label: str
    apply: Callable[[Document], Document]


@dataclass(frozen=True)
class Finding:
    severity: Severity
    code: str
    question: str
    """The question's id. It is empty for a finding about the whole document."""
    message: str
    fix: Fix | None = None
    other_fix: Fix | None = None

    @property
    def advice(self) -> str | None:
        """Describe the fixes in words."""
        return ", or ".join(fix.label for fix in (self.fix, self.other_fix) if fix) or None


def method_fix(label: str, ids: Sequence[str], **method: Any) -> Fix:
    """Return a fix that gives these questions a method."""

    def apply(document: Document) -> Document:
        for id in ids:
            document = document.with_method(id, **method)
        return document

    return Fix(label, apply)


def by_severity(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def tally(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    present = [(name, counts[name]) for name in SEVERITIES if counts[name]]
    return ", ".join(f"{count} {name}s" if count > 1 else f"1 {name}" for name, count in present)
