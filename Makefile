PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: install run test lint bench

install: $(READY)

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	command -v c++ >/dev/null || sh tools/system-libraries.sh --compiler
	$(BIN)/pip install --constraint constraints.txt --editable ".[stimuli,cluster,dev]"
	touch $@

run: install
	sh tools/system-libraries.sh
	$(BIN)/python main.py $(CLIPS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: install
	sh tools/system-libraries.sh --xvfb
	$(MAKE) lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# DATA is a folder of clips to time on; without it, clips are generated.
bench: install
	sh tools/system-libraries.sh --xvfb
	$(BIN)/python -m benchmarks.speed $(DATA)
