# Every target sets up what it needs: uv (into .uv/ if it is not installed), then .venv/ from the lock file.
PYTHON ?= python3
UV := $(or $(shell command -v uv 2>/dev/null),.uv/bin/uv)
# The Pythons for which the lock has wheels. uv takes one that is installed, or else fetches one.
export UV_PYTHON ?= cpython>=3.11,<3.15
RUN := $(UV) run --locked

.PHONY: chat test test-all faults smoke lint format generate

chat: | $(UV)  ## Talk in the terminal; pass options as ARGS='--user Sam'
	@$(RUN) dreamkin chat $(ARGS)

test: | $(UV)  ## The test suite: no key, no server, no model download
	$(RUN) pytest -n 2 --dist worksteal -rfEs $(ARGS)

test-all: | $(UV)  ## The same with real servers and a browser (see .ci/install), so that nothing is skipped
	TEST_REQUIRE_ALL=1 .ci/with-servers $(MAKE) test

faults: | $(UV)  ## The short fault runs: processes and servers are killed, and nothing may be lost
	$(RUN) python -m evals.faults roles --short
	$(RUN) python -m evals.faults single --short
	$(RUN) python -m evals.faults planted

smoke: | $(UV)  ## The tests that download and run real models
	$(RUN) pytest -m real_model --timeout 1200

lint: | $(UV)  ## Style, types and the direction of imports
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

format: | $(UV)
	$(RUN) ruff check --fix-only .
	$(RUN) ruff format .

generate: | $(UV)  ## Rewrite the files that are made from the code
	$(RUN) python -m scripts.reference

.uv/bin/uv:
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet uv
