"""A small grammar that writes texts together with their labels.

A seed file is a list of sections, each a header and then one template a line:

    [pool fact=value ...]    adds the lines below to a pool; a text that uses one has these facts
    *3 template              three times as likely as a plain line
    @set: label, label       any training text with one of these labels in a public data set

In a template, `{a|b|}` picks an alternative, `<pool>` a line of that pool, `%` is a digit and `\\n` a
line break. Where facts meet, the largest number and the first label win. A fraction, or labels joined
by `/`, means that the answer is in doubt.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

Facts = dict[str, float | str]
SEEDS = Path(__file__).parent / "seeds"


@dataclass(frozen=True, slots=True)
class Reference:
    pool: str


@dataclass(frozen=True, slots=True)
class Alternatives:
    branches: Sequence["Template"]


Template = tuple[str | Reference | Alternatives, ...]
_DIGIT = Alternatives([(digit,) for digit in "0123456789"])


@cache
def parse(source: str) -> Template:
    def branches(tokens: Iterator[str]) -> list[Template]:
        found: list[Template] = [()]
        for token in tokens:
            if token == "}":
                break
            if token == "|":
                found.append(())
            elif token == "{":
                found[-1] += (Alternatives(branches(tokens)),)
            elif token == "%":
                found[-1] += (_DIGIT,)
            elif re.fullmatch(r"<\w+>", token):
                found[-1] += (Reference(token[1:-1]),)
            elif token:
                found[-1] += (token.replace("\\n", "\n"),)
        return found

    if source.count("{") != source.count("}"):
        raise ValueError(f"Unbalanced braces in {source!r}")
    # A percent sign that follows a digit and ends a word is just that.
    (template,) = branches(iter(re.split(r"([{|}]|<\w+>|(?<!%0)%|%(?! ))", source)))
    return template


class Grammar:
    """`texts(set, labels)` supplies the public sentences that `@` lines ask for."""

    def __init__(self, texts: Callable[[str, list[str]], list[str]]) -> None:
        self.pools: dict[str, list[tuple[Template, Facts]]] = defaultdict(list)
        for file in sorted(SEEDS.glob("*.txt")):
            for line in file.read_text(encoding="utf-8").splitlines():
                if header := re.fullmatch(r"\[(\w+)(.*)\]", line):
                    pairs = (pair.split("=") for pair in header[2].split())
                    pool = self.pools[header[1]]
                    facts: Facts = {
                        key: float(value) if value[0].isdigit() else value for key, value in pairs
                    }
                elif line and not line.startswith("#"):
                    weight, source = line[1:].split(" ", 1) if line[0] == "*" else ("1", line)
                    if public := re.fullmatch(r"@(\w+): (.*)", source):
                        found = [(text,) for text in texts(public[1], public[2].split(", "))]
                        pool += [((Alternatives(found),), facts)] * int(weight)
                    else:
                        pool += [(parse(source), facts)] * int(weight)
        self.pools = dict(self.pools)

    def write(self, source: str, rng: Random) -> tuple[str, Facts]:
        """One text from a template, and its facts."""
        facts: Facts = {}
        return self._expand(parse(source), rng, facts), facts

    def _expand(self, template: Template, rng: Random, facts: Facts) -> str:
        text = ""
        for part in template:
            if isinstance(part, str):
                text += part
            elif isinstance(part, Alternatives):
                text += self._expand(rng.choice(part.branches), rng, facts)
            else:
                line, stated = rng.choice(self.pools[part.pool])
                for key, value in stated.items():
                    known = facts.setdefault(key, value)
                    if isinstance(known, float) and isinstance(value, float):
                        facts[key] = max(known, value)
                text += self._expand(line, rng, facts)
        return text
