"""The router inspector: the checkpoints and servers, the ladder with its evidence, and a run's figures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from laya_runtime.backends.http.remote import Remote
from laya_runtime.checkpoints import hub
from laya_runtime.checkpoints.catalog import PUBLISHED, STARTER
from laya_runtime.errors import LayaError
from laya_runtime.routing.decision import RULES, RouteDecision
from laya_tui.answering.worker import Slot
from laya_tui.terminal.text import fit, megabytes, printable
from laya_tui.ui import evidence
from laya_tui.ui.dialogs import Prompt
from laya_tui.ui.download import DownloadDialog
from laya_tui.ui.views import router_servers
from laya_tui.ui.views.router_compare import compare
from laya_tui.ui.views.router_servers import RouterServers
from laya_tui.ui.views.view import View
from laya_tui.ui.workspace import Workspace

_NAME_CELLS = 16
_LABEL_CELLS = 11


class RouterView(View):
    TITLE = "Router"
    PURPOSE = "The first rule that applies decides"
    HELP = (
        "english fails on other languages while staying confident, so multilingual gets any doubtful text. "
        "Pins are saved in the workbench file. A pinned model never falls back to another. Two checkpoints "
        "stay in memory; loading a third unloads the one used longest ago. A pinned server answers in place "
        "of any checkpoint until you unpin it or quit."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p", "pin", "Pin", tooltip="Pin this checkpoint, or unpin it (enter does too)"),
        Binding("d", "download", "Download", tooltip="Download it; the size is shown first"),
        Binding("l", "load", "Load", tooltip="Load it, or unload it"),
        Binding("p", "pin_server", "Pin", tooltip="On a server: pin it, or unpin it (enter does too)"),
        Binding("t", "test_server", "Test", tooltip="On a server: test it with a fixed question"),
        Binding("m", "server_models", "Models", tooltip="On a server: list its models, and pin one"),
        Binding("x,delete", "forget_server", "Forget", tooltip="On a server: take it off the list"),
        Binding("c", "compare", "Compare", tooltip="Compare it with the one that answers now"),
        Binding("a", "add_server", "Add server", tooltip="Add a server, and test it"),
        Binding("m", "other", "Pin a folder or Hub id", show=False),
        Binding("g", "language", "Pin a language", show=False),
        Binding("t", "task", "Pin the typed_decisions task, or unpin it", show=False),
        Binding("w", "workflows", "Detect workflows from question ids, or stop", show=False),
    ]
    _others: tuple[str, ...] = ()
    """The folders and Hub ids seen so far. They stay listed, so that the list does not jump."""

    def __init__(self, workspace: Workspace, tabs: Sequence[str]) -> None:
        super().__init__(workspace, tabs)
        self._servers = RouterServers(workspace, self.redraw)

    @property
    def _pinned(self) -> str | None:
        """Return the pinned model as the router names it, which for a folder may be its absolute path."""
        document = self.workspace.document
        if not document.model:
            return None
        try:
            return self.workspace.models.using(None).route(document, "", []).model
        except LayaError:
            return document.model

    @property
    def _names(self) -> list[str]:
        seen = [*self._others, self._pinned, *sorted(self.workspace.models.router.resident)]
        self._others = tuple(dict.fromkeys(name for name in seen if name))
        return list(dict.fromkeys([*PUBLISHED, STARTER, *self._others]))

    @property
    def _entries(self) -> list[str | Remote | None]:
        """List the checkpoints' names, the servers, and None for the line that adds a server."""
        return [*self._names, *self.workspace.servers.known, None]

    @property
    def _highlighted(self) -> str | Remote | None:
        entries = self._entries
        return entries[min(self.index, len(entries) - 1)]

    @property
    def _chosen(self) -> str:
        return self._names[self.index]

    @property
    def _server(self) -> Remote:
        return self.workspace.servers.known[self.index - len(self._names)]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("pin", "download", "load", "other", "task"):
            return isinstance(self._highlighted, str)
        if action in ("pin_server", "test_server", "server_models", "forget_server"):
            return isinstance(self._highlighted, Remote)
        return action != "compare" or self._highlighted is not None

    def first_index(self) -> int:
        decision, server = self.workspace.live.decision, self.workspace.servers.pinned
        if server in self.workspace.servers.known:
            return self._entries.index(server)
        return self._names.index(decision.model) if decision and decision.model in self._names else 0

    def items(self) -> list[Text]:
        add = Text("+ Add a server…", self.workspace.palette.muted)
        return [*map(self._item, self._names), *map(self._server_item, self.workspace.servers.known), add]

    def _server_item(self, remote: Remote) -> Text:
        roles = ["pinned"] if remote == self.workspace.servers.pinned else []
        return self._line(str(remote.endpoint), self._servers.status(remote), roles)

    def _item(self, name: str) -> Text:
        live, colours = self.workspace.live, self.workspace.palette
        if agent := self.workspace.models.router.resident.get(name):
            status = Text(f"loaded, {megabytes(agent.weight_bytes)}", colours.good)
        elif _is_here(name):
            status = Text("on disk")
        else:
            size = f", {megabytes(PUBLISHED[name].size)}" if name in PUBLISHED else ""
            status = Text(f"not here{size}", colours.muted)
        roles = []
        if name == self._pinned:
            roles.append("pinned")
        if live.outcome and live.outcome.model == name and not (live.error or live.outcome.remote):
            roles.append("answers")
        return self._line(name, status, roles)

    def _line(self, name: str, status: Text, roles: list[str]) -> Text:
        colours = self.workspace.palette
        status.truncate(_NAME_CELLS, overflow="ellipsis", pad=True)
        end_of_name = name if len(name) <= _NAME_CELLS else "…" + name[1 - _NAME_CELLS :]
        return Text.assemble(
            (fit(end_of_name, _NAME_CELLS), "bold"), " ", status, " ", (", ".join(roles), colours.accent)
        )

    def detail(self, index: int, width: int) -> list[Text]:
        live, colours = self.workspace.live, self.workspace.palette
        decision, entry = live.decision, self._highlighted
        self.show_purpose(self.PURPOSE if isinstance(entry, str) else "Ask a server instead")
        if entry is None:
            return [Text(router_servers.ABOUT, colours.muted)]
        if isinstance(entry, Remote):
            return [self._servers.verdict(entry), *self._fact_lines(self._servers.facts(entry), width)]
        if decision is None:
            return [Text(printable(live.error or "Routing…"), colours.muted)]
        verdict = Text.assemble(
            (printable(decision.model), f"bold {colours.accent}"), f"  {printable(decision.reason)}"
        )
        lines = [verdict, *self._ladder(decision, width)]
        if live.error:
            lines.insert(0, Text(printable(live.error), colours.bad))

        facts = [*evidence.language_facts(decision), evidence.resident_fact(self.workspace.models)]
        if live.outcome:
            facts += evidence.run_facts(live.outcome, live.latencies)
        lines += self._fact_lines(facts, width)
        if live.notice:
            lines.append(Text(printable(live.notice), colours.warning))
        return lines

    def _fact_lines(self, facts: list[evidence.Fact], width: int) -> Iterator[Text]:
        for label, value in facts:
            for part in Text(printable(value)).wrap(self.app.console, width - _LABEL_CELLS):
                yield Text.assemble((fit(label, _LABEL_CELLS), self.workspace.palette.muted), part)
                label = ""

    def _ladder(self, decision: RouteDecision, width: int) -> Iterator[Text]:
        """Draw each routing rule, with its setting and the keys that change it."""
        document, colours = self.workspace.document, self.workspace.palette
        workflow = decision.workflow or "none matches"
        server = self.workspace.servers.pinned
        pinned = server.model_for(document.model) if server else document.model
        rungs = {
            "model": ("p m", pinned or "not pinned"),
            "task": ("t", document.task or "not pinned"),
            "workflow": ("w", workflow if document.auto_task_detection else "detection is off"),
            "lang": ("g", document.lang or "not pinned"),
            "detection": ("", "script and language"),
            "default": ("", self.workspace.models.router.default),
        }
        style = colours.text
        for rule in RULES:
            keys, setting = rungs[rule]
            words = f"{rule:11}{fit(setting, min(width - 17, 40))}"
            if rule == decision.rule:
                line, style = Text.assemble((f"▸ {words}", f"bold {colours.accent}")), colours.muted
            else:
                line = Text.assemble((f"  {words}", style))
            yield line.append(f" {keys}", f"bold {colours.primary}")

    def _set(self, **fields: Any) -> None:
        self.workspace.edit(replace(self.workspace.document, **fields), undoable=True)

    def on_option_list_option_selected(self) -> None:
        if self._highlighted is None:
            self.action_add_server()
        elif isinstance(self._highlighted, Remote):
            self.action_pin_server()
        elif _is_here(self._chosen):
            self.action_pin()
        else:
            self.action_download()

    def action_pin(self) -> None:
        """Pinning a checkpoint unpins a server."""
        name, servers = self._chosen, self.workspace.servers
        if servers.pinned:
            servers.unpin()
            self._set(model=name)
        else:
            self._set(model=None if name == self._pinned else name)

    def action_add_server(self) -> None:
        def highlight(remote: Remote) -> None:
            self.redraw()
            self.list.highlighted = self._entries.index(remote)

        self._servers.add(highlight)

    def action_pin_server(self) -> None:
        servers = self.workspace.servers
        if self._server == servers.pinned:
            servers.unpin()
        elif self._server.model:
            servers.pin(self._server)
        else:
            self._servers.choose_model(self._server)

    def action_test_server(self) -> None:
        self._servers.test(self._server)

    def action_server_models(self) -> None:
        self._servers.choose_model(self._server)

    def action_forget_server(self) -> None:
        self.workspace.servers.forget(self._server)
        self.redraw()
        self.refresh_bindings()

    def action_other(self) -> None:
        prompt = Prompt(
            "Pin a model", self.workspace.document.model or "", "a folder or a Hub id; empty unpins"
        )
        prompt.ask(self.app, lambda typed: self._set(model=typed or None))

    def action_language(self) -> None:
        prompt = Prompt(
            "Pin a language", self.workspace.document.lang or "", "such as en or pt_BR; empty unpins"
        )
        prompt.ask(self.app, lambda typed: self._set(lang=typed or None))

    def action_task(self) -> None:
        self._set(task=None if self.workspace.document.task else "typed_decisions")

    def action_workflows(self) -> None:
        self._set(auto_task_detection=not self.workspace.document.auto_task_detection)

    def action_load(self) -> None:
        models, live, name = self.workspace.models.using(None), self.workspace.live, self._chosen
        unloading = name in models.router.resident

        def job() -> None:
            if unloading:
                models.router.unload(name)
            else:
                models.backend(name)
            live.post(live.changed.publish, None)

        if unloading:
            live.worker.cancel(Slot.CASES, Slot.STABILITY)  # they would load it again
        else:
            self.workspace.tell(f"Loading {name}…")
        self.work(job, Slot.MODELS)

    def action_download(self) -> None:
        if _is_here(self._chosen):
            self.workspace.tell(f"{self._chosen} is already here.")
        else:
            rerun = partial(self.workspace.live.request, self.workspace.document, now=True)
            DownloadDialog(self._chosen).ask(self.app, lambda _: rerun())

    def action_compare(self) -> None:
        if chosen := self._highlighted:
            compare(self, chosen, [name for name in self._names if _is_here(name)])


def _is_here(name: str) -> bool:
    try:
        return hub.cached(name) is not None
    except LayaError:
        return False
