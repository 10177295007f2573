import csv
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import laya_runtime as laya
from laya_runtime.errors import InputError
from laya_runtime.specification.data import Source
from laya_tui.data.sheet import open_sheet
from laya_tui.document.document import Document
from laya_tui.document.file_format import dumps, loads
from laya_tui.table.labelling import Labelling
from tests.scripted import QUESTIONS

pytestmark = pytest.mark.usefixtures("folder")

DOCUMENT = Document(questions_text=QUESTIONS)
(TEAM,) = DOCUMENT.questions
DATA, LABELS = Path("data.csv"), Path("data.csv.labels.jsonl")
ROWS = (
    "id,subject,body\n1,Bill,charged twice at the café\n2,Crash,it crashes on start\n3,Price,how much is it\n"
)
SAMPLE = Path(__file__).parents[1] / "samples/labels-v1.jsonl"


def table(content=None, **settings):
    if content is not None:
        DATA.write_text(content, encoding="utf-8")
    return Labelling(open_sheet(Source(DATA, **settings), DOCUMENT))


def labels(table):
    read = table.labels(TEAM)
    return [label and label.text for label in map(read.label, range(len(table.sheet)))]


def test_the_first_version_of_the_file_still_opens():
    LABELS.write_bytes(SAMPLE.read_bytes())
    opened = table(ROWS)
    found = map(opened.labels(TEAM).label, range(3))
    assert [each and (each.option_of(TEAM), each.origin) for each in found] == [
        (0, "audit"),
        (1, "queue"),
        None,
    ]


def test_labels_follow_rows_that_are_moved_added_doubled_and_saved_again():
    first = table(ROWS)
    first.save(TEAM, [(0, 0, "audit")])
    first.save(TEAM, [(1, 1, "queue")])
    assert DATA.read_text(encoding="utf-8") == ROWS
    assert "charged" not in LABELS.read_text(encoding="utf-8")
    rows = [
        "it crashes  on start",
        "a new row here",
        "charged twice at the cafe\u0301",
        "it crashes on start",
    ]
    moved = "Body;id;subject;tier\n" + "".join(f"{row};{n};Hi;pro\n" for n, row in enumerate(rows))
    assert labels(table(moved)) == ["help", None, "billing", "help"]


def test_labels_outlast_a_change_of_the_states_columns():
    narrow = table(ROWS)
    narrow.save(TEAM, [(0, 0, "audit"), (1, 1, "audit")])
    wide = table(state_columns=("subject", "body"))
    wide.save(TEAM, [(1, 2, "picked")])
    assert labels(wide) == labels(table()) == ["billing", "sales", None]


def test_undo_goes_back_step_by_step_to_the_datas_own_label():
    opened = table("text,team\na,help\nb,\n")
    opened.save(TEAM, [(0, 0, "queue")])
    opened.save(TEAM, [(row, 2, "picked") for row in (1, 0)])
    assert labels(table()) == ["sales", "sales"]
    assert (opened.undo(), labels(table())) == (0, ["billing", None])
    assert table().labels(TEAM).label(0).origin == "queue"
    assert (opened.undo(), labels(table())) == (0, ["help", None])
    assert opened.undo() is None


LABELLER = """
import os, sys
from pathlib import Path
from laya_runtime.specification.data import Source
from laya_tui.data.sheet import open_sheet
from laya_tui.table.labelling import Labelling
from laya_tui.document.file_format import read_document

document, option = read_document(Path("q.yaml")), int(sys.argv[1])
table = Labelling(open_sheet(Source(Path("data.csv")), document))
input()
for row in range(option, 60, 2):
    table.save(document.questions[0], [(row, option, "queue")])
print("done", flush=True)
input()
"""


def test_two_instances_lose_no_label_even_when_killed():
    watcher = table("text\n" + "".join(f"row {n}\n" for n in range(60)))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    runs = [subprocess.Popen([sys.executable, "-c", LABELLER, option], **pipes) for option in "01"]
    for run in runs:
        run.stdin.write(b"\n")
    for run in runs:
        with run:
            assert run.stdout.readline().strip() == b"done"
            run.kill()
    assert (watcher.take_in_changes(), watcher.take_in_changes()) == (True, False)
    assert (labels(watcher), watcher.sheet.saved.damaged_lines) == (["billing", "help"] * 30, ())


def test_a_torn_line_and_a_merge_conflict_cost_no_other_label():
    opened = table(ROWS)
    opened.save(TEAM, [(0, 0, "audit"), (1, 1, "audit")])
    ours, theirs = LABELS.read_bytes().splitlines()
    LABELS.write_bytes(b"\r\n".join([b"<<<<<<< HEAD", ours, b"=======", theirs, b">>>>>>> other", ours[:30]]))
    opened.save(TEAM, [(2, 2, "audit")])
    assert labels(opened) == labels(table()) == ["billing", "help", "sales"]
    assert opened.sheet.saved.damaged_lines == (6,)


def test_a_newer_file_and_a_failed_save_are_errors():
    opened = table(ROWS)
    LABELS.write_text('{"version": 3}\n')
    with pytest.raises(InputError, match=r"version 3.*Upgrade"):
        opened.save(TEAM, [(0, 0, "audit")])
    assert LABELS.read_text() == '{"version": 3}\n'
    LABELS.unlink()
    LABELS.mkdir()
    with pytest.raises(InputError, match=r"data\.csv\.labels"):
        opened.save(TEAM, [(0, 0, "audit")])
    LABELS.rmdir()
    assert opened.undo() is None


@pytest.fixture
def half_labelled():
    """The two audit rows are answered rightly, and the two from the queue wrongly."""
    opened = table("text\n" + "".join(f"pick 1 by 9 ticket {n}\n" for n in range(6)))
    given = [(0, 1, "audit"), (1, 1, "audit"), (2, 0, "queue"), (3, 2, "queue")]
    opened.save(TEAM, given)
    return opened


def test_eval_reads_saved_labels_and_gives_the_fair_figure(cli, scripted, half_labelled):
    ran = cli("eval data.csv --questions q.yaml --json")
    team = json.loads(ran.out)["questions"]["team"]
    assert (team["accuracy"], team["fair"]["accuracy"], team["fair"]["rows"]) == (0.5, 1, 2)
    assert "labels in data.csv.labels.jsonl\n6 rows: 4 used, 2 unlabelled." in ran.err
    assert "Fair score" in cli("eval data.csv --questions q.yaml").out
    assert "--questions" in cli("eval data.csv").err

    half_labelled.save(TEAM, [(row, 1, "queue") for row in (4, 5)])
    assert json.loads(cli("eval data.csv --questions q.yaml --json").out)["questions"]["team"]["fair"] is None
    DATA.write_text(DATA.read_text().replace("ticket 0", "edited"))
    assert (
        "1 of the labels in data.csv.labels.jsonl lost their rows: those rows were since edited"
        in cli("eval data.csv --questions q.yaml").err
    )


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_an_export_scores_as_the_saved_labels_do(cli, scripted, half_labelled, name):
    assert cli(f"export data.csv --output {name}", model=None).code == 0
    saved, exported = (json.loads(cli(f"eval {each} --questions q.yaml --json").out) for each in (DATA, name))
    for key in ("rows", "confusion", "fair"):
        assert exported["questions"]["team"][key] == saved["questions"]["team"][key]


def test_an_export_fills_the_label_column_and_keeps_every_other_cell(cli):
    opened = table("id,text,label\n1,a,help\n2,b,help\n3,c,\n4,d,e,f\n")
    opened.save(TEAM, [(1, 0, "picked"), (2, 2, "audit")])
    assert "2 rows" in cli("export data.csv --questions q.yaml --output out.csv", model=None).err
    assert list(csv.reader(Path("out.csv").read_text().splitlines())) == [
        ["id", "text", "label", "team.from", "laya.bad"],
        ["1", "a", "help", "", ""],
        ["2", "b", "billing", "picked", ""],
        ["3", "c", "sales", "audit", ""],
        ["4", "d", "e,f", "", "it has 4 cells, not 3; quote text that holds ','"],
    ]


@pytest.mark.parametrize("output", [DATA, LABELS])
def test_an_export_replaces_neither_the_data_nor_its_labels(cli, half_labelled, output):
    before = output.read_bytes()
    assert cli(f"export data.csv --output {output}", model=None).code == 2
    assert output.read_bytes() == before


def test_a_document_remembers_its_table_and_a_decider_needs_no_data(folder):
    opened = table(ROWS, state_columns=("message=body", "subject"))
    text = dumps(replace(DOCUMENT, model="starter", data=opened.sheet.remembered(folder / "work")))
    assert text.startswith("version: 2\n")
    assert "path: ../data.csv" in text
    (folder / "work").mkdir()
    again = open_sheet(loads(text).data.found_from(folder / "work"), loads(text))
    assert again.state(again.rows[1]) == {"message": "it crashes on start", "subject": "Crash"}
    DATA.unlink()
    (folder / "work/w.yaml").write_text(text)
    assert "team" in laya.Decider(folder / "work/w.yaml").predict("Refund me")["answers"]


@pytest.mark.parametrize(
    "data",
    [
        "[a.csv]",
        "{sheet: A}",
        "{path: a.csv, columns: [a]}",
        "{path: a.csv, header: 1}",
        "{path: a, sheet: []}",
    ],
)
def test_a_bad_data_key_is_named(data):
    with pytest.raises(InputError, match="`data`"):
        loads(f"version: 2\ndata: {data}\nquestions: {{}}\n")
