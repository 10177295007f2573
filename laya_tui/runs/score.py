"""A score holds a run's answers against their labels. Every figure of accuracy comes from here."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from laya_runtime.kinds import NoulQuestion, Question, ScoreQuestion
from laya_tui.data.arrays import Flags, Floats, Ints
from laya_tui.data.labels import Labels
from laya_tui.data.rows import BadRow
from laya_tui.runs import statistics
from laya_tui.runs.run import Answers
from laya_tui.runs.statistics import Errors, share


@dataclass(frozen=True, eq=False)
class Score:
    """The flags have a place for every row of the sheet. The other arrays follow `rows`."""

    labels: Labels
    answers: Answers
    counted: Flags | bool = True
    """The rows that may count."""

    def among(self, rows: Flags) -> Self:
        return replace(self, counted=rows & self.counted)

    @property
    def question(self) -> Question:
        return self.answers.question

    # Which rows

    @cached_property
    def is_scored(self) -> Flags:
        return self.labels.is_labelled & self.answers.is_measured & self.counted

    @cached_property
    def is_right(self) -> Flags:
        return np.asarray(self.is_scored & (self.answers.option == self.labels.option))

    @cached_property
    def is_wrong(self) -> Flags:
        return self.is_scored & ~self.is_right

    @cached_property
    def is_acted_on(self) -> Flags:
        return self.is_scored & ~self.answers.escalated

    @cached_property
    def is_left_out(self) -> Flags:
        """These have a label but cannot be answered rightly: the row is bad, or has no probabilities."""
        is_settled = self.labels.is_bad | self.answers.asked
        return self.labels.has_label & is_settled & ~self.is_scored & self.counted

    @cached_property
    def waiting(self) -> int:
        """How many labelled rows have still to be answered."""
        return int((self.labels.is_labelled & ~self.answers.asked & self.counted).sum())

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.is_scored)

    def lines(self, rows: Flags) -> list[int]:
        return list(map(int, self.labels.sheet.rows.lines[rows]))

    def why_left_out(self, row: int) -> BadRow:
        if self.labels.is_bad[row]:
            return self.labels.bad_row(row)
        sheet = self.labels.sheet
        return sheet.bad(sheet.rows[row], self.answers.run.unmeasured[row].server_note)

    # Figures

    @property
    def count(self) -> int:
        return len(self.rows)

    @cached_property
    def right(self) -> int:
        return int(self.is_right.sum())

    @cached_property
    def left_out(self) -> int:
        return int(self.is_left_out.sum())

    @property
    def accuracy(self) -> float:
        return self.right / max(self.count, 1)

    @property
    def interval(self) -> tuple[float, float]:
        return statistics.wilson_interval(self.right, self.count)

    @property
    def strict_accuracy(self) -> float:
        """With the rows that were left out counted as wrong. A gate judges this."""
        return self.right / max(self.count + self.left_out, 1)

    @property
    def coverage(self) -> float:
        """The share of the rows that is acted on."""
        return int(self.is_acted_on.sum()) / max(self.count, 1)

    @property
    def acted_accuracy(self) -> float | None:
        return share(int((self.is_acted_on & self.is_right).sum()), int(self.is_acted_on.sum()))

    @cached_property
    def fair(self) -> Self | None:
        """The score without the rows that were chosen for labelling. None where no row was."""
        chosen = self.labels.is_chosen
        return self.among(~chosen) if (chosen & self.counted).any() else None

    @property
    def models(self) -> list[str]:
        """The checkpoints that answered, or would have if every answer was learned."""
        routes = [self.answers.routes[at] for at in np.unique(self.answers.route[self.rows]).tolist()]
        return sorted(
            {each.model for each in [each for each in routes if each.source != "learned"] or routes}
        )

    @cached_property
    def confusion(self) -> Ints:
        return statistics.confusion(self.truth, self.answers.option[self.rows], len(self.question.options))

    @property
    def errors(self) -> Errors | None:
        return Errors.of(self.confusion) if isinstance(self.question, NoulQuestion) else None

    @property
    def mean_error(self) -> float | None:
        is_scale = isinstance(self.question, ScoreQuestion)
        return statistics.mean_error(self.probabilities, self.truth) if is_scale else None

    # The scored rows' arrays

    @cached_property
    def truth(self) -> Ints:
        return self.labels.option[self.rows]

    @property
    def hits(self) -> Flags:
        return self.is_right[self.rows]

    @property
    def confidence(self) -> Floats:
        return self.answers.top[self.rows]

    @cached_property
    def probabilities(self) -> Floats:
        return self.answers.probabilities(self.rows)

    @cached_property
    def biased_logits(self) -> Floats:
        return self.answers.biased_logits(self.rows)
