import json
import re
from dataclasses import replace
from functools import reduce
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image
from rich.text import Text

from laya_runtime.errors import InputError
from laya_snake.board import Game
from laya_snake.export import clip as clips
from laya_snake.export import gif
from laya_snake.export.clip import Clip, export
from laya_snake.frames import Frame, Rules
from laya_snake.history import LOG_LENGTH, Log
from laya_snake.picture.field import field
from laya_snake.picture.lines import width_of
from laya_snake.picture.palette import paint_of
from laya_snake.picture.scene import Scene, paint
from laya_snake.picture.strips import Timeline, timeline
from laya_snake.policies import decide
from laya_snake.prompts import Style, build
from laya_snake.shield import survey
from tests.snake.games import CYCLE, HEADER, LOOP, UNASSISTED, always, board, dawdler, recording

HOSTILE = replace(HEADER, name="[/x]\x1b[2J<b>&\u202e模型\ud800\uffff" * 3, hardware="\x07\n" * 50)
REFUSED = recording(1, always("LEFT")).frames[0]
DEAD = recording(100, always("UP"), rules=UNASSISTED).frames[-1]
WON = recording(1, width=4, height=4, initial_length=15).frames[-1]
# The snake fences off the six cells of the top left corner, and the player wants to go in.
FENCE = board([(3, 0), (3, 1), (3, 2), (2, 2), (1, 2), (0, 2), (0, 3), (0, 4), (1, 4)], (20, 9), 24, 16)
RESCUED = Frame(0, FENCE, LOOP, decide(FENCE, always("LEFT"), LOOP))
AGREED = Frame(0, FENCE, LOOP, decide(FENCE, always("RIGHT"), LOOP))
KEYS = (("space", "pause"), ("?", "keys"), ("q", "quit"))
SIZES = [(80, 24), (120, 36), (160, 45)]
LED = recording(17, dawdler, width=4, height=4, initial_length=2, rules=LOOP).frames[-1]
TINY = recording(1, initial_length=2, rules=LOOP).frames[0]
HUGE = recording(1, width=128, height=128, initial_length=300, seed=10**80).frames[0]


def text(scene, width=80, height=24):
    return "\n".join("".join(part for part, _ in line) for line in paint(scene, width, height))


@given(
    st.sampled_from([REFUSED, DEAD, WON, HUGE, Frame(0, Game().board, CYCLE), RESCUED, LED, TINY]),
    st.sampled_from([HEADER, HOSTILE]),
    st.integers(1, 220),
    st.integers(1, 70),
    st.booleans(),
    st.booleans(),
)
@example(REFUSED, HEADER, 20, 8, True, True)
@example(TINY, HEADER, 80, 24, True, False)
@example(HUGE, HOSTILE, 60, 8, True, True)
def test_every_size_is_filled_exactly_with_harmless_text(frame, header, width, height, cycle, swap):
    scene = Scene(
        header,
        frame,
        Log().extended(RESCUED if swap else REFUSED),
        (0.0, 0.0, 3.5),
        ((" 12/s ", "text"),),
        sending_to="laya.example" if swap else "",
        notice="note\x1b",
        keys=KEYS,
        max_speed=cycle,
        show_way=cycle,
        swap_prompt=swap,
    )
    lines = paint(scene, width, height)
    assert [width_of(line) for line in lines] == [width] * height
    assert all(paint_of(ink) for line in lines for _, ink in line)
    assert not {char for line in lines for part, _ in line for char in part} & set("\x1b\x07\u202e\ud800")


def test_80x24_shows_the_whole_board_and_who_decided_what():
    shown = text(
        Scene(
            HEADER, REFUSED, Log().extended(REFUSED), notice="a notice", keys=(("?", "keys"), ("q", "quit"))
        )
    )
    for expected in (
        "starter, not Laya's weights",
        "a test machine",
        "A text model reads a prompt and picks each move; the shield checks it.",
        "─ 24×16 ─",
        "100% ✗",
        "Safe route?    yes  90% ✓",
        "left turns back; down is safe",
        "✗ left  turns back",
        "acted 1×",
        "a notice",
    ):
        assert expected in shown


@pytest.mark.parametrize("width", [30, 44, 60, 200])
def test_the_starter_is_named_for_what_it_is_in_a_narrow_pane_too(width):
    scene = Scene(HEADER, REFUSED, badge=((" PAUSED  MAX SPEED ", "text"),))
    assert "starter, not Laya's weights" in text(scene, width)


def test_a_death_keeps_the_fatal_move_on_show():
    shown = text(Scene(HEADER, DEAD))
    assert all(
        part in shown for part in ("DEAD: it hit the wall", "SHIELD OFF", "the shield is off", "100% ✗")
    )


def test_a_board_that_does_not_fit_is_followed_and_says_so():
    lines = paint(Scene(HEADER, HUGE), 80, 24)
    assert any(ink.startswith("head") for line in lines for _, ink in line)
    assert "of 128×128" in text(Scene(HEADER, replace(HUGE, board=replace(HUGE.board, seed=7))))


@pytest.mark.parametrize("style", Style)
@pytest.mark.parametrize(
    ("size", "swap", "columns"),
    [((80, 24), True, slice(8, 48)), ((120, 36), True, slice(8, 72)), ((160, 45), False, slice(107, 158))],
)
def test_the_prompt_shows_in_full(style, size, swap, columns):
    scene = Scene(
        HEADER, replace(REFUSED, rules=Rules(style)), notice="n", keys=(("q", "quit"),), swap_prompt=swap
    )
    shown = " ".join(line[columns].strip() for line in text(scene, *size).splitlines())
    prompt = build(style, REFUSED.board, survey(REFUSED.board))
    assert prompt.state in shown
    for question in prompt.questions.values():
        assert all(
            part in shown for part in (question["instructions"], *question.get("criteria", {}).values())
        )


def live(frame, log=(), **more):
    """A scene as a game shows it, with the notice and the keys taking their rows."""
    return Scene(HEADER, frame, reduce(Log.extended, log, Log()), notice="n", keys=KEYS, **more)


def words_under_the_bars(style, size, left):
    frame = replace(RESCUED, rules=replace(LOOP, style=style))
    side = " ".join(" ".join(line[left:-2] for line in text(live(frame), *size).splitlines()).split())
    shown = re.findall(r"% [✓✗] (.*?) (?=[↓←→] |Safe route\?)", side)[:4]
    return shown, list(build(style, FENCE, frame.truth()).questions["move"]["criteria"].values())


@pytest.mark.parametrize("style", Style)
def test_the_words_that_the_model_read_stand_under_each_bar(style):
    shown, options = words_under_the_bars(style, (120, 36), 77)
    assert shown == options


@pytest.mark.parametrize(
    ("style", "left"),
    [
        (Style.COMPACT, "Unsafe. Traps the snake."),
        (Style.DETAILED, "…unsafe and could trap…"),
        (Style.FACTS, "…distance 27. Space 6."),
    ],
)
def test_80x24_keeps_the_words_that_matter_most(style, left):
    assert words_under_the_bars(style, (80, 24), 53)[0][2] == left


def pixels(lines, colour):
    """Count the half characters of that colour, taking thin marks for background."""
    count = 0
    for part, ink in (run for line in lines for run in line):
        front, _, back = ink.removeprefix("bold ").partition(" on ")
        covered = 2 * part.count("█") + part.count("▀") + part.count("▄")
        count += covered * (front == colour) + (2 * len(part) - covered) * (back == colour)
    return count


@pytest.mark.parametrize("scale", [2, 3, 4, 5])
def test_a_rescue_shows_the_dead_end_and_the_loop_at_each_scale(scale):
    lines = field(RESCUED, 24 * scale + 2, 8 * scale + 2, show_way=False)
    assert (width_of(lines[0]), len(lines)) == (24 * scale + 2, 8 * scale + 2)
    cells = [pixels(lines, colour) / scale**2 for colour in ("trap", "error", "success")]
    assert cells == [5, 1, 1]  # the dead end's six cells include the refused move's
    route = "".join(part for line in lines for part, ink in line if ink.startswith("route"))
    assert "│" in route and "╯" in route
    assert "left is a dead end; right is safe" in text(Scene(HEADER, RESCUED))
    assert "← left is a dead end; → right keeps the loop" in text(Scene(HEADER, RESCUED), 160, 45)


@pytest.mark.parametrize(("width", "height"), [*SIZES, (120, 30)])
def test_the_board_takes_over_two_fifths_of_the_screen(width, height):
    lines = text(live(AGREED), width, height).splitlines()
    top, bottom = (next(n for n, line in enumerate(lines) if line.lstrip()[:1] == corner) for corner in "╭╰")
    assert "─ 24×16 ─" in lines[top]
    assert (lines[top].index("╮") - lines[top].index("╭") + 1) * (bottom - top + 1) > 0.4 * width * height


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("style", Style)
@pytest.mark.parametrize("log", [(), (RESCUED,)], ids=["before a rescue", "after one"])
def test_the_shield_says_what_it_rules_out_even_when_the_model_agrees(size, style, log):
    shown = text(live(replace(AGREED, rules=replace(LOOP, style=style)), log, max_speed=True), *size)
    assert not AGREED.intervened
    for verdict in ("✗ up    hits the wall", "✗ down  turns back", "✗ left  is a dead end"):
        assert verdict in shown


@pytest.mark.parametrize("size", SIZES)
def test_at_max_speed_the_latest_rescue_of_the_round_stays_in_view(size):
    later = replace(AGREED, board=replace(FENCE, ticks=500))
    walls = [Frame(0, FENCE, LOOP, decide(FENCE, always(way), LOOP)) for way in ("UP", "DOWN")] * LOG_LENGTH
    scene = live(later, [RESCUED, *walls], max_speed=True)
    assert "rescue: move 1 " in text(scene, *size)
    assert pixels(paint(scene, *size), "trap") == 5
    assert "rescue" not in text(replace(scene, frame=replace(later, round=2)), *size)


def test_the_planners_lead_and_a_stall_are_announced():
    assert "The planner leads" in text(Scene(HEADER, LED))
    stalled = text(Scene(HEADER, LED.ending(replace(LED.board, stalled=True))))
    assert "STALLED" in stalled and "the snake is safe" in stalled and "The planner leads" not in stalled


def test_an_estimate_is_green_when_correct_and_red_when_wrong():
    answer = replace(REFUSED.decision.answer, dead_end_risk=0.2, food_reachable=0.3)
    scene = Scene(HEADER, replace(REFUSED, decision=replace(REFUSED.decision, answer=answer)))
    marks = [(part.strip(), ink) for line in paint(scene, 160, 45) for part, ink in line]
    assert ("correct ✓", "success") in marks and ("wrong ✗", "bold error") in marks
    assert "Food in reach?  no  70% ✗" in text(scene)


def test_the_latency_has_a_sparkline_and_percentiles():
    shown = text(Scene(HEADER, REFUSED, latencies=(4.0,) * 97 + (2.0, 16.0, 32.0)))
    assert "P50 4.0 P99 16 ms" in shown
    assert "▁▁▄█" in shown


def test_the_timeline_marks_interventions_and_the_place():
    assert "".join(part for part, _ in timeline(Timeline(50, 101, (20, 90)), 11)) == "━━◆━━●───◆─"


@pytest.fixture(scope="module")
def paced():
    source = recording(12, header=HOSTILE)
    return replace(source, frames=tuple(replace(frame, at=n / 10) for n, frame in enumerate(source.frames)))


def test_a_gif_has_a_frame_for_each_move_at_the_recorded_pace(paced, tmp_path):
    export(paced, Clip(start=3, moves=5, speed=2), tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as image:
        assert (image.n_frames, image.size, image.info["duration"]) == (5, (664, 408), 50)


def test_letters_are_drawn_with_no_system_font(monkeypatch):
    monkeypatch.setattr(gif, "_FONTS", ())
    monkeypatch.setattr(gif, "_PLAIN_FONT", (("absent.ttf", 0),) * 2)
    monkeypatch.setattr(gif, "_font", gif._font.__wrapped__)
    assert (
        gif._glyph.__wrapped__("↑", False).tobytes()
        == gif._glyph.__wrapped__("^", False).tobytes()
        != bytes(128)
    )


def test_an_svg_is_well_formed_and_shows_the_chosen_move(paced, tmp_path):
    export(paced, Clip(start=7), tmp_path / "a.svg")
    assert "move 7 " in " ".join(" ".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext()).split())


def test_an_asciicast_starts_with_the_whole_screen(paced, tmp_path):
    export(paced, Clip(), tmp_path / "a.cast")
    head, _, first, *rest = map(json.loads, (tmp_path / "a.cast").read_bytes().splitlines())
    assert (head["version"], head["width"], head["height"]) == (2, 80, 24)
    assert len(Text.from_ansi(first[2]).plain) >= 80 * 23
    assert [event[0] for event in rest[:-1]] == [n / 10 for n in range(1, 12)]


@pytest.mark.parametrize(
    ("name", "clip", "message"),
    [
        ("a.mp4", Clip(), r"\.gif, \.svg or \.cast"),
        ("a.svg", Clip(start=13), "has 12 moves"),
        ("a.gif", Clip(), "at most 5"),
    ],
)
def test_an_impossible_export_leaves_no_file(paced, tmp_path, monkeypatch, name, clip, message):
    monkeypatch.setattr(clips, "MAX_GIF_CELLS", 5 * 80 * 24)
    with pytest.raises(InputError, match=message):
        export(paced, clip, tmp_path / name)
    assert not list(tmp_path.iterdir())
