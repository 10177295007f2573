"""The commands of `laya-tui`, of which `open` is the default."""

import gc
import os
import sys
from importlib import import_module

import typer

from laya_tui.terminal import console, options

_COMMANDS = {
    "open": ("workbench", "open_workbench"),
    "predict": ("predict", "predict"),
    "learn": ("learn", "learn"),
    "eval": ("evaluate", "evaluate"),
    "export": ("export", "export"),
    "tune": ("tune", "tune"),
    "compare": ("compare", "compare"),
    "groups": ("groups", "groups"),
    "drift": ("drift", "drift"),
    "lint": ("lint", "lint"),
    "route": ("route", "route"),
    "models": ("checkpoints", "models"),
    "doctor": ("doctor", "doctor"),
    "pull": ("checkpoints", "pull"),
    "convert": ("checkpoints", "convert"),
}
_OWN_OPTIONS = ("-h", "--help", "--version", "--install-completion", "--show-completion")


def _top(version: options.Version = False) -> None:
    """Write and debug Laya questions, with answers as you type.

    With no command it opens the workbench: laya-tui [FILE] [--preset NAME] [--model M].
    """


def start() -> None:
    arguments = sys.argv[1:]
    if not arguments or arguments[0] not in (*_COMMANDS, *_OWN_OPTIONS):
        arguments = ["open", *arguments]
    if arguments[0] == "open":
        gc.disable()  # until the first frame is drawn, when `ui.running` turns it on again
    app = typer.Typer(
        pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback()(_top)
    lists_them = arguments[0] in _OWN_OPTIONS or "_LAYA_TUI_COMPLETE" in os.environ
    for name, (module, function) in _COMMANDS.items():
        if lists_them or name == arguments[0]:  # importing the others would delay the first paint
            app.command(name)(getattr(import_module(f"laya_tui.commands.{module}"), function))
    console.run(app, "laya-tui", arguments)
