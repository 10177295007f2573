"""The `laya-tui` command."""

import gc
import sys
from importlib import import_module


def launch(module: str) -> None:
    """Import a program and run its `start`. Ctrl+c during imports is as quiet as at any other time."""
    try:
        import_module(module).start()
    except KeyboardInterrupt:
        sys.exit(130)
    except ImportError as error:
        if not isinstance(error.__cause__, KeyboardInterrupt):  # how a compiled module reports it
            raise
        sys.exit(130)


def main() -> None:
    gc.set_threshold(50_000)  # imports make little garbage, and looking for it is a tenth of start-up
    launch("laya_tui.commands.app")
