import shutil
from pathlib import Path

import numpy as np
import pytest

from laya_runtime.learning.embedder import Embedder
from laya_tui.storage.vector_cache import FILE_NAME, cached_vectors

SAMPLE = Path(__file__).parents[1] / "samples/vectors-v1.sqlite"
STATES = ["Please refund me", {"message": "The app crashes"}]


def test_vectors_of_the_first_version_are_found_again(app_home, monkeypatch):
    (app_home / "answers").mkdir()
    shutil.copy(SAMPLE, app_home / "answers" / FILE_NAME)
    embedder = Embedder("starter", engine="onnx")
    fresh = embedder.embed(STATES)
    monkeypatch.setattr(embedder, "embed", lambda *arguments: pytest.fail("A stored state was embedded."))
    np.testing.assert_allclose(cached_vectors(embedder, STATES, None), fresh, atol=1e-4)
