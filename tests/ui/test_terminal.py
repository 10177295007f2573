"""The real program on a real terminal, where Pilot cannot see."""

import os
import re
import signal
import sys

import pytest

from laya_tui.storage import drafts
from tests.terminal.process import AS_UNDER_MAKE, Terminal

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a pty")
F7_SELECT_ALL, CTRL_G, CTRL_Q, CTRL_R = "\x1b[18~", "\x07", "\x11", "\x12"


def colours(terminal):
    """The colours that were painted, other than greys."""
    painted = re.findall(rb"[34]8;2;(\d+);(\d+);(\d+)", terminal.raw)
    return {rgb for rgb in painted if len(set(rgb)) > 1}


def test_start_type_and_quit():
    with Terminal("laya_tui") as terminal:
        terminal.expect("▸ refund")
        terminal.send(F7_SELECT_ALL + "The app crasx\x7fhes when I log in, please fix it" + "." * 120)
        terminal.expect("▸ technical_help")
        terminal.send("\x03" + CTRL_Q)
        assert terminal.finish() == 0
        assert terminal.is_restored
        assert colours(terminal)
        assert "kept as a draft" in terminal.text
    (draft,) = drafts.left_behind()
    assert draft.document.state == "The app crashes when I log in, please fix it" + "." * 120


def test_a_piped_state_and_no_color():
    read, write = os.pipe()
    os.write(write, b"piped \x1b]0;title\x07 words")
    os.close(write)
    with Terminal("laya_tui", "--preset", "guard", stdin=read, env={"NO_COLOR": "1"}) as terminal:
        terminal.expect("piped ␛]0;title␇ words")
        terminal.expect(" tokens · ")
        terminal.send(CTRL_Q)
        assert terminal.finish() == 0
    os.close(read)
    assert b"\x1b]0;title" not in terminal.raw
    assert colours(terminal) == set()


def test_a_draft_survives_kill_9(app_home):
    with Terminal("laya_tui") as terminal:
        terminal.expect("billed")
        terminal.send(F7_SELECT_ALL + "precious")
        terminal.until(
            lambda: any(b"precious" in path.read_bytes() for path in app_home.glob("drafts/[0-9]*.json"))
        )
    assert drafts.left_behind()[0].crashed
    with Terminal("laya_tui") as terminal:
        terminal.expect("precious")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_a_usable_terminal(number):
    with Terminal("laya_tui") as terminal:
        terminal.expect("billed")
        terminal.process.send_signal(number)
        terminal.finish()
        assert terminal.is_restored
        assert "Traceback" not in terminal.text


def test_kill_stops_a_program_that_was_started_with_ctrl_c_ignored():
    ignoring = ("sh", "-c", 'trap "" INT; exec "$0" -m "$@"', sys.executable)
    with Terminal("laya_tui", program=ignoring) as terminal:
        terminal.expect("billed")
        terminal.process.terminate()
        terminal.finish(20)
        assert terminal.is_restored
        assert "Traceback" not in terminal.text


def test_predict_draws_bars_on_a_terminal():
    with Terminal(
        "laya_tui", "predict", "--preset", "triage", "--model", "starter", "--state", "Refund me"
    ) as terminal:
        assert terminal.finish() == 0
        assert re.search("▸ refund +█", terminal.text)
        assert "not Laya's weights" in terminal.text


def test_kill_waits_for_an_open_editor_and_keeps_its_text(tmp_path):
    script = 'touch opened; until [ -e go ]; do sleep 0.05; done; echo precious > "$0"'
    with Terminal("laya_tui", env={"EDITOR": f"sh -c '{script}'"}, cwd=tmp_path) as terminal:
        terminal.expect("billed")
        terminal.send(CTRL_G)
        terminal.until((tmp_path / "opened").exists)
        terminal.process.terminate()
        (tmp_path / "go").touch()
        terminal.finish(20)
        assert terminal.is_restored
        assert "Traceback" not in terminal.text
    assert [draft.document.state for draft in drafts.left_behind()] == ["precious"]


def test_an_editors_text_survives_the_terminal_closing(tmp_path):
    editor = f"sh -c 'echo precious > \"$0\"; touch {tmp_path}/written; exec sleep 90'"
    with Terminal("laya_tui", env={"EDITOR": editor}) as terminal:
        terminal.expect("billed")
        terminal.send(CTRL_G)
        terminal.until((tmp_path / "written").exists)
        terminal.hang_up()
        terminal.process.wait(90)
    with Terminal("laya_tui") as terminal:
        terminal.expect("precious")


def test_closing_the_terminal_under_make_ends_the_program_and_keeps_the_draft(app_home):
    with Terminal("laya_tui", program=AS_UNDER_MAKE) as terminal:
        terminal.expect("billed")
        terminal.send(F7_SELECT_ALL + "precious")
        terminal.until(
            lambda: any(b"precious" in path.read_bytes() for path in app_home.glob("drafts/[0-9]*.json"))
        )
        terminal.hang_up()
        assert terminal.process.wait(20) == 129
    with Terminal("laya_tui") as terminal:
        terminal.expect("precious")


def test_a_crash_keeps_the_draft_and_says_where():
    crashing = (
        "from laya_tui.ui.main import MainScreen; MainScreen.action_run = lambda _: 1 / 0\n"
        "from laya_tui.commands import main; main()"
    )
    with Terminal(program=(sys.executable, "-c", crashing)) as terminal:
        terminal.expect("billed")
        terminal.send(F7_SELECT_ALL + "precious" + CTRL_R)
        assert terminal.finish() == 1
    (draft,) = drafts.left_behind()
    assert (draft.document.state, draft.crashed) == ("precious", True)
    assert str(draft.place) in terminal.text


def test_bytes_that_are_not_utf_8_are_survived():
    with Terminal("laya_tui") as terminal:
        terminal.expect("billed")
        os.write(terminal.fd, F7_SELECT_ALL.encode() + b"caf\xe9 ok" + CTRL_Q.encode())
        assert terminal.finish() == 0
    assert drafts.left_behind()[0].document.state == "caf\ufffd ok"
