"""Embedders: their arithmetic against a plain NumPy encoder, and how they are found and fetched."""

import json
import shutil
from importlib.util import find_spec

import numpy as np
import pytest

import laya_runtime as laya
from laya_runtime.checkpoints import download, hub
from laya_runtime.checkpoints.catalog import EMBEDDERS, STARTER_FOLDER
from laya_runtime.checkpoints.config import read_config, read_embedder_config
from laya_runtime.checkpoints.convert import _stored
from laya_runtime.checkpoints.weights import EMBEDDINGS, read_weights, shapes
from laya_runtime.engines.network import gelu
from laya_runtime.learning.embedder import Embedder, unit_length
from laya_runtime.tokens.tokenizer import Tokenizer
from laya_tui.commands.checkpoints import models, pull

ENGINES = ["onnx", pytest.param("mlx", marks=pytest.mark.skipif(not find_spec("mlx"), reason="needs MLX"))]
TEXTS = ["I was charged twice.", "", "Где моя посылка?", "The parcel has not moved since Monday. " * 4]
TOKENIZER = Tokenizer(STARTER_FOLDER)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """A tiny embedder laid out as the published ones: SiLU, heads 32 wide, bfloat16 and no prefix."""
    folder = tmp_path_factory.mktemp("embedder")
    shutil.copytree(STARTER_FOLDER / "tokenizer", folder, dirs_exist_ok=True)
    sizes = {"hidden_size": 64, "num_attention_heads": 2, "intermediate_size": 32, "num_hidden_layers": 2}
    config = {"model_type": "modernbert", "vocab_size": 15360, "hidden_activation": "silu"}
    (folder / "config.json").write_text(json.dumps(config | sizes | {"local_attention": 16}))
    random, header, data = np.random.default_rng(0), {}, b""
    for name, shape in shapes(read_embedder_config(folder / "config.json", "first")).items():
        values = _stored(name, random.normal(len(shape) == 1, shape[-1] ** -0.5, shape), "BF16").tobytes()
        span = [len(data), len(data) + len(values)]
        header[name.removeprefix("encoder.")] = {"dtype": "BF16", "shape": shape, "data_offsets": span}
        data += values
    text = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + data)
    return folder


def put_in_cache(cache, folder, revision=EMBEDDERS["embed-english"].revision):
    repo = EMBEDDERS["embed-english"].repo.replace("/", "--")
    shutil.copytree(folder, cache / f"models--{repo}" / "snapshots" / revision)


def plain_encoder(config, tensors, text):
    """ModernBERT over one row, written without the engines."""
    weight = {name.removesuffix(".weight"): each.read().astype(float) for name, each in tensors.items()}
    ids = [TOKENIZER.cls, *TOKENIZER.encode(text), TOKENIZER.sep]
    places, half = np.arange(len(ids)), config.hidden // config.heads // 2

    def norm(x, name):
        return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) * weight[name]

    x = norm(tensors[EMBEDDINGS].read()[ids].astype(float), "encoder.embeddings.norm")
    for n, layer in enumerate(config.layers):
        name = f"encoder.layers.{n}"
        qkv = (norm(x, f"{name}.attn_norm") if n else x) @ weight[f"{name}.attn.Wqkv"].T
        q, k, v = qkv.reshape(len(ids), 3, config.heads, -1).transpose(1, 2, 0, 3)
        turn = np.exp(1j * places[:, None] * layer.rope_base ** (-np.arange(half) / half))
        q, k = ((each[..., :half] + 1j * each[..., half:]) * turn for each in (q, k))
        seen = abs(places[:, None] - places) <= (layer.window or len(ids))
        odds = seen * np.exp((q @ k.conj().transpose(0, 2, 1)).real / np.sqrt(2 * half))
        mixed = (odds / odds.sum(2, keepdims=True) @ v).transpose(1, 0, 2).reshape(x.shape)
        x = x + mixed @ weight[f"{name}.attn.Wo"].T
        value, gate = np.split(norm(x, f"{name}.mlp_norm") @ weight[f"{name}.mlp.Wi"].T, 2, axis=1)
        active = value / (1 + np.exp(-value)) if config.activation == "silu" else gelu(value)
        x = x + (active * gate) @ weight[f"{name}.mlp.Wo"].T
    return norm(x, "encoder.final_norm")


@pytest.mark.parametrize("engine", ENGINES)
def test_a_published_embedder_gives_its_first_token(engine, published, cache):
    put_in_cache(cache, published)
    config = read_embedder_config(published / "config.json", "first")
    expected = [plain_encoder(config, read_weights(published, config), text)[0] for text in TEXTS]
    vectors = Embedder("embed-english", engine=engine, dtype="float32").embed(TEXTS)
    assert vectors == pytest.approx(unit_length(np.array(expected)), abs=1e-4)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_starter_gives_the_mean_of_its_encoder(engine):
    config = read_config(STARTER_FOLDER)
    expected = [plain_encoder(config, read_weights(STARTER_FOLDER, config), text).mean(0) for text in TEXTS]
    vectors = Embedder("starter", engine=engine, dtype="float32").embed(TEXTS)
    assert vectors == pytest.approx(unit_length(np.array(expected)), abs=1e-4)


def test_a_long_state_is_the_mean_of_its_pieces():
    embedder, first, last = Embedder("starter"), " parcel" * 400, " refund" * 400
    assert len(TOKENIZER.encode(first)) == len(TOKENIZER.encode(last)) == 400
    whole, _, *pieces = embedder.embed([first + last, "hello", first, last])
    assert whole == pytest.approx(unit_length(sum(pieces)), abs=1e-3)
    assert embedder.embed([]).shape == (0, 256)


def test_pull_fetches_an_embedder_and_models_lists_it(mock_hub, published, capsys):
    mock_hub.embedder = published
    pull(["embed-multilingual"])
    entry = EMBEDDERS["embed-multilingual"]
    prefix = f"/{entry.repo}/resolve/{entry.revision}/"
    assert mock_hub.fetched() == [prefix + name for name in download.EMBEDDER_FILES]
    capsys.readouterr()
    models(json=True)
    listed = json.loads(capsys.readouterr().out)["embedders"]
    assert [name for name in listed if listed[name]["cached"]] == ["embed-multilingual", "starter"]
    assert Embedder("embed-multilingual", local_files_only=True).revision == entry.revision


def test_another_revision_is_never_used_and_the_offline_error_offers_the_starter(cache, published):
    put_in_cache(cache, published, revision="1" * 40)
    assert hub.cached("embed-english") is None
    with pytest.raises(laya.DownloadError, match="--embedder starter"):
        Embedder("embed-english")
    assert Embedder("embed-english", revision="1" * 40).width == 64
    with pytest.raises(laya.CheckpointError, match="not revision"):
        Embedder("starter", revision="1" * 40)


def test_embedders_and_checkpoints_are_not_taken_for_each_other():
    with pytest.raises(laya.CheckpointError, match="answers no questions"):
        laya.load("embed-english")
    with pytest.raises(laya.CheckpointError, match="No embedder 'english'"):
        Embedder("english")
