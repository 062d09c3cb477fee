# Each target does its own set-up, in .venv. All that it needs is Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint pins

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || { $(BIN)/python -m ensurepip > /dev/null && $(BIN)/python -m pip install --quiet uv; }
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable ".[dask,encoders]" --group dev
	touch $@

demo: .venv/installed
	$(BIN)/labelmend clean examples/tickets.csv --label team --id id -o build/demo --overwrite
	$(BIN)/python examples/show_fixes.py build/demo

test: .venv/installed
	$(BIN)/pytest -n 2

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pins: .venv/installed
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml -o constraints.txt
