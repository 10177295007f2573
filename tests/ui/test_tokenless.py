"""The screen on a backend that shows no tokens, and may not say whether it cut the state."""

import pytest

from laya_runtime.backends.backend import Reading, Reply
from laya_runtime.checkpoints.config import Temperature
from laya_runtime.methods.method import Method
from laya_tui.answering.models import Models
from laya_tui.ui.views.catalogue import VIEWS
from tests.ui.driver import document, workbench

QUESTIONS = {
    "intent": {"type": "choice", "instructions": "What is it?", "criteria": ["refund", "other", "help"]},
    "leaving": {"type": "noul", "instructions": "Might the customer leave?"},
}


class Tokenless:
    name = engine = "fake"
    dtype = ""
    prompter = None

    def __init__(self, state_cut):
        self.reading = Reading(10, state_cut=state_cut)

    def ask(self, requests, budgets, options):
        return [
            Reply(each, [-n for n in range(len(each.question.options))], Temperature(2, 2), self.reading)
            for each in requests
        ]

    def count_tokens(self, state):
        return len(str(state)) // 3

    def room_for_state(self, question, budgets, *, full_head=False):
        return 40


def answering_with(backend):
    models = Models(interactive=True)
    models.backend = lambda name: backend
    return models


@pytest.mark.parametrize(("state_cut", "badge"), [(None, "cut unknown"), (True, "read part")])
@pytest.mark.parametrize("state", ["Close it now. " * 20, [{"role": "user", "content": "Close it."}] * 9])
async def test_every_view_opens_and_the_one_that_needs_tokens_says_so(state, state_cut, badge):
    asked = document(state, QUESTIONS, methods={"leaving": Method(windows=True, orders=2)})
    async with workbench(asked, models=answering_with(Tokenless(state_cut))) as ui:
        await ui.sees("▸ refund", badge)
        await ui.press("f3")
        await ui.sees("This view needs tokens")
        for _ in VIEWS:
            await ui.press("n", "right", "down")
            await ui.settled()
            assert not ui.app.screen.panes.view.failure
