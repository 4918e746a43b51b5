"""The `setup` command."""

import re
from typing import Annotated

from typer import Option

from vcf_esm import Reference
from vcf_esm.base.progress import log
from vcf_esm.cli import options
from vcf_esm.errors import UsageError
from vcf_esm.model.identity import DEFAULT_MODEL


def setup(
    assembly: Annotated[
        str, Option("--assembly", metavar="GRCh38|GRCh37", help="The assembly that your VCFs are on.")
    ],
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the sources, sizes and terms, and stop. Uses no network.")
    ] = False,
    skip: Annotated[
        list[str] | None,
        Option(
            "--skip",
            metavar="SOURCE",
            help="Leave out reference, clinvar, frequencies, hpo, alignments or weights. May be repeated.",
        ),
    ] = None,
    places: Annotated[
        list[str] | None,
        Option(
            "--from",
            metavar="[SOURCE=]PLACE",
            help="Take all sources, or one, from a mirror's URL, a folder or a file. May be repeated.",
        ),
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Import again what is unchanged, and replace your own imports.")
    ] = False,
    model: Annotated[
        str, Option("--model", metavar="NAME", help="esm2-650m, esm2-150m, esm2-35m or esm2-8m.")
    ] = DEFAULT_MODEL,
    cache: options.Cache = None,
    gtf: options.Gtf = None,
    fasta: options.Fasta = None,
    ensembl: options.Ensembl = None,
    ensembl_server: options.EnsemblServer = None,
    index: options.Index = None,
) -> None:
    """Fetch and import the reference, ClinVar, frequencies, HPO, the alignments and the model's weights."""
    from vcf_esm.commands.setup import setup

    mirrors = _places_by_source(places or [])
    mirror = mirrors.pop("", None)
    outcome = setup(
        assembly,
        cache,
        Reference(gtf, fasta, ensembl, ensembl_server, index),
        model=model,
        skip=re.findall(r"[^\s,]+", " ".join(skip or []).lower()),
        mirror=mirror,
        mirrors=mirrors,
        force=force,
        dry_run=dry_run,
    )
    if dry_run:
        print(outcome)
    else:
        log.info(outcome)


def _places_by_source(places: list[str]) -> dict[str, str]:
    """A place for all sources goes under the empty name."""
    by_source: dict[str, str] = {}
    for text in places:
        source, place = "", text
        if re.match(r"[A-Za-z]+=", text):
            source, _, place = text.partition("=")
        if source.lower() in by_source or not place:
            raise UsageError(f"--from: give one place for {source or 'all sources'}")
        by_source[source.lower()] = place
    return by_source
