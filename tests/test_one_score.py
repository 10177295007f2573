"""The table, `eval`, `tune`, the gate and `Decider` agree on the rows, the score and the verdict."""

import hashlib
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import laya_runtime as laya
from laya_runtime.checkpoints.catalog import STARTER_FOLDER
from laya_tui.document.file_format import read_document
from tests.ui.table.helpers import WORKBENCH_FILE, filled, reword, saved_labels, table, write_unlabelled

pytestmark = pytest.mark.usefixtures("scripted", "folder")

TEAMS = ["billing", "help", "sales"]
MOODS = ["negative", "neutral", "positive"]
MOOD_FILE = """\
model: starter
questions:
  mood: {type: score, instructions: How, criteria: [negative, neutral, positive]}
"""
SAMPLES = Path(__file__).parent / "samples"


def write_rows(header, rows):
    Path("data.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")


def evaluated(cli, line="data.csv --questions file.yaml"):
    return json.loads(cli(f"eval {line} --json", model=None).out)["questions"]


async def save(app):
    await app.press("ctrl+s")
    await app.until(lambda: not app.workspace.open_file.unsaved)


async def test_one_file_gives_the_same_rows_score_and_verdict_everywhere(cli):
    """Every fourth of 24 rows is answered wrongly. Duplicates and bad rows follow them."""
    rows = [
        (f"pick {n % 3} by 6 ticket {n}", TEAMS[(n + (n % 4 == 0)) % 3], (n + (n % 4 == 0)) % 3 + 1)
        for n in range(24)
    ]
    bad = [
        ("", "help", 1),
        ("pick 0 by 6 odd", "legal", 7),
        ("a", "b", "c", "d"),
        ("pick 0 by 6 new", "", ""),
    ]
    write_rows("text,team,stars", rows + rows[1:4] * 2 + bad)
    Path("file.yaml").write_text(
        WORKBENCH_FILE + "  stars: {type: score, instructions: Stars, criteria: [1, 2, 3]}\n"
    )
    shutil.copy("file.yaml", "shipped.yaml")
    Path("shipped.json").write_text(cli("eval data.csv --questions shipped.yaml --json").out)
    async with table() as app:
        await reword(app, "help", "support")
        await save(app)
        await app.sees("team · 80% right · 3 left out", "34 rows: 30 labelled, 1 unlabelled, 3 bad")
        await app.press("t")
        await app.sees("team  choice, 30 labelled rows", "stars  score, 30 labelled rows", "80.0%")
        await app.press("escape", "right")
        await app.sees("stars · 80% right · 3 left out")
        await app.press("left")
        await reword(app, "Which", "Guess blindly which")
        await app.press("e", "6")
        await app.sees("30: 2 fixed, 16 broken, p = 0.013", "The present setup is worse")
    Path("blind.yaml").write_text(Path("file.yaml").read_text().replace("Which", "Guess blindly which"))

    tuned = json.loads(cli("tune data.csv --questions file.yaml --json").out)["questions"]
    for id, report in evaluated(cli).items():
        assert (report["rows"], report["accuracy"], len(report["left_out_lines"])) == (30, 0.8, 3)
        assert (tuned[id]["rows"], tuned[id]["before"]) == (30, 0.8)

    results = laya.Decider("file.yaml").predict_batch(text for text, _, _ in rows + rows[1:4] * 2)
    given = [
        (each["answers"]["team"]["choice"], round(each["answers"]["stars"]["score"]) + 1) for each in results
    ]
    expected = [(team.replace("help", "support"), stars) for _, team, stars in rows + rows[1:4] * 2]
    assert sum(map(tuple.__eq__, given, expected)) == 24

    for baseline in ("shipped.yaml", "shipped.json"):
        same = json.loads(cli(f"eval data.csv --questions file.yaml --baseline {baseline} --json").out)[
            "baseline"
        ]
        assert [(each["rows"], each["after"], each["broken"]) for each in same["comparisons"]] == [
            (30, 0.8, [])
        ] * 2
        worse = cli(f"eval data.csv --questions blind.yaml --baseline {baseline}")
        assert (worse.code, "2 fixed, 16 broken, p = 0.013" in worse.out) == (1, True)


@pytest.mark.parametrize("scale", [["very negative", *MOODS], MOODS[::-1]])
async def test_labels_cases_and_a_bias_follow_their_levels(scale, cli):
    write_unlabelled(3)
    places = "methods: {mood: {bias: {2: 0.5}}}\ncases: [{state: pick 0 by 9, expect: {mood: 0}}]\n"
    Path("file.yaml").write_text(MOOD_FILE + places)
    async with table() as app:
        await app.press("enter", "0", "1", "2", "escape")
        await reword(app, ", ".join(MOODS), ", ".join(scale))
        await save(app)
    document = read_document(Path("file.yaml"))
    (question,) = document.checked_questions()
    assert document.expected_option(question, document.cases[0].expect["mood"]) == scale.index("negative")
    assert document.policy(question, "starter").bias[scale.index("positive")] == 0.5
    counts = [each["rows"] for each in evaluated(cli)["mood"]["by_option"]]
    assert (counts, saved_labels()[0][0]) == ([int(level in MOODS) for level in scale], "negative")


async def test_levels_that_were_saved_as_places_are_migrated(cli):
    Path("data.csv").write_text("text\npick 0 by 9 a\npick 2 by 9 b\n")
    Path("file.yaml").write_text(MOOD_FILE)
    shutil.copy(SAMPLES / "labels-v1-places.jsonl", "data.csv.labels.jsonl")
    assert evaluated(cli)["mood"]["accuracy"] == 1
    assert "by place" in cli("eval data.csv --questions file.yaml").err
    async with table() as app:
        await app.sees("100% right")
    assert Path("data.csv.labels.jsonl").read_text().endswith((SAMPLES / "labels-v2.jsonl").read_text())
    Path("file.yaml").write_text(MOOD_FILE.replace("[", "[very negative, "))
    assert [each["rows"] for each in evaluated(cli)["mood"]["by_option"]] == [0, 1, 0, 1]


async def test_labels_that_count_from_one_are_used_nowhere_until_the_user_says_so(cli):
    write_rows("text,mood", [(f"pick {n % 3} by 6 row {n}", n % 3 + 1) for n in range(90)])
    Path("file.yaml").write_text(MOOD_FILE)
    assert [cli(f"{command} data.csv --questions file.yaml").code for command in ("eval", "tune")] == [2, 2]
    async with table(opens=False) as app:
        await app.sees("Do the labels count from 1?")
        await app.press("escape", "t")
        await app.sees("Tuning", "seems to count from 1")
    async with table(opens=False) as app:
        await app.sees("Do the labels count from 1?")
        await app.press("enter")
        await app.sees("100% right", "90 rows, labelled")
        await save(app)
    assert evaluated(cli)["mood"]["accuracy"] == 1


def test_tuning_and_the_gate_find_the_same_gains(cli):
    """Five fixed rows and none broken could be chance."""
    helped = [f"pick 1 by 6 row {n}" for n in range(100)]
    held_out = [text for text in helped if hashlib.sha256(text.encode()).digest()[-1] % 2]
    searched = [text for text in helped if text not in held_out]
    rows = [(text, "help") for text in held_out[:5] + searched[:10]]
    write_rows("text,label", rows + [(f"pick 0 by 6 row {n}", "billing") for n in range(50)])
    blind = WORKBENCH_FILE.replace("Which", "Guess blindly which")
    Path("file.yaml").write_text(blind + "wordings: {team: [Which team?]}\n")
    found = json.loads(cli("tune data.csv --questions file.yaml --json").out)["questions"]["team"]
    assert (found["gain"]["fixed"], found["gain"]["broken"], found["verdict"]) == (5, 0, "not_proven")


async def test_a_large_table_opens_while_its_labels_are_being_read():
    write_rows("text,label", [(f"pick 1 by 6 row {n}", TEAMS[n % 2]) for n in range(5000)])
    async with table(opens=False) as app:
        await app.until(lambda: app.workspace.table and app.workspace.table.results)
        first = app.workspace.table.results.labels
        seen = first.option.copy()
        await app.sees("5,000 rows, labelled")
        assert (first.option == seen).all()  # what the screen holds is never written to


async def test_a_threshold_from_the_report_governs_no_other_checkpoint(cli):
    other = shutil.copytree(STARTER_FOLDER, "other")
    async with table() as app:
        await app.press("e", "4")
        await app.sees("press a to adopt it")
        await app.press("a", "escape")
        await filled(app)
        await save(app)
    line = "predict --questions file.yaml --state pick0by9"
    assert json.loads(cli(line).out)["answers"]["team"]["escalate"] is False
    with pytest.warns(UserWarning, match="team was fitted on starter"):
        assert json.loads(cli(line, model=other).out)["answers"]["team"]["escalate"] is True
    assert "team was fitted on starter" in cli("eval data.csv --questions file.yaml", model=other).err


@pytest.mark.parametrize("format", ["text", "markdown", "junit"])
def test_a_label_that_is_no_option_counts_as_wrong_in_a_gate(cli, format):
    write_rows("text,label", [(f"pick 0 by 6 row {n}", "billing" if n % 4 else "legal") for n in range(40)])
    ran = cli(f"eval data.csv --questions q.yaml --min-accuracy 0.8 --format {format}")
    assert ran.code == 1
    assert "75.0% right on 40 rows (counting as wrong 10 that cannot be answered rightly)" in " ".join(
        ran.out.split()
    )


@pytest.mark.parametrize("baseline", ["old.yaml", "old.json", "older.json"])
@pytest.mark.parametrize(
    ("threshold", "failing"), [(0.9999, "acts on no fewer rows"), (0.5, "acts no less accurately")]
)
def test_the_gate_judges_what_is_acted_on(cli, baseline, threshold, failing):
    Path("old.yaml").write_text(WORKBENCH_FILE + "temperatures: {team: 1}\nthresholds: {team: 0.999}\n")
    Path("new.yaml").write_text(Path("old.yaml").read_text().replace("0.999", str(threshold)))
    report = cli("eval data.csv --questions old.yaml --json").out
    Path("old.json").write_text(report)
    Path("older.json").write_text(report.replace('"escalated"', '"not kept"'))
    assert cli(f"eval data.csv --questions old.yaml --baseline {baseline}").code == 0
    ran = cli(f"eval data.csv --questions new.yaml --baseline {baseline} --format junit")
    failed = [case.get("name") for case in ElementTree.fromstring(ran.out).iterfind(".//*[failure]")]
    assert (ran.code, failed) == (1, [failing])


def test_the_minimum_is_held_against_the_fair_score(cli):
    rows = [(f"pick 0 by 6 row {n}", TEAMS[n >= 20], "audit" if n < 20 else "queue") for n in range(50)]
    write_rows("text,team,team.from", [*rows, ("not labelled yet", "", "")])
    ran = cli("eval data.csv --questions q.yaml --min-accuracy 0.7")
    assert (ran.code, "the fair score is 100.0% right on 20 rows" in ran.out) == (0, True)


async def test_a_state_that_holds_the_answer_is_refused(cli):
    ran = cli("eval data.csv --state-columns text,label --label-column label")
    assert (ran.code, "give away the answer" in ran.err) == (2, True)
    async with table() as app:
        await app.press("c", "down", "space")
        await app.sees("label holds labels")
        await app.press("enter")
        assert app.document.data.text_column == "text"


async def test_labels_that_lost_their_column_are_reported(cli):
    write_unlabelled(3)
    async with table() as app:
        await app.press("enter", "1", "2", "escape")
    Path("data.csv").write_text(Path("data.csv").read_text().replace("id,text", "id,message"))
    error = cli("eval data.csv --questions q.yaml").err
    assert "2 of the labels in data.csv.labels.jsonl lost their rows: they go by the column 'text'" in error


def test_a_promise_that_is_not_made_fails(cli):
    ran = cli("tune data.csv --questions q.yaml --right 0.9 --output new.yaml")
    assert (ran.code, "The promise was not made for team" in ran.err) == (1, True)


def test_tuning_says_when_every_row_was_cut(cli):
    write_rows("text,label", [(f"pick 0 by 6 row {n}" + " and on" * 300, "billing") for n in range(4)])
    out = " ".join(cli("tune data.csv --questions q.yaml").out.split())
    assert "All the rows were cut" in out
    assert "windows: true" in out
