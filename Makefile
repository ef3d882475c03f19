# Builds, packages and programs go in a cache outside the checkout.
CLEANUP_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/terraform-provider-cleanup
export CLEANUP_CACHE
export CARGO_TARGET_DIR := $(CLEANUP_CACHE)/target
export CHECKPOINT_DISABLE := 1

PYTHON ?= python3
SEEDS ?= 2000
FIRST_SEED ?= 0
# More than there are cores: the slowest tests spend their time in hashicorp/aws's fixed waits.
WORKERS ?= 8

SETUP := $(PYTHON) scripts/setup_tools.py
VENV_PYTHON := "$(CLEANUP_CACHE)/venv/bin/python"
BENCH_PYTHON := "$(CLEANUP_CACHE)/bench-venv/bin/python"
WITH_TOOLS := env PATH="$(CLEANUP_CACHE)/tools/bin:$$PATH"
RELEASE_BINARY := "$(CARGO_TARGET_DIR)/release/terraform-provider-cleanup"

.PHONY: help build demo test rust-tests python-tests lint bench simulate docs picture package need-cargo need-python

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-9s %s\n", $$1, $$2 }' Makefile

# Any other choice of targets changes the crates' features, and compiles the AWS SDK again.
build: need-cargo ## Build the debug binary and the Rust tests
	cargo build --locked --all-targets

demo: need-python build ## Destroy one simulated stack without the guard, then with it
	@$(SETUP) demo
	@$(VENV_PYTHON) -m demo

# Side by side, since the slowest end-to-end tests leave the cores idle for minutes.
test: need-python build ## Run the Rust tests and the end-to-end tests
	@$(SETUP) test
	@$(MAKE) --no-print-directory --keep-going --jobs 2 rust-tests python-tests

# Its output is held back, so that it does not mix with pytest's.
rust-tests:
	@output=$$(cargo test --locked --quiet 2>&1); status=$$?; printf '\n%s\n' "$$output"; exit $$status

python-tests:
	$(WITH_TOOLS) $(VENV_PYTHON) -m pytest --numprocesses $(WORKERS) --maxschedchunk 1 $(PYTEST_ARGS)

lint: need-python need-cargo ## Check formats, lints, types, imports and licences
	@$(SETUP) lint
	cargo fmt --check
	$(PYTHON) scripts/check_imports.py src
	$(VENV_PYTHON) -m ruff check
	$(VENV_PYTHON) -m ruff format --check
	$(VENV_PYTHON) -m mypy
	$(WITH_TOOLS) shellcheck .ci/run $(wildcard scripts/*.sh)
	$(WITH_TOOLS) terraform fmt -check -diff -recursive
	$(WITH_TOOLS) actionlint $(wildcard .github/workflows/*.yml) examples/ci/github-actions.yml examples/ci/nightly-reap.yml
	$(WITH_TOOLS) cargo deny check licenses bans
	cargo clippy --locked --all-targets -- -D warnings

bench: need-python need-cargo ## Measure the release binary
	@$(SETUP) bench demo
	cargo build --locked --release
	$(BENCH_PYTHON) -m bench.wire --binary $(RELEASE_BINARY)
	$(BENCH_PYTHON) -m bench.state --binary $(RELEASE_BINARY)
	$(BENCH_PYTHON) -m bench.growth --binary $(RELEASE_BINARY)
	$(BENCH_PYTHON) -m bench.memory

simulate: need-cargo ## Run SEEDS random teardowns in memory, from FIRST_SEED
	CLEANUP_SEEDS=$(SEEDS) CLEANUP_FIRST_SEED=$(FIRST_SEED) cargo test --locked seeded_teardowns -- --nocapture

docs: need-python build ## Write the reference pages, and the output that the guides show
	@$(SETUP) docs
	$(WITH_TOOLS) $(VENV_PYTHON) scripts/reference_docs.py
	$(VENV_PYTHON) scripts/doc_outputs.py

picture: need-python build ## Run the demo, and draw how it ended in docs/demo.svg
	@$(SETUP) demo
	@$(VENV_PYTHON) -m demo --picture docs/demo.svg

package: need-python need-cargo ## Pack this platform's release in dist/
	$(PYTHON) scripts/package.py

need-cargo:
	@command -v cargo >/dev/null || \
	  { echo "cargo is not on PATH: install Rust from https://rustup.rs" >&2; exit 1; }

need-python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || \
	  { echo "Python 3.11 or later is needed: install it, or name it with PYTHON=..." >&2; exit 1; }
