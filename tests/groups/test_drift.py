import json
from xml.etree import ElementTree

import numpy as np
import pytest

from laya_tui.runs.drift import Drift, QuestionDrift, Share, Side
from laya_tui.runs.novelty import Novelty
from tests.groups.topics import SUBJECTS, embed_by_subject, embedded, texts, write

USUAL = SUBJECTS[:3]
DRIFT = "drift new.csv --reference old.csv --questions q.yaml --embedder starter"


@pytest.fixture
def drift(cli, scripted, monkeypatch):
    embed_by_subject(monkeypatch)

    def run(new, flags="", old=None):
        write("old.csv", old or texts(60, USUAL))
        write("new.csv", new)
        return cli(f"{DRIFT} {flags}")

    return run


def with_loans():
    return texts(40, USUAL, start=60) + texts(20, SUBJECTS[3:], start=500)


def test_the_same_traffic_passes(drift):
    result = drift(texts(60, USUAL, start=60))
    assert (result.code, "No drift" in result.out) == (0, True)


def test_a_new_subject_is_named_with_its_lines_in_every_format(drift):
    result = drift(with_loans())
    assert (result.code, "20 rows about business loan are new" in result.out) == (1, True)
    (group,) = json.loads(drift(with_loans(), "--json").out)["groups"]
    assert (group["name"], group["lines"]) == ("business loan", list(range(42, 62)))
    assert "20 rows about `business loan` are new" in drift(with_loans(), "--format markdown").out
    cases = ElementTree.fromstring(drift(with_loans(), "--format junit").out).iter("testcase")
    assert [each.get("name") for each in cases if each.find("failure") is not None] == ["no new kind of row"]


def test_the_mix_and_the_escalated_share_are_compared(drift, folder):
    (folder / "q.yaml").write_text(
        "questions:\n  team: {type: choice, instructions: Which, criteria: [billing, help]}\n"
        "thresholds: {team: 0.9}"
    )
    old = [f"{text} pick 0 by 9" for text in texts(60, USUAL)]
    new = [f"{text} pick {n % 2} by {(9, 1)[n % 2]}" for n, text in enumerate(texts(60, USUAL, start=60))]
    result = drift(new, "--json", old)
    team = json.loads(result.out)["questions"]["team"]
    assert team["mix"]["options"]["help"] == {"reference": 0, "new": 0.5}
    assert (team["mix"]["drifted"], team["escalated"]["new"], team["cut"]["drifted"]) == (True, 0.5, False)
    assert (result.code, drift(new, "--min-shift 0.6", old).code) == (1, 0)


def test_too_few_rows_are_refused(drift):
    result = drift(texts(39))
    assert (result.code, "at least 40 rows" in result.err, "new.csv has 39" in result.err) == (2, True, True)


@pytest.mark.parametrize(
    ("before", "after", "rows", "has_drifted"),
    [(10, 16, 50, False), (10_000, 12_000, 100_000, False), (100, 200, 1_000, True)],
    ids=["large but maybe chance", "real but small", "both"],
)
def test_a_change_must_be_both_real_and_large(before, after, rows, has_drifted):
    counts = (np.array([each, rows - each]) for each in (before, after))
    question = QuestionDrift(None, *counts, {"escalated": Share(before, rows, after, rows)})
    side = Side(None, np.arange(rows), rows)
    assert Drift(side, side, "", Novelty(np.arange(0), 0, []), [question]).has_drifted == has_drifted


@pytest.mark.parametrize("reference", [texts(200, USUAL), texts(3, USUAL) * 70])
def test_rows_that_the_reference_has_are_never_new(reference):
    assert not len(Novelty.of(embedded(reference[:100]), embedded(reference)).rows)
