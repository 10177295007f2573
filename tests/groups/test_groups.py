import json
from types import SimpleNamespace

import numpy as np
import pytest

from laya_runtime.errors import InputError
from laya_runtime.specification.data import Source
from laya_tui.data.group_names import Namer
from laya_tui.data.groups import Embedded, Grouping
from laya_tui.data.sheet import open_sheet
from laya_tui.document.document import Document
from laya_tui.document.file_format import read_document
from laya_tui.runs.grouping import RowEmbedder, in_fair_order
from tests.groups.topics import SUBJECTS, embed_by_subject, embedded, texts, vectors, write

GROUPS = "groups data.csv --embedder starter"


@pytest.fixture(scope="module")
def grouping():
    return Grouping.of(embedded(texts(120)))


def named(grouping, name):
    return next(each for each in grouping.groups if each.name == name)


def sizes(grouping):
    return {group.name: grouping.size(group) for group in grouping.groups}


def test_it_finds_the_subjects_and_names_them_by_their_words(grouping):
    assert sizes(grouping) == dict.fromkeys(SUBJECTS, 30)
    assert grouping.rows_of(named(grouping, "wrong invoice")).tolist() == list(range(1, 120, 4))


@pytest.mark.parametrize("count", [2, 7, 60])
def test_a_count_is_met_exactly_with_different_names(count):
    found = sizes(Grouping.of(embedded(texts(60)), count))
    assert len(found) == count
    assert sum(found.values()) == 60
    assert min(found.values()) > 0


def test_repeats_are_counted_and_never_shown_twice():
    some = texts(40) + [texts(1)[0].upper().replace("LATE PARCEL", "late parcel")] * 200
    grouping = Grouping.of(embedded(some))
    assert sizes(grouping)["late parcel"] == 210
    assert len(grouping.typical(grouping.groups[0], 99)) == 10


def test_texts_that_start_alike_are_not_taken_for_repeats():
    grouping = Grouping.of(embedded(["Confidential. " * 200 + text for text in texts(40)]))
    assert sorted(sizes(grouping).values()) == [10] * 4


def test_a_merge_and_a_split_undo_each_other(grouping):
    merged = grouping.merged(named(grouping, "late parcel"), named(grouping, "business loan"))
    assert sorted(sizes(merged).values()) == [30, 30, 60]
    assert sizes(merged.split(merged.holding(named(grouping, "late parcel")))) == sizes(grouping)


def test_a_name_in_use_merges_and_a_given_name_outlasts_other_edits(grouping):
    edited = grouping.renamed(named(grouping, "wrong invoice"), " Money ")
    edited = edited.renamed(named(edited, "business loan"), "money")
    assert sizes(edited) == {"money": 60, "late parcel": 30, "forgotten password": 30}
    assert sizes(edited.with_more(2))["money"] == 60
    assert len(edited.with_more(2).groups) == 5
    assert "money" in sizes(edited.with_fewer(1))
    with pytest.raises(InputError, match="needs a name"):
        edited.renamed(edited.groups[0], " ")


def test_later_rows_join_the_edited_groups_and_a_dropped_group_stays_out(grouping):
    edited = grouping.dropped(named(grouping, "late parcel"))
    later = texts(40, start=120)
    edited = edited.with_rows(Embedded.of(np.arange(120, 160), later, vectors(later)))
    assert sizes(edited) == dict.fromkeys(SUBJECTS[1:], 40)


@pytest.mark.parametrize(
    ("inside", "outside", "name"),
    [
        (["I can't login", "Why won't it login"], ["pay my bill"], "not login"),
        (["order checks, one check", "I'd like to order checks"], ["hello"], "order checks"),
        (["我要退款", "退款"], ["我要登录", "要退出"], "退款"),
        (["मेरा खाता", "खाता"], ["मेरा कार्ड"], "खाता"),
        (["123", "?!"], ["hello there"], "other"),
    ],
)
def test_names_are_readable(inside, outside, name):
    assert Namer(inside + outside * 20).name(np.arange(2), []) == name


def test_the_first_groups_of_a_sorted_file_come_from_a_fair_sample(folder, monkeypatch):
    monkeypatch.setattr("laya_tui.runs.grouping.SAMPLE_ROWS", 500)
    write("data.csv", [text for subject in SUBJECTS for text in texts(200, [subject])])
    sheet = open_sheet(Source(folder / "data.csv"), Document())
    models = SimpleNamespace(embedder=str, vectors=lambda _, states, __: vectors(states))
    first, *_, last = RowEmbedder(models, "", Document()).groupings(
        sheet, in_fair_order(sheet, np.arange(800))
    )
    assert len(first.rows) == 250
    assert sizes(first) == dict.fromkeys(SUBJECTS, pytest.approx(62, abs=15))
    assert sizes(last) == dict.fromkeys(SUBJECTS, 200)


def test_the_command_accounts_for_every_line_and_labels_none(cli, folder, monkeypatch):
    embed_by_subject(monkeypatch)
    (folder / "data.csv").write_text("id,text\n0,\n" + "".join(f'1,"{text}"\n' for text in texts(40)))
    (folder / "out").mkdir()
    result = cli(f"{GROUPS} --json --output out/new.yaml", model=None)
    groups = {each["name"]: each for each in json.loads(result.out)["groups"]}
    assert (groups["late parcel"]["rows"], groups["late parcel"]["lines"]) == (10, list(range(3, 43, 4)))
    assert "line 2: 'text' is empty" in result.err
    document = read_document(folder / "out/new.yaml")
    assert sorted(document.checked_questions()[0].names) == sorted(SUBJECTS)
    assert document.data.found_from(folder / "out").path.samefile("data.csv")
    assert not list(folder.glob("*.labels.jsonl"))
    assert "already exists" in cli(f"{GROUPS} --output out/new.yaml", model=None).err


@pytest.mark.parametrize(
    ("some", "flags", "message"),
    [
        (texts(5), "", "takes 8 different texts, and these rows have 5"),
        (texts(10), "--count 11", "Finding 11 groups takes 11 different texts"),
        (["Same  thing", "same thing"] * 20, "", "all have the same text"),
        ([" "] * 20, "--text-column text", "No row has any text"),
    ],
)
def test_too_little_to_group_is_said_before_any_download(cli, some, flags, message):
    write("data.csv", some)
    result = cli(f"groups data.csv {flags}", model=None)
    assert result.code == 2
    assert message in result.err
