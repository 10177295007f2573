"""Run the workbench on the terminal, and keep the unsaved work however it ends."""

import gc
import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import NoReturn

from laya_runtime.errors import InputError
from laya_tui.terminal import console
from laya_tui.terminal.text import printable
from laya_tui.ui.app import WorkbenchApp

_WARNING_SECONDS = 10


def run(app: WorkbenchApp, earlier: Iterable[object]) -> NoReturn:
    """Run the app, and show warnings on its screen, starting with the `earlier` ones."""

    def show(message: object, *_: object, **__: object) -> None:
        app.notify(printable(message), severity="warning", timeout=_WARNING_SECONDS, markup=False)

    async def after_first_paint(_: object) -> None:
        gc.freeze()  # What start-up made lives to the end, so later collections need not look at it.
        gc.enable()
        for message in earlier:
            show(message)

    warnings.showwarning = show
    crashed = True
    try:
        with suppress(KeyboardInterrupt):
            app.run(auto_pilot=after_first_paint)
        crashed = bool(app.return_code)
    finally:
        with suppress(OSError):  # The terminal may have closed.
            _keep_draft(app, crashed=crashed)
    console.leave(app.return_code or 0)


def _keep_draft(app: WorkbenchApp, *, crashed: bool) -> None:
    try:
        place = app.workspace.open_file.keep_draft(closed=not crashed)
    except InputError as error:
        console.say(f"Your unsaved changes were not kept. {error}")
        return
    if place and crashed:
        console.say(f"laya-tui crashed. Your unsaved changes are kept as a draft in {place}")
        console.say("The same command opens them again, and so does ctrl+o.")
    elif place:
        console.say("Your unsaved changes are kept as a draft: ctrl+o lists it next time.")
