"""Lint, stability, sensitivity and evaluation, as plain functions."""
