"""Downloads and the cache, against a mock Hub on loopback."""

import errno
import hashlib
import json
import os
import subprocess
import sys
import time

import huggingface_hub
import pytest
from huggingface_hub import constants, file_download

import laya_runtime as laya
from laya_runtime.checkpoints import download, hub
from laya_runtime.checkpoints.catalog import BUNDLE, PUBLISHED
from laya_tui.commands.checkpoints import pull
from tests.checkpoints import in_cache
from tests.terminal.process import Terminal


def test_a_name_fetches_five_files_at_the_pinned_revision_and_then_stays_offline(mock_hub, starter):
    agent = laya.load("multi", token="secret")
    prefix = f"/convaiinnovations/laya-multilingual/resolve/{PUBLISHED['multilingual'].revision}/"
    assert mock_hub.fetched() == [prefix + name for name in download.FILES]
    assert {token for *_, token in mock_hub.requests} == {"Bearer secret"}
    assert agent.predict("hi", laya.triage_questions()) == starter.predict("hi", laya.triage_questions())
    mock_hub.requests.clear()
    assert hub.locate("multilingual") == hub.locate("convaiinnovations/laya-multilingual")
    assert not mock_hub.requests


def test_a_hub_id_with_revision_and_subfolder(mock_hub):
    folder = hub.locate("owner/name", revision="v2", subfolder="inner")
    assert mock_hub.requests[0][1] == "/owner/name/resolve/v2/inner/rl_agent_config.json"
    assert hub.cached("owner/name", revision="v2", subfolder="inner") == folder
    assert hub.cached("owner/name", revision="v3", subfolder="inner") is None


@pytest.mark.parametrize(
    ("repo", "subfolder"),
    [
        ("convaiinnovations/laya-multilingual", ""),
        (BUNDLE, "multilingual"),
        ("aac6fef/laya-multilingual-mlx", ""),
    ],
)
def test_any_cached_copy_is_used_without_the_network(mock_hub, cache, repo, subfolder):
    assert in_cache(cache, repo, subfolder=subfolder) == hub.locate("multilingual")
    assert not mock_hub.requests


def test_local_files_only_never_downloads(mock_hub, cache):
    with pytest.raises(laya.DownloadError, match=r"not downloaded.*laya-tui pull me/model --revision v2"):
        hub.locate("me/model", revision="v2", local_files_only=True)
    assert in_cache(cache, "english") == hub.locate("english", local_files_only=True)
    assert not mock_hub.requests


def test_the_pinned_copy_is_preferred(cache):
    pinned = in_cache(cache, "english")
    in_cache(cache, BUNDLE)
    assert hub.locate("english") == pinned


def test_a_pinned_copy_in_the_bundle_beats_another_revision_of_its_own_repository(cache):
    in_cache(cache, PUBLISHED["multilingual"].repo)
    pinned = in_cache(cache, "english", subfolder="multilingual")
    assert hub.locate("multilingual") == pinned


def test_pull_fetches_the_pinned_revision_once_though_another_is_cached(mock_hub, cache):
    in_cache(cache, BUNDLE)
    pull(["english"])
    assert hub.locate("english").name == PUBLISHED["english"].revision
    mock_hub.requests.clear()
    pull(["english", "starter"])
    assert not mock_hub.requests


@pytest.mark.parametrize("revision", [None, "main"])
def test_pull_follows_a_branch_and_load_does_not(mock_hub, capsys, revision):
    old = hub.locate("me/model", revision=revision)
    mock_hub.main = "b" * 40
    assert hub.locate("me/model", revision=revision) == old
    pull(["me/model"], revision=revision)
    assert hub.locate("me/model", revision=revision).name == mock_hub.main
    pull(["me/model"], revision=revision)
    assert capsys.readouterr().err.count("Downloading me/model") == 1


def test_a_broken_update_leaves_the_old_copy_in_use(mock_hub, monkeypatch):
    old = hub.locate("me/model", revision="main")
    mock_hub.main, mock_hub.cut_weights = "b" * 40, True
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with pytest.raises(laya.DownloadError):
        pull(["me/model"])
    assert hub.cached("me/model", revision="main") == old


def test_an_app_with_nothing_downloaded_does_not_import_the_hubs_client(cache):
    code = (
        "import sys; from laya_runtime.checkpoints import hub; hub.stand_in('english'); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "huggingface_hub.constants" in modules
    assert "huggingface_hub.file_download" not in modules


def test_asking_at_every_keystroke_scans_the_cache_once(cache, monkeypatch):
    scans, scan = [], huggingface_hub.scan_cache_dir
    monkeypatch.setattr(
        huggingface_hub, "scan_cache_dir", lambda folder: scans.append(folder) or scan(folder)
    )
    in_cache(cache, "english")
    assert [hub.stand_in("multilingual")[0] for _ in range(3)] == ["starter"] * 3
    assert len(scans) == 1


def partial_files(cache):
    return list(cache.rglob("*.incomplete"))


def fetches_weights(mock_hub):
    return any(path.endswith("safetensors") for path in mock_hub.fetched())


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_download_clears_up_after_a_killed_one(mock_hub, cache):
    mock_hub.weights_may_flow.clear()
    with Terminal("laya_tui", "pull", "english") as terminal:
        terminal.until(lambda: fetches_weights(mock_hub))
    (left,) = partial_files(cache)
    (unrelated := left.with_name("another.incomplete")).touch()
    mock_hub.weights_may_flow.set()
    hub.locate("english")
    assert partial_files(cache) == [unrelated]


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_quitting_the_app_during_a_download_leaves_no_partial_file(mock_hub, cache):
    mock_hub.weights_may_flow.clear()
    with Terminal("laya_tui", size=(120, 40)) as terminal:
        terminal.expect("starter")
        terminal.send("\x1bOS")  # F4
        terminal.expect("not here")
        terminal.send("d")
        terminal.expect("Press enter")
        terminal.send("\r")
        terminal.until(lambda: fetches_weights(mock_hub))
        assert partial_files(cache)
        terminal.send("\x11")  # ctrl+q
        assert terminal.finish() == 0
    assert partial_files(cache) == []


def test_progress_rises_to_the_planned_size(mock_hub):
    plan, heard = download.plan(hub.source("english")), []
    download.download(plan, progress=heard.append)
    assert heard == sorted(heard)
    assert 0 < heard[0] < heard[-1] == plan.size


@pytest.mark.parametrize(
    ("status", "advice"),
    [(401, "HF_TOKEN"), (403, "proxy.*starter"), (404, "Check the name"), (429, "Wait"), (503, "later")],
)
def test_a_refusal_gives_the_cause_and_a_retry_completes(mock_hub, status, advice):
    mock_hub.status = status
    with pytest.raises(laya.DownloadError, match=f"{status}.*{advice}"):
        hub.locate("english")
    assert len(mock_hub.requests) == 1
    mock_hub.status = None
    assert hub.locate("english") == hub.cached("english")


def test_no_network_is_reported_without_retrying(mock_hub, monkeypatch):
    mock_hub.shutdown()
    mock_hub.server_close()
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("it waited to retry"))
    with pytest.raises(laya.DownloadError, match=r"connection .* failed.*--model starter"):
        laya.load("english")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(laya.DownloadError, match=r"HF_HUB_OFFLINE is set.*--model starter"):
        laya.load("english")


@pytest.mark.parametrize("fault", ["cut", "full disk", "cancel"])
def test_a_broken_download_is_not_taken_for_a_copy_and_a_retry_completes(mock_hub, cache, monkeypatch, fault):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    def progress(done):
        if fault == "cancel" and done == plan.size:
            raise download.Cancelled("cancelled")

    plan = download.plan(hub.source("english"))
    with monkeypatch.context() as patch:
        patch.setattr(time, "sleep", lambda _: None)
        patch.setattr(mock_hub, "cut_weights", fault == "cut")
        if fault == "full disk":
            patch.setattr(file_download, "http_get", full)
        cause = {"cut": "connection", "full disk": "No space left.*HF_HUB_CACHE", "cancel": "cancelled"}[
            fault
        ]
        with pytest.raises(laya.DownloadError, match=cause):
            download.download(plan, progress=progress)
    assert hub.cached("english") is None
    assert laya.load("english").name == "english"


def test_stand_ins(cache):
    name, notice = hub.stand_in("english")
    assert name == "starter"
    assert "not Laya's weights" in notice and "laya-tui pull english" in notice
    in_cache(cache, "multilingual")
    assert hub.stand_in("english")[0] == "multilingual"
    assert hub.stand_in("multilingual") == ("multilingual", None)
    with pytest.raises(laya.DownloadError):
        laya.load("english")


def test_the_environment_names_a_revision_unless_the_call_does(mock_hub, cache, monkeypatch):
    in_cache(cache, "english")
    monkeypatch.setenv("LAYA_REVISION", " v2 ")
    assert hub.cached("english") is None and hub.cached("starter")
    laya.load("english")
    assert mock_hub.requests[0][1] == f"/{BUNDLE}/resolve/v2/rl_agent_config.json"
    assert hub.source("english", "v3").revision == "v3"
    assert hub.source("embed-english").revision != "v2"


def test_the_reviewed_revision_is_the_pinned_one_and_no_other(cache, monkeypatch):
    monkeypatch.setenv("LAYA_REVISION", "reviewed")
    in_cache(cache, BUNDLE)
    assert hub.cached("english") is None
    assert in_cache(cache, "english") == hub.cached("english")
    with pytest.raises(laya.CheckpointError, match="me/model has no reviewed revision"):
        laya.load("me/model")


WEIGHTS = "model.safetensors"
WRONG = {WEIGHTS: "0" * 64}


@pytest.mark.parametrize(
    ("digests", "problem"),
    [
        (WRONG, "the SHA-256 of model.safetensors is"),
        ({"EN": WRONG}, "the SHA-256 of model.safetensors is"),
        ({"englsh": WRONG}, "no model called that"),
        ({"missing.json": "0"}, "Cannot verify missing.json"),
        ({"../other": "0"}, "outside the checkpoint"),
        (WRONG | {"english": WRONG}, "must be JSON"),
        ("0" * 64, "must be JSON"),
    ],
)
def test_a_checkpoint_is_not_loaded_against_its_digests(cache, monkeypatch, digests, problem):
    folder = in_cache(cache, "english")
    monkeypatch.setenv("LAYA_SHA256_DIGESTS", json.dumps(digests))
    for load in (laya.load, laya.Router().load, laya.Router({"english": folder}).load):
        with pytest.raises(laya.CheckpointError, match=problem):
            load("english")


def test_the_right_digest_loads_and_each_model_has_its_own(cache, monkeypatch):
    folder = in_cache(cache, "english")
    right = {WEIGHTS: hashlib.sha256((folder / WEIGHTS).read_bytes()).hexdigest().upper()}
    monkeypatch.setenv("LAYA_SHA256_DIGESTS", json.dumps({"english": right, "mine": WRONG}))
    router = laya.Router({"mine": folder})
    assert router.load("english") and laya.load(folder, expected_sha256=right)
    with pytest.raises(laya.CheckpointError, match="SHA-256"):
        router.load("mine")
