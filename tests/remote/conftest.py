import pytest

from laya_runtime.backends.http import client
from laya_tui.ui import live
from tests.remote.mock_server import MockServer


@pytest.fixture(autouse=True)
def no_keys_and_short_waits(monkeypatch):
    for name in ("LAYA_API_KEY", "TYPESAFE_API_KEY", "OPENROUTER_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(client, "FIRST_WAIT_SECONDS", 0.001)
    monkeypatch.setattr(live, "TYPING_PAUSE_SECONDS", 0.01)


@pytest.fixture
def server(starter):
    server = MockServer(starter)
    yield server
    server.stop()


@pytest.fixture(autouse=True)
def elsewhere(monkeypatch, starter):
    """Every other machine is this function, so no test can reach one. The fixture lists what it was sent."""
    import json

    import httpx2

    sent, real = [], client.connections

    def handle(request):
        sent.append(request)
        if request.url.host == "moved.example":
            return httpx2.Response(307, headers={"Location": "https://other.example/v1/systemone"})
        if request.url.path.endswith("/v1/models"):
            return httpx2.Response(200, json={"models": [{"name": "starter"}]})
        if not request.url.path.endswith("/v1/systemone"):
            return httpx2.Response(404)
        body = json.loads(request.content)
        return httpx2.Response(200, json=starter.predict(body["state"], body["questions"]))

    in_process = httpx2.AsyncClient(transport=httpx2.MockTransport(handle), trust_env=False)
    monkeypatch.setattr(client, "connections", lambda pid, here: real(pid, here) if here else in_process)
    return sent


@pytest.fixture
def far_server(server, monkeypatch, elsewhere):
    """The mock on loopback, which the product takes for another machine."""
    connections = client.connections
    monkeypatch.setattr(client, "connections", lambda pid, here: connections(pid, True))
    monkeypatch.setattr("laya_runtime.backends.http.endpoint._is_this_machine", lambda host: False)
    return server
