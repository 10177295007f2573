"""Fit a learner to one question's labels."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from laya_runtime.checkpoints.weights import Array
from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.learning.blend import Blend
from laya_runtime.learning.familiarity import Cutoff, crowding_of, familiarity
from laya_runtime.learning.features import Features, as_stored
from laya_runtime.learning.learner import Learner, Scores

UNLABELLED = -1
_FEW_LABELS = 150
_ROWS_FOR_THE_CUTOFF = 1_000
_MOST_BLEND_CELLS = 40_000
"""A blend has a handful of weights, so it is fitted on a sample of at most this many rows times options."""


def fit(
    features: Features,
    question: Question,
    labels: Array,
    asked: Array | None = None,
    *,
    asked_by: Sequence[str] = (),
    groups: Array | None = None,
    pause: Callable[[], None] = lambda: None,
) -> Learner:
    """Learn a choice, a score or a noul. Each array has an entry for every row of `features`.

    - `labels` holds the index of each row's option, or `UNLABELLED`. At least one row needs a label.
    - `asked` is [row, option]: the log of the probabilities that asking gives, after the question's own bias
      and temperature. A row that was not asked has NaN. A few hundred labelled rows, picked at random, are
      enough. With None the learner answers alone wherever it can, however few its labels.
    - `asked_by` names the checkpoints that gave those answers. A saved blend is applied to no other's.
    - Rows that share a number in `groups` are duplicates, as are rows with the same hash. Duplicates are
      learned as one row, and are left out together.
    - `pause` is called between steps, and may raise to stop the fit.
    """
    from laya_runtime.learning import ridge  # SciPy is slow to import, and answering does without it.

    _check(len(features), len(question.options), labels, asked, groups)
    with ridge.threads_for(int(np.sum(labels != UNLABELLED))):
        return _fit(features, question, labels, asked, asked_by, groups, pause)


def _fit(
    features: Features,
    question: Question,
    labels: Array,
    asked: Array | None,
    asked_by: Sequence[str],
    groups: Array | None,
    pause: Callable[[], None],
) -> Learner:
    from laya_runtime.learning import ridge, weighing

    options = len(question.options)
    labelled = np.flatnonzero(labels != UNLABELLED)
    examples, example_of = _merge_duplicates(features.hashes, labelled, groups)
    targets = np.zeros((len(examples), options), np.float32)
    np.add.at(targets, (example_of, labels[labelled]), 1)
    targets /= targets.sum(axis=1, keepdims=True)
    solution = ridge.solve(features, examples, targets, pause)

    asked_of_examples = None
    if asked is not None:
        asked_of_examples = np.full(targets.shape, np.nan, np.float32)
        was_asked = ~np.isnan(asked[labelled]).any(axis=1)
        asked_of_examples[example_of[was_asked]] = asked[labelled[was_asked]]
    # A fold's blend lacks that fold's labels. Few labels cannot spare a fifth, and are quick to fit often.
    fold_count = 20 if len(examples) <= _FEW_LABELS else 5
    folds = (1 + features.hashes[examples] % fold_count).astype(np.uint8)
    sample = _blend_sample(features.hashes[examples], asked_of_examples, options)

    def left_out(fold: int, rows: Array) -> Array:
        """Score each row without itself and without the fold. No row is in fold 0."""
        others = np.count_nonzero(targets[folds != fold], axis=0) - (targets[rows] > 0)
        return np.where(others > 0, solution.left_out(np.flatnonzero(folds == fold), rows), np.nan)

    def blend_without(fold: int) -> Blend:
        pause()
        rows = sample[folds[sample] != fold]
        of_rows = None if asked_of_examples is None else asked_of_examples[rows]
        counts = targets[folds != fold].sum(axis=0)
        return weighing.weigh(left_out(fold, rows), targets[rows], of_rows, counts, question.type == "score")

    hashes, firsts = np.unique(features.hashes[labelled], return_index=True)
    landmarks = features.vectors[solution.landmarks]
    crowding = as_stored(crowding_of(landmarks))
    pause()
    nearness = familiarity(features.vectors[examples], landmarks, crowding, leave_out=True)
    own = example_of[firsts]
    learner = Learner(
        type=question.type,
        names=tuple(question.names),
        asked_by=() if asked is None else tuple(asked_by),
        space=features.space,
        landmarks=landmarks,
        crowding=crowding,
        cutoff=Cutoff(),
        weights=solution.weights,
        term_weights=solution.term_weights,
        blends=tuple(map(blend_without, range(1 + fold_count))),
        hashes=hashes,
        left_out=Scores(as_stored(left_out(0, own)), folds[own], as_stored(nearness[own])),
    )
    return replace(learner, cutoff=_cutoff(learner, features))


def _cutoff(learner: Learner, features: Features) -> Cutoff:
    """The labelled rows may have been picked as typical or as odd, so a sample of all the rows sets it."""
    rows = np.unique(features.hashes, return_index=True)[1][:_ROWS_FOR_THE_CUTOFF]
    if features.memo.get("scores", (None,))[0] is not learner.weights:
        features, rows = features.take(rows), np.arange(len(rows))  # A small table is scored whole already.
    scores = learner.scores(features)
    return Cutoff.for_rows(scores.nearness[rows], scores.values[rows])


def _check(rows: int, options: int, labels: Array, asked: Array | None, groups: Array | None) -> None:
    given = ("labels", labels, (rows,)), ("asked", asked, (rows, options)), ("groups", groups, (rows,))
    for name, array, shape in given:
        if array is not None and array.shape != shape:
            raise InputError(f"`{name}` must have the shape {shape}, not {array.shape}.")
    if labels.dtype.kind not in "iu" or ((labels < UNLABELLED) | (labels >= options)).any():
        raise InputError(f"Each label must be a whole number from 0 to {options - 1}, or -1 for none.")
    if (labels == UNLABELLED).all():
        raise InputError("There is nothing to learn from, as no row has a label.")


def _merge_duplicates(hashes: Array, labelled: Array, groups: Array | None) -> tuple[Array, Array]:
    """Give the first row of each set of duplicates, in order, and each labelled row's place among those."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    distinct, sets = np.unique(hashes[labelled], return_inverse=True)
    if groups is not None:
        # A row links its text to its group, and whatever is linked is one set.
        group_nodes = len(distinct) + np.unique(groups[labelled], return_inverse=True)[1]
        links = coo_array((np.ones(len(sets)), (sets, group_nodes)), shape=(group_nodes.max() + 1,) * 2)
        sets = connected_components(links, directed=False)[1][sets]
    first_of_set = np.unique(sets, return_index=True)[1]
    examples, example_of = np.unique(labelled[first_of_set[sets]], return_inverse=True)
    return examples, example_of


def _blend_sample(hashes: Array, asked: Array | None, options: int) -> Array:
    """Take the rows that were asked first, and then others. The order of the hashes is as good as random."""
    is_unasked = np.zeros(len(hashes), bool) if asked is None else np.isnan(asked[:, 0])
    return np.sort(np.lexsort((hashes, is_unasked))[: max(500, _MOST_BLEND_CELLS // options)])
