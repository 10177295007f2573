import pytest

from laya_runtime.text_files import ENCODINGS, EncodingUnclear, decode, read_text

WESTERN = [
    "I don’t want it",
    "Why hasn’t my card arrived?",
    "€5",
    "José",
    "Perché così?",
    "it’s “bad” – ok",
    "Grüße",
    "J’ai été débité deux fois",
]
OTHERS = {
    "gbk": "请退款，我被重复扣费了",
    "big5": "請退款，我被重複扣費了",
    "shift_jis": "二重に請求されたので返金してください",
    "euc-jp": "二重に請求されたので返金してください",
    "euc-kr": "요금이 두 번 청구되었으니 환불해 주세요",
    "cp1251": "Верните деньги, с меня списали дважды",
    "koi8-r": "Верните деньги, с меня списали дважды",
    "cp1250": "Proszę o zwrot pieniędzy, opłata została pobrana dwa razy",
    "cp1254": "İki kez ücret alındı, lütfen paramı iade edin, teşekkürler",
    "cp1253": "Παρακαλώ επιστρέψτε μου τα χρήματα",
    "cp1257": "Lūdzu, atmaksājiet naudu, man divreiz iekasēja maksu",
    "mac-roman": "J’ai été débité deux fois, je suis très déçu",
    "utf-16-le": "Refund the café bill",
    "utf-32": "Refund the café bill",
}


@pytest.mark.parametrize(("encoding", "text"), [*OTHERS.items(), *(("cp1252", text) for text in WESTERN)])
def test_another_encoding_is_recognised_and_named(encoding, text):
    with pytest.warns(UnicodeWarning, match=r"state\.txt was read as .*--encoding"):
        assert decode(text.encode(encoding), "state.txt") == text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_guess_is_shown_with_a_line_as_it_was_read(encoding):
    text = "Hello\r\n" + "so " * 500 + "die Rückerstattung für März\tfehlt " + "so " * 500
    with pytest.warns(UnicodeWarning, match=r"Line 2 has '.* die Rückerstattung für März\\tfehlt") as caught:
        decode(text.encode(encoding), "state.txt")
    assert len(str(caught[0].message)) < 200


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", ["", "x" * 150 + "é", '<meta charset="koi8-r">é', "\x1b[31m+AGE-", "\ufffd"])
def test_utf8_is_never_taken_for_anything_else(text):
    assert decode(text.encode(), "state.txt") == decode(text.encode("utf-8-sig"), "state.txt") == text


def test_utf8_with_a_stray_byte_is_refused_with_its_line():
    with pytest.raises(EncodingUnclear, match=r"line 2 has bytes that are not UTF-8.*--encoding") as raised:
        decode("Grüße\nit".encode() + b"\x92s late", "state.txt")
    assert raised.value.choices == ENCODINGS


@pytest.mark.parametrize("encoding", ["klingon", "base64", ""])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises(EncodingUnclear, match="no encoding called"):
        decode(b"hello", "state.txt", encoding)


@pytest.mark.filterwarnings("error")
def test_a_named_encoding_is_obeyed_but_spares_a_utf8_file_beside_the_data(tmp_path):
    path = tmp_path / "file"
    path.write_bytes("Привет".encode("cp866"))
    assert read_text(path, "cp866") == read_text(path, "cp866", unless_utf8=True) == "Привет"
    path.write_bytes("é".encode())
    assert (read_text(path, "cp1252"), read_text(path, "cp1252", unless_utf8=True)) == ("Ã©", "é")
