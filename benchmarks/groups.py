"""Measure groups, unfamiliar rows and drift, beside TF-IDF with k-means and beside the top probability.

    python -m benchmarks.groups DATA [purity] [unfamiliar] [drift] [scale]

DATA is as for `benchmarks.learning`, whose stored vectors and answers this shares. The embedder is
`embed-english`, and the asked answers are the starter's.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy import stats
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score

from benchmarks.learning import run_parts
from benchmarks.learning_sets import EMBEDDER, Sets, Task
from laya_runtime.learning.embedder import unit_length
from laya_runtime.learning.features import Features
from laya_runtime.learning.fitting import UNLABELLED, fit
from laya_runtime.questions import parse_questions
from laya_runtime.specification.data import Source
from laya_tui.data.groups import Embedded, Grouping
from laya_tui.data.sheet import open_sheet
from laya_tui.document.document import Document
from laya_tui.runs.drift import Drift, QuestionDrift, Side
from laya_tui.runs.grouping import RowEmbedder, in_fair_order
from laya_tui.runs.novelty import Novelty, unfamiliar

SETS = ("support_banking", "support_finance")
HELD_BACK = 5
LABELS = 150
LABEL_DRAWS = 50
DRIFT_DRAWS = 200
DRIFT_ROWS = 400
NEW_SHARE = 0.15
LARGE = 100_000


def purity(sets: Sets) -> None:
    """K-means is told how many groups we found."""
    print(f"{'purity':18}{'intents':>9}{'groups':>9}{'ours':>9}{'TF-IDF':>9}")
    for task in map(sets.intents, SETS):
        grouping = Grouping.of(_embedded(sets, task))
        ours = [grouping.rows_of(group) for group in grouping.groups]
        labels = KMeans(len(ours), n_init=10, random_state=0).fit_predict(_tf_idf(task.texts))
        theirs = [np.flatnonzero(labels == each) for each in np.unique(labels)]
        shares = (
            sum(np.bincount(task.labels[rows]).max() for rows in each) / len(labels)
            for each in (ours, theirs)
        )
        print(f"{task.name:18}{task.options:9}{len(ours):9}" + "".join(f"{share:9.3f}" for share in shares))


def unfamiliar_rows(sets: Sets) -> None:
    """Each draw holds five intents back, labels 150 rows of the others, and ranks all the unlabelled rows.

    The last two columns are for a learner that never saw the held-back rows, even without their labels.
    """
    columns = ("ours", "TF-IDF", "top p", "new marked", "others")
    print(f"{'AUROC':18}" + "".join(f"{name:>12}" for name in columns))
    for task in map(sets.intents, SETS):
        vectors, logits = sets.vectors(task.texts), sets.asked(task)
        draws = [_lacking(task, vectors, logits, np.random.default_rng(seed)) for seed in range(LABEL_DRAWS)]
        print(f"{task.name:18}" + "".join(f"{figure:12.3f}" for figure in np.mean(draws, axis=0)))
    _out_of_scope(sets)


def _lacking(task: Task, vectors: np.ndarray, logits: np.ndarray, random: np.random.Generator) -> list[float]:
    is_held = np.isin(task.labels, random.choice(task.options, HELD_BACK, replace=False))
    labelled = random.permutation(np.flatnonzero(~is_held))[:LABELS]
    is_lacking = ~np.isin(task.labels, task.labels[labelled])
    top = _asked_among(logits, task.labels[labelled]).max(axis=1)
    return _figures(task, vectors, top, labelled, is_lacking, is_held)


def _out_of_scope(sets: Sets) -> None:
    """Of clinc150's test rows, ten of each intent are labelled. The starter was trained on this set."""
    rows = sets.rows("clinc150", "test")
    options = sorted({row["label"] for row in rows if row["label_id"] != "oos"})
    labels = np.array(
        [UNLABELLED if row["label_id"] == "oos" else options.index(row["label"]) for row in rows]
    )
    question = {"type": "choice", "instructions": "What does the user want?", "criteria": options}
    task = Task("clinc150", [row["text"] for row in rows], question, labels, len(options))
    labelled = np.concatenate([np.flatnonzero(labels == option)[:10] for option in range(len(options))])
    figures = _figures(task, sets.vectors(task.texts), None, labelled, labels < 0, labels < 0)
    print(f"{task.name:18}" + "".join(f"{figure:12.3f}" for figure in figures))


def _figures(
    task: Task,
    vectors: np.ndarray,
    top: np.ndarray | None,
    labelled: np.ndarray,
    is_new: np.ndarray,
    is_held: np.ndarray,
) -> list[float]:
    """With no asked `top` probability, the learned answer's stands in."""
    (question,), labels = parse_questions({"q": task.question}), np.full(len(vectors), UNLABELLED)
    labels[labelled] = task.labels[labelled]
    tested, seen = labels == UNLABELLED, np.flatnonzero(~is_held)
    features = Features.of(task.texts, vectors)
    learner = fit(features, question, labels)
    top = learner.answer(features).learned.max(axis=1) if top is None else top
    words = _tf_idf(task.texts)
    centres = KMeans(len(set(labels[labelled])), n_init=1, random_state=0).fit(words[labelled])
    rankings = learner.answer(features).familiarity, -centres.transform(words).min(axis=1), top
    shipped = fit(Features.of([task.texts[row] for row in seen], vectors[seen]), question, labels[seen])
    is_marked = shipped.answer(Features.of(task.texts, vectors, shipped.space)).unfamiliar
    aurocs = [roc_auc_score(is_new[tested], -each[tested]) for each in rankings]
    return [*aurocs, is_marked[is_held].mean(), is_marked[tested & ~is_held].mean()]


def drift(sets: Sets) -> None:
    """The file has learned nothing. The others' tests are at 5%: chi-squared, and Kolmogorov-Smirnov."""
    task = sets.intents("support_finance")
    embedded, logits, words = _embedded(sets, task), sets.asked(task), _tf_idf(task.texts)
    (question,) = parse_questions({"q": task.question})
    print(f"{'alarms':18}" + "".join(f"{name:>12}" for name in ("ours", "rows alone", "TF-IDF", "top p")))
    for name, new_rows in (("no change", 0), (f"{NEW_SHARE:.0%} new", round(NEW_SHARE * DRIFT_ROWS))):
        alarms = []
        for seed in range(DRIFT_DRAWS):
            sides = _two_weeks(task, new_rows, np.random.default_rng(seed))
            asked = _asked_among(logits, task.labels[sides[1]])
            is_new, is_odd = unfamiliar(*map(embedded.take, sides))
            novelty = Novelty(sides[0][is_new], int(is_odd.sum()), [])
            after, before = (
                np.bincount(asked[rows].argmax(axis=1), minlength=task.options) for rows in sides
            )
            new, old = (Side(None, rows, len(rows)) for rows in sides)
            found = Drift(new, old, EMBEDDER, novelty, [QuestionDrift(question, before, after, {})])
            clusters = KMeans(task.options, n_init=1, random_state=0).fit_predict(
                words[np.concatenate(sides)]
            )
            table = [np.bincount(each, minlength=task.options) for each in np.split(clusters, 2)]
            tests = (
                stats.chi2_contingency(table),
                stats.ks_2samp(*(asked[rows].max(axis=1) for rows in sides)),
            )
            alarms.append(
                [found.has_drifted, found.matters(found.novelty_shift), *(t.pvalue < 0.05 for t in tests)]
            )
        print(f"{name:18}" + "".join(f"{share:12.1%}" for share in np.mean(alarms, axis=0)))


def _two_weeks(task: Task, new_rows: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Give the new rows and the reference. Five intents are held back from all but `new_rows` of them."""
    while True:
        is_held = np.isin(task.labels, random.choice(task.options, HELD_BACK, replace=False))
        held, usual = (random.permutation(np.flatnonzero(flags)) for flags in (is_held, ~is_held))
        if len(usual) >= 2 * DRIFT_ROWS and len(held) >= new_rows:
            return np.append(held[:new_rows], usual[DRIFT_ROWS : 2 * DRIFT_ROWS - new_rows]), usual[
                :DRIFT_ROWS
            ]


def scale(sets: Sets) -> None:
    """The rows are banking77's, repeated with a little noise. A process of its own gives the peak memory."""
    texts = sets.banking77()[0].texts
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        groups, seconds, cpu_seconds, peak = pool.submit(_group_many, texts, sets.vectors(texts)).result()
    print(
        f"{LARGE:,} rows, {groups} groups: {seconds:.1f} s ({cpu_seconds:.1f} s of CPU), {peak / 1e6:.0f} MB"
    )


def _group_many(texts: list[str], vectors: np.ndarray) -> tuple[int, float, float, int]:
    """It times all that the command does once the rows are embedded, from reading the file onwards."""
    random = np.random.default_rng(0)

    def stored(_: object, states: list[str], __: object) -> np.ndarray:
        own = vectors[[int(state.split()[-1]) % len(texts) for state in states]]
        return unit_length(own + random.normal(0, 0.005, own.shape).astype(np.float32))

    with tempfile.TemporaryDirectory() as folder:
        path, document = Path(folder, "rows.txt"), Document()
        path.write_text(
            "".join(f"{' '.join(texts[n % len(texts)].split())} {n}\n" for n in range(LARGE)), "utf-8"
        )
        started, cpu_started = time.perf_counter(), time.process_time()
        sheet = open_sheet(Source(path), document)
        embedder = RowEmbedder(SimpleNamespace(embedder=str, vectors=stored), EMBEDDER, document)
        for grouping in embedder.groupings(sheet, in_fair_order(sheet, np.arange(len(sheet)))):
            sizes = list(map(grouping.size, grouping.groups))
    assert sum(sizes) == LARGE
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return len(sizes), time.perf_counter() - started, time.process_time() - cpu_started, peak


def _asked_among(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Give the probabilities under a question that has only the options which occur in `labels`."""
    return softmax(np.where(np.isin(np.arange(logits.shape[1]), labels), logits, -np.inf), axis=1)


def _embedded(sets: Sets, task: Task) -> Embedded:
    return Embedded.of(np.arange(len(task.texts)), task.texts, sets.vectors(task.texts))


def _tf_idf(texts: list[str]) -> object:
    return TfidfVectorizer(sublinear_tf=True, stop_words="english").fit_transform(texts)


def main() -> None:
    parts = {"purity": purity, "unfamiliar": unfamiliar_rows, "drift": drift, "scale": scale}
    run_parts(parts, __doc__)


if __name__ == "__main__":
    main()
