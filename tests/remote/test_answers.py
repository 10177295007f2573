"""A server's answers, in each server's shape, against the local ones."""

import json
import pickle
import subprocess
import sys
from copy import deepcopy
from functools import cache

import pytest

import laya_runtime as laya
from laya_runtime.backends.http.checkpoints import temperature_of
from laya_runtime.backends.http.remote import Remote
from laya_runtime.checkpoints.config import read_config
from laya_runtime.questions import parse_question
from tests.alike import assert_alike
from tests.remote.mock_server import COST, SHAPES

STATE = "I was charged twice, please refund the second charge today."
LONG = "The parcel came on Monday and the box was fine. " * 70 + "Please refund me."
TRIAGE = {"model": "starter", "questions": laya.triage_questions()}
TEAM = {"type": "choice", "instructions": "Which team?", "criteria": ["billing", "tech", "sales"]}
ANGER = {"type": "score", "instructions": "How angry?", "criteria": ["calm", "cross", "furious"]}


def both(server, file, state=STATE):
    remote = laya.Decider(file, endpoint=server.url).predict(state)
    return remote, deepcopy(_local(pickle.dumps((file, state))))


@cache
def _local(request):
    file, state = pickle.loads(request)
    return laya.Decider(file).predict(state)


def answered(server, answer, question=TEAM, **file):
    """What becomes of this answer from the server."""
    server.edit = lambda result, state: result["answers"].update(q=answer)
    file = {"model": "starter", "questions": {"q": question}, **file}
    return laya.Decider(file, endpoint=server.url).predict(STATE)["answers"]["q"]


@pytest.mark.parametrize("state", [STATE, LONG, {"message": "Où est ma commande ?"}, [{"user": "Refund"}]])
def test_layas_server_gives_the_local_result(server, state):
    remote, local = both(server, TRIAGE, state)
    assert_alike(remote["answers"], local["answers"], within=1e-3)
    assert remote["answers"]["intent"]["probabilities"] == local["answers"]["intent"]["probabilities"]
    assert remote["usage"] == local["usage"]
    assert remote["routing"]["endpoint"] == server.url


def test_every_way_to_write_a_question_is_read_as_it_is_here(server):
    questions = {
        1: {"type": "choice", "instructions": {"ask": "Stars?"}, "criteria": [5, True, 2.5]},
        "order": TEAM | {"criteria": {"a: b": "c: d", "e": {"f": 1}, "g": None}, "option_order": [2, 0, 1]},
        "levels": ANGER | {"option_order": [2, 1, 0]},
        "words": {"type": "noul", "instructions": "Refund?", "labels": {"true": "a: yes", "false": "nope"}},
        "half": {"type": "noul", "instructions": "Refund?", "criteria": {"true": "money: back"}},
    }
    remote, local = both(server, {"model": "starter", "questions": questions, "max_len": 64})
    assert_alike(remote["answers"], local["answers"], within=1e-3)


@pytest.mark.parametrize("shape", ["laya", "strict"])
@pytest.mark.parametrize(
    "method",
    [{}, {"orders": 4}, {"tournament": 3}, {"spelling": "words"}, {"windows": True, "tournament": 4}],
    ids=str,
)
def test_a_tuned_file_gives_the_local_answers(server, shape, method):
    server.shape = shape
    file = TRIAGE | {
        "methods": {"intent": method | {"bias": {"refund": -2, "other": 1}}},
        "temperatures": {"intent": {"starter": 1.6}, "frustration": 0.6},
        "thresholds": {"intent": 0.6},
    }
    remote, local = both(server, file, LONG if "windows" in method else STATE)
    for answer in local["answers"].values():
        if shape == "strict":
            del answer["action"]
    assert_alike(remote["answers"], local["answers"], within=0.01)


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("en", "laya"),
        ("convaiinnovations/laya-multilingual", "laya-multilingual"),
        ("typed", "laya-typed-decisions"),
    ],
)
def test_the_published_temperatures_are_those_of_the_real_configs(real, name, folder):
    config = read_config(real / "checkpoints" / folder)
    questions = [{"type": "noul"}]
    questions += [
        {"type": kind, "criteria": list(range(n))} for kind in ("choice", "score") for n in (2, 4, 8, 20)
    ]
    for raw in questions:
        question = parse_question("q", raw | {"instructions": "?"})
        assert temperature_of(name, question) == config.temperature(question.type, len(question.options))


def test_an_unknown_models_probabilities_are_what_a_temperature_applies_to(server):
    server.shape = "typesafe"
    given = {"type": "choice", "choice": "tech", "probabilities": {"billing": 0.2, "tech": 0.6, "sales": 0.2}}
    answer = answered(server, given, temperatures={"q": {"jev-1.2": 0.5, "starter": 3}})
    assert answer["probabilities"]["tech"] == round(0.36 / 0.44, 4)


@pytest.mark.parametrize(
    ("shape", "model"),
    list(zip(SHAPES, ["starter", "starter", "laya-english", "jev-1.2", "typesafe/jev-1.2"], strict=True)),
)
def test_each_shape_is_read_and_names_the_model_that_answered(server, shape, model):
    server.shape = shape
    remote, local = both(server, TRIAGE)
    ours, theirs = local["answers"]["intent"], remote["answers"]["intent"]
    assert list(theirs["probabilities"]) == list(ours["probabilities"])
    assert theirs["probabilities"] == pytest.approx(ours["probabilities"], abs=0.005)
    assert theirs["confidence"] == pytest.approx(ours["confidence"], abs=0.03)
    assert remote["model"] == remote["routing"]["model"] == model
    assert remote["usage"]["input_tokens"] == local["usage"]["input_tokens"]
    assert remote["usage"].get("cost") == (COST if shape == "openrouter" else None)


def test_a_misspelt_name_is_not_passed_off_as_the_model(server):
    decider = laya.Decider(TRIAGE, endpoint=server.url, model="englsh")
    assert decider.predict(STATE)["model"] == "starter"
    server.shape = "strict"
    assert decider.predict(STATE)["model"] == "laya-rl-agent"


def test_with_no_model_each_state_is_routed_here(server):
    decider = laya.Decider({"questions": {"q": TEAM}}, endpoint=server.url)
    decider.predict_batch([STATE, "请把多收的钱退给我，谢谢。"])
    assert [each.body["model"] for each in server.seen] == ["english", "multilingual"]


def test_a_cut_that_the_server_hides_is_unknown(server):
    server.shape = "strict"
    usage = both(server, TRIAGE, LONG)[0]["usage"]
    unknown = ("state_tokens", "state_tokens_dropped", "truncated", "truncated_questions")
    assert [usage[key] for key in unknown] == [None] * 4


def test_rounded_numbers_stay_as_they_came_and_the_server_breaks_their_tie(server):
    given = {"sales": 0.49, "tech": 0.49, "billing": 0}
    answer = answered(server, {"type": "choice", "choice": "sales", "probabilities": given})
    assert (answer["choice"], answer["probabilities"]) == ("sales", given)


@pytest.mark.parametrize(
    ("question", "given", "expected"),
    [
        (TEAM, {"type": "choice", "choice": "tech", "confidence": 0.9}, {"type": "choice", "choice": "tech"}),
        (TEAM, {"choice": "tech", "probabilities": {"tech": 0.6}}, {"type": "choice", "choice": "tech"}),
        (ANGER, {"type": "score", "score": 1.4}, {"type": "score", "score": 1.4}),
        (TEAM, {"type": "refusal"}, {"type": "refusal", "reason": "the server refused to answer"}),
        (TEAM, None, {"type": "refusal", "reason": "the server left it out"}),
    ],
)
def test_no_number_is_made_up_and_such_an_answer_escalates(server, question, given, expected):
    assert answered(server, given, question) == expected
    assert answered(server, given, question, thresholds={"q": 0.1}) == expected | {"escalate": True}


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"type": "noul", "noul": 0.5}, "is not a choice"),
        ({"choice": "legal"}, "names none of its options"),
        ({"choice": ["tech"]}, "names none of its options"),
        ({"probabilities": {"legal": 1}}, "options that were not sent"),
        ({"probabilities": [0.5, 0.5, 0]}, "options that were not sent"),
        ({"probabilities": {"billing": float("nan"), "tech": 1, "sales": 0}}, "not a number from 0 to 1"),
        ({"probabilities": {"billing": 0.9, "tech": 0.9, "sales": 0}}, "add up to 1.80"),
    ],
)
def test_an_answer_that_makes_no_sense_is_an_error(server, given, problem):
    with pytest.raises(laya.ServerError, match=f"to 'q' .*{problem}"):
        answered(server, given)


def test_a_decider_asks_every_time_and_keeps_its_endpoint_when_pickled(server, monkeypatch):
    monkeypatch.setenv("LAYA_API_KEY", "secret-key")
    decider = laya.Decider(TRIAGE, endpoint=server.url)
    results = [
        decider.predict(STATE),
        decider.predict(STATE),
        pickle.loads(pickle.dumps(decider)).predict(STATE),
    ]
    assert len(server.seen) == 3
    assert b"secret-key" not in pickle.dumps(decider) + json.dumps(results).encode()


def test_a_backend_predicts_as_an_agent_does(server, starter):
    result = Remote.at(server.url).backend("starter").predict(STATE, {"q": TEAM})
    assert_alike(result["answers"], starter.predict(STATE, {"q": TEAM})["answers"], within=1e-3)


def test_a_file_cannot_name_an_endpoint(server):
    with pytest.raises(laya.InputError, match="Unknown key 'endpoint'"):
        laya.Decider(TRIAGE | {"endpoint": server.url})
    with pytest.raises(laya.LayaError):
        laya.Decider(TRIAGE | {"model": server.url}).predict(STATE)
    assert server.seen == []


def test_the_http_library_is_not_imported_without_an_endpoint():
    code = f"import sys, laya_runtime, laya_tui.ui.app; laya_runtime.Decider({TRIAGE!r}).predict('Refund me')"
    subprocess.run([sys.executable, "-c", code + "; assert 'httpx2' not in sys.modules"], check=True)
