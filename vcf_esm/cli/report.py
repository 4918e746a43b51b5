"""The `report` command."""

import gc
import shlex
import sys
from typing import Annotated, Literal

from typer import Argument, Option

from vcf_esm.base.progress import log
from vcf_esm.cli import options
from vcf_esm.cli.groups import ReferenceOptions, ScorerOptions
from vcf_esm.cli.name_options import NameColumns, Sheet, table_layout
from vcf_esm.errors import UsageError

_PATIENT, _FILTERS, _MODEL = "The patient", "Candidates", "The model's work"

Ped = Annotated[
    str | None,
    Option(
        "--ped",
        metavar="FILE",
        help="The family, as a PED file: who is affected, their sex and their parents.",
        show_default="the VCF's ##PEDIGREE lines",
        rich_help_panel=_PATIENT,
    ),
]
Hpo = Annotated[
    list[str] | None,
    Option(
        "--hpo",
        metavar="FILE|LIST",
        help="The phenotype: HP:0001250,HP:0001263, or a file of IDs or names, a table by sample, or a "
        "phenopacket.",
        rich_help_panel=_PATIENT,
    ),
]
Samples = Annotated[
    list[str] | None,
    Option(
        "--sample",
        "-s",
        metavar="NAME",
        help="Only what this sample carries, beside its relatives' genotypes. May be repeated.",
        show_default="everyone in the pedigree",
        rich_help_panel=_PATIENT,
    ),
]
Genes = Annotated[
    str | None,
    Option(
        "--genes",
        metavar="FILE|LIST",
        help="Only these genes: a panel, or TP53,BRCA1.",
        rich_help_panel=_FILTERS,
    ),
]
MaxFrequency = Annotated[
    float | None,
    Option(
        "--max-frequency",
        "--max-af",
        metavar="SHARE",
        help="Leave out what is commoner, unless ClinVar has it as pathogenic. 1 keeps all.",
        show_default="0.05, and 1 for a table of names",
        rich_help_panel=_FILTERS,
    ),
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="KEY", help="Show this INFO key, or CSQ/KEY. May be repeated."),
]
TopGenes = Annotated[
    str | None,
    Option(
        "--top-genes",
        metavar="N|all",
        help="Run the model for the missense changes and in-frame indels of each proband's leading genes.",
        show_default="50, within 30,000 residues; 0 for an annotated VCF; all for a table of names",
        rich_help_panel=_MODEL,
    ),
]
AllIsoforms = Annotated[
    bool,
    Option(
        "--all-isoforms",
        help="In those genes, score every isoform, and not only the one that a row shows.",
        rich_help_panel=_MODEL,
    ),
]


def report(
    reference: ReferenceOptions,
    scorer: ScorerOptions,
    inputs: Annotated[
        list[str],
        Argument(metavar="IN...", help="VCFs, raw or annotated, or one table of names; - is standard input."),
    ],
    output: Annotated[str, Option("--output", "-o", metavar="OUT.html", help="The page.")],
    tsv: Annotated[
        str | None, Option("--tsv", metavar="FILE", help="The table; may be .csv.", show_default="OUT.tsv")
    ] = None,
    no_tsv: Annotated[bool, Option("--no-tsv", help="Write no table.")] = False,
    json: Annotated[
        str | None, Option("--json", metavar="FILE", help="Write the shortlists and their evidence as JSON.")
    ] = None,
    columns: Columns = None,
    stats: options.Stats = None,
    ped: Ped = None,
    hpo: Hpo = None,
    samples: Samples = None,
    genes: Genes = None,
    max_frequency: MaxFrequency = None,
    frequency_fields: options.FrequencyFields = None,
    transcripts: options.Transcripts = None,
    top_genes: TopGenes = None,
    all_isoforms: AllIsoforms = False,
    name_columns: NameColumns = None,
    sheet: Sheet = None,
) -> None:
    """Rank a family's variants, or a list of them, in one offline HTML page and a TSV."""
    from vcf_esm.commands import shortlist
    from vcf_esm.report.terminal import summary

    if no_tsv and tsv is not None:
        raise UsageError("give --tsv or --no-tsv, not both")
    table = tsv or not no_tsv
    found = shortlist.write_report(
        inputs,
        output,
        reference,
        scorer,
        tsv=table,
        json=json,
        stats=stats,
        command=shlex.join(["vcf-esm", *sys.argv[1:]]),
        ped=ped,
        hpo=hpo[0] if hpo and len(hpo) == 1 else hpo or None,
        samples=samples,
        genes=genes,
        transcripts=transcripts,
        max_frequency=max_frequency,
        frequency_fields=frequency_fields,
        columns=columns,
        top_genes=_count_or_all(top_genes),
        all_isoforms=all_isoforms,
        layout=table_layout(name_columns, sheet),
    )
    # The results stay in use to the end, so looking for garbage among them is time lost.
    gc.freeze()
    log.info(summary(found))
    written = [str(path) for path in (output, shortlist.table_path(output, table), json) if path]
    if len(written) > 2:
        written = [", ".join(written[:-1]), written[-1]]
    log.info(f"Wrote {' and '.join(written)}.")


def _count_or_all(text: str | None) -> int | Literal["all"] | None:
    if text is None:
        return None
    if text.strip().lower() == "all":
        return "all"
    if not text.strip().isdecimal():
        raise UsageError(f"--top-genes {text}: give a whole number from 0, or all")
    return int(text)
