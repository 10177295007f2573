import numpy as np
import pytest

from laya_tui.runs import calibration, statistics
from laya_tui.runs.diff import Gain
from laya_tui.runs.thresholds import Cutoff, Evidence


def test_confusion_and_macro_f1_leave_out_options_that_never_occur():
    matrix = statistics.confusion(np.array([0, 0, 1, 1]), np.array([0, 1, 1, 2]), 4)
    assert matrix.tolist() == [[1, 1, 0, 0], [0, 1, 1, 0], [0] * 4, [0] * 4]
    assert statistics.macro_f1(matrix) == pytest.approx((2 / 3 + 1 / 2 + 0) / 3)


def test_calibration_error_weighs_bins_by_their_rows():
    confidence, right = np.array([1.0, 0.95, 0.95, 0.6]), np.array([True, True, False, True])
    assert [(b.low, b.rows) for b in calibration.reliability(confidence, right)] == [(0.5, 1), (0.9, 3)]
    assert calibration.calibration_error(confidence, right) == pytest.approx((0.9 + 0.4) / 4)


def test_the_curve_never_splits_a_tie():
    rows = Evidence(np.array([0.9, 0.8, 0.8, 0.7]), np.array([True, True, False, True]), np.zeros(4, bool))
    assert rows.curve() == [Cutoff(0.9, 0.25, 1.0), Cutoff(0.8, 0.75, 2 / 3), Cutoff(0.7, 1.0, 0.75)]


def test_a_fit_recovers_the_temperature_that_made_the_labels():
    random = np.random.default_rng(0)
    logits = random.normal(size=(4000, 4)) * 4
    truth = (logits / 2.5 + random.gumbel(size=logits.shape)).argmax(axis=1)
    fit = calibration.fit_temperature(logits, truth, statistics.softmax(logits).max(axis=1))
    assert fit.temperature == pytest.approx(2.5, abs=0.15)
    assert fit.error_after < 0.03 < 0.15 < fit.error_before


def test_the_paired_test_counts_only_disagreements():
    first = np.array([True] * 9 + [False] + [True] * 50)
    second = np.array([False] * 9 + [True] + [True] * 50)
    every = np.ones(60, bool)
    gain = Gain.between(first, second, every, every)
    assert (gain.broken, gain.fixed, gain.p_value, gain.is_worse) == (9, 1, pytest.approx(22 / 1024), True)
    assert Gain.between(first, first, every, every).p_value == 1


def test_copies_of_one_row_are_one_piece_of_evidence():
    every = np.ones(20, bool)
    gain = Gain.between(every, ~every, every, is_first=np.arange(20) == 0)
    assert (gain.broken, gain.is_worse) == (20, False)


def test_wilson_interval():
    assert statistics.wilson_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
