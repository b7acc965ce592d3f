PYTHON ?= python3
BIN := .venv/bin

# With no ENV, a script plays five tasks. With ENV, a person does: ENV='ClickButton -f 12'
SCRIPTED := click-button enter-text drag-box choose-list copy-paste \
	--agent scripted --real-time --episodes 5 --output build/demo
# Shells also set ENV, to a start-up file, so only one on make's command line counts.
RECORD := $(if $(filter command line,$(origin ENV)),$(ENV),$(SCRIPTED))

.PHONY: install demo lint test clean

install: .venv/.installed
	@$(BIN)/python scripts/provide_browser.py

.venv/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "wobdemo needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	exec $(BIN)/wobdemo record --video out.mp4 $(RECORD)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest

clean:
	rm -rf .venv .legacy build dist
