PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run snake test lint install-check pictures

run: $(VENV)/.run
	$(BIN)/laya-tui $(ARGS)

snake: $(VENV)/.run
	$(BIN)/laya-snake $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest -n auto $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install-check: $(VENV)/.dev
	$(BIN)/python -m tests.installation

pictures: $(VENV)/.run
	$(BIN)/python docs/pictures.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.run
