PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test bench calibration

demo: $(VENV)/.installed
	$(BIN)/rocwise evaluate examples/flights.csv.gz --label late \
		--score logistic --score forest --score boosting --cost-fp 10 --cost-fn 100

test: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto --dist loadfile

bench: $(VENV)/.installed-bench
	$(BIN)/python benchmarks/speed.py $(ONLY)

calibration: $(VENV)/.installed
	$(BIN)/python benchmarks/calibration.py $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
