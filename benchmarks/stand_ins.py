"""Checkpoints with the published shapes and seeded weights. Their answers mean nothing.

`multilingual-sized` and `english-sized` are random throughout. `modernbert-large` and `modernbert-base` are
real encoders (Answer.AI and LightOn, Apache-2.0) under a seeded head. The English checkpoint was trained from
the first, and the layers of the second have multilingual's shapes.
All four split English as ModernBERT does. The tokenizer of `multilingual-sized` is also filled up with
generated pieces, to the size of the real one, so that it takes as much time and memory to load.
"""

import json
import re
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import safe_open
from safetensors.numpy import save_file

from laya_runtime.checkpoints import hub
from laya_runtime.checkpoints.config import read_config
from laya_runtime.checkpoints.weights import Array, shapes

CACHE = Path(tempfile.gettempdir(), "laya-benchmarks-2")
_REAL_ENCODERS = {
    "modernbert-large": ("answerdotai/ModernBERT-large", "45bb4654a4d5aaff24dd11d4781fa46d39bf8c13"),
    "modernbert-base": ("answerdotai/ModernBERT-base", "8949b909ec900327062f0ebf497f51aef5e6f0c8"),
}
_KEYS = ("vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads")
# The encoder's sizes, its sliding layers' RoPE base, max_len and head_max_len.
_ENGLISH = (50_368, 1024, 2624, 28, 16), 10_000, 512, 192
_MERGES = 550_000  # which makes a file of 34 MB, as multilingual's is
STAND_INS = {
    "multilingual-sized": ((256_000, 768, 1152, 22, 12), 160_000, 1024, 256),
    "english-sized": _ENGLISH,
    "modernbert-large": _ENGLISH,
    "modernbert-base": ((50_368, 768, 1152, 22, 12), 10_000, 512, 192),
}


def checkpoint(model: str) -> Path:
    """Give the folder of a stand-in, built on first use, or of anything that `laya_runtime.load` takes."""
    if model not in STAND_INS:
        return hub.locate(model)
    if not (CACHE / model).is_dir():
        CACHE.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            _build(model, Path(scratch, model))
            Path(scratch, model).rename(CACHE / model)
    return CACHE / model


def modernbert(file: str, name: str = "modernbert-large") -> str:
    repository, revision = _REAL_ENCODERS[name]
    cached = try_to_load_from_cache(repository, file, revision=revision)
    return cached if isinstance(cached, str) else hf_hub_download(repository, file, revision=revision)


def _build(name: str, folder: Path) -> None:
    sizes, local_base, max_len, head_max_len = STAND_INS[name]
    bases = {"full_attention": 160_000.0, "sliding_attention": float(local_base)}
    files = {
        "encoder/config.json": {
            "model_type": "modernbert",
            **dict(zip(_KEYS, sizes, strict=True)),
            "max_position_embeddings": 8192,
            "rope_parameters": {kind: {"rope_theta": b, "rope_type": "default"} for kind, b in bases.items()},
        },
        "rl_agent_config.json": {
            "encoder": name,
            "head_layers": 2,
            "max_len": max_len,
            "head_max_len": head_max_len,
            "act_costs": {"escalate": 0.5},
            "amp_dtype": "bf16",
            "temperature": [1.25, 1.0, 1.5],
        },
        "tokenizer/tokenizer_config.json": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            **{f"{role}_token": f"[{role.upper()}]" for role in ("cls", "sep", "mask", "pad", "unk")},
        },
    }
    tokenizer = files["tokenizer/tokenizer.json"] = json.loads(
        Path(modernbert("tokenizer.json")).read_bytes()
    )
    if name == "multilingual-sized":
        _fill_up(tokenizer, pieces=sizes[0])
    for file, content in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(json.dumps(content, ensure_ascii=False, indent=2), "utf-8")

    random, tensors = np.random.default_rng(0), {}
    for tensor, shape in shapes(read_config(folder)).items():
        if name in _REAL_ENCODERS and tensor.startswith("encoder."):
            with safe_open(modernbert("model.safetensors", name), "numpy") as real:
                values = real.get_tensor(tensor.replace("encoder.", "model.", 1))
        else:
            values = _seeded(random, tensor, shape)
        official = re.sub(r"^(scorer|act_head)\.layers", r"\1", tensor).replace("in_proj.", "in_proj_")
        tensors[official] = values.astype(np.float16)
    save_file(tensors, folder / "model.safetensors")


def _fill_up(tokenizer: dict[str, Any], pieces: int) -> None:
    """Add pieces made of bytes that English never has, and merges that join them."""
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    vocabulary |= {added["content"]: added["id"] for added in tokenizer["added_tokens"]}
    merges[:] = [merge.split(" ") if isinstance(merge, str) else merge for merge in merges]
    letters = [
        chr(code) for code in range(0x122, 0x122 + 22)
    ]  # how byte-level BPE spells the bytes from 0x80 on
    for length in (2, 3, 4):
        for piece in map("".join, product(letters, repeat=length)):
            if piece not in vocabulary and len(vocabulary) < pieces:
                vocabulary[piece] = len(vocabulary)
                merges += [[piece[:cut], piece[cut:]] for cut in range(1, length)]
    del merges[_MERGES:]


def _seeded(random: np.random.Generator, name: str, shape: tuple[int, ...]) -> Array:
    """The scales make attention uneven, keep tokens distinct and keep probabilities far from uniform."""
    values = random.standard_normal(shape, np.float32)
    if len(shape) == 1:
        return values * 0.1 + (0 if name.endswith(".bias") else 1)
    gains = {"Wqkv": 1.3, "attn.Wo": 0.3, "out_proj": 0.3, "linear2": 0.5, "scorer.layers.3": 12.0}
    values *= next((gain for part, gain in gains.items() if part in name), 1.0) / shape[1] ** 0.5
    return values
