"""A workbench file's `roles`, in the library, the commands, the cache and the workbench."""

import json
from dataclasses import replace

import pytest

import laya_runtime as laya
from laya_runtime.conversations import keep_roles
from laya_tui.answering.models import Models
from laya_tui.document.file_format import dumps, loads
from laya_tui.storage.answer_cache import with_cache
from tests.ui.driver import document, workbench

QUESTIONS = {"refund": {"type": "noul", "instructions": "Does the customer want a refund?"}}
USER = {"role": "user", "content": "Where is my parcel today?"}
REPLY = {
    "role": "assistant",
    "content": "Ich kann Ihnen leider keine Rückerstattung für das Paket anbieten. " * 60,
}
FILE = {"model": "starter", "questions": QUESTIONS}


@pytest.mark.parametrize(
    ("state", "kept"),
    [
        ([USER, REPLY, {"type": "function_call"}, USER], [USER, USER]),
        ({"messages": [USER, REPLY], "tags": ["a"], "id": 7}, {"messages": [USER], "tags": ["a"], "id": 7}),
        ([{"speaker": "User"}, {"speaker": "Bot"}], [{"speaker": "User"}]),
        ([{"author": {"role": "user"}}, {"author": {"role": "tool"}}], [{"author": {"role": "user"}}]),
        ([REPLY], []),
        (["one", "two"], ["one", "two"]),
        ("user: hello", "user: hello"),
    ],
)
def test_only_a_conversations_other_turns_go(state, kept):
    assert keep_roles(state, ["user"]) == kept


@pytest.mark.parametrize(("role", "turn"), [("user", {"from": "human"}), ("usr", USER)])
def test_roles_under_other_names_are_refused_and_not_read_as_empty(role, turn):
    with pytest.raises(laya.InputError, match=f"keeps {role}, but this conversation has only (human|user)"):
        keep_roles([turn], [role])


@pytest.mark.parametrize(
    ("keys", "problem"),
    [({"roles": "user"}, "must be a list"), ({"roles": ["user"], "version": 2}, "new in version 3")],
)
def test_a_bad_key_is_refused(keys, problem):
    with pytest.raises(laya.InputError, match=problem):
        laya.Decider(FILE | keys)


def test_a_decider_answers_as_if_the_other_turns_were_not_there():
    kept = laya.Decider(FILE | {"roles": ["user"]}).predict([USER, REPLY])
    assert kept == laya.Decider(FILE).predict([USER]) != laya.Decider(FILE).predict([USER, REPLY])


def test_the_kept_turns_decide_the_route():
    whole, models = document("", QUESTIONS), Models(interactive=True)
    routes = [
        models.route(each, [USER, REPLY], []).model for each in (whole, replace(whole, roles=("user",)))
    ]
    assert routes == ["multilingual", "english"]


def test_the_answer_cache_tells_the_kept_turns_from_the_whole():
    whole, models = document("", QUESTIONS, model="starter"), with_cache(Models(interactive=False))

    def tokens(settings, state):
        return models.outcomes(settings, [state], whole.questions)[0].answers[0].reading.input_tokens

    assert tokens(whole, [USER, REPLY]) > tokens(replace(whole, roles=("user",)), [USER, REPLY])


def test_the_key_is_saved_under_version_3():
    saved = dumps(document("", QUESTIONS, roles=("user",)), as_json=True)
    assert (json.loads(saved)["version"], loads(saved).roles) == (3, ("user",))


async def test_the_workbench_shows_and_checks_only_what_is_read():
    async with workbench(document([USER, REPLY], QUESTIONS, model="starter", roles=("user",))) as ui:
        await ui.settled()
        await ui.press("f3")
        await ui.sees("all read", "Only the turns of user are read")
        assert "Paket" not in ui.text
        assert not [each for each in ui.live.findings if "state" in each.message]
