"""Check that a quick precision separates ClinVar's labels as well as float32 does.

python -m benchmarks.precision VARIANTS.tsv.gz PROTEINS.fa.gz WORK/ [--residues N] [--precision int8]

The table has protein_id, gene, mutant and label. The budget goes to the windows that are richest in labels,
in the genes that PATH was not trained on. Scores are kept under WORK, so a run resumes.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from vcf_esm import Scorer
from vcf_esm.method.matrix import COLUMN, SCALE
from vcf_esm.model.heads import PATH
from vcf_esm.model.keys import LLR
from vcf_esm.pipeline.variant_table import read_proteins
from vcf_esm.scoring.plan import Plan
from vcf_esm.training.selection import Site, Window, is_test, ranked_windows, within


def chosen_windows(table: pd.DataFrame, proteins: dict[str, str], residues: int) -> list[Window]:
    sites = {
        row.Index: Site(proteins[row.protein_id], int(row.mutant[1:-1]) - 1, row.label)
        for row in table[table.gene.map(is_test)].itertuples()
    }
    return list(within(residues, ((window, [window.sequence]) for window in ranked_windows(sites))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("variants", "proteins", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--residues", type=int, default=100_000)
    parser.add_argument("--precision", default="int8")
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.variants, sep="\t")
    windows = chosen_windows(table, read_proteins(arguments.proteins), arguments.residues)
    sequences = [window.sequence for window in windows]
    chosen = table.loc[[row for window in windows for row in window.places]]
    labels, columns = chosen.label.to_numpy(), [COLUMN[mutant[-1]] for mutant in chosen.mutant]
    starts = np.cumsum([0, *map(len, sequences)])
    rows = [starts[n] + place for n, window in enumerate(windows) for place in window.places.values()]
    print(f"{len(labels):,} variants ({labels.sum():,} pathogenic) in {chosen.gene.nunique()} genes")

    matrices = {"LLR": [], PATH: []}
    for precision in ("fp32", arguments.precision):
        scorer = Scorer(cache=arguments.work / precision, precision=precision)
        scorer.compute(Plan.of_proteins(sequences))
        for name, kind in (("LLR", LLR), (PATH, scorer.heads[PATH].kind)):
            matrices[name].append(np.concatenate([scorer.matrix(one, kind) for one in sequences]) / SCALE)

    exact, quick = matrices["LLR"]
    errors = np.abs(exact - quick)[exact != 0]
    print(
        f"LLR error over {starts[-1]:,} residues: mean {errors.mean():.3f}, "
        f"99th percentile {np.percentile(errors, 99):.2f}, largest {errors.max():.2f}"
    )
    resamples = np.random.default_rng(0).integers(len(labels), size=(300, len(labels)))
    for name, sign in (("LLR", -1), (PATH, 1)):
        exact, quick = (sign * matrix[rows, columns] for matrix in matrices[name])
        gaps = [roc_auc_score(labels[s], quick[s]) - roc_auc_score(labels[s], exact[s]) for s in resamples]
        low, high = np.percentile(gaps, [2.5, 97.5])
        print(
            f"{name}: AUC {roc_auc_score(labels, exact):.4f} in fp32, {roc_auc_score(labels, quick):.4f} in "
            f"{arguments.precision}; 95% interval of the difference {low:+.4f} to {high:+.4f}"
        )


if __name__ == "__main__":
    main()
