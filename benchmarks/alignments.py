"""Write alignments.md: PATH and its points with and without alignments.

python benchmarks/alignments.py DATA [--cache DIR]... [--precision int8] [--cached-only]

DATA holds protein/ and clinical/. The model's values for clinical variants are read from
second_stage_values.tsv.gz, so only the scans need passes. --cached-only leaves out what has none.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import SETTINGS, gene_mean, labelled, markdown, size
from pathogenicity import auc, resampled_weights
from sklearn.metrics import roc_auc_score

from vcf_esm import Scorer
from vcf_esm.acmg.points import Bands
from vcf_esm.alignments.intolerance import AlignmentNetwork
from vcf_esm.alignments.second_stage import shipped_stage
from vcf_esm.evaluate.bands import bands_of_points
from vcf_esm.evaluate.statistics import Estimate, mean_of, with_interval
from vcf_esm.evaluate.text import ratio_text
from vcf_esm.method.matrix import SCALE
from vcf_esm.pipeline.variant_table import read_proteins
from vcf_esm.scoring.table import probability
from vcf_esm.training.aligned_variants import AlignedProteins, Missense, ModelValues, draw_windows
from vcf_esm.training.second_stage import unseen_by_path
from vcf_esm.training.selection import is_test, window_at

PAGE, VALUES = (Path(__file__).with_name(name) for name in ("alignments.md", "second_stage_values.tsv.gz"))
TEST_BUDGET, RARE_BUDGET = 69_000, 56_000
WITH, WITHOUT, THINNED, ALONE = (
    "With alignments",
    "Without",
    "With a third of the species dropped",
    "Alignments alone",
)
BRCA1 = "P38398"


class Stage:
    """The shipped second stage, on tables. A gene that its network saw gets the member that did not."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.data, self.head = options.data, shipped_stage()
        self.scorer = Scorer(
            cache=options.cache, precision=options.precision, cached_only=options.cached_only
        )
        self.values, self.network = ModelValues(self.scorer, VALUES), AlignmentNetwork.of(self.head.weights())
        self.aligned = AlignedProteins(self.data / "clinical/mammals.exonAA.fa.xz")
        self.proteome = read_proteins(next((self.data / "protein/human_proteome").glob("*.fa*")))
        self.path_saw = self.scorer.heads["PATH"].training_proteins

    def table(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self.data / name, sep="\t", keep_default_na=False, na_values=[""])

    def covered(
        self, table: pd.DataFrame, proteins: dict[str, str], truth: str = "label"
    ) -> dict[int, Missense]:
        columns = table.index, table.gene, table.protein_id, table.mutant, table[truth]
        variants = {
            row: Missense(gene, proteins[name], int(mutant[1:-1]) - 1, mutant[-1], value)
            for row, gene, name, mutant, value in zip(*columns, strict=True)
        }
        return {row: variant for row, variant in variants.items() if self.aligned.covers(variant)}

    def sampled(self, table: pd.DataFrame, variants: dict[int, Missense], budget: int) -> pd.DataFrame:
        drawn = draw_windows(variants, budget)
        chosen, in_windows, weights = zip(*drawn.values(), strict=True)
        return self._scored(table.loc[list(drawn)], chosen, self.values.of(in_windows)).assign(weight=weights)

    def whole(self, table: pd.DataFrame, variants: dict[int, Missense], values: ModelValues) -> pd.DataFrame:
        moved = ((row, in_window(variant)) for row, variant in variants.items())
        in_windows = {row: variant for row, variant in moved if values.can_give(variant)}
        chosen = [variants[row] for row in in_windows]
        return self._scored(table.loc[list(in_windows)], chosen, values.of(list(in_windows.values())))

    def _scored(self, table: pd.DataFrame, variants, values) -> pd.DataFrame:
        values, settings = np.array(values), self.head.settings
        offsets = np.array(settings["offsets"])[*np.transpose([one.cell for one in variants])]
        is_seen = [one.gene in self.head.training_proteins.genes for one in variants]
        table = table.assign(
            weight=1.0,
            seen=[one.gene in self.path_saw.genes or one.protein in self.path_saw for one in variants],
            **{WITHOUT: list(map(probability, values[:, 0] / SCALE))},
        )
        for column, dropped in ((THINNED, 1 / 3), (WITH, 0)):
            by_fold, by_all = (
                self.aligned.intolerance(self.network, variants, by_fold=by_fold, dropped=dropped)
                for by_fold in (True, False)
            )
            inputs = np.column_stack([values, np.where(is_seen, by_fold, by_all)])
            table[column] = list(map(probability, inputs @ settings["weights"] + offsets))
        return table.assign(**{ALONE: inputs[:, -1]})


def in_window(variant: Missense) -> Missense:
    window, place = window_at(variant.protein, variant.place)
    return variant._replace(protein=window, place=place)


def gap(table: pd.DataFrame, first: str, second: str) -> Estimate:
    value, *resampled = (
        np.subtract(
            *(roc_auc_score(table.label, table[name], sample_weight=weights) for name in (first, second))
        )
        for weights in [table.weight, *resampled_weights(table)]
    )
    return with_interval(value, np.array(resampled))


def areas(table: pd.DataFrame, columns: list[str]) -> str:
    rows = [
        [
            column,
            auc(table, column),
            f"{roc_auc_score(table.label, table[column]):.3f}",
            gene_mean(labelled(table), table[column].to_numpy(float)),
            "" if column == WITH else f"{gap(table, WITH, column):+z.4f}",
        ]
        for column in columns
    ]
    both = (table.groupby("gene").label.nunique() == 2).sum()
    header = ["Score", "ROC-AUC", "Unweighted", "Per gene", "ROC-AUC with alignments, minus this"]
    return f"{size(table)}, of which {both} have both labels.\n\n{markdown(header, rows)}"


def bands(stage: Stage, table: pd.DataFrame) -> str:
    rows = []
    for column, head in ((WITH, stage.head), (WITHOUT, stage.scorer.heads["PATH"])):
        points = table[column].map(Bands.of_head(head.settings["cutoffs"]).points).to_numpy()
        plain, weighted = (
            bands_of_points(labelled(table), points, own) for own in (1, table.weight.to_numpy())
        )
        rows += [
            [
                column, f"{one.points:+}".replace("+0", "0"),
                one.pathogenic, one.benign, f"{one.needed or 1:.3g}",
                ratio_text(other), other.verdict or "", ratio_text(one), one.verdict or "",
            ]
            for one, other in zip(plain, weighted, strict=True)
        ]  # fmt: skip
    header = ["", "Points", "Pathogenic", "Benign", "Needed", "Ratio", "Verdict", "Unweighted", "Verdict"]
    return markdown(header, rows)


def clinvar(stage: Stage):
    table = stage.table("protein/clinvar_missense/variants.tsv.gz").rename(
        columns={"alphamissense": "AlphaMissense"}
    )
    table.gene = table.gene.mask(table.gene == "-").fillna(table.protein_id)
    # As in training, one sequence has one gene.
    proteins = read_proteins(stage.data / "protein/clinvar_missense/proteins.fa.gz")
    table.gene = table.groupby(table.protein_id.map(proteins)).gene.transform("first")
    variants = stage.covered(table, proteins)
    yield "Coverage", f"The alignments cover {len(variants):,} of ClinVar's {len(table):,} variants."
    columns = [WITH, THINNED, WITHOUT, ALONE, "AlphaMissense"]
    test = stage.sampled(table, {row: one for row, one in variants.items() if is_test(one.gene)}, TEST_BUDGET)
    yield "Test genes", f"{areas(test, columns)}\n\n{bands(stage, test)}"
    others = unseen_by_path(
        {row: one for row, one in variants.items() if not is_test(one.gene)}, stage.scorer
    )
    fitted = stage.sampled(table, others, stage.head.settings["budget"])
    yield (
        "The genes of the regression and its calibration",
        "The head and the network had not seen them, but the weights and cut-offs were set on them. "
        f"{areas(fitted, columns)}\n\n{bands(stage, fitted)}",
    )

    table = stage.table("clinical/rare_missense.tsv.gz")
    rare = stage.sampled(
        table, unseen_by_path(stage.covered(table, stage.proteome), stage.scorer), RARE_BUDGET
    )
    rare = rare[~rare.gene.isin(fitted.gene)]
    yield (
        "Rare variants",
        "ClinVar 2019, under 1%, as chosen by Pejaver et al. 2022, in genes that neither the head nor the "
        f"calibration saw. {areas(rare, [WITH, WITHOUT])}\n\n{bands(stage, rare)}",
    )


def panels(stage: Stage):
    table = stage.table("clinical/clingen_missense.tsv.gz")
    table = stage.whole(table, stage.covered(table, stage.proteome), stage.values)
    for seen, rows in table.groupby("seen"):
        title = f"ClinGen's expert panels, genes that the head {'saw' if seen else 'did not see'}"
        counts = rows.groupby("label").gene.nunique()
        if len(counts) == 2 and counts.min() >= 5:
            yield title, areas(rows, [WITH, WITHOUT])
        else:
            yield title, f"{size(rows)}: too few to measure."


def brca1(stage: Stage):
    table = stage.table("clinical/brca1_saturation_editing.tsv.gz").query("consequence == 'Missense'")
    protein = stage.proteome[BRCA1]
    variants = [Missense("BRCA1", protein, int(name[1:-1]) - 1, name[-1], 0) for name in table.mutant]
    values = np.array(stage.values.of(list(map(in_window, variants))))
    table = table.assign(
        gene="BRCA1", label=table.function_class == "LOF", PATH=values[:, 0], LLR=-values[:, 1]
    )
    clear = table[table.function_class != "INT"]
    rows = [
        [
            column,
            f"{-table.score.corr(table[column], method='spearman'):.3f}",
            labelled(clear).figures(clear[column].to_numpy(float))["roc_auc"],
        ]
        for column in ("PATH", "LLR")
    ]
    covered, saw = sum(map(stage.aligned.covers, variants)), "BRCA1" in stage.path_saw.genes
    yield (
        "BRCA1's saturation editing, without alignments",
        f"{len(table):,} missense SNVs (Findlay et al. 2018), of which our alignments cover {covered}. "
        f"The head {'saw' if saw else 'never saw'} BRCA1.\n\n"
        + markdown(["Score", "Spearman", "ROC-AUC, lost against kept function"], rows),
    )


def scans(stage: Stage):
    table = stage.table("protein/dms_human/variants.tsv.gz")
    proteins = read_proteins(stage.data / "protein/dms_human/proteins.fa.gz")
    named = stage.table("protein/clinvar_missense/variants.tsv.gz").groupby("protein_id").gene.first()
    labelled_proteins = read_proteins(stage.data / "protein/clinvar_missense/proteins.fa.gz")

    def gene_of(assay: str) -> str:
        """By the middle of its protein, which may be another allele or isoform than ClinVar's."""
        middle = proteins[assay][len(proteins[assay]) // 2 :][:40]
        found = (gene for name, gene in named.items() if middle in labelled_proteins[name])
        return next(found, assay.partition("_")[0])

    table = table.assign(
        protein_id=table.assay_id, gene=table.assay_id.map({a: gene_of(a) for a in proteins})
    )
    table = stage.whole(table, stage.covered(table, proteins, "score"), ModelValues(stage.scorer))
    assays = table[table.groupby("assay_id").score.transform("size") >= 100].groupby("assay_id")
    columns = [WITH, WITHOUT, THINNED]
    figures = pd.DataFrame(
        {
            name: assays.apply(lambda rows, name=name: -rows.score.corr(rows[name], "spearman"))
            for name in columns
        }
    ).assign(seen=assays.seen.first(), variants=assays.size())
    subsets = {"All": figures, "Seen by the head": figures[figures.seen], "Unseen": figures[~figures.seen]}
    means = [
        [
            name,
            len(own),
            *own[columns].mean().map("{:.3f}".format),
            f"{mean_of((own[WITH] - own[WITHOUT]).to_numpy(), SETTINGS):+z.3f}",
        ]
        for name, own in subsets.items()
    ]
    each = [
        [
            f"`{assay}`",
            f"{row.variants:,}",
            "seen" if row.seen else "",
            *(f"{row[name]:.3f}" for name in columns),
        ]
        for assay, row in figures.iterrows()
    ]
    yield (
        "Deep mutational scans",
        "Mean Spearman on the aligned variants of ProteinGym's human assays that have at least 100.\n\n"
        f"{markdown(['Genes', 'Assays', *columns, 'Gain'], means)}\n\n"
        f"{markdown(['Assay', 'Variants', 'By the head', *columns], each)}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", action="append")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--cached-only", action="store_true")
    logging.getLogger("vcf_esm").addHandler(logging.StreamHandler())
    stage = Stage(parser.parse_args())
    text = (
        "# PATH with and without alignments\n\nWritten by `alignments.py`. "
        "[Accuracy](../docs/accuracy.md) gives the method. Brackets hold 95% intervals.\n"
    )
    for section in (clinvar, panels, brca1, scans):
        for title, body in section(stage):
            text += f"\n## {title}\n\n{body}\n"
            print(f"\n## {title}\n\n{body}", flush=True)
    PAGE.write_text(text)


if __name__ == "__main__":
    main()
