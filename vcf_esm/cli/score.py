"""The `score` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from vcf_esm.cli import options
from vcf_esm.cli.groups import ReferenceOptions, RulesOptions, ScorerOptions
from vcf_esm.cli.name_options import NameColumns, Sheet, table_layout
from vcf_esm.errors import UsageError


def score(
    reference: ReferenceOptions,
    scorer: ScorerOptions,
    rules: RulesOptions,
    context: Context,
    variants: Annotated[
        str,
        Argument(
            metavar="VARIANTS",
            help="A table, list or workbook of names such as NM_000371.4:c.148G>A, whole or in columns. With "
            "--proteins: protein_id and mutant (A12V, Q55*, K3del, insA5, A12V:G40S), or start, ref_aa and "
            "alt_aa; or a table from MaveDB, ProteinGym, ClinVar or esm-variants.",
        ),
    ],
    proteins: Annotated[
        Path | None,
        Option("--proteins", metavar="FASTA", help="Score changes of these proteins, with no reference."),
    ] = None,
    output: Annotated[
        str, Option("--output", "-o", metavar="OUT", help="Tab-separated, or .csv; .gz compresses.")
    ] = "-",
    columns: Annotated[
        str,
        Option(
            metavar="LIST",
            help="Only these scores, such as LLR,DDG. PLLR and INDEL_PATH cost one pass for each variant.",
            show_default="all that the model has",
        ),
    ] = "",
    esmtherm: Annotated[
        str | None,
        Option(metavar="CHECKPOINT", help="Add only DDG, from this ESMtherm folder or hub ID."),
    ] = None,
    name_columns: NameColumns = None,
    sheet: Sheet = None,
    transcripts: options.Transcripts = None,
    isoforms: options.Isoforms = "all",
    time_limit: options.TimeLimit = None,
) -> None:
    """Add scores and evidence to a table of variant names, or scores to one of protein variants."""
    from vcf_esm.commands.score import score as score_table
    from vcf_esm.commands.score import score_with_esmtherm

    if esmtherm:
        if scorer.cached_only or context.params["heads"] or columns not in ("", "DDG"):
            raise UsageError(
                "--esmtherm gives DDG alone and has no cache: drop --cached-only, --head and --columns"
            )
        score_with_esmtherm(variants, proteins, output, esmtherm, context.params["device"])
        return
    score_table(
        variants,
        proteins,
        output,
        scorer,
        columns.replace(",", " ").split(),
        reference=reference,
        rules=rules,
        layout=table_layout(name_columns, sheet),
        transcripts=transcripts,
        isoforms=isoforms,
        time_limit=time_limit,
    )
