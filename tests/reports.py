"""Runs `report`, and reads its table and page back."""

import csv
from pathlib import Path

from vcf_esm import Scorer, write_report


def info(key, number="A", type="Float", description=""):
    return f'##INFO=<ID={key},Number={number},Type={type},Description="{description}">'


class Report:
    """A report that is written beside its first input, from the cache alone unless a scorer is given."""

    def __init__(self, inputs, cache=None, reference=None, scorer=None, **options):
        first = inputs if isinstance(inputs, Path) else inputs[0]
        page, table = first.parent / "report.html", first.parent / "report.tsv"
        scorer = scorer or Scorer(cache=cache, cached_only=True)
        self.found = write_report(inputs, page, reference, scorer, tsv=table, **options)
        self.page, self.html = page, page.read_text()
        with table.open(newline="") as stream:
            self.rows = list(csv.DictReader(stream, delimiter="\t"))

    def columns(self, *names):
        return [tuple(row[name] for name in names) if names[1:] else row[names[0]] for row in self.rows]

    def genes(self, shortlist=0):
        """The genes of a shortlist, the best first."""
        return [gene.gene for gene in self.found.shortlists[shortlist].genes]


def reported(world, records, samples=(), header=(), **options):
    world.annotate(records, samples, header)
    return Report(world.output, world.cache, **options)
