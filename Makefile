PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint docs reference playthroughs notebooks pictures

demo: $(VENV)/installed
	$(BIN)/supplymind run scarcity_negotiation --policy adaptive --ladder

# The tests start many processes, which should not each compile the Python sources.
test: export PYTHONDONTWRITEBYTECODE =
test: $(VENV)/installed
	$(BIN)/python -m pytest -q -n logical --maxprocesses 4 --dist loadfile --no-loadscope-reorder

lint: $(VENV)/installed
	$(BIN)/python -m pip install -q -e ".[lint]"
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/installed
	$(BIN)/python -m pip install -q -e ".[docs]"
	$(BIN)/python -m sphinx -q --fail-on-warning --keep-going docs build/docs

reference: $(VENV)/installed
	$(BIN)/python docs/generate.py

playthroughs: $(VENV)/installed
	RECORD_PLAYTHROUGHS=1 $(BIN)/python -m pytest -q tests/test_recorded_play.py

notebooks: $(VENV)/installed
	$(BIN)/python -m pip install -q -e ".[notebooks,llm,train]"
	$(BIN)/python notebooks/run.py

# Needs Chromium or Chrome on the PATH.
pictures: $(VENV)/installed
	$(BIN)/python -m pip install -q "playwright>=1.50"
	$(BIN)/python docs/images/report.py

$(VENV)/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "SupplyMind needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e ".[test]"
	touch $@
