"""The clipboard programs are stood in for by scripts, so the real clipboard is never touched."""

import os
import shutil
import sys

import pytest

from laya_tui.terminal import clipboard

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
CAT = shutil.which("cat")


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("SSH_CONNECTION", raising=False)
    monkeypatch.setattr(clipboard, "_TIMEOUT_SECONDS", 60)

    def install(name, status=0):
        (tmp_path / name).write_text(f'#!/bin/sh\n{CAT} > "$0.copied"\nexit {status}\n')
        (tmp_path / name).chmod(0o755)
        return tmp_path / f"{name}.copied"

    return install


def test_a_mac_copies_with_pbcopy_but_not_over_ssh(install, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    copied = install("pbcopy")
    assert clipboard.copy("café 退款")
    monkeypatch.setenv("SSH_CONNECTION", "set")
    assert not clipboard.copy("elsewhere")
    assert copied.read_text("utf-8") == "café 退款"


def test_only_a_program_that_succeeds_counts(install, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    assert not clipboard.copy("text")
    install("wl-copy", status=1)
    assert not clipboard.copy("text")
    copied = install("xsel")
    assert clipboard.copy("text")
    assert copied.read_text() == "text"
