"""What labelling tools, mail programs, forms and trackers export."""

import csv
import datetime
import gzip
import io
import json
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from laya_runtime.errors import InputError
from laya_runtime.specification.data import Source
from laya_tui.data.label_question import open_without_questions
from laya_tui.data.labels import Labels
from laya_tui.data.rows import BadRow
from laya_tui.data.selection import select_labelled
from laya_tui.data.sheet import open_sheet
from laya_tui.data.unclear import TextColumnUnclear
from laya_tui.document.eml import read_email
from laya_tui.document.file_format import read_document
from laya_tui.table.labelling import Labelling

FIRST = "I was charged twice on my invoice"
TEAMS = ["billing"] * 3 + ["delivery"] * 3
BILLING, DELIVERY = ["true"] * 3 + ["false"] * 3, ["false"] * 3 + ["true"] * 3
MAIL = "From: Pat <pat@example.com>\nSubject: =?utf-8?q?Caf=C3=A9?=\n\nIt is late.\n\n> Hi\n"


@pytest.fixture(autouse=True)
def exports(folder):
    shutil.copytree(Path(__file__).with_name("exports"), folder, dirs_exist_ok=True)


def opened(name, questions="team.yaml", **flags):
    source = Source(Path(name), **flags)
    if questions is None:
        return open_without_questions(source)
    document = read_document(Path(questions))
    return open_sheet(source, document), document


def labels(name, questions="team.yaml", **flags):
    """Each question's option on each row: None where it is unlabelled, and "bad" where it is bad."""
    sheet, document = opened(name, questions, **flags)
    found = {}
    for question in document.questions:
        read = Labels.read(sheet, question)
        names = [*question.names, None]
        if read.has_label.any():
            found[question.id] = [
                "bad" if bad else names[at] for at, bad in zip(read.option, read.is_bad, strict=True)
            ]
    return found


def states(name, **flags):
    sheet, _ = opened(name, **flags)
    return [sheet.state(row) for row in sheet.rows]


def saved(content, name="data.jsonl"):
    if isinstance(content, list):
        content = "".join(json.dumps({"text": f"row {n}", **row}) + "\n" for n, row in enumerate(content))
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def column_of(cells, name="labels"):
    with Path("data.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", name), *((f"row {n}", cell) for n, cell in enumerate(cells))])
    return "data.csv"


@pytest.mark.parametrize(
    "name", ["fasttext.txt", "doccano-list.jsonl", "label-studio.json", "cats-one-hot.jsonl"]
)
def test_an_export_gives_a_choice_or_a_noul_for_each_label(name):
    assert states(name)[0] == FIRST
    assert labels(name) == {"team": TEAMS}
    assert labels(name, "tags.yaml") == {"billing": BILLING, "delivery": DELIVERY}
    assert labels(name, "billing.yaml") == {"billing": BILLING}
    assert list(labels(name, None).values()) == [TEAMS]


@pytest.mark.parametrize("name", ["multi-label.csv", "multi-label.jsonl"])
@pytest.mark.parametrize("questions", ["tags.yaml", None])
def test_several_labels_a_row_are_a_noul_each(name, questions):
    assert labels(name, questions) == {"billing": [*BILLING, "true"], "delivery": [*DELIVERY, "true"]}


def test_several_labels_are_no_option_of_a_choice():
    sheet, document = opened("multi-label.csv")
    (bad,) = select_labelled(sheet, document.questions).account.bad
    assert "several labels" in bad.reason


@pytest.mark.parametrize("questions", ["tags.yaml", None])
@pytest.mark.parametrize(
    "both",
    [
        "billing, delivery",
        "Delivery;billing;",
        "billing | delivery",
        "billing#delivery",
        "Billing, delivery.",
        "billing\ndelivery",
        '["billing", "delivery"]',
        "['billing', 'delivery']",
        "['billing' 'delivery']",
        "[billing, delivery]",
        '{"choices": ["billing", "delivery"]}',
    ],
)
def test_the_ways_that_a_cell_lists_labels(both, questions):
    assert labels(column_of(["billing", "delivery", both, "[]", ""]), questions) == {
        "billing": ["true", "false", "true", "false", None],
        "delivery": ["false", "true", "true", "false", None],
    }


@pytest.mark.parametrize("last", ["tea", "tea;café"])
def test_a_label_is_the_same_however_its_letters_were_typed(last):
    found = labels(column_of(["café", "cafe\u0301", "ｃａｆé", "Café.", last]), None)
    assert len(set(next(iter(found.values()))[:4])) == 1


def test_a_title_is_skipped_above_a_table_with_few_labels():
    name = saved("March\nqueue,text\nbilling,a\n,b\n,c\n,d\n", "data.csv")
    assert labels(name) == {"team": ["billing", None, None, None]}


def test_a_comma_inside_a_label_does_not_part_it():
    answers = ["Yes, definitely", "Yes, maybe", "No"]
    assert labels(column_of(answers), None) == {"labels": answers}
    Path("q.yaml").write_text(json.dumps({id: {"type": "noul", "instructions": "Is it?"} for id in answers}))
    assert labels(column_of(["No;Yes, maybe", "Yes, definitely"]), "q.yaml")["Yes, maybe"] == [
        "true",
        "false",
    ]


def test_a_noul_that_no_list_names_is_not_taken_as_always_false():
    name = column_of(["delivery"] * 300 + ["delivery;legal"])
    assert list(labels(name, "tags.yaml")) == ["delivery"]
    assert list(labels(name, "tags.yaml", label_column="billing=labels")) == ["billing", "delivery"]
    assert labels(column_of(["spam", "ham"]), "billing.yaml") == {"billing": ["bad", "bad"]}
    assert labels(column_of(["delivery"] * 300 + ["billing"]), "billing.yaml")["billing"][-1] == "true"


def test_the_list_wins_over_a_column_that_joins_it_and_a_choice_keeps_its_own_column():
    Path("q.yaml").write_text(Path("tags.yaml").read_text() + Path("team.yaml").read_text()[11:])
    lists = [["billing"], ["delivery"], ["billing", "delivery"]]
    rows = [{"label": " + ".join(each), "labels": each, "team": "billing"} for each in lists]
    found = labels(saved(rows), "q.yaml")
    assert (found["billing"], found["team"]) == (["true", "false", "true"], ["billing"] * 3)


@pytest.mark.parametrize("label", ["no", {"billing": "no", "team": "delivery"}])
def test_a_tag_does_not_overrule_a_nouls_own_label(label):
    assert labels(saved([{"expected": label, "tags": ["billing"]}]), "billing.yaml") == {"billing": ["false"]}


def test_a_category_that_spacy_leaves_out_is_unknown():
    name = saved([{"cats": {"billing": 1, "delivery": True}}, {"cats": {"billing": 0}}])
    assert labels(name, None) == {"billing": ["true", "false"], "delivery": ["true", None]}


def test_what_prodigy_rejected_is_false_or_no_label():
    assert labels("prodigy-reject.jsonl", "billing.yaml") == {"billing": BILLING}
    assert labels("prodigy-reject.jsonl", None) == {"billing": BILLING}
    for flags in ({}, {"label_column": "label"}):
        assert labels("prodigy-reject.jsonl", **flags) == {"team": ["billing"] * 3 + [None] * 3}


def test_prodigy_judges_only_what_it_asked():
    options = [{"id": 0, "text": "billing"}, {"id": 1, "text": "delivery"}]
    name = saved(
        [
            {"label": "BILLING", "answer": "accept"},
            {"label": "billing", "answer": "ignore"},
            {"accept": ["delivery"], "answer": "accept"},
            {"accept": [0], "options": options, "answer": "accept"},
            {"accept": ["delivery"], "answer": "reject"},
            {"accept": ["delivery"], "answer": "ignore"},
        ]
    )
    assert labels(name) == {"team": ["billing", None, "delivery", "billing", None, None]}
    assert labels(name, "tags.yaml")["delivery"] == [None, None, "true", "false", "false", None]


def test_label_studio_takes_the_ground_truth_or_the_majority_and_no_prediction():
    def note(choice, **more):
        return {"result": [{"from_name": "team", "type": "choices", "value": {"choices": [choice]}}], **more}

    tasks = [
        [note("billing"), note("delivery"), note("delivery")],
        [note("billing", ground_truth=True), note("delivery"), note("delivery")],
        [note("billing"), note("delivery")],
        [note("billing", was_cancelled=True)],
        [],
    ]
    rows = [
        {"data": {"headline": f"task {n}"}, "annotations": each, "predictions": [note("billing")]}
        for n, each in enumerate(tasks)
    ]
    name = saved(json.dumps(rows), "data.json")
    assert (labels(name), states(name)[0]) == ({"team": ["delivery", "billing", None, None, None]}, "task 0")


def test_a_dotted_path_names_a_nested_column_and_saved_labels_follow_it():
    name = saved([{"ticket": {"Body": "it is late", "tags": ["delivery"]}}, {"ticket": {"Body": "refund"}}])
    flags = {"text_column": "ticket.body", "label_column": "ticket.tags.0"}
    assert states(name, **flags) == ["it is late", "refund"]
    sheet, document = opened(name, **flags)
    Labelling(sheet).save(document.questions[0], [(1, 0, "picked")])
    assert labels(name, **flags) == {"team": ["delivery", "billing"]}
    with pytest.raises(InputError, match="give away the answer"):
        opened(name, text_column="ticket", label_column="ticket.tags")


@pytest.mark.parametrize(
    "line",
    [
        "it is late __label__delivery",
        "it is __label__delivery late",
        "__label__delivery\tit is late",
        "__label__delivery , it is late",
    ],
)
def test_a_fasttext_label_stands_anywhere_in_its_line(line):
    name = saved(f"not labelled, yet\n{line}\n", "data.train")
    assert (states(name), labels(name)) == (["not labelled, yet", "it is late"], {"team": [None, "delivery"]})


@pytest.mark.parametrize(
    "save",
    [
        bytes,
        gzip.compress,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
    ],
)
def test_an_mbox_has_a_row_for_each_mail(save):
    more = "From - Mon Jan  5 09:03:00 2026\nSubject: Hi\n\n>From now on\n\nFrom Monday the 5th at 9:00\n"
    name = saved(save(Path("two-mails.mbox").read_bytes() + more.encode()), "Inbox")
    first, _, third = states(name)
    assert (first["subject"], FIRST in first["body"]) == ("Order 1", True)
    assert third["body"] == "From now on\n\nFrom Monday the 5th at 9:00"


@pytest.mark.parametrize(
    "envelope", ["pat at example.com  Mon Jan  5 09:01:00 2026", "17@xxx Mon Jan 05 09:01:00 +0000 2026", ""]
)
def test_the_envelopes_of_mailing_lists_gmail_and_thunderbird(envelope):
    name = saved(f"From {envelope}\n{MAIL}\n" * 2, "Inbox")
    assert [state["subject"] for state in states(name)] == ["Café"] * 2


def test_a_folder_of_mails_is_read_as_each_eml_is_and_labelled_by_its_subfolders():
    for name in ("inbox/billing/a.eml", "inbox/delivery/b.EML", "inbox/delivery/._b.eml", "inbox/notes.txt"):
        saved(MAIL, name)
    saved("", "inbox/delivery/c.eml")
    first, second, empty = states("inbox")
    assert first == second == states("inbox/billing/a.eml")[0] == read_email(Path("inbox/billing/a.eml"))[0]
    assert isinstance(empty, BadRow)
    assert labels("inbox") == {"team": ["billing", "delivery", "bad"]}


@pytest.mark.parametrize("questions", ["--questions team.yaml", ""])
def test_class_numbers_are_refused_with_the_way_to_name_them(cli, scripted, questions):
    ran = cli(f"eval class-numbers.jsonl {questions}")
    assert (ran.code, "aliases: {" in ran.err) == (2, True)
    Path("q.yaml").write_text(
        f"version: 3\n{Path('team.yaml').read_text()}aliases: {{team: {{0: billing, 1: delivery}}}}"
    )
    assert labels("class-numbers.jsonl", "q.yaml") == {"team": TEAMS}


@pytest.mark.parametrize(
    ("name", "prose"),
    [
        ("description-vs-comment.csv", ["Description", "Comment"]),
        ("jira-hidden-column.csv", ["Summary", "Description"]),
    ],
)
def test_two_columns_of_prose_are_a_question_that_names_them_first(name, prose):
    with pytest.raises(TextColumnUnclear, match=f"{prose[0]!r}, {prose[1]!r}") as raised:
        opened(name)
    assert list(raised.value.choices)[:2] == prose


@pytest.mark.parametrize("stamp", ["Timestamp", "Zeitstempel"])
@pytest.mark.parametrize("zone", ["", " AM GMT+1"])
def test_a_google_form_needs_no_flag(stamp, zone):
    form = Path("google-form.csv").read_text().replace("Timestamp", stamp)
    for second in range(1, 7):
        form = form.replace(f":0{second},", f":0{second}{zone},")
    assert states(saved(form, "data.csv"))[0] == FIRST
    assert list(labels("data.csv", None).values()) == [["Yes", "No"] * 3]


def test_the_state_of_a_chat_log_is_its_messages():
    assert states("chat-with-tools.jsonl") == [
        json.loads(Path("chat-with-tools.jsonl").read_text())["messages"]
    ]


def test_a_tracker_export_of_2300_columns_is_read():
    name = saved(f"Summary,Issue Type{',Comment' * 2300}\n{FIRST},Bug{',' * 2300}\n", "data.csv")
    assert states(name) == [FIRST]


def test_parquet_times_need_neither_pandas_nor_a_time_zone_database():
    assert opened("ts.parquet")[0].rows[0].get("at") == "2023-11-14 22:13:20.123456+00:00"
    zoned = pyarrow.timestamp("ns", "Nowhere/Known")
    table = pyarrow.table({"text": ["a"], "log": pyarrow.array([[1]], pyarrow.list_(zoned))})
    pyarrow.parquet.write_table(table, "data.parquet")
    assert opened("data.parquet")[0].rows[0].get("log") == ["1970-01-01 00:00:00+00:00"]


def test_parquet_names_a_list_of_classes():
    classes = {"_type": "Sequence", "feature": {"_type": "ClassLabel", "names": ["billing", "delivery"]}}
    metadata = {"huggingface": json.dumps({"info": {"features": {"labels": classes}}})}
    table = pyarrow.table({"text": ["a", "b"], "labels": [[0, 1], [1]]}, metadata=metadata)
    pyarrow.parquet.write_table(table, "data.parquet")
    assert labels("data.parquet", None) == {"billing": ["true", "false"], "delivery": ["true", "true"]}


def test_a_strict_workbook_is_read():
    book, usual = openpyxl.Workbook(iso_dates=True), io.BytesIO()
    for row in (("text", "day"), (FIRST, datetime.date(2026, 3, 1))):
        book.active.append(row)
    book.save(usual)
    with zipfile.ZipFile(usual) as source, zipfile.ZipFile("data.xlsx", "w") as strict:
        for name in source.namelist():
            part = source.read(name)
            for area in (b"spreadsheetml", b"officeDocument"):
                part = part.replace(
                    b"schemas.openxmlformats.org/%s/2006" % area, b"purl.oclc.org/ooxml/" + area
                )
            strict.writestr(name, part)
    assert opened("data.xlsx")[0].rows[0].values == (FIRST, "2026-03-01")


def test_the_rows_under_a_merged_cell_have_its_value():
    assert [row.get("team") for row in opened("merged.xlsx")[0].rows] == ["billing"] * 3 + ["help"] * 3


@pytest.mark.parametrize("output", ["out.csv", "out.jsonl"])
def test_a_bad_row_is_exported_with_its_cells_and_stays_bad(cli, output):
    sheet, document = opened("too-many-cells.csv", text_column="body")
    Labelling(sheet).save(document.questions[0], [(0, 0, "picked")])
    assert "line 3: it has 4 cells" in cli(f"export too-many-cells.csv --output {output}", model=None).err
    good, bad = opened(output, text_column="body")[0].rows
    assert (good.problem, "4 cells" in bad.problem, bad.get("tier")) == ("", True, "I need help, now,free")


@pytest.mark.parametrize("output", ["out.csv", "out.jsonl"])
def test_a_line_end_in_a_cell_is_kept_and_changes_no_state(cli, scripted, output):
    name = saved('id,text\r\n1,"First line\r\nsecond line"\r\n', "data.csv")
    cli(f"predict --questions team.yaml --input {name} --output {output}")
    assert b"First line\r\nsecond" in Path(output).read_bytes().replace(rb"\r\n", b"\r\n")
    assert states(name) == ["First line\nsecond line"]


def test_a_rows_own_model_answers_unless_one_is_given(cli, scripted):
    saved(Path("row-model.jsonl").read_text().replace("multilingual", "starter"))
    answered = cli("predict --input data.jsonl", model=None).out.splitlines()
    assert {json.loads(line)["routing"]["model"] for line in answered} == {"starter"}
    ran = cli("eval row-model.jsonl")
    assert (ran.code, "in place of each row's own model" in ran.err) == (0, True)


@pytest.mark.parametrize("flags", ["--questions tags.yaml", ""])
@pytest.mark.parametrize("output", ["out.csv", "out.jsonl"])
@pytest.mark.parametrize(
    "name",
    ["multi-label.csv", "multi-label.jsonl", "fasttext.txt", "cats-one-hot.jsonl", "label-studio.json"],
)
def test_labelling_one_noul_keeps_the_rows_other_labels(cli, name, output, flags):
    sheet, document = opened(name, "tags.yaml")
    expected = labels(name, "tags.yaml")
    expected["billing"][0], expected["billing"][3] = "false", "true"
    Labelling(sheet).save(document.questions[0], [(0, 0, "picked"), (3, 1, "picked")])
    assert labels(name, "tags.yaml") == expected
    assert cli(f"export {name} --output {output} {flags}", model=None).code == 0
    assert labels(output, "tags.yaml") == expected


def test_an_export_invents_no_label_for_a_rows_other_nouls(cli):
    sheet, document = opened(column_of(["billing;delivery", "delivery", ""]), "tags.yaml")
    Labelling(sheet).save(document.questions[0], [(1, 1, "picked"), (2, 1, "picked")])
    cli("export data.csv --output out.csv", model=None)
    assert labels("out.csv", "tags.yaml") == {"billing": ["true"] * 3, "delivery": ["true", "true", None]}


@pytest.mark.parametrize("output", ["out.csv", "out.jsonl"])
@pytest.mark.parametrize("name", ["prodigy-reject.jsonl", "cats-one-hot.jsonl", "doccano-list.jsonl"])
def test_a_corrected_choice_is_exported_in_its_columns_form(cli, name, output):
    sheet, document = opened(name)
    expected = labels(name)
    expected["team"][0], expected["team"][3] = "delivery", "billing"
    Labelling(sheet).save(document.questions[0], [(0, 1, "picked"), (3, 0, "picked")])
    cli(f"export {name} --output {output} --questions team.yaml", model=None)
    assert labels(output) == expected
