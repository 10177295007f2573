"""Check a question against labelled data."""

from laya_tui.ui.evaluation.screen import EvaluationScreen

__all__ = ["EvaluationScreen"]
