import contextlib
import json
from dataclasses import replace
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laya_runtime.errors import InputError
from laya_snake.files import new_file
from laya_snake.history import Log
from laya_snake.picture.scene import Scene, paint
from laya_snake.recording import MAX_BYTES, MAX_LINE_BYTES, RecordingError, writer
from laya_snake.recording.audit import ask_again, audit
from laya_snake.recording.playback import Playback
from laya_snake.recording.reader import parse, read, shipped
from tests.snake.games import (
    SAMPLE,
    SAMPLE_V2,
    UNASSISTED,
    always,
    as_lines,
    record,
    recording,
    sample_records,
)


def test_the_first_version_still_reads():
    found = audit(read(SAMPLE))
    assert (found.valid, found.complete, found.policy) == (True, True, "random")
    assert (found.steps, found.rounds, found.wins, found.interventions) == (14, 3, 2, 12)


def test_the_second_version_still_reads():
    recorded = read(SAMPLE_V2)
    found = audit(recorded)
    assert (found.valid, found.complete, found.steps, found.rounds) == (True, True, 168, 3)
    assert (found.viewer_moves, found.planner_moves, found.stalls, found.deaths) == (3, 144, 1, 0)
    assert [
        (frame.rules.shield, frame.rules.style) for frame in (recorded.frames[0], recorded.frames[-1])
    ] == [
        ("cycle", "compact"),
        ("loop", "facts"),
    ]


def test_laya_mlxs_recording_replays_and_ours_has_the_same_keys(real):
    path = real / "snake/showcase-first-13-frames.jsonl"
    found = audit(read(path))
    assert (found.valid, found.steps, found.model) == (True, 13, "aac6fef/laya-multilingual-mlx")

    def keys(value):
        return {key: keys(each) for key, each in value.items()} if isinstance(value, dict) else None

    ours = [json.loads(line) for line in record(1).splitlines()]
    assert keys(ours[1]) == keys(json.loads(path.read_text().splitlines()[1]))
    assert keys(ours[2]) == keys(json.loads((real / "snake/showcase-end-record.json").read_text()))


def test_the_shipped_recordings_are_valid_and_show_what_they_promise():
    found = {name: audit(read(path)) for name, path in shipped().items()}
    assert all(each.valid and each.complete and each.model == "starter" for each in found.values())
    assert found["interventions"].interventions and found["full-board"].wins and found["unassisted"].deaths


def test_the_rescue_recording_reaches_its_first_rescue_within_a_second_of_play():
    playback = Playback(read(shipped()["rescue"]))
    playback.advance(1)
    assert playback.frame.rescued


def test_a_death_is_recorded_with_the_move_that_caused_it():
    last = recording(100, always("UP"), rules=UNASSISTED).frames[-1]
    assert (last.board.death, last.decision, last.in_play.decision.executed) == ("wall", None, "UP")


def test_a_file_cut_anywhere_after_its_first_move_replays():
    data = record(3)
    second = data.index(b"\n", data.index(b"\n") + 1)
    for size in range(second, len(data), 7):
        assert audit(parse(BytesIO(data[:size]))).valid


def test_a_bom_crlf_and_blank_lines_are_accepted():
    data = b"\xef\xbb\xbf" + SAMPLE.read_bytes().replace(b"\n", b"\r\n\r\n")
    assert parse(BytesIO(data)) == read(SAMPLE)


def changed(line, path, value, sample=SAMPLE):
    records = sample_records(sample)
    *parents, last = path.split(".")
    target = records[line]
    for key in parents:
        target = target[key]
    target[last] = value(target[last]) if callable(value) else value
    return BytesIO(as_lines(records))


@pytest.mark.parametrize(
    ("line", "path", "value", "problem"),
    [
        (2, "game.body", lambda body: body[::-1], "move 2: game.body"),
        (2, "game.score", 9, "move 2: game.score"),
        (2, "game.seed", 9, "move 2: game.seed"),
        (1, "game.ticks", 5, "move 1: game.ticks"),
        (2, "decision.safe_directions", [], "move 2: the safe directions"),
        (2, "decision.planner_best", "NONE", "move 2: the planner's choice"),
        (2, "stats.interventions", 99, "move 2: it counts 99"),
        (2, "stats.round", 0, "move 2: the round number"),
        (0, "settings.unassisted", True, "the move to execute"),
        (-1, "game.score", 99, "the end record: game.score"),
    ],
)
def test_the_audit_names_the_first_impossible_frame(line, path, value, problem):
    found = audit(parse(changed(line, path, value)))
    assert not found.valid
    assert problem in found.problem


@pytest.mark.parametrize(
    ("line", "path", "value", "problem"),
    [
        (3, "decision.proposer", "planner", "the player's to propose"),
        (30, "decision.proposer", "player", "the planner's to propose"),
        (30, "stats.shield", "cycle", "changes within a round"),
        (30, "decision.planner_best", "NONE", "the planner's choice"),
        (-1, "game.stalled", True, "game.stalled"),
    ],
)
def test_the_audit_holds_the_second_version_to_its_rules(line, path, value, problem):
    assert problem in audit(parse(changed(line, path, value, SAMPLE_V2))).problem


def test_the_audit_finds_moved_food_and_a_proposal_that_is_not_the_likeliest():
    honest = recording(3, always("RIGHT"))
    first, second = honest.frames[:2]
    moved = replace(second, board=replace(second.board, food=(0, 0)))
    assert "game.food" in audit(replace(honest, frames=(first, moved))).problem
    flattered = replace(first, decision=replace(first.decision, answer=always("UP")(None, None)))
    assert "likeliest move is UP" in audit(replace(honest, frames=(flattered,))).problem


@pytest.mark.parametrize(
    ("line", "path", "value", "message"),
    [
        (0, "format", "laya-snake-v3", "line 1: .*laya-snake-v1"),
        (0, "model.prompt", [], "model.prompt must be one of"),
        (1, "game.width", 10**6, "4 to 128"),
        (2, "game.width", 6, "line 3: the board changes size"),
        (1, "game.body", [[0, 0], [0, 0]], "different cells"),
        (1, "game.body", [[0, 0], [[0], 1]], "on the board"),
        (1, "game.food", None, "game.food must be on the board"),
        (1, "game.length", 3, "contradicts"),
        (1, "at", float("nan"), "at must be a number"),
        (1, "at", 10**400, "at must be a number"),
        (3, "at", 0, "no earlier"),
        (1, "type", "round_end", "must follow a move"),
        (1, "decision.probabilities.UP", 1.5, "decision.probabilities.UP"),
        (1, "decision.intervened", lambda flag: not flag, "decision.intervened"),
    ],
)
def test_a_bad_field_is_named(line, path, value, message):
    with pytest.raises(RecordingError, match=message):
        parse(changed(line, path, value))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no moves"),
        (b"[]\n", "not a JSON object"),
        (b"[" * 200_000 + b"\n", "not JSON"),
        (b"1" * 10_000 + b"\n", "not JSON"),
        (SAMPLE.read_text().encode("utf-16"), "UTF-8"),
        (b"\0" * (MAX_LINE_BYTES + 1), "limit of 1 MB"),
        (SAMPLE.read_bytes() * 2, "follow the end record"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_recording_is_refused(data, message):
    with pytest.raises(RecordingError, match=message):
        parse(BytesIO(data))


def test_a_missing_or_oversized_file_is_refused_unread(tmp_path):
    with pytest.raises(RecordingError, match="Cannot read"):
        read(tmp_path / "absent")
    with (tmp_path / "large").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(RecordingError, match="limit of 256 MB"):
        read(tmp_path / "large")


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sampled_from([0, 1, 2, 3, "UP", "LEFT"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=300)
@given(st.sampled_from([SAMPLE, SAMPLE_V2]), st.randoms(use_true_random=True), JSON)
def test_a_damaged_recording_raises_our_error_or_can_be_audited_and_drawn(sample, random, value):
    lines = sample.read_bytes().splitlines(keepends=True)
    number = random.randrange(len(lines))
    records = [json.loads(lines[number])]
    parent, key = records, 0
    while isinstance(child := parent[key], dict | list) and child and random.random() < 0.9:
        parent, key = child, random.choice(list(child) if isinstance(child, dict) else range(len(child)))
    parent[key] = value
    try:
        damaged = parse(BytesIO(b"".join([*lines[:number], as_lines(records), *lines[number + 1 :][:3]])))
    except RecordingError:
        return
    assert audit(damaged).steps
    frame = damaged.frames[min(max(number - 1, 0), len(damaged.frames) - 1)]  # the damaged one
    assert len(paint(Scene(damaged.header, frame, Log().extended(frame)), 80, 24)) == 24


def test_the_recorder_stops_at_the_size_that_the_reader_accepts(monkeypatch):
    monkeypatch.setattr(writer, "MAX_BYTES", 5000)
    with pytest.raises(RecordingError, match="moves so far are kept"):
        record(100)


@pytest.mark.parametrize(
    ("keep_part", "data", "kept"), [(True, b"x", True), (True, b"", False), (False, b"x", False)]
)
def test_a_failure_keeps_only_a_part_that_is_of_use(tmp_path, keep_part, data, kept):
    with contextlib.suppress(KeyboardInterrupt), new_file(tmp_path / "a/b", keep_part=keep_part) as write:
        if data:
            write(data)
        raise KeyboardInterrupt
    assert (tmp_path / "a/b").exists() == kept


def test_writing_over_bytes_leaves_later_data_at_the_end(tmp_path):
    with new_file(tmp_path / "game") as write:
        write(b"v1 first")
        write(b"v2", 0)
        write(b" second")
    assert (tmp_path / "game").read_bytes() == b"v2 first second"


def test_a_read_only_folder_is_named(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")  # modes do not bind root, which containers run as

    monkeypatch.setattr(type(tmp_path), "open", refuse)
    with (
        pytest.raises(InputError, match=r"Cannot write .*game: Permission denied"),
        new_file(tmp_path / "game"),
    ):
        pass


def test_asking_again_counts_agreement():
    recorded = recording(10, always("RIGHT"))
    same, other = ask_again(recorded, always("RIGHT")), ask_again(recorded, always("LEFT"))
    assert (same.boards, same.agreement, same.same_executed, same.largest_probability_gap) == (10, 1, 10, 0)
    assert (other.agreement, other.largest_probability_gap) == (0, 1)


def test_playback_follows_recorded_time_and_jumps_between_interventions():
    source = recording(30)
    frames = tuple(replace(frame, at=5 + index / 4) for index, frame in enumerate(source.frames))
    playback = Playback(replace(source, frames=frames))
    playback.advance(1.1)
    assert playback.index == 4
    playback.advance(1000)
    assert playback.finished
    assert playback.mark_after(playback.index) is None
    playback.seek(0)
    visited = [0] if playback.frame.intervened else []
    while (mark := playback.mark_after(playback.index)) is not None:
        assert playback.mark_before(mark) == (visited[-1] if visited else None)
        playback.seek(mark)
        visited.append(mark)
        assert playback.log.entries[0].last == playback.frame.board.ticks + 1
    assert visited == [index for index, frame in enumerate(frames) if frame.intervened] != []
