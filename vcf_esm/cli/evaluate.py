"""The `evaluate` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from vcf_esm.cli import options
from vcf_esm.cli.groups import ReferenceOptions, ScorerOptions
from vcf_esm.cli.name_options import NameColumns, Sheet, table_layout

_TRUTH, _STATISTICS = "Columns or INFO fields", "Statistics"
Label = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="Holds classes such as Pathogenic, LB or VUS, or 1 and 0.",
        show_default="CLNSIG in a VCF, label in a table",
        rich_help_panel=_TRUTH,
    ),
]
Assay = Annotated[
    str | None,
    Option(
        metavar="NAME:high|low",
        help="Holds measurements instead, of which this end is damaging.",
        rich_help_panel=_TRUTH,
    ),
]
Compare = Annotated[
    list[str] | None,
    Option(
        metavar="NAME:high|low",
        help="Another score and its damaging end, such as REVEL:high. May be repeated.",
        rich_help_panel=_TRUTH,
    ),
]
Gene = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="Groups the variants.",
        show_default="the assay, gene or protein",
        rich_help_panel=_TRUTH,
    ),
]
Scores = Annotated[
    str,
    Option(
        metavar="LIST",
        help="Only these of our scores, such as LLR,PATH.",
        show_default="all",
        rich_help_panel=_TRUTH,
    ),
]
MinStars = Annotated[
    int | None,
    Option(
        min=0,
        max=4,
        metavar="N",
        help="Leave out labels with fewer ClinVar review stars.",
        show_default="1, where there is a review status",
        rich_help_panel=_TRUTH,
    ),
]
MinLabels = Annotated[
    int,
    Option(min=1, metavar="N", help="Of each class, for a gene's own AUC.", rich_help_panel=_STATISTICS),
]
Resamples = Annotated[
    int, Option(min=100, max=100_000, metavar="N", help="For each interval.", rich_help_panel=_STATISTICS)
]
Seed = Annotated[int, Option(min=0, metavar="N", help="Of the resampling.", rich_help_panel=_STATISTICS)]


def evaluate(
    reference: ReferenceOptions,
    scorer: ScorerOptions,
    context: Context,
    labelled: Annotated[
        str,
        Argument(
            metavar="IN", help="A labelled VCF, BCF, table or workbook, scored or not; - is standard input."
        ),
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Write tables, JSON and plots here too.")
    ] = None,
    proteins: Annotated[
        Path | None, Option("--proteins", metavar="FASTA", help="Score a table's variants of these proteins.")
    ] = None,
    label: Label = None,
    assay: Assay = None,
    compare: Compare = None,
    gene: Gene = None,
    scores: Scores = "",
    min_stars: MinStars = None,
    min_labels: MinLabels = 1,
    resamples: Resamples = 1000,
    seed: Seed = 0,
    transcripts: options.Transcripts = None,
    name_columns: NameColumns = None,
    sheet: Sheet = None,
) -> None:
    """Measure the scores against your own clinical labels or assay."""
    from vcf_esm.evaluate import Question, Settings, Signed
    from vcf_esm.evaluate import evaluate as measure
    from vcf_esm.evaluate.text import as_text

    question = Question(
        label,
        None if assay is None else Signed.parse(assay),
        [Signed.parse(other) for other in compare or ()],
        gene,
        min_stars,
        scores.replace(",", " ").split(),
    )
    model_source = context.get_parameter_source("model")
    evaluation = measure(
        labelled,
        output,
        question,
        reference,
        scorer,
        proteins=proteins,
        transcripts=transcripts,
        layout=table_layout(name_columns, sheet),
        settings=Settings(resamples, seed, min_labels),
        insist_on_model=bool(context.params["heads"])
        or (model_source is not None and model_source.name != "DEFAULT"),
    )
    print(as_text(evaluation), end="")
