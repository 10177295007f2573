import json
import math

import pytest

from laya_runtime.specification.data import Source
from laya_runtime.tokens.prompt import Prompter
from laya_tui.answering.budgets import Budget
from laya_tui.data import selection
from laya_tui.data.label_question import open_without_questions
from laya_tui.reports.blocks import spans
from laya_tui.reports.question import budget_words
from laya_tui.runs import filling
from tests.scripted import QUESTIONS

pytestmark = pytest.mark.usefixtures("scripted")

SEVERAL = f"""{QUESTIONS}\
urgent: {{type: noul, instructions: Is it urgent}}
anger: {{type: score, instructions: How angry, criteria: [calm, cross, furious]}}
"""


def workbench(questions=QUESTIONS, more=""):
    return "version: 1\nquestions:\n" + "".join(f"  {line}\n" for line in questions.splitlines()) + more


def test_the_report_has_accuracy_beside_its_baselines(cli):
    ran = cli("eval data.csv --questions q.yaml --json")
    report = json.loads(ran.out)
    team = report["questions"]["team"]
    assert (ran.code, report["rows"], team["accuracy"], team["chance"]) == (0, 40, 0.75, 1 / 3)
    assert (team["majority"]["label"], team["majority"]["accuracy"]) == ("billing", 18 / 40)
    assert team["confusion"] == [[18, 0, 0], [9, 6, 0], [0, 1, 6]]
    assert [team["mistakes"][0][key] for key in ("line", "expected", "answer")] == [2, "sales", "help"]
    assert team["suggested_threshold"] is None  # 19 right of 20 cannot promise 90%
    assert team["routes"] == [{"routed": "starter", "model": "starter", "rows": 40, "accuracy": 0.75}]


def test_the_text_report_names_the_model_and_keeps_text_as_text(cli, folder):
    (folder / "data.csv").write_text("text,label\npick 0 by 3 [/tmp/log] \x1b[31m,help\n")
    out = cli("eval data.csv --questions q.yaml").out
    for expected in ("Accuracy", "majority", "chance", "not Laya's weights", "[/tmp/log] ␛[31m"):
        assert expected in out


@pytest.mark.parametrize(("minimum", "code"), [("0.75", 0), ("0.76", 1), ("76", 2), ("nan", 2)])
def test_the_minimum_sets_the_exit_code(cli, minimum, code):
    assert cli(f"eval data.csv --questions q.yaml --min-accuracy {minimum}").code == code


def test_option_order_does_not_change_what_is_scored(cli, folder):
    (folder / "q.yaml").write_text(QUESTIONS + "  option_order: [2, 0, 1]\n")
    assert (
        json.loads(cli("eval data.csv --questions q.yaml --json").out)["questions"]["team"]["accuracy"]
        == 0.75
    )


def test_with_no_questions_the_labels_make_one_even_under_a_limit(cli):
    report = json.loads(cli("eval data.csv --limit 1 --json").out)
    assert (report["rows"], report["questions"]["label"]["labels"]) == (1, ["billing", "help", "sales"])


def test_columns_named_after_questions_hold_their_labels_however_typed(cli, folder):
    (folder / "q.yaml").write_text(SEVERAL)
    rows = [
        "pick 1 by 9; HELP ;yes;Cross",
        "pick 1 by 9;help;TRUE;2",
        "pick 1 by 9;;1;1.0",
        "pick 0 by 9;Billing;No;",
    ]
    (folder / "data.csv").write_text("Text; Team ;URGENT;anger\n" + "\n".join(rows))
    report = json.loads(cli("eval data.csv --questions q.yaml --json").out)
    scores = {id: (each["rows"], each["accuracy"]) for id, each in report["questions"].items()}
    assert scores == {"team": (3, 1), "urgent": (4, 1), "anger": (3, 2 / 3)}
    assert report["questions"]["anger"]["mean_error"] == pytest.approx(1 / 3, abs=0.01)


def test_bad_rows_are_counted_and_reported_with_their_lines(cli, folder):
    (folder / "data.csv").write_text("text,label\nfine,help\n,help\nno label,\nodd,legal\na,b,c\n")
    ran = cli("eval data.csv --questions q.yaml --json")
    assert [row["line"] for row in json.loads(ran.out)["bad_rows"]] == [3, 5, 6]
    assert "5 rows: 1 used, 1 unlabelled, 3 bad" in ran.err
    assert "line 5: 'legal' is not an option of team" in ran.err


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ("a,b,c\n1,2,3\n", "", "--text-column"),
        ("text,b,c\n1,2,3\n", "", "Name a column after each question"),
        ("text,b,c\n1,2,3\n", "--label-column b", "'b' is not the id of one"),
        ("text,team\nhi,help\n", "--text-column body", "no column called 'body'"),
        ("text,team\n", "", "no row with a text"),
        ("text,team\nhi,legal\n", "", "line 2: 'legal' is not an option"),
        ("text,anger\na,1\nb,2\nc,3\n", "", "count from 1 to 3"),
        ("text,team\nhi,help\n", "--max-len 8", "Raise max_len"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(cli, folder, data, options, cause):
    (folder / "q.yaml").write_text(SEVERAL)
    (folder / "data.csv").write_text(data)
    ran = cli(f"eval data.csv --questions q.yaml {options}")
    assert (ran.code, ran.out) == (2, "")
    assert cause in ran.err


def test_a_scale_written_in_digits_means_those_digits(cli, folder):
    (folder / "q.yaml").write_text("stars: {type: score, instructions: Stars, criteria: [1, 2, 3]}")
    (folder / "data.csv").write_text("text,stars\npick 0 by 5,1\npick 2 by 5,3\n")
    assert (
        json.loads(cli("eval data.csv --questions q.yaml --json").out)["questions"]["stars"]["accuracy"] == 1
    )


def test_too_many_rows_are_refused_unless_limited(cli, monkeypatch):
    monkeypatch.setattr(selection, "MAX_ROWS", 10)
    assert "limit of 10 rows" in cli("eval data.csv").err
    assert cli("eval data.csv --limit 10").code == 0


def test_a_file_is_checked_against_its_own_cases(cli, folder):
    cases = "cases:\n- {state: pick 1 by 5, expect: {team: help}}\n"
    cases += "- {state: {a: pick 0 by 5}, expect: {team: sales}}\n"
    (folder / "w.yaml").write_text(workbench(more=cases))
    ran = cli("eval w.yaml --min-accuracy 1")
    assert (ran.code, "billing, should be sales  case 2" in ran.out) == (1, True)
    (folder / "w.yaml").write_text(workbench(more=cases.replace("sales", "legal")))
    assert "Case 2 expects 'legal'" in cli("eval w.yaml").err
    assert "no cases" in cli("eval q.yaml").err


def test_thresholds_and_temperatures_are_honoured_and_cut_rows_escalate(cli, folder):
    (folder / "w.yaml").write_text(workbench(more="thresholds: {team: 0.9}\ntemperatures: {team: 2}\n"))
    rows = ["pick 0 by 8,billing", "pick 0 by 4,help", f"pick 0 by 8{' and on' * 900},help"]
    (folder / "data.csv").write_text("text,label\n" + "\n".join(rows))
    team = json.loads(cli("eval data.csv --questions w.yaml --json").out)["questions"]["team"]
    assert team["threshold"] == {"threshold": 0.9, "coverage": 1 / 3, "accuracy": 1}
    assert team["cut_lines"] == [4]
    assert team["mistakes"][1]["confidence"] == round(math.exp(2) / (math.exp(2) + 2), 4)
    team = json.loads(cli("eval data.csv --questions w.yaml --min-confidence 0.5 --json").out)["questions"][
        "team"
    ]
    assert team["threshold"]["coverage"] == 2 / 3


def test_it_never_falls_back_to_the_starter(cli, scripted):
    ran = cli("eval data.csv --questions q.yaml", model=None)
    assert (ran.code, ran.out, scripted) == (1, "", [])


def test_ctrl_c_leaves_a_partial_report(cli, monkeypatch):
    ask_rows = filling.ask_rows

    def interrupted(models, settings, sheet, rows, *arguments, **keywords):
        if rows[0].line > 2:
            raise KeyboardInterrupt
        return ask_rows(models, settings, sheet, rows, *arguments, **keywords)

    monkeypatch.setattr(filling, "BATCH_STATES", 8)
    monkeypatch.setattr(filling, "ask_rows", interrupted)
    ran = cli("eval data.csv --json")
    assert (ran.code, json.loads(ran.out)["rows"], json.loads(ran.out)["complete"]) == (130, 8, False)


def test_banking77_keeps_67_options_distinct_on_english(real):
    sheet, document = open_without_questions(Source(real.parent / "data/banking77/test.csv"))
    account = selection.select_labelled(sheet, document.questions).account
    assert (account.used, account.bad) == (3080, [])
    (row,) = Prompter(real / "checkpoints/laya").rows([sheet.state(sheet.rows[0])], document.questions)[0]
    words = "".join(span.text for span in spans(budget_words(Budget.of("english", row))))
    assert "of 77 options are cut to 3 tokens; only 67 stay distinct" in words
