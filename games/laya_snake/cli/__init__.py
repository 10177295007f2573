"""The `laya-snake` command."""

import sys


def main() -> None:
    """Imports happen in here, so that ctrl+c during them is as quiet as at any other time."""
    try:
        from laya_snake.cli.app import app
        from laya_tui.commands import common

        common.run(app, "laya-snake")
    except KeyboardInterrupt:
        sys.exit(130)
    except ImportError as error:
        if not isinstance(error.__cause__, KeyboardInterrupt):  # how a compiled module reports it
            raise
        sys.exit(130)
