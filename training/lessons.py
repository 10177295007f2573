"""An endless, mixed supply of states with a question each."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from training import records, snake
from training.asking import WHICH, Asker, Question
from training.samples import Sample, grammar, words
from training.states import dress
from training.teacher import Meanings

# For each source, its share of questions about facts, about its own labels, and answered by the teacher.
MIX = {
    "triage": (23, 0, 3),
    "email": (5, 0, 0.7),
    "guard": (5, 0, 1),
    "moderation": (4, 0, 0.3),
    "router": (4, 0, 1),
    "general": (4, 0, 2),
    "banking77": (0.3, 4, 4),
    "clinc150": (0.2, 3, 7),
    "hwu64": (0.1, 1.5, 3),
    "nlupp": (0.1, 0.7, 1.5),
    "mmlu_topics": (0.1, 1, 3),
    "goemotions": (0.5, 2, 7),
    "langid": (0.6, 0.6, 0),
    "uci_sentiment": (0.7, 0, 0.5),
    "vader_valence": (1.5, 0, 1),
    "sms_spam": (0.4, 0, 0.5),
}
SNAKE_SHARE, RECORD_SHARE = 0.04, 0.03
_OWN_WORDING = {
    "goemotions": (
        "{{Which|What} {emotion|feeling} does TEXT {express|show}?|How does the {writer|user} feel?}",
        "Does {TEXT|the writer|the customer} {express|show|feel} LABEL?",
    ),
    "langid": ("{Which|What} language is TEXT{| in| written in}?", "Is TEXT {in |written in |}LABEL?"),
}


@dataclass(frozen=True, slots=True)
class Lesson:
    state: str
    question: Question
    sample: int | None  # the index of the sample that the state was made from


class Lessons:
    def __init__(self, data: Path, samples: list[Sample], meanings: Meanings, games: int) -> None:
        self.samples, self.meanings, self.grammar = samples, meanings, grammar(data)
        self.positions = snake.positions(games, seed=0)
        self.by_source: dict[str, list[int]] = defaultdict(list)
        for index, sample in enumerate(samples):
            self.by_source[sample.source].append(index)
        self.labels = {
            source: sorted({label for index in indices for label in samples[index].labels})
            for source, indices in self.by_source.items()
        }
        authors = json.loads((data / "nlupp" / "questions.json").read_text(encoding="utf-8"))
        self.nlupp = {label: entry["description"] for label, entry in authors.items()}

    def stream(self, rng: Random) -> Iterator[Lesson]:
        tasks = [(source, ask) for source in MIX for ask in (self._fact, self._label, self._similar)]
        shares = [share for source in MIX for share in MIX[source]]
        while True:
            for source, ask in rng.choices(tasks, shares, k=1000):
                index = rng.choice(self.by_source[source])
                state, field = dress(self.samples[index], self.grammar, rng)
                yield Lesson(state, ask(index, Asker(self.grammar, rng, field)), index)
                if rng.random() < SNAKE_SHARE:
                    yield Lesson(*snake.ask(self.positions, rng), None)
                if rng.random() < RECORD_SHARE:
                    yield Lesson(*records.ask(Asker(self.grammar, rng, None)), None)

    def _fact(self, index: int, asker: Asker) -> Question:
        return asker.fact(self.samples[index])

    def _label(self, index: int, asker: Asker) -> Question:
        rng, sample = asker.rng, self.samples[index]
        right = rng.choice(sample.labels)
        wrong = [label for label in self.labels[sample.source] if label not in sample.labels]
        which, whether = _OWN_WORDING.get(sample.source, (WHICH, None))
        if sample.source == "nlupp" or rng.random() < 0.25 or right == "out of scope":
            label = right if rng.random() < 0.45 else rng.choice(wrong)
            if sample.source == "nlupp" and rng.random() < 0.6:
                return asker.noul(self.nlupp[label], label == right)
            if whether:
                return asker.noul(asker.instruct(whether, label), label == right)
            return asker.about(label, label == right)
        count = rng.randint(1, 7) if rng.random() < 0.93 else rng.randint(8, min(40, len(wrong)))
        labels, target = [right, *rng.sample(wrong, count)], [1.0] + [0.0] * count
        if count > 1 and rng.random() < 0.15:
            labels[rng.choice((0, 1, 1))] = asker.say("{other|other|none of these|something else}")
        return asker.choice(asker.instruct(which), labels, target)

    def _similar(self, index: int, asker: Asker) -> Question:
        """A question about free phrases, so that the starter learns to read labels it has never seen."""
        rng, known, sample = asker.rng, self.meanings, self.samples[index]
        single = rng.random() < 0.35
        near = known.near_words if single else known.near_phrases

        def phrase_of(text: int) -> int:
            return int(near[text, int(near.shape[1] * rng.random() ** 2)])

        def stranger() -> int:
            if rng.random() < 0.1:
                return rng.randrange(len(known.phrases))
            source = sample.source if rng.random() < 0.7 else rng.choice(("clinc150", "triage", "general"))
            return phrase_of(rng.choice(self.by_source[source]))

        if rng.random() < 0.3:
            pick = phrase_of(index) if rng.random() < 0.45 else stranger()
            phrase, cosine = known.phrases[pick], known.phrase_vectors[pick] @ known.text_vectors[index]
            truth = 1 / (1 + math.exp(((0.27 if single else 0.37) - cosine) / 0.035))
            return asker.about(phrase, 1.0 if phrase in words(sample.text) else truth)
        picks = [phrase_of(index), *(stranger() for _ in range(rng.randint(1, 7)))]
        vectors, notes = known.phrase_vectors[picks], []
        if rng.random() < 0.15:
            # Descriptions carry the meaning as often as labels do.
            others = [phrase_of(index), *(stranger() for _ in picks[1:])]
            vectors, notes = (vectors + known.phrase_vectors[others]) / 2, [known.phrases[i] for i in others]
        target = np.exp(vectors @ known.text_vectors[index] / 0.06).tolist()
        return asker.choice(asker.instruct(WHICH), [known.phrases[i] for i in picks], target, notes)
