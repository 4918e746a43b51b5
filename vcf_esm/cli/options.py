"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from vcf_esm.pipeline.limits import IsoformChoice

_REFERENCE = "Reference (none: the one in the cache)"
_SCORES = "Scores"
_PANEL = "Panel"
_RULES = "Rules"
_WORK = "Limits on the model's work"

Gtf = Annotated[
    Path | None, Option("--gtf", "--gff", help="Annotation: GTF or GFF3.", rich_help_panel=_REFERENCE)
]
Fasta = Annotated[Path | None, Option("--fasta", help="Genome FASTA.", rich_help_panel=_REFERENCE)]
Ensembl = Annotated[
    int | None,
    Option(
        "--ensembl",
        metavar="RELEASE",
        help="Download this Ensembl release (75 is GRCh37).",
        rich_help_panel=_REFERENCE,
    ),
]
EnsemblServer = Annotated[
    str | None,
    Option(
        "--ensembl-server",
        metavar="URL",
        envvar="VCF_ESM_ENSEMBL_SERVER",
        help="A mirror of Ensembl.",
        rich_help_panel=_REFERENCE,
    ),
]
Index = Annotated[
    Path | None, Option("--index", help="A stored transcript index.", rich_help_panel=_REFERENCE)
]
Assembly = Annotated[
    str | None,
    Option(
        "--assembly",
        metavar="GRCh38|GRCh37",
        help="Which of the cache's references to use.",
        show_default="by the VCF's header",
        rich_help_panel=_REFERENCE,
    ),
]
Transcripts = Annotated[
    str | None,
    Option(
        "--transcripts",
        metavar="FILE|LIST",
        help="Your reporting transcripts: a file, or NM_000371.4,NM_005359.6.",
        rich_help_panel=_REFERENCE,
    ),
]

Cache = Annotated[
    list[Path] | None,
    Option(
        "--cache",
        metavar="DIR",
        help="Cache folder. If repeated, all are read and the first is written.",
        show_default="$VCF_ESM_CACHE, else your cache folder",
        rich_help_panel=_SCORES,
    ),
]
Model = Annotated[
    str,
    Option(
        "--model",
        metavar="NAME",
        help="esm2-650m, esm1b, esm2-8m, esm2-35m, esm2-150m, esm2-3b, a hub ID, a folder or a .pt file.",
        rich_help_panel=_SCORES,
    ),
]
Heads = Annotated[
    list[Path] | None,
    Option(
        "--head",
        metavar="FILE",
        help="A head from `vcf-esm train`. May be repeated.",
        rich_help_panel=_SCORES,
    ),
]
CachedOnly = Annotated[
    bool,
    Option("--cached-only", help="Never run the model; mark what the cache lacks.", rich_help_panel=_SCORES),
]
Precision = Annotated[
    str,
    Option(
        "--precision",
        metavar="auto|fp32|fp16|bf16|int8",
        help="auto is fp16 on a GPU, and bf16 on a CPU that has it. int8 is the quickest on a CPU. The "
        "cache's scores are used if they are at least as exact.",
        rich_help_panel=_SCORES,
    ),
]
Device = Annotated[
    str,
    Option("--device", metavar="auto|cpu|cuda[:N]", help="Where the model runs.", rich_help_panel=_SCORES),
]

Genes = Annotated[
    str | None,
    Option(
        "--genes",
        metavar="FILE|LIST",
        help="Only these genes: a file, or TP53,BRCA1.",
        rich_help_panel=_PANEL,
    ),
]
Regions = Annotated[
    str | None,
    Option(
        "--regions",
        metavar="BED|LIST",
        help="Only these regions: a BED file, or chr17:7668402-7687550.",
        rich_help_panel=_PANEL,
    ),
]

Isoforms = Annotated[
    IsoformChoice,
    Option(
        "--isoforms",
        help="Which to score. primary is the reporting transcripts and GENCODE Primary (else basic, else "
        "curated RefSeq).",
        rich_help_panel=_PANEL,
    ),
]

MaxFrequency = Annotated[
    float | None,
    Option(
        "--max-frequency",
        "--max-af",
        metavar="SHARE",
        help="Skip what is commoner in the population, such as 0.01, unless ClinVar has it as pathogenic.",
        rich_help_panel=_WORK,
    ),
]
FrequencyFields = Annotated[
    list[str] | None,
    Option(
        "--frequency-field",
        metavar="KEY",
        help="An INFO key, or CSQ/KEY, that holds a frequency, such as your lab's. It counts beside those "
        "of gnomAD, ExAC, TOPMed, 1000 Genomes and ESP. May be repeated.",
        rich_help_panel=_WORK,
    ),
]
Samples = Annotated[
    list[str] | None,
    Option(
        "--sample",
        "-s",
        metavar="NAME",
        help="Only what this sample carries. May be repeated.",
        show_default="all",
        rich_help_panel=_WORK,
    ),
]
TimeLimit = Annotated[
    str | None,
    Option(
        "--time-limit",
        metavar="20m",
        help="Start no batch once the run has taken this long (s, m or h). The output is whole.",
        rich_help_panel=_WORK,
    ),
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Print the plan and the expected time, and stop.", rich_help_panel=_WORK)
]
Stats = Annotated[Path | None, Option("--stats", metavar="FILE", help="Write the run's summary as JSON.")]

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
