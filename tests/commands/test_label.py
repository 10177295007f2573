import csv
import json
import subprocess
import sys

import pytest

from laya_runtime.checkpoints.catalog import STARTER_FOLDER
from laya_tui.answering.models import Models
from laya_tui.commands import label
from laya_tui.document.document import Document
from tests.scripted import QUESTIONS

PREDICT = "predict --questions q.yaml --input data.csv"


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_labelled_row_has_the_answer_that_its_state_gets_alone(cli, folder):
    texts = ["I was billed twice", "The app crashes when I log in", "How much is the team plan?"]
    (folder / "data.csv").write_text("\n".join(["text", *texts]))
    assert cli(f"{PREDICT} --output out.jsonl").code == 0
    for text, line in zip(texts, (folder / "out.jsonl").read_text().splitlines(), strict=True):
        (folder / "state.txt").write_text(text)
        alone, record = (
            json.loads(cli("predict --questions q.yaml --state-file state.txt").out),
            json.loads(line),
        )
        assert record["input"] == {"text": text}
        expected = alone["answers"]["team"]["probabilities"]
        assert record["answers"]["team"]["probabilities"] == pytest.approx(expected, abs=2e-3)


def test_rows_are_grouped_by_checkpoint_and_come_back_in_order(scripted):
    models = Models(interactive=False, models=dict.fromkeys(["english", "multilingual"], STARTER_FOLDER))
    states = [f"pick {n % 3} by 5 " + ("请退款" if n % 2 else "please send my money back") for n in range(6)]
    document = Document(questions_text=QUESTIONS)
    answered = models.outcomes(document, states, document.questions)
    assert [each.model for each in answered] == ["english", "multilingual"] * 3
    assert [each.answers[0].winner for each in answered] == [0, 1, 2, 0, 1, 2]
    assert [rows for _, rows in scripted] == [3, 3]


def test_csv_keeps_the_input_and_bad_rows_keep_their_place(cli, folder, scripted):
    (folder / "data.csv").write_text("id,text\n1,pick 2 by 9\n2,\n3,a,b\n4,pick 1 by 1\n")
    ran = cli(f"{PREDICT} --output out.csv --min-confidence 0.9")
    fields = ("id", "team.answer", "team.escalate", "laya.line")
    rows = table(folder / "out.csv")
    assert [[row[field] for field in fields] for row in rows] == [
        ["1", "sales", "false", "2"],
        ["2", "", "", "3"],
        ["3", "", "", "4"],
        ["4", "help", "true", "5"],
    ]
    assert rows[1]["laya.error"] == "'text' is empty"
    assert "line 4: it has 3 cells" in ran.err
    assert "2 of 4 rows" in ran.err


def test_min_confidence_marks_a_single_answer_too(cli, scripted):
    ran = cli("predict --questions q.yaml --state pick1by1 --min-confidence 0.9")
    assert json.loads(ran.out)["answers"]["team"]["escalate"] is True


def test_text_written_to_csv_cannot_run_as_a_formula(cli, folder, scripted):
    (folder / "q.yaml").write_text("'@q': {type: choice, instructions: Which, criteria: ['=1+1', b]}")
    notes = ["=cmd()", " +1+2", "-A1", "@SUM(1)", "\t=1", "-12.5", "\x1b[2J\ud800"]
    lines = (json.dumps({"text": "hi", "=note": note}) for note in notes)
    (folder / "data.csv").write_text("\n".join(lines))
    cli(f"{PREDICT} --output out.csv")
    rows = table(folder / "out.csv")
    assert [row["'=note"] for row in rows] == [*(f"'{note}" for note in notes[:5]), "-12.5", "␛[2J\ufffd"]
    assert rows[0]["'@q.answer"] == "'=1+1"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--output data.csv", "would replace the input"),
        ("--output link.csv", "would replace the input"),
        ("--output out.xlsx", "End its name in"),
        ("--output absent/out.csv", "Cannot write"),
        ("--output out.csv --state hi", "not both"),
        ("--output out.csv --max-len 4", "Raise max_len"),
    ],
)
def test_a_refusal_changes_no_file(cli, folder, options, cause):
    (folder / "link.csv").hardlink_to(folder / "data.csv")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    ran = cli(f"{PREDICT} {options}")
    assert (ran.code, cause in ran.err) == (2, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_ctrl_c_keeps_the_old_output_and_the_rows_so_far(cli, folder, scripted, monkeypatch):
    outcomes = Models.outcomes

    def once(*arguments, **keywords):
        if scripted:
            raise KeyboardInterrupt
        return outcomes(*arguments, **keywords)

    monkeypatch.setattr(label, "BATCH_STATES", 8)
    monkeypatch.setattr(Models, "outcomes", once)
    (folder / "out.csv").write_text("old")
    ran = cli(f"{PREDICT} --output out.csv")
    (partial,) = folder.glob("out.partial-*.csv")
    assert (ran.code, (folder / "out.csv").read_text(), len(table(partial))) == (130, "old", 8)
    assert partial.name in ran.err


@pytest.mark.parametrize(("flag", "asked_again"), [("", 1), ("--no-cache", 41)])
def test_a_second_run_asks_only_about_new_rows(cli, folder, scripted, flag, asked_again):
    first = cli(f"{PREDICT} {flag}").out
    scripted.clear()
    with (folder / "data.csv").open("a") as file:
        file.write("a new ticket,help\n")
    assert cli(f"{PREDICT} {flag}").out.startswith(first)
    assert sum(rows for _, rows in scripted) == asked_again


def test_a_closed_pipe_ends_the_stream_quietly(folder):
    (folder / "data.csv").write_text("text\n" + "hello there\n" * 5000)
    command = [sys.executable, "-c", "from laya_tui.commands import main; main()", *PREDICT.split()]
    with subprocess.Popen(
        [*command, "--model", "starter"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        assert json.loads(run.stdout.readline())["line"] == 2
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"data.csv (one column, UTF-8): text in 'text'\n", 1)
