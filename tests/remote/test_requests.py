"""What is sent, to whom and with which key, and what happens when it goes wrong."""

import threading
import time
from email.utils import formatdate

import httpx2
import pytest

import laya_runtime as laya
from laya_runtime.backends.backend import Budgets, Request, RequestOptions
from laya_runtime.backends.http import client
from laya_runtime.backends.http import server as server_module
from laya_runtime.backends.http.endpoint import Endpoint
from laya_runtime.backends.http.remote import Remote
from laya_runtime.questions import parse_question
from tests.remote import mock_server
from tests.remote.mock_server import reply

REFUND = {"type": "noul", "instructions": "Does the customer want a refund?"}
FILE = {"model": "starter", "questions": {"refund": REFUND}}
STATES = [f"Refund order {number}" for number in range(70)]


def predict(url):
    return laya.Decider(FILE, endpoint=url).predict("Refund me")


def test_a_request_holds_only_what_every_server_takes(server):
    questions = {
        "team": {"type": "choice", "instructions": "Which?", "criteria": ["a", "b"]},
        "refund": REFUND,
    }
    laya.Decider({"questions": questions}, endpoint=server.url + "/v1/", model="jev-latest").predict("Hi")
    questions["team"]["criteria"] = {"a": None, "b": None}
    assert [each.body for each in server.seen] == [
        {"model": "jev-latest", "state": "Hi", "questions": questions}
    ]
    assert "Authorization" not in server.seen[0].headers


def test_the_connection_is_kept(server):
    predict(server.url)
    predict(server.url)
    assert len({each.port for each in server.seen}) == 1


@pytest.mark.parametrize(("shape", "calls"), [("laya", 2), ("typesafe", 72)])
def test_many_states_use_the_batch_route_if_there_is_one(server, shape, calls):
    server.shape = shape
    decider = laya.Decider(FILE, endpoint=server.url)
    remote, local = decider.predict_batch(STATES), laya.Decider(FILE).predict_batch(STATES)
    nouls = [[each["answers"]["refund"]["noul"] for each in results] for results in (remote, local)]
    assert nouls[0] == pytest.approx(nouls[1], abs=2e-4)
    assert len(server.seen) == calls
    decider.predict_batch(STATES[:2])
    assert server.seen[-1].path.endswith("batch") == (shape == "laya")


@pytest.mark.parametrize(("limit", "calls"), [(64, 2), (20, 8)])
def test_questions_are_split_to_the_servers_limit(server, limit, calls):
    server.most_questions = limit
    file = {"model": "starter", "questions": {f"q{number}": REFUND for number in range(70)}}
    assert list(laya.Decider(file, endpoint=server.url).predict("Hi")["answers"]) == list(file["questions"])
    assert len(server.seen) == calls


@pytest.mark.parametrize(
    ("shape", "reason"),
    [
        ("laya", "413: state too large"),
        ("typesafe", "400: max_tokens_exceeded"),
        ("openrouter", "400: Input is over the context length"),
        ("laya-serve", "422: too many tokens"),
    ],
)
def test_a_state_that_is_too_long_holds_up_no_other(server, shape, reason):
    server.shape, server.most_characters = shape, 500
    results = laya.Decider(FILE, endpoint=server.url).predict_batch(["Refund", "long " * 200, "Hello"])
    assert [each["answers"]["refund"]["type"] for each in results] == ["noul", "refusal", "noul"]
    assert reason in results[1]["answers"]["refund"]["reason"]


def test_half_an_emoji_is_sent_as_it_is_tokenised(server):
    question = {"type": "choice", "instructions": "Which \ud83d?", "criteria": ["refund \ud83d", "other"]}
    file, state = {"model": "starter", "questions": {"q\ud83d": question}}, {"text": "Refund me \ud83d"}
    remote, local = (laya.Decider(file, endpoint=url).predict(state) for url in (server.url, None))
    assert server.states == [{"text": "Refund me \ufffd"}]
    assert remote["answers"]["q\ud83d"]["probabilities"] == local["answers"]["q\ud83d"]["probabilities"]


@pytest.mark.parametrize("shape", mock_server.SHAPES)
def test_layas_own_fields_go_only_to_layas_servers(server, shape, recwarn):
    server.shape, is_layas = shape, shape in ("laya", "strict")
    worded = REFUND | {"labels": {"true": "yes", "false": "no"}}
    file = FILE | {"questions": {"refund": worded}, "max_len": 64, "head_max_len": 32}
    assert laya.Decider(file, endpoint=server.url).predict("Refund me")["answers"]["refund"]["noul"]
    body = server.seen[-1].body
    sent = {*body, *body["questions"]["refund"]} & {"max_len", "head_max_len", "labels"}
    assert len(sent) == (3 if is_layas else 0)
    assert any("max_len, head_max_len, labels" in str(each.message) for each in recwarn) != is_layas


@pytest.mark.parametrize("question", [REFUND, {"type": "score", "instructions": "?", "criteria": ["a", "b"]}])
def test_orders_that_a_server_would_ignore_are_refused(server, question):
    server.shape = "typesafe"
    file = {"model": "starter", "questions": {"q": question}, "methods": {"q": {"orders": 2}}}
    with pytest.raises(laya.InputError, match=r"'q'.*Remove its `orders`"):
        laya.Decider(file, endpoint=server.url).predict("Refund me")
    assert "Refund me" not in server.states


@pytest.mark.parametrize(
    ("shape", "model", "resumes"),
    [("typesafe", "jev-1.2", True), ("typesafe", "jev-1.3", False), ("laya-serve", "laya-english", False)],
)
def test_a_versioned_model_is_known_by_its_name_though_its_numbers_wobble(server, shape, model, resumes):
    def wobble(result, state):
        result["model"] = model
        result["answers"]["tuesday"]["noul"] += 0.01

    server.shape, backend = shape, Remote.at(server.url).backend("latest")
    before, server.edit = backend.fingerprint(), wobble
    assert (backend.fingerprint() == before) == resumes


def test_too_many_options_are_met_with_advice_that_works(server):
    def at_most_26(handler):
        fits = all(len(each["criteria"]) <= 26 for each in handler.body["questions"].values())
        return handler.answer() if fits else handler.send(400, {"error": "too many options"})

    server.always = at_most_26
    question = {"type": "choice", "instructions": "Which?", "criteria": [f"team {n}" for n in range(30)]}
    file = {"version": 2, "model": "starter", "questions": {"q": question}}
    with pytest.raises(laya.ServerError, match=r"too many options.*`tournament`"):
        laya.Decider(file, endpoint=server.url).predict("Hi")
    decider = laya.Decider(file | {"methods": {"q": {"tournament": 10}}}, endpoint=server.url)
    assert len(decider.predict("Hi")["answers"]["q"]["probabilities"]) == 30


def test_only_a_few_calls_are_under_way_at_once(server):
    server.shape, running, most = "typesafe", [], []

    def slowly(handler):
        running.append(handler)
        most.append(len(running))
        time.sleep(0.02)
        running.remove(handler)
        handler.answer()

    server.always = slowly
    laya.Decider(FILE, endpoint=server.url).predict_batch(STATES[:20])
    assert max(most) <= server_module.CALLS_AT_ONCE


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (401, {"detail": "invalid bearer token"}, "401: invalid bearer token. Put the key in LAYA_API_KEY."),
        (403, {"detail": {"error_type": "auth", "message": "No key."}}, "403: No key. Put the key"),
        (413, {"detail": "too many choice options"}, "413: too many choice options."),
        (422, {"detail": [{"loc": ["body", "model"], "msg": "Unknown"}]}, "422: body.model: Unknown."),
        (422, {"error": {"message": "unknown model", "field": "model"}}, "422: unknown model."),
        (404, {"error": "model 'x' not found"}, "404: model 'x' not found. Check the model's name"),
        (402, {"error": {"code": 402, "message": "No \x1b[31mcredit\n"}}, "402: No [31mcredit."),
        (404, b"<html>nginx</html>", "404: Not Found. Check the model's name"),
        (200, b"<html>Welcome</html>", "not JSON"),
        (200, b"[" * 100_000, "not JSON"),
        (200, {"hello": 1}, "has no `answers`"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_failure_gives_the_servers_reason_and_is_not_repeated(server, status, body, message):
    server.always = reply(status, body)
    with pytest.raises(laya.ServerError) as raised:
        predict(server.url)
    assert message in str(raised.value)
    assert isinstance(raised.value, laya.InputError) == (status in (413, 422))
    assert server.states.count("Refund me") == 1


@pytest.mark.parametrize("status", [429, 503])
def test_a_retry_waits_as_long_as_the_server_asks(server, status):
    server.script = [reply(status, {"detail": "busy"}, Retry_After="0.3")]
    assert predict(server.url)["answers"]
    assert server.seen[1].time - server.seen[0].time >= 0.29


def test_retry_after_is_read_in_all_its_forms():
    def wait(**headers):
        return client.retry_after(httpx2.Headers({k.replace("_", "-"): v for k, v in headers.items()}))

    assert wait(retry_after="7", retry_after_ms="250") == 0.25
    assert 900 < wait(retry_after=formatdate(time.time() + 1000, usegmt=True)) <= 1000
    assert wait(retry_after="soon") is None


def test_a_wait_that_is_too_long_is_reported_at_once(server):
    server.always = reply(429, {"error": {"message": "Daily limit"}}, Retry_After="3600")
    with pytest.raises(laya.ServerError, match=r"Daily limit\. It asks for a wait of 3,600 s"):
        predict(server.url)


@pytest.mark.parametrize(
    ("fault", "message"), [(reply(503, {"detail": "busy"}), "503: busy"), (mock_server.cut, "was cut")]
)
def test_retries_end(server, fault, message):
    server.script = [fault] * client.RETRIES
    assert predict(server.url)["answers"]
    server.always = fault
    with pytest.raises(laya.ServerError, match=message):
        predict(server.url)
    assert len(server.seen) == 2 * (client.RETRIES + 1)


def test_a_server_that_has_stopped_is_named(server):
    server.stop()
    with pytest.raises(laya.ServerError, match=rf"127\.0\.0\.1:{server.server_port} cannot be reached"):
        predict(server.url)


def test_a_huge_reply_is_given_up(server):
    server.always = mock_server.endless
    with pytest.raises(laya.ServerError, match="over 16 MB"):
        predict(server.url)


@pytest.mark.parametrize("fault", [mock_server.hang, mock_server.drip])
def test_a_hang_times_out(server, monkeypatch, fault):
    monkeypatch.setattr(server_module, "TIMEOUT_SECONDS", 0.3)
    monkeypatch.setattr(server_module, "SECONDS_PER_PASS", 0)
    server.always = fault
    with pytest.raises(laya.ServerError, match="gave no answer in"):
        predict(server.url)


def test_cancelling_does_not_wait_for_the_server_and_hangs_up(server):
    server.always = mock_server.hang

    def pause():
        if server.seen:
            raise KeyboardInterrupt

    requests = [Request("Hi", parse_question("q", REFUND))]
    with pytest.raises(KeyboardInterrupt):
        Remote.at(server.url).backend("starter").ask(requests, Budgets(), RequestOptions(pause=pause))
    assert server.hung_up.wait(20)


def test_a_decider_serves_several_threads(server):
    decider, results = laya.Decider(FILE, endpoint=server.url), {}
    threads = [
        threading.Thread(target=lambda s=s: results.update({s: decider.predict(s)})) for s in STATES[:16]
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert all(results[state]["usage"] == decider.predict(state)["usage"] for state in STATES[:16])


@pytest.mark.parametrize(
    ("shape", "names"),
    [("laya", ["starter"]), ("typesafe", ["jev-latest"]), ("openrouter", ["typesafe/jev"])],
)
def test_models_are_listed(server, shape, names):
    server.shape = shape
    assert Remote.at(server.url).server.models() == names


@pytest.mark.parametrize(
    ("text", "url", "here"),
    [
        ("localhost:8000", "http://localhost:8000", True),
        (" http://[::1]:8000/v1/systemone/ ", "http://[::1]:8000", True),
        ("HTTP://127.0.0.2", "http://127.0.0.2", True),
        ("gpu.example/api/v1", "https://gpu.example/api", False),
        ("http://127.0.0.1.example", "http://127.0.0.1.example", False),
        ("http://localhost.example", "http://localhost.example", False),
    ],
)
def test_addresses_are_read_as_people_write_them(text, url, here):
    endpoint = Endpoint.parse(text)
    assert (endpoint.url, endpoint.on_this_machine) == (url, here)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "ftp://a.example",
        "http://",
        "a.example:x",
        "a.example:99999",
        "a b",
        "http://a\\b",
        "u:secret@a",
        "a?k=secret",
    ],
)
def test_a_bad_address_is_refused_and_not_repeated(text):
    with pytest.raises(laya.InputError) as raised:
        Endpoint.parse(text)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://api.typesafe.ai", "for-typesafe"),
        ("https://openrouter.ai/api", "for-openrouter"),
        ("https://api.typesafe.ai.example", "for-any"),
        ("https://gpu.example/openrouter.ai", "for-any"),
    ],
)
def test_a_providers_key_is_for_its_host_alone(monkeypatch, url, key):
    monkeypatch.setenv("TYPESAFE_API_KEY", "for-typesafe")
    monkeypatch.setenv("OPENROUTER_API_KEY", "for-openrouter")
    monkeypatch.setenv("LAYA_API_KEY", "for-any")
    assert Endpoint.parse(url).key() == key


def test_a_redirect_is_not_followed(elsewhere, monkeypatch):
    monkeypatch.setenv("LAYA_API_KEY", "secret-key")
    with pytest.raises(laya.ServerError, match="Redirects are not followed"):
        predict("https://moved.example")
    assert [request.url.host for request in elsewhere] == ["moved.example"]


def test_the_real_client_follows_no_redirect_either(server):
    server.script = [reply(307, b"", Location=f"{server.url}/v1/systemone")]
    with pytest.raises(laya.ServerError, match="Redirects are not followed"):
        predict(server.url)


@pytest.mark.parametrize("key", ["secret-key", "secret-key\nX-More: 1", "secret-kéy"])
def test_the_key_is_never_shown(server, monkeypatch, key):
    monkeypatch.setenv("LAYA_API_KEY", key)
    server.always = lambda handler: handler.send(401, {"detail": f"bad {handler.headers['Authorization']}"})
    with pytest.raises(laya.ServerError, match="LAYA_API_KEY") as raised:
        predict(server.url)
    assert "secret" not in str(raised.value)
    assert [each.headers["Authorization"] for each in server.seen] in ([], ["Bearer secret-key"])


def test_a_key_over_plain_http_off_this_machine_is_warned_of_before_it_is_sent(elsewhere, monkeypatch):
    assert Endpoint.parse("http://gpu.example").warning is None
    monkeypatch.setenv("LAYA_API_KEY", "secret-key")
    assert Endpoint.parse("https://gpu.example").warning is Endpoint.parse("localhost:1").warning is None
    with pytest.warns(UserWarning, match="over plain HTTP"):
        laya.Decider(FILE, endpoint="http://gpu.example")
    assert elsewhere == []


def test_this_machine_is_never_asked_through_a_proxy(server, starter, monkeypatch):
    proxy = mock_server.MockServer(starter)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy.url)
    connections = client.connections
    monkeypatch.setattr(client, "connections", lambda _, here: connections(-1, here))  # made anew
    try:
        predict(server.url)
    finally:
        proxy.stop()
    assert (len(server.seen), proxy.seen) == (1, [])
