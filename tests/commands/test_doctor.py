"""`laya-tui doctor`."""

import json
import sys

import numpy as np
import pytest

from laya_runtime.engines.onnx import OnnxEmbedder, OnnxEngine
from laya_tui.commands import main
from tests.checkpoints import copy_of_starter, in_cache


@pytest.fixture
def doctor(monkeypatch, capsys, cache):
    monkeypatch.setattr("laya_runtime.checkup._MOST_SAMPLES", 1)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["laya-tui", "doctor", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, capsys.readouterr().out

    return call


def test_a_sound_engine_passes_with_a_report_that_fits_a_terminal(doctor):
    code, out = doctor()
    assert code == 0
    assert "starter (not Laya's weights)" in out
    assert f"numpy {np.__version__}" in " ".join(out.split())
    assert out.splitlines()[-1].startswith("OK: ")
    assert max(map(len, out.splitlines())) <= 80


def test_a_downloaded_checkpoint_is_preferred(doctor, cache):
    in_cache(cache, "multilingual")
    code, out = doctor("--json", "--device", "cpu", "--threads", 1)
    report = json.loads(out)
    assert (code, report["ok"], report["model"], report["engine"]) == (0, True, "multilingual", "onnx")
    assert report["largest_difference"] <= 0.0002
    assert all(each["same_answers"] == each["questions"] for each in report["requests"])


def test_an_engine_that_mixes_up_packed_rows_fails(doctor, monkeypatch):
    feed = OnnxEngine._feed

    def one_type_for_all(engine, pack):
        return feed(engine, pack) | {"types": np.full_like(pack.types, pack.types[0])}

    monkeypatch.setattr(OnnxEngine, "_feed", one_type_for_all)
    code, out = doctor("--json", "--engine", "onnx")
    report = json.loads(out)
    assert (code, report["ok"]) == (1, False)
    assert report["largest_difference"] > report["tolerance"]


def test_an_embedder_that_mixes_up_packed_rows_fails(doctor, monkeypatch):
    run = OnnxEmbedder.run
    monkeypatch.setattr(
        OnnxEmbedder, "run", lambda engine, packs: [each[::-1] for each in run(engine, packs)]
    )
    code, out = doctor("--engine", "onnx")
    assert code == 1
    assert "FAILED: the embedder's cosine" in out


def test_a_failed_pass_still_gives_a_report(doctor, tmp_path):
    def damage(weights):
        weights["encoder.final_norm.weight"][0] = np.nan

    code, out = doctor("--model", copy_of_starter(tmp_path, tensors=damage))
    assert code == 1
    assert "versions" in out
    assert "FAILED" in out and "non-finite" in out


def test_a_bad_option_is_bad_input(doctor):
    assert doctor("--engine", "tpu") == (2, "")
