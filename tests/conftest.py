"""Keep every test away from the network, the real Hub cache and the user's own folders."""

import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

_HOME = tempfile.TemporaryDirectory(prefix="laya-tests-")
os.environ.update(
    HF_HOME=f"{_HOME.name}/hub",
    HF_HUB_CACHE=f"{_HOME.name}/hub/cache",
    HF_HUB_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    LAYA_TUI_HOME=f"{_HOME.name}/app",
)
for _name in ("HF_TOKEN", "NO_COLOR", "VISUAL", "EDITOR"):
    os.environ.pop(_name, None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def app_home(tmp_path_factory, monkeypatch):
    """Each test has its own settings, history and drafts."""
    home = tmp_path_factory.mktemp("app")
    monkeypatch.setenv("LAYA_TUI_HOME", str(home))
    return home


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
