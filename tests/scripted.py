"""A stand-in network whose answers can be read off its input, so that every figure is known."""

import re

from laya_runtime.agent import Agent
from laya_runtime.backends.memory import Output

QUESTIONS = """\
team:
  type: choice
  instructions: Which team?
  criteria: [billing, help, sales]
"""


def script_answers(monkeypatch):
    """A state with `pick 2 by 6` gives option 2 a logit of 6; the others get 0. Returns the calls made."""
    calls = []

    def forward(agent, rows, batch_size=None):
        calls.append((agent.name, len(rows)))
        return [output(agent, row) for row in rows]

    def output(agent, row):
        text = "".join(agent.prompter.tokenizer.decode(row.state.tokens).split())
        found = re.search(r"pick(\d)by(\d)", text)
        pick, by = (
            map(int, found.groups()) if found and "blindly" not in row.question.instructions else (0, 1)
        )
        return Output(tuple(float(by * (option == pick)) for option in row.question.order), 1.0)

    monkeypatch.setattr(Agent, "forward", forward)
    return calls


def tickets():
    """40 rows, 30 right. The 20 surest hold one mistake, on line 2."""
    labels = ["billing", "help", "sales"]
    rows = [(1, 9, 2)] + [(n % 3, 8, n % 3) for n in range(19)] + [(0, 7, int(n < 9)) for n in range(20)]
    return "text,label\n" + "".join(
        f"pick {p} by {by} ticket {n},{labels[t]}\n" for n, (p, by, t) in enumerate(rows)
    )
