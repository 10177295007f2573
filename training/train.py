"""Train the starter checkpoint: python -m training.train DATA OUTPUT"""

import argparse
import gc
import os
import time
from collections.abc import Iterable, Iterator
from multiprocessing import Pool
from pathlib import Path
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import parametrize
from torch.utils.data import DataLoader

from training import snake
from training.asking import Asker
from training.batches import Batch, Batches
from training.lessons import Lessons
from training.network import WIDTH, Network, save_checkpoint
from training.samples import GENERATED, Sample, generate, grammar, public
from training.states import dress
from training.teacher import TEACHER, Meanings, Teacher
from training.tokenizer import PAD, train_tokenizer

RATE, WARM_UP = 2e-3, 200


class TaughtEmbeddings(nn.Module):
    """Each token's vector is a projection of the teacher's features for it, plus a learned correction."""

    features: Tensor

    def __init__(self, features: Tensor) -> None:
        super().__init__()
        self.register_buffer("features", features)
        self.projection = nn.Parameter(
            torch.linalg.eigh(features.T @ features).eigenvectors[:, -WIDTH:].clone()
        )

    def forward(self, correction: Tensor) -> Tensor:
        return (self.features @ self.projection + 0.03 * correction) * WIDTH**0.5


class Student(nn.Module):
    """The network, with a side task: to give the teacher's vector for the state and for each option."""

    texts: Tensor
    phrases: Tensor

    def __init__(self, features: Tensor, meanings: Meanings) -> None:
        super().__init__()
        self.network = Network()
        self.table = self.network.encoder.embeddings["tok_embeddings"]
        nn.init.normal_(self.table.weight, std=0.1)
        parametrize.register_parametrization(self.table, "weight", TaughtEmbeddings(features))
        self.register_buffer("texts", torch.from_numpy(meanings.text_vectors))
        self.register_buffer("phrases", torch.from_numpy(meanings.phrase_vectors))
        self.to_teacher = nn.Linear(WIDTH, self.texts.shape[1])

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        """The losses summed over the rows: answers, actions, state vectors, option vectors."""
        ids, markers, target = batch["ids"], batch["markers"], batch["target"].float()
        logits, actions, encoded = self.network(ids, batch["kinds"], markers)
        answers = F.kl_div(logits.log_softmax(-1), target, reduction="sum")
        right = target.gather(1, logits.argmax(-1, keepdim=True))
        acting = F.cross_entropy(actions.float(), torch.cat([right, 1 - right], 1), reduction="sum")

        def distance(hidden: Tensor, vectors: Tensor, index: Tensor) -> Tensor:
            cosine = (F.normalize(self.to_teacher(hidden).float(), dim=-1) * vectors[index]).sum(-1)
            return ((1 - cosine) * (index >= 0)).sum()

        state = (torch.arange(ids.shape[1], device=ids.device) >= batch["starts"][:, None]) & (ids != PAD)
        mean = ((state / state.sum(1, keepdim=True))[:, None] @ encoded).squeeze(1)
        options = encoded.gather(1, markers[..., None].expand(-1, -1, WIDTH))
        texts = distance(mean, self.texts, batch["samples"])
        return torch.stack(
            [answers, 0.1 * acting, texts, 0.3 * distance(options, self.phrases, batch["phrases"])]
        )


def tokenizer_texts(data: Path, samples: list[Sample], vocabulary: list[str]) -> Iterator[str]:
    """Texts like the rows to come, and common English words, which users type though the data lacks them."""
    rng, positions = Random(0), snake.positions(20, seed=1)
    for sample in samples:
        if rng.random() < {"langid": 0.02, **dict.fromkeys(GENERATED, 0.15)}.get(sample.source, 1):
            state, field = dress(sample, grammar(data), rng)
            yield state if rng.random() < 0.3 else " " + sample.text
            if rng.random() < 0.2:
                question = Asker(grammar(data), rng, field).fact(sample)
                yield " ".join(["", question.instructions, *question.options])
    for rank, word in enumerate(vocabulary[:9000]):
        yield f" {word}" * (8 if rank < 4000 else 3)
    for _ in range(300):
        state, question = snake.ask(positions, rng)
        yield " ".join([state, question.instructions, *question.options])


def _upload(array: NDArray[np.generic], device: torch.device) -> Tensor:
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def fit(student: Student, loader: Iterable[Batch], seconds: float, device: torch.device) -> None:
    """Train for a fixed time, the learning rate falling to zero as it runs out."""
    named = dict(student.named_parameters())
    matrices = [named.pop(name) for name in list(named) if ".layers." in name and named[name].ndim == 2]
    optimisers = [
        torch.optim.Muon(matrices, RATE, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(named.values(), RATE, betas=(0.9, 0.98), weight_decay=0.02, fused=True),
    ]
    start, rows, reported = time.monotonic(), 0, 0
    totals = torch.zeros(4, device=device)
    for step, batch in enumerate(loader, 1):
        progress = (time.monotonic() - start) / seconds
        if progress >= 1:
            print(f"Done: {step - 1} steps, {rows} rows")
            return
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            losses = student({name: _upload(part, device) for name, part in batch.items()})
        (losses.sum() / 1024).backward()
        nn.utils.clip_grad_norm_(student.parameters(), 2)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = RATE * min(step / WARM_UP, 1, (1 - progress) / 0.7)
            optimiser.step()
            optimiser.zero_grad()
        rows, totals = rows + len(batch["ids"]), totals + losses.detach()
        if step % 400 == 0:
            print(
                f"{progress:4.0%} step {step}", *(f"{x:.4f}" for x in totals / (rows - reported)), flush=True
            )
            reported, totals = rows, torch.zeros_like(totals)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("output", type=Path)
    parser.add_argument("--seconds", type=float, default=300, help="how long to train")
    parser.add_argument("--teacher", default=TEACHER, help="a Hub id or a folder")
    parser.add_argument("--scale", type=float, default=1, help="the share of the data to use, for a trial")
    args = parser.parse_args()
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(0)
    torch.backends.cuda.enable_cudnn_sdp(False)  # it would compile a kernel for every batch shape
    cores = len(os.sched_getaffinity(0))

    samples = public(args.data)[:: round(1 / args.scale)]
    grammar(args.data)
    jobs = [
        (args.data, name, int(n * args.scale / 8), i) for name, (n, _) in GENERATED.items() for i in range(8)
    ]
    with Pool(cores) as pool:
        samples += [sample for part in pool.starmap(generate, jobs, 1) for sample in part]
    teacher = Teacher(args.teacher, device)
    tokenizer = train_tokenizer(tokenizer_texts(args.data, samples, teacher.vocabulary()))
    meanings = teacher.meanings(samples, limit=int(100_000 * args.scale))
    print(f"{len(samples)} samples, {len(meanings.phrases)} phrases", flush=True)

    student = Student(teacher.token_features(tokenizer), meanings).to(device)
    lessons = Lessons(args.data, samples, meanings, games=int(800 * args.scale))
    batches = Batches(lessons, tokenizer, tokens=max(1024, int(81_920 * args.scale)))
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(1)  # the other cores write lessons
    gc.freeze()  # or every loader process would keep walking over the samples
    loader = DataLoader(batches, None, num_workers=max(1, cores - 1), prefetch_factor=8, collate_fn=dict)
    fit(student, loader, args.seconds, device)
    parametrize.remove_parametrizations(student.table, "weight")
    save_checkpoint(student.network, tokenizer, args.output)


if __name__ == "__main__":
    main()
