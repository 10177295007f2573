"""After one question's search: fit its policy, put it to the proof, and settle what the file will say."""

import math
from dataclasses import dataclass, replace

import numpy as np

from laya_runtime.kinds import Question
from laya_runtime.methods.method import MAX_BIAS
from laya_tui.data.examples import Example
from laya_tui.document.document import Document
from laya_tui.tuning import doubts, fitting
from laya_tui.tuning.evidence import GAIN_WORTH_FINDING, Gain, rows_to_prove
from laya_tui.tuning.halves import FEWEST_IN_A_HALF, Halves
from laya_tui.tuning.promises import DEFAULT_RIGHT, Promise, promise_catch, promise_right
from laya_tui.tuning.proof import Measured, Proof
from laya_tui.tuning.race import Candidate
from laya_tui.tuning.result import Finding
from laya_tui.tuning.search import Search
from laya_tui.tuning.trials import Trials, question_of

LABELS_TO_START = 100
"""This many are usually enough to prove a large gain."""
_FEWEST_UNCOMMON_ROWS = 8
"""It takes this many held-out rows with a label other than the commonest to judge the answers."""
_ROWS_TO_RULE_OUT_A_LINK = 100
_MOST_NAMED = 5


@dataclass(frozen=True)
class Goals:
    """The promises that the user asks for. Such a promise is written even where nothing else changes."""

    right: float | None = None
    catch: float | None = None


@dataclass(frozen=True)
class Settling:
    """Three documents matter: the one `written`, the `base` that the search began with, and its `best`."""

    trials: Trials
    halves: Halves
    shared: Candidate
    """The proven changes to the file's shared keys. It starts from the document as written."""
    search: Search
    goals: Goals
    risk: float
    """This question's share of the risk of claiming a gain that is not there."""
    has_unlabelled: bool
    """If every row has a label, it does not matter in what order they were labelled."""

    @property
    def _id(self) -> str:
        return self.halves.id

    def settle(self) -> tuple[Document, Finding]:
        halves, written, base = self.halves, self.shared.start, self.search.best.start
        finding = Finding(question_of(written, self._id), halves, "stopped", tried=self.search.tried)
        if halves.too_few:
            return base, self._too_few(finding)
        if not self._searched(self.search.best.document).scored:
            return base, finding

        own_steps = self._own_steps()
        best = own_steps[-1][1] if own_steps else base
        proof = self._proof([written, base, best])
        if len(proof.rows) < FEWEST_IN_A_HALF:
            return base, finding
        ladder = [("as written", written)]
        if self.shared.changes:
            ladder.append((", ".join(change.name for change in self.shared.changes), base))
        if proof.shows_gain(base, best, self.risk):
            ladder += own_steps
            finding = replace(finding, verdict="improved", gain=proof.gain(written, best))
        elif proof.shows_gain(written, base, self.risk):
            finding = replace(finding, verdict="improved", gain=proof.gain(written, base))
        else:
            finding = self._without_gain(finding, proof, [name for name, _ in own_steps], best)
        return self._finish(replace(finding, rows=len(proof.rows)), proof, ladder)

    def _own_steps(self) -> list[tuple[str, Document]]:
        best = self.search.best
        steps = [
            (change.name, Candidate(best.start, best.changes[:count]).document)
            for count, change in enumerate(best.changes, 1)
        ]
        question = question_of(best.document, self._id)
        biased = fitting.with_fitted_bias(best.document, question, self._searched(best.document).scored)
        if biased != best.document:
            names = {"choice": "bias", "noul": "bias (cut point)", "score": "bias (cut points)"}
            steps.append((names[question.type], biased))
        return steps

    def _proof(self, documents: list[Document]) -> Proof:
        asked = {id(trial): trial for trial in (self.trials.of(each, self._id) for each in documents)}
        tokens = sum(trial.tokens_per_row for trial in asked.values())
        between = max(len(self.search.best.changes) - 1, 0)
        later = 0 if self.trials.clock.stops else self.search.rows_afterwards
        rows = len(self.halves.held_out)
        self.trials.clock.expect(tokens * rows + tokens / len(asked) * (between * rows + later))
        self.trials.clock.doing = f"{self._id}: checking on held-out rows"
        return Proof(self.trials, self.halves, documents)

    def _too_few(self, finding: Finding) -> Finding:
        """Nothing was chosen, so every row counts as held out."""
        written, halves = self.shared.start, self.halves
        proof = Proof(self.trials, replace(halves, held_out=halves.search + halves.held_out), [written])
        steps = proof.steps([("as written", written)]) if proof.rows else []
        more = max(LABELS_TO_START - halves.rows, 2 * FEWEST_IN_A_HALF)
        return replace(finding, verdict="too_few", rows=len(proof.rows), steps=steps, more_labels=more)

    def _without_gain(self, finding: Finding, proof: Proof, changes: list[str], best: Document) -> Finding:
        base = self.search.best.start
        gain, measured = proof.gain(base, best), proof.measured(best)
        share_wrong = 1 - float(measured.right.mean()) + max(gain.size, 0)
        finding = replace(
            finding,
            gain=gain if changes else None,
            rejected=", ".join(changes),
            more_labels=self._more_labels(gain, share_wrong),
        )
        can_be_asked = not self.trials.of(base, self._id).error
        if proof.has_signal(best) or (can_be_asked and proof.has_signal(base)):
            return replace(finding, verdict="not_proven" if gain.size > 0 else "nothing_better")
        uncommon_rows = gain.rows - int(np.bincount(measured.truth).max())
        if uncommon_rows < _FEWEST_UNCOMMON_ROWS:
            growth = 2 * _FEWEST_UNCOMMON_ROWS / uncommon_rows if uncommon_rows else None
            more = math.ceil(self.halves.rows * (growth - 1)) if growth else None
            return replace(finding, verdict="too_skewed", more_labels=more)
        more = finding.more_labels if gain.rows < _ROWS_TO_RULE_OUT_A_LINK else None
        return replace(finding, verdict="no_signal", more_labels=more)

    def _more_labels(self, gain: Gain, share_wrong: float) -> int | None:
        """About how many would prove the gain that was seen, or else the least one that is worth finding."""
        worth_finding = min(GAIN_WORTH_FINDING, share_wrong / 2)
        if gain.size >= worth_finding > 0:
            rows = rows_to_prove(gain.size, (gain.fixed + gain.broken) / gain.rows)
        elif worth_finding:
            rows = rows_to_prove(worth_finding, 2 * worth_finding)
        else:
            return None
        if rows <= len(self.halves.held_out) and gain.size < worth_finding:
            return None
        return max(2 * rows - self.halves.rows, math.ceil(self.halves.rows / 2))

    def _finish(
        self, finding: Finding, proof: Proof, ladder: list[tuple[str, Document]]
    ) -> tuple[Document, Finding]:
        """Fit the temperature, and last the promise. They are written with a change, or if asked for."""
        kept, is_changed = ladder[-1][1], len(ladder) > 1
        question = question_of(kept, self._id)
        if error := self.trials.of(kept, self._id).error:
            raise error
        calibrated = fitting.with_fitted_temperature(kept, question, self._searched(kept).scored)
        catch = self.goals.catch if question.type == "noul" else None
        if catch:
            promised, promise = self._promise_catch(calibrated, question, proof, catch)
        else:
            promised, promise = self._promise_right(calibrated, proof)
        is_asked_for = bool(catch or self.goals.right)
        final = kept
        if is_changed or (is_asked_for and promise.supported):
            final, promise = promised, replace(promise, written=promise.supported)
            if is_changed:
                ladder[-1] = (ladder[-1][0], calibrated)
            if promised.methods != calibrated.methods:
                ladder.append((f"cut point to catch {100 * promise.target:g}%", promised))

        seen = Measured.of(self.trials, calibrated, self._id, [*proof.rows, *self.halves.search])
        temperature = final.temperatures.get(self._id)
        is_guessing = finding.verdict in ("no_signal", "too_skewed")
        return final, replace(
            finding,
            steps=proof.steps(ladder),
            temperature=temperature if temperature != kept.temperatures.get(self._id) else None,
            promise=promise,
            confused=doubts.confused_pairs(seen.scored, seen.probabilities),
            doubtful=[] if is_guessing else doubts.doubtful_labels(seen.scored, seen.probabilities),
            notes=self._notes(final, promise, proof),
        )

    def _promise_right(self, document: Document, proof: Proof) -> tuple[Document, Promise]:
        held_out = Measured.of(self.trials, document, self._id, self._fair(proof.rows))
        target = self.goals.right or DEFAULT_RIGHT
        promise = promise_right(
            self._searched(document).answered, held_out.answered, target, self.halves.rows
        )
        return document.with_threshold(self._id, promise.setting) if promise.supported else document, promise

    def _promise_catch(
        self, document: Document, question: Question, proof: Proof, target: float
    ) -> tuple[Document, Promise]:
        held_out = Measured.of(self.trials, document, self._id, self._fair(proof.rows))
        leads = np.array([each.logits[1] - each.logits[0] for each in held_out.scored])
        false, true = document.method(question).bias_by_option(question) or (0.0, 0.0)
        promise = promise_catch(leads, held_out.truth == 1, true - false, target, self.halves.rows)
        if promise.setting is None or promise.setting == true - false:
            return document, promise
        if promise.setting > MAX_BIAS:
            return document, Promise("catch", target, supported=False)
        return fitting.with_bias(document, question, np.array([0, promise.setting])), promise

    def _notes(self, final: Document, promise: Promise, proof: Proof) -> list[str]:
        written, notes = self.shared.start, []
        if error := self.trials.of(written, self._id).error:
            notes.append(f"As written it cannot be asked at all. {error}")
        if chosen := len(proof.rows) - len(self._fair(proof.rows)):
            notes.append(
                f"{chosen:,} held-out rows were chosen for labelling, not drawn at random. They are harder "
                "than the rest, so these accuracies are low, and the promise leaves those rows out."
            )
        has_new_threshold = promise.written and promise.kind == "right"
        if final != self.search.best.start or self.shared.changes:
            if (threshold := final.thresholds.get(self._id)) is not None and not has_new_threshold:
                mistakes, acted = proof.measured(final).answered.counts(threshold)
                notes.append(
                    f"Your threshold of {threshold:g} stays, though the probabilities have moved. It now "
                    f"acts on {acted:,} of {len(proof.rows):,} held-out rows, with {mistakes:,} wrong."
                )
            before, after = question_of(written, self._id), question_of(final, self._id)
            if before.type == "score" and before.options != after.options:
                notes.append("The levels are reworded. Labels that name a level by its text must follow.")
            if disfavoured := self._disfavoured_without_rows(final):
                notes.append(
                    f"No row is labelled {', '.join(disfavoured[:_MOST_NAMED])}"
                    f"{', …' if len(disfavoured) > _MOST_NAMED else ''}, so the bias makes that a rarer "
                    "answer. If it does occur, label some rows with it and tune again."
                )
        return notes

    def _disfavoured_without_rows(self, final: Document) -> list[str]:
        """The options that no row is labelled with, and whose bias was lowered against the others'."""
        question = question_of(final, self._id)
        old, new = (
            np.array(document.method(question).bias_by_option(question) or [0.0] * len(question.options))
            for document in (self.shared.start, final)
        )
        shifts = new - old
        labelled = sorted({row.truth[self._id] for row in self.halves.search + self.halves.held_out})
        lowered = np.flatnonzero(shifts < shifts[labelled].mean()).tolist()
        return [question.answer_label(index) for index in lowered if index not in labelled]

    def _searched(self, document: Document) -> Measured:
        return Measured.of(self.trials, document, self._id, self.halves.search)

    def _fair(self, rows: list[Example]) -> list[Example]:
        """The rows that are a fair sample of the data set. The labelling queue favours hard ones."""
        if not self.has_unlabelled:
            return rows
        return [row for row in rows if row.origins.get(self._id) not in ("queue", "picked")]
