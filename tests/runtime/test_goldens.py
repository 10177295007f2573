"""What the published checkpoints really gave. These skip where the files are absent."""

import json
import math
import shutil

import pytest

import laya_runtime as laya
from laya_runtime.answer import Answer
from laya_runtime.backends.backend import Reading, Reply, Request
from laya_runtime.checkpoints.config import read_config
from laya_runtime.checkpoints.weights import converted_name
from laya_runtime.kinds import TYPES
from laya_runtime.methods.rounds import Merged
from laya_runtime.policy import Policy, softmax
from laya_runtime.questions import parse_questions
from laya_runtime.tokens.prompt import Prompter
from laya_runtime.tokens.tokenizer import Tokenizer
from tests.checkpoints import write_metaspace_tokenizer

REPOSITORIES = [
    f"laya{kind}{mlx}" for kind in ("", "-multilingual", "-typed-decisions") for mlx in ("", "-mlx")
]


def cases(real, name):
    return json.loads((real / f"goldens/{name}.json").read_text())["cases"]


def test_english_rows_equal_the_goldens(real):
    prompter = Prompter(real / "checkpoints/laya")
    for case in cases(real, "english"):
        (rows,) = prompter.rows([case["state"]], parse_questions(case["questions"]))
        assert [(list(r.ids), list(r.markers), TYPES.index(r.question.type)) for r in rows] == [
            (item["ids"], item["markers"], item["qtype"]) for item in case["items"]
        ]


def test_the_english_tokenizer_gives_the_golden_ids(real):
    tokenizer = Tokenizer(real / "checkpoints/laya")
    for entry in json.loads((real / "goldens/tokenizer-strings.json").read_text()):
        if "[MASK]" not in entry["text"]:
            assert list(tokenizer.encode(entry["text"])) == entry["english_ids"]


@pytest.mark.parametrize(("name", "repository"), [("english", "laya"), ("multilingual", "laya-multilingual")])
def test_real_logits_decode_to_the_real_answers(real, name, repository):
    config = read_config(real / "checkpoints" / repository)
    for case in cases(real, name):
        for question, output in zip(parse_questions(case["questions"]), case["outputs"], strict=True):
            act = softmax(output["act"])[0]
            logits = tuple(output["logits"][: len(question.options)])
            temperature = config.temperature(question.type, len(logits))
            reply = Reply(Request("", question), logits, temperature, Reading(0), act)
            ours = Answer.of(question, Merged(logits, reply, [reply]), Policy()).as_json()
            for key, value in case["result_fp32"]["answers"][question.id].items():
                assert ours[key] == (
                    value if key in ("type", "choice", "legend") else pytest.approx(value, abs=1.01e-4)
                )


def folder_from(real, repository, folder):
    """The real configs, and a sparse file of zeros with the real tensors."""
    listed = json.loads((real / f"tensors/{repository.removesuffix('-mlx')}.json").read_text())
    for path in (real / "checkpoints" / repository).rglob("*.json"):
        copy = folder / path.relative_to(real / "checkpoints" / repository)
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(path, copy)
    if "multilingual" in repository:
        write_metaspace_tokenizer(folder)
    else:
        shutil.copyfile(
            real / "checkpoints/laya/tokenizer/tokenizer.json", folder / "tokenizer/tokenizer.json"
        )
    header, end = {}, 0
    for name, entry in listed.get("tensors", listed).items():
        start, end = end, end + math.prod(entry["shape"]) * int(entry["dtype"][1:]) // 8
        header[converted_name(name) if repository.endswith("-mlx") else name] = entry | {
            "data_offsets": [start, end]
        }
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with (folder / "model.safetensors").open("wb") as file:
        file.truncate(file.write(len(text).to_bytes(8, "little") + text) + end)
    return folder


@pytest.mark.parametrize("repository", REPOSITORIES)
def test_a_folder_built_from_each_real_config_loads_and_answers(real, repository, tmp_path):
    agent = laya.load(folder_from(real, repository, tmp_path))
    question = {"q": {"type": "choice", "instructions": "hi", "criteria": ["a", "b"]}}
    assert agent.predict("hi", question)["answers"]["q"]["probabilities"] == {"a": 0.5, "b": 0.5}

    multilingual, tokenizer = "multilingual" in repository, agent.prompter.tokenizer
    bases = {layer.window: layer.rope_base for layer in agent.prompter.config.layers}
    assert bases == {None: 160_000, 64: 160_000 if multilingual else 10_000}
    assert (tokenizer.cls, tokenizer.sep, tokenizer.mask) == (
        (2, 1, 4) if multilingual else (50281, 50282, 50284)
    )
