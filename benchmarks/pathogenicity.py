"""Print the figures of PATH in docs/accuracy.md, from the held-out tables that `vcf-esm train` writes.

python benchmarks/pathogenicity.py HELD_OUT_MISSENSE HELD_OUT_INDELS
"""

import sys

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from stability import show

from vcf_esm import Scorer
from vcf_esm.acmg.points import RATIO_PER_POINT, Bands
from vcf_esm.base.bootstrap import resample_groups
from vcf_esm.training.calibration import calibrate
from vcf_esm.training.selection import fold_of

RESAMPLES = 500


def resampled_weights(table: pd.DataFrame) -> np.ndarray:
    """One row for each resample of the genes."""
    return resample_groups(table.gene, RESAMPLES, np.random.default_rng(0)) * table.weight.to_numpy()


def auc(table: pd.DataFrame, column: str) -> str:
    value, *resampled = (
        roc_auc_score(table.label, table[column], sample_weight=weights)
        for weights in [table.weight, *resampled_weights(table)]
    )
    return "{:.3f} ({:.3f} to {:.3f})".format(value, *np.nanquantile(resampled, [0.025, 0.975]))


def size(table: pd.DataFrame) -> str:
    return f"{len(table):,} variants, {table.label.sum():,} pathogenic, {table.gene.nunique():,} genes"


def missense(table: pd.DataFrame) -> None:
    for split, rows in table.assign(LLR=-table.LLR).groupby("split"):
        genes = [gene for _, gene in rows.groupby("gene") if gene.label.nunique() == 2]
        figures = [
            {
                "Score": column,
                "AUC": auc(rows, column),
                "Unweighted": roc_auc_score(rows.label, rows[column]),
                "Per gene": np.mean([roc_auc_score(gene.label, gene[column]) for gene in genes]),
            }
            for column in ("PATH", "LLR", "alphamissense")
        ]
        show(f"Missense, {split}: {size(rows)}, {len(genes):,} with both labels", figures)


def points(table: pd.DataFrame) -> None:
    """Each fold gets its points from cut-offs that were set on the other folds."""
    shipped = {int(points): cutoff for points, cutoff in Scorer().heads["PATH"].settings["cutoffs"].items()}
    table = table.assign(points=table.PATH.map(Bands(shipped, higher_is_worse=True).points))
    folds, test = table[table.split == "fold"].copy(), table[table.split == "test"]
    for _, rows in folds.groupby(folds.gene.map(fold_of)):
        others = folds.drop(rows.index)
        cutoffs = calibrate(*others[["PATH", "label", "weight"]].to_numpy().T, others.gene.to_numpy(str))
        folds.loc[rows.index, "points"] = rows.PATH.map(Bands(cutoffs, higher_is_worse=True).points)
    weights = np.vstack([folds.weight, resampled_weights(folds)])
    figures = []
    for band in sorted({0, *shipped}, reverse=True):
        benign, pathogenic = (
            weights @ ((folds.points == band) & (folds.label == label)) / (weights @ (folds.label == label))
            for label in (0, 1)
        )
        ratios = pathogenic / benign
        low, high = np.quantile(ratios[1:], [0.025, 0.975], method="nearest")
        tested = test.label[test.points == band]
        figures.append(
            {
                "Points": f"{band:+}" if band else "0",
                "PATH": f"{'>=' if band > 0 else '<='} {shipped[band]:.3f}" if band else "between",
                "Ratio needed": f"{RATIO_PER_POINT**band:.3g}" if band else "",
                "Ratio reached": f"{ratios[0]:.3g} ({low:.3g} to {high:.3g})",
                "Of pathogenic": f"{pathogenic[0]:.1%}",
                "Of benign": f"{benign[0]:.1%}",
                "Test: pathogenic": tested.sum(),
                "Test: benign": len(tested) - tested.sum(),
            }
        )
    show("Points", figures)


def indels(table: pd.DataFrame) -> None:
    table = table[table.label_origin == "ClinVar"].assign(
        weight=1.0, PLLR=table.PLLR.abs(), provean=-table.provean
    )
    subsets = [*table.groupby("split"), *table.groupby("type"), ("all", table)]
    figures = [
        {"Subset": name, "Size": size(rows), "INDEL_PATH": auc(rows, "INDEL_PATH"), "PLLR": auc(rows, "PLLR")}
        for name, rows in subsets
        if rows.label.value_counts().reindex([0, 1]).min(skipna=False) >= 10
    ]
    show("Indels with ClinVar labels", figures)
    shared = table.dropna(subset="provean")
    show(
        f"With PROVEAN: {size(shared)}",
        [{name: auc(shared, name) for name in ("INDEL_PATH", "PLLR", "provean")}],
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    substitutions, changes_of_length = (pd.read_csv(path, sep="\t") for path in sys.argv[1:])
    missense(substitutions)
    points(substitutions)
    indels(changes_of_length.fillna({"gene": changes_of_length.protein_id}))
