"""No keys, typing speed or terminal size crashes the real program. `python -m tests.monkey` runs longer."""

import os
from itertools import islice

import pytest

from tests.monkey import ENTER, ESCAPE, bursts, play

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a pty")
CTRL_S, F9, DOWN, PAGE_DOWN = "\x13", "\x1b[20~", "\x1b[B", "\x1b[6~"


def test_the_bursts_and_sizes_that_crashed_the_first_release():
    back = ESCAPE * 3
    play(["\t" + F9, back, CTRL_S + ENTER * 2, (100, 12), "\t\t" + DOWN + PAGE_DOWN, (20, 24), F9, back])


@pytest.mark.parametrize(("seed", "table"), [(1, False), (2, True)])
def test_random_bursts_and_resizes(seed, table):
    assert play(islice(bursts(seed), 30), table=table) == 30
