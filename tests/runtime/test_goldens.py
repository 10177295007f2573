"""What the published checkpoints really gave. These skip where the files are absent."""

import json
import shutil

import pytest

from laya_runtime import answers
from laya_runtime.config import read_config
from laya_runtime.prompt import Prompter
from laya_runtime.questions import TYPES, parse_questions
from laya_runtime.tokenizer import Tokenizer
from laya_runtime.weights import converted_name, shapes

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
            act = answers.softmax(output["act"])[0]
            logits = tuple(output["logits"][: len(question.options)])
            temperature = config.temperature(question.type, len(logits)).value
            ours = answers.answer(question, answers.Output(logits, act), temperature)
            for key, value in case["result_fp32"]["answers"][question.id].items():
                assert ours[key] == (
                    value if key in ("type", "choice", "legend") else pytest.approx(value, abs=1.01e-4)
                )


@pytest.mark.parametrize("repository", REPOSITORIES)
def test_each_real_config_expects_exactly_the_real_tensors(real, repository):
    listed = json.loads((real / f"tensors/{repository.removesuffix('-mlx')}.json").read_text())
    listed = listed.get("tensors", listed)
    config = read_config(real / "checkpoints" / repository)
    assert shapes(config) == {converted_name(name): tuple(entry["shape"]) for name, entry in listed.items()}
    bases = {layer.window: layer.rope_base for layer in config.layers}
    assert bases == {None: 160_000, 64: 160_000 if "multilingual" in repository else 10_000}


@pytest.mark.parametrize("repository", ["laya-multilingual", "laya-multilingual-mlx"])
def test_multilingual_special_tokens_come_from_its_tokenizer_files(real, repository, tmp_path):
    from tests.checkpoints import write_metaspace_tokenizer

    folder = shutil.copytree(real / "checkpoints" / repository, tmp_path / "c", copy_function=shutil.copyfile)
    (folder / "tokenizer").chmod(0o755)
    write_metaspace_tokenizer(folder)
    tokenizer = Prompter(folder).tokenizer
    assert (tokenizer.cls, tokenizer.sep, tokenizer.mask) == (2, 1, 4)
