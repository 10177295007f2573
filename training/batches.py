"""Lessons as padded token rows, in batches of similar length."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch.utils.data import IterableDataset

from training.lessons import Lesson, Lessons
from training.network import HEAD_MAX_LEN, MAX_LEN
from training.tokenizer import CLS, MASK, SEP

Batch = dict[str, NDArray[np.generic]]
KINDS = ("choice", "score", "noul")
SMOOTHING = 0.01


@dataclass(frozen=True, slots=True)
class Row:
    lesson: Lesson
    ids: list[int]
    markers: list[int]
    state_start: int


class Batches(IterableDataset[Batch]):
    def __init__(self, lessons: Lessons, tokenizer: Tokenizer, tokens: int) -> None:
        self.lessons, self.tokenizer, self.tokens = lessons, tokenizer, tokens
        self.phrase_index = {phrase: index for index, phrase in enumerate(lessons.meanings.phrases)}
        self._piece = lru_cache(maxsize=1 << 19)(lambda text: tokenizer.encode(text).ids)

    def __iter__(self) -> Iterator[Batch]:
        rng = Random(torch.initial_seed())  # differs from one loader process to the next
        stream = self.lessons.stream(rng)
        while True:
            lessons = list(islice(stream, self.tokens // 8))
            states = self.tokenizer.encode_batch_fast([lesson.state for lesson in lessons])
            rows = [self._row(lesson, state.ids) for lesson, state in zip(lessons, states, strict=True)]
            fitting = (row for row in rows if row.state_start <= HEAD_MAX_LEN and len(row.ids) <= MAX_LEN)
            groups: list[list[Row]] = [[]]
            for row in sorted(fitting, key=lambda row: -len(row.ids)):
                if groups[-1] and len(groups[-1]) * len(groups[-1][0].ids) > self.tokens:
                    groups.append([])
                groups[-1].append(row)
            yield from map(self._collate, rng.sample(groups, len(groups)))

    def _row(self, lesson: Lesson, state: list[int]) -> Row:
        question, markers = lesson.question, []
        ids = [CLS, *self._piece(f"{question.kind} question: {question.instructions}"), SEP]
        for option in question.options:
            markers.append(len(ids))
            ids += [MASK, *self._piece(" " + option)]
        return Row(lesson, [*ids, SEP, *state, SEP], markers, len(ids) + 1)

    def _collate(self, rows: list[Row]) -> Batch:
        """`samples` and `phrases` index the teacher's vectors, and are -1 where it has none."""
        ids = np.zeros((len(rows), -(-len(rows[0].ids) // 8) * 8), np.int64)
        markers = np.zeros((len(rows), max(len(row.markers) for row in rows)), np.int64)
        target, phrases = np.zeros(markers.shape, np.float32), np.full(markers.shape, -1)
        for at, row in enumerate(rows):
            question = row.lesson.question
            ids[at, : len(row.ids)] = row.ids
            markers[at, : len(row.markers)] = row.markers
            target[at, : len(row.markers)] = question.target
            phrases[at, : len(question.phrases)] = [self.phrase_index.get(p, -1) for p in question.phrases]
        even = (markers > 0) / (markers > 0).sum(1, keepdims=True, dtype=np.float32)
        return {
            "ids": ids,
            "markers": markers,
            "target": (1 - SMOOTHING) * target / target.sum(1, keepdims=True) + SMOOTHING * even,
            "phrases": phrases,
            "kinds": np.array([KINDS.index(row.lesson.question.kind) for row in rows]),
            "starts": np.array([row.state_start for row in rows]),
            "samples": np.array([-1 if row.lesson.sample is None else row.lesson.sample for row in rows]),
        }
