PYTHON ?= python3
PORT ?= 8000
BIN = .venv/bin
INSTALL = $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: install demo test lint bench pins

install: .venv/installed

demo: .venv/installed
	$(BIN)/hammerprice demo --port $(PORT)

test: .venv/installed-for-tests
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-for-tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-for-tests
	$(BIN)/python -m benchmarks $(ARGS)

# Needs uv. Versions only, so that the file works with any package index.
pins:
	uv pip compile pyproject.toml --extra test --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-for-tests: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[test]'
	touch $@ .venv/installed
