# TensorFlow and Hydra need Python 3.11 to 3.13. Choose one with: make run PYTHON=python3.12
PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test check bench

install: .venv/installed

# pip byte-compiles what it installs. Without that, every `import keras` would take 15 s.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --compile --editable ".[dev]"
	$(BIN)/python -m compileall -q src
	touch $@

run: install
	$(BIN)/train dataset=heart model=mlp_25_15

test: install
	$(BIN)/pytest -n 2 --dist loadfile

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python benchmarks/everything.py
