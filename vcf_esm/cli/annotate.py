"""The commands that read a reference and score its proteins: annotate, index, precompute and export."""

import re
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import vcf_esm
from vcf_esm import Reference, Scorer, Sensitivity
from vcf_esm.alleles.verdict import Rules
from vcf_esm.cache.folders import CacheFolders
from vcf_esm.cli import options
from vcf_esm.errors import UsageError
from vcf_esm.model.identity import DEFAULT_MODEL
from vcf_esm.progress import log

_RULES = "Rules"
_PAPER = Sensitivity()
NmdRule = Annotated[
    Literal["coding", "transcript"] | None,
    Option(
        help="Measure the 50 bases to the last junction of the coding region, or of the transcript.",
        show_default="coding; ESM_NMD is uncertain where they differ",
        rich_help_panel=_RULES,
    ),
]
IsvBenign = Annotated[
    float, Option(help="Isoform-sensitive: the highest LLR is above this,", rich_help_panel=_RULES)
]
IsvDamaging = Annotated[float, Option(help="the lowest is below this,", rich_help_panel=_RULES)]
IsvGap = Annotated[float, Option(help="and they differ by more than this.", rich_help_panel=_RULES)]
Threads = Annotated[int, Option(min=1, max=256, metavar="N", help="Threads for compressed input and output.")]


def annotate(
    vcf: Annotated[str, Argument(metavar="IN", help="VCF or BCF, compressed or not; - is standard input.")],
    output: Annotated[
        str,
        Option("--output", "-o", metavar="OUT", help="Ends in .vcf, .vcf.gz or .bcf; - is standard output."),
    ] = "-",
    write_index: Annotated[bool, Option("--write-index", help="Index a .vcf.gz or .bcf output.")] = False,
    merge_csq: Annotated[
        bool, Option("--merge-csq", help="Add the scores to VEP's CSQ entries too.")
    ] = False,
    stats: Annotated[Path | None, Option(metavar="FILE", help="Write the run's summary as JSON.")] = None,
    threads: Threads = 1,
    gtf: options.Gtf = None,
    fasta: options.Fasta = None,
    ensembl: options.Ensembl = None,
    ensembl_server: options.EnsemblServer = None,
    index: options.Index = None,
    transcripts: options.Transcripts = None,
    cache: options.Cache = None,
    model: options.Model = DEFAULT_MODEL,
    heads: options.Heads = None,
    cached_only: options.CachedOnly = False,
    precision: options.Precision = "auto",
    device: options.Device = "auto",
    genes: options.Genes = None,
    regions: options.Regions = None,
    nmd_rule: NmdRule = None,
    isv_benign: IsvBenign = _PAPER.benign_above,
    isv_damaging: IsvDamaging = _PAPER.damaging_below,
    isv_gap: IsvGap = _PAPER.gap_over,
) -> None:
    """Add scores for every isoform to the coding records of a VCF."""
    summary = vcf_esm.annotate(
        vcf,
        output,
        Reference(gtf, fasta, ensembl, ensembl_server, index),
        Scorer(model, cache, cached_only=cached_only, precision=precision, device=device, heads=heads or ()),
        genes=genes,
        regions=regions,
        transcripts=transcripts,
        rules=Rules(nmd_rule, Sensitivity(isv_benign, isv_damaging, isv_gap)),
        merge_csq=merge_csq,
        write_index=write_index,
        threads=threads,
        stats=stats,
    )
    log.info(summary)


def index(
    gtf: options.Gtf = None,
    fasta: options.Fasta = None,
    ensembl: options.Ensembl = None,
    ensembl_server: options.EnsemblServer = None,
    cache: options.Cache = None,
) -> None:
    """Build a reference's transcript index in the cache, and print its path."""
    folders = CacheFolders(cache)
    if folders.is_read_only:
        raise UsageError(f"the cache {folders.paths[0]} is read-only")
    print(Reference(gtf, fasta, ensembl, ensembl_server).open(folders).path)


def precompute(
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
    gtf: options.Gtf = None,
    fasta: options.Fasta = None,
    ensembl: options.Ensembl = None,
    ensembl_server: options.EnsemblServer = None,
    index: options.Index = None,
    cache: options.Cache = None,
    model: options.Model = DEFAULT_MODEL,
    heads: options.Heads = None,
    precision: options.Precision = "auto",
    device: options.Device = "auto",
    genes: options.Genes = None,
    regions: options.Regions = None,
) -> None:
    """Fill the cache: with every protein of the reference, unless told otherwise."""
    if not (numbers := re.fullmatch(r"(\d{1,9})/(\d{1,9})", shard.strip())):
        raise UsageError(f"--shard {shard}: write it as I/N, such as 1/8")
    done = vcf_esm.precompute(
        Reference(gtf, fasta, ensembl, ensembl_server, index),
        Scorer(model, cache, precision=precision, device=device, heads=heads or ()),
        proteins=proteins,
        vcfs=[*(vcfs or []), *(more_vcfs or [])],
        genes=genes,
        regions=regions,
        shard=(int(numbers[1]), int(numbers[2])),
    )
    log.info(done)


def export(
    output: Annotated[str, Option("--output", "-o", metavar="OUT", help="A .vcf.gz or .bcf is indexed.")],
    threads: Threads = 1,
    gtf: options.Gtf = None,
    fasta: options.Fasta = None,
    ensembl: options.Ensembl = None,
    ensembl_server: options.EnsemblServer = None,
    index: options.Index = None,
    transcripts: options.Transcripts = None,
    cache: options.Cache = None,
    model: options.Model = DEFAULT_MODEL,
    heads: options.Heads = None,
    cached_only: options.CachedOnly = False,
    precision: options.Precision = "auto",
    device: options.Device = "auto",
    genes: options.Genes = None,
    regions: options.Regions = None,
    nmd_rule: NmdRule = None,
    isv_benign: IsvBenign = _PAPER.benign_above,
    isv_damaging: IsvDamaging = _PAPER.damaging_below,
    isv_gap: IsvGap = _PAPER.gap_over,
) -> None:
    """Write every possible coding SNV, scored, for VEP's --custom, vcfanno or bcftools annotate."""
    written = vcf_esm.export(
        output,
        Reference(gtf, fasta, ensembl, ensembl_server, index),
        Scorer(model, cache, cached_only=cached_only, precision=precision, device=device, heads=heads or ()),
        genes=genes,
        regions=regions,
        transcripts=transcripts,
        rules=Rules(nmd_rule, Sensitivity(isv_benign, isv_damaging, isv_gap)),
        threads=threads,
    )
    log.info(f"Wrote {written:,} scored SNVs.")
