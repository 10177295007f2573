"""Measure learning from labels, beside asking the starter and beside TF-IDF with logistic regression.

    python -m benchmarks.learning DATA [accuracy] [promises] [cost] [scale] [speed]

DATA holds the public sets as NAME/train.jsonl.gz and NAME/test.jsonl.gz. The embedder is `embed-english`.
Where labels are sampled, a figure is the mean of five draws, each tested on a held-out 30% of the rows.
The first run spends some minutes on vectors and asked answers, which it keeps in the temporary folder.
"""

import argparse
import json
import resource
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import laya_runtime as laya
from benchmarks import stand_ins
from benchmarks.learning_sets import Sets, Task
from laya_runtime import hardware
from laya_runtime.kinds import Question
from laya_runtime.learning.features import Features
from laya_runtime.learning.file import pack
from laya_runtime.learning.fitting import UNLABELLED, fit
from laya_runtime.questions import parse_questions
from laya_runtime.specification.learned import save_pair
from laya_tui.runs.thresholds import Evidence, threshold_for_accuracy

DRAWS = 5
PROMISE_DRAWS = 200
STORE = Path(tempfile.gettempdir(), "laya-learning")
_COLUMNS = ("labels", "asked", "TF-IDF", "learned", "blended", "left out", "still asked")


def accuracy(sets: Sets) -> None:
    print(f"{'percent':28}" + "".join(f"{name:>12}" for name in _COLUMNS))
    finance, noul, score = sets.intents("support_finance"), sets.house_noul(), sets.house_score()
    others = sets.intents("support_banking"), sets.rare_noul(), sets.sentiment(), sets.valence(), sets.spam()
    runs = [(finance, (5, 20, 50, 150, 788)), (noul, (5, 20, 100)), (score, (5, 20, 100))]
    for task, sizes in [*runs, *((task, (5, 20, 50, 150)) for task in others)]:
        features, asked = Features.of(task.texts, sets.vectors(task.texts)), sets.asked(task)
        for size, shuffled in [*((size, False) for size in sizes), (20, True), (150, True)]:
            draws = [_draw(task, features, asked, size, seed, shuffled) for seed in range(DRAWS)]
            _print_row(task.name + (", shuffled" if shuffled else ""), size, *np.mean(draws, axis=0))
    _banking77(sets)
    _nlupp(sets)


def _draw(
    task: Task, features: Features, asked: np.ndarray, size: int, seed: int, shuffled: bool
) -> list[float]:
    random = np.random.RandomState(seed)
    order = random.permutation(len(features))
    labelled, test = order[:size], order[int(0.7 * len(order)) :]
    labels = np.full(len(features), UNLABELLED)
    labels[labelled] = random.permutation(task.labels[labelled]) if shuffled else task.labels[labelled]
    answers = fit(features, _parsed(task.question), labels, asked).answer(features, asked)
    by_tf_idf = _tf_idf(task.texts, labelled, test, labels[labelled, None])[:, 0]
    winners = [each[test].argmax(axis=1) for each in (asked, answers.learned, answers.logits)]
    right = [np.mean(each == task.labels[test]) for each in (winners[0], by_tf_idf, *winners[1:])]
    left_out = np.mean(answers.logits[labelled].argmax(axis=1) == labels[labelled])
    return [*right, left_out, 1 - answers.skips[test].mean()]


def _banking77(sets: Sets) -> None:
    """The starter was trained on this set, so it is not asked."""
    task, train = sets.banking77()
    features = Features.of(task.texts, sets.vectors(task.texts))
    test = np.arange(train, len(features))
    by_option = [np.flatnonzero(task.labels[:train] == option) for option in range(task.options)]
    randoms = map(np.random.RandomState, range(DRAWS))
    few = [np.concatenate([random.choice(rows, 10, False) for rows in by_option]) for random in randoms]
    for draws in (few, [np.arange(train)]):
        figures = []
        for labelled in draws:
            labels = np.full(len(features), UNLABELLED)
            labels[labelled] = task.labels[labelled]
            learned = fit(features, _parsed(task.question), labels).answer(features.take(test)).learned
            by_tf_idf = _tf_idf(task.texts, labelled, test, labels[labelled, None])[:, 0]
            figures.append(
                [np.mean(each == task.labels[test]) for each in (by_tf_idf, learned.argmax(axis=1))]
            )
        _print_row("banking77", len(draws[0]), None, *np.mean(figures, axis=0))


def _nlupp(sets: Sets) -> None:
    rows, train = sets.rows("nlupp", "train", "test"), len(sets.rows("nlupp", "train"))
    texts, intents = [row["text"] for row in rows], sorted({each for row in rows for each in row["labels"]})
    truth = np.array([[intent in row["labels"] for intent in intents] for row in rows], int)
    labelled, test = np.arange(train), np.arange(train, len(rows))
    features, noul = (
        Features.of(texts, sets.vectors(texts)),
        _parsed({"type": "noul", "instructions": "Is it?"}),
    )
    learned = [
        fit(features, noul, np.where(np.arange(len(rows)) < train, column, UNLABELLED))
        .answer(features)
        .learned
        for column in truth.T
    ]
    found = _tf_idf(texts, labelled, test, truth[labelled]), np.argmax(learned, axis=2).T[test]
    micro_f1 = [2 * (each & truth[test]).sum() / (each.sum() + truth[test].sum()) for each in found]
    _print_row(f"nlupp, {len(intents)} nouls, micro-F1", train, None, *micro_f1)


def _tf_idf(texts: list[str], labelled: np.ndarray, test: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """`labels` is [labelled row, question], and the result is [test row, question]."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_union

    warnings.filterwarnings("ignore", "The number of unique classes")  # Few labels of many options are meant.
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    both = make_union(words, letters)
    known = both.fit_transform([texts[row] for row in labelled]) / 2**0.5
    unknown = both.transform([texts[row] for row in test]) / 2**0.5
    answers = [
        LogisticRegression(C=30).fit(known, column).predict(unknown)
        if len(set(column)) > 1
        else np.full(len(test), column[0])
        for column in labels.T
    ]
    return np.transpose(answers)


def _print_row(name: str, labels: int, *shares: float | None) -> None:
    figures = "".join(f"{'-':>12}" if share is None else f"{100 * share:12.1f}" for share in shares)
    print(f"{name:28}{labels:12,}{figures}", flush=True)


def promises(sets: Sets) -> None:
    """Draw labels, promise 95% right from their left-out answers, and check that on all the other rows."""
    for task, size in (
        (sets.intents("support_finance"), 300),
        (sets.house_noul(), 200),
        (sets.house_score(), 200),
    ):
        features, asked = Features.of(task.texts, sets.vectors(task.texts)), sets.asked(task)
        distinct, held, acted_on = np.unique(features.hashes, return_index=True)[1], [], []
        for seed in range(PROMISE_DRAWS):
            labelled, fresh = np.split(np.random.RandomState(seed).permutation(distinct), [size])
            labels = np.full(len(features), UNLABELLED)
            labels[labelled] = task.labels[labelled]
            logits = fit(features, _parsed(task.question), labels, asked).answer(features, asked).logits
            columns = (
                np.exp(logits.max(axis=1)),
                logits.argmax(axis=1) == task.labels,
                np.zeros(len(labels), bool),
            )
            known, unseen = (Evidence(*(each[rows] for each in columns)) for rows in (labelled, fresh))
            if (threshold := threshold_for_accuracy(known, 0.95, size).setting) is not None:
                mistakes, acted = unseen.counts(threshold)
                held.append(mistakes <= 0.05 * acted)
                acted_on.append(acted / len(fresh))
        print(
            f"{task.name}, {size} labels: 95% right was promised in {len(held)} of {PROMISE_DRAWS} draws, "
            f"held in {np.mean(held):.1%} of those, and acted on {np.mean(acted_on):.0%} of the fresh rows",
            flush=True,
        )


def cost(sets: Sets, sizes: tuple[int, ...] = (1_000, 10_000)) -> None:
    """Each size runs in a new process, so that the peak memory is its own."""
    sets.vectors(sets.banking77()[0].texts)
    if 1_000 in sizes:
        print(_refit_cost(sets))
    for size in sizes:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            print(pool.submit(_fit_cost, sets, size).result(), flush=True)


def _many_rows(sets: Sets, size: int) -> tuple[Question, list[str], np.ndarray, np.ndarray, np.ndarray]:
    """Give banking77's rows, repeated with a number and some noise where more are needed.

    Only time and memory are measured on these, so the asked logits are made up.
    """
    task, random = sets.banking77()[0], np.random.default_rng(0)
    rows = random.permutation(max(size, len(task.texts)))[:size] % len(task.texts)
    texts, vectors = [task.texts[row] for row in rows], sets.vectors(task.texts)[rows]
    if size > len(task.texts):
        texts = [f"{text} {number}" for number, text in enumerate(texts)]
        vectors += 0.01 * random.standard_normal(vectors.shape, np.float32)
    asked = random.standard_normal((size, task.options), np.float32)
    asked[np.arange(size), task.labels[rows]] += 3
    return _parsed(task.question), texts, vectors, task.labels[rows], asked


def _refit_cost(sets: Sets) -> str:
    question, texts, vectors, labels, asked = _many_rows(sets, 5_000)
    features, seconds = Features.of(texts, vectors), []
    for count in range(1_000, 1_010):
        started, cpu = time.perf_counter(), time.process_time()
        some = np.where(np.arange(len(labels)) < count, labels, UNLABELLED)
        fit(features, question, some, asked).answer(features, asked)
        seconds.append((time.perf_counter() - started, time.process_time() - cpu))
    wall_ms, cpu_ms = 1e3 * np.median(seconds[1:], axis=0)
    return (
        f"One more label on 1,000, and 5,000 rows answered again: {wall_ms:.0f} ms ({cpu_ms:.0f} ms of CPU)"
    )


def _fit_cost(sets: Sets, size: int) -> str:
    question, texts, vectors, labels, asked = _many_rows(sets, size)
    started, cpu = time.perf_counter(), time.process_time()
    learner = fit(Features.of(texts, vectors), question, labels, asked, asked_by=["starter"])
    megabytes = len(pack({"q": learner}, "embed-english", "q").content()) / 1e6
    seconds = f"{time.perf_counter() - started:.1f} s ({time.process_time() - cpu:.1f} s of CPU)"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts it in kilobytes.
    return (
        f"{size:,} labels of 77 options: {seconds}, {peak:.2f} GB at the peak, a file of {megabytes:.1f} MB"
    )


def speed(sets: Sets) -> None:
    """Five questions about `support_finance`, learned from 788 rows and timed on 100 of the others."""
    tasks = (
        sets.intents("support_finance"),
        sets.house_noul(),
        sets.house_score(),
        sets.rare_noul(),
        sets.team(),
    )
    questions = {task.name: task.question for task in tasks}
    texts = tasks[0].texts
    features, is_labelled = Features.of(texts, sets.vectors(texts)), np.arange(len(texts)) < 788
    stand_in = str(stand_ins.checkpoint("multilingual-sized"))

    def learned_decider(model: str, blends: bool) -> laya.Decider:
        learners = {
            task.name: fit(
                features,
                _parsed(task.question),
                np.where(is_labelled, task.labels, UNLABELLED),
                sets.asked(task) if blends else None,
                asked_by=[model],
            )
            for task in tasks
        }
        file = pack(learners, "embed-english", "five")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "five.json")
            data = {"model": model, "head_max_len": 400, "questions": questions, "learned": file.as_data()}
            save_pair(path, file, lambda: path.write_text(json.dumps(data)))
            return laya.Decider(path, device="cpu")

    with_starter = learned_decider("starter", blends=True)
    deciders = {
        "asking multilingual-sized": laya.Decider({"model": stand_in, "questions": questions}, device="cpu"),
        "learned alone": learned_decider(stand_in, blends=False),
        "learned, and asking the starter": with_starter,
    }
    for decider in deciders.values():
        decider.predict_batch(["A first state loads the models.", *texts[-3:]])
    seconds = dict.fromkeys(deciders, 0.0)
    for batch in _batches(texts[788:888], 20):
        for name, decider in deciders.items():
            started = time.perf_counter()
            decider.predict_batch(batch)
            seconds[name] += time.perf_counter() - started
    for name, spent in seconds.items():
        print(f"{name:34}{10 * spent:7.1f} ms a row{max(seconds.values()) / spent:7.1f} times as fast")
    results = with_starter.predict_batch(texts[788:])
    asked = np.array(
        [[each["source"] != "learned" for each in result["answers"].values()] for result in results]
    )
    print(
        f"The starter is asked for {asked.mean():.1%} of answers, in {asked.any(axis=1).mean():.1%} of rows."
    )


def _batches(texts: list[str], size: int) -> Iterator[list[str]]:
    return (texts[start : start + size] for start in range(0, len(texts), size))


def _parsed(question: dict) -> Question:
    return parse_questions({"q": question})[0]


def run_parts(parts: dict[str, Callable[[Sets], None]], usage: str) -> None:
    """Run the parts that the command line names."""
    parser = argparse.ArgumentParser(description=usage, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}; by default all")
    arguments = parser.parse_args()
    if strays := set(arguments.parts) - set(parts):
        parser.error(f"no part is called {strays.pop()}")
    print(f"The starter, which is not Laya, and embed-english, on {hardware.describe()}")
    for name in arguments.parts or parts:
        print()
        parts[name](Sets(arguments.data, STORE))


def main() -> None:
    parts = {
        "accuracy": accuracy,
        "promises": promises,
        "cost": cost,
        "scale": partial(cost, sizes=(100_000,)),
        "speed": speed,
    }
    run_parts(parts, __doc__)


if __name__ == "__main__":
    main()
