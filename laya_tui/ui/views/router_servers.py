"""The servers in the router inspector: add one, test it, choose its model and pin it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rich.text import Text

from laya_runtime.backends.http.endpoint import Endpoint
from laya_runtime.backends.http.remote import Remote
from laya_runtime.errors import LayaError
from laya_tui.answering.server_check import ServerCheck, check_server
from laya_tui.answering.worker import Slot
from laya_tui.render.words import model_name
from laya_tui.terminal.text import printable
from laya_tui.ui import evidence
from laya_tui.ui.dialogs import Choice, Prompt
from laya_tui.ui.evidence import Fact
from laya_tui.ui.workspace import Workspace

ABOUT = (
    "A server that speaks POST /v1/systemone can answer in place of a checkpoint: Laya's own, one on a "
    "machine with a GPU, or a hosted model. Its address is kept in your settings, never in the workbench "
    "file. Its key is read from LAYA_API_KEY."
)
_ANY_MODEL = "(the file's model, or the routed one)"
_OTHER_MODEL = "(type a name…)"


class RouterServers:
    def __init__(self, workspace: Workspace, redraw: Callable[[], None]) -> None:
        self._workspace, self._servers, self._redraw = workspace, workspace.servers, redraw
        self._checks: dict[Remote, ServerCheck | LayaError] = {}
        self._asking: Remote | None = None

    # Drawing

    def status(self, remote: Remote) -> Text:
        colours = self._workspace.palette
        if isinstance(self._checks.get(remote), LayaError):
            return Text("failed", colours.bad)
        return Text(printable(remote.model)) if remote.model else Text("server", colours.muted)

    def verdict(self, remote: Remote) -> Text:
        """What is known of whether the server works."""
        live, colours, check = self._workspace.live, self._workspace.palette, self._checks.get(remote)
        if remote == self._asking:
            return Text("Asking…", colours.warning)
        if remote == self._servers.pinned and live.error:
            return Text(printable(live.error), colours.bad)
        if isinstance(check, LayaError):
            return Text(printable(check), colours.bad)
        if check is None:
            return Text("t tests it with a fixed question.", colours.muted)
        if check.outcome.without_probabilities:
            return Text(printable(check.outcome.without_probabilities[0].server_note), colours.warning)
        name = model_name(check.outcome.model)
        return Text(f"It works: {name} answered in {check.milliseconds:,.0f} ms.", colours.good)

    def facts(self, remote: Remote) -> list[Fact]:
        """The key itself is never among them."""
        endpoint, live = remote.endpoint, self._workspace.live
        key = f"from {endpoint.key_variable}" if endpoint.key() else f"none; set {endpoint.key_variable}"
        facts = [
            ("address", endpoint.url),
            ("text", "stays on this machine" if endpoint.on_this_machine else "leaves this machine"),
            ("model", remote.model_for(self._workspace.document.model) or "the one that is routed to"),
            ("key", f"{key}, sent unencrypted" if endpoint.warning else key),
        ]
        if live.outcome and live.outcome.remote == remote:
            facts += evidence.run_facts(live.outcome, live.latencies)
        return facts

    # Acting

    def add(self, added: Callable[[Remote], None]) -> None:
        def typed(url: str) -> None:
            endpoint = Endpoint.parse(url)
            remote = next((each for each in self._servers.known if each.endpoint == endpoint), None)
            remote = remote or Remote(endpoint)
            self._servers.add(remote)
            added(remote)
            self.test(remote)

        prompt = Prompt("Add a server", "", "its address, such as http://127.0.0.1:8000")
        prompt.ask(self._workspace.app, lambda url: self._workspace.attempt(partial(typed, url)))

    def test(self, remote: Remote) -> None:
        def job() -> None:
            self._checks[remote] = check_server(remote, self._workspace.live.worker.pause)

        self._ask(remote, job)

    def choose_model(self, remote: Remote) -> None:
        """The chosen model is pinned. One can be typed even if the server lists none."""
        live = self._workspace.live

        def job() -> None:
            try:
                names = remote.server.models(live.worker.pause)
            except LayaError as error:
                live.post(self._offer_models, remote, [], str(error))
            else:
                message = f"{remote.endpoint} lists {'these' if names else 'no models'}."
                live.post(self._offer_models, remote, names, message)

        self._ask(remote, job)

    def _offer_models(self, remote: Remote, names: list[str], message: str) -> None:
        def pin(name: str) -> None:
            self._servers.pin(replace(remote, model=name or None))

        def chosen(at: int) -> None:
            if choices[at] == _OTHER_MODEL:
                Prompt("Pin a model", remote.model or "", "its name on the server").ask(app, pin)
            else:
                pin("" if choices[at] == _ANY_MODEL else choices[at])

        app, choices = self._workspace.app, [*names, _OTHER_MODEL, _ANY_MODEL]
        Choice("Pin a model", message, choices).ask(app, chosen)

    def _ask(self, remote: Remote, job: Callable[[], None]) -> None:
        """Run `job` on the worker. Closing the view cancels it."""
        live = self._workspace.live

        def work() -> None:
            try:
                job()
            except LayaError as error:
                self._checks[remote] = error
            live.post(self._show_asking, None)

        def start() -> None:
            self._checks.pop(remote, None)
            self._show_asking(remote)
            live.worker.submit(Slot.VIEW, work)

        self._servers.confirm_key(remote, start)

    def _show_asking(self, remote: Remote | None) -> None:
        self._asking = remote
        self._redraw()
