PYTHON ?= python3
BIN := .venv/bin
# vembrane needs an older numpy than vcf-esm does, so the programs that the tests drive live apart.
TOOLS := build/tools
DEMO_CACHE := --cache build/demo-cache --cache annotations_cache

.PHONY: demo test lint annotations-cache pins clean

demo: .venv/installed
	@mkdir -p build
	$(BIN)/vcf-esm annotate examples/example.vcf -o build/example.annotated.vcf --cached-only $(DEMO_CACHE)
	@$(BIN)/python examples/show_results.py build/example.annotated.vcf
	$(BIN)/vcf-esm report examples/example.vcf --ped examples/trio.ped --hpo examples/trio.hpo \
		-o build/report.html --cached-only $(DEMO_CACHE)

test: lint $(TOOLS)/installed
	PATH="$$PATH:$(CURDIR)/$(TOOLS)/bin" OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= \
		$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# Downloads and runs the default model: a few minutes on a CPU.
annotations-cache: .venv/installed
	rm -rf build/annotations_cache
	$(BIN)/vcf-esm precompute --cache build/annotations_cache \
		--gtf examples/reference/gencode.gtf.gz --fasta examples/reference/genome.fa.gz
	$(BIN)/vcf-esm precompute --cache build/annotations_cache --vcf examples/example.vcf
	rm -rf annotations_cache/scores.sqlite annotations_cache/indexes
	$(BIN)/vcf-esm cache merge build/annotations_cache --cache annotations_cache

pins: .venv/dev-installed $(TOOLS)/installed
	$(BIN)/pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt
	$(TOOLS)/bin/pip freeze > tests/tools.txt

clean:
	rm -rf build .venv

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/dev-installed: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

$(TOOLS)/installed: tests/tools.txt
	$(PYTHON) -m venv $(TOOLS)
	$(TOOLS)/bin/pip install --quiet --requirement tests/tools.txt
	@touch $@
