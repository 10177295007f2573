"""Emails as mail programs save them."""

import base64
import subprocess
import sys

import pytest

from laya_runtime.errors import InputError
from laya_tui.document.eml import read_email

REQUEST = "Please refund order 77."


def part(kind, body, *headers):
    body = body if isinstance(body, bytes) else body.encode()
    return "\n".join([f"Content-Type: {kind}", *headers, "", ""]).encode() + body


def multipart(kind, *parts):
    body = b"".join(f"--{kind}\n".encode() + each + b"\n" for each in parts) + f"--{kind}--\n".encode()
    return part(f"multipart/{kind}; boundary={kind}", body)


def plain(text):
    return part("text/plain", text)


def html(text):
    return part("text/html", text)


@pytest.fixture
def read(tmp_path):
    def read(content, headers=b"From: Pat <pat@example.com>\nSubject: Re: Order\n", encoding=None):
        (path := tmp_path / "a.eml").write_bytes(headers + content)
        state, removed = read_email(path, encoding)
        return state, [(piece.reason, piece.text) for piece in removed]

    return read


@pytest.mark.parametrize(
    "content",
    [
        multipart("mixed", f"\n{REQUEST}".encode()),
        multipart("alternative", plain(""), html(f"<p>{REQUEST}</p>")),
        multipart("alternative", plain(REQUEST), html("")),
        multipart("mixed", multipart("alternative", plain(REQUEST), multipart("related", html(REQUEST)))),
        part("multipart/mixed; boundary=absent", REQUEST),
        part("text/plain", REQUEST, "Content-Disposition: inline; filename=note.txt"),
        part("text/plain; charset=unknown-8bit", REQUEST),
        part("text/plain; charset=base64", REQUEST),
        part("text/plain; format=flowed", "Please refund \r\norder 77."),
        part("text/plain; Format=Flowed; DelSp=Yes", "Please ref \nund  \norder 77."),
        html("<title>Hi</title><style>p {}</style><p>Please re<b>fund</b>\n  order&nbsp;77.</p>"),
        html(f"<html><body></body></html>{REQUEST}"),
        pytest.param(html("<div>" * 3000 + REQUEST), id="deep"),
    ],
)
def test_the_text_is_found(read, content):
    state = {"subject": "Re: Order", "body": REQUEST, "from": "Pat <pat@example.com>"}
    assert read(content) == (state, [])


def test_every_text_part_is_read_and_every_attachment_is_named(read):
    photo = part("image/png", "AAAA", "Content-Disposition: inline; filename==?utf-8?q?f=C3=AAl=C3=A9.png?=")
    log = part("text/plain", "lines", "Content-Disposition: attachment; filename=log.txt")
    state, removed = read(multipart("mixed", plain("Here is a photo."), photo, plain(REQUEST), log))
    assert state["body"] == f"Here is a photo.\n\n{REQUEST}"
    assert removed == [("attachment", "fêlé.png"), ("attachment", "log.txt")]


ATTACHED = f"From: kim@example.com\nSubject: Locked\n\n{REQUEST}".encode()
BASE64 = "Content-Transfer-Encoding: base64"


@pytest.mark.parametrize(
    "attached",
    [
        part("message/rfc822", ATTACHED, "Content-Disposition: attachment; filename=a.eml"),
        part("message/rfc822", base64.encodebytes(ATTACHED), BASE64),
        part("application/octet-stream; name=a.eml", base64.encodebytes(ATTACHED), BASE64),
    ],
)
def test_an_attached_email_is_read_even_below_a_quoted_reply(read, attached):
    note = plain("Here it is.\n-----Original Message-----\nSend it over")
    assert read(multipart("mixed", note, attached))[0]["body"] == (
        "Here it is.\n\n---------- Forwarded message ----------\n"
        f"From: kim@example.com\nSubject: Locked\n\n{REQUEST}"
    )


def test_the_version_that_a_mail_client_shows_wins_over_a_stub(read):
    stub = "Your mail program cannot show this message, so open it in a browser."
    state, removed = read(multipart("alternative", plain(stub), html(REQUEST)))
    assert (state["body"], removed) == (REQUEST, [("other version", stub)])


def test_html_blocks_and_cells_stay_separate_words(read):
    body = (
        "<table><tr><td>Reason<td>refund</table><h1>Help</h1><center>Now</center>see<img alt=photo><pre>a\nb"
    )
    assert read(html(body))[0]["body"] == "Reason\nrefund\nHelp\nNow\nsee photo\na\nb"


def test_html_quotes_and_hidden_text_are_listed_and_an_answer_below_stays(read):
    attribution = "On 2 Mar at 09:00, Support wrote:"
    state, removed = read(
        html(
            f'<p style="display: none">Preview</p>Good morning<div>{attribution}</div>'
            f'<blockquote type="cite">All well?<br>Tell us</blockquote><blockquote>{REQUEST}</blockquote>'
        )
    )
    assert state["body"] == f"Good morning\n{REQUEST}"
    assert removed == [("quoted reply", f"{attribution}\n> All well?\n> Tell us"), ("hidden text", "Preview")]


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("windows-874", "cp874", "ขอคืนเงิน"),
        ("gb2312", "gb18030", "请退款，謝謝。朱镕基 €"),
        ("ks_c_5601-1987", "cp949", "환불 똠"),
        ("Shift_JIS", "cp932", "①返金"),
        ("ISO-2022-JP", "iso2022_jp", "返金"),
        ("iso-8859-8-i", "iso8859-8", "החזר"),
        ("iso-8859-1", "cp1252", "It’s €5"),
        ("utf-7", "utf-7", "Grüße aus Köln"),
        ("us-ascii", "utf-8", "Grüße aus Köln"),
    ],
)
def test_charset_labels_are_read_as_browsers_read_them(read, label, codec, text):
    encoded = base64.b64encode(text.encode(codec)).decode()
    word = f"=?{label}?B?{encoded}?="
    headers = f"Subject: {word}\nFrom: {word} <a@example.com>\n".encode()
    state, _ = read(part(f"text/plain; charset={label}", encoded, BASE64), headers)
    assert state == {"subject": text, "body": text, "from": f"{text} <a@example.com>"}


def test_a_missing_or_false_label_does_not_garble(read):
    text = "Die Rückerstattung für März fehlt"
    for kind in ("text/plain", "text/plain; charset=utf-8"):
        with pytest.warns(UnicodeWarning, match="--encoding"):
            assert read(part(kind, text.encode("cp1252")))[0]["body"] == text
    with pytest.warns(UnicodeWarning, match="KOI8-R"):
        assert read(html("<meta charset=koi8-r>Верните".encode("koi8-r")))[0]["body"] == "Верните"


def test_a_stray_byte_costs_a_mail_one_character(read):
    assert read(plain("Grüße aus Köln ".encode() + b"\xc3"))[0]["body"] == "Grüße aus Köln \ufffd"


def test_a_chosen_encoding_is_for_the_parts_with_no_label(read):
    parts = part("text/plain; charset=utf-8", "Grüße"), plain("Çok güzel, teşekkür".encode("cp857"))
    assert read(multipart("mixed", *parts), encoding="cp857")[0]["body"] == "Grüße\n\nÇok güzel, teşekkür"


@pytest.mark.parametrize("codec", ["utf-8", "cp1251"])
def test_raw_bytes_in_a_header(read, codec):
    state, _ = read(part("text/plain; charset=windows-1251", "x"), "Subject: Возврат\n".encode(codec))
    assert state["subject"] == "Возврат"


@pytest.mark.parametrize("sender", ["Doe, Pat <pat@example.com>", "Pat [Sales] <pat@example.com>", "pat@"])
def test_a_faulty_from_header_keeps_its_words(read, sender):
    assert read(plain(REQUEST), f"From: {sender}\n".encode())[0]["from"] == sender


@pytest.mark.filterwarnings("ignore:.*read as UTF-16")
@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again(read, codec):
    state, _ = read(f"\r\nSubject: Cafe\u0301\r\n\r\n{REQUEST}".encode(codec), b"")
    assert state == {"subject": "Café", "body": REQUEST}


def test_a_file_with_no_headers_is_all_body(read):
    assert read(b"Problem: no sound\n\nFix it", b"")[0]["body"] == "Problem: no sound\n\nFix it"


def test_a_long_email_is_not_cut(read):
    body = "The weekly figures look normal again.\n" * 200 + REQUEST
    state, removed = read(plain(body))
    assert (state["body"], removed) == (body, [])


def test_the_subject_marks_a_forward(read):
    body = f"Kim is cross.\n\nFrom: Kim <kim@example.com>\nSent: Monday\nSubject: Charge\n\n{REQUEST}"
    assert read(plain(body), b"Subject: FW: Charge\n")[0]["body"] == body


def test_what_cannot_be_read_is_refused(read):
    with pytest.raises(InputError, match="is empty"):
        read(b"", b"")
    with pytest.raises(InputError, match="encrypted"):
        read(multipart("encrypted", part("application/pgp-encrypted", "Version: 1")))
    with pytest.raises(InputError, match="nested too deeply"):
        read(b"Content-Type: message/rfc822\n\n" * 5000)
    with pytest.raises(InputError, match="header is damaged"):
        read(part("text/plain; charset*0=a; charset*=b", REQUEST))
    with pytest.raises(InputError, match="subject header of more than 10,000"):
        read(plain(REQUEST), b"Subject: " + b"word " * 3000 + b"\n")


def test_a_command_lists_what_it_removed_and_reports_the_only_cut(tmp_path):
    body = "The weekly figures look normal again.\n" * 200 + f"{REQUEST}\n\nRegards,\nPat"
    (path := tmp_path / "a.eml").write_text(f"Subject: Notes\n\n{body}")
    options = ["--model", "starter", "--preset", "email", "--max-len", "1024", "--state-file", path]
    run = subprocess.run(
        [sys.executable, "-m", "laya_tui", "predict", *options], capture_output=True, text=True
    )
    assert "Removed signature: Regards, Pat" in run.stderr
    assert '"truncated": true' in run.stdout
