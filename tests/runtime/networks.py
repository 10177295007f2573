"""Checkpoints with random weights, and rows of random tokens, for comparing engines."""

import numpy as np
from safetensors.numpy import save_file

from laya_runtime.checkpoints.config import read_config
from laya_runtime.checkpoints.weights import shapes
from tests.checkpoints import copy_of_starter

QUESTIONS = {
    "team": {"type": "choice", "instructions": "Which team?", "criteria": ["billing", "sales", "other"]},
    "mood": {"type": "score", "instructions": "How upset?", "criteria": ["calm", "angry"]},
    "urgent": {"type": "noul", "instructions": "Is it urgent?"},
}
_TINY = {
    "hidden_size": 128,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "local_attention": 16,
    "num_hidden_layers": 2,
    "layer_types": ["full_attention", "sliding_attention"],
}


def random_checkpoint(folder, head_layers=2, change=None, **encoder):
    """By default it is tiny, with a window of 8. `change` edits the dict of weights in place."""
    copy_of_starter(folder, {"head_layers": head_layers}, _TINY | encoder)
    random, tensors = np.random.default_rng(0), {}
    for name, shape in shapes(read_config(folder)).items():
        is_scale = name.endswith("weight") and len(shape) == 1
        tensors[name] = random.normal(1 if is_scale else 0, shape[-1] ** -0.5, shape).astype(np.float16)
    if change:
        change(tensors)
    save_file(tensors, folder / "model.safetensors")
    return folder


def rows_of(agent, lengths):
    random, kinds = np.random.default_rng(lengths), agent.prepare("", QUESTIONS)
    return [
        kinds[n % 3]._replace(ids=tuple(random.integers(5, 500, length).tolist()), markers=(1, length - 1))
        for n, length in enumerate(lengths)
    ]


def numbers(agent, rows, batch_size=None):
    return np.array([[*out.logits, out.act_probability] for out in agent.forward(rows, batch_size)])
