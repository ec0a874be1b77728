PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint acceptance bench

.venv/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps -r requirements.txt
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation -e .
	touch $@

demo: .venv/.installed
	$(BIN)/corrocast demo demo-site

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest -m "not acceptance"

acceptance: .venv/.installed
	$(BIN)/pytest -m acceptance

bench: .venv/.installed
	$(BIN)/python -m benchmarks.all
