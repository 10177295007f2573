from dataclasses import replace

import numpy as np
import pytest

from laya_runtime.learning.features import Features
from laya_runtime.learning.file import pack, unpack
from laya_runtime.learning.fitting import fit
from laya_runtime.routing.dispatch import Dispatcher
from laya_runtime.specification.data import Source
from laya_tui.data.labels import Labels
from laya_tui.data.sheet import open_sheet
from laya_tui.document.document import Document
from laya_tui.runs.filling import fill
from laya_tui.runs.run import Run
from laya_tui.runs.setup import Setup
from laya_tui.table.label_queue import LabelQueue, Step
from laya_tui.table.listing import Listing
from laya_tui.table.memory import Place
from laya_tui.table.results import Results
from tests.groups.topics import SUBJECTS, embed_by_subject, texts, vectors, write
from tests.runtime.learning.lessons import clusters, first, question
from tests.scripted import QUESTIONS

USUAL = SUBJECTS[:3]
DOCUMENT = Document(model="starter", questions_text=QUESTIONS)


def features_of(some, space=None):
    return Features.of(some, vectors(some, spread=0.08), space)


@pytest.mark.parametrize("picked", ["at random", "for being typical"])
def test_about_three_ordinary_rows_in_a_hundred_are_marked_however_the_labels_were_picked(picked):
    features, truth = features_of(texts(600, USUAL)), np.arange(600) % 3
    typicality = features.vectors[np.arange(600), truth]
    rows = np.arange(60) if picked == "at random" else np.argsort(-typicality)[:60]
    learner = fit(features, DOCUMENT.questions[0], np.where(np.isin(np.arange(600), rows), truth, -1))

    def marked(some):
        return learner.answer(features_of(some, learner.space)).unfamiliar.mean()

    assert 0.005 < marked(texts(1000, USUAL, start=600)) < 0.06
    assert marked(texts(50, SUBJECTS[3:])) > 0.95


@pytest.fixture
def shipped(scripted, monkeypatch):
    """So many labels would answer every row alone, with no checkpoint."""
    embed_by_subject(monkeypatch)
    models, some = Dispatcher(), texts(300, USUAL)
    features = Features.of(some, models.embedder("starter").embed(some))
    learner = fit(features, DOCUMENT.questions[0], np.arange(300) % 3)
    return models, replace(DOCUMENT, learned=pack({"team": learner}, "starter", "team"))


def test_an_unfamiliar_row_is_asked_and_escalates_under_any_threshold(shipped):
    models, document = shipped
    states = [texts(1, start=2000)[0], "My business loan pick 1 by 9"]
    usual, loan = (
        each.answers[0].as_json() for each in models.outcomes(document, states, document.questions)
    )
    assert (usual["source"], usual["unfamiliar"], loan["unfamiliar"]) == ("learned", False, True)
    assert loan["source"] != "learned"
    assert "escalate" not in loan
    outcomes = models.outcomes(document.with_threshold("team", 0.01), states, document.questions)
    assert [each.answers[0].escalate for each in outcomes] == [False, True]


def test_a_run_escalates_it_and_the_queue_reaches_for_it(shipped, folder):
    models, document = shipped
    write("data.csv", [*texts(4, USUAL, start=2001), "My business loan pick 1 by 9"])
    sheet, (team,) = open_sheet(Source(folder / "data.csv"), document), document.questions
    run = Run(Setup.of(document, team), sheet)
    list(fill(models, [run], np.arange(5)))
    answers = run.answers(document.with_threshold("team", 0.01))
    assert answers.escalated.tolist() == [False] * 4 + [True]

    results = Results(Labels.read(sheet, team), replace(answers, top=np.array([0.5, 0.6, 0.7, 0.8, 0.9])))
    listing = Listing(sheet.rows, Place())
    listing.update(results)
    queue = LabelQueue(listing, np.arange(5), in_order=False)
    for _ in range(2):
        queue.steps.append(Step(queue.next_turn(results), None))
    assert [(turn.row, turn.reason) for turn, _ in queue.steps] == [(0, "least sure"), (4, "unfamiliar")]


def test_a_choice_between_many_options_marks_a_missing_one_before_and_after_saving():
    truth = np.arange(1300) % 13
    features, is_missing = clusters(truth, noise=0.5), truth == 12
    usual = features.take(np.flatnonzero(~is_missing))
    learner = fit(usual, question(options=12), first(120, truth[~is_missing]))
    marked = learner.answer(features).unfamiliar
    assert (marked[is_missing].mean(), marked[~is_missing].mean()) == (
        pytest.approx(0.9, abs=0.1),
        pytest.approx(0.03, abs=0.015),
    )
    saved = unpack(pack({"q": learner}, "starter", "q")).learners["q"]
    assert saved.cutoff.score_weight > 0
    assert np.array_equal(saved.answer(replace(features, space=saved.space)).unfamiliar, marked)
