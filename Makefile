PYTHON ?= python3
VENV ?= .venv
CORES ?= 8
export PATH := $(abspath $(VENV))/bin:$(PATH)
BIN := $(VENV)/bin
SNAKEMAKE := $(BIN)/snakemake --cores $(CORES)
INSTALLED := $(VENV)/.installed
SWEEPS := --configfile workflow/studies/sweeps.yaml
PAGES := $(BIN)/python -m copulavb.benchmark.tables.documents README.md docs/results.md
DRIFT := $(BIN)/python -m copulavb.benchmark.tables.drift

.PHONY: all quick sweeps results check test slurm-test pins

all: $(INSTALLED)
	$(SNAKEMAKE)

quick: $(INSTALLED)
	$(SNAKEMAKE) --configfile workflow/studies/quick.yaml

sweeps: $(INSTALLED)
	$(SNAKEMAKE) $(SWEEPS)

# Bring all that is committed up to date: scores, tables, figures and the pages' numbers.
results: all sweeps
	$(PAGES)

# Rebuild both studies from nothing, in a folder of their own, and compare.
check: $(INSTALLED)
	$(PAGES) --check
	rm -rf results/rebuilt
	$(SNAKEMAKE) --config results=results/rebuilt
	$(DRIFT) results/tables results/rebuilt/tables
	$(SNAKEMAKE) $(SWEEPS) --config results=results/rebuilt/sweeps
	$(DRIFT) results/sweeps/tables results/rebuilt/sweeps/tables

slurm-test: $(INSTALLED)
	.ci/slurm

test: $(INSTALLED)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/pytest

# Needs uv. Pins that still fit pyproject.toml stay as they are.
pins:
	uv pip compile pyproject.toml --extra dev --extra slurm --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.txt

$(INSTALLED): requirements.txt pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or newer: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.txt -e .
	touch $@
