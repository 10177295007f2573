"""Rows that were labelled for being unsure are harder than the rest, so accuracy on them is too low."""

from collections.abc import Mapping
from dataclasses import dataclass

from laya_tui.data.examples import Examples


@dataclass(frozen=True)
class FairShare:
    chosen: int
    """The scored rows that the queue or a person chose."""
    audited: int
    """Those that were drawn at random. Only they stand for the whole file."""
    right: int
    """Among the audited."""

    @property
    def accuracy(self) -> float | None:
        return self.right / self.audited if self.audited else None


def fair_share(examples: Examples, id: str, right_by_line: Mapping[int, bool]) -> FairShare | None:
    """None where accuracy over all the scored rows is fair: none was chosen, or every row has a label."""
    origins = {each.line: each.origins.get(id) for each in examples.rows if each.line in right_by_line}
    chosen = sum(origin in ("queue", "picked") for origin in origins.values())
    is_partial = examples.unlabelled or examples.stopped_at_limit
    if not chosen or (not is_partial and all(id in each.truth for each in examples.rows)):
        return None
    audited = [line for line, origin in origins.items() if origin == "audit"]
    return FairShare(chosen, len(audited), sum(right_by_line[line] for line in audited))
