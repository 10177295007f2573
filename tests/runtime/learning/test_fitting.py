"""The learner's arithmetic, and that it never answers a row with that row's own label."""

from dataclasses import replace

import numpy as np
import pytest

from laya_runtime import InputError
from laya_runtime.learning import ridge, words
from laya_runtime.learning.embedder import default_embedder
from laya_runtime.learning.features import Features
from laya_runtime.learning.fitting import fit
from laya_runtime.learning.review import contradicted, learning_curve, nearest
from tests.runtime.learning.lessons import asked_logits, clusters, first, question

TRUTH = np.arange(400) % 4
CHOICE = question(options=4)


def accuracy(logits, truth=TRUTH):
    return np.mean(logits.argmax(axis=1) == truth)


def test_a_rows_terms_do_not_depend_on_its_neighbours():
    texts = ["refund my order", "", "退款", "refund refund", "a\ud800"]
    together = words.count_terms(texts)
    for row, text in enumerate(texts):
        for mine, alone in zip(together.take(np.array([row])), words.count_terms([text]), strict=True):
            assert mine.tolist() == alone.tolist()
    assert np.diff(together.bounds)[1] == 0


def test_words_are_learned_where_the_vectors_say_nothing():
    texts = [f"order {n} is about {('sku17', 'ref-x')[n % 2]}" for n in range(80)]
    truth, vectors = np.arange(80) % 2, np.ones((80, 8), np.float32)
    features = Features.of(texts, vectors)
    assert accuracy(fit(features, question("noul"), first(40, truth)).answer(features).learned, truth) == 1


@pytest.mark.parametrize("dropped", [[], [1, 5, 6]])
def test_left_out_scores_equal_those_of_a_fit_without_the_row(dropped):
    features, rows = clusters(TRUTH[:30], noise=1.5), np.arange(30)
    targets = np.eye(4, dtype=np.float32)[TRUTH[:30]]
    scores = ridge.solve(features, rows, targets, lambda: None).left_out(np.array(dropped, int), rows[[0, 9]])
    for row, found in zip([0, 9], scores, strict=True):
        labels = np.where(np.isin(rows, [row, *dropped]), -1, TRUTH[:30])
        assert found == pytest.approx(fit(features, CHOICE, labels).scores(features).values[row], abs=1e-4)


@pytest.mark.parametrize("count", [25, 200])
def test_neither_a_rows_label_nor_its_duplicates_moves_its_answer(count):
    features, asked = clusters(TRUTH, noise=1.5), asked_logits(TRUTH, 4, lead=1)
    features.hashes[[4, 300]] = features.hashes[0]  # Row 300 is an unlabelled duplicate.
    groups, labels = np.arange(400), first(count, TRUTH)
    groups[8] = 4
    before = fit(features, CHOICE, labels, asked, groups=groups).answer(features, asked)
    labels[[0, 4, 8]] = 3
    learner = fit(features, CHOICE, labels, asked, groups=groups)
    after, same = learner.answer(features, asked), [0, 4, 8, 300]
    assert after.logits[same] == pytest.approx(before.logits[same], abs=0.01)
    assert after.learned[same] == pytest.approx(before.learned[same], abs=0.01)
    assert learner.answer(features, left_out=False).learned[0].argmax() == 3


def test_a_refit_equals_a_fresh_fit_and_reuses_the_kernel(monkeypatch):
    features, computed, blocks = clusters(TRUTH, noise=1.5), [], ridge._kernel_blocks
    fit(features, CHOICE, first(100, TRUTH))
    labels = first(101, TRUTH)
    labels[[3, 50]] = -1
    fresh = fit(clusters(TRUTH, noise=1.5), CHOICE, labels)
    monkeypatch.setattr(
        ridge, "_kernel_blocks", lambda *given: computed.append(len(given[2])) or blocks(*given)
    )
    refitted = fit(features, CHOICE, labels)
    assert computed == [1]
    assert refitted.weights == pytest.approx(fresh.weights, abs=1e-4)
    without_memo = refitted.answer(replace(features, memo={}))
    assert refitted.answer(features).learned == pytest.approx(without_memo.learned, abs=0.01)


def test_landmarks_come_near_the_exact_fit_and_keep_a_rare_option(monkeypatch):
    truth = np.where(np.arange(400) % 50 == 0, 3, np.arange(400) % 3)
    features, labels = clusters(truth), first(300, truth)
    exact = fit(features, CHOICE, labels).scores(features).values
    for name, value in {
        "MOST_EXACT": 100,
        "LANDMARKS": 80,
        "_MOST_KEPT_CELLS": 0,
        "_ROWS_AT_ONCE": 64,
    }.items():
        monkeypatch.setattr(ridge, name, value)
    features = clusters(truth)
    learner = fit(features, CHOICE, labels)
    assert len(learner.landmarks) == 80
    assert np.abs(learner.scores(features).values - exact).mean() < 0.03
    assert accuracy(learner.answer(features).learned, truth) == 1
    labels[1] = 0
    moved = fit(features, CHOICE, labels).scores(features).values[1]
    assert moved == pytest.approx(learner.scores(features).values[1], abs=0.01)


def test_the_blend_beats_both_of_its_halves_from_a_sample_of_asked_rows():
    features, asked = clusters(TRUTH, noise=2.5), asked_logits(TRUTH, 4, lead=1.5)
    sample = np.where(np.arange(400)[:, None] < 120, asked, np.nan)
    learner = fit(features, CHOICE, first(200, TRUTH), sample)
    answers = learner.answer(features, asked)
    assert accuracy(answers.logits) > max(accuracy(asked), accuracy(answers.learned)) + 0.03
    waiting = learner.answer(features, sample)
    assert np.isnan(waiting.logits[:, 0]).tolist() == ((np.arange(400) >= 120) & ~waiting.skips).tolist()


@pytest.mark.parametrize("labels", [first(1, TRUTH), first(200, TRUTH * 0), np.arange(400) // 100])
def test_labels_that_teach_nothing_leave_the_asked_answer(labels):
    features, asked = clusters(TRUTH), asked_logits(TRUTH, 4)
    answers = fit(features, CHOICE, labels, asked).answer(features, asked)
    assert set(answers.sources) == {"asked"}
    assert np.exp(answers.logits) == pytest.approx(np.exp(asked) / np.exp(asked).sum(1, keepdims=True))


def test_an_option_with_no_labels_wins_by_being_asked_and_turns_the_fast_path_off():
    features, asked = clusters(TRUTH), asked_logits(TRUTH, 4, lead=0)
    asked[TRUTH == 3, 3] += 9
    answers = fit(features, CHOICE, np.where(TRUTH == 3, -1, TRUTH), asked).answer(features, asked)
    assert accuracy(answers.logits[TRUTH == 3], 3) > 0.9
    assert accuracy(answers.logits) > 0.95
    assert not answers.skips.any()


def test_a_rare_true_is_not_drowned():
    truth = (np.arange(1000) % 50 == 0).astype(int)
    features, asked = clusters(truth, noise=0.8), asked_logits(truth, 2, lead=0) + np.array([3, 0])
    answers = fit(features, question("noul"), first(300, truth), asked).answer(features, asked)
    winners = answers.logits[300:].argmax(axis=1)
    assert winners[truth[300:] == 1].mean() > 0.7
    assert winners[truth[300:] == 0].mean() < 0.01


def test_a_scores_runner_up_is_a_neighbouring_level():
    random = np.random.default_rng(0)
    place = random.uniform(0, 5, 400)
    vectors = np.c_[place + random.normal(0, 0.5, 400), random.normal(size=(400, 8))].astype(np.float32)
    features, truth = Features.of([random.bytes(6).hex() for _ in place], vectors), place.astype(int)

    def mean_distance(kind):
        learned = fit(features, question(kind, 5), first(60, truth)).answer(features).learned
        return (np.exp(learned) * abs(np.arange(5) - truth[:, None])).sum(axis=1).mean()

    assert mean_distance("score") < mean_distance("choice") - 0.02


def test_rows_skip_the_checkpoint_only_where_that_loses_nothing():
    features, asked = clusters(TRUTH), asked_logits(TRUTH, 4)
    assert not fit(features, CHOICE, first(60, TRUTH), asked).answer(features).skips.any()
    assert fit(features, CHOICE, first(300, TRUTH), asked).answer(features).skips.mean() > 0.9
    # One row in ten belongs to another option, and only asking can tell.
    hidden = np.where(np.arange(400) % 10 == 0, (TRUTH + 1) % 4, TRUTH)
    asked = asked_logits(hidden, 4, lead=9)
    answers = fit(features, CHOICE, first(300, hidden), asked).answer(features, asked)
    assert accuracy(answers.learned, hidden) < 0.91 < 0.98 < accuracy(answers.logits, hidden)


def test_the_nearest_rows_leave_out_duplicates():
    features = clusters(TRUTH)
    features.hashes[4] = features.hashes[0]
    found = nearest(features.take(np.array([0, 1])), features, np.arange(40), count=3)
    assert (TRUTH[found.rows] == [[0], [1]]).all()
    assert not {0, 4} & set(found.rows[0])
    assert (np.diff(found.cosines) <= 0).all()
    assert nearest(features.take(np.array([0])), features, np.array([4, 8]), 3).rows.tolist() == [[8, -1, -1]]


def test_wrong_labels_are_listed_and_an_options_only_label_is_not():
    features, labels = clusters(TRUTH), first(200, TRUTH)
    labels[[7, 20, 33]] = 0, 2, 4
    answers = fit(features, question(options=5), labels).answer(features)
    assert sorted(contradicted(answers, labels)) == [7, 20]


def test_the_learning_curve_runs_from_asking_to_the_left_out_score():
    features, asked, labels = clusters(TRUTH, noise=1.5), asked_logits(TRUTH, 4, lead=1), first(160, TRUTH)
    curve = learning_curve(features, CHOICE, labels, asked)
    final = fit(features, CHOICE, labels, asked).answer(features, asked).logits
    assert [point.labels for point in curve] == [0, 10, 20, 40, 80, 160]
    assert curve[0].accuracy == accuracy(asked[:160], TRUTH[:160])
    assert curve[-1].accuracy == accuracy(final[:160], TRUTH[:160]) > curve[0].accuracy + 0.2


def test_bad_arguments_are_refused():
    features = clusters(TRUTH)
    for labels, message in (first(0, TRUTH), "no row has"), (TRUTH + 1, "from 0 to 3"), (TRUTH[:9], "shape"):
        with pytest.raises(InputError, match=message):
            fit(features, CHOICE, labels)
    with pytest.raises(InputError, match="another space"):
        fit(features, CHOICE, TRUTH).answer(clusters(TRUTH))


def test_the_default_embedder_goes_by_the_languages():
    english = ["Please send me a copy of my last invoice."] * 30
    assert default_embedder(english) == "embed-english"
    assert default_embedder([*english, *["Где моя посылка?"] * 5]) == "embed-multilingual"
