# Each target makes the virtual environment it needs. Pass flags like: make train ARGS="--players 4"
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: train test lint examples

train: $(VENV)/train.installed
	$(BIN)/blitz train $(ARGS)

test: $(VENV)/dev.installed
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(VENV)/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npx --yes @biomejs/biome@2.6.11 ci --error-on-warnings

examples:
	PYTHON=$(PYTHON) bash examples/run_isolated.sh $(ARGS)

$(VENV)/%.installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --disable-pip-version-check -q -c constraints.txt -e ".[$*]"
	touch $@
