"""Several labels a row, in `eval`'s report and in the workbench's."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.ui.table.helpers import table

NOULS = """\
model: starter
questions:
  billing: {type: noul, instructions: Is it billing?}
  delivery: {type: noul, instructions: Is it delivery?}
  legal: {type: noul, instructions: Guess blindly}
"""
# `pick 1` makes billing and delivery true, and legal is never answered. So billing finds 3 of 3, delivery
# 2 of 2 with one false alarm, and legal 0 of 1. The first and last rows are wholly right.
ROWS = """\
text,labels,tier
pick 1 by 9,billing;delivery,a
pick 1 by 8,billing,a
pick 1 by 7,billing;delivery;legal;press,b
pick 0 by 9,[],a
"""
EVAL = "eval data.csv --questions q.yaml"


@pytest.fixture(autouse=True)
def files(folder, scripted):
    Path("q.yaml").write_text(NOULS)
    Path("data.csv").write_text(ROWS)


def test_json_has_the_figures_of_the_set_and_of_each_label(cli):
    found = json.loads(cli(f"{EVAL} --json").out)["label_set"]
    assert (found["micro_f1"], found["macro_f1"]) == pytest.approx((10 / 12, (1 + 0.8 + 0) / 3))
    assert (found["rows"], found["wholly_right"]) == (4, 0.5)
    assert [each["recall"] for each in found["labels"].values()] == [1, 1, 0]


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_people_get_one_table_and_only_the_checks_that_fail(cli, format):
    ran = cli(f"{EVAL} --format {format} --min-accuracy 0.9 --by tier")
    assert all(figure in ran.out for figure in ("83.3%", "60.0%", "50.0%", "starter"))
    assert [ran.out.count(id) for id in ("billing", "delivery")] == [1, 2]
    assert (ran.code, "No noul asks about these labels: press." in ran.err) == (1, True)


def test_junit_has_the_set_and_a_test_for_each_label(cli):
    cases = ElementTree.fromstring(cli(f"{EVAL} --format junit --min-accuracy 0.9").out).iter("testcase")
    whole, *each = cases
    assert "micro-F1 83" in whole.find("system-out").text
    assert [case.find("failure") is not None for case in each] == [False, True, True]


async def test_the_workbench_shows_the_same_table_and_opens_a_label():
    async with table(questions="q.yaml", size=(80, 24)) as app:
        await app.pilot.app.run_action("evaluate")
        await app.sees("3 labels · 4 rows", "83.3%", "60.0%", "50.0%")
        await app.press("down", "enter")
        await app.sees("1 Summary")
        assert app.workspace.table.question.id == "delivery"
