import json
import signal

import pytest

import laya_runtime as laya
from laya_runtime.agent import Agent
from laya_runtime.backends.memory import Output
from laya_tui.document.file_format import read_document

LABELS = ["billing", "help", "sales"]
FILE = """\
# Owned by support.
version: 1
data: null
questions:
  team:   # the only one
    type: choice
    instructions: 'Which team?'
    criteria: [billing, help, sales]
"""


def leaning_rows(count=240):
    """The scripted model gives help a faint lead for billing's rows, and a clear one for its own."""
    kinds = [("pick 1 by 1", "billing"), ("pick 1 by 8", "help"), ("pick 2 by 8", "sales")]
    return "text,label\n" + "".join(f"{kinds[n % 3][0]} ticket {n},{kinds[n % 3][1]}\n" for n in range(count))


@pytest.fixture
def leaning(folder, scripted):
    (folder / "data.csv").write_text(leaning_rows())
    (folder / "q.yaml").write_text(FILE.replace("data: null\n", ""))
    return scripted


def test_the_new_file_keeps_comments_and_runs_through_decider(cli, folder, leaning):
    before = (folder / "q.yaml").read_text()
    ran = cli("tune data.csv --questions q.yaml --output new.yaml --json")
    found = json.loads(ran.out)["questions"]["team"]
    assert (ran.code, found["improved"], found["after"]) == (0, True, 1.0)
    assert found["before"] == pytest.approx(2 / 3, abs=0.1)
    assert found["promise"]["written"]
    assert (folder / "q.yaml").read_text() == before
    new_lines = (folder / "new.yaml").read_text().splitlines()
    assert [line for line in before.splitlines() if line not in new_lines] == ["version: 1"]
    answer = laya.Decider(folder / "new.yaml").predict("pick 1 by 1")["answers"]["team"]
    assert (answer["choice"], answer["escalate"]) == ("billing", False)


def test_the_report_is_a_short_table(cli, leaning):
    ran = cli("tune data.csv --questions q.yaml")
    for words in ("Improved by", "as written", "bias", "95% range", "tokens", "Threshold", "not Laya's"):
        assert words in ran.out
    assert "give --output NEW" in ran.err


def test_a_second_run_asks_nothing_again(cli, leaning):
    first = json.loads(cli("tune data.csv --questions q.yaml --json").out)
    leaning.clear()
    second = json.loads(cli("tune data.csv --questions q.yaml --json").out)
    assert leaning == []
    assert second["questions"]["team"]["after"] == first["questions"]["team"]["after"]


def test_with_too_few_labels_the_new_file_is_the_old_one(cli, folder, leaning):
    ran = cli("tune data.csv --questions q.yaml --output new.yaml --sample 12")
    assert ran.code == 0
    assert "About 90 more are needed" in " ".join(ran.out.split())
    assert (folder / "new.yaml").read_bytes() == (folder / "q.yaml").read_bytes()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--output q.yaml", "never overwritten"),
        ("--output data.csv", "never overwritten"),
        ("--output nowhere/new.yaml", "Cannot write"),
        ("--catch 0.99", "no noul"),
        ("--right 95", "below 1"),
        ("--right nan", "below 1"),
        ("--seconds 0", "above 0"),
    ],
)
def test_bad_flags_are_refused_before_any_work(cli, leaning, flags, words):
    ran = cli(f"tune data.csv --questions q.yaml {flags}")
    assert (ran.code, leaning) == (2, [])
    assert words in ran.err


def test_a_file_that_appears_during_the_run_is_not_overwritten(cli, folder, leaning, monkeypatch):
    forward = Agent.forward
    monkeypatch.setattr(Agent, "forward", lambda *a: (folder / "new.yaml").write_text("mine") and forward(*a))
    ran = cli("tune data.csv --questions q.yaml --output new.yaml")
    assert (ran.code, (folder / "new.yaml").read_text()) == (2, "mine")
    assert "Improved" in ran.out


def test_a_remembered_data_set_is_still_found_from_another_folder(cli, folder, leaning):
    (folder / "q.yaml").write_text(FILE.replace("version: 1", "version: 2").replace("null", "data.csv"))
    (folder / "out").mkdir()
    cli("tune data.csv --questions q.yaml --output out/new.json")
    assert read_document(folder / "out/new.json").data.path.as_posix() == "../data.csv"


def test_ctrl_c_writes_the_best_so_far(cli, folder, leaning, monkeypatch):
    def offers(search, stage):
        if not pressed:
            pressed.append(signal.raise_signal(signal.SIGINT))
        return []

    pressed = []
    monkeypatch.setattr("laya_tui.tuning.search.Search._offers", offers)
    ran = cli("tune data.csv --questions q.yaml --output new.yaml --json")
    assert (ran.code, json.loads(ran.out)["complete"]) == (130, False)
    assert read_document(folder / "new.yaml").methods["team"].bias


def script_reading(monkeypatch):
    """The model picks the option whose last word is in the state, as far as each of them was read."""

    def output(decode, row):
        words = decode(row.state.kept).split()
        return Output(tuple(8.0 * (decode(option.kept).split()[-1] in words) for option in row.options), 1.0)

    def forward(agent, rows, batch_size=None):
        return [output(lambda ids: "".join(agent.prompter.tokenizer.decode(ids)), row) for row in rows]

    monkeypatch.setattr(Agent, "forward", forward)


def tuned_changes(cli, folder, settings, options, texts):
    question = {"type": "choice", "instructions": "Which?", "criteria": options}
    (folder / "q.json").write_text(json.dumps(settings | {"questions": {"team": question}}))
    labels = list(options)
    rows = "".join(f"{texts(n, labels[n % 3])},{labels[n % 3]}\n" for n in range(90))
    (folder / "data.csv").write_text(f"text,label\n{rows}")
    found = json.loads(cli("tune data.csv --questions q.json --output new.yaml --json").out)["questions"][
        "team"
    ]
    assert found["after"] == 1
    return found, [step["change"] for step in found["steps"][1:]]


def test_a_cut_state_gets_room_or_windows(cli, folder, monkeypatch):
    script_reading(monkeypatch)
    settings = {"max_len": 64, "head_max_len": 32}
    found, changes = tuned_changes(cli, folder, settings, LABELS, lambda n, label: f"{n} {'so ' * 70}{label}")
    assert "windows: true" in found["tried"]
    assert changes == ["max_len: 160"]


def test_cut_options_get_room(cli, folder, monkeypatch):
    script_reading(monkeypatch)
    options = {f"o{number}": f"{'very ' * 9}{word}" for number, word in enumerate(LABELS)}
    _, changes = tuned_changes(
        cli, folder, {"head_max_len": 32}, options, lambda n, _: f"{n} {LABELS[n % 3]}"
    )
    assert changes == ["head_max_len: 64, max_len: 544"]


def test_options_that_do_not_fit_at_all_are_asked_in_a_tournament(cli, folder, monkeypatch):
    script_reading(monkeypatch)
    options = [*LABELS, *(f"other thing {number}x" for number in range(20))]
    found, changes = tuned_changes(cli, folder, {"max_len": 96}, options, lambda n, label: f"{n} {label}")
    assert (found["before"], found["improved"]) == (0, True)
    assert changes[-1].startswith("tournament")
    assert "cannot be asked" in found["notes"][0]
