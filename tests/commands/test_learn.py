"""`learn`, and every command on the pair of files that it writes. The starter embeds and is asked."""

import csv
import json
import pickle
import random

import pytest
import yaml

import laya_runtime
from laya_runtime.learning.embedder import Embedder
from laya_runtime.routing.router import Router
from laya_tui.document.file_format import read_document
from tests.runtime.learning.lessons import DESKS, LABELS, QUESTIONS, TEXTS

LEARN = "learn data.csv --questions q.yaml --embedder starter"
NEW_TEXTS = ["Where has my parcel gone?", "This invoice is wrong", "I forgot my password"]


def write_rows(folder, count=None, desks=None):
    desks = desks or [[*DESKS.values()][at] for at in LABELS["desk"]]
    rows = [
        f'"{TEXTS[n]}",{desks[n]},{["one", "two", "three"][LABELS["tier"][n]]},{LABELS["blue"][n] == 1}\n'
        for n in range(count or len(TEXTS))
    ]
    (folder / "data.csv").write_text("text,desk,tier,blue\n" + "".join(rows))


@pytest.fixture
def desks(folder):
    (folder / "q.yaml").write_text(yaml.safe_dump({"questions": QUESTIONS}, sort_keys=False))
    write_rows(folder)
    return folder


def test_all_three_kinds_are_learned_and_every_way_to_run_the_file_agrees(cli, desks):
    report = json.loads(cli(f"{LEARN} --output new.yaml --json").out)["questions"]
    assert {id: each["after"] > 0.95 > 0.75 > each["before"] for id, each in report.items()} == dict.fromkeys(
        QUESTIONS, True
    )

    (desks / "fresh.csv").write_text("text\n" + "\n".join(NEW_TEXTS))
    rows = [
        json.loads(line) for line in cli("predict --questions new.yaml --input fresh.csv").out.splitlines()
    ]
    decider = pickle.loads(pickle.dumps(laya_runtime.Decider(desks / "new.yaml")))
    for text, desk, row in zip(NEW_TEXTS, DESKS.values(), rows, strict=True):
        (desks / "state.txt").write_text(text)
        alone = json.loads(cli("predict --questions new.yaml --state-file state.txt").out)["answers"]
        expected = decider.predict(text)["answers"]
        assert expected["desk"]["choice"] == desk
        for answers in (alone, row["answers"]):
            assert answers["desk"]["source"] == expected["desk"]["source"]
            assert answers["desk"]["probabilities"] == pytest.approx(
                expected["desk"]["probabilities"], abs=2e-4
            )
            assert answers["blue"]["noul"] == pytest.approx(expected["blue"]["noul"], abs=2e-4)

    cli("predict --questions new.yaml --input fresh.csv --output answered.csv")
    cells = list(csv.DictReader((desks / "answered.csv").read_text().splitlines()))
    assert [each["desk.source"] for each in cells] == [row["answers"]["desk"]["source"] for row in rows]

    evaluated = json.loads(cli("eval data.csv --questions new.yaml --json").out)["questions"]
    assert {id: each["accuracy"] for id, each in evaluated.items()} == {
        id: each["after"] for id, each in report.items()
    }


def test_eval_on_the_file_that_was_learned_from_never_sees_a_rows_own_label(cli, desks):
    """A third of the labels are random, and each row comes twice. Remembering them would give 100%."""
    draw, names = random.Random(0), [*DESKS.values()]
    write_rows(desks, desks=[draw.choice(names) if n % 9 < 3 else names[n % 3] for n in range(len(TEXTS))])
    header, *rows = (desks / "data.csv").read_text().splitlines(keepends=True)
    (desks / "data.csv").write_text("".join([header, *rows, *map(str.upper, rows)]))
    cli(f"{LEARN} --output new.yaml")
    desk = json.loads(cli("eval data.csv --questions new.yaml --json").out)["questions"]["desk"]
    assert 0.6 < desk["accuracy"] < 0.82


def test_the_gate_passes_the_learned_file_and_fails_a_return_to_asking(cli, desks):
    cli(f"{LEARN} --output new.yaml")
    assert cli("eval data.csv --questions new.yaml --baseline q.yaml --min-accuracy 0.9").code == 0
    assert cli("eval data.csv --questions q.yaml --baseline new.yaml").code == 1


def test_a_sure_row_never_loads_the_checkpoint(cli, desks, monkeypatch):
    cli(f"{LEARN} --output new.yaml")
    monkeypatch.setattr(Router, "load", lambda *arguments: pytest.fail("A checkpoint was loaded."))
    (desks / "state.txt").write_text("Hello, please check my parcel")
    answers = json.loads(cli("predict --questions new.yaml --state-file state.txt").out)["answers"]
    assert {each["source"] for each in answers.values()} == {"learned"}


@pytest.mark.parametrize("command", ["predict --state hello", "eval data.csv", "predict --input data.csv"])
def test_a_lost_learned_file_is_an_error(cli, desks, command):
    write_rows(desks, 45)
    cli(f"{LEARN} --output new.yaml")
    next(desks.glob("new.*.safetensors")).unlink()
    laya_runtime.learning.file.unpack.cache_clear()
    ran = cli(f"{command} --questions new.yaml")
    assert ran.code != 0
    assert "is missing" in ran.err


def test_labels_that_teach_nothing_leave_the_question_asked(cli, desks):
    draw = random.Random(1)
    rows = [f'"{text}",{draw.choice([*DESKS.values()])}\n' for text in TEXTS[:90]]
    (desks / "data.csv").write_text("text,desk\n" + "".join(rows))
    ran = cli(f"{LEARN} --output new.yaml")
    assert "teach nothing" in ran.out
    assert read_document(desks / "new.yaml").learned is None
    assert not list(desks.glob("*.safetensors"))


def test_promises_are_written_and_one_that_cannot_be_made_fails(cli, desks):
    report = json.loads(cli(f"{LEARN} --output new.yaml --right 0.95 --catch 0.9 --json").out)["questions"]
    assert {id: each["promise"]["kind"] for id, each in report.items() if each["promise"]["written"]} == {
        "desk": "right",
        "tier": "right",
        "blue": "catch",
    }
    assert read_document(desks / "new.yaml").thresholds.keys() == {"desk", "tier"}
    assert cli(f"{LEARN} --right 0.999").code == 1


def test_a_cut_point_moves_a_learned_noul_until_it_catches_enough(cli, desks):
    """Half of the rows about parcels are true too, and nothing in their text says which."""
    draw = random.Random(2)
    rows = [
        f'"{text}",{n % 3 == 1 or (n % 3 == 0 and draw.random() < 0.35)}\n' for n, text in enumerate(TEXTS)
    ]
    (desks / "data.csv").write_text("text,blue\n" + "".join(rows))
    misses = {}
    for name, flags in {"plain": "", "catching": "--catch 0.9"}.items():
        cli(f"{LEARN} --output {name}.yaml {flags}")
        misses[name] = json.loads(cli(f"eval data.csv --questions {name}.yaml --json").out)["questions"][
            "blue"
        ]["miss_rate"]
    assert misses["catching"] < 0.1 < misses["plain"]


def test_with_no_questions_it_starts_from_the_labels_and_embeds_each_row_once(cli, desks, monkeypatch):
    embedded, embed = [], Embedder.embed
    monkeypatch.setattr(
        Embedder, "embed", lambda self, states, pause=None: embedded.extend(states) or embed(self, states)
    )
    write_rows(desks, 60)
    for _ in range(2):
        ran = cli("learn data.csv --text-column text --label-column desk --embedder starter --json")
        assert json.loads(ran.out)["questions"]["desk"]["after"] > 0.9
    assert sorted(embedded) == sorted(TEXTS[:60])


def test_offline_the_error_offers_the_starter(cli, desks, cache):
    ran = cli("learn data.csv --questions q.yaml")
    assert ran.code != 0
    assert "--embedder starter" in ran.err


def test_tune_ends_by_learning_unless_told_not_to(cli, desks, cache):
    (desks / "q.yaml").write_text(yaml.safe_dump({"questions": {"desk": QUESTIONS["desk"]}}))
    write_rows(desks, 120)
    ran = cli("tune data.csv --questions q.yaml --output new.yaml --json")
    desk = json.loads(ran.out)["questions"]["desk"]
    assert (desk["steps"][-1]["change"], desk["after"]) == ("learning from the labels", 1)
    assert "starter's is used" in ran.err
    assert (
        laya_runtime.Decider(desks / "new.yaml").predict(NEW_TEXTS[0])["answers"]["desk"]["choice"] == "north"
    )

    cli("tune data.csv --questions q.yaml --output asked.yaml --no-learn")
    assert read_document(desks / "asked.yaml").learned is None


def test_tuning_that_changes_nothing_keeps_what_the_file_had_learned(cli, desks):
    cli(f"{LEARN} --output new.yaml")
    cli("tune data.csv --questions new.yaml --output tuned.yaml --sample 12")
    assert read_document(desks / "tuned.yaml").learned == read_document(desks / "new.yaml").learned
