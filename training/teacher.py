"""What a pretrained sentence encoder knows about our texts, phrases and tokens."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional as F
from transformers import AutoModel, AutoTokenizer

from training.samples import Sample, words

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
_CONTENT = {"get", "find", "call", "bill", "name", "show", "move", "back", "amount", "interest", "system"}
_FILLER = {"just", "does", "did", "really", "let", "like", "got", "i", "im", "ve", "ll", "s", "t", "u", "hi"}
_STOP = ENGLISH_STOP_WORDS - _CONTENT | _FILLER


@dataclass(frozen=True, slots=True)
class Meanings:
    """Unit vectors for every sample and phrase, and each sample's nearest phrases, nearest first."""

    phrases: list[str]
    text_vectors: NDArray[np.float32]
    phrase_vectors: NDArray[np.float32]
    near_words: NDArray[np.int32]
    near_phrases: NDArray[np.int32]


class Teacher:
    def __init__(self, name: str, device: torch.device) -> None:
        self.device = device
        self.tokenizer: Tokenizer = AutoTokenizer.from_pretrained(name).backend_tokenizer
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(96)
        self.dtype = torch.float16 if device.type == "cuda" else torch.float32
        self.model = AutoModel.from_pretrained(name).to(device, self.dtype).eval()

    def vocabulary(self) -> list[str]:
        """Its whole words, commonest first."""
        ids = self.tokenizer.get_vocab()
        return [word for word in sorted(ids, key=ids.get) if word.isascii() and word.isalpha() and word[2:]]

    @torch.no_grad()
    def embed(self, texts: Sequence[str]) -> Tensor:
        rows = [encoding.ids for encoding in self.tokenizer.encode_batch_fast(texts)]
        order = np.argsort([len(row) for row in rows])
        vectors = torch.empty(len(rows), self.model.config.hidden_size, device=self.device)
        for batch in np.array_split(order, 1 + len(rows) // 4096):
            padded = np.zeros((len(batch), len(rows[batch[-1]])), np.int64)
            for slot, index in enumerate(batch):
                padded[slot, : len(rows[index])] = rows[index]
            ids = torch.from_numpy(padded).to(self.device)
            hidden = self.model(ids, attention_mask=(ids > 0).long()).last_hidden_state.float()
            vectors[batch] = F.normalize((hidden * (ids > 0)[..., None]).sum(1))
        return vectors

    @torch.no_grad()
    def token_features(self, tokenizer: Tokenizer) -> Tensor:
        """For each of our tokens: the teacher's input embedding, its sentence vector, and its shape."""
        texts = [tokenizer.decode([index], False) for index in range(tokenizer.get_vocab_size())]
        table, inputs = self.model.get_input_embeddings().weight.float().cpu(), []
        for text in texts:
            whole = self.tokenizer.encode(text, add_special_tokens=False).ids or [0]
            suffix = self.tokenizer.token_to_id("##" + text) if len(text) < 4 or whole[1:] else None
            inputs.append(table[whole if suffix is None else [suffix]].mean(0))
        shapes = [[text[:1] == " ", text.strip().istitle(), text.isupper(), text.isspace()] for text in texts]
        meanings = [
            F.normalize(part - part.mean(0)) for part in (torch.stack(inputs), self.embed(texts).cpu())
        ]
        return torch.cat([*meanings, 0.25 * torch.tensor(shapes)], 1)

    def meanings(self, samples: Sequence[Sample], limit: int) -> Meanings:
        """Phrases are words, labels, and runs of content words, which look much like labels."""
        runs: Counter[tuple[str, ...]] = Counter()
        for index, sample in enumerate(samples):
            if sample.source != "langid" and (sample.labels or index % 10 == 0):
                content = [word for word in words(sample.text) if word.isalpha() and word not in _STOP]
                runs.update(tuple(content[at : at + n]) for n in (1, 2, 3) for at in range(len(content)))
        common = [" ".join(run) for run, _ in runs.most_common(limit)]
        single = [word for word in common if " " not in word and word[2:]][: limit // 12]
        labels = sorted({label for sample in samples for label in sample.labels})
        rare = [word for word in self.vocabulary()[: limit // 6] if word not in _STOP]
        phrases = list(dict.fromkeys([*single, *labels, *common, *rare]))
        texts, vectors = self.embed([sample.text for sample in samples]), self.embed(phrases)

        def nearest(count: int, among: Tensor) -> NDArray[np.int32]:
            found = [
                (part @ among.T.to(self.dtype)).topk(count).indices
                for part in texts.to(self.dtype).split(8192)
            ]
            return torch.cat(found).int().cpu().numpy()

        near_words, near_phrases = nearest(16, vectors[: len(single)]), nearest(128, vectors)
        return Meanings(phrases, texts.cpu().numpy(), vectors.cpu().numpy(), near_words, near_phrases)
