"""The servers that the user has added, each with its chosen model. They are kept in the settings."""

from collections.abc import Iterable

from laya_runtime.backends.http.remote import Remote
from laya_runtime.errors import InputError
from laya_tui.terminal import home, preferences


def recall() -> list[Remote]:
    try:
        return [_remote(entry["url"], entry.get("model")) for entry in preferences.saved_endpoints()]
    except home.DAMAGE:
        raise InputError("The endpoints in settings.json are damaged, so none is listed.") from None


def remember(remote: Remote) -> None:
    """Add a server to the settings. They are read again first, to keep what another instance has added."""
    _save({each.endpoint: each for each in (*recall(), remote)}.values())


def forget(remote: Remote) -> None:
    _save(each for each in recall() if each.endpoint != remote.endpoint)


def _remote(url: str, model: object) -> Remote:
    return Remote.at(url, None if model is None else str(model))


def _save(remotes: Iterable[Remote]) -> None:
    preferences.save_endpoints([{"url": each.endpoint.url, "model": each.model} for each in remotes])
