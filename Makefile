PYTHON ?= python3
MODEL ?= google-t5/t5-small
DRAGOMAN_MODELS ?= models
# For `make bench`: English text, one sentence a line, and its translations, each named LANGUAGE.txt or LANGUAGE=FILE.
SOURCE ?= ../shared/data/ntrex/en.txt
REFERENCES ?= $(addprefix $(dir $(SOURCE)),de.txt fr.txt ro.txt)

BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: run test test-hub lint bench install

run: install
	@test -f "$(DRAGOMAN_MODELS)/manifest.json" || ls "$(DRAGOMAN_MODELS)"/*/manifest.json >/dev/null 2>&1 || \
		$(BIN)/dragoman-export --model_name "$(MODEL)" --output_dir "$(DRAGOMAN_MODELS)/$(notdir $(MODEL))"
	exec $(BIN)/dragoman serve --models "$(DRAGOMAN_MODELS)"

test: install
	$(BIN)/pytest

# Downloads about 1.2 GB of OPUS-MT models.
test-hub: install
	$(BIN)/pytest -m hub

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: install
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[bench]"
	$(BIN)/python -m benchmarks.speed --source "$(SOURCE)" $(addprefix --reference ,$(REFERENCES)) $(BENCH_FLAGS)

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	sh scripts/install-torch.sh $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[export,dev]"
	touch $@
