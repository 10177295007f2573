"""A Hub on loopback that serves the starter's files under any repository name."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from laya_runtime.checkpoints.catalog import STARTER_FOLDER
from laya_runtime.checkpoints.download import EMBEDDER_FILES, FILES


class MockHub(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.main = "a" * 40
        """The commit of every branch. Each commit has weights of its own, as far as a client can tell."""
        self.status = None
        """Answer everything with this."""
        self.embedder = None
        """Serve the embedder in this folder instead."""
        self.cut_weights = False
        self.weights_may_flow = threading.Event()
        self.weights_may_flow.set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def fetched(self):
        return [path for method, path, _ in self.requests if method == "GET"]

    def handle_error(self, request, client_address):
        """A client that cancels breaks the pipe."""


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        hub = self.server
        if "/resolve/" in self.path:
            hub.requests.append((self.command, self.path, self.headers.get("Authorization")))
        revision, _, path = self.path.partition("/resolve/")[2].partition("/")
        name = next((name for name in FILES if path.endswith(name)), None)
        folder = STARTER_FOLDER
        if hub.embedder and path in EMBEDDER_FILES:
            folder, name = hub.embedder, path
        if hub.status or not name:
            self.send_error(hub.status or 404)
            return
        data = (folder / name).read_bytes()
        self.send_response(200)
        commit = revision if len(revision) == 40 else hub.main
        version = commit.encode() if name == "model.safetensors" else b""
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", f'"{hashlib.sha256(data + version).hexdigest()}"')
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        if self.command == "GET":
            if name == "model.safetensors":
                hub.weights_may_flow.wait(60)
                data = data[:1000] if hub.cut_weights else data
            self.wfile.write(data)

    do_HEAD = do_GET
