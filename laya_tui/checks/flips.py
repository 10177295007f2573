"""The lint rule that needs the model's answers: a winner that changes with the order of the options."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from laya_tui.checks.findings import Finding, method_fix
from laya_tui.document.document import Document

if TYPE_CHECKING:
    from laya_tui.checks.stability import Stability

_ORDERS = 4


def flip_findings(document: Document, stability: Mapping[str, Stability]) -> Iterator[Finding]:
    for question in document.questions:
        id = str(question.id)
        if id in stability and stability[id].flips_with_order:
            orders = 2 if len(question.options) == 2 else _ORDERS
            fix = method_fix(f"average over {orders} option orders", [id], orders=orders)
            message = "For this state, the answer changes with the order of the options."
            is_averaged = document.method(question).orders >= orders
            yield Finding("warning", "order-flip", id, message, None if is_averaged else fix)
