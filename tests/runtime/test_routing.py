import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from laya_runtime.errors import CheckpointError, DownloadError, InputError
from laya_runtime.routing.decision import RULES, WORKFLOWS
from laya_runtime.routing.router import Router

ENGLISH, HINDI = "Cancel my subscription", "मेरा ऑर्डर नहीं आया"
SERVICE = dict.fromkeys(WORKFLOWS["customer_service"])


class FakeAgent:
    def __init__(self, location, options):
        self.location, self.options = location, options

    def predict(self, state, questions, **limits):
        return {"answered_by": self.location, **limits}


class Loader:
    """Stands in for `load`: counts calls, and can be held open or made to fail."""

    def __init__(self):
        self.calls, self.error = [], None
        self.entered, self.gate = threading.Event(), threading.Event()
        self.gate.set()

    def __call__(self, location, **options):
        self.calls.append(location)
        self.entered.set()
        assert self.gate.wait(20)
        if self.error:
            raise self.error
        return FakeAgent(location, options)


@pytest.fixture
def loader(monkeypatch):
    monkeypatch.setattr("laya_runtime.agent.load", loader := Loader())
    return loader


def test_each_rule_gives_way_only_to_those_above_it():
    router = Router(auto_task_detection=True, default="starter")
    request = {"model": "en", "task": "multi", "questions": SERVICE, "lang": "de", "state": ENGLISH}
    seen = []
    for key in list(request):
        seen.append(router.route(**request))
        request[key] = None
    seen.append(router.route(**request))
    assert tuple(decision.rule for decision in seen) == RULES
    models = ["english", "multilingual", "typed-decisions", "multilingual", "english", "starter"]
    assert [decision.model for decision in seen] == models
    assert "undecided, default used" in seen[-1].reason


def test_a_workflow_needs_opting_in_and_its_exact_ids():
    decision = Router().route(ENGLISH, SERVICE)
    assert (decision.model, decision["workflow"]) == ("english", "customer_service")
    assert Router(auto_task_detection=True).route(ENGLISH, {**SERVICE, "more": None}).model == "english"
    assert Router().route(ENGLISH, task="typed_decisions").model == "typed-decisions"


@pytest.mark.parametrize(
    ("lang", "model", "rule"),
    [
        ("en_US.UTF-8", "english", "lang"),
        (" EN-gb", "english", "lang"),
        ("pt-BR", "multilingual", "lang"),
        ("C.UTF-8", "multilingual", "detection"),
        ("", "multilingual", "detection"),
    ],
)
def test_lang_takes_codes_and_locales(lang, model, rule):
    decision = Router().route(HINDI, lang=lang)
    assert (decision.model, decision.rule) == (model, rule)


def test_a_decision_is_the_official_json():
    decision = Router().route({"message": "quiero cancelar mi cuenta"})
    sent = json.loads(json.dumps(decision))
    assert list(sent) == ["model", "repo", "reason", "detection", "workflow"]
    assert sent["repo"] == "convaiinnovations/laya-multilingual"
    assert sent["detection"]["span"]["field"] == decision.evidence.span.field == "message"


def test_bad_requests_say_what_would_be_valid():
    with pytest.raises(CheckpointError, match=r"englsh.*english"):
        Router().route(ENGLISH, model="englsh")
    with pytest.raises(InputError, match="typed_decisions"):
        Router().route(ENGLISH, task="summarise")
    with pytest.raises(InputError, match="list"):
        Router().route(ENGLISH, ["intent"])


def test_routing_imports_no_engine():
    code = (
        "import sys; from laya_runtime.routing.router import Router; Router().route('请退款');"
        "print({'mlx', 'onnxruntime', 'py3langid'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_models_and_load_options_reach_load(loader, tmp_path):
    router = Router({"en": tmp_path, "Papers": ("Org/Bundle", "papers")}, dtype="float32")
    assert router.load("english").location == str(tmp_path)
    assert router.load("papers").options == {"dtype": "float32", "subfolder": "papers"}
    assert router.route("", model="papers")["repo"] == "Org/Bundle/papers"


def test_a_folder_a_hub_id_and_the_starter_load_as_themselves(loader, tmp_path):
    for model in (tmp_path, "Org/Model", "starter"):
        result = Router().predict(HINDI, {}, model=model, max_len=64)
        assert result["answered_by"] == result["routing"]["model"] == str(model)
        assert result["max_len"] == 64


def test_alternating_languages_and_half_typed_lines_never_reload(loader):
    router = Router()
    for length in range(len(ENGLISH) + 1):
        router.predict(ENGLISH[:length], {})
        router.predict(HINDI, {})
    assert sorted(loader.calls) == ["english", "multilingual"]


def test_the_least_recently_used_goes_first(loader):
    router = Router()
    for name in ("english", "multi", "en", "typed"):
        router.load(name)
    assert router.resident["english"].location == "english"
    assert router.loaded == ["english", "typed-decisions"]
    router.unload("en")
    assert router.loaded == ["typed-decisions"]
    router.unload()
    assert router.loaded == []


def test_preload_and_attach_make_room(loader):
    router = Router(max_loaded=1, preload=True)
    mine = router.attach("mine", FakeAgent("here", {}))
    assert router.loaded == ["english", "multilingual", "typed-decisions", "mine"]
    assert router.load("mine") is mine


def test_eight_threads_share_one_load_that_blocks_nothing_else(loader):
    router = Router()
    resident = router.load("multilingual")
    loader.gate.clear()
    loader.entered.clear()
    with ThreadPoolExecutor(8) as pool:
        waiting = [pool.submit(router.load, "english") for _ in range(8)]
        assert loader.entered.wait(20)
        assert router.resident == {"multilingual": resident}
        assert router.load("multilingual") is resident
        loader.gate.set()
    assert len({id(each.result()) for each in waiting}) == 1
    assert loader.calls == ["multilingual", "english"]


def test_a_failed_load_never_falls_back_evicts_nothing_and_can_be_retried(loader):
    router = Router(max_loaded=1)
    router.load("multilingual")
    loader.error = DownloadError("no network")
    with pytest.raises(DownloadError):
        router.predict(ENGLISH, {})
    assert router.loaded == ["multilingual"]
    loader.error = None
    assert router.predict(ENGLISH, {})["answered_by"] == "english"
