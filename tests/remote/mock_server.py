"""A System One server on loopback. The starter answers, in the shape of one of the real servers."""

import json
import threading
import time
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

SHAPES = ("laya", "strict", "laya-serve", "typesafe", "openrouter")
MODEL_LISTS = {
    "laya-serve": {"models": [{"name": "laya-english", "description": "", "release_date": "2026-01-01"}]},
    "typesafe": {"models": [{"name": "jev-latest", "description": "", "release_date": "2026-01-01"}]},
    "openrouter": {"data": [{"id": "typesafe/jev", "name": "TypeSafe: Jev"}], "total_count": 1},
}
ANSWERING = {"strict": "laya-rl-agent", "laya-serve": "laya-english", "typesafe": "jev-1.2"}
TOO_LONG = {
    "typesafe": (400, {"detail": {"error_type": "max_tokens_exceeded"}}),
    "openrouter": (400, {"error": {"code": 400, "message": "Input is over the context length"}}),
    "laya-serve": (422, {"error": {"message": "too many tokens", "field": "state"}}),
}
COST = 0.00003


@cache
def _predicted(agent, request):
    """Many tests ask the same, so each request is computed once. As JSON, its result is safe to edit."""
    state, questions, max_len, head_max_len = json.loads(request)
    return json.dumps(agent.predict(state, questions, max_len=max_len, head_max_len=head_max_len))


class Seen(NamedTuple):
    path: str
    body: dict | None
    headers: dict
    port: int
    time: float


class MockServer(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, agent):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.agent = agent
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.shape = "laya"
        self.seen = []
        self.script = []
        """What to do with the next requests in place of answering: functions of the handler."""
        self.always = None
        """The same, for every request after those."""
        self.edit = lambda result, state: None
        """It may change each result before it is sent."""
        self.most_questions = 64
        self.most_characters = 50_000
        self.released = threading.Event()
        self.hung_up = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that cancels breaks the pipe."""

    @property
    def states(self):
        bodies = [each.body for each in self.seen if each.body]
        return [state for body in bodies for state in body.get("states") or [body["state"]]]

    def result(self, state, body):
        request = json.dumps([state, body["questions"], body.get("max_len"), body.get("head_max_len")])
        result = json.loads(_predicted(self.agent, request))
        if self.shape == "laya":
            result["routing"] = {"model": "starter"}
        else:
            result = {
                "model": ANSWERING.get(self.shape, "typesafe/jev-1.2"),
                "answers": {id: self._narrowed(answer) for id, answer in result["answers"].items()},
                "usage": {"input_tokens": result["usage"]["input_tokens"], "output_tokens": 0},
            }
        if self.shape == "openrouter":
            result |= {"id": "gen-1", "provider": "TypeSafe"}
            result["usage"]["cost"] = COST
        self.edit(result, state)
        return result

    def _narrowed(self, answer):
        """The hosted servers round to two decimals, order keys their own way, and define confidence so."""
        answer = {key: answer[key] for key in ("type", answer["type"], "probabilities") if key in answer}
        if "probabilities" in answer:
            answer["confidence"] = 0.123
            if self.shape in ("typesafe", "openrouter"):
                pairs = reversed(answer["probabilities"].items())
                answer["probabilities"] = {key: round(p, 2) for key, p in pairs}
        return answer


def answer_when(server, words, answer):
    """Give this answer to `intent` for any state with these words."""

    def edit(result, state):
        if words in state:
            result["answers"]["intent"] = answer

    server.edit = edit


def reply(status, body, **headers):
    return lambda handler: handler.send(status, body, {k.replace("_", "-"): v for k, v in headers.items()})


def hang(handler):
    """Wait until the client hangs up."""
    handler.connection.recv(1)
    handler.server.hung_up.set()
    handler.close_connection = True


def held(handler):
    """Answer once the server is released."""
    handler.server.released.wait(60)
    handler.answer()


def cut(handler):
    handler.send_response(200)
    handler.send_header("Content-Length", "1000")
    handler.end_headers()
    handler.wfile.write(b'{"answers": {')
    handler.close_connection = True


def endless(handler):
    handler.send_response(200)
    handler.end_headers()
    while True:
        handler.wfile.write(b" " * 1_000_000)


def drip(handler):
    handler.send_response(200)
    handler.end_headers()
    while not handler.server.released.wait(0.02):
        handler.wfile.write(b" ")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        server, length = self.server, int(self.headers.get("Content-Length", 0))
        self.body = json.loads(self.rfile.read(length)) if length else None
        server.seen.append(
            Seen(self.path, self.body, dict(self.headers), self.client_address[1], time.time())
        )
        act = server.script.pop(0) if server.script else server.always or _Handler.answer
        act(self)

    do_GET = do_POST

    def answer(self):
        server, body, is_laya = self.server, self.body, self.server.shape in ("laya", "strict")
        if self.path == "/health" and is_laya:
            return self.send(200, {"status": "ok", "loaded": ["starter"]})
        if self.path == "/v1/models" and not is_laya:
            return self.send(200, MODEL_LISTS[server.shape])
        if self.path != "/v1/systemone" and not (self.path == "/v1/systemone/batch" and is_laya):
            return self.send(404, {"detail": "Not Found"})
        states = body["states"] if self.path.endswith("batch") else [body["state"]]
        if len(body["questions"]) > server.most_questions:
            return self.send(413, {"detail": "too many questions"})
        if any(len(str(state)) > server.most_characters for state in states):
            return self.send(*TOO_LONG.get(server.shape, (413, {"detail": "state too large"})))
        if any("\ud800" <= character <= "\udfff" for character in json.dumps(body, ensure_ascii=False)):
            return self.send(400, {"detail": "lone surrogate"})
        if server.shape == "typesafe" and body.keys() != {"model", "state", "questions"}:
            return self.send(400, {"detail": {"error_type": "invalid_request", "message": "Unknown field"}})
        results = [server.result(state, body) for state in states]
        return self.send(200, {"results": results} if self.path.endswith("batch") else results[0])

    def send(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": str(len(data)), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)
