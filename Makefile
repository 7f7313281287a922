# Every target does its own set-up. PYTHON is any CPython from 3.11 on; give each its own VENV.
PYTHON ?= python3
VENV ?= .venv
# The Cargo profile that the tests run against.
PROFILE ?= dev

BIN := $(abspath $(VENV))/bin
DEMO := target/demo
DEVELOP := env -u CONDA_PREFIX VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --locked

# Hundreds of test processes import the same modules, which the first of them compiles.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-rust test-python lint lint-rust fuzz bench picture build wheel vsix

demo: build
	@mkdir -p $(DEMO) && rm -f $(DEMO)/shop.adb
	$(BIN)/adb record -o $(DEMO)/shop.adb fixtures/agents/shop.py
	@if [ -t 0 ] && [ -t 1 ]; then \
		echo; echo "Two lamps at 40 with 10% off should cost 72. To find out why they do not, step with s to"; \
		echo "the line that adds up the total, and press l on a price that looks wrong."; \
		printf "Enter opens the trace. "; read -r _; \
		$(BIN)/adb replay $(DEMO)/shop.adb; \
	else \
		$(BIN)/adb replay $(DEMO)/shop.adb --echo < fixtures/agents/shop.tour; \
	fi

test: test-rust test-python

# With the recorder counted in, dependencies get the features that it needs, and are built only once.
test-rust:
	cargo test --locked --profile $(PROFILE) --workspace --exclude adb-fuzz-targets

test-python: $(VENV)/test.stamp $(VENV)/oldest.stamp
	$(DEVELOP) --profile $(PROFILE)
	$(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder

lint: lint-rust $(VENV)/test.stamp
	cargo fmt --all --check
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Each of the recorder's back ends is compiled only for the Python that uses it.
lint-rust: $(VENV)/pyvenv.cfg
	PYO3_PYTHON=$(BIN)/python cargo clippy --locked --workspace --all-targets --no-default-features -- --deny warnings

fuzz:
	for target in sealed_trace damaged_file commands; do fuzz/run $$target -max_total_time=60 || exit; done

bench: build $(VENV)/test.stamp $(VENV)/peers.stamp
	@for name in overhead startup scaling memory peers replay frames debugging diffing; do \
		$(BIN)/python benchmarks/$$name.py || exit; echo; \
	done

picture: build $(VENV)/test.stamp
	$(BIN)/python docs/picture.py docs/tui.svg

build: $(VENV)/demo.stamp
	$(DEVELOP) --release

wheel: $(VENV)/demo.stamp
	$(BIN)/maturin build --release --locked --interpreter $(BIN)/python --out dist

vsix: editors/vscode/node_modules
	@mkdir -p dist
	cd editors/vscode && npm run --silent package -- --out ../../dist/adb.vsix

editors/vscode/node_modules: editors/vscode/package.json
	cd editors/vscode && npm install --silent --no-package-lock --ignore-scripts --no-audit
	@touch $@

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "adb needs Python 3.11 or later: run make PYTHON=python3.13")'
	$(PYTHON) -m venv $(VENV)

# Beside the newest LangGraph, so that one build of adb and one copy of their dependencies serve both.
$(VENV)/oldest.stamp: requirements/oldest.txt $(VENV)/pyvenv.cfg
	rm -rf $(VENV)/oldest
	$(BIN)/python -m pip install --quiet --no-deps --target $(VENV)/oldest/site-packages --requirement $<
	@touch $@

# Apart, so that their dependencies cannot change the tests'. In `site-packages`, no recorder takes them for user code.
# The wheel of py-tt-debug brings a second SQLite into the process and corrupts its own file, so it is built here.
$(VENV)/peers.stamp: requirements/peers.txt $(VENV)/pyvenv.cfg
	rm -rf $(VENV)/peers
	for pin in $$(grep -v '^#' $<); do \
		$(BIN)/python -m pip install --quiet --no-binary py-tt-debug --target $(VENV)/peers/$${pin%==*}/site-packages $$pin \
			|| echo "$$pin does not install here, so the benchmarks go on without it."; \
	done
	@touch $@

$(VENV)/demo.stamp: requirements/demo.txt $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --requirement $<
	@touch $@

# Most of these packages' modules are never imported.
$(VENV)/test.stamp: requirements/test.txt $(VENV)/demo.stamp
	$(BIN)/python -m pip install --quiet --no-compile --requirement $<
	@touch $@
