"""What was learned of one question, and how it answers rows. NumPy alone is used."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from laya_runtime.checkpoints.weights import Array
from laya_runtime.errors import InputError
from laya_runtime.kinds import Question, QuestionType
from laya_runtime.learning.blend import Blend, log_softmax
from laya_runtime.learning.familiarity import Cutoff, familiarity
from laya_runtime.learning.features import Features, Space, vector_kernel

_ROWS_AT_ONCE = 512


class Answers(NamedTuple):
    """A learner's answers about many rows. Logits are log-probabilities, as [row, option]."""

    logits: Array
    """The final answer. It is NaN for a row that must be asked, and has not been."""
    learned: Array
    """The answer from the labels alone."""
    sources: Array
    """For each row, what its final answer comes from: "asked", "learned" or "both"."""
    familiarity: Array
    """How like the labelled rows each row is, measured from the cutoff."""

    @property
    def unfamiliar(self) -> Array:
        """Whether each row is unlike all that was labelled. Such a row never skips the checkpoint."""
        return np.asarray(self.familiarity < 0)

    @property
    def skips(self) -> Array:
        """Whether each row may skip the checkpoint."""
        return np.asarray(self.sources == "learned")


class Scores(NamedTuple):
    """The costly half of an answer, which does not depend on what is asked."""

    values: Array
    """[row, option], with NaN for an option that has no labels."""
    blends: Array
    """The number of the blend that suits each row."""
    nearness: Array
    """Each row's `familiarity` among the landmarks."""


@dataclass(frozen=True, eq=False)
class Learner:
    """`fit` makes one. It never changes, so any thread may use it."""

    type: QuestionType
    names: tuple[str, ...]
    """The options' names, in the order of every array's columns."""
    asked_by: tuple[str, ...]
    """The checkpoints whose answers the blend was fitted on."""
    space: Space
    landmarks: Array
    """The vectors of the labelled rows, or of a part of them."""
    crowding: Array
    """See `familiarity.crowding_of`."""
    cutoff: Cutoff
    weights: Array
    term_weights: Array
    blends: tuple[Blend, ...]
    """The first is fitted on all the labels. Each of the others is fitted without one fold of them."""
    hashes: Array
    """The labelled rows' hashes, in rising order."""
    left_out: Scores
    """For each of those rows, its scores and nearness without itself, and the blend without its fold."""
    lean: float = 0.0
    """A noul's cut point: this is added to the final logit of `true`."""

    @property
    def helps(self) -> bool:
        """Whether any answer differs from the asked one."""
        return self.blends[0].together is not None or self.blends[0].sure <= 1

    def answer(self, features: Features, asked: Array | None = None, *, left_out: bool = True) -> Answers:
        """Answer every row. `asked` is as for `fit`, and may be left out to see which rows need asking.

        A row that was learned from, or a duplicate of one, is answered as if it had never been labelled.
        That is right for every score, threshold and promise. With `left_out` off, its label counts.
        """
        return self.decide(self.scores(features, left_out=left_out), asked)

    def scores(self, features: Features, *, left_out: bool = True) -> Scores:
        """Do the first half of `answer`. Keep the result to call `decide` again as asked answers arrive."""
        if features.space is not self.space:
            raise InputError("These features are in another space. Make them with `space=learner.space`.")
        values = self._regression(features)
        values[:, self.blends[0].counts == 0] = np.nan
        blends = np.zeros(len(features), np.uint8)
        nearness = self._nearness(features)
        places = np.searchsorted(self.hashes, features.hashes).clip(max=len(self.hashes) - 1)
        known = self.hashes[places] == features.hashes
        nearness[known] = self.left_out.nearness[places[known]] if left_out else np.inf
        if left_out:
            values[known] = self.left_out.values[places[known]]
            blends[known] = self.left_out.blends[places[known]]
        return Scores(values, blends, nearness)

    def _regression(self, features: Features) -> Array:
        weights, values = features.memo.get("scores", (None, None))
        if weights is self.weights:
            return np.array(values)
        values = features.terms.times(self.term_weights)
        for start in range(0, len(features), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            values[rows] += vector_kernel(features.vectors[rows], self.landmarks) @ self.weights
        return values

    def _nearness(self, features: Features) -> Array:
        crowding, nearness = features.memo.get("nearness", (None, None))
        if crowding is not self.crowding:
            nearness = familiarity(features.vectors, self.landmarks, self.crowding)
            features.memo["nearness"] = self.crowding, nearness
        return np.array(nearness)

    def decide(self, scores: Scores, asked: Array | None = None) -> Answers:
        """Do the second half of `answer`."""
        shape, ordered = scores.values.shape, self.type == "score"
        if asked is not None and asked.shape != shape:
            raise InputError(f"The asked logits must have the shape {shape}, not {asked.shape}.")
        margins = self.cutoff.margins(scores.nearness, scores.values)
        answers = Answers(np.full(shape, np.nan), np.empty(shape), np.empty(shape[0], "<U7"), margins)
        for number in np.unique(scores.blends):
            blend, rows = self.blends[number], np.flatnonzero(scores.blends == number)
            values = scores.values[rows]
            answers.learned[rows] = learned = blend.learned(values, ordered)
            skips = blend.skips(values, learned) & (margins[rows] >= 0)
            answers.sources[rows] = np.where(skips, "learned", "asked" if blend.together is None else "both")
            answers.logits[rows[skips]] = learned[skips]
            if asked is not None:
                answers.logits[rows[~skips]] = blend.blended(values[~skips], ordered, asked[rows[~skips]])
        if self.lean:
            answers.logits[:] = log_softmax(answers.logits + np.array([0, self.lean]))
            answers.sources[answers.sources == "asked"] = "both"
        return answers

    def for_question(self, question: Question) -> Self:
        """Follow an edit to the options, with no new fit.

        They may be reordered or added, and renamed or merged where an alias keeps the old name.
        """
        if question.type != self.type:
            raise InputError(
                f"Question {question.id!r} is a {question.type}, but was learned as a {self.type}. "
                "Learn it again."
            )
        if tuple(question.names) == self.names:
            return self
        moves = np.zeros((len(self.names), len(question.names)), np.float32)
        for old, name in enumerate(self.names):
            if (new := _place_of(question, name)) is not None:
                moves[old, new] = 1
            elif self.blends[0].counts[old]:
                raise InputError(
                    f"Question {question.id!r} was learned with the option {name!r}, which it no longer has. "
                    "If that was renamed, add the old name under `aliases`. Otherwise learn it again."
                )
        is_known = ~np.isnan(self.left_out.values)
        moved = np.where(is_known @ moves > 0, np.nan_to_num(self.left_out.values) @ moves, np.nan)
        return replace(
            self,
            names=tuple(question.names),
            weights=self.weights @ moves,
            term_weights=self.term_weights @ moves,
            blends=tuple(replace(blend, counts=blend.counts @ moves) for blend in self.blends),
            left_out=self.left_out._replace(values=moved),
        )


def _place_of(question: Question, name: str) -> int | None:
    if name in question.names:
        return question.names.index(name)
    # A score would take a lost level that was called "2" for the level in that place.
    return None if name.isdecimal() and name not in question.aliases else question.index_of(name)
