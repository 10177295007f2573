"""One workbench file gives one result, whichever way it is run."""

import asyncio
import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import laya_runtime as laya
from laya_tui.commands import main
from laya_tui.document import export
from laya_tui.document.file_format import read_document
from laya_tui.document.writing import dump_yaml
from tests.alike import assert_alike
from tests.ui.driver import workbench

LABELS = ["refund", "TechnicalHelp", "card_arrival", "cancel", "other", "yes", "1.10"]
QUESTIONS = {
    "wish": {"type": "choice", "instructions": "What do they want?", "criteria": LABELS},
    "mood": {"type": "score", "instructions": "How upset are they?", "criteria": ["calm", "cross", "livid"]},
    "money": {"type": "noul", "instructions": "Do they want money back?"},
}
LAST_PLACE = 1.01e-4  # rows share packs differently from one way to the next, which can tip a rounding

TEXTS = st.lists(
    st.sampled_from(["Refund me now!", "Where is my card?", "The app's “log” is long.", "All is well."]),
    min_size=1,
    max_size=24,
).map(" ".join)
STATES = (
    TEXTS
    | st.fixed_dictionaries({"subject": st.just("Help"), "body": TEXTS})
    | st.lists(st.fixed_dictionaries({"role": st.just("user"), "content": TEXTS}), min_size=1, max_size=3)
)


def methods(labels, **more):
    bias = st.dictionaries(st.sampled_from(labels), st.sampled_from([-2, 0.4, 3]), min_size=1)
    optional = {"windows": st.booleans(), "orders": st.integers(1, 3), "bias": bias, **more}
    return st.fixed_dictionaries({}, optional=optional)


def by_id(values):
    return st.dictionaries(st.sampled_from(list(QUESTIONS)), values)


FILES = st.fixed_dictionaries(
    {
        "state": STATES,
        "max_len": st.sampled_from([112, 160]),
        "head_max_len": st.sampled_from([24, 64]),
        "methods": st.fixed_dictionaries(
            {
                "wish": methods(LABELS, tournament=st.integers(2, 5), spelling=st.just("words")),
                "mood": methods(["calm", "2"]),
                "money": methods(["true", "false"]),
            }
        ),
        "thresholds": by_id(st.sampled_from([0.3, 0.6, 0.95])),
        "temperatures": by_id(st.sampled_from([0.5, 3, {"starter": 2, "english": 9}])),
    }
)
EVERYTHING = {
    "state": {"subject": "Help", "body": "All is well. " * 60 + "Refund me now!"},
    "max_len": 128,
    "head_max_len": 48,
    "methods": {
        "wish": {"tournament": 3, "orders": 2, "spelling": "words", "bias": {"cancel": 2}, "windows": True},
        "money": {"windows": True},
    },
    "thresholds": dict.fromkeys(QUESTIONS, 0.6),
    "temperatures": {"wish": 3, "mood": {"starter": 0.5}},
}


def command(*arguments):
    """The exit code, standard output and standard error of `laya-tui`, run in this process."""
    out, error = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["laya-tui", *map(str, arguments)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(error),
        pytest.raises(SystemExit) as exit,
    ):
        main()
    return exit.value.code, out.getvalue(), error.getvalue()


def printed(*arguments):
    code, out, error = command(*arguments)
    assert code == 0, error
    return json.loads(out)


async def on_screen(document):
    async with workbench(document) as ui:
        await ui.answered()
        return ui.live.outcome.as_json()


def from_exports(document, folder):
    (folder / "request.json").write_text(export.as_json(document, "starter"), "utf-8")
    yield printed("predict", "--questions", folder / "request.json")
    with contextlib.redirect_stdout(io.StringIO()) as out:
        exec(export.as_python(document, "starter"), {})
    yield json.loads(out.getvalue())
    if os.name != "nt":
        env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        yield json.loads(subprocess.check_output(["sh", "-c", export.as_shell(document, "starter")], env=env))


def assert_eval_agrees(expected, state, path):
    """Every row is labelled wrongly, so that the report lists each answer and its probability."""
    winners = {}
    for id, answer in expected["answers"].items():
        by_label = answer.get("probabilities") or {"false": 1 - answer["noul"], "true": answer["noul"]}
        winners[id] = sorted(by_label, key=by_label.get, reverse=True)
    data = path.with_name("labelled.jsonl")
    data.write_text(json.dumps({"text": state} | {id: ranked[-1] for id, ranked in winners.items()}))
    reports = printed("eval", data, "--questions", path, "--text-column", "text", "--json")["questions"]
    for id, answer in expected["answers"].items():
        (mistake,) = reports[id]["mistakes"]
        assert mistake["answer"] == winners[id][0]
        assert mistake["confidence"] == pytest.approx(answer["answer_confidence"], abs=LAST_PLACE)
        if "escalate" in answer:
            assert reports[id]["threshold"]["coverage"] == (0 if answer["escalate"] else 1)


@settings(max_examples=8)
@example(EVERYTHING)
@given(FILES)
def test_every_way_of_running_a_file_gives_the_same_result(file):
    with tempfile.TemporaryDirectory() as name:
        folder, state = Path(name), file["state"]
        path, rows = folder / "file.yaml", folder / "rows.jsonl"
        path.write_text(dump_yaml({"version": 2, "model": "starter", "questions": QUESTIONS} | file), "utf-8")
        rows.write_text(json.dumps({"text": state}))
        document, decider = read_document(path), laya.Decider(path)

        expected = printed("predict", "--questions", path)
        assert decider.predict(state) == expected
        labelled = printed("predict", "--questions", path, "--input", rows, "--text-column", "text")
        others = [
            laya.Decider(path).predict_batch(["Hello", state])[1],
            {key: labelled[key] for key in expected},
            asyncio.run(on_screen(document)),
            *from_exports(document, folder),
        ]
        for other in others:
            assert_alike(other, expected, within=LAST_PLACE)
        assert_eval_agrees(expected, state, path)


@pytest.mark.parametrize(
    "text",
    [
        "version: 9\nquestions: {}",
        "version: 1\nquestions:\n  a: {type: noul, instructions: [half\n",
        "version: 1\nquestions:\n  a: {type: bool, instructions: Is it?}\n",
        "version: 2\nquestions:\n  a: {type: noul, instructions: Is it?}\nmethods: {a: {tournament: 3}}",
        "version: 1\nquestions: {}\nthresholds: {a: 80}",
        "- not\n- a mapping",
        "",
        None,
    ],
)
def test_a_bad_file_gets_the_commands_own_error(text, tmp_path):
    path = tmp_path / "bad.yaml"
    if text is not None:
        path.write_text(text)
    with pytest.raises(laya.InputError) as raised:
        laya.Decider(path)
    assert command("predict", "--questions", path, "--state", "Hello") == (
        2,
        "",
        f"laya-tui: {raised.value}\n",
    )
