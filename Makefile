PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PEERS ?= .peers
MEDSYN_CORPORA ?= ../shared/corpora
# One thread a process, so that seeded results do not depend on the number of cores.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: install demo check test lint docs bench figures pins

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(PIP_FLAGS) --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	@echo 'The demo notes are synthetic: figures on them say nothing about quality.'
	@echo 'First, a sweep over model x layer x pooling, in which ELMo trains for only 60 steps.'
	$(BIN)/python train.py experiment=demo_sweep out=outputs/sweep
	$(BIN)/medsyn demo-notes --out outputs/notes.jsonl
	$(BIN)/medsyn build outputs/notes.jsonl --out outputs/index --backbone none
	$(BIN)/medsyn synonyms outputs/index "shortness of breath" --top 6
	@echo 'Next, open outputs/sweep/report/index.html, or run: $(BIN)/medsyn review outputs/index'

check: lint
	$(PYTEST) -m 'not slow' $(PYTEST_FLAGS)

test: lint docs
	$(PYTEST) $(PYTEST_FLAGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Strict: a broken link or anchor fails it. The variable hides the theme's notice about MkDocs 2.
docs: install
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build
	@echo 'The manual is in site/index.html'

bench: $(PEERS)/.unpacked
	PYTHONPATH=$(PEERS) $(BIN)/python benchmarks/speed.py $(MEDSYN_CORPORA) $(BENCH_FLAGS)

# Rewrites the figures of docs/speed.md and docs/scale.md. It takes hours, and resumes.
figures: $(PEERS)/.unpacked
	PYTHONPATH=$(PEERS) $(BIN)/python benchmarks/figures.py $(MEDSYN_CORPORA) $(FIGURES_FLAGS)

# Without their dependencies, so that medsyn and its peers run on the same torch.
$(PEERS)/.unpacked: benchmarks/peers.txt $(VENV)/.installed
	$(BIN)/pip install --quiet --no-deps --upgrade --target $(PEERS) --requirement $<
	touch $@

# Pins what .venv holds now. Without "+cpu", torch's pin also fits its CUDA builds.
pins: install
	{ echo '# The versions that `make install` uses. Written by `make pins`.'; \
	  $(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//'; } > constraints.txt
