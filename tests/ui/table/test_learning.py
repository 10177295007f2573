"""Learning in the table. The starter embeds and is asked, and cannot guess the rule behind the labels."""

import subprocess
import sys
import threading
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import laya_runtime
from laya_runtime.learning.embedder import Embedder
from laya_tui.document.file_format import read_document
from laya_tui.runs.learning import LearnedAnswers
from laya_tui.storage import drafts
from tests.runtime.learning.lessons import DESKS, TEXTS
from tests.ui.table.helpers import table

FILE = """\
model: starter
data: {path: data.csv, text_column: text, label_column: desk}
questions:
  desk:
    type: choice
    instructions: Which desk?
    criteria: [north, south, east]
"""
NAMES = [*DESKS.values()]


def write_rows(labelled, rows=60, wrong=()):
    labels = [NAMES[(n + (n in wrong)) % 3] if n < labelled else "" for n in range(rows)]
    Path("data.csv").write_text("text,desk\n" + "".join(f'"{TEXTS[n]}",{labels[n]}\n' for n in range(rows)))


@pytest.fixture(autouse=True)
def desks(folder, cache):
    Path("file.yaml").write_text(FILE)
    write_rows(45)


def desk_of(text, file="file.yaml"):
    return laya_runtime.Decider(file).predict(text)["answers"]["desk"]["choice"]


async def learned(app):
    await app.sees("→ learned")
    await app.settled()


async def test_labels_given_one_by_one_lift_the_score_and_ship_with_a_save():
    write_rows(0)
    async with table(size=(80, 24)) as app:
        live = app.workspace.table
        await app.press("l")
        for _ in range(30):
            await app.press(*NAMES[live.listing.cursor % 3], "enter")
        await app.press("escape")
        await learned(app)
        assert live.results.score.accuracy > 0.9 > 0.7 > live.results.asked_score.accuracy
        assert (live.results.answers.option == [n % 3 for n in range(60)]).mean() > 0.9
        await app.press("ctrl+s")
        await app.sees("with what desk learned")
        assert not app.workspace.open_file.unsaved
    assert [desk_of(f"Where is my {subject}?") for subject in DESKS] == NAMES


async def test_a_file_that_learned_with_a_stand_in_names_it_when_saved():
    """Outside the workbench, the routed checkpoint would answer, and could not be blended."""
    Path("file.yaml").write_text(FILE.replace("model: starter\n", ""))
    async with table() as app:
        await learned(app)
        await app.press("ctrl+s")
        await app.sees("now names starter")
        await learned(app)
        assert not app.workspace.open_file.unsaved
    assert desk_of("Where is my parcel?") == "north"


async def test_a_saved_pair_opens_unchanged_and_a_later_save_leaves_one_learned_file():
    async with table() as app:
        await learned(app)
        await app.press("ctrl+s")
    (first,) = Path().glob("*.safetensors")
    async with table() as app:
        await learned(app)
        assert not app.workspace.open_file.unsaved
        app.workspace.table.go_to_row(50)
        await app.press("enter", *"east", "enter", "escape")
        await app.until(lambda: app.workspace.open_file.unsaved)
        await app.press("ctrl+s")
    (second,) = Path().glob("*.safetensors")
    assert second != first
    assert desk_of("My password again") == "east"


async def test_the_bars_the_similar_rows_and_the_report_explain_the_answer():
    write_rows(45, wrong={7})
    async with table() as app:
        await learned(app)
        await app.sees("asked + learned", "· learned north")
        await app.press("ctrl+j", "n")
        await app.sees("Similar", "north  Hello, please help with my parcel now")
        await app.press("ctrl+j", "d", "e", "8")
        await app.sees("Learning curve", "south, but labelled east  line 9")
        await app.press("enter")
        await app.sees("doubtful: 1 row")


async def test_embedding_shows_its_progress_and_holds_up_no_row_in_view(monkeypatch):
    may_go_on, embed, calls = threading.Event(), Embedder.embed, count()

    def held(embedder, states, pause=None):
        while next(calls) and pause and not may_go_on.wait(0.01):
            pause()
        return embed(embedder, states)

    monkeypatch.setattr(Embedder, "embed", held)
    Path("data.csv").write_text(
        "text,desk\n"
        + "".join(f'"{TEXTS[n % 252]} {n}",{NAMES[n % 3] if n < 200 else ""}\n' for n in range(3000))
    )
    async with table(opens=False) as app:
        await app.sees("embedding 128/")
        await app.press("G")
        await app.until(lambda: app.workspace.table.results.asked.asked[-5:].all())
        may_go_on.set()
        await app.sees("→ learned")


async def test_a_stopped_run_is_not_scored_on_its_easy_rows_alone():
    """The learner answers the rows that it is sure of at once, while the others wait to be asked."""
    write_rows(252, rows=252)
    async with table() as app:
        await learned(app)
        results = app.workspace.table.results
    asked = results.asked
    some = np.arange(252) < 120
    half = replace(
        asked, asked=some, route=np.where(some, asked.route, -1), top=np.where(some, asked.top, np.nan)
    )
    learned_half = LearnedAnswers.of(results.learned.pool, results.learned.learner, half, app.document)
    assert learned_half.is_measured.sum() > 120
    assert replace(results, asked=half, learned=learned_half).score.count == 120


async def test_one_key_turns_learning_off_and_that_is_remembered():
    async with table() as app:
        await learned(app)
        await app.press("L")
        await app.sees("learning is off", "% right")
        assert app.document.learned is None
    async with table() as app:
        await app.sees("learning is off")
        await app.press("L")
        await learned(app)


async def test_a_file_that_learned_from_other_rows_is_only_graded(cli):
    write_rows(150, rows=150)
    cli("learn data.csv --questions file.yaml --embedder starter --output shipped.yaml")
    rows = [f'"{TEXTS[n]}",{NAMES[0]}\n' for n in range(200, 230)]
    Path("data.csv").write_text("text,desk\n" + "".join(rows))
    async with table(questions="shipped.yaml") as app:
        await app.sees("learned from other rows", "learned 33%")
        assert app.document.learned == read_document(Path("shipped.yaml")).learned


async def test_renaming_an_option_keeps_what_it_learned_and_undo_takes_back_only_the_edit():
    async with table() as app:
        await learned(app)
        renamed = app.document.questions_text.replace("north", "northern")
        app.workspace.edit(replace(app.document, questions_text=renamed), undoable=True)
        await app.until(lambda: app.workspace.table.question.names[0] == "northern")
        await learned(app)
        await app.press("ctrl+s")
        assert desk_of("Where is my parcel?") == "northern"
        app.workspace.undo()
        assert app.document.learned
        assert app.document.questions[0].names[0] == "north"


async def test_learning_alone_leaves_no_draft_and_a_draft_names_only_a_file_on_disk():
    async with table() as app:
        await learned(app)
        assert app.workspace.open_file.unsaved
        assert app.workspace.open_file.keep_draft() is None
        app.workspace.edit(app.document.with_threshold("desk", 0.5))
        app.workspace.open_file.keep_draft(closed=True)
        (draft,) = drafts.left_behind()
        assert (draft.document.thresholds, draft.document.learned) == ({"desk": 0.5}, None)


async def test_an_export_brings_its_learned_file():
    async with table() as app:
        await learned(app)
        await app.command("Export as Python")
        await app.press("enter")
        await app.sees("Exported request.py")
    ran = subprocess.run([sys.executable, "request.py"], capture_output=True, text=True, check=True)
    assert '"source": "both"' in ran.stdout
    assert '"choice": "north"' in ran.stdout


async def test_the_published_embedder_is_offered_and_not_fetched_unasked(mock_hub):
    async with table() as app:
        await app.sees("D gets a better embedder")
        assert not mock_hub.requests
        await app.press("D")
        await app.sees("Download embed-english")
