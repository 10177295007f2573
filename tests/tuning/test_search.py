"""The real search, on made-up logits whose best setting is known."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import tuning as benchmark
from benchmarks.simulated import SimulatedBackend, SimulatedModels, World, selection_of
from laya_runtime.errors import InputError
from laya_runtime.methods.method import PLAIN
from laya_runtime.specification.settings import Case
from laya_tui.tuning.clock import Clock
from laya_tui.tuning.halves import Halves
from laya_tui.tuning.result import Goals
from laya_tui.tuning.tuner import Alternatives, tune

NO_GOALS, NO_ALTERNATIVES = Goals(), Alternatives()


def run(world, document=None, rows=300, goals=NO_GOALS, alternatives=NO_ALTERNATIVES, clock=None, asked=None):
    document = document or world.document()
    selection = selection_of(world.rows(rows) if isinstance(rows, int) else rows, document.questions[:asked])
    tuned = tune(SimulatedModels(world), document, selection, goals, alternatives, clock or Clock())
    return tuned, tuned.findings[0]


def accuracy(world, document):
    return world.fresh(document, 1000).accuracy


@pytest.mark.parametrize(("type", "options"), [("choice", 4), ("noul", 2), ("score", 5)])
def test_a_lean_is_mended_by_a_bias_that_holds_on_fresh_rows(type, options):
    world = World(1, type, options, lean=3)
    tuned, finding = run(world)
    assert finding.improved
    assert finding.steps[-1].change.startswith("bias")
    assert accuracy(world, tuned.document) > accuracy(world, tuned.start) + 0.15
    assert sum(step.gain.size for step in finding.steps[1:]) == pytest.approx(finding.gain.size)


def test_of_equals_the_cheapest_is_chosen():
    tuned, finding = run(World(2, options=12, signal=1, signal_with={"option 1": 9, "option 7": 9}))
    assert "tournament: 5" in finding.tried
    assert tuned.document.methods["q"] == replace(PLAIN, spelling="words")


def test_nothing_changes_without_a_gain():
    tuned, finding = run(World(3, signal=4))
    assert (finding.improved, tuned.document, tuned.changed_keys) == (False, tuned.start, [])
    assert finding.more_labels is None  # a gain this small would take over ten times the labels
    assert finding.promise.supported
    assert not finding.promise.written


def test_leaning_on_skewed_labels_that_the_text_does_not_explain_is_no_gain():
    tuned, finding = run(World(4, "noul", 2, signal=0, skew=9))
    assert finding.gain.interval[0] > 0.1
    assert (finding.verdict, tuned.changed_keys) == ("no_signal", [])


def test_a_label_that_hardly_occurs_is_said_to_be_the_trouble():
    _, finding = run(World(4, "noul", 2, signal=0, skew=50, lean=-4))
    assert finding.verdict == "too_skewed"
    assert finding.more_labels > 300
    assert not finding.doubtful


def test_an_option_without_rows_is_named_when_the_bias_lowers_it():
    world = World(23, lean=4)
    tuned, finding = run(world, rows=[row for row in world.rows(400) if row["label"] != "option_0"])
    assert tuned.document.methods["q"].bias["option_0"] < 0
    assert finding.notes[0].startswith("No row is labelled option_0, so")
    assert not run(world, rows=400)[1].notes


def test_progress_never_goes_back_and_the_time_left_is_about_right(monkeypatch):
    world, shown = World(24, options=12, lean=2), []
    monkeypatch.setattr("time.monotonic", lambda: float(len(world.asked)))
    tuned, _ = run(world, clock=Clock(show=shown.append))
    shares = [each.share for each in shown]
    assert shares == sorted(shares)
    assert shares[-1] > 0.9
    ratios = [each.seconds_left / (tuned.seconds - each.elapsed + 1) for each in shown if each.seconds_left]
    assert 0.5 < np.median(ratios) < 2


def test_unrelated_labels_claim_no_gain():
    assert not any(benchmark.unrelated(seed)[0].findings[0].improved for seed in range(8))


def test_the_held_out_labels_do_not_steer_the_search():
    world = World(5, lean=2, signal_with={"option 1": 4})
    rows = world.rows(200)
    held_out = Halves.of(selection_of(rows, world.document().questions).labels["q"]).held_out
    spoilt = [row | {"label": f"option_{at % 4}"} if at in held_out else row for at, row in enumerate(rows)]
    _, honest = run(world, rows=rows)
    _, misled = run(world, rows=spoilt)
    assert not misled.improved
    assert misled.rejected == ", ".join(step.change for step in honest.steps[1:]) != ""


def test_too_few_labels_are_not_searched():
    world = World(6, lean=3)
    tuned, finding = run(world, rows=20)
    assert (finding.verdict, finding.more_labels, tuned.changed_keys) == ("too_few", 80, [])
    assert len(world.asked) == 20


def test_a_loser_is_dropped_early_and_no_row_is_asked_twice():
    world = World(7, "score", 3, signal_with={"Badly": 0})
    run(world, world.document(wordings={"q": ("Badly?",)}), rows=800)
    asked = Counter((request.state, request.question) for request in world.asked if not request.steps)
    assert sum(question.instructions == "Badly?" for _, question in asked) <= 40
    assert max(asked.values()) == 1


def test_a_listed_wording_wins_and_the_old_one_is_kept():
    world = World(8, signal=1, signal_with={"Clearly": 5})
    tuned, _ = run(world, world.document(wordings={"q": ("Vaguely?", "Clearly?")}))
    assert tuned.document.questions[0].instructions == "Clearly?"
    assert tuned.document.wordings["q"][-1] == {"instructions": "Which?"}


def test_an_earlier_wording_is_tried_only_with_the_same_options():
    world = World(9, signal=1, signal_with={"Clearly": 5, "Fewer": 9})
    same = world.question() | {"instructions": "Clearly?", "criteria": world.labels[::-1]}
    fewer = world.question() | {"instructions": "Fewer?", "criteria": world.labels[1:]}
    tuned, _ = run(world, alternatives=Alternatives(tried={"q": [fewer, same, world.question()]}))
    assert tuned.document.raw_questions["q"] == world.question() | {"instructions": "Clearly?"}


def test_descriptions_that_hurt_are_taken_off_and_can_be_put_back():
    world = World(10, signal=5, signal_with={"misleading": 0.5})
    described = world.question() | {"criteria": dict.fromkeys(world.labels, "misleading")}
    tuned, _ = run(world, world.document().with_question("q", described))
    assert not any(option.description for option in tuned.document.questions[0].options)
    back, _ = run(World(10, signal=0.5, signal_with={"misleading": 5}), tuned.document)
    assert back.document.raw_questions["q"] == described


def test_neutral_labels_are_tried_for_a_noul():
    tuned, _ = run(World(11, "noul", 2, signal=0.5, signal_with={"A: ": 4}))
    assert tuned.document.raw_questions["q"]["labels"] == {"false": "A", "true": "B"}


@pytest.mark.parametrize(
    ("wordings", "words"),
    [
        ({"gone": ("Why?",)}, "no question has that id"),
        ({"q": ({"criteria": {"other": "x"}},)}, "Wording 1 of 'q'.*'other'"),
        ({"q": ("Fine?", " ")}, "Wording 2 of 'q'.*empty"),
    ],
)
def test_a_wording_that_cannot_be_used_is_an_error(wordings, words):
    with pytest.raises(InputError, match=words):
        run(World(0), World(0).document(wordings=wordings))


def test_another_checkpoint_is_chosen_only_where_every_question_can_judge_it():
    world, alternatives = World(12, signal=1, signal_with={"made/better": 4}), Alternatives(["made/better"])
    two = world.document().with_question("other", world.question() | {"instructions": "And?"})
    assert run(world, alternatives=alternatives)[0].document.model == "made/better"
    both, _ = run(world, two, alternatives=alternatives)
    assert both.document.model == "made/better"
    assert [finding.steps[1].change for finding in both.findings] == ["model: made/better"] * 2
    one, _ = run(world, two, alternatives=alternatives, asked=1)
    assert one.document.model == "made/up"
    assert "left alone" in one.notes[0]


def test_a_checkpoint_that_harms_one_question_is_refused():
    world = World(13, signal_with={"made/other Which": 8, "made/other And": 2, "Which": 0, "And": 4})
    two = world.document().with_question("other", world.question() | {"instructions": "And?"})
    assert run(world, two, alternatives=Alternatives(["made/other"]))[0].document.model == "made/up"


def test_each_checkpoint_gets_its_own_temperature():
    world = World(14, lean=3, signal_with={"english": 4, "multilingual": 1})
    document = world.document(model=None)
    endings = (" and the card was charged twice for this order", " и карта была списана дважды")
    rows = [row | {"text": row["text"] + endings[at % 2]} for at, row in enumerate(world.rows(400))]
    temperatures = run(world, document, rows)[0].document.temperatures["q"]
    assert temperatures["english"] < temperatures["multilingual"] / 2


def test_a_promise_that_is_asked_for_is_written_without_a_gain():
    world = World(15, signal=3)
    tuned, finding = run(world, rows=800, goals=Goals(right=0.95))
    assert not finding.improved
    assert tuned.changed_keys == ["temperatures", "thresholds"]
    assert benchmark.is_kept(world, tuned)


def test_catching_moves_the_answer_itself():
    world = World(16, "noul", 2, signal=3)
    tuned, finding = run(world, rows=1600, goals=Goals(catch=0.99))
    assert benchmark.is_kept(world, tuned)
    assert (
        finding.steps[-1].errors.false_alarm_rate
        == finding.promise.cost
        > finding.steps[0].errors.false_alarm_rate
    )
    assert "thresholds" not in tuned.changed_keys


def test_labels_from_the_queue_promise_nothing():
    world = World(17, signal=5)
    queued = [row | {"q.from": "queue"} for row in world.rows(300)]
    _, finding = run(world, rows=[*queued, {"text": "no label yet"}])
    assert not finding.promise.supported
    assert "not drawn at random" in finding.notes[0]


def test_a_stop_keeps_the_best_so_far_and_still_proves_it():
    world = World(18, signal=1, signal_with={"option 1": 5})

    def stop_at_fitting():
        if "fitting" in clock.doing and not clock.stops:
            clock.stop()

    clock = Clock(pause=stop_at_fitting)
    tuned, finding = run(world, clock=clock)
    assert (tuned.complete, finding.improved, finding.rows) == (False, True, len(finding.halves.held_out))
    assert tuned.document.methods["q"].spelling == "words"


@pytest.mark.parametrize("seconds", [1, 30, 150, 600])
def test_a_time_limit_is_kept_where_a_pass_takes_a_second(monkeypatch, seconds):
    world = World(19, lean=4, signal=4)
    monkeypatch.setattr("time.monotonic", lambda: float(len(world.asked)))
    shown = []
    tuned, finding = run(world, rows=1000, clock=Clock(seconds, shown.append))
    assert len(world.asked) <= seconds + 4
    assert not tuned.complete
    assert finding.improved is (seconds >= 150)
    assert all(each.seconds_left <= seconds for each in shown if each.seconds_left)


def test_logs_of_rounded_probabilities_can_be_fitted(monkeypatch):
    def rounded(backend, *arguments):
        for reply in exact(backend, *arguments):
            weights = np.exp(3 * np.array(reply.logits))
            yield reply._replace(logits=np.log(np.maximum((weights / weights.sum()).round(4), 1e-5)).tolist())

    exact = SimulatedBackend.ask
    monkeypatch.setattr(SimulatedBackend, "ask", lambda *arguments: list(rounded(*arguments)))
    world = World(20, lean=2.5)
    tuned, _ = run(world)
    assert accuracy(world, tuned.document) > accuracy(world, tuned.start) + 0.1


def test_a_pinned_case_that_breaks_is_named():
    world = World(21, lean=6, signal=4)
    row = next(row for row in range(5000, 6000) if world.truth[row] == 1)
    tuned, _ = run(world, world.document(cases=(Case(f"{row} of 21", {"q": "option_0"}),)))
    assert tuned.notes == ["These pinned cases passed, and fail with the changes: 1."]


def test_a_result_is_never_adopted_onto_another_request():
    tuned, _ = run(World(22, lean=3))
    moved_on = tuned.start.with_state("another state")
    assert tuned.undoing.applied_to(tuned.applied_to(moved_on)) == moved_on != tuned.applied_to(moved_on)
    with pytest.raises(InputError, match="Tune again"):
        tuned.applied_to(replace(tuned.start, lang="de"))
