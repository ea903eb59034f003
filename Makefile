# Everything here needs only make, and the Python that .python-version names.
VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
VENV := .venv/.python-$(VERSION)
READY := .venv/.ready

.PHONY: setup demo test benchmark lint lock clean

setup: $(READY)

demo: $(READY)
	$(BIN)/ibd demo --home demo

# Idle BLAS threads spin, and would take the cores from the other workers.
test: $(READY)
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

# docs/speed.md says what else it needs. For a part: make benchmark ARGS="mucosal --scale 1"
benchmark: $(READY)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --group benchmarks
	$(BIN)/python -m benchmarks $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Takes the latest release of each dependency in pyproject.toml.
lock: $(VENV)
	$(BIN)/uv pip compile pyproject.toml --all-extras --group dev --universal --upgrade \
		--python-version $(VERSION) --generate-hashes --no-header --quiet --output-file requirements.lock

clean:
	rm -rf .venv demo

$(VENV):
	@$(PYTHON) --version | grep -F 'Python $(VERSION).' || \
		{ echo 'Python $(VERSION) is needed. Install it, or name it: make PYTHON=/path/to/python'; exit 1; }
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet uv
	touch $@

# Without bytecode, imports take more than twice as long.
$(READY): requirements.lock pyproject.toml $(VENV)
	$(BIN)/uv pip sync --quiet --python $(BIN)/python --compile-bytecode requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --editable .
	$(BIN)/python -m compileall -q ibd_assets
	$(BIN)/python -m ibd_assets.cli.warm_up
	touch $@
