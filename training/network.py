"""The Laya network at the starter's size, in PyTorch, with the official tensor names."""

import json
from pathlib import Path

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional as F

from training.tokenizer import CLS, PAD, SEP, SIZE, SPECIAL

WIDTH, HEADS, INNER, LAYERS = 256, 4, 384, 4
GLOBAL_EVERY, WINDOW = 3, 128
GLOBAL_THETA, LOCAL_THETA = 160_000.0, 10_000.0
MAX_LEN, HEAD_MAX_LEN = 512, 192


def _linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, bias=False)


def _norm() -> nn.LayerNorm:
    return nn.LayerNorm(WIDTH, bias=False)


def _attend(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
    """Attention over [row, token, head, channel] tensors."""
    heads = F.scaled_dot_product_attention(q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2), mask)
    return heads.transpose(1, 2).flatten(2)


class EncoderLayer(nn.Module):
    cos: Tensor
    sin: Tensor

    def __init__(self, index: int) -> None:
        super().__init__()
        self.sliding = index % GLOBAL_EVERY != 0
        self.attn_norm = _norm() if index else nn.Identity()
        self.attn = nn.ModuleDict({"Wqkv": _linear(WIDTH, 3 * WIDTH), "Wo": _linear(WIDTH, WIDTH)})
        self.mlp_norm = _norm()
        self.mlp = nn.ModuleDict({"Wi": _linear(WIDTH, 2 * INNER), "Wo": _linear(INNER, WIDTH)})
        half = WIDTH // HEADS // 2
        rates = (LOCAL_THETA if self.sliding else GLOBAL_THETA) ** -(torch.arange(half) / half)
        angles = torch.outer(torch.arange(MAX_LEN), rates)[:, None, None]
        self.register_buffer("cos", torch.cat([angles.cos(), angles.cos()], -1), persistent=False)
        self.register_buffer("sin", torch.cat([-angles.sin(), angles.sin()], -1), persistent=False)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        qk, v = self.attn["Wqkv"](self.attn_norm(x)).unflatten(-1, (3, HEADS, -1)).split([2, 1], 2)
        cos, sin = (table[: x.shape[1]].to(qk.dtype) for table in (self.cos, self.sin))
        q, k = torch.addcmul(qk * cos, qk.roll(qk.shape[-1] // 2, -1), sin).unbind(2)
        x = x + self.attn["Wo"](_attend(q, k, v.squeeze(2), mask))
        value, gate = self.mlp["Wi"](self.mlp_norm(x)).chunk(2, -1)
        return x + self.mlp["Wo"](F.gelu(value) * gate)


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embeddings = nn.ModuleDict({"tok_embeddings": nn.Embedding(SIZE, WIDTH), "norm": _norm()})
        self.layers = nn.ModuleList(EncoderLayer(index) for index in range(LAYERS))
        self.final_norm = _norm()

    def forward(self, ids: Tensor, real: Tensor) -> Tensor:
        position = torch.arange(ids.shape[1], device=ids.device)
        near = (position[:, None] - position).abs() <= WINDOW // 2
        # Padding may look anywhere, so that no query is left without a key.
        local = real & (near | ~real.transpose(2, 3))
        x = self.embeddings["norm"](self.embeddings["tok_embeddings"](ids))
        for layer in self.layers:
            x = layer(x, local if layer.sliding else real)
        return self.final_norm(x)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.type_emb = nn.Embedding(3, WIDTH)
        nn.init.normal_(self.type_emb.weight, std=0.02)
        layer = nn.TransformerEncoderLayer(WIDTH, WIDTH // 64, 4 * WIDTH)
        self.head = nn.ModuleDict({"layers": nn.ModuleList([layer])})
        self.scorer = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, 1)
        )
        self.act_head = nn.Sequential(nn.Linear(WIDTH + 4, 256), nn.GELU(), nn.Linear(256, 2))
        self.register_buffer("temperature", torch.ones(3))

    def forward(self, ids: Tensor, kinds: Tensor, markers: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Option logits, action logits and the encoder's output. Unused marker slots hold 0."""
        real = (ids != PAD)[:, None, None]
        encoded = self.encoder(ids, real)
        read = self._head(encoded + self.type_emb(kinds)[:, None], real, F.pad(markers, (1, 0)))
        logits = self.scorer(read[:, 1:]).squeeze(-1).float().masked_fill(markers == 0, -1e4)
        p, count = logits.detach().softmax(-1), (markers > 0).sum(-1)
        first, second = p.topk(2).values.unbind(-1)
        entropy = torch.special.entr(p).sum(-1) / count.log()
        features = torch.stack([first, first - second, entropy, count / 255], -1)
        return logits, self.act_head(torch.cat([read[:, 0].detach(), features], -1)), encoded

    def _head(self, x: Tensor, real: Tensor, positions: Tensor) -> Tensor:
        """The head's one layer, finished only at `positions`."""
        layer = self.head["layers"][0]
        attention, index = layer.self_attn, positions[..., None].expand(-1, -1, WIDTH)
        qkv = F.linear(layer.norm1(x), attention.in_proj_weight, attention.in_proj_bias)
        q, k, v = qkv.chunk(3, -1)
        q, k, v = (part.unflatten(-1, (-1, 64)) for part in (q.gather(1, index), k, v))
        x = x.gather(1, index) + attention.out_proj(_attend(q, k, v, real))
        return x + layer.linear2(layer.linear1(layer.norm2(x)).relu())


def save_checkpoint(network: Network, tokenizer: Tokenizer, folder: Path) -> None:
    """Write a checkpoint folder in the official layout, with its temperatures not yet fitted."""
    kinds = ["sliding_attention" if layer.sliding else "full_attention" for layer in network.encoder.layers]
    configs = {
        "rl_agent_config.json": {
            "encoder": "laya-tui/starter",
            "model_name": "starter",
            "head_layers": 1,
            "max_len": MAX_LEN,
            "head_max_len": HEAD_MAX_LEN,
            "act_costs": {"escalate": 0.5},
            "temperature": [1.0, 1.0, 1.0],
        },
        "encoder/config.json": {
            "model_type": "modernbert",
            "vocab_size": SIZE,
            "hidden_size": WIDTH,
            "intermediate_size": INNER,
            "num_hidden_layers": LAYERS,
            "num_attention_heads": HEADS,
            "hidden_activation": "gelu",
            "attention_bias": False,
            "mlp_bias": False,
            "norm_bias": False,
            "norm_eps": 1e-5,
            "global_attn_every_n_layers": GLOBAL_EVERY,
            "layer_types": kinds,
            "local_attention": WINDOW,
            "max_position_embeddings": 8192,
            "rope_parameters": {
                "full_attention": {"rope_theta": GLOBAL_THETA, "rope_type": "default"},
                "sliding_attention": {"rope_theta": LOCAL_THETA, "rope_type": "default"},
            },
            "pad_token_id": PAD,
            "bos_token_id": CLS,
            "cls_token_id": CLS,
            "eos_token_id": SEP,
            "sep_token_id": SEP,
        },
        "tokenizer/tokenizer_config.json": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "model_max_length": 8192,
            **{f"{role}_token": text for role, text in SPECIAL.items()},
        },
    }
    for name, config in configs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
    tokenizer.save(str(folder / "tokenizer/tokenizer.json"), pretty=False)
    weights = {name: tensor.half().cpu().contiguous() for name, tensor in network.state_dict().items()}
    save_file(weights, folder / "model.safetensors")
