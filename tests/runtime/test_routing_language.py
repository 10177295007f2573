import json
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laya_runtime.routing import identifier, language
from laya_runtime.routing.language import detect_language, detect_script, examine, is_english
from laya_runtime.routing.spans import END_CHARS, sentences

SYSTEM = "You are a helpful support agent. Answer politely, and never promise a refund without approval. " * 8


@pytest.mark.parametrize(
    "text",
    [
        "was kostet das jahresabo",
        "Was kostet das Jahresabo?",
        "nie dziala mi logowanie, prosze o pomoc",
        "mera order abhi tak nahi aaya please help",
        "paisa wapas kab milega",
        "QUIERO CANCELAR MI CUENTA",
        "My laptop is not charging 请退款",
        "Order 4411: верните деньги please, it has been three weeks",
        "订单123没有到",
        "I would like to 退款 this order",
        "Our shops are shut today.\nQUIERO CANCELAR MI CUENTA, POR FAVOR",
        "error de login",
        "ｱﾘｶﾞﾄｳ",
        "Հայերեն",
        "मेरा ऑर्डर नहीं आया",
    ],
)
@pytest.mark.parametrize("wrap", [str, lambda text: {"channel": "email", "id": "A-17", "message": text}])
def test_foreign_text_is_not_english(text, wrap):
    assert not is_english(wrap(text))


@pytest.mark.parametrize(
    "text",
    [
        "Cancel my subscription",
        "Password reset link expired",
        "Please send the invoice to José Muñoz today",
        "Send this to Małgorzata Wiśniewska",
        "Please forward the contract to Иван before Friday",
        "WHERE IS MY ORDER",
        "We are shut today.\nSITES: SAN JOSE, LAS CRUCES, EL CAJON, LOS GATOS\nPlease tell the drivers.",
        "Please ship it to this address.\n12 RUE DE LA PAIX, PARIS, FRANCE",
        "The order for 李明 has not arrived yet",
        "Please send the invoice to 김민준",
        "The parcel from 北京 has not arrived yet",
        "SSO login error",
        "Invalid API key",
        "CSV imports failing",
        "The area is π r², give or take 5 μm ¯\\_(ツ)_/¯",
        "The link https://beispiel.de/konto/kündigen/退款 does not open",
    ],
)
def test_english_stays_english(text):
    found = detect_language(text)
    assert (found["is_english"], found["language"], found["span"]) == (True, "en", None)


@pytest.mark.parametrize(
    "extra",
    [
        {"url": "https://tienda.example/pedidos/cancelar?cuenta=9", "id": "ord_8f3kzq91xw"},
        {"from": "joao.goncalves@exemplo.com.br", "name": "Maria de los Ángeles Fernández"},
        {"address": "12 rue de la Paix, 75002 Paris", "billing": "Calle de la Princesa 25, Madrid"},
        {"address": "Königsallee 14, Düsseldorf", "tags": ["vip", "eu"], "total": 12.5},
        {"plan": "premium plan", "status": "on hold", "name": "Ana de la Cruz", "city": "San José"},
    ],
)
def test_urls_addresses_and_ids_do_not_count(extra):
    assert is_english({**extra, "message": "Cancel my subscription"})


@pytest.mark.parametrize("message", ["cancelar cuenta", "Konto löschen", "Necesito ayuda!"])
def test_a_short_foreign_field_counts_beside_english_prose(message):
    found = examine({"channel": "submitted from the web form", "message": message})
    assert (found.is_english, found.span.text) == (False, message)


@pytest.mark.parametrize("repeats", [1, 2000])
def test_a_foreign_turn_after_long_english_is_the_evidence(repeats):
    turn = "quiero cancelar mi cuenta"
    found = examine([{"role": "system", "content": SYSTEM * repeats}, {"role": "user", "content": turn}])
    assert (found.is_english, found.language) == (False, "es")
    assert (found.span.field, found.span.text) == ("[1].content", turn)
    assert found.margin < -found.allowance
    assert found.candidates[0].language == "es"


def test_a_span_locates_its_sentence_in_a_long_text():
    text = SYSTEM * 50 + "Ich möchte mein Abo sofort kündigen. Thank you for your help."
    span = examine(text).span
    assert text[span.start : span.end] == span.text == "Ich möchte mein Abo sofort kündigen."


@pytest.mark.parametrize("state", ["", "  ", "12345 !!", None, {}, "hi", "ord_8f3k", {"n": 3}])
def test_too_little_text_is_undecided(state):
    found = examine(state)
    assert (found.undecided, found.language) == (True, None)


@pytest.mark.parametrize(
    ("text", "script"),
    [("hello", "latin"), ("ｱﾘｶﾞﾄｳ", "kana"), ("请退款 ok", "han"), ("안녕", "hangul"), ("42", "unknown")],
)
def test_detect_script(text, script):
    assert detect_script(text) == script


def test_script_profile_gives_shares_of_letters():
    found = detect_language("abcdef 退款 123")
    assert (found["script"], found["script_profile"]) == ("han", {"latin": 0.75, "han": 0.25})


@pytest.mark.parametrize(
    "state",
    [
        "It is not here. " * 70_000,
        "a" * 1_000_000,
        ["it has not arrived"] * 60_000,
        {"k": [[0] * 1000] * 500},
    ],
    ids=["sentences", "one word", "turns", "numbers"],
)
def test_a_huge_state_is_read_only_at_its_ends(state, monkeypatch):
    calls, identify = [], language.identify
    monkeypatch.setattr(language, "identify", lambda words: calls.append(words) or identify(words))
    examine(state)
    assert sum(len(span.text) for span in sentences(state)) <= 2 * END_CHARS
    assert len(calls) <= 130


def test_a_state_that_contains_itself_ends():
    state = ["where is my order"]
    state += [state, state]
    assert is_english(state)


TEXT = st.text(st.characters() | st.sampled_from("\0\ud800 .\nab"), max_size=40)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.recursive(TEXT | st.none(), lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=5)
)
def test_any_state_gives_json_whose_span_is_in_the_state(state):
    found = examine(state)
    assert json.loads(json.dumps(found.as_dict(), allow_nan=False))["is_english"] == (found.span is None)
    if found.span:
        for step in found.span.path:
            state = state[step]
        assert state[found.span.start : found.span.end] == found.span.text


def test_a_language_is_identified_with_no_room_for_temporary_files(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    identifier._identifier.cache_clear()
    assert identifier.identify(["ich", "möchte", "mein", "Geld", "zurück"]).rival == "de"
