PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test bench trials load conformance quick lint lock

demo: .venv/.installed  ## Ask a sandbox Odoo a few questions through the MCP server
	$(BIN)/odoogate demo

test: lint  ## Everything, against real Odoo 19 and 14
	$(BIN)/pytest -n 2 --dist loadfile

trials: .venv/.installed  ## 200 seeded trials of lost replies, time-outs, kill -9 and races
	$(BIN)/pytest -n 2 -m slow tests/once/test_once_trials.py

load: .venv/.installed  ## 50 people make 10,000 calls to two replicas, and one is killed
	$(BIN)/pytest -s -m slow tests/team/test_team_load.py

conformance: .venv/.installed  ## The official MCP suite, in both eras; needs Node 24 on PATH
	$(BIN)/pytest -s -m slow tests/team/test_team_conformance.py

bench: .venv/.installed  ## Tokens, time and memory beside two peers; options go in ARGS
	@$(BIN)/python -m bench $(ARGS)

quick: .venv/.installed  ## The tests that need no Odoo
	$(BIN)/pytest -m "not odoo and not slow"

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: .venv/.installed  ## Pin the versions that `make` installs
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o requirements.lock

.venv/.installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "odoogate needs Python 3.11 or later: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[agent,dev,server]'
	touch $@
