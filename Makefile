PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo quick test soak lint kafka chaos bench

demo: $(VENV)/with-nothing ## Watch the service work on a sample feed
	@$(BIN)/firstcopy demo

quick: $(VENV)/with-dev ## The tests that need no server, in about two minutes
	$(BIN)/python -m firstcopy.cli.precompile
	$(BIN)/pytest --numprocesses auto --dist worksteal -m 'not server and not slow' $(ARGS)

test: $(VENV)/with-dev ## The tests of CI, on a real broker
	$(BIN)/python -m firstcopy.cli.precompile # once, and not in each worker
	$(BIN)/pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

soak: $(VENV)/with-dev ## The few tests that take too long for CI
	$(BIN)/pytest -m soak $(ARGS)

lint: $(VENV)/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

kafka: $(VENV)/with-dev ## A broker on 127.0.0.1:9092, until Ctrl-C
	$(BIN)/python -m tests.support.broker

chaos: $(VENV)/with-dev ## A long run under faults
	$(BIN)/python -m tests.chaos $(ARGS)

bench: $(VENV)/with-bench ## The figures of docs/performance.md
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("firstcopy needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.$(if $(filter-out nothing,$*),[$*])'
	@touch $@
