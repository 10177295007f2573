"""The five ready-made question sets, read from their workbench files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from laya_runtime.errors import InputError

PRESETS = ("triage", "email", "guard", "moderation", "router")


def preset_path(name: str) -> Path:
    if name not in PRESETS:
        raise InputError(f"Unknown preset {name!r}. Use {', '.join(PRESETS)}.")
    packaged = Path(__file__).parent / "preset_files"
    return (packaged if packaged.is_dir() else Path(__file__).parents[1] / "presets") / f"{name}.yaml"


def _questions(name: str) -> dict[str, Any]:
    import yaml

    return dict(yaml.safe_load(preset_path(name).read_bytes())["questions"])


def triage_questions() -> dict[str, Any]:
    """Return the questions about a support ticket, which is the state's `message`."""
    return _questions("triage")


def email_questions(categories: Mapping[str, str] | None = None) -> dict[str, Any]:
    """Return the questions about an `email_state`. `categories` maps labels of your own to descriptions."""
    questions = _questions("email")
    if categories:
        questions["category"]["criteria"] = dict(categories)
    return questions


def guard_questions() -> dict[str, Any]:
    """Return the questions about a language model's input, which is the state's `prompt`."""
    return _questions("guard")


def moderation_questions() -> dict[str, Any]:
    """Return the questions about a user's post, which is the state's `post`."""
    return _questions("moderation")


def router_questions() -> dict[str, Any]:
    """Return the questions that help to choose a language model for the state's `request`."""
    return _questions("router")
