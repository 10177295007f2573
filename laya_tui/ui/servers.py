"""The user's servers: which of them are asked, and the dialogs in which the user agrees to that."""

from collections.abc import Callable
from functools import partial

from laya_runtime.backends.http.endpoint import Endpoint
from laya_runtime.backends.http.remote import Remote
from laya_runtime.errors import InputError
from laya_tui.storage import endpoints
from laya_tui.ui.dialogs import Choice
from laya_tui.ui.live_document import LiveDocument

Then = Callable[[], object]


class Servers:
    """A pin is not stored, so that opening a file sends nothing unless the command names a server."""

    def __init__(self, workspace: LiveDocument) -> None:
        self._workspace = workspace
        self._consent = workspace.models.consent
        self._known: dict[Endpoint, Remote] | None = None
        self._warned: set[Endpoint] = set()
        self._compared: dict[object, Remote] = {}

    @property
    def pinned(self) -> Remote | None:
        return self._workspace.models.remote

    @property
    def known(self) -> list[Remote]:
        return list(self._by_endpoint().values())

    @property
    def destinations(self) -> list[Endpoint]:
        """The other machines to which text is going."""
        asked = [each.endpoint for each in (self.pinned, *self._compared.values()) if each]
        return [endpoint for endpoint in dict.fromkeys(asked) if not endpoint.on_this_machine]

    def add(self, remote: Remote) -> None:
        """It replaces one with the same address, and stays listed even if it cannot be stored."""
        self._by_endpoint()[remote.endpoint] = remote
        self._workspace.attempt(partial(endpoints.remember, remote))

    def forget(self, remote: Remote) -> None:
        if self.pinned and self.pinned.endpoint == remote.endpoint:
            self.unpin()
        del self._by_endpoint()[remote.endpoint]
        self._workspace.attempt(partial(endpoints.forget, remote))

    def start_with(self, remote: Remote) -> None:
        """Pin the server that the command named. The command has said what may be sent to it."""
        self.add(remote)
        self.confirm_key(remote, partial(self._workspace.answer_with, remote))

    def pin(self, remote: Remote) -> None:
        """To pin a server is to agree to send it the text that is open now."""
        arrivals = self._consent.arrivals

        def pinned() -> None:
            self._consent.give(remote.endpoint, as_of=arrivals)
            self._workspace.answer_with(remote)

        self.add(remote)
        self.confirm_key(remote, pinned)

    def unpin(self) -> None:
        self._workspace.answer_with(None)

    def set_compared(self, view: object, remote: Remote | None) -> None:
        """A view says which server it asks beside the pinned one, so that the top line can name it."""
        if remote:
            self._compared[view] = remote
        else:
            self._compared.pop(view, None)
        self._workspace.live.changed.publish(None)

    def confirm_key(self, remote: Remote, then: Then) -> None:
        """Call `then`, but if the key would travel unencrypted, only once the user has accepted that."""
        endpoint = remote.endpoint

        def accepted() -> None:
            self._warned.add(endpoint)
            then()

        if endpoint.warning and endpoint not in self._warned:
            self._confirm("Send the key unencrypted?", endpoint.warning, "Send it anyway", accepted)
        else:
            then()

    def confirm_open_text(self, then: Then) -> None:
        """Call `then` once the user has agreed to send the open text wherever text is going."""
        waiting = [each for each in self.destinations if not self._consent.allows(each)]
        if not waiting:
            then()
            return
        what = f"The state, questions and cases of {self._workspace.open_file.name}"
        if self._workspace.document.data:
            what += ", and each row that you move to in the table,"
        self._confirm_sending(waiting[0], what, partial(self.confirm_open_text, then))

    def confirm_rows(self, remote: Remote | None, what: str, then: Then) -> None:
        """Call `then`, but if it sends rows to another machine, only once the user has agreed.

        `what` starts a sentence, such as "60 rows of inbox.csv".
        """

        def start_both() -> None:
            self._workspace.run_again()
            then()

        if remote is None or remote.endpoint.on_this_machine:
            then()
        elif self._consent.allows(remote.endpoint):
            self._confirm_sending(remote.endpoint, what, then)
        else:
            also = f" So would the state, questions and cases of {self._workspace.open_file.name}."
            self._confirm_sending(remote.endpoint, what, start_both, also)

    def _confirm_sending(self, endpoint: Endpoint, what: str, then: Then, also: str = "") -> None:
        arrivals = self._consent.arrivals

        def agreed() -> None:
            self._consent.give(endpoint, as_of=arrivals)
            then()

        message = f"{what} would leave this machine for {endpoint.url}, which may charge for them.{also}"
        self._confirm(f"Send to {endpoint}?", message, "Send them", agreed)

    def _confirm(self, title: str, message: str, yes: str, then: Then) -> None:
        choice = Choice(title, message, ["Send nothing", yes])
        choice.ask(self._workspace.app, lambda at: then() if at else None)

    def _by_endpoint(self) -> dict[Endpoint, Remote]:
        if self._known is None:
            try:
                self._known = {each.endpoint: each for each in endpoints.recall()}
            except InputError as error:
                self._known = {}
                self._workspace.complain_once(error)
        return self._known
