"""Tournaments, windows, orders, spelling and bias: on a scripted backend, and on the starter."""

import json
import math
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import laya_runtime as laya
from laya_runtime.asking import ask
from laya_runtime.backends.backend import Reading, Reply, RequestOptions
from laya_runtime.checkpoints.config import Temperature
from laya_runtime.methods.method import parse_method
from laya_runtime.methods.orders import option_orders
from laya_runtime.methods.spelling import as_words
from laya_runtime.methods.splitting import split_state
from laya_runtime.methods.windows import deciding_index
from laya_runtime.policy import softmax
from laya_runtime.questions import parse_question, state_text
from laya_runtime.specification.settings import Settings


class Scripted:
    """A backend with no tokens. An option's logit is the number in its label, plus `first` if it is first."""

    name, engine, dtype, prompter = "scripted", "none", "none", None

    def __init__(self, first=0.0):
        self.first, self.rounds = first, []

    def ask(self, requests, budgets, options):
        self.rounds.append(requests)
        return [Reply(each, self.logits(each.question), Temperature(1, 1), Reading(10)) for each in requests]

    def logits(self, question):
        logits = [float(option.label) for option in question.options]
        logits[question.order[0]] += self.first
        return logits

    def count_tokens(self, state):
        return len(state_text(state))

    def room_for_state(self, question, budgets, *, full_head=False):
        return 100


def choice(labels, id="q"):
    return parse_question(id, {"type": "choice", "instructions": "Which?", "criteria": list(labels)})


def answer(backend, question, state="text", **method):
    settings = Settings(methods={"q": parse_method(method)})
    return next(ask(backend, [state], [question], settings, RequestOptions()))[0]


@given(st.lists(st.integers(-20, 20), min_size=1, unique=True), st.integers(2, 9))
def test_a_tournament_of_consistent_groups_gives_the_plain_probabilities(numbers, size):
    backend = Scripted()
    found = answer(backend, choice(numbers), tournament=size)
    assert found.probabilities == pytest.approx(softmax(numbers))
    assert max(len(each.question.options) for requests in backend.rounds for each in requests) <= size


def test_a_round_is_shared_by_every_question_and_state():
    backend = Scripted()
    methods = {"a": parse_method({"tournament": 3, "orders": 2}), "b": parse_method({"tournament": 5})}
    questions = [choice(range(9), "a"), choice(range(9), "b"), choice(range(2), "c")]
    list(ask(backend, ["one", "two"], questions, Settings(methods=methods), RequestOptions()))
    assert [len(requests) for requests in backend.rounds] == [2 * (6 + 2 + 1), 2 * (2 + 1)]


def test_orders_average_away_a_liking_for_the_first_place():
    plain, averaged = (answer(Scripted(first=3), choice([0, 1]), orders=count) for count in (1, 2))
    assert (plain.winner, averaged.winner) == (0, 1)
    assert averaged.probabilities[1] == pytest.approx((softmax([3, 1])[1] + softmax([0, 4])[1]) / 2)
    assert averaged.reading.input_tokens == 20


@given(st.integers(1, 12), st.integers(1, 32))
def test_orders_differ_and_start_as_written(options, count):
    written = tuple(range(options))
    orders = option_orders(written, count)
    assert orders[0] == written
    assert len(set(orders)) == len(orders) == min(count, 2 * options, math.factorial(options))
    assert all(sorted(order) == list(written) for order in orders)


def test_a_bias_moves_the_logit_and_can_raise_an_option_that_lost_its_group():
    found = answer(Scripted(), choice(range(6)), tournament=3, bias={"0": 7})
    assert found.probabilities == pytest.approx(softmax([7, 1, 2, 3, 4, 5]))


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("GetWeather", "get weather"),
        ("card_arrival", "card arrival"),
        ("ATMSupport", "ATM support"),
        ("REFUND_REQUEST", "refund request"),
        ("billing.late-fee", "billing late fee"),
        ("ATM", "ATM"),
        ("iPhone", "iPhone"),
        ("New York", "New York"),
        ("-1.5", "-1.5"),
        ("_", "_"),
    ],
)
def test_labels_are_spelt_as_words(label, words):
    assert as_words(label) == words


def decider(question, **method):
    return laya.Decider({"model": "starter", "questions": {"q": question}, "methods": {"q": method}})


def test_the_model_reads_words_and_the_result_keeps_the_labels(starter):
    question = {
        "type": "choice",
        "instructions": "Which?",
        "criteria": {"GetWeather": "rain", "play_music": None},
    }
    spelt = decider(question, spelling="words").predict("Will it rain?")["answers"]["q"]
    in_words = question | {"criteria": {"get weather": "rain", "play music": None}}
    by_hand = starter.predict("Will it rain?", {"q": in_words})["answers"]["q"]
    assert list(spelt["probabilities"]) == ["GetWeather", "play_music"]
    assert list(spelt["probabilities"].values()) == list(by_hand["probabilities"].values())


TEXTS = st.text('ab .\n"é退', max_size=400)
VALUES = st.recursive(
    TEXTS | st.integers(0, 99) | st.none(),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.sampled_from("uvwxyz"), inner),
    max_leaves=12,
)


def count(state):
    return len(state_text(state))


def texts_in(value, path=()):
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_in(item, (*path, key))


@given(TEXTS | st.lists(VALUES, max_size=8) | st.dictionaries(st.sampled_from("uvwxyz"), VALUES))
def test_windows_fit_keep_the_kind_of_state_and_lose_no_text(state):
    windows = split_state(state, 300, count)
    assert all(count(window.state) <= 300 and type(window.state) is type(state) for window in windows)
    seen = [text for window in windows for _, text in texts_in(window.state)]
    for path, text in texts_in(state):
        spans = [window for window in windows if window.path == path]
        read = {place for window in spans for place in range(window.start, window.end)}
        assert not text or text in seen or read == set(range(len(text)))
        assert all(text[window.start : window.end] in seen for window in spans)


def test_a_conversation_splits_at_turns_that_overlap():
    turns = [{"role": "user", "content": f"Turn number {n}."} for n in range(30)]
    windows = split_state(turns, 200, count)
    assert all(window.state == turns[window.start : window.end] for window in windows)
    assert all(later.start < earlier.end for earlier, later in pairwise(windows))
    assert (windows[0].start, windows[-1].end) == (0, 30)


def test_an_object_keeps_its_keys_and_short_fields_in_every_window():
    state = {"subject": "Late parcel", "body": "It has not come. " * 40, "tier": 2, "notes": "Call. " * 90}
    windows = split_state(state, 200, count)
    assert all(list(window.state) == list(state) for window in windows)
    assert {(window.state["subject"], window.state["tier"]) for window in windows} == {("Late parcel", 2)}
    assert {window.path for window in windows} == {("body",), ("notes",)}


def test_an_object_with_many_fields_splits_between_them():
    state = {f"field {n}": n for n in range(200)}
    windows = split_state(state, 200, count)
    assert all(count(window.state) <= 200 for window in windows)
    assert {key: value for window in windows for key, value in window.state.items()} == state


@pytest.mark.parametrize(
    ("type", "probabilities", "decides"),
    [
        ("noul", [[0.99, 0.01], [0.4, 0.6], [0.99, 0.01], [0.99, 0.01]], 1),
        ("choice", [[0.99, 0.01], [0.05, 0.95], [0.98, 0.02], [0.98, 0.02]], 1),
        ("choice", [[0.98, 0.02], [0.3, 0.7], [0.99, 0.01], [0.98, 0.02]], 2),
        ("choice", [[0.98, 0.02], [0.99, 0.01], [0.05, 0.95]], 1),
    ],
)
def test_which_window_decides(type, probabilities, decides):
    raw = {"type": type, "instructions": "?", "criteria": None if type == "noul" else ["a", "b"]}
    assert deciding_index(parse_question("q", raw), probabilities) == decides


SMALL_TALK = [
    "Hi there, how are you today?",
    "I am fine, thanks for asking.",
    "The weather has been lovely this week.",
    "We went walking by the lake on Sunday.",
    "I have been reading a book about gardens.",
]


def test_a_request_is_found_at_any_turn_of_a_long_conversation(starter):
    turns = []
    while starter.count_tokens(turns) < 3000:
        said = " ".join(SMALL_TALK[(len(turns) + n) % 5] for n in range(4))
        turns.append({"role": "assistant" if len(turns) % 2 else "user", "content": said})
    questions = {id: laya.triage_questions()[id] for id in ("intent", "refund_requested")}
    file = {"model": "starter", "questions": questions, "thresholds": dict.fromkeys(questions, 0.5)}
    windowed = laya.Decider(file | {"methods": {id: {"windows": True} for id in questions}})
    request = {"role": "user", "content": "I was charged twice. Please refund my money."}
    states = [[*turns[:place], request, *turns[place:]] for place in range(len(turns) + 1)]

    for place, result in enumerate(windowed.predict_batch(states)):
        intent, refund = result["answers"].values()
        assert (intent["choice"], refund["noul"] > 0.5) == ("refund", True)
        assert refund["window"]["start"] <= place < refund["window"]["end"]
        assert not (result["usage"]["truncated"] or refund["escalate"])
        assert result["usage"]["state_tokens"] > 3000
    assert windowed.predict(turns)["answers"]["refund_requested"]["noul"] < 0.5
    assert laya.Decider(file).predict(states[0])["answers"]["refund_requested"]["noul"] < 0.5


def test_all_the_methods_combine():
    labels = [f"topic_{word}" for word in "abcdefghijklm"] + ["RefundRequest"]
    question = {"type": "choice", "instructions": "What do they want?", "criteria": labels}
    every = decider(question, tournament=4, windows=True, orders=2, spelling="words", bias={"topic_a": -1})
    result = every.predict({"id": 7, "body": "Please refund me. " * 200})
    found = json.loads(json.dumps(result))["answers"]["q"]
    assert (found["choice"], list(found["probabilities"])) == ("RefundRequest", labels)
    assert sum(found["probabilities"].values()) == pytest.approx(1, abs=1e-3)
    assert (found["window"]["path"], result["usage"]["truncated"]) == (["body"], False)


NOUL = {"type": "noul", "instructions": "Is it so?"}


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ({"tournament": 4}, "'q'.*`tournament` is for a choice, and this is a noul"),
        ({"spelling": "words"}, "`spelling` is for a choice"),
        ({"bias": {"perhaps": 1}}, "names 'perhaps', which is not one of its options"),
        ({"bias": {"true": math.nan}}, "`bias` must map"),
        ({"orders": 0}, "`orders` must be a whole number"),
        ({"orders": True}, "`orders` must be a whole number"),
        ({"windows": "yes"}, "`windows` must be true or false"),
        ({"window": True}, "there is no method 'window'"),
    ],
)
def test_a_method_that_does_not_suit_says_why(method, message):
    with pytest.raises(laya.InputError, match=message):
        decider(NOUL, **method)


def test_methods_need_their_question_and_version_2():
    with pytest.raises(laya.InputError, match="`methods` names 'r'"):
        laya.Decider({"questions": {"q": NOUL}, "methods": {"r": {"windows": True}}})
    with pytest.raises(laya.InputError, match="`methods` is new in version 2"):
        laya.Decider({"version": 1, "questions": {"q": NOUL}, "methods": {"q": {"windows": True}}})
