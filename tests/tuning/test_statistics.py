import numpy as np
import pytest

from laya_tui.data.examples import Example
from laya_tui.evaluation.metrics import at_most
from laya_tui.evaluation.scoring import Scored
from laya_tui.tuning.doubts import doubtful_labels
from laya_tui.tuning.evidence import Gain, follows_the_labels, rows_to_prove
from laya_tui.tuning.halves import halves_of
from laya_tui.tuning.promises import Answered, fewest_rows, promise_catch, promise_right


def examples(texts):
    return [Example(line, text, {"q": 0}) for line, text in enumerate(texts)]


def test_a_row_keeps_its_half_when_rows_are_added_or_reordered():
    texts = [f"ticket {number}" for number in range(300)]
    few, many = halves_of(examples(texts[:100]), "q"), halves_of(examples(texts[::-1]), "q")
    assert 30 < len(few.held_out) < 70
    assert {row.state for row in few.held_out} <= {row.state for row in many.held_out}
    assert {row.state for row in few.search} <= {row.state for row in many.search}


def test_a_repeated_text_counts_once():
    halves = halves_of(examples(["Refund me", "refund  me", "Hello"] * 40), "q")
    assert (halves.rows, halves.repeats, halves.too_few) == (2, 118, True)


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
    assert np.mean([Gain(rows, fixed, broken).is_proven() for fixed, broken, _ in counts]) < 0.04


def test_several_questions_need_a_clearer_gain():
    assert Gain(75, 11, 3).is_proven()
    assert not Gain(75, 11, 3).is_proven(0.025 / 3)


def test_the_rows_said_to_be_needed_usually_prove_the_gain():
    rows = rows_to_prove(0.05, 0.11)
    counts = np.random.default_rng(0).multinomial(rows, [0.08, 0.03, 0.89], 500)
    assert 0.7 < np.mean([Gain(rows, fixed, broken).is_proven() for fixed, broken, _ in counts]) < 0.9


def test_always_giving_the_commonest_label_does_not_follow_the_labels():
    truth = np.array([0] * 95 + [1] * 5)
    assert not follows_the_labels(np.zeros(100, dtype=int), truth)
    assert follows_the_labels(np.array([0] * 97 + [1] * 3), truth)


def test_a_label_is_doubtful_when_ruled_out_even_if_no_other_is_sure():
    scored = [Scored(row, 0, None, 1.0, False, "m", "m") for row in examples("abcd")]
    probabilities = np.array(
        [[0.04, 0.9, 0.03, 0.03], [0.2, 0.8, 0, 0], [0.01, 0.4, 0.3, 0.29], [1, 0, 0, 0]]
    )
    assert [each.example.line for each in doubtful_labels(scored, probabilities)] == [2, 0]


def calibrated(draw, rows):
    """Each answer is right as often as it says, so a threshold t is right (1 + t) / 2 of the time."""
    confidence = draw.uniform(0.7, 1, rows)
    return Answered(confidence, draw.random(rows) < confidence, np.zeros(rows, dtype=bool))


def test_a_promised_threshold_holds_nineteen_times_in_twenty():
    draws = [np.random.default_rng(seed) for seed in range(200)]
    promises = [promise_right(calibrated(draw, 800), calibrated(draw, 800), 0.9, 1600) for draw in draws]
    rates = np.array([(1 + promise.setting) / 2 for promise in promises if promise.supported])
    assert len(rates) > 170
    assert np.mean(rates >= 0.9) >= 0.95
    assert np.median(rates) < 0.93


def test_lucky_search_rows_do_not_make_the_test_start_too_lax():
    confidence, whole = np.repeat([0.999, 0.8], 100), np.zeros(200, dtype=bool)
    search = Answered(confidence, np.ones(200, dtype=bool), whole)
    held_out = Answered(confidence, np.arange(200) < 180, whole)
    assert promise_right(search, held_out, 0.95, 400).setting == 0.999


def test_cut_rows_are_never_acted_on():
    rows = Answered(np.full(200, 0.99), np.arange(200) < 100, np.arange(200) >= 100)
    promise = promise_right(rows, rows, 0.95, 400)
    assert (promise.supported, promise.reached, promise.cost) == (True, 1.0, 0.5)


def test_a_promise_that_the_rows_cannot_support_says_whether_more_would_help():
    sure = Answered(np.full(40, 0.99), np.full(40, True), np.full(40, False))
    coin = sure._replace(right=np.arange(40) % 2 == 0)
    assert promise_right(sure, sure, 0.95, 80).more_labels == 40
    assert not promise_right(coin, coin, 0.95, 80).supported
    assert promise_right(coin, coin, 0.95, 80).more_labels is None


def test_a_promised_catch_holds_nineteen_times_in_twenty():
    is_true, rates = np.arange(1000) < 500, []
    for seed in range(300):
        leads = np.random.default_rng(seed).uniform(-50, 50, 1000)
        rates.append((50 + promise_catch(leads, is_true, 0.0, 0.99, 2000).setting) / 100)
    assert np.mean(np.array(rates) >= 0.99) >= 0.94
    assert np.median(rates) < 0.998


def test_a_catch_needs_enough_true_rows_and_never_lowers_the_bias():
    leads = np.full(400, 5.0)
    assert promise_catch(leads, np.arange(400) < 100, 0.0, 0.99, 800).more_labels == 1593
    assert promise_catch(leads, np.arange(400) < 300, 1.5, 0.99, 800).setting == 1.5
