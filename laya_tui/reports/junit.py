"""Write a report's checks as JUnit XML, for CI."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from xml.etree import ElementTree

from laya_tui.reports.blocks import Block, Check, Line, spans
from laya_tui.terminal.text import printable

_NOT_XML = re.compile("[\ufffe\uffff]")
_ELEMENTS = {"failed": "failure", "skipped": "skipped", "error": "error"}


def junit(blocks: Iterable[Block], name: str) -> str:
    checks = [block for block in blocks if isinstance(block, Check) and block.readers != "people"]
    suites = defaultdict(list)
    for check in checks:
        suites[check.suite].append(check)
    root = ElementTree.Element("testsuites", {"name": name, **_counts(checks)})
    for title, some in suites.items():
        skipped = str(sum(check.outcome == "skipped" for check in some))  # the schema allows it only here
        suite = ElementTree.SubElement(
            root, "testsuite", {"name": title, **_counts(some), "skipped": skipped}
        )
        for check in some:
            case = ElementTree.SubElement(suite, "testcase", classname=_text(check.id), name=check.name)
            message, details = _text(check.message), list(map(_text, check.details))
            if check.outcome == "passed":
                ElementTree.SubElement(case, "system-out").text = "\n".join([message, *details])
            else:
                ElementTree.SubElement(case, _ELEMENTS[check.outcome], message=message).text = "\n".join(
                    details
                )
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode")


def _counts(checks: Sequence[Check]) -> dict[str, str]:
    outcomes = [check.outcome for check in checks]
    return {
        "tests": str(len(checks)),
        "failures": str(outcomes.count("failed")),
        "errors": str(outcomes.count("error")),
    }


def _text(line: Line) -> str:
    """XML cannot hold most control characters, even escaped."""
    return _NOT_XML.sub("\ufffd", printable("".join(span.text for span in spans(line))))
