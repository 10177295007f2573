"""Start a comparison from the router inspector, asking what it should be of."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from laya_runtime.backends.http.checkpoints import checkpoint_name
from laya_runtime.backends.http.remote import Remote
from laya_tui.ui.dialogs import Choice
from laya_tui.ui.panes.layout import Panes
from laya_tui.ui.views.compare import CompareView
from laya_tui.ui.views.view import View


def compare(router: View, chosen: str | Remote, downloaded: Sequence[str]) -> None:
    """A server is compared with this machine, whichever of the two answers now."""
    servers = router.workspace.servers
    if isinstance(chosen, Remote):
        same = checkpoint_name(chosen.model or "")
        checkpoint = same if same in downloaded else None
        servers.confirm_key(chosen, partial(_with_server, router, chosen, checkpoint))
    elif servers.pinned:
        _with_server(router, servers.pinned, chosen)
    else:
        _with_checkpoint(router, chosen, downloaded)


def _with_checkpoint(router: View, chosen: str, downloaded: Sequence[str]) -> None:
    workspace, outcome = router.workspace, router.workspace.live.outcome
    others = [name for name in downloaded if outcome and name != outcome.model]

    def start(name: str) -> None:
        _replace(router, CompareView(workspace, router.tabs, workspace.models, name))

    if chosen in others:
        start(chosen)
    elif others:
        Choice("Compare", "With which checkpoint?", others).ask(router.app, lambda at: start(others[at]))
    else:
        workspace.tell("Comparing needs an answer, and a second checkpoint: download one with d.")


def _with_server(router: View, remote: Remote, checkpoint: str | None) -> None:
    """Without a checkpoint, this machine answers as the file says."""
    workspace, table = router.workspace, router.workspace.table
    here, there = workspace.models.using(None), workspace.models.using(remote)
    document = workspace.open_file.document

    def on_state() -> None:
        if remote != workspace.servers.pinned:
            workspace.models.consent.give(remote.endpoint)  # The user chose this state and this server.
        other = (here, checkpoint) if remote == workspace.servers.pinned else (there, None)
        _replace(router, CompareView(workspace, router.tabs, *other))

    if table is None or not document.questions:
        on_state()
        return

    def on_table() -> None:
        from laya_tui.runs.agreement import Side
        from laya_tui.ui.views.agreement import AgreementView

        local = Side(here, replace(document, model=checkpoint or document.model), table.sheet)
        _replace(
            router, AgreementView(workspace, router.tabs, table, local, Side(there, document, table.sheet))
        )

    actions = (on_state, partial(workspace.servers.confirm_rows, remote, table.rows_in_words, on_table))
    choice = Choice(f"Compare with {remote.endpoint}", "On what?", ["This state", table.rows_in_words])
    choice.ask(router.app, lambda at: actions[at]())


def _replace(router: View, view: View) -> None:
    router.app.call_later(router.query_ancestor(Panes).show_view, view)
