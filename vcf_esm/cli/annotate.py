"""The commands that read a reference and score its proteins: annotate, index, precompute and export."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import vcf_esm
from vcf_esm.base.folders import CacheFolders
from vcf_esm.base.progress import log
from vcf_esm.cli import options
from vcf_esm.cli.groups import PanelOptions, ReferenceOptions, RulesOptions, ScorerOptions, WorkOptions
from vcf_esm.errors import UsageError

Threads = Annotated[
    int, Option(min=1, max=256, metavar="N", help="Cores that share the work on a large input.")
]


def annotate(
    reference: ReferenceOptions,
    scorer: ScorerOptions,
    panel: PanelOptions,
    work: WorkOptions,
    rules: RulesOptions,
    vcf: Annotated[str, Argument(metavar="IN", help="VCF or BCF, compressed or not; - is standard input.")],
    output: Annotated[
        str,
        Option("--output", "-o", metavar="OUT", help="Ends in .vcf, .vcf.gz or .bcf; - is standard output."),
    ] = "-",
    write_index: Annotated[bool, Option("--write-index", help="Index a .vcf.gz or .bcf output.")] = False,
    merge_csq: Annotated[
        bool, Option("--merge-csq", help="Add the scores to VEP's CSQ entries too.")
    ] = False,
    stats: options.Stats = None,
    dry_run: options.DryRun = False,
    threads: Threads = 1,
) -> None:
    """Add scores for every isoform to the coding records of a VCF."""
    summary = vcf_esm.annotate(
        vcf,
        output,
        reference,
        scorer,
        rules=rules,
        merge_csq=merge_csq,
        write_index=write_index,
        threads=threads,
        stats=stats,
        dry_run=dry_run,
        **(panel | work),
    )
    if not dry_run:
        log.info(summary)


def index(
    reference: ReferenceOptions,
    cache: options.Cache = None,
) -> None:
    """Build a reference's transcript index in the cache, and print its path."""
    folders = CacheFolders(cache)
    if folders.is_read_only:
        raise UsageError(f"the cache {folders.paths[0]} is read-only")
    print(reference.open(folders).path)


def precompute(
    reference: ReferenceOptions,
    scorer: ScorerOptions,
    panel: PanelOptions,
    work: WorkOptions,
    proteins: Annotated[
        Path | None, Option(metavar="FASTA", help="Score these proteins, with no reference.")
    ] = None,
    vcfs: Annotated[
        list[str] | None,
        Option(
            "--vcf", metavar="VCF", help="Score only what this VCF needs, indels included. May be repeated."
        ),
    ] = None,
    more_vcfs: Annotated[
        list[str] | None, Argument(metavar="[VCF]...", help="Further VCFs after --vcf.")
    ] = None,
    shard: Annotated[
        str, Option(metavar="I/N", help="Do the Ith of N equal parts, counting from 1.")
    ] = "1/1",
    stats: options.Stats = None,
    dry_run: options.DryRun = False,
) -> None:
    """Fill the cache: with every protein of the reference, unless told otherwise."""
    if not (numbers := re.fullmatch(r"(\d{1,9})/(\d{1,9})", shard.strip())):
        raise UsageError(f"--shard {shard}: write it as I/N, such as 1/8")
    done = vcf_esm.precompute(
        reference,
        scorer,
        proteins=proteins,
        vcfs=[*(vcfs or []), *(more_vcfs or [])],
        shard=(int(numbers[1]), int(numbers[2])),
        stats=stats,
        dry_run=dry_run,
        **(panel | work),
    )
    if not dry_run:
        log.info(done)


def export(
    reference: ReferenceOptions,
    scorer: ScorerOptions,
    panel: PanelOptions,
    rules: RulesOptions,
    output: Annotated[str, Option("--output", "-o", metavar="OUT", help="A .vcf.gz or .bcf is indexed.")],
    threads: Annotated[
        int | None,
        Option(
            min=1,
            max=256,
            metavar="N",
            help="Processes that share the work.",
            show_default="one for each core",
        ),
    ] = None,
) -> None:
    """Write every possible coding SNV, scored, for VEP's --custom, vcfanno or bcftools annotate."""
    from joblib import cpu_count

    written = vcf_esm.export(
        output,
        reference,
        scorer,
        rules=rules,
        threads=threads or cpu_count(),
        **panel,
    )
    log.info(f"Wrote {written:,} scored SNVs.")
