"""After one question's search: fit its bias, test the best on held-out rows, and say what the file keeps."""

import math
from dataclasses import dataclass, replace

import numpy as np

from laya_tui.data.arrays import Ints
from laya_tui.document.document import Document
from laya_tui.runs.calibration import with_fitted_temperature
from laya_tui.runs.diff import Gain
from laya_tui.runs.score import Score
from laya_tui.runs.statistics import Z_95, Z_POWER, more_labels
from laya_tui.tuning import doubts, fitting, notes
from laya_tui.tuning.halves import FEWEST_IN_A_HALF, Halves
from laya_tui.tuning.promises import with_promise
from laya_tui.tuning.proof import Proof
from laya_tui.tuning.race import Candidate
from laya_tui.tuning.result import Finding, Goals
from laya_tui.tuning.search import Search
from laya_tui.tuning.trials import Trials, question_of, tokens_per_row

_LABELS_TO_START = 100
"""This many are usually enough to prove a large gain."""
_GAIN_WORTH_FINDING = 0.05
_FEWEST_UNCOMMON_ROWS = 8
"""It takes this many held-out rows with a label other than the commonest to judge the answers."""
_ROWS_TO_RULE_OUT_A_LINK = 100
_BIAS_STEPS = {"choice": "bias", "noul": "bias (cut point)", "score": "bias (cut points)"}

Ladder = list[tuple[str, Document]]
"""The document as written, and then each change by name, with the document that has it and those before."""


@dataclass(frozen=True)
class Conclusion:
    """Three documents matter: the one `written`, the `base` that the search began with, and its `best`."""

    trials: Trials
    halves: Halves
    shared: Candidate
    """The proven changes to the file's shared keys. It starts from the document as written."""
    search: Search
    goals: Goals

    def reach(self) -> tuple[Document, Finding]:
        halves, written, base = self.halves, self.shared.start, self.search.best.start
        finding = Finding(question_of(written, halves.id), halves, "stopped", tried=self.search.tried)
        if halves.too_few:
            return base, self._too_few(finding)
        if not self._searched(self.search.best.document).count:
            return base, finding

        own_steps = self._own_steps()
        best = own_steps[-1][1] if own_steps else base
        proof = self._proof([written, base, best])
        if len(proof.rows) < FEWEST_IN_A_HALF:
            return base, finding
        ladder = [("as written", written)]
        if self.shared.changes:
            ladder.append((", ".join(change.name for change in self.shared.changes), base))
        if proof.shows_gain(base, best):
            ladder += own_steps
            finding = replace(finding, verdict="improved", gain=proof.gain(written, best))
        elif proof.shows_gain(written, base):
            finding = replace(finding, verdict="improved", gain=proof.gain(written, base))
        else:
            finding = self._without_gain(finding, proof, [name for name, _ in own_steps], best)
        if learned := self._learning_steps(proof, ladder):
            gain = proof.gain(written, learned[-1][1])
            ladder, finding = (
                learned,
                replace(finding, verdict="improved", gain=gain, rejected="", more_labels=None),
            )
        return self._finish(finding, proof, ladder)

    def _learning_steps(self, proof: Proof, ladder: Ladder) -> Ladder | None:
        """Learning takes the place of a new bias. It is kept if it loses to no other step, and is proven."""
        steps = [step for step in ladder if step[0] not in _BIAS_STEPS.values()]
        written, asked = ladder[0][1], steps[-1][1]
        asked = asked.without_values_fitted_elsewhere(self.halves.id, self._searched(asked).models)
        learned = self.trials.with_learner(asked, self.halves.labels)
        if learned is asked or proof.gain(ladder[-1][1], learned).size < 0:
            return None
        return [*steps, ("learning from the labels", learned)] if proof.shows_gain(written, learned) else None

    def _own_steps(self) -> Ladder:
        best = self.search.best
        steps = [
            (change.name, Candidate(best.start, best.changes[:count]).document)
            for count, change in enumerate(best.changes, 1)
        ]
        biased = fitting.with_fitted_bias(best.document, self._searched(best.document))
        if biased != best.document:
            steps.append((_BIAS_STEPS[self.halves.labels.question.type], biased))
        return steps

    def _proof(self, documents: list[Document]) -> Proof:
        halves, clock = self.halves, self.trials.clock
        runs = {self.trials.run(each, halves.labels) for each in documents}
        tokens, rows = sum(map(tokens_per_row, runs)), len(halves.held_out)
        between = max(len(self.search.best.changes) - 1, 0)
        later = 0 if clock.stops else self.search.rows_afterwards
        clock.expect(tokens * rows + tokens / len(runs) * (between * rows + later))
        clock.doing = f"{halves.id}: checking on held-out rows"
        return Proof(self.trials, halves.labels, halves.held_out, documents)

    def _too_few(self, finding: Finding) -> Finding:
        """Nothing was chosen, so every row counts as held out."""
        written, labels = self.shared.start, self.halves.labels
        proof = Proof(self.trials, labels, np.flatnonzero(labels.is_labelled), [written])
        score = proof.score(written)
        return replace(
            finding,
            verdict="too_few",
            rows=score.count,
            steps=proof.steps([("as written", written)]) if score.count else [],
            more_labels=max(_LABELS_TO_START - self.halves.distinct, 2 * FEWEST_IN_A_HALF),
            notes=list(notes.about_the_rows(score)),
        )

    def _without_gain(self, finding: Finding, proof: Proof, changes: list[str], best: Document) -> Finding:
        base = self.search.best.start
        gain, score = proof.gain(base, best), proof.score(best)
        finding = replace(
            finding,
            gain=gain if changes else None,
            rejected=", ".join(changes),
            more_labels=self._labels_to_prove(gain, share_wrong=1 - score.accuracy + max(gain.size, 0)),
        )
        if proof.has_signal(best) or proof.has_signal(base):
            return replace(finding, verdict="not_proven" if gain.size > 0 else "nothing_better")
        uncommon_rows = score.count - int(np.bincount(score.truth, minlength=1).max())
        if uncommon_rows < _FEWEST_UNCOMMON_ROWS:
            growth = 2 * _FEWEST_UNCOMMON_ROWS / uncommon_rows if uncommon_rows else math.inf
            return replace(
                finding, verdict="too_skewed", more_labels=more_labels(self.halves.distinct, growth)
            )
        more = finding.more_labels if gain.rows < _ROWS_TO_RULE_OUT_A_LINK else None
        return replace(finding, verdict="no_signal", more_labels=more)

    def _labels_to_prove(self, gain: Gain, share_wrong: float) -> int | None:
        """About how many more would prove the gain that was seen, or else the least one worth finding."""
        worth_finding = min(_GAIN_WORTH_FINDING, share_wrong / 2)
        if gain.size >= worth_finding > 0:
            rows = rows_to_prove(gain.size, (gain.fixed + gain.broken) / gain.rows)
        elif worth_finding:
            rows = rows_to_prove(worth_finding, 2 * worth_finding)
        else:
            return None
        if rows <= len(self.halves.held_out) and gain.size < worth_finding:
            return None
        return more_labels(self.halves.distinct, 2 * rows / self.halves.distinct)

    def _finish(self, finding: Finding, proof: Proof, ladder: Ladder) -> tuple[Document, Finding]:
        """Fit the temperature, and last the promise. They are written with a change, or if asked for."""
        id, kept, is_changed = self.halves.id, ladder[-1][1], len(ladder) > 1
        searched = self._searched(kept)
        if error := searched.answers.run.error:
            raise error
        calibrated = kept.without_values_fitted_elsewhere(id, searched.models)
        if not searched.answers.is_learned:  # learning calibrates its own answers
            calibrated = with_fitted_temperature(calibrated, searched)
        promised, promise = with_promise(calibrated, proof.score(calibrated), self.goals)
        final = kept
        if is_changed or (promise.supported and self.goals.asks_of(finding.question)):
            final, promise = promised, replace(promise, written=promise.supported)
            if is_changed:
                ladder[-1] = (ladder[-1][0], calibrated)
            if (promised.methods, promised.learned) != (calibrated.methods, calibrated.learned):
                ladder.append((f"cut point to catch {100 * promise.target:g}%", promised))

        seen = self._score(calibrated, np.append(proof.rows, self.halves.search))
        temperature, held_out = final.temperatures.get(id), proof.score(final)
        is_guessing = finding.verdict in ("no_signal", "too_skewed")
        said = [
            *notes.about_the_rows(held_out),
            *notes.about_the_changes(self.shared.start, final, held_out, promise),
        ]
        if error := self._searched(self.shared.start).answers.run.error:
            said.insert(0, f"As written it cannot be asked at all. {error}")
        return final, replace(
            finding,
            rows=held_out.count,
            steps=proof.steps(ladder),
            temperature=temperature if temperature != kept.temperatures.get(id) else None,
            promise=promise,
            confused=doubts.confused_pairs(seen),
            doubtful=[] if is_guessing else doubts.doubtful_labels(seen),
            notes=said,
        )

    def _searched(self, document: Document) -> Score:
        return self._score(document, self.halves.search)

    def _score(self, document: Document, rows: Ints) -> Score:
        return self.trials.score(document, self.halves.labels, rows)


def rows_to_prove(size: float, changed: float) -> int:
    """About how many held-out rows show a gain of `size`, where this share of rows is fixed or broken."""
    return math.ceil((Z_95 + Z_POWER) ** 2 * changed / size**2 + 2 / size)
