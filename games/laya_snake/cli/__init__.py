"""The `laya-snake` command."""

from laya_tui.commands import launch


def main() -> None:
    launch("laya_snake.cli.app")
