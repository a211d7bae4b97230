BIN := .venv/bin

# Optional local copies: robot models for machines that cannot reach GitHub, and public sample recordings.
DATA := ../shared/data
ifneq ($(wildcard $(DATA)/models.tar.xz),)
export REENACT_ASSETS ?= $(CURDIR)/$(DATA)/models.tar.xz
endif
ifneq ($(wildcard $(DATA)),)
export REENACT_SAMPLES ?= $(CURDIR)/$(DATA)
endif

.PHONY: demo setup docs lint test test-all bench

demo:
	@bash scripts/setup.sh
	$(BIN)/reenact ros2 launch reenact replay.launch.py duration:=8 refine:=quick

setup:
	@bash scripts/setup.sh dev

docs: setup
	$(BIN)/python scripts/write_reference.py

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest -m "not slow and not real_time" -n 2 --dist loadfile
	$(BIN)/pytest -m "not slow and real_time"

test-all: lint
	@bash scripts/setup.sh dev,train
	$(BIN)/pytest -m "not real_time" -n 2 --dist loadfile
	$(BIN)/pytest -m real_time

bench:
	@bash scripts/setup.sh dev,train
	@for script in benchmarks/bench_*.py; do $(BIN)/python "$$script" || exit; done
