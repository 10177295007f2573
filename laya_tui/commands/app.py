"""The commands of `laya-tui`, of which `open` is the default."""

import sys

import typer

from laya_tui.commands import checkpoints, common, evaluate, lint, predict, route, workbench

app = typer.Typer(pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]})
app.command("open")(workbench.open_workbench)
app.command()(predict.predict)
app.command("eval")(evaluate.evaluate)
app.command()(lint.lint)
app.command()(route.route)
app.command()(checkpoints.models)
app.command()(checkpoints.pull)
app.command()(checkpoints.convert)

_OWN_OPTIONS = ("-h", "--help", "--version", "--install-completion", "--show-completion")


@app.callback()
def _top(version: common.Version = False) -> None:
    """Write and debug Laya questions, with answers as you type.

    With no command it opens the workbench: laya-tui [FILE] [--preset NAME] [--model M].
    """


def start() -> None:
    arguments = sys.argv[1:]
    names = [command.name or getattr(command.callback, "__name__", "") for command in app.registered_commands]
    if not arguments or arguments[0] not in (*names, *_OWN_OPTIONS):
        arguments = ["open", *arguments]
    common.run(app, "laya-tui", arguments)
