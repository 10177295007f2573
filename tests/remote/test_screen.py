"""A server in the workbench: the router inspector, the bars, and what is said and asked before sending."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from laya_runtime.backends.http.remote import Remote
from laya_runtime.specification.settings import Case
from laya_tui.document import export
from laya_tui.storage import endpoints
from laya_tui.terminal import preferences
from laya_tui.ui import live
from laya_tui.ui.views.catalogue import VIEWS
from tests.remote.mock_server import answer_when, hang, reply
from tests.remote.screens import QUESTIONS, STATE, add_in_router, agree, asking, host
from tests.terminal.process import Terminal
from tests.ui.driver import document

KEY = "sk-not-a-real-key"


async def test_a_server_is_added_tested_pinned_and_remembered_but_not_asked_next_time(server):
    server.shape = "typesafe"
    async with asking(None) as ui:
        await add_in_router(ui, server)
        await ui.sees("It works: jev-1.2 answered", "stays on this machine")
        assert server.seen[-1].body["model"] == "jev-latest" and STATE not in server.states

        await ui.press("p")
        await ui.sees("Pin a model", "jev-latest")
        await ui.press("enter")
        await ui.sees("jev-1.2 answers for jev-latest", f"jev-1.2 at {host(server)}", "cut unknown")
        assert "text goes to" not in ui.text and not ui.workspace.open_file.unsaved

        await ui.press("p")
        await ui.until(lambda: ui.live.outcome and ui.live.outcome.remote is None)

    server.seen.clear()
    async with asking(None) as ui:
        await ui.answered()  # The view opens on the model that answered.
        await ui.press("f4", "down")
        await ui.sees(server.url, "jev-latest")
        await ui.settled()
        assert not server.seen
        await ui.press("x")
        await ui.until(lambda: host(server) not in ui.text)
    assert endpoints.recall() == []


async def test_a_model_can_be_typed_where_the_list_fails(server):
    server.always = lambda handler: (
        handler.answer() if handler.body else handler.send(403, {"detail": "no list"})
    )
    async with asking(None) as ui:
        await add_in_router(ui, server)
        await ui.sees("failed", "answered 403: no list")
        await ui.press("m")
        await ui.sees("type a name")
        await ui.press("enter", *"mine", "enter")
        await ui.sees("starter at")
        assert server.seen[-1].body["model"] == "mine"


async def test_an_address_with_a_password_is_refused_and_not_stored():
    async with asking(None) as ui:
        await ui.press("f4", "a")
        await ui.paste(f"http://me:{KEY}@127.0.0.1")
        await ui.press("enter")
        await ui.sees("An endpoint has no user")
        assert KEY not in ui.text and endpoints.recall() == []


def test_the_stored_endpoints_open_and_other_settings_stay(app_home):
    shutil.copy(Path(__file__).parents[1] / "samples/settings-v1-endpoints.json", app_home / "settings.json")
    stored = [Remote.at("http://127.0.0.1:8000"), Remote.at("https://laya.example.com/api", "english")]
    assert endpoints.recall() == stored
    endpoints.remember(replace(stored[0], model="starter"))
    assert [each.model for each in endpoints.recall()] == ["starter", "english"]
    assert preferences.saved_theme() == "laya-light"


@pytest.mark.parametrize("stored", [5, [{"model": "x"}], [{"url": "ftp://x"}]])
async def test_damaged_endpoints_are_reported_and_left_as_they_are(app_home, server, stored):
    settings = json.dumps({"version": 1, "endpoints": stored})
    (app_home / "settings.json").write_text(settings)
    async with asking(server) as ui:
        await ui.sees("endpoints in settings.json are", "starter at")
    assert (app_home / "settings.json").read_text() == settings


async def test_every_view_and_the_cases_work_on_a_server(server):
    server.shape = "typesafe"
    questions = QUESTIONS | {"urgent": {"type": "noul", "instructions": "Is it urgent?"}}
    asked = document(STATE, questions, cases=(Case("Cancel my plan", {"intent": "cancellation"}),))
    async with asking(server, asked) as ui:
        await ui.sees("1/1 cases pass")
        await ui.press("f3")
        await ui.sees("This view needs tokens")
        for _ in VIEWS:
            await ui.press("right")
            await ui.settled()
            assert not ui.app.screen.panes.view.failure
        await ui.command("View: Stability")
        await ui.sees("cannot be varied")
        assert {each.body["model"] for each in server.seen} == {"starter"}
        assert not ui.workspace.models.router.resident


async def test_a_case_is_checked_without_probabilities_and_shows_none(server):
    answer_when(server, "", {"type": "choice", "choice": "refund"})
    async with asking(server, document(STATE, QUESTIONS, cases=(Case("Hi", {"intent": "refund"}),))) as ui:
        await ui.command("View: Cases")
        await ui.sees("1/1 cases pass", "expected", "gave no probabilities")
        assert "1.00" not in ui.text


async def test_a_failure_leaves_stale_bars_and_the_reason_until_it_is_run_again(server):
    async with asking(server) as ui:
        await ui.settled()
        server.always = reply(401, {"detail": "the key has expired"})
        await ui.press("!")
        await ui.sees("answered 401: the key has expired", "▸ refund")
        assert ui.live.stale
        server.always = None
        await ui.press("ctrl+r")
        await ui.answered()
        assert "expired" not in ui.text


async def test_running_again_asks_the_server_again(server):
    async with asking(server) as ui:
        await ui.settled()
        answer_when(server, "", {"type": "refusal"})
        await ui.press("ctrl+r")
        await ui.sees("No answer: the server refused")
        assert "▸" not in ui.text


async def test_a_hanging_request_is_dropped_on_a_key_and_on_quitting(server):
    server.always = hang
    async with asking(server) as ui:
        await ui.sees(f"asking {host(server)}")
        await ui.until(lambda: server.seen)
        await ui.press("!")
        await ui.until(lambda: server.hung_up.is_set() and len(server.seen) == 2)
        server.hung_up.clear()
        await ui.press("ctrl+q")
    assert server.hung_up.wait(20)  # before the request's own timeout


@pytest.mark.parametrize("size", [(160, 45), (80, 24), (44, 20)])
async def test_the_top_line_names_another_machine_even_when_zoomed(far_server, size):
    async with asking(far_server, size=size) as ui:
        for _ in range(2):
            await ui.answered()
            await ui.until(lambda: f"text goes to {host(far_server)}" in ui.lines[0])
            await ui.press("ctrl+f")
            await ui.pilot.pause()
        await ui.press("f4", "p")
        await ui.until(lambda: "text goes" not in ui.text)


async def test_another_machine_is_asked_only_after_a_pause_and_only_once(far_server, monkeypatch):
    monkeypatch.setattr(live, "TYPING_PAUSE_SECONDS", 3600)
    async with asking(far_server) as ui:
        await ui.settled()
        await ui.press("a", "b")
        await ui.sees("waiting for a pause")
        monkeypatch.setattr(live, "TYPING_PAUSE_SECONDS", 0.01)
        await ui.press("c")
        await ui.settled()
        assert far_server.states == [STATE, ui.document.state]

        await ui.command("View: Stability")
        await ui.until(lambda: ui.live.stability)


async def test_a_key_goes_over_plain_http_only_if_the_user_agrees(far_server, monkeypatch, app_home):
    monkeypatch.setenv("LAYA_API_KEY", KEY)
    async with asking(far_server) as ui:
        await ui.sees("Send the key unencrypted?")
        await ui.press("enter")
        await ui.answered()
        await ui.press("f4", "down")
        for key in "tmcp":
            await ui.press(key)
            await ui.sees("Send the key unencrypted?")
            await ui.press("escape")
        await ui.settled()
        assert not far_server.seen

        await ui.press("p")
        await agree(ui, "Send the key unencrypted?")
        await ui.sees("starter at", "from LAYA_API_KEY, sent unencrypted")
        await ui.settled()
        assert far_server.seen[0].headers["Authorization"] == f"Bearer {KEY}"
        exported = [ui.app.screen._files._request(format, ui.document) for format in export.FORMATS]
        stored = [path.read_text("latin-1") for path in app_home.rglob("*") if path.is_file()]
        assert not [text for text in (ui.text, *exported, *stored) if KEY in text]


async def test_one_state_is_compared_with_a_server_that_is_not_pinned(far_server):
    far_server.shape = "openrouter"
    endpoints.remember(Remote.at(far_server.url, "typesafe/jev"))
    answer_when(far_server, "", {"type": "choice", "choice": "cancellation"})
    async with asking(None, size=(200, 45)) as ui:
        await ui.answered()
        await ui.press("f4", "down", "c")
        await ui.sees("≠ refund / cancellation", "starter on this machine", "typesafe/jev-1.2 at")
        await ui.sees("$0.000030", "The server answered cancellation", "text goes to")
        assert far_server.states == [STATE]
        await ui.press("escape")
        await ui.until(lambda: "text goes to" not in ui.text)


async def test_a_pinned_server_is_compared_with_this_machine(server):
    async with asking(server) as ui:
        await ui.answered()
        await ui.press("f4", "c")
        await ui.sees("= refund", "starter on this machine")


@pytest.mark.skipif(os.name == "nt", reason="needs a pty")
def test_the_command_pins_the_server_and_quits_while_it_hangs(server):
    server.always = hang
    with Terminal("laya_tui", "--endpoint", server.url, "--model", "some/model") as terminal:
        terminal.until(lambda: server.seen)
        terminal.send("\x11")
        assert terminal.finish() == 0
        assert "gave no answer" not in terminal.text and "draft" not in terminal.text
    assert server.seen[0].body["model"] == "some/model"
