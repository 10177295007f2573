import numpy as np
import pytest

from benchmarks.simulated import World, selection_of
from laya_tui.runs.diff import Gain
from laya_tui.runs.statistics import at_most
from laya_tui.runs.thresholds import Evidence, bias_for_recall, fewest_rows, threshold_for_accuracy
from laya_tui.tuning.conclusion import rows_to_prove
from laya_tui.tuning.doubts import doubtful_labels
from laya_tui.tuning.halves import Halves
from laya_tui.tuning.proof import follows_the_labels


def halves_of(texts):
    rows = [{"text": text, "label": "option_0"} for text in texts]
    return Halves.of(selection_of(rows, World(0).document().questions).labels["q"])


def test_a_row_keeps_its_half_when_rows_are_added_or_reordered():
    texts = np.array([f"ticket {number}" for number in range(300)], object)
    few, many = halves_of(texts[:100]), halves_of(texts[::-1])
    assert 30 < len(few.held_out) < 70
    assert set(texts[few.held_out]) <= set(texts[::-1][many.held_out])
    assert set(texts[few.search]) <= set(texts[::-1][many.search])


def test_a_repeated_text_counts_once():
    halves = halves_of(["Refund me", "refund  me", "Hello"] * 40)
    assert (halves.distinct, halves.repeats, halves.too_few) == (2, 118, True)


def test_binomial_tails():
    assert at_most(1, 10, 0.5) == pytest.approx(11 / 1024)
    assert at_most(0, 59, 0.05) < 0.05 < at_most(0, 58, 0.05)
    assert at_most(50_000, 100_000, 0.5) == pytest.approx(0.5013, abs=1e-4)
    assert at_most(0, 0, 0.5) == 1
    assert (fewest_rows(0.95), fewest_rows(0.99)) == (59, 299)


@pytest.mark.parametrize("rows", [30, 300])
def test_the_interval_of_a_gain_holds_the_true_one(rows):
    counts = np.random.default_rng(0).multinomial(rows, [0.12, 0.04, 0.84], 2000)
    intervals = np.array([Gain(rows, fixed, broken).interval for fixed, broken, _ in counts])
    assert 0.94 <= np.mean((intervals[:, 0] <= 0.08) & (intervals[:, 1] >= 0.08)) < 0.995


@pytest.mark.parametrize("rows", [15, 75, 500])
@pytest.mark.parametrize("changed", [0.05, 0.2, 0.6])
def test_a_gain_that_is_not_there_is_seldom_proven(rows, changed):
    counts = np.random.default_rng(0).multinomial(rows, [changed / 2, changed / 2, 1 - changed], 2000)
    assert np.mean([Gain(rows, fixed, broken).is_better for fixed, broken, _ in counts]) < 0.04


@pytest.mark.parametrize(("rows", "fixed", "broken"), [(152, 9, 2), (30, 5, 0), (30, 6, 0), (75, 14, 3)])
def test_the_interval_of_a_gain_agrees_with_its_test(rows, fixed, broken):
    gain = Gain(rows, fixed, broken)
    assert gain.is_better == (gain.interval[0] > 0) == (fixed in (6, 14))


def test_the_rows_said_to_be_needed_usually_prove_the_gain():
    rows = rows_to_prove(0.05, 0.11)
    counts = np.random.default_rng(0).multinomial(rows, [0.08, 0.03, 0.89], 500)
    assert 0.7 < np.mean([Gain(rows, fixed, broken).is_better for fixed, broken, _ in counts]) < 0.9


def test_always_giving_the_commonest_label_does_not_follow_the_labels():
    truth = np.array([0] * 95 + [1] * 5)
    assert not follows_the_labels(np.zeros(100, dtype=int), truth)
    assert follows_the_labels(np.array([0] * 97 + [1] * 3), truth)


def test_a_label_is_doubtful_when_ruled_out_even_if_no_other_is_sure():
    world = World(0, signal=0)
    logits = np.log(
        [[0.04, 0.9, 0.03, 0.03], [0.2, 0.78, 0.01, 0.01], [0.01, 0.4, 0.3, 0.29], [0.97, 0.01, 0.01, 0.01]]
    )
    world.truth[:] = 0
    world.logits = lambda model, state, question: logits[int(state.split()[0]) % 4]
    assert [each.line for each in doubtful_labels(world.fresh(world.document(), 4))] == [2, 0]


def calibrated(draw, rows):
    """Each answer is right as often as it says, so a threshold t is right (1 + t) / 2 of the time."""
    confidence = draw.uniform(0.7, 1, rows)
    return Evidence(confidence, draw.random(rows) < confidence, np.zeros(rows, dtype=bool))


def test_a_promised_threshold_holds_nineteen_times_in_twenty():
    draws = [np.random.default_rng(seed) for seed in range(200)]
    promises = [threshold_for_accuracy(calibrated(draw, 800), 0.9, 1600) for draw in draws]
    rates = np.array([(1 + promise.setting) / 2 for promise in promises if promise.supported])
    assert len(rates) > 170
    assert np.mean(rates >= 0.9) >= 0.95
    assert np.median(rates) < 0.93


def overconfident(draw, rows):
    """Each answer is wrong a hundred times as often as it says."""
    risk = draw.uniform(0, 0.3, rows)
    return Evidence(1 - risk / 100, draw.random(rows) >= risk, np.zeros(rows, dtype=bool))


def test_a_promise_holds_for_a_model_that_is_far_too_sure():
    promises = [
        threshold_for_accuracy(overconfident(np.random.default_rng(seed), 800), 0.9, 800)
        for seed in range(200)
    ]
    rates = np.array([1 - 100 * (1 - each.setting + 0.00005) / 2 for each in promises if each.supported])
    assert len(rates) > 150
    assert np.mean(rates >= 0.9 - 1e-9) >= 0.95


def test_cut_rows_are_never_acted_on():
    rows = Evidence(np.full(200, 0.99), np.arange(200) < 100, np.arange(200) >= 100)
    promise = threshold_for_accuracy(rows, 0.95, 400)
    assert (promise.supported, promise.reached, promise.cost) == (True, 1.0, 0.5)


def test_a_promise_that_the_rows_cannot_support_says_whether_more_would_help():
    sure = Evidence(np.full(40, 0.99), np.full(40, True), np.full(40, False))
    coin = sure._replace(right=np.arange(40) % 2 == 0)
    assert threshold_for_accuracy(sure, 0.95, 80).more_labels == 40
    assert not threshold_for_accuracy(coin, 0.95, 80).supported
    assert threshold_for_accuracy(coin, 0.95, 80).more_labels is None


def test_a_promised_catch_holds_nineteen_times_in_twenty():
    is_true, rates = np.arange(1000) < 500, []
    for seed in range(300):
        leads = np.random.default_rng(seed).uniform(-50, 50, 1000)
        rates.append((50 + bias_for_recall(leads, is_true, 0.0, 0.99, 2000).setting) / 100)
    assert np.mean(np.array(rates) >= 0.99) >= 0.94
    assert np.median(rates) < 0.998


def test_a_catch_needs_enough_true_rows_and_never_lowers_the_bias():
    leads = np.full(400, 5.0)
    assert bias_for_recall(leads, np.arange(400) < 100, 0.0, 0.99, 800).more_labels == 1593
    assert bias_for_recall(leads, np.arange(400) < 300, 1.5, 0.99, 800).setting == 1.5


def test_no_estimate_goes_past_ten_times_the_labels():
    barely = Evidence(np.full(100, 0.99), np.arange(100) < 91, np.full(100, False))
    assert threshold_for_accuracy(barely, 0.9, 100).more_labels is None
