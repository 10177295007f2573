"""A whole table, its evaluation and its tuning, on a server."""

import time
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from laya_runtime.specification.data import Source
from laya_tui.runs.run import Run
from tests.remote.mock_server import answer_when
from tests.remote.screens import agree, asking, host
from tests.remote.test_commands import write_rows
from tests.ui.table.helpers import filled, listed_lines

ROWS = 30


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(ROWS // 3)


@asynccontextmanager
async def table_on(server):
    async with asking(server, data=Source(Path("data.csv"))) as ui:
        await ui.until(lambda: ui.workspace.shows_row)
        await ui.settled()
        yield ui


def rows_sent(server):
    return {state for state in server.states if state[-1:].isdigit()}


async def test_a_table_fills_from_loopback_unasked_and_starts_over_when_unpinned(server):
    server.shape = "typesafe"
    async with table_on(server) as ui:
        await filled(ui)
        await ui.sees("100% right", "cuts unknown")
        await ui.press("e")
        await ui.sees("jev-1.2", "unknown, as the server")
        await ui.press("escape", "f4", "p")
        await ui.until(lambda: ui.workspace.table.results.run.models == ("starter",))


async def test_each_wording_of_a_table_goes_to_another_machine_only_when_confirmed(far_server):
    async with table_on(far_server) as ui:
        await ui.sees("Press p to send all")
        await ui.press("p")
        await ui.sees(f"The {ROWS} rows of data.csv would leave")
        await ui.press("enter")
        await ui.settled()
        assert rows_sent(far_server) == {"Please refund order 0"}

        await ui.press("p")
        await agree(ui, f"Send to {host(far_server)}?")
        await filled(ui)
        assert len(rows_sent(far_server)) == ROWS

        far_server.seen.clear()
        reworded = ui.document.raw_questions["intent"] | {"instructions": "What is wanted?"}
        ui.workspace.edit(ui.document.with_question("intent", reworded))
        await ui.sees("Press p to send all")
        await ui.settled()
        assert rows_sent(far_server) == {"Please refund order 0"}


@pytest.mark.parametrize(("key", "done"), [("e", "100.0%"), ("t", "Nothing changes")])
async def test_an_evaluation_and_a_tuning_run_are_confirmed_first(far_server, key, done):
    async with table_on(far_server) as ui:
        await ui.press(key)
        await ui.sees("would leave")
        await ui.settled()
        assert len(rows_sent(far_server)) == 1
        await agree(ui, "would leave")
        await ui.sees(done)
        assert f"text goes to {host(far_server)}" in ui.lines[0]


async def test_a_failed_table_gives_the_reason_and_resumes(server):
    def fail_late(handler):
        is_late = len(rows_sent(server)) > 8 and handler.path.endswith("batch")
        return handler.send(402, {"detail": "out of credit"}) if is_late else handler.answer()

    server.always = fail_late
    async with table_on(server) as ui:
        await ui.sees("answered 402: out of credit", "p tries again")
        done = int(ui.workspace.table.results.answers.is_measured.sum())
        server.always, server.seen = None, []
        await ui.press("p")
        await filled(ui)
        assert 0 < len(rows_sent(server)) == ROWS - done < ROWS


async def test_the_report_lists_the_rows_that_the_server_refused(server):
    answer_when(server, "order 3", {"type": "refusal"})
    async with table_on(server) as ui:
        await ui.press("e")
        await ui.sees("line 11: No answer: the server refused")
        await ui.press("escape")
        await ui.sees("100% right · 1 left out")


async def test_a_table_stops_if_the_server_never_gives_probabilities(server, monkeypatch):
    def check_on_a_busy_screen(run, check=Run.check_measurable):
        if len(run.unmeasured) > 20:
            time.sleep(1)
        check(run)

    monkeypatch.setattr(Run, "check_measurable", check_on_a_busy_screen)
    write_rows(50)
    answer_when(server, "", {"type": "choice", "choice": "refund"})
    async with table_on(server) as ui:
        await ui.sees("cannot be measured without probabilities")
        assert len(rows_sent(server)) < 150


async def test_a_table_is_compared_and_the_rows_that_differ_open(far_server):
    far_server.shape = "openrouter"
    answer_when(far_server, "order 3", {"type": "choice", "choice": "cancellation"})
    async with table_on(far_server) as ui:
        await ui.press("f4", "c")
        await ui.sees("On what?")
        await ui.press("down", "enter")
        far_server.script = [lambda handler: handler.send(402, {"detail": "out of credit"})]
        await agree(ui, "would leave")
        await ui.sees("out of credit")
        await ui.press("r")
        await ui.sees(
            f"disagrees on 1 of {ROWS} rows", "ms a row", "$0.000900", "line 11  Please refund order 3"
        )
        await ui.press("enter")
        await ui.until(lambda: listed_lines(ui) == [11])
