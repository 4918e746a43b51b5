"""The `cache` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from vcf_esm.base.folders import CacheFolders
from vcf_esm.base.progress import log
from vcf_esm.cli import options
from vcf_esm.cli.groups import ReferenceOptions, with_groups
from vcf_esm.commands import alignments, imports, maintenance
from vcf_esm.knowledge import hpo_store
from vcf_esm.knowledge.frequencies import FEWEST_ALLELES

app = Typer(help="Import, describe, merge and check caches.", no_args_is_help=True)


@app.command("import")
@with_groups
def import_(
    reference: ReferenceOptions,
    catalogue: Annotated[
        Path, Argument(metavar="CATALOGUE", help="The published zip, or a folder of its files.")
    ],
    cache: options.Cache = None,
) -> None:
    """Import the published ESM1b scores, and say how much of the reference they cover."""
    from vcf_esm.commands.catalogue import import_catalogue

    log.info(import_catalogue(catalogue, cache, reference))


@app.command("import-alignments")
@with_groups
def import_alignments(
    reference: ReferenceOptions,
    file: Annotated[
        Path, Argument(metavar="FILE", help="UCSC's knownCanonical.exonAA.fa.gz, of hg19 or hg38.")
    ],
    cache: options.Cache = None,
) -> None:
    """Import alignments to mammals, which sharpen PATH and POINTS, and say how much they cover."""
    log.info(alignments.import_alignments(file, cache, reference))


@app.command("import-frequencies")
@with_groups
def import_frequencies(
    reference: ReferenceOptions,
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Sites VCFs with AF, such as gnomAD's or your cohort's.")
    ],
    name: Annotated[
        str | None, Option(metavar="TEXT", help="What reports call this source. Default: the file's name.")
    ] = None,
    min_alleles: Annotated[
        int,
        Option(metavar="N", min=0, help="A frequency from fewer alleles is shown, but removes no variant."),
    ] = FEWEST_ALLELES,
    cache: options.Cache = None,
) -> None:
    """Import population frequencies. Each file stands beside the others, and replaces one of its name."""
    log.info(
        imports.import_frequencies(
            files, cache, reference, name=name, assembly=reference.assembly, min_alleles=min_alleles
        )
    )


@app.command("import-clinvar")
@with_groups
def import_clinvar(
    reference: ReferenceOptions,
    file: Annotated[Path, Argument(metavar="FILE", help="ClinVar's clinvar.vcf.gz.")],
    cache: options.Cache = None,
) -> None:
    """Import ClinVar, in the place of an earlier import for that assembly."""
    log.info(imports.import_clinvar(file, cache, reference, assembly=reference.assembly))


@app.command("import-hpo")
def import_hpo(
    folder: Annotated[
        Path, Argument(metavar="FOLDER", help="Holds hp.obo, phenotype.hpoa and genes_to_phenotype.txt.")
    ],
    cache: options.Cache = None,
) -> None:
    """Import a release of HPO, in the place of the one that is installed."""
    log.info(f"Imported HPO of {hpo_store.import_hpo(folder, CacheFolders(cache))}.")


@app.command()
def info(cache: options.Cache = None) -> None:
    """List the scores, indexes and imports, and how much of each reference is covered."""
    print(maintenance.info(cache))


@app.command()
def merge(
    sources: Annotated[
        list[Path], Argument(metavar="SOURCE...", help="Cache folders, which stay as they are.")
    ],
    cache: options.Cache = None,
) -> None:
    """Add other caches' scores, indexes and imports to --cache."""
    log.info(f"Merged {maintenance.merge(sources, cache):,} new matrices.")


@app.command()
def verify(cache: options.Cache = None) -> None:
    """Check every stored matrix, index and import against its checksum."""
    print(maintenance.verify(cache))
