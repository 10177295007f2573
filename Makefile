# The first of these that fits makes the environment. The python3 that macOS ships is 3.9.
PYTHON ?= python3 python3.14 python3.13 python3.12 python3.11 /opt/homebrew/bin/python3 /opt/homebrew/bin/python3.13
VENV ?= .venv
BIN := $(VENV)/bin

# ONNX Runtime has wheels up to Python 3.14, and on an Intel Mac up to 3.13.
NEWEST := (3, 13) if (sys.platform, platform.machine()) == ("darwin", "x86_64") else (3, 14)
VERSION_FITS := import platform, sys; assert (3, 11) <= sys.version_info[:2] <= ($(NEWEST))
# An environment that has been moved still names its old place in its scripts.
HAS_ITS_OWN_PIP := assert sys.prefix in open(sys.prefix + "/bin/pip").read()
VENV_FITS := $(shell $(BIN)/python -I -c '$(VERSION_FITS); $(HAS_ITS_OWN_PIP)' 2>/dev/null && echo yes)

.PHONY: run snake test lint install-check pictures snapshots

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

snapshots: $(VENV)/.dev
	STORE_SNAPSHOTS=1 $(BIN)/pytest tests/ui/test_snapshots.py

ifneq ($(VENV_FITS),yes)
.PHONY: new-venv
$(VENV)/.run $(VENV)/.dev: new-venv
new-venv:
	@create=; \
	for python in $(PYTHON); do \
	  if $$python -I -c '$(VERSION_FITS); import ensurepip' 2>/dev/null; then create="$$python -m venv"; break; fi; \
	done; \
	if [ -z "$$create" ] && command -v uv >/dev/null; then create="uv venv --seed --python >=3.11,<3.14"; fi; \
	if [ -z "$$create" ]; then \
	  echo "laya-tui needs Python 3.11 to 3.14 (3.13 on an Intel Mac), with its venv module. Tried: $(PYTHON)" >&2; \
	  echo "Install Python 3.13 or uv (on a Mac: brew install python@3.13), or run: make PYTHON=/path/to/python" >&2; \
	  exit 1; \
	fi; \
	if [ -f $(VENV)/pyvenv.cfg ]; then echo "Replacing $(VENV), which is broken or has an unfit Python."; rm -rf $(VENV); fi; \
	echo $$create $(VENV); \
	$$create $(VENV)
endif

$(VENV)/.run: pyproject.toml
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.run
