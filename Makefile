PYTHON ?= python3
VENV ?= .venv
CORES ?= 8
export PATH := $(abspath $(VENV))/bin:$(PATH)
BIN := $(VENV)/bin
SNAKEMAKE := $(BIN)/snakemake --cores $(CORES)
INSTALLED := $(VENV)/.installed

.PHONY: all quick test pins

all: $(INSTALLED)
	$(SNAKEMAKE)

quick: $(INSTALLED)
	$(SNAKEMAKE) --configfile workflow/studies/quick.yaml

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
