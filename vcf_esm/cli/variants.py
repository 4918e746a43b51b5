"""The commands for one variant and one gene: `explain` and `plot`."""

from typing import Annotated

from typer import Argument, Option

from vcf_esm.base.progress import log
from vcf_esm.cli import options
from vcf_esm.cli.groups import ReferenceOptions, RulesOptions, ScorerOptions


def explain(
    reference: ReferenceOptions,
    scorer: ScorerOptions,
    rules: RulesOptions,
    variant: Annotated[
        list[str],
        Argument(
            metavar="VARIANT",
            help="Such as chr18-31592974-G-A, 'chr18:31592974 G>A', TTR:p.Val50Met, TTR:V50M or "
            "'TTR:c.148G>A'. Quote what has > * or brackets.",
        ),
    ],
    transcripts: options.Transcripts = None,
) -> None:
    """Show one variant's scores on every isoform, with evidence and cautions."""
    from rich.console import Console

    from vcf_esm.commands.explain import explain as explanation

    shown = explanation(
        " ".join(variant),
        reference,
        scorer,
        transcripts=transcripts,
        rules=rules,
    )
    Console().print(shown)


def plot(
    reference: ReferenceOptions,
    scorer: ScorerOptions,
    gene: Annotated[str, Argument(metavar="GENE", help="A symbol, a gene ID or a transcript ID.")],
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="OUT", help="Ends in .png, .svg or .pdf.", show_default="GENE.png"),
    ] = None,
    variants: Annotated[
        list[str] | None,
        Option("--variant", metavar="NAME", help="Mark this variant, such as V50M. May be repeated."),
    ] = None,
    isoforms: Annotated[
        str,
        Option(
            metavar="LIST",
            help="These transcripts; the others are compared with the first.",
            show_default="the reporting one and other complete proteins, 8 at most",
        ),
    ] = "",
    transcripts: options.Transcripts = None,
) -> None:
    """Draw a heat map of each isoform of a gene, with ClinVar's residues, and their differences."""
    from vcf_esm.commands.plot import plot as plot_gene

    written = plot_gene(
        gene,
        output,
        reference,
        scorer,
        variants=variants or (),
        isoforms=isoforms.replace(",", " ").split(),
        transcripts=transcripts,
    )
    log.info(f"Wrote {written}.")
