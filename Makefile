PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test test-install bench bench-breadth bench-scale calibration

demo: $(VENV)/.installed
	mkdir -p demo
	$(BIN)/rocwise evaluate examples/flights.csv.gz --label late \
		--score logistic --score forest --score boosting --cost-fp 10 --cost-fn 100 \
		--time scheduled --feature carrier --feature temp --feature visib \
		--report demo/report.html --save demo/policy.json
	@# The live flights do drift, so the monitor's status 1, for an open alert, is expected.
	$(BIN)/rocwise monitor examples/flights_live.csv.gz --policy demo/policy.json \
		--report demo/monitoring.html || test $$? = 1
	@echo "Now open demo/report.html and demo/monitoring.html."

test: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto --dist loadfile

test-install:
	PYTHON=$(PYTHON) bash tests/install.sh

bench: $(VENV)/.installed-bench .venv-nannyml/.installed
	NANNYML_PYTHON=.venv-nannyml/bin/python $(BIN)/python benchmarks/speed.py $(ONLY)

bench-breadth: $(VENV)/.installed-bench
	$(BIN)/python benchmarks/breadth.py $(ONLY)

bench-scale: $(VENV)/.installed-bench
	$(BIN)/python benchmarks/scale.py $(ONLY)

calibration: $(VENV)/.installed
	$(BIN)/python benchmarks/calibration.py $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# NannyML pins versions that rocwise's environment cannot share.
.venv-nannyml/.installed:
	$(PYTHON) -m venv .venv-nannyml
	.venv-nannyml/bin/python -m pip install --quiet nannyml statsmodels
	touch $@

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
