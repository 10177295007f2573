"""Data sets as people have them, from the file to a command's output."""

import csv
import json

import pytest

from tests.scripted import QUESTIONS

pytestmark = pytest.mark.usefixtures("scripted")

EVAL = "eval data.csv --questions q.yaml --json"
PREDICT = "predict --questions q.yaml --input data.csv"
TEAM = {"type": "choice", "instructions": "Which team?", "criteria": ["billing", "help"]}
ANGRY = {"type": "noul", "instructions": "Is the writer angry?"}
STARS = {"type": "score", "instructions": "Stars", "criteria": [1, 2, 3]}
FIELDS = {"version": 1, "state": {"subject": "Hi", "body": "Help", "seats": 3}, "questions": {"team": TEAM}}
TICKETS = "id,Subject,body,seats,team\n1,pick 1 by 9,it is broken again,12,help\n"


def save_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def scores(ran):
    assert ran.code == 0, ran.err
    return {id: (each["rows"], each["accuracy"]) for id, each in json.loads(ran.out)["questions"].items()}


def inputs(ran):
    assert ran.code == 0, ran.err
    return [json.loads(line)["input"] for line in ran.out.splitlines()]


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_each_row_is_asked_its_own_questions(cli, folder):
    other_teams = TEAM | {"criteria": ["legal", "sales", "press"]}
    rows = [
        {"state": "pick 1 by 9", "questions": {"angry": ANGRY}, "expected": {"angry": True}},
        {
            "state": "pick 0 by 9",
            "questions": {"angry": ANGRY, "team": TEAM},
            "expected": {"team": "billing"},
        },
        {"state": {"a": "pick 2 by 9"}, "questions": {"team": other_teams}, "expected": {"team": "press"}},
        {"state": "pick 0 by 9", "questions": {"stars": STARS}, "expected": {"stars": 0}},
        {
            "state": "pick 1 by 9",
            "questions": {"angry": ANGRY | {"instructions": "Guess blindly"}},
            "expected": {"angry": False},
        },
        {"state": "pick 0 by 9", "questions": {"angry": {"type": "bool"}}, "expected": {"angry": False}},
    ]
    save_lines(folder / "rows.jsonl", rows)
    ran = cli("eval rows.jsonl --json")
    assert scores(ran) == {"angry": (2, 1), "team": (1, 1), "team#2": (1, 1), "stars": (1, 1)}
    assert [row["line"] for row in json.loads(ran.out)["bad_rows"]] == [6]
    assert "5 of 5 right" in cli("eval rows.jsonl").out
    answered = [json.loads(line) for line in cli("predict --input rows.jsonl").out.splitlines()]
    assert [list(each.get("answers", ())) for each in answered[:3]] == [
        ["angry"],
        ["angry", "team"],
        ["team"],
    ]


@pytest.mark.parametrize("state", ["pick1by9", {"a": "pick1by9"}])
def test_a_state_of_one_word_is_still_the_state(cli, folder, state):
    row = {
        "state": state,
        "questions": {"angry": ANGRY},
        "expected": {"angry": True},
        "note": "a long remark",
    }
    save_lines(folder / "rows.jsonl", [row] * 3)
    assert scores(cli("eval rows.jsonl --json")) == {"angry": (3, 1)}


def test_json_inside_strings_with_labels_under_gold(cli, folder):
    gold = {"team": {"label": "help", "probabilities": {"billing": 0.1, "help": 0.9}}}
    row = {"state": {"ticket": "pick 1 by 9"}, "questions": {"team": TEAM}, "gold": gold}
    save_lines(folder / "rows.jsonl", [{"id": 0} | {key: json.dumps(value) for key, value in row.items()}])
    assert scores(cli("eval rows.jsonl --json")) == {"team": (1, 1)}


@pytest.mark.parametrize("column", ["labels", "label"])
def test_nested_labels_are_read_but_never_made_into_a_question(cli, folder, column):
    (folder / "q.yaml").write_text(json.dumps({"team": TEAM, "angry": ANGRY}))
    labels = [{"team": "help", "angry": True}, {"team": {"probabilities": {"billing": 0.2, "help": 0.8}}}]
    save_lines(folder / "data.csv", [{"text": "pick 1 by 9", column: each} for each in labels])
    assert scores(cli(EVAL)) == {"team": (2, 1), "angry": (1, 1)}
    ran = cli("eval data.csv")
    assert (ran.code, "holds objects" in ran.err) == (2, True)


@pytest.mark.parametrize(
    "states", [("open", "closed", "open"), ("Ohio", "New York", "Utah"), ("waiting for a reply",) * 3]
)
def test_a_column_of_a_few_words_is_not_the_text(cli, folder, states):
    rows = (f"{n},Title,{state},pick 1 by 9,help\n" for n, state in enumerate(states))
    (folder / "data.csv").write_text("number,title,state,body,label\n" + "".join(rows))
    assert scores(cli(EVAL)) == {"team": (3, 1)}


@pytest.mark.parametrize(
    ("data", "flag"),
    [
        ("message,comment,label\nsend it back now,an agent wrote this,help\n", "--text-column"),
        ("state,details,owner,label\nopen,it is broken again,Sam will call back,help\n", "--text-column"),
        ("text,category,intent\nit is broken,help,sales\n", "--label-column"),
        ("where is my parcel now,help\nit is broken again,help\n", "--no-header"),
    ],
)
def test_a_guess_that_is_not_plain_names_its_flag(cli, folder, data, flag):
    (folder / "data.csv").write_text(data)
    ran = cli(EVAL)
    assert (ran.code, flag in ran.err) == (2, True)


@pytest.mark.parametrize(("rows", "cause"), [("", "has no row"), ("1,2024,,help\n", "'message' is empty")])
def test_a_file_with_no_texts_says_so(cli, folder, rows, cause):
    (folder / "data.csv").write_text(f"id,year,message,label\n{rows}")
    assert cause in cli(EVAL).err


def test_the_label_column_is_the_one_that_holds_options(cli, folder):
    (folder / "data.csv").write_text("text,category,intent\npick 1 by 9,hardware,help\n")
    assert scores(cli(EVAL)) == {"team": (1, 1)}


def test_a_label_column_can_be_given_for_each_question(cli, folder):
    (folder / "q.yaml").write_text(json.dumps({"team": TEAM, "angry": ANGRY}))
    (folder / "data.csv").write_text("text,queue,flag\npick 1 by 9,help,yes\n")
    assert scores(cli(f"{EVAL} --label-column team=queue,angry=flag")) == {"team": (1, 1), "angry": (1, 1)}


@pytest.mark.parametrize(
    ("encoding", "name", "text"),
    [
        ("gbk", "GB18030", "请退款，我被重复扣费了"),
        ("cp1251", "Windows-1251", "Верните деньги"),
        ("shift_jis", "Shift JIS", "二重に請求されたので返金してください"),
    ],
)
def test_other_encodings_are_read_and_named(cli, folder, encoding, name, text):
    content = f"id,created_at,email,text\n100,2024-03-01 10:22:11,user0@example.com,{text}\n"
    (folder / "data.csv").write_bytes(content.encode(encoding))
    ran = cli(PREDICT)
    assert (inputs(ran)[0]["text"], name in ran.err) == (text, True)


@pytest.mark.parametrize(
    "texts",
    [
        ["Lūdzu, atmaksājiet naudu", "Mans sūtījums vēl nav pienācis", "Nevaru pieslēgties savam kontam"],
        ["Prašau grąžinti pinigus", "Mano užsakymas dar neatvyko", "Negaliu prisijungti, ačiū už pagalbą"],
    ],
)
def test_a_baltic_table_is_read_and_one_of_its_lines_is_shown(cli, folder, texts):
    (folder / "data.csv").write_bytes("\r\n".join(["id;text", *(f"7;{t}" for t in texts)]).encode("cp1257"))
    with pytest.warns(UnicodeWarning, match=f"Line 2 has '7;{texts[0]}'"):
        assert [row["text"] for row in inputs(cli(PREDICT))] == texts


@pytest.mark.parametrize("command", ["predict --questions q.yaml --model starter", "route --json"])
def test_a_state_file_in_another_encoding(cli, folder, command):
    def run(content, flags=""):
        (folder / "state.txt").write_bytes(content)
        return cli(f"{command} --state-file state.txt {flags}", model=None)

    text = "请退款，我被重复扣费了"
    with pytest.warns(UnicodeWarning, match="read as GB18030"):
        assert run(text.encode("gbk")).out == run(text.encode()).out
    assert run("Привет".encode("cp866"), "--encoding cp866").out == run("Привет".encode()).out
    ran = run("Grüße, it".encode() + b"\x92s late")
    assert (ran.code, "--encoding" in ran.err) == (2, True)


@pytest.mark.parametrize(("start", "is_text"), [("", False), ("// exported\n", True), ("```json\n", True)])
def test_a_json_state_that_is_read_as_text_says_so(cli, folder, start, is_text):
    (folder / "state.json").write_text(start + '{"body": "Refund me"}')
    assert ("read as plain text" in cli("route --state-file state.json", model=None).err) == is_text


def test_the_encoding_flag_reaches_data_and_workbench_files(cli, folder):
    (folder / "q.yaml").write_text(QUESTIONS.replace("billing", "счёт"), encoding="utf-8")
    (folder / "data.csv").write_bytes("text,label\nверните,счёт\n".encode("cp866"))
    assert scores(cli(f"{EVAL} --encoding cp866")) == {"team": (1, 1)}
    (folder / "q.yaml").write_bytes(
        QUESTIONS.replace("team:", "отдел:").replace("choice", "x").encode("cp866")
    )
    assert "отдел" in cli("lint q.yaml --encoding cp866").out


def test_quotes_in_a_tsv_swallow_no_rows(cli, folder):
    rows = '"Great product, he said\tsales\nrefund please\tbilling\nit is 15"\thelp\nmoney back\tbilling\n'
    (folder / "data.tsv").write_text(f"text\tlabel\n{rows}")
    assert scores(cli("eval data.tsv --questions q.yaml --json"))["team"][0] == 4


@pytest.mark.parametrize("third", ["review", "I want my money back"])
def test_a_text_file_has_one_state_a_line(cli, folder, third):
    lines = ["Please refund the charge", "The app crashes, can you help", third, "What a nice day"]
    (folder / "lines.txt").write_text("\n".join(lines))
    assert inputs(cli("predict --questions q.yaml --input lines.txt")) == [{"text": line} for line in lines]


def test_a_table_with_no_header(cli, folder):
    (folder / "data.csv").write_text("help,pick 1 by 9\nsales,pick 2 by 9\n")
    assert scores(cli(f"{EVAL} --no-header")) == {"team": (2, 1)}
    assert scores(cli(f"{EVAL} --no-header --text-column 2 --label-column 1")) == {"team": (2, 1)}


def test_labelled_output_keeps_a_key_that_comes_late(cli, folder):
    save_lines(folder / "data.csv", [*[{"text": "hi"}] * 250, {"text": "hi", "note": "late"}])
    cli(f"{PREDICT} --output out.csv")
    assert table(folder / "out.csv")[-1].get("note") == "late"


def test_a_bad_row_keeps_its_cells(cli, folder):
    (folder / "data.csv").write_text('id,text\n1,refund me\n2,hello, there\n3,"never closed\n')
    cli(f"{PREDICT} --output out.csv")
    rows = [(row["id"], row["text"], bool(row["laya.error"])) for row in table(folder / "out.csv")]
    assert rows == [("1", "refund me", False), ("2", "hello, there", True), ("3", '"never closed', True)]


def test_a_limit_warns_and_a_sample_is_fair_and_repeats(cli, folder):
    (folder / "data.csv").write_text("text,label\n" + "pick 1 by 9,help\n" * 50 + "pick 1 by 9,sales\n" * 50)
    limited, sampled = cli(f"{EVAL} --limit 20"), cli(f"{EVAL} --sample 20")
    assert (scores(limited), "--sample 20" in limited.err) == ({"team": (20, 1)}, True)
    assert 0.25 <= scores(sampled)["team"][1] <= 0.75
    assert "100 rows: 20 used, 80 not sampled." in sampled.err
    assert sampled.out == cli(f"{EVAL} --sample 20").out
    assert "--sample" not in cli(f"{EVAL} --limit 100").err


def test_used_unlabelled_and_bad_rows_add_up_to_the_file(cli, folder):
    (folder / "q.yaml").write_text(json.dumps({"team": TEAM, "angry": ANGRY}))
    rows = "a,,\n" * 468 + "a,help,no\n" * 29 + "a,help,maybe\n" + ",help,no\n" + "a,legal,\n"
    (folder / "data.csv").write_text(f"text,team,angry\n{rows}")
    ran = cli(EVAL)
    assert "500 rows: 30 used, 468 unlabelled, 2 bad." in ran.err
    report = json.loads(ran.out)
    assert (report["total_rows"], report["rows"], report["unlabelled"]) == (500, 30, 468)
    assert [[row["line"] for row in report[key]] for key in ("bad_rows", "bad_labels")] == [[500, 501], [499]]


@pytest.mark.parametrize(("name", "column"), [("out.csv", "stars.answer"), ("out.jsonl", "answers")])
def test_our_own_output_on_a_numbered_scale_scores_in_full(cli, folder, name, column):
    (folder / "q.yaml").write_text(json.dumps({"stars": STARS}))
    (folder / "data.csv").write_text("text\npick 0 by 9\npick 1 by 9\npick 2 by 9\n")
    cli(f"{PREDICT} --output {name}")
    assert scores(cli(f"eval {name} --questions q.yaml --label-column {column} --json")) == {"stars": (3, 1)}


def test_a_numbered_scale_in_data_and_in_cases_of_each_version(cli, folder):
    for version, label in ((1, 1), (2, 2)):
        cases = [{"state": "pick 1 by 9", "expect": {"stars": label}}]
        (folder / "q.yaml").write_text(
            json.dumps({"version": version, "questions": {"stars": STARS}, "cases": cases})
        )
        assert scores(cli("eval q.yaml --json")) == {"stars": (1, 1)}
    (folder / "data.csv").write_text("text,stars\npick 0 by 9,0\npick 1 by 9,1\n")
    ran = cli(EVAL)
    assert (ran.code, "seems to count from 0" in ran.err) == (2, True)


@pytest.mark.parametrize("name", ["data.json", "data.xlsx", "data.parquet"])
def test_json_arrays_workbooks_and_parquet_are_read(cli, folder, name):
    import openpyxl
    import pyarrow.parquet

    rows = [{"text": "pick 0 by 9", "label": "billing"}, {"text": "pick 1 by 9", "label": "help"}]
    (folder / "data.json").write_text(json.dumps(rows))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "data.parquet")
    book = openpyxl.Workbook()
    for cells in [rows[0], *(row.values() for row in rows)]:
        book.active.append(list(cells))
    book.save(folder / "data.xlsx")
    assert scores(cli(f"eval {name} --json")) == {"label": (2, 1)}


def test_the_state_takes_the_shape_of_the_workbench_files_own(cli, folder):
    (folder / "q.yaml").write_text(json.dumps(FIELDS))
    (folder / "data.csv").write_text(TICKETS)
    ran = cli(EVAL)
    assert (scores(ran), "state {subject, body, seats}" in ran.err) == ({"team": (1, 1)}, True)
    assert scores(cli(f"{EVAL} --text-column body")) == {"team": (1, 0)}
    assert scores(cli(f"{EVAL} --state-columns body,seats")) == {"team": (1, 0)}
    assert "not both" in cli(f"{EVAL} --state-columns body --text-column body").err
    assert "give away the answer" in cli(f"{EVAL} --state-columns team --label-column team").err


def test_a_row_gets_the_answer_of_the_state_that_it_makes(cli, folder):
    (folder / "q.yaml").write_text(json.dumps(FIELDS))
    (folder / "data.csv").write_text(TICKETS)
    (folder / "state.json").write_text('{"message": "pick 1 by 9", "seats": 12}')
    alone = json.loads(cli("predict --questions q.yaml --state-file state.json").out)
    row = json.loads(cli(f"{PREDICT} --state-columns message=subject,seats").out)
    assert (row["answers"], row["usage"]) == (alone["answers"], alone["usage"])


def test_a_workbench_file_remembers_its_data_set_from_any_folder(cli, folder):
    data = {"path": "../data.csv", "header": False, "state_columns": ["message=2"], "label_column": 3}
    (folder / "work").mkdir()
    (folder / "work/w.yaml").write_text(json.dumps({"version": 2, "data": data, "questions": {"team": TEAM}}))
    (folder / "data.csv").write_text("pick 0 by 9,pick 1 by 9,help\n")
    assert scores(cli("eval work/w.yaml --json")) == {"team": (1, 1)}
    assert scores(cli("eval data.csv --questions work/w.yaml --json")) == {"team": (1, 1)}
    assert scores(cli("eval data.csv --questions work/w.yaml --json --text-column 1")) == {"team": (1, 0)}
    (folder / "other.csv").write_text("text,team\npick 1 by 9,help\n")
    assert scores(cli("eval other.csv --questions work/w.yaml --json")) == {"team": (1, 1)}
