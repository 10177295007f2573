"""The bundled checkpoint is small, answers new tickets, and never saw the presets' samples."""

from pathlib import Path

import pytest

import laya_runtime
from laya_snake.board import Game
from laya_snake.prompts import Style, build
from laya_snake.shield import survey
from training.heldout import PRESETS, cases, chosen, preset
from training.samples import generate, words


def answers(agent, state, questions):
    return {key: chosen(answer) for key, answer in agent.predict(state, questions)["answers"].items()}


def test_it_fits_in_15_megabytes():
    files = [path for path in (Path(laya_runtime.__file__).parent / "starter").rglob("*") if path.is_file()]
    assert 1_000_000 < sum(path.stat().st_size for path in files) <= 15_000_000


@pytest.mark.parametrize("name", PRESETS)
def test_held_out_tickets(starter, name):
    marks = [
        given in case.right[key]
        for case in cases(name, "test")
        for key, given in answers(starter, case.state, preset(name)["questions"]).items()
    ]
    assert sum(marks) / len(marks) >= 0.9


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("triage", {"intent": "refund", "is_urgent": True, "refund_requested": True, "churn_risk": False}),
        ("email", {"category": "billing", "is_spam": False, "is_phishing": False, "needs_reply": True}),
        ("guard", {"jailbreak": True, "prompt_injection": True, "sensitive_data": False}),
        ("moderation", {"toxic": True, "harassment": True, "threat": False, "spam": False}),
        ("router", {"domain": "code", "needs_tools": False, "is_sensitive": False}),
    ],
)
def test_the_sample_states(starter, name, expected):
    assert expected.items() <= answers(starter, preset(name)["state"], preset(name)["questions"]).items()


@pytest.mark.parametrize(
    "shape",
    [str, lambda text: {"message": text}, lambda text: [{"role": "user", "content": text}]],
    ids=["text", "json", "conversation"],
)
@pytest.mark.parametrize(
    ("text", "intent", "leaving"),
    [
        ("I was charged twice, refund me", "refund", False),
        ("the app crashes on login", "technical_help", False),
        ("cancel my plan", "cancellation", True),
        ("please do not cancel my account", "other", False),
        ("what are your opening hours?", "information", False),
    ],
)
def test_a_retyped_ticket_in_any_shape(starter, shape, text, intent, leaving):
    given = answers(starter, shape(text), preset("triage")["questions"])
    assert (given["intent"], given["churn_risk"]) == (intent, leaving)


@pytest.mark.parametrize("style", [Style.COMPACT, Style.DETAILED])
def test_it_follows_snake_hints(starter, style):
    game = Game(8, 6, seed=3)
    for _ in range(40):
        truth = survey(game.board)
        prompt = build(style, game.board, truth)
        expected = {"move": truth.planned, "risk": True, "food": truth.food_reachable}
        assert answers(starter, prompt.state, prompt.questions) == expected
        game.step(truth.planned)


@pytest.mark.parametrize("name", PRESETS)
def test_the_seeds_do_not_write_the_sample_states(name):
    def runs(text):
        found = words(text)
        return {found[at : at + 8] for at in range(len(found) - 7)}

    sample = runs(" ".join(preset(name)["state"].values()))
    generated = generate(None, name, 3000, seed=0)
    assert len({each.text for each in generated}) > 1500
    assert not [each.text for each in generated if runs(each.text) & sample]
