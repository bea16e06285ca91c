PYTHON ?= python3
VENV ?= .venv
CORES ?= 8
export PATH := $(abspath $(VENV))/bin:$(PATH)
BIN := $(VENV)/bin
SNAKEMAKE := $(BIN)/snakemake --cores $(CORES)
INSTALLED := $(VENV)/.installed
STUDIES := workflow/studies
TABLES := $(BIN)/python -m copulavb.benchmark.tables
PAGES := $(TABLES).documents README.md docs/results.md docs/accuracy.md docs/speed.md
REBUILT := results/rebuilt

# Snakemake will not start without a cache folder, and looks for it in the home.
ifeq ($(shell test -w "$$HOME" && echo yes),)
export XDG_CACHE_HOME ?= $(abspath .snakemake/cache)
endif

.PHONY: all quick sweeps guard accuracy speed pages results check test slurm-test pins

all: $(INSTALLED)
	$(SNAKEMAKE)

quick sweeps guard accuracy: $(INSTALLED)
	$(SNAKEMAKE) --configfile $(STUDIES)/$@.yaml

# Run it on a quiet machine. SECTIONS="peers costs" times only those.
speed: $(INSTALLED)
	$(BIN)/python -m copulavb.benchmark.timing $(if $(SECTIONS),--only $(SECTIONS))

pages: $(INSTALLED)
	$(PAGES)

# All that `make check` compares. `make accuracy` and `make speed` need the optional peers.
results: all sweeps guard
	$(PAGES)

# Rebuild those studies from nothing, in a folder of their own, and compare.
check: $(INSTALLED)
	$(PAGES) --check
	rm -rf $(REBUILT)
	$(SNAKEMAKE) --configfile $(STUDIES)/guard.yaml --config results=$(REBUILT)/guard
	$(TABLES).regression results/guard/scores.csv $(REBUILT)/guard/scores.csv
	$(SNAKEMAKE) --config results=$(REBUILT)
	$(TABLES).drift results/tables $(REBUILT)/tables
	$(SNAKEMAKE) --configfile $(STUDIES)/sweeps.yaml --config results=$(REBUILT)/sweeps
	$(TABLES).drift results/sweeps/tables $(REBUILT)/sweeps/tables

slurm-test: $(INSTALLED)
	.ci/slurm

test: $(INSTALLED)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/pytest

# Needs uv. Pins that still fit pyproject.toml stay as they are.
pins:
	uv pip compile pyproject.toml --extra dev --extra slurm --universal --python-version 3.15 \
		--no-header --no-annotate --quiet --output-file requirements.txt

$(INSTALLED): requirements.txt pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Needs Python 3.15 or newer: make PYTHON=python3.15")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.txt -e .
	touch $@
