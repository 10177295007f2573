"""The deeper views, and each problem that they exist to show."""

import re
from dataclasses import replace

import pytest

from laya_runtime.specification.settings import Case
from laya_tui.checks.windows import scan
from tests.checkpoints import copy_of_starter, in_cache
from tests.ui.driver import document, workbench

LOG = "The disk check passed on node seven. " * 90
CLOSE = "Please close my account and cancel my plan."
INTENT = {
    "type": "choice",
    "instructions": "What do they want?",
    "criteria": ["refund", "cancellation", "information"],
}
LEAVING = {"type": "noul", "instructions": "Might the customer leave?"}


def choice(criteria, instructions="Which one?"):
    return {"q": {"type": "choice", "instructions": instructions, "criteria": criteria}}


def struck(ui):
    editor = ui.app.screen.query_one("StateEditor")
    lines = map(editor.get_line, range(editor.document.line_count))
    return "".join(
        line.plain[s.start : s.end] for line in lines for s in line.spans if s.style.startswith("strike")
    )


async def test_a_cut_state_is_marked_never_acted_on_and_cured_by_one_key():
    async with workbench(document(LOG + CLOSE, {"leaving": LEAVING}, thresholds={"leaving": 0})) as ui:
        await ui.sees("cut for 1 of 1", "escalate", "? ", "% ", "1 error")
        read = (LOG + CLOSE).removesuffix(struck(ui))
        assert ui.live.outcome.prompter.tokenizer.encode(read) == ui.answer("leaving").token_row.state.kept
        await ui.press("f3", "ctrl+f")
        await ui.sees("✂ state", "512 of max_len 512", "my plan")
        await ui.press("3")
        await ui.sees("state-cut", "raise max_len")
        await ui.press("f", "escape")
        await ui.answered()
        await ui.until(lambda: "escalate" not in ui.text and not struck(ui))


async def test_a_conversation_loses_its_start():
    turns = [{"role": "system", "content": "First words. " + LOG}, {"role": "user", "content": CLOSE}]
    async with workbench(document(turns, {"leaving": LEAVING})) as ui:
        await ui.sees("cut for 1 of 1", f"user: {CLOSE}")
        transcript = ui.app.screen.query_one("Transcript Static").content
        (unread,) = (
            transcript.plain[s.start : s.end] for s in transcript.spans if s.style.startswith("strike")
        )
        assert unread.startswith("First words")
        await ui.press("enter")
        await ui.until(lambda: struck(ui).endswith(f'"content": "{unread}'))


async def test_options_that_became_identical_are_named():
    async with workbench(
        document("hi", choice([f"card payment problem with item {n}" for n in range(50)]))
    ) as ui:
        await ui.answered()
        await ui.press("f3")
        await ui.sees("Identical after the cut: card payment problem with item 0, card payment")


async def test_an_instructions_lost_words_are_shown():
    options = [f"option {n} " + "word " * 18 for n in range(11)]
    async with workbench(
        document("hi", choice(options, "please read this with care " * 7 + "who pays"))
    ) as ui:
        await ui.settled()
        await ui.press("ctrl+l")
        await ui.sees("instruction-cut", "who pays", "raise head_max_len")
        await ui.press("f")
        await ui.answered()
        assert not ui.answer("q").token_row.instruction.dropped


async def test_the_48_token_cut_is_shown():
    async with workbench(document("hi", choice({"a": "word " * 58 + "except fraud", "b": None}))) as ui:
        await ui.answered()
        await ui.press("f3")
        await ui.sees("✂ options", " cut ", "fraud")


async def test_an_answer_that_follows_option_order_is_flagged():
    # The cut leaves these two alike, so only their places can tell them apart.
    stem = "word " * 50
    async with workbench(document("退款", choice([stem + "退款", stem + "换货"]))) as ui:
        await ui.sees("flips")
        await ui.press("f3", "2")
        await ui.sees("as written", "order reversed", "empty state", "flips, moves by")


async def test_scores_and_nouls_have_their_own_checks():
    async with workbench() as ui:
        await ui.settled()
        await ui.press("f3", "2", "down")
        await ui.sees("labels A, B", "labels B, A")
        await ui.press("down")
        await ui.sees("scale reversed")


async def test_sensitivity_finds_the_sentence_that_decides():
    async with workbench(document("Hello there. " + CLOSE + " Thank you.", {"intent": INTENT})) as ui:
        await ui.answered()
        await ui.press("f3", "4")
        await ui.sees("adds to cancellation", "Thank you.", "cancel my plan. +0.")


async def test_windows_reach_the_end_of_a_long_state():
    async with workbench(document(LOG[:800] + CLOSE, {"leaving": LEAVING}, max_len=64)) as ui:
        await ui.answered()
        await ui.press("f3", "5")
        await ui.sees("characters 1–", "worst", f"–{len(ui.document.state)} ", ") reads:")


async def test_a_pinned_case_is_checked_after_every_edit():
    async with workbench(document(CLOSE, {"intent": INTENT})) as ui:
        await ui.answered()
        await ui.press("ctrl+t")
        await ui.sees("1/1 cases pass")
        assert ui.document.cases == (Case(CLOSE, {"intent": "cancellation"}),)
        await ui.retype("something else")
        ui.workspace.edit(ui.document.with_question("intent", INTENT | {"criteria": ["refund", "other"]}))
        await ui.sees("0 fixed, 1 broken")
        await ui.press("f3", "6")
        await ui.sees("✗ broken")
        await ui.press("enter")
        assert ui.document.state == CLOSE


async def test_a_wrong_answer_can_be_pinned_with_the_right_one_and_later_counts_as_fixed():
    state = "Please do not cancel my account"
    async with workbench(document(state, {"intent": INTENT})) as ui:
        await ui.answered()
        other = (ui.answer("intent").winner + 1) % 3
        await ui.press("ctrl+t", "f3", "6", "e", "enter", *["down"] * other, "enter")
        await ui.sees("✗ fails", "0/1 cases pass")
        ui.workspace.edit(
            ui.document.with_question("intent", INTENT | {"criteria": [INTENT["criteria"][other]]})
        )
        await ui.sees("✓ fixed", "1 fixed, 0 broken")
        await ui.press("x")
        assert ui.document.cases == ()


async def test_a_noul_is_p_true_in_cases_and_history_too_and_pinning_adds_no_history():
    async with workbench(document("Thank you for the quick help.", {"leaving": LEAVING})) as ui:
        await ui.settled()
        await ui.press("ctrl+t")
        await ui.settled()
        assert ui.answer("leaving").level < 0.4
        for view in "ch":
            await ui.press("ctrl+j", view)
            await ui.sees(f"P(true) {ui.answer('leaving').level:.2f}")
        assert ui.app.screen.panes.view.list.option_count == 1


async def test_history_shows_what_differed_and_restores_it(app_home):
    async with workbench(document("I want my money back", {"intent": INTENT})) as ui:
        await ui.settled()
        await ui.retype(CLOSE)
        await ui.settled()
        (app_home / "history/1-1.json").write_text("{")
        await ui.press("f8")
        await ui.sees("- I want my money back", f"+ {CLOSE}", "1 damaged entry")
        await ui.press("enter")
        assert ui.document.state == "I want my money back"


async def test_temperatures_are_shown_as_clamped_or_unfitted_and_entropy_by_name(tmp_path):
    folder = copy_of_starter(
        tmp_path, {"temperature": [1, 1, 1], "temperature_by_options": {"choice:11+": 0.1}}
    )
    questions = choice([f"topic {n}" for n in range(11)]) | {"leaving": LEAVING}
    async with workbench(document("hi", questions, model=str(folder))) as ui:
        await ui.sees("T clamped", "T unfitted")
        assert "act" not in ui.text
        await ui.press("f3", "ctrl+f")
        await ui.sees("top probability", "1 − entropy", "temperature 0.50 (clamped from 0.1)")


@pytest.mark.parametrize(
    ("model", "question", "code"),
    [
        (
            "multilingual",
            {"type": "score", "instructions": "How bad?", "criteria": ["a", "b"]},
            "score-on-multilingual",
        ),
        ("english", LEAVING, "noul-without-criteria"),
        (None, LEAVING | {"criteria": {"yes": "a", "no": "b"}}, "invalid-question"),
        (None, INTENT | {"criteria": ["yes", "no"]}, "yes-no-choice"),
        (None, INTENT | {"criteria": ["A", "B"]}, "opaque-labels"),
        (None, INTENT | {"instructions": "What is `prompt` about?"}, "missing-field"),
    ],
)
async def test_wording_problems_reach_the_screen(model, question, code):
    async with workbench(document({"text": "hello there my friend"}, {"q": question}, model=model)) as ui:
        await ui.press("ctrl+l")
        await ui.sees(code)


async def test_the_inspector_shows_the_deciding_turn_with_no_weights():
    turns = [
        {"role": "system", "content": "You are a helpful assistant for our customers. " * 8},
        {"role": "user", "content": "quiero cancelar mi cuenta"},
    ]
    async with workbench(document(turns, {"intent": INTENT})) as ui:
        await ui.answered()
        await ui.press("f4")
        await ui.sees(
            "▸ detection", "[1].content “quiero cancelar mi cuenta”", "margin", "latin", "not here, 678 MB"
        )
        await ui.press("g")
        await ui.paste("en_US")
        await ui.press("enter")
        await ui.sees("▸ lang")
        await ui.press("t")
        await ui.sees("▸ task")
        await ui.press("home", "p")
        await ui.sees("▸ model", "english is not downloaded")
        assert (ui.document.model, ui.document.lang, ui.live.stale) == ("english", "en_US", True)


async def test_a_folder_pinned_by_a_relative_path_is_listed_once(tmp_path, monkeypatch):
    folder = copy_of_starter(tmp_path)
    monkeypatch.chdir(folder.parent)
    async with workbench(document(CLOSE, {"intent": INTENT}, model=folder.name)) as ui:
        await ui.answered()
        await ui.press("f4")
        await ui.sees("pinned, answers")
        listed = [str(option.prompt) for option in ui.app.screen.query_one("#items").options]
        assert sum(folder.name[-15:] in line for line in listed) == 1


async def test_a_noul_is_plotted_as_p_true_in_every_window():
    async with workbench(document(LOG[:800], {"leaving": LEAVING}, max_len=64)) as ui:
        await ui.answered()
        await ui.press("f3", "5")
        await ui.sees("worst")
        await ui.settled()
        plotted = [re.search(r"characters .* P\(true\) .* (\d\.\d\d)", line) for line in ui.lines]
        shown = [found[1] for found in plotted if found]
        windows = scan(replace(ui.live.asker(ui.live.outcome), pause=lambda: None), ui.answer("leaving"))
        assert shown == [f"{each.answer.probabilities[1]:.2f}" for each in windows]
        assert float(min(shown)) < 0.5


async def test_an_undecided_route_says_so():
    async with workbench(document("12345", {"intent": INTENT})) as ui:
        await ui.sees("too few words to tell the language")
        await ui.press("f4")
        await ui.sees("undecided, default used")


async def test_a_cached_multilingual_stands_in_with_a_notice(cache):
    in_cache(cache, "multilingual")
    async with workbench() as ui:
        await ui.sees("multilingual stands in for english")


async def test_alternating_languages_keep_both_models_resident(cache):
    in_cache(cache, "english"), in_cache(cache, "multilingual")
    async with workbench(document("", {"intent": INTENT})) as ui:
        agents = set()
        for state in ("Cancel my subscription", "मेरा ऑर्डर नहीं आया") * 2:
            await ui.retype(state)
            await ui.answered()
            agents.add(ui.workspace.models.router.resident[ui.live.outcome.model])
        assert len(agents) == 2
        await ui.press("f4")
        await ui.sees("resident   english", "unloaded next")


async def test_load_unload_and_compare(cache):
    def contrary(weights):
        weights["scorer.3.weight"] *= -1

    in_cache(cache, "english", tensors=contrary)
    async with workbench(replace(document(CLOSE, {"intent": INTENT}), model="starter")) as ui:
        await ui.settled()
        await ui.press("f4", "home", "l")
        await ui.until(lambda: "english" in ui.workspace.models.router.loaded)
        await ui.press("l")
        await ui.until(lambda: "english" not in ui.workspace.models.router.loaded)
        await ui.press("c")
        await ui.sees("≠ cancellation /", "english", " │ ")


async def test_a_download_shows_its_size_first_and_can_be_cancelled_and_retried(mock_hub):
    async with workbench() as ui:
        await ui.answered()
        await ui.press("f4", "d")
        await ui.sees("convaiinnovations/laya is", "MB. Press enter")
        assert not mock_hub.fetched()
        mock_hub.weights_may_flow.clear()
        await ui.press("enter")
        await ui.until(lambda: any(path.endswith("safetensors") for path in mock_hub.fetched()))
        await ui.sees(" MB of ")
        await ui.press("escape")
        mock_hub.weights_may_flow.set()
        await ui.sees("not here")
        await ui.press("d")
        await ui.sees("Press enter")
        await ui.press("enter")
        await ui.until(lambda: ui.live.outcome.model == "english")
