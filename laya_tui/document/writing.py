"""Write values as YAML that the reader gives back unchanged."""

import sys
from typing import Any

import yaml

from laya_runtime.specification.syntax import needs_quotes
from laya_tui.terminal.text import UNSAFE

LINE_WIDTH = 96
_ONE_LINE_LIST = 60


class _Dumper(yaml.SafeDumper):
    def represent(self, data: Any) -> None:
        self._root = data
        super().represent(data)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = "|" if "\n" in text else None
        has_blank_ends = text.startswith("\n") or text.endswith("\n\n")
        if has_blank_ends or UNSAFE.search(text.replace("\n", "")) or (text and needs_quotes(text)):
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_items(self, items: list[Any]) -> yaml.SequenceNode:
        short = (
            all(isinstance(item, str | int | float) for item in items) and len(repr(items)) < _ONE_LINE_LIST
        )
        return self.represent_sequence("tag:yaml.org,2002:seq", items, short and items is not self._root)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_items)


def dump_yaml(value: dict[str, Any] | list[Any], indent: int = 2) -> str:
    """Write YAML whose outermost level is in block style, so that the texts can be joined."""
    return _dump(value, indent=indent, width=LINE_WIDTH) if value else ""


def dump_inline(value: Any) -> str:
    """Write a value on one line, as it would stand between brackets."""
    text = _dump({"key": value}, default_flow_style=True, width=sys.maxsize)
    return text.removeprefix("{key: ").removesuffix("}\n")


def _dump(value: Any, **options: Any) -> str:
    return str(yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, **options))
