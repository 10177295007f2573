"""The user's own settings, in `settings.json`."""

from typing import Any, Literal

from laya_runtime.errors import InputError
from laya_tui.terminal import home

Kept = Literal["history", "drafts"]


def saved_theme() -> str | None:
    """Return the name of the chosen theme. This raises `InputError` if the settings are damaged."""
    theme = _read().get("theme")
    return None if theme is None else str(theme)


def save_theme(theme: str) -> None:
    _change("theme", theme)


def saved_endpoints() -> Any:
    """Return the servers as they were stored, unchecked. `storage.endpoints` checks them."""
    return _read_or_defaults().get("endpoints", [])


def save_endpoints(endpoints: list[dict[str, str | None]]) -> None:
    _change("endpoints", endpoints)


def keeps(what: Kept) -> bool:
    """Whether the user lets this be stored. The file is read each time, so all instances obey a change."""
    return _read_or_defaults().get(what) is not False


def set_keeping(what: Kept, wanted: bool) -> None:
    _change(what, wanted)


def _read() -> dict[str, Any]:
    path = home.folder() / "settings.json"
    try:
        return home.read(path)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except home.DAMAGE:
        raise InputError(f"{path} is damaged, so the default settings are used.") from None


def _read_or_defaults() -> dict[str, Any]:
    try:
        return _read()
    except InputError:
        return {}


def _change(name: str, value: object) -> None:
    home.write(home.folder() / "settings.json", _read_or_defaults() | {name: value})
