"""Keep every test away from the network, the real Hub cache and the user's own folders."""

import gc
import os
import signal
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import settings

_HOME = tempfile.TemporaryDirectory(prefix="laya-tests-")
os.environ.update(
    HF_HOME=f"{_HOME.name}/hub",
    HF_HUB_CACHE=f"{_HOME.name}/hub/cache",
    HF_HUB_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    LAYA_TUI_HOME=f"{_HOME.name}/app",
    OPENBLAS_NUM_THREADS="1",  # The test workers already fill every core.
    TEXTUAL_FPS="240",  # A key that opens something waits for the next frame.
)
for _name in ("HF_TOKEN", "NO_COLOR", "VISUAL", "EDITOR"):
    os.environ.pop(_name, None)

# Without cached bytecode, each program that a test starts spends seconds compiling its libraries.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
gc.set_threshold(50_000)  # as the commands do

# Under nohup or in the background these are ignored, and the programs that tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Screen tests spend part of their time waiting, so it takes two workers to fill a core."""
    from laya_runtime.hardware import cores

    return min(2 * cores(), 8)


def pytest_collection_finish():
    gc.freeze()  # What has been imported lives to the end, so collections need not look at it.


@pytest.fixture(autouse=True)
def app_home(tmp_path_factory, monkeypatch):
    """Each test has its own settings, history and drafts."""
    home = tmp_path_factory.mktemp("app")
    monkeypatch.setenv("LAYA_TUI_HOME", str(home))
    return home


@pytest.fixture(autouse=True)
def garbage_collection():
    """`laya-tui open` turns it off until the first frame, which never comes when the command fails."""
    yield
    gc.enable()


@pytest.fixture(autouse=True)
def no_clipboard(request, monkeypatch):
    """No test overwrites the developer's clipboard. Those of copying bring their own programs."""
    if request.path.name != "test_clipboard.py":
        monkeypatch.setattr("laya_tui.terminal.clipboard.copy", lambda text: False)


@pytest.fixture(scope="session", autouse=True)
def one_starter_engine():
    """Hundreds of tests load the bundled starter. Its CPU engine keeps no state, so they can share one."""
    from laya_runtime.checkpoints.catalog import STARTER_FOLDER
    from laya_runtime.engines import onnx

    start, started = onnx.start, {}

    def start_once(placement, config, parameters, tuning):
        if next(iter(parameters.values())).path.parent != STARTER_FOLDER.resolve():
            return start(placement, config, parameters, tuning)
        if tuning.threads not in started:
            started[tuning.threads] = start(placement, config, parameters, tuning)
        return started[tuning.threads]

    with patch.object(onnx, "start", start_once):
        yield


@pytest.fixture(scope="session")
def starter():
    import laya_runtime

    return laya_runtime.load("starter")


@pytest.fixture(scope="session")
def real():
    """Configs and goldens of the published checkpoints, which are not part of the project."""
    folder = Path(__file__).parents[2] / "shared/real"
    if not folder.is_dir():
        pytest.skip("../shared/real is absent")
    return folder


@pytest.fixture
def cache(tmp_path_factory, monkeypatch):
    """An empty Hub cache, for this process and its children."""
    from huggingface_hub import constants

    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(folder))
    monkeypatch.setenv("HF_HUB_CACHE", str(folder))
    return folder


@pytest.fixture
def mock_hub(cache, monkeypatch):
    from huggingface_hub import constants

    from tests.mock_hub import MockHub

    hub = MockHub()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "ENDPOINT", hub.url)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", hub.url + "/{repo_id}/resolve/{revision}/{filename}"
    )
    for name, value in {"HF_HUB_OFFLINE": "0", "HF_ENDPOINT": hub.url, "NO_PROXY": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    yield hub
    hub.weights_may_flow.set()
    hub.shutdown()
    hub.server_close()


@pytest.fixture
def scripted(monkeypatch):
    """Answers follow a script. So that they stay as scripted, nothing is learned from labels."""
    from tests.scripted import script_answers

    monkeypatch.setattr("laya_tui.ui.table.live_learning.FEWEST_LABELS", 10**9)
    monkeypatch.setattr("laya_tui.runs.learning.Pool.of_labelled", lambda *arguments: None)
    return script_answers(monkeypatch)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with `q.yaml` and `data.csv` in it."""
    from tests.scripted import QUESTIONS, tickets

    monkeypatch.chdir(tmp_path)
    (tmp_path / "q.yaml").write_text(QUESTIONS)
    (tmp_path / "data.csv").write_text(tickets())
    return tmp_path


@pytest.fixture
def cli(folder, monkeypatch, capsys):
    """It runs a command line in this process, on the starter unless told otherwise."""
    from laya_tui.commands import main

    def run(line, model="starter"):
        monkeypatch.setattr(
            sys, "argv", ["laya-tui", *line.split(), *(["--model", str(model)] if model else [])]
        )
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code, out=out, err=err)

    return run
