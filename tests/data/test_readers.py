import datetime
import gzip
import io
import json
import sys
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from laya_runtime.errors import InputError
from laya_runtime.specification.data import Source
from laya_tui.data import read as reader
from laya_tui.data import textfile
from laya_tui.data.unclear import HeaderUnclear, SheetUnclear

ROWS = [("Café bill, twice; €5", "refund"), ('It says "no"\nand stops', "help"), ("Close it", "cancel")]
CSV = 'text,label\n"Café bill, twice; €5",refund\n"It says ""no""\nand stops",help\nClose it,cancel\n'
CRLF = CSV.replace("\n", "\r\n").replace("\r\nand", "\nand")  # Excel keeps a line feed inside a cell
OBJECTS = [{"text": text, "label": label} for text, label in ROWS]
JSONL = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in OBJECTS)


def delimited(delimiter, table=CSV):
    return table.replace('",', f'"{delimiter}').replace("t,", f"t{delimiter}")


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet(rows, metadata=None):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, metadata=metadata), file)
    return file.getvalue()


FORMS = {
    "excel": workbook(Tickets=[("text", "label"), *ROWS]),
    "excel with notes, a title and a margin": workbook(
        Notes=[("Exported in March",)],
        Tickets=[("March",), (), (None, "Text", "Label"), *((None, *row) for row in ROWS)],
    ),
    "parquet": parquet(OBJECTS),
    "clean": CSV.encode(),
    "gzip": gzip.compress(CSV.encode()),
    "bom": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "utf-16 without a mark": CSV.encode("utf-16-be"),
    "windows-1252": CSV.encode("cp1252"),
    "crlf": CRLF.encode(),
    "cr": CSV.replace("\n", "\r").encode(),
    "semicolons": delimited(";").encode(),
    "tabs": delimited("\t").encode(),
    "excel's unicode text": delimited("\t", CRLF).encode("utf-16"),
    "excel's sep line": f"sep=;\n{delimited(';')}".encode(),
    "title": f"Tickets for March\n\n{CSV}".encode(),
    "title in two cells": f"Tickets,\nExported,1 March\n{CSV}".encode(),
    "blank rows": ("\n" + CSV.replace("refund\n", "refund\n\n,\n  \n") + ",\n").encode(),
    "many blank rows first": ("\n" * 300 + CSV).encode(),
    "stray spaces": CSV.replace("text,label", " text , label ").replace('",refund', '" , refund ').encode(),
    "header case": CSV.replace("text,label", "TEXT,Label").encode(),
    "trailing delimiters": CSV.replace("label\n", "label,,\n").replace("cancel", "cancel,,").encode(),
    "no last line end": CSV.rstrip().encode(),
    "a json array": json.dumps(OBJECTS).encode(),
    "a json array, indented": json.dumps(OBJECTS, indent=2).encode("utf-16"),
    "a json array in an object": json.dumps({"count": 3, "data": OBJECTS}, indent=2).encode(),
    "indented objects in a row": "\n".join(json.dumps(each, indent=2) for each in OBJECTS).encode(),
    "json lines with comments": f"# Tickets\n{JSONL}# end\n".encode(),
    "a json array under a comment": f"// Tickets\n{json.dumps(OBJECTS, indent=2)}".encode(),
    "a table in a markdown fence": f"```csv\n{CSV}```\n\n".encode(),
    "json lines in a markdown fence": f"\n```\n{JSONL}```".encode("utf-16"),
    "a json array in a markdown fence": f"```json\r\n{json.dumps(OBJECTS)}\r\n```\r\n".encode(),
    "json lines": JSONL.encode(),
    "json lines, gzip and bom": gzip.compress(JSONL.encode("utf-8-sig")),
    "json lines, key case": JSONL.replace('"label": "help"', '"Label ": "help"').encode(),
    "json lines, blank and crlf": JSONL.replace("\n", "\r\n\r\n").encode("utf-16"),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def open_dataset(path, **settings):
    return reader.open_dataset(Source(path, **settings))


def read(path, **settings):
    """The text and label of each row, or the line of a bad one."""
    rows = open_dataset(path, **settings).read()
    return [row.line if row.problem else (row.get("text"), row.get("label")) for row in rows]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_rows(saved, form):
    assert read(saved(FORMS[form])) == ROWS


def test_rows_know_their_first_line(saved):
    dataset = open_dataset(saved(f"Title\n{CSV}".encode("cp1252")))
    assert [row.line for row in dataset.read()] == [3, 4, 6]
    assert dataset.description == "CSV, Windows-1252, header on line 2"


@pytest.mark.parametrize(
    "row",
    [b"one, two,x", b'"never closed,x', b'"half" quoted,x', b"text,label", b"caf\xe9,x"],
)
def test_a_bad_row_is_reported_with_its_line_and_takes_no_other_with_it(saved, row):
    content = "text,label\né é,a\n".encode() + row + b'\nb,b\n"c",c\n'
    assert read(saved(content)) == [("é é", "a"), 3, ("b", "b"), ("c", "c")]


@pytest.mark.parametrize(
    "row",
    ['{"text": ', "[1]", '{"text": "a", "text": "b"}', '{"text":' + "[" * 60 + "]" * 60 + "}", "[" * 100_000],
    ids=["cut", "array", "key twice", "deep", "very deep"],
)
def test_a_bad_json_line_is_reported(saved, row):
    assert read(saved(f"{JSONL}{row}\n{JSONL}")) == [*ROWS, 4, *ROWS]


def test_a_fence_inside_a_cell_is_part_of_its_text(saved):
    code = "It fails:\n```\nrun()\n```\nWhy?"
    assert read(saved(f'```csv\ntext,label\n"{code}",help\n```')) == [(code, "help")]


def test_tab_separated_text_may_hold_bare_quotes(saved):
    assert read(saved('text\tlabel\n"Great" they said\tx\n')) == [('"Great" they said', "x")]


@pytest.mark.parametrize("table", ["Message\nhi there\n", "Message;team\nhi there;help\n"])
def test_a_titled_table_is_a_table_under_any_name(saved, table):
    dataset = open_dataset(saved(f"Export\nDate: 1 March\n\n{table}", "export.txt"))
    assert [row.get("message") for row in dataset.read()] == ["hi there"]


def test_the_row_with_a_column_that_was_named_is_the_header(saved):
    dataset = open_dataset(saved("Tickets, March\nKommentar\nHallo\n", "data.csv"), text_column="kommentar")
    assert [row.cells for row in dataset.read()] == [{"Kommentar": "Hallo"}]


def test_one_column_keeps_its_commas(saved):
    records = open_dataset(saved('text\nhello, there\nyes, please\n"a, b"\n')).read()
    assert [row.get("text") for row in records] == ["hello, there", "yes, please", "a, b"]


@pytest.mark.parametrize("delimiter", ["\t", ","])
def test_two_stray_quotes_swallow_no_rows(saved, delimiter):
    content = 'text|label\n"Great he said|other\nrefund please|refund\nit is 15"|help\nmoney back|refund\n'
    first, *rest = read(saved(content.replace("|", delimiter)))
    assert first == (('"Great he said', "other") if delimiter == "\t" else 2)
    assert rest == [("refund please", "refund"), ('it is 15"', "help"), ("money back", "refund")]


def test_a_quoted_letter_with_a_comma_on_each_line_is_one_row(saved):
    letter = "Dear team,\nwell, it broke\nthanks"
    assert read(saved(f'text,label\n"{letter}",help\n')) == [(letter, "help")]


@pytest.mark.parametrize(
    "lines",
    [
        ["Refund the charge", "It crashes, can you help", "review", "text", "Nice day"],
        ["Hi, refund me", "Hello, it crashes", "Hey, thanks"],
        ['"Great, he said', "I paid 1,000", 'it is 15"'],
        ["[ERROR] disk full | node 3", "[INFO] started | node 4"],
        ["{name} wants a refund"],
    ],
)
def test_plain_text_is_one_state_a_line(saved, lines):
    assert [text for text, _ in read(saved("\n\n".join(lines), "states.txt"))] == lines


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("data.csv", "please give my money back,refund\nit crashes,help\n"),
        ("data.csv", "7,money back,refund\n8,crash,help\n"),
        ("data.csv", "lovely,review\nbroken,complaint\nfine,review\n"),
        ("data.csv", "Refund the charge\nIt crashes, so help\nreview\nNice day\n"),
        ("data.txt", "ham\tsee you at six\nspam\twin a prize\nham\tok\n"),
    ],
)
def test_a_header_that_may_be_data_is_a_question(saved, name, content):
    source = Source(saved(content, name))
    with pytest.raises(HeaderUnclear, match="--no-header") as raised:
        reader.open_dataset(source)
    dataset = reader.open_dataset(source.with_choice(raised.value, "No, every row is data"))
    delimiter = "\t" if "\t" in content else ","
    assert [delimiter.join(row.values) for row in dataset.read()] == content.splitlines()
    assert dataset.column("1") == "column 1"


@pytest.mark.parametrize(
    "header", ["message,spam", "text,2024", "v1,v2", "id,message,What did you think of us?"]
)
def test_a_header_that_only_looks_odd_is_a_header(saved, header):
    dataset = open_dataset(saved(f"{header}\nwin a prize,spam\nsee you,ham\n", "data.csv"))
    assert (",".join(dataset.columns), len(list(dataset.read()))) == (header, 2)


def test_json_texts_and_conversations_are_states(saved):
    talk = [{"role": "user", "content": "Refund me"}]
    assert read(saved(json.dumps(["a", "b"]), "data.json")) == [("a", None), ("b", None)]
    assert read(saved(json.dumps([talk, talk]), "data.json")) == [(talk, None)] * 2


def test_several_sheets_with_tables_are_a_question(saved):
    path = saved(workbook(March=[("text", "label"), ROWS[0]], April=[("text", "label"), ROWS[1]], Blank=[]))
    with pytest.raises(SheetUnclear, match="--sheet: 'March', 'April'") as raised:
        open_dataset(path)
    assert list(raised.value.choices) == ["March", "April"]
    assert read(path, sheet="april") == read(path, sheet="2") == [ROWS[1]]
    with pytest.raises(SheetUnclear, match="no sheet called 'May'"):
        open_dataset(path, sheet="May")


def test_a_sheet_gives_the_cells_that_its_csv_would(saved):
    cells = ("a_x000D_\nb", 3.0, 0.1 + 0.2, True, datetime.datetime(2024, 3, 1), None)
    (row,) = open_dataset(saved(workbook(S=[("text", *"abcde"), (), cells]))).read()
    assert (row.line, row.values) == (3, ("a\nb", "3", "0.3", "TRUE", "2024-03-01", ""))


def test_parquet_gives_json_values_and_the_names_of_classes(saved):
    features = {"label": {"_type": "ClassLabel", "names": ["help", "refund"]}}
    rows = [
        {"day": datetime.date(2024, 3, 1), "score": float("nan"), "label": 1},
        {"day": None, "score": 0.5, "label": -1},
    ]
    dataset = open_dataset(
        saved(parquet(rows, {"huggingface": json.dumps({"info": {"features": features}})}))
    )
    assert [row.values for row in dataset.read()] == [("2024-03-01", None, "refund"), (None, 0.5, None)]


def test_parquet_without_its_reader_names_the_extra(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match=r"pip install \"\.\[parquet\]\""):
        open_dataset(saved(FORMS["parquet"]))


def test_a_repeated_column_name_is_ambiguous(saved):
    dataset = open_dataset(saved("text,label,label\na,b,c\n"))
    with pytest.raises(InputError, match="2 columns called 'label'"):
        dataset.column("label")
    assert next(dataset.read()).get(dataset.column("label (column 3)")) == "c"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b",,\n", "no header"),
        (gzip.compress(CSV.encode())[:-12], "incomplete gzip"),
        (b"PK\x03\x04", "not an .xlsx"),
        (b'[{"text": "a"},', "line 1: it is not valid JSON"),
        (b'[{"text": "a"},\n]', "trailing comma"),
        (b'{"text": "a", }', "trailing comma"),
        (b'{"oops', "line 1: it is not valid JSON"),
        (CSV.encode("utf-16")[:-1], "damaged text"),
        (b"text\n" + b"a" * 1_000_001, "line 2 is over the limit of 1,000,000"),
        (",".join(map(str, range(10_001))).encode(), "10,001 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_names_the_cause(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        read(saved(content, "data.csv"), header=True)


def test_missing_files_and_folders_are_refused(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        open_dataset(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="folder"):
        open_dataset(tmp_path)


def padded_workbook():
    file = io.BytesIO(FORMS["excel"])
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 3_000_000)
    return file.getvalue()


LARGE = {
    "plain": lambda: b"text\n" * 500_000,
    "gzip": lambda: gzip.compress(b"text\n" * 500_000),
    "a large part of a workbook": padded_workbook,
    "cells that share a text": lambda: workbook(S=[("text",), *[("a" * 30_000,)] * 100]),
    "parquet": lambda: parquet([{"text": "a" * 30_000}] * 100),
}


@pytest.mark.parametrize("form", LARGE)
def test_the_size_limit_holds_on_disk_and_expanded(saved, monkeypatch, form):
    monkeypatch.setattr(textfile, "MAX_BYTES", 2_000_000)
    with pytest.raises(InputError, match="more than 2 MB"):
        open_dataset(saved(LARGE[form]()))


def test_quotes_that_never_balance_are_not_read_again_and_again(saved):
    rows = list(open_dataset(saved("text,label\n" + 'a","b\n' * 5000)).read())
    assert all(row.problem for row in rows)
    assert "up to 5001" in rows[-1].problem
    assert len(rows) == 2


JUNK = st.binary(max_size=4) | st.sampled_from([b'"', b",", b"\n", b"\0", b"\t", b"{", b"\xff\xfe", b"\r"])


@pytest.mark.filterwarnings("ignore::UnicodeWarning")
@settings(max_examples=300)
@given(
    st.sampled_from(list(FORMS.values())), st.lists(st.tuples(st.integers(0, 200), st.integers(0, 40), JUNK))
)
@example(b"\xef\xbb\xbf", [])
def test_the_reader_raises_only_our_error(tmp_path_factory, content, edits):
    for at, length, junk in edits:
        content = content[:at] + junk + content[at + length :]
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content)
    try:
        lines = [row.line for row in open_dataset(path).read()]
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert lines == sorted(set(lines))
