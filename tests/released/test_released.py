"""A program written against a release keeps working. The records beside this file are never edited."""

import json
from pathlib import Path

import pytest

import laya_runtime as laya
from tests.alike import assert_alike
from tests.released import surface

RECORDS = {path.stem: json.loads(path.read_text()) for path in Path(__file__).parent.glob("*.json")}
FASTER_BY_DEFAULT = {"batch_size", "cache_prompts"}  # their defaults change only the speed
CHANGED_KEYS = {"suggested_threshold"}  # each has its upgrade step in the changelog
UPGRADE_STEPS = {
    "laya_snake --model": "laya_snake --shield cycle --prompt compact --model"
}  # of CHANGELOG.md


def without_announced_changes(value):
    if isinstance(value, dict):
        return {
            key: without_announced_changes(each) for key, each in value.items() if key not in CHANGED_KEYS
        }
    return list(map(without_announced_changes, value)) if isinstance(value, list) else value


def recorded(part):
    return [
        pytest.param(key, value, id=f"{release}-{key}")
        for release, record in RECORDS.items()
        for key, value in record[part].items()
    ]


@pytest.mark.parametrize("release", RECORDS)
def test_every_name_is_still_exported(release):
    assert set(RECORDS[release]["names"]) <= set(laya.__all__)


@pytest.mark.parametrize(("name", "released"), recorded("signatures"))
def test_arguments_keep_their_names_places_and_defaults(name, released):
    current = surface.signatures()[name]
    by_name = {each[0]: each for each in current}
    for place, (argument, kind, default) in enumerate(released):
        assert argument in by_name
        if kind == "POSITIONAL_OR_KEYWORD":
            assert current[place][:2] == [argument, kind]
        if argument not in FASTER_BY_DEFAULT:
            assert by_name[argument][2] == default
    required = [each[0] for each in current if "_empty" in each[2] and not each[1].startswith("VAR")]
    assert set(required) <= {each[0] for each in released}


def test_documented_attributes_remain(starter):
    questions = laya.triage_questions()
    starter.predict("Refund me", questions)
    row = starter.prepare("Refund me", questions)[0]
    router = laya.Router()
    documented = [
        (starter, "name engine device dtype"),
        (starter.timings, "prepare_ms forward_ms decode_ms total_ms"),
        (row, "ids markers tokens_per_option distinct_options instruction options state"),
        (row.state, "tokens kept dropped"),
        (router, "loaded resident max_loaded"),
        (router.route("Refund me"), "model reason rule"),
    ]
    assert [name for owner, names in documented for name in names.split() if not hasattr(owner, name)] == []


@pytest.mark.parametrize(("command", "released"), recorded("flags"))
def test_commands_keep_their_flags(command, released):
    assert set(released) <= set(surface.flags(command))


@pytest.mark.parametrize(("call", "released"), recorded("calls"))
def test_commands_keep_their_results_and_exit_codes(call, released, tmp_path):
    for before, after in UPGRADE_STEPS.items():
        call = call.replace(before, after)
    assert_alike(
        surface.outcome(call, tmp_path), without_announced_changes(released), within=2e-3, new_keys=True
    )
