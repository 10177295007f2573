"""Methods on the screen: set in the form, offered by lint, and shown in the bars and views."""

import pytest

from laya_runtime.methods.method import Method
from tests.ui.driver import document, workbench

LOG = "The disk check passed on node seven. " * 30
CLOSE = "Please close my account and cancel my plan."
INTENT = {
    "type": "choice",
    "instructions": "What do they want?",
    "criteria": ["refund", "cancellation", "billing_question", "technical_help", "other"],
}
LEAVING = {"type": "noul", "instructions": "Might the customer leave?"}
TO_THRESHOLD = ("tab", "enter", "tab", "tab")


async def test_the_form_sets_every_method_and_fits_a_small_screen():
    many = INTENT | {"criteria": [*INTENT["criteria"], *(f"topic {n}" for n in range(20))]}
    async with workbench(document(CLOSE, {"intent": many}), size=(80, 24)) as ui:
        await ui.press(*TO_THRESHOLD, "tab", *"10", "tab", "2", "tab", "space", "tab", "space", "tab")
        await ui.paste("refund: 0.4, other: -1")
        assert ui.document.methods == {"intent": Method(10, True, 2, "words", {"refund": 0.4, "other": -1})}
        await ui.sees("id     intent", "ask ", "act at", "tournament 10", "[✓] windows", "other: -1")
        await ui.sees("tournament of 10 · windows", "as words · bias")
        await ui.press("escape")
        await ui.sees("intent  tournament")
        before = ui.document
        await ui.press("enter")
        await ui.sees("[✓] spelling", "refund: 0.4")
        assert ui.document == before


@pytest.mark.parametrize(
    ("tabs", "typed", "message"),
    [
        (0, "1.5", "A threshold is a probability"),
        (1, "1", "must be a whole number from 2"),
        (2, "99", "must be a whole number from 1 to 32"),
        (5, "refund 3", "Write each bias as label: number"),
        (5, "refund: 1000", "from -100 to 100"),
    ],
)
async def test_the_form_explains_a_bad_setting_and_does_not_keep_it(tabs, typed, message):
    async with workbench(document(CLOSE, {"intent": INTENT})) as ui:
        await ui.press(*TO_THRESHOLD, *["tab"] * tabs)
        await ui.paste(typed)
        await ui.sees(message)
        assert not ui.document.methods
        assert not ui.document.thresholds


async def test_a_method_that_does_not_suit_is_that_questions_error_and_the_form_repairs_it():
    asked = document(CLOSE, {"leaving": LEAVING, "intent": INTENT}, methods={"leaving": Method(tournament=3)})
    async with workbench(asked) as ui:
        await ui.sees("The method `tournament` is for a choice", "▸ cancellation")
        await ui.press(*TO_THRESHOLD, "tab", "end", "backspace")
        await ui.sees("P(true)")
        assert not ui.document.methods


@pytest.mark.parametrize(
    ("question", "method", "repaired"),
    [
        (LEAVING, Method(tournament=3, spelling="words", orders=2), Method(orders=2)),
        (INTENT, Method(bias={"gone": 1, "refund": 2}), Method(bias={"refund": 2})),
    ],
)
async def test_lint_repairs_a_method_that_does_not_suit(question, method, repaired):
    async with workbench(document(CLOSE, {"q": question}, methods={"q": method})) as ui:
        await ui.press("ctrl+l")
        await ui.sees("unsuitable-method", " f  remove ")
        await ui.press("f")
        await ui.answered()
        assert ui.document.methods == {"q": repaired}
        assert ui.answer("q")


async def test_lint_cures_a_cut_state_with_windows_and_the_screen_names_the_one_that_decides():
    async with workbench(document(LOG + CLOSE, {"leaving": LEAVING}, max_len=96)) as ui:
        await ui.press("ctrl+l")
        await ui.sees("cut for 1 of 1", " f  read the state in windows")
        await ui.press("f")
        await ui.answered()
        last = ui.answer("leaving").window.total
        decides = f"window {last} of {last} decides"
        await ui.sees(f"{decides}: characters", f"─ {decides} ─", "leaving  windows")
        await ui.until(lambda: "cut for" not in ui.text and "state-cut" not in ui.text)
        line = ui.app.screen.query_one("StateEditor").get_line(0)
        assert [line.plain[span.start : span.end] for span in line.spans] == [
            ui.answer("leaving").window.state
        ]
        await ui.press("5")
        await ui.until(lambda: any("P(true)" in line and "decides" in line for line in ui.lines))


async def test_lint_cures_crowded_options_with_a_tournament_and_read_shows_each_pass():
    crowded = INTENT | {"criteria": [f"card payment problem with item {n}" for n in range(50)]}
    async with workbench(document("My card payment failed", {"q": crowded})) as ui:
        await ui.press("ctrl+l")
        await ui.sees("options-identical", " f  ask it as a tournament in groups of 10")
        await ui.press("f", "1")
        await ui.sees("6 passes, all read", "Pass 6 of 6, which decides", "▸ final → card payment")
        await ui.press("n", "n")
        await ui.sees("Pass 2 of 6", "▸ round 1, group 2 of 5", "[MASK] card payment problem with item 10")
        assert "[MASK] card payment problem with item 9" not in ui.text


async def test_lint_cures_an_order_flip_by_averaging():
    # The cut leaves these two alike, so only their places can tell them apart.
    alike = INTENT | {"criteria": ["word " * 50 + "退款", "word " * 50 + "换货"]}
    async with workbench(document("退款", {"q": alike})) as ui:
        await ui.settled()
        place = [finding.code for finding in ui.live.findings].index("order-flip")
        await ui.press("ctrl+l", *["down"] * place)
        await ui.sees(" f  average over 2 option orders")
        await ui.press("f")
        await ui.sees("q  2 orders")
        await ui.answered()
        assert ui.answer("q").probabilities == pytest.approx([0.5, 0.5], abs=1e-3)
