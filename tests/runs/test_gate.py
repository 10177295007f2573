import json
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.scripted import QUESTIONS

BLIND = QUESTIONS.replace("Which team?", "Which team, blindly?")
NASTY = "<b>x</b> `a`` | *b* [c](http://d.example) @e ]]> &amp; \x1b[31m \uffff \\"


def with_cases(questions, *cases):
    indented = "".join(f"  {line}\n" for line in questions.splitlines())
    listed = [{"state": state, "expect": {"team": label}} for state, label in cases]
    return f"version: 1\nquestions:\n{indented}cases: {json.dumps(listed)}\n"


@pytest.fixture(autouse=True)
def blind(folder, scripted):
    """With `blind.yaml` the model always says billing."""
    (folder / "blind.yaml").write_text(BLIND)


@pytest.fixture(params=["workbench file", "report"])
def baseline(request, cli, folder):
    """It gives the name of a baseline for a command line, which asks the old file."""

    def make(line, file):
        if request.param == "workbench file":
            return file
        (folder / "report.json").write_text(cli(f"{line} --json").out)
        return "report.json"

    return make


def test_a_data_set_that_is_worse_fails_and_lists_its_rows(cli, baseline):
    old = baseline("eval data.csv --questions q.yaml", "q.yaml")
    assert cli(f"eval data.csv --questions q.yaml --baseline {old}").code == 0
    ran = cli(f"eval data.csv --questions blind.yaml --baseline {old}")
    assert ran.code == 1
    assert "75.0% → 45.0% on 40 rows: 0 fixed, 12 broken, p < 0.001" in ran.out
    assert "line 4: billing, should be help: pick 1 by 8 ticket 2" in ran.out


def test_a_gain_or_a_loss_within_chance_passes(cli, baseline):
    old = baseline("eval data.csv --questions blind.yaml", "blind.yaml")
    assert cli(f"eval data.csv --questions q.yaml --baseline {old}").code == 0
    old = baseline("eval data.csv --questions q.yaml", "q.yaml")
    ran = cli(f"eval data.csv --questions blind.yaml --baseline {old} --limit 5 --json")
    (compared,) = json.loads(ran.out)["baseline"]["comparisons"]
    assert (ran.code, [row["line"] for row in compared["broken"]]) == (0, [4, 5])


def test_rows_are_matched_after_a_reorder(cli, folder, baseline):
    old = baseline("eval data.csv --questions q.yaml", "q.yaml")
    header, *rows = (folder / "data.csv").read_text().splitlines()
    (folder / "data.csv").write_text("\n".join([header, *rows[::-1]]))
    assert "on 40 rows: 0 fixed, 0 broken" in cli(f"eval data.csv --questions q.yaml --baseline {old}").out


def test_removing_an_option_breaks_its_rows(cli, folder, baseline):
    old = baseline("eval data.csv --questions q.yaml", "q.yaml")
    (folder / "new.yaml").write_text(QUESTIONS.replace(", sales", ""))
    ran = cli(f"eval data.csv --questions new.yaml --baseline {old}")
    assert ran.code == 1
    assert "line 5: 'sales' is not an option" in ran.out


def test_one_broken_case_fails_and_one_that_always_failed_does_not(cli, folder, baseline):
    cases = [("pick 0 by 5", "sales"), ("pick 1 by 5", "help")]
    (folder / "old.yaml").write_text(with_cases(QUESTIONS, *cases))
    (folder / "new.yaml").write_text(with_cases(BLIND, *cases[::-1]))
    (folder / "edited.yaml").write_text(with_cases(QUESTIONS, ("pick 1 by 5", "sales")))
    old = baseline("eval old.yaml", "old.yaml")
    assert cli(f"eval old.yaml --baseline {old}").code == 0
    assert cli(f"eval edited.yaml --baseline {old}").code == 1
    ran = cli(f"eval new.yaml --baseline {old} --format junit")
    outcomes = [[each.tag for each in case] for case in ElementTree.fromstring(ran.out).iter("testcase")]
    assert (ran.code, outcomes) == (1, [["failure"], ["skipped"]])


def test_cases_are_gated_along_with_a_data_set(cli, folder):
    (folder / "new.yaml").write_text(with_cases(BLIND, ("pick 1 by 5", "help")))
    ran = cli("eval data.csv --questions new.yaml --baseline q.yaml --limit 2")
    assert ran.code == 1
    assert "case 1: billing, should be help" in ran.out


def test_a_data_sets_report_says_that_it_leaves_the_cases_ungated(cli, folder):
    (folder / "report.json").write_text(cli("eval data.csv --questions q.yaml --json").out)
    (folder / "new.yaml").write_text(with_cases(QUESTIONS, ("pick 1 by 5", "sales")))
    assert "cases are not gated" in cli("eval data.csv --questions new.yaml --baseline report.json").out


def test_a_scale_from_one_is_reported_by_its_own_numbers(cli, folder):
    (folder / "stars.yaml").write_text("stars: {type: score, instructions: How many, criteria: [1, 2, 3]}")
    (folder / "data.csv").write_text("text,label\npick 0 by 5,1\npick 1 by 5,3\n")
    assert " 2, should be 3 " in cli("eval data.csv --questions stars.yaml").out


def test_a_mistake_quotes_the_values_of_a_states_fields(cli, folder):
    (folder / "data.csv").write_text("tier,body,label\ngold,pick 0 by 5,help\n")
    assert "gold · pick 0 by 5" in cli("eval data.csv --questions q.yaml --state-columns tier,body").out


def test_without_a_baseline_failing_cases_say_how_to_gate(cli, folder):
    (folder / "new.yaml").write_text(with_cases(BLIND, ("pick 1 by 5", "help")))
    ran = cli("eval new.yaml")
    assert ran.code == 0
    assert "--baseline" in ran.err


def test_a_report_of_the_second_release_is_matched_by_digest(cli, folder, request):
    sample = request.path.parents[1] / "samples/report-v1-digests.json"
    header, *rows = (folder / "data.csv").read_text().splitlines(keepends=True)
    (folder / "data.csv").write_text("".join([header, *reversed(rows)]))
    assert cli(f"eval data.csv --questions q.yaml --baseline {sample}").code == 0
    assert "12 broken" in cli(f"eval data.csv --questions blind.yaml --baseline {sample}").out


def test_a_report_of_the_first_release_is_matched_by_line(cli, folder, request):
    sample = request.path.parents[1] / "samples/report-v1.json"
    assert cli(f"eval data.csv --questions q.yaml --baseline {sample}").code == 0
    assert "12 broken" in cli(f"eval data.csv --questions blind.yaml --baseline {sample}").out
    assert "other rows" in cli(f"eval data.csv --questions q.yaml --baseline {sample} --limit 9").err


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"version": 1, "rows": 1, "complete": false, "questions": {}}', "was stopped"),
        ('{"version": 7, "rows": 1, "complete": true, "questions": {}}', "Upgrade"),
        ('{"version": 1, "rows": 1, "complete": true, "questions": {"team": 3}}', "not a whole report"),
        ('{"version": 1, "rows": 1, "complete": true, "questions": {}}', "nothing is gated"),
        ("", "no questions"),
        ("[1, 2]", "Expected a workbench file"),
    ],
)
def test_a_baseline_that_gates_nothing_is_bad_input(cli, folder, content, words):
    (folder / "old.json").write_text(content)
    ran = cli("eval data.csv --questions q.yaml --baseline old.json")
    assert ran.code == 2
    assert words in ran.err


@pytest.fixture
def nasty(folder):
    """Markup in an id, a label, a state, a column's name and its values."""
    for name, instructions in (("old", "Which?"), ("new", "Which, blindly?")):
        question = {"type": "choice", "instructions": instructions, "criteria": ["a", NASTY]}
        (folder / f"{name}.json").write_text(json.dumps({NASTY: question}))
    rows = ({"text": f"pick 1 by 5 {NASTY}\n# {n}", "label": NASTY, "<i>|": NASTY} for n in range(9))
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return "eval rows.jsonl --questions new.json --baseline old.json --by <i>| --format"


def test_users_text_stays_text_in_markdown(cli, nasty):
    ran = cli(f"{nasty} markdown")
    tokens = MarkdownIt("commonmark").enable("table").parse(ran.out)
    inline = [child for token in tokens for child in token.children or ()]
    assert (ran.code, {child.type for child in inline}) == (1, {"text", "code_inline"})
    assert not any(mark in child.content for child in inline if child.type == "text" for mark in "<@`*")
    shown = NASTY.replace("\x1b", "␛")
    assert {child.content for child in inline if child.content.startswith("<b>")} == {shown}


def test_users_text_stays_text_in_junit(cli, nasty):
    root = ElementTree.fromstring(cli(f"{nasty} junit").out)
    assert (root.get("tests"), root.get("failures")) == ("2", "1")
    assert "<b>x</b>" in root.find(".//failure").text
    assert root.find(".//b") is None


def test_junit_counts_skipped_checks_only_where_its_schema_allows(cli, nasty):
    root = ElementTree.fromstring(cli(f"{nasty} junit").out)
    assert set(root.attrib) <= {"name", "time", "tests", "failures", "errors"}
    assert all("skipped" in suite.attrib for suite in root)


def test_options_the_top_three_and_slices_are_reported(cli, folder):
    (folder / "four.yaml").write_text(QUESTIONS.replace("sales]", "sales, other]"))
    rows = [
        "pick 0 by 5,billing,gold",
        "pick 0 by 6,help,gold",
        "pick 1 by 5,help,",
        "pick 1 by 6,other,gold",
    ]
    (folder / "data.csv").write_text("\n".join(["text,label,tier", *rows]))
    found = json.loads(cli("eval data.csv --questions four.yaml --by Tier --json").out)["questions"]["team"]
    assert [(each["precision"], each["recall"]) for each in found["by_option"]] == [
        (0.5, 1),
        (0.5, 0.5),
        (None, None),
        (None, 0),
    ]
    assert found["top_3_accuracy"] == 0.75
    sliced = [(each["value"], each["rows"], each["accuracy"]) for each in found["slices"]["tier"]]
    assert sliced == [("gold", 3, 1 / 3), ("", 1, 1)]
    assert "(empty)" in cli("eval data.csv --questions four.yaml --by tier").out
    assert cli("eval data.csv --questions four.yaml --by size").code == 2


def test_a_noul_reports_its_misses_and_false_alarms(cli, folder):
    (folder / "noul.yaml").write_text("spam: {type: noul, instructions: Is it spam}")
    rows = ["pick 0 by 5,yes,a", "pick 1 by 5,yes,a", "pick 1 by 6,no,b", *["pick 0 by 6,no,b"] * 3]
    (folder / "data.csv").write_text("\n".join(["text,label,kind", *rows]))
    found = json.loads(cli("eval data.csv --questions noul.yaml --by kind --json").out)["questions"]["spam"]
    assert (found["miss_rate"], found["false_alarm_rate"]) == (0.5, 0.25)
    assert [(each["miss_rate"], each["false_alarm_rate"]) for each in found["slices"]["kind"]] == [
        (None, 0.25),
        (0.5, None),
    ]
    assert "misses 50.0% of true rows" in cli("eval data.csv --questions noul.yaml").out
