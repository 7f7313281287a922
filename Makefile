# Every target does its own set-up. PYTHON is any CPython from 3.11 on; give each its own VENV.
PYTHON ?= python3
VENV ?= .venv

BIN := $(abspath $(VENV))/bin
DEMO := target/demo

.PHONY: demo test test-rust test-python lint lint-recorder fuzz bench build wheel

demo: build
	@mkdir -p $(DEMO) && rm -f $(DEMO)/shop.adb
	$(BIN)/adb record -o $(DEMO)/shop.adb fixtures/agents/shop.py
	@if [ -t 0 ] && [ -t 1 ]; then \
		echo; echo "Two lamps at 40 with 10% off should cost 72. To find out why they do not, try:"; \
		sed 's/^/    /' fixtures/agents/shop.tour; echo; \
		$(BIN)/adb replay $(DEMO)/shop.adb; \
	else \
		$(BIN)/adb replay $(DEMO)/shop.adb --echo < fixtures/agents/shop.tour; \
	fi

test: test-rust test-python

test-rust:
	cargo test --locked

test-python: build $(VENV)/test.stamp $(VENV)/oldest.stamp
	$(BIN)/pytest --numprocesses auto

lint: lint-recorder $(VENV)/test.stamp
	cargo fmt --all --check
	cargo clippy --locked --all-targets -- --deny warnings
	cp Cargo.lock fuzz/
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target -- --deny warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Each back end is compiled only for the Python that uses it.
lint-recorder: $(VENV)/demo.stamp
	PYO3_PYTHON=$(BIN)/python cargo clippy --locked --package adb-recorder -- --deny warnings

fuzz:
	for target in sealed_trace damaged_file commands; do fuzz/run $$target -max_total_time=60 || exit; done

bench: build
	$(BIN)/python benchmarks/overhead.py

build: $(VENV)/demo.stamp
	env -u CONDA_PREFIX VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release --locked

wheel: $(VENV)/demo.stamp
	$(BIN)/maturin build --release --locked --interpreter $(BIN)/python --out dist

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "adb needs Python 3.11 or later: run make PYTHON=python3.13")'
	$(PYTHON) -m venv $(VENV)

# Beside the newest LangGraph, so that one build of adb and one copy of their dependencies serve both.
$(VENV)/oldest.stamp: requirements/oldest.txt $(VENV)/pyvenv.cfg
	rm -rf $(VENV)/oldest
	$(BIN)/python -m pip install --quiet --no-deps --target $(VENV)/oldest/site-packages --requirement $<
	@touch $@

$(VENV)/%.stamp: requirements/%.txt requirements/demo.txt $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --requirement $<
	@touch $@
