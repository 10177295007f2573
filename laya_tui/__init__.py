"""The Laya workbench. Its public surface is the `laya-tui` command."""
