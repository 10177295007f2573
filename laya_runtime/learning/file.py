"""The learned file: learners as tensors in the safetensors format, described by JSON in its header."""

import hashlib
import json
from collections.abc import Callable, Hashable, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from laya_runtime.checkpoints.weights import Array
from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_runtime.learning.blend import Blend
from laya_runtime.learning.embedder import current_revision
from laya_runtime.learning.familiarity import Cutoff
from laya_runtime.learning.features import Space
from laya_runtime.learning.learner import Learner, Scores
from laya_runtime.learning.words import BUCKETS
from laya_runtime.specification.learned import LearnedFile

VERSION = 1
_HEADER_KEY = "laya_learned"
_FILES_KEPT = 8


class Learned(NamedTuple):
    """What a learned file holds."""

    embedder: str
    revision: str
    learners: Mapping[str, Learner]
    """By question id. Each has the options that it was fitted with: see `learner_for`."""


def pack(
    learners: Mapping[str, Learner], embedder: str, stem: str, revision: str | None = None
) -> LearnedFile:
    """Make the value for `Settings.learned` from learners by question id. Nothing is written to disk.

    It answers at once, and `specification.learned.save_pair` saves it. `stem` is the workbench file's name
    without its suffix. `revision` is the embedder's, where that is not the current one.
    """
    tensors: dict[str, Array] = {}

    def stored(values: Array, dtype: type) -> str:
        """A tensor is named by its digest, so questions that were labelled on the same rows share theirs."""
        values = np.ascontiguousarray(values, dtype)
        name = hashlib.sha256(f"{values.dtype}{values.shape}".encode() + values.tobytes()).hexdigest()[:16]
        tensors[name] = values
        return name

    for id, learner in learners.items():
        if not learner.asked_by and any(
            each.together is not None and each.together[0] for each in learner.blends
        ):
            raise InputError(f"Question {id!r} is blended with asked answers, so its fit needs `asked_by`.")
    header = {
        "version": VERSION,
        "embedder": embedder,
        "revision": revision or current_revision(embedder),
        "questions": [_written(learner, stored) for learner in learners.values()],
    }
    content = safetensors.numpy.save(tensors, {_HEADER_KEY: json.dumps(header)})
    return LearnedFile.holding(content, stem, {id: number for number, id in enumerate(learners)})


@lru_cache(_FILES_KEPT)
def unpack(file: LearnedFile) -> Learned:
    """Read a learned file. One that is missing, altered or of a newer version raises `InputError`."""
    content = file.content()
    try:
        tensors = safetensors.numpy.load(content)
        size = int.from_bytes(content[:8], "little")
        header = json.loads(json.loads(content[8 : 8 + size])["__metadata__"][_HEADER_KEY])
        if header["version"] == VERSION:
            return _read(header, tensors, file.questions)
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{file.file} is not the learned file that `learned` describes ({error}). Learn again."
        ) from None
    raise InputError(
        f"{file.file} has version {header['version']}, and this laya-tui reads version {VERSION}. Upgrade it."
    )


def learner_for(file: LearnedFile, question: Question) -> Learner | None:
    """Give the question's learner, with its options as they are now, or None if it was not learned."""
    if str(question.id) not in file.questions:
        return None
    # Questions that differ only in their aliases are equal, so those are a part of the key.
    adapted, key = _adapted_learners(file), (question, *question.aliases.items())
    if key not in adapted:
        adapted[key] = unpack(file).learners[str(question.id)].for_question(question)
    return adapted[key]


@lru_cache(_FILES_KEPT)
def _adapted_learners(file: LearnedFile) -> dict[Hashable, Learner]:
    return {}


def _written(learner: Learner, stored: Callable[[Array, type], str]) -> dict[str, Any]:
    buckets = np.flatnonzero(learner.term_weights.any(axis=1))
    return {
        "type": learner.type,
        "options": learner.names,
        "asked_by": learner.asked_by,
        **({"lean": learner.lean} if learner.lean else {}),
        "centre": stored(learner.space.centre, np.float16),
        "idf": stored(learner.space.idf, np.float16),
        "landmarks": stored(learner.landmarks, np.float16),
        "crowding": stored(learner.crowding, np.float16),
        "cutoff": learner.cutoff._asdict(),
        "weights": stored(learner.weights, np.float32),
        "buckets": stored(buckets, np.uint16),
        "term_weights": stored(learner.term_weights[buckets], np.float16),
        "hashes": stored(learner.hashes, np.uint64),
        "left_out_scores": stored(learner.left_out.values, np.float16),
        "left_out_blends": stored(learner.left_out.blends, np.uint8),
        "left_out_nearness": stored(learner.left_out.nearness, np.float16),
        "blends": [
            {
                "counts": blend.counts.tolist(),
                "alone": blend.alone.tolist(),
                "together": None if blend.together is None else blend.together.tolist(),
                "sure": blend.sure,
            }
            for blend in learner.blends
        ],
    }


def _read(header: dict[str, Any], tensors: dict[str, Array], numbers: Mapping[str, int]) -> Learned:
    @cache
    def floats(name: str) -> Array:
        return tensors[name].astype(np.float32)

    @cache
    def space(centre: str, idf: str) -> Space:
        return Space(floats(centre), floats(idf).reshape(BUCKETS))

    def learner(entry: dict[str, Any]) -> Learner:
        """Each `reshape` checks that a tensor has the size that the others imply."""
        options, hashes = len(entry["options"]), tensors[entry["hashes"]]
        landmarks = floats(entry["landmarks"]).reshape(-1, len(floats(entry["centre"])))
        term_weights = np.zeros((BUCKETS, options), np.float32)
        term_weights[tensors[entry["buckets"]]] = tensors[entry["term_weights"]]
        return Learner(
            type=entry["type"],
            names=tuple(entry["options"]),
            asked_by=tuple(entry["asked_by"]),
            lean=float(entry.get("lean", 0)),
            space=space(entry["centre"], entry["idf"]),
            landmarks=landmarks,
            crowding=floats(entry["crowding"]).reshape(len(landmarks)),
            cutoff=Cutoff(float(entry["cutoff"]["least"]), float(entry["cutoff"]["score_weight"])),
            weights=floats(entry["weights"]).reshape(len(landmarks), options),
            term_weights=term_weights,
            blends=tuple(_read_blend(blend, options) for blend in entry["blends"]),
            hashes=hashes,
            left_out=Scores(
                floats(entry["left_out_scores"]).reshape(len(hashes), options),
                tensors[entry["left_out_blends"]].reshape(len(hashes)),
                floats(entry["left_out_nearness"]).reshape(len(hashes)),
            ),
        )

    entries = header["questions"]
    if strays := [id for id, number in numbers.items() if number >= len(entries)]:
        raise ValueError(f"it has no question number {numbers[strays[0]]}, which {strays[0]!r} is given")
    learners = {id: learner(entries[number]) for id, number in numbers.items()}
    return Learned(str(header["embedder"]), str(header["revision"]), learners)


def _read_blend(blend: dict[str, Any], options: int) -> Blend:
    return Blend(
        np.array(blend["counts"], np.float32).reshape(options),
        np.array(blend["alone"], np.float32).reshape(3),
        None if blend["together"] is None else np.array(blend["together"], np.float32).reshape(4),
        float(blend["sure"]),
    )
