PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint acceptance bench docs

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
	$(BIN)/pytest -n 2 --dist loadfile -m "not acceptance"

acceptance: .venv/.installed
	$(BIN)/pytest -n 2 --dist loadfile -m acceptance

bench: .venv/.installed
	$(BIN)/python -m benchmarks.all

docs: .venv/.installed
	$(BIN)/python -m docs.reference.generate
